// SPDX-License-Identifier: GPL-2.0
/*
 * Sorts a process's mappings into regions, and finds the nodes of their pages.
 *
 * numa_maps holds the process's mmap_lock while it walks a mapping's page tables,
 * which takes about 10 ms for each GiB. So a larger process is only probed, at
 * single pages, and each probe holds the lock for microseconds.
 */
#include "source/placement/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/mounts.h"
#include "os/sysfs.h"
#include "source/where/process.h"
#include "util/file.h"
#include "util/text.h"

/* The most page tables that numa_maps may walk: 2 GiB of 4 KiB pages. */
#define MAX_TABLE_KIB 4096

/* Probes come in pairs. A sparse address space gets more, up to the limit. */
#define WANTED_PAIRS 512
#define MAX_PAIRS 8192

/* In an interleaved mapping, pages this far apart are on different nodes. */
#define PAIR_DISTANCE (2 << 20)
#define MIN_INTERLEAVE_PAIRS 16

/* So many private mappings of this size, and files, are regions of their own. */
#define LARGE_MAPPING (16 << 20)
#define MAX_LARGE_MAPPINGS 32
#define LARGE_FILE (1 << 20)
#define MAX_FILES 64

#define SMALL_FILES "[other files]"

struct region_range {
	uint64_t start, end;
	size_t region;
};

/* What the probes found in one mapping. */
struct probed {
	uint64_t swapped; /* pages, estimated */
	uint32_t pairs, split_pairs;
};

struct reading {
	struct process_memory *memory;
	pid_t leader;
	uint64_t page_size;
	struct vmas vmas;
	bool estimated; /* numa_maps was not read */
	struct probed
		*probed; /* for each of @vmas; NULL if there were no probes */
	struct hash_table file_bytes; /* a tally, by device and inode */
	size_t nr_large, nr_files;
	char *mounts; /* mountinfo, once it is needed */

	/* While probing. */
	uint64_t used_pages; /* resident or swapped; at least 1 */
	uint64_t stride; /* the weight that a pair stands for */
	size_t next_vma, nr_visits;
	int first_home; /* of the pair */
};

static uint64_t vma_pages(const struct reading *reading, const struct vma *vma)
{
	return vma->accessible ? (vma->end - vma->start) / reading->page_size :
				 0;
}

/*
 * Its share of the probes. No mapping holds more than the whole process, so a vast
 * and empty one does not starve the others.
 */
static uint64_t vma_weight(const struct reading *reading, const struct vma *vma)
{
	return MIN(vma_pages(reading, vma), reading->used_pages);
}

/* The pages that @weight stands for in @vma, which has some. */
static uint64_t pages_for(const struct reading *reading, const struct vma *vma,
			  uint64_t weight)
{
	return (uint64_t)((double)weight * (double)vma_pages(reading, vma) /
			  (double)vma_weight(reading, vma));
}

static bool count_probe(const struct page_info *page, void *context)
{
	struct reading *reading = context;
	const int home = page->place.state == PAGE_PRESENT ? page->place.home :
							     NO_NODE;
	struct probed *probed;
	struct vma *vma;
	uint64_t pages;

	while (reading->vmas.items[reading->next_vma].end <=
	       page->place.address)
		reading->next_vma++;
	vma = &reading->vmas.items[reading->next_vma];
	probed = &reading->probed[reading->next_vma];

	if (reading->nr_visits++ % 2) {
		if (home != NO_NODE && reading->first_home != NO_NODE) {
			probed->pairs++;
			probed->split_pairs += home != reading->first_home;
		}
		return true;
	}
	reading->first_home = home;
	pages = pages_for(reading, vma, reading->stride);
	if (page->place.state == PAGE_SWAPPED)
		probed->swapped += pages;
	if (!reading->estimated || home == NO_NODE)
		return true;
	spread_add(&vma->mapped, home, pages);
	if (!page->of_file)
		vma->anonymous_pages += pages;
	return true;
}

/* Any of the pages that the unit of weight at @offset stands for. */
static uint64_t page_at(const struct reading *reading, const struct vma *vma,
			uint64_t offset)
{
	return MIN(pages_for(reading, vma, offset) +
			   hash_mix(vma->start, offset) %
				   pages_for(reading, vma, 1),
		   vma_pages(reading, vma) - 1);
}

/* One pair in each stride, at a random place, so that no pattern is favoured. */
static uint64_t *choose_probes(const struct reading *reading, size_t *count)
{
	const uint64_t stride = reading->stride;
	uint64_t *addresses = NULL, passed = 0, next = stride / 2;

	for_each_item(vma, reading->vmas.items, reading->vmas.count) {
		const uint64_t weight = vma_weight(reading, vma);

		while (next < passed + weight) {
			uint64_t first = vma->start +
					 page_at(reading, vma, next - passed) *
						 reading->page_size;
			uint64_t second = first + PAIR_DISTANCE +
					  reading->page_size;

			*array_push(addresses, *count) = first;
			*array_push(addresses, *count) = second < vma->end ?
								 second :
								 first;
			next = *count / 2 * stride +
			       hash_mix(next, *count) % stride;
		}
		passed += weight;
	}
	return addresses;
}

static int probe(struct reading *reading, uint64_t used_bytes)
{
	struct topology topology = {};
	struct page_walk walk = { reading->vmas.tid, reading->page_size,
				  &topology, count_probe, reading };
	uint64_t pages = 0, weight = 0, pairs, *addresses;
	struct error ignored;
	size_t count = 0;
	int code;

	reading->used_pages = used_bytes / walk.page_size + 1;
	for_each_item(vma, reading->vmas.items, reading->vmas.count) {
		pages += vma_pages(reading, vma);
		weight += vma_weight(reading, vma);
	}
	pairs = WANTED_PAIRS * (1 + pages / reading->used_pages);
	reading->stride = weight / MIN(pairs, MAX_PAIRS) + 1;
	reading->probed = xzalloc(reading->vmas.count, sizeof(struct probed));

	sysfs_read_topology(SYSFS_ROOT, &topology, &ignored);
	addresses = choose_probes(reading, &count);
	code = page_walk_at(&walk, addresses, count);
	free(addresses);
	topology_free(&topology);
	return code;
}

/*
 * The first line of numa_maps shows the task's policy, as a program's text has
 * none of its own. The kernel walks only the mappings whose lines are asked for.
 */
static struct policy read_task_policy(struct reading *reading)
{
	enum {
		SHORTEST_LINE = 16
	};
	char line[96] = "", *path;
	int fd;

	for (size_t i = 0;
	     i < MIN(reading->vmas.count, sizeof(line) / SHORTEST_LINE); i++) {
		const struct vma *vma = &reading->vmas.items[i];

		if (vma_pages(reading, vma) > MAX_TABLE_KIB * 1024 / 8)
			return (struct policy){};
	}
	path = xformat("/proc/%d/numa_maps", reading->vmas.tid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	free(path);
	if (fd < 0)
		return (struct policy){};
	if (read(fd, line, sizeof(line) - 1) < 0)
		line[0] = '\0';
	close(fd);
	return policy_parse(&reading->memory->own,
			    strchr(line, ' ') ? strchr(line, ' ') + 1 : NULL);
}

/* Without numa_maps, a mapping's own policy shows only if it interleaves. */
static struct policy policy_of(struct reading *reading, const struct vma *vma)
{
	struct process_memory *memory = reading->memory;
	const struct probed *probed;
	struct node_set nodes = {};
	struct policy policy;
	char *list;

	if (!reading->estimated)
		return policy_parse(&memory->own, vma->policy);
	if (memory->policy.mode != POLICY_DEFAULT)
		return memory->policy;
	probed = &reading->probed[vma - reading->vmas.items];
	if (probed->pairs < MIN_INTERLEAVE_PAIRS ||
	    probed->split_pairs * 5 < probed->pairs * 4)
		return (struct policy){};

	for_each_share(share, &vma->mapped)
		node_set_add(&nodes, share->node);
	list = node_set_text(&nodes);
	policy = (struct policy){ POLICY_INTERLEAVE,
				  placement_string(&memory->own, list) };
	free(list);
	return policy;
}

static bool is_in_memory(struct reading *reading, const struct vma *vma)
{
	if (!reading->mounts)
		reading->mounts = file_read("/proc/%d/mountinfo",
					    reading->vmas.tid);
	return device_is_memory(reading->mounts, vma->device);
}

static enum region_kind kind_of(struct reading *reading, const struct vma *vma)
{
	if (!vma->has_file ||
	    (!vma->shared &&
	     (vma->hugetlb_size ||
	      vma->anonymous_pages * 2 > spread_total(&vma->mapped))))
		return REGION_PRIVATE;
	if (vma->shared && vma->writable && is_in_memory(reading, vma))
		return REGION_SHARED;
	return REGION_FILE;
}

bool regions_are_same(const struct memory_region *a,
		      const struct memory_region *b)
{
	if (a->kind != REGION_PRIVATE && b->kind != REGION_PRIVATE)
		return a->device == b->device && a->inode == b->inode;
	return a->kind == b->kind && a->start == b->start &&
	       a->hugetlb_size == b->hugetlb_size &&
	       a->policy.mode == b->policy.mode && !strcmp(a->name, b->name) &&
	       !strcmp(a->policy.nodes ?: "", b->policy.nodes ?: "");
}

static struct memory_region *find_region(const struct placement *own,
					 const struct memory_region *like)
{
	for_each_item(region, own->regions, own->nr_regions) {
		if (regions_are_same(region, like))
			return region;
	}
	return NULL;
}

static void identify_private(struct reading *reading, const struct vma *vma,
			     struct memory_region *region)
{
	if (spread_total(&vma->mapped) * reading->page_size >= LARGE_MAPPING &&
	    reading->nr_large++ < MAX_LARGE_MAPPINGS) {
		region->start = vma->start;
		region->end = vma->end;
	} else if (vma->has_file || starts_with(vma->name, "[anon:") ||
		   starts_with(vma->name, "[v")) {
		region->name = "[anon]";
	}
}

/* The rest are one region for the family, whose members map the same ones. */
static void identify_file(struct reading *reading, const struct vma *vma,
			  struct memory_region *region)
{
	region->device = vma->device;
	region->inode = vma->inode;
	if (find_region(&reading->memory->own, region))
		return;
	if ((region->kind == REGION_SHARED ||
	     tally_get(&reading->file_bytes,
		       TALLY_KEY(vma->device, vma->inode)) >= LARGE_FILE) &&
	    reading->nr_files++ < MAX_FILES)
		return;
	*region = (struct memory_region){
		.kind = REGION_FILE,
		.name = SMALL_FILES,
		.inode = (uint64_t)reading->leader,
		.policy = region->policy,
	};
}

/* All of a segment that is in memory or swapped out. This takes root. */
static struct value segment_size(const struct reading *reading,
				 const struct vma *vma)
{
	char *path = xformat("/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
			     reading->vmas.tid, vma->start, vma->end);
	struct stat file;
	bool known = !stat(path, &file);

	free(path);
	return known ? number_value((uint64_t)file.st_blocks * 512) :
		       (struct value){};
}

static struct memory_region *region_of(struct reading *reading,
				       const struct vma *vma)
{
	struct placement *own = &reading->memory->own;
	struct memory_region *found, region = {
		.kind = kind_of(reading, vma),
		.name = vma->name,
		.hugetlb_size = vma->hugetlb_size,
		.policy = policy_of(reading, vma),
	};

	if (region.kind == REGION_PRIVATE)
		identify_private(reading, vma, &region);
	else
		identify_file(reading, vma, &region);
	found = find_region(own, &region);
	if (found)
		return found;

	region.name = placement_string(own, region.name);
	region.mapped = true;
	region.estimated = reading->estimated;
	if (region.kind == REGION_SHARED)
		region.size = segment_size(reading, vma);
	/* Neither the process's count nor pagemap has swapped shared memory. */
	if (region.kind == REGION_PRIVATE &&
	    (reading->probed || !reading->memory->swapped.number))
		region.swapped = number_value(0);
	found = array_push(own->regions, own->nr_regions);
	*found = region;
	return found;
}

static void add_vma(struct reading *reading, const struct vma *vma)
{
	struct process_memory *memory = reading->memory;
	struct memory_region *region = region_of(reading, vma);
	const size_t index = (size_t)(region - memory->own.regions);
	struct region_range *last =
		memory->nr_ranges ? &memory->ranges[memory->nr_ranges - 1] :
				    NULL;

	for_each_share(share, &vma->mapped)
		spread_add(&region->bytes, share->node,
			   share->amount * reading->page_size);
	if (reading->probed && region->swapped.type)
		region->swapped.number +=
			reading->probed[vma - reading->vmas.items].swapped *
			reading->page_size;

	if (last && last->region == index)
		last->end = vma->end;
	else
		*array_push(memory->ranges, memory->nr_ranges) =
			(struct region_range){ vma->start, vma->end, index };
}

static void add_vmas(struct reading *reading)
{
	const struct vmas *vmas = &reading->vmas;

	for_each_item(vma, vmas->items, vmas->count) {
		if (vma->has_file)
			tally_add(&reading->file_bytes,
				  TALLY_KEY(vma->device, vma->inode),
				  spread_total(&vma->mapped) *
					  reading->page_size);
	}
	for_each_item(vma, vmas->items, vmas->count) {
		if (vma->accessible && (vma->counted || reading->estimated))
			add_vma(reading, vma);
	}
}

static uint64_t status_bytes(const char *status, const char *label)
{
	uint64_t kib;

	return file_field(status, label, &kib) ? kib * 1024 : 0;
}

/* Returns 0 or an errno value. @status is that of a thread with the mappings. */
static int read_regions(struct reading *reading, const char *status)
{
	struct process_memory *memory = reading->memory;
	const uint64_t swapped = status_bytes(status, "\nVmSwap:");
	int code = 0;

	memory->swapped = number_value(swapped);
	reading->estimated = status_bytes(status, "\nVmPTE:") >
			     MAX_TABLE_KIB * 1024ULL;
	if (reading->estimated) {
		memory->policy = read_task_policy(reading);
	} else {
		code = vmas_count(&reading->vmas, reading->page_size);
		memory->policy = policy_parse(&memory->own,
					      reading->vmas.items[0].policy);
	}
	if (!code && (reading->estimated || swapped))
		code = probe(reading,
			     status_bytes(status, "\nVmRSS:") + swapped);
	if (!code)
		add_vmas(reading);
	return code;
}

static void read_cgroup(struct process_memory *memory, pid_t pid,
			const char *status, const struct cpu_map *map)
{
	char *cgroups = file_read("/proc/%d/cgroup", pid);
	char *path = cgroup_path_in(cgroups);

	memory->cgroup = placement_string(&memory->own, path);
	cpuset_read(status, cgroups, map, &memory->own, &memory->cpuset);
	free(path);
	free(cgroups);
}

static const char *explain(int code)
{
	if (code == EACCES || code == EPERM)
		return "permission denied; run memnodectl as root, or as the process's user";
	return code == ENOENT ? "this kernel has no numa_maps" : strerror(code);
}

struct process_memory *process_memory_read(pid_t pid, pid_t leader,
					   const struct cpu_map *map)
{
	struct process_memory *memory = xzalloc(1, sizeof(*memory));
	struct reading reading = { memory, leader,
				   .page_size = (uint64_t)getpagesize() };
	int code = vmas_list(pid, &reading.vmas);
	const pid_t tid = reading.vmas.count ? reading.vmas.tid : pid;
	char *status = file_read("/proc/%d/status", tid), *after;

	if (status) {
		read_cgroup(memory, tid, status, map);
		if (reading.vmas.count)
			code = read_regions(&reading, status);
	}
	if (code)
		memory->unavailable = placement_string(&memory->own,
						       explain(code));

	/* If it exited meanwhile, any part of this may be cut short. */
	after = file_read("/proc/%d/statm", tid);
	if (!status || !after || starts_with(after, "0 ")) {
		process_memory_free(memory);
		memory = NULL;
	}
	free(after);
	free(status);
	free(reading.mounts);
	free(reading.probed);
	tally_free(&reading.file_bytes);
	vmas_free(&reading.vmas);
	return memory;
}

void process_memory_free(struct process_memory *memory)
{
	if (!memory)
		return;
	placement_clear(&memory->own);
	free(memory->ranges);
	free(memory);
}

static int compare_to_range(const void *key, const void *item)
{
	const struct region_range *range = item;
	const uint64_t address = *(const uint64_t *)key;

	return (address >= range->end) - (address < range->start);
}

size_t process_memory_find(const struct process_memory *memory,
			   uint64_t address)
{
	const struct region_range *range = NULL;

	if (memory->nr_ranges)
		range = bsearch(&address, memory->ranges, memory->nr_ranges,
				sizeof(*range), compare_to_range);
	return range ? range->region : NO_REGION;
}
