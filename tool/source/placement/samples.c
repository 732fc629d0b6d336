// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the region of each sample, by the mappings that its process was last
 * seen to have, or by its page's file. Then sums them up for each region.
 */
#include "source/placement/samples.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/sysmacros.h>

/*
 * The hottest pages that fit in this, about an L2 cache, are hardly ever read from
 * memory. A page of data is hot only from so many samples, as it is one of many.
 */
#define CACHE_BYTES (512 << 10)
#define HOT_DATA_SAMPLES 4

/* Of files that are not mapped, so many are named, if they have the samples. */
#define MAX_OPEN_FILES 16
#define MIN_FILE_SAMPLES 8

#define DEFAULT_HUGE_PAGE (2 << 20)

/* Fewer samples than this say less of a process's nodes than polling does. */
#define MIN_TIMING_SAMPLES 20

struct hit {
	size_t region;
	uint64_t address;
	uint32_t order; /* among those of a page, at random */
	int cpu_node, home;
	bool is_code, in_huge_page;
};

struct unmapped_file {
	uint64_t device, inode, samples;
	uint32_t generation;
};

struct join {
	const struct sample_log *log;
	const struct processes *processes;
	struct placement *placement;
	uint64_t weight; /* of each entry of @log */
	struct hash_table files; /* regions' indexes plus one, by file_key() */
	struct hit *hits;
	size_t nr_hits;
};

static struct tally_key file_key(const struct memnode_sample *sample)
{
	return TALLY_KEY(makedev(sample->major, sample->minor), sample->inode);
}

/* The kernel copies a file's pages through its own addresses. */
static bool is_file_copy(const struct memnode_sample *sample)
{
	return (sample->flags & MEMNODE_SAMPLE_F_KERNEL_MEMORY) &&
	       sample->inode;
}

static int most_sampled_first(const void *first, const void *second)
{
	const struct unmapped_file *a = first, *b = second;

	return COMPARE(b->samples, a->samples) ?: COMPARE(a->inode, b->inode);
}

static struct unmapped_file *list_unmapped_files(const struct join *join,
						 size_t *count)
{
	struct unmapped_file *files = NULL;
	struct hash_table positions = {};

	for_each_item(entry, join->log->entries, join->log->count) {
		const struct memnode_sample *sample = &entry->sample;
		const struct tally_key key = file_key(sample);

		if (!is_file_copy(sample) || tally_get(&join->files, key))
			continue;
		if (!tally_get(&positions, key)) {
			*array_push(files, *count) = (struct unmapped_file){
				key.words[0], sample->inode,
				.generation = sample->generation
			};
			tally_add(&positions, key, *count);
		}
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference) */
		files[tally_get(&positions, key) - 1].samples++;
	}
	tally_free(&positions);
	array_sort(files, *count, most_sampled_first);
	return files;
}

/* Returns a new array: the generation of each region that it has added. */
static uint32_t *add_unmapped_files(struct join *join)
{
	struct placement *placement = join->placement;
	uint32_t *generations = xzalloc(MAX_OPEN_FILES, sizeof(*generations));
	struct unmapped_file *files;
	size_t count = 0;

	for (size_t i = 0; i < placement->nr_regions; i++) {
		const struct memory_region *region = &placement->regions[i];

		if (region->device)
			tally_add(&join->files,
				  TALLY_KEY(region->device, region->inode),
				  i + 1);
	}
	files = list_unmapped_files(join, &count);
	for (size_t i = 0; i < MIN(count, MAX_OPEN_FILES) &&
			   files[i].samples >= MIN_FILE_SAMPLES;
	     i++) {
		*array_push(placement->regions,
			    placement->nr_regions) = (struct memory_region){
			.kind = REGION_FILE,
			.device = files[i].device,
			.inode = files[i].inode,
		};
		tally_add(&join->files,
			  TALLY_KEY(files[i].device, files[i].inode),
			  placement->nr_regions);
		generations[i] = files[i].generation;
	}
	free(files);
	return generations;
}

static void add_hit(struct join *join, struct hit hit)
{
	if (hit.region == NO_REGION)
		return;
	hit.order = (uint32_t)hash_mix(0, join->nr_hits);
	*array_push(join->hits, join->nr_hits) = hit;
}

static void add_data_hit(struct join *join, const struct logged_sample *entry)
{
	const struct memnode_sample *sample = &entry->sample;
	struct hit hit = {
		.region = NO_REGION,
		.address = sample->data,
		.cpu_node = entry->cpu_node,
		.home = sample->data_home,
	};

	if (!(sample->flags & MEMNODE_SAMPLE_F_KERNEL_MEMORY)) {
		hit.region = processes_region_at(
			join->processes, (pid_t)sample->pid, sample->data);
		hit.in_huge_page = sample->flags & MEMNODE_SAMPLE_F_HUGE_PAGE;
	} else if (sample->inode && tally_get(&join->files, file_key(sample))) {
		struct memory_region *file;

		hit.region = tally_get(&join->files, file_key(sample)) - 1;
		file = &join->placement->regions[hit.region];
		if (placement_process(join->placement, (pid_t)sample->pid))
			pids_add(&file->users, &file->nr_users,
				 (pid_t)sample->pid);
	}
	add_hit(join, hit);
}

/* @by_node has each process's samples, by its index. */
static void add_sample(struct join *join, const struct logged_sample *entry,
		       struct spread *by_node)
{
	const struct memnode_sample *sample = &entry->sample;
	struct process_state *process = placement_process(join->placement,
							  (pid_t)sample->pid);

	/* A file's readers may be too brief to be listed. */
	if (sample->flags & MEMNODE_SAMPLE_F_DATA)
		add_data_hit(join, entry);
	if (!process)
		return;
	process->samples += join->weight;
	spread_add(&by_node[process - join->placement->processes],
		   entry->cpu_node, 1);
	if (sample->flags & MEMNODE_SAMPLE_F_UNADDRESSED)
		process->unaddressed += join->weight;
	if (sample->flags & MEMNODE_SAMPLE_F_DATA)
		process->addressed += join->weight;
	if (sample->flags & MEMNODE_SAMPLE_F_CODE)
		add_hit(join, (struct hit){
				      .region = processes_region_at(
					      join->processes, process->pid,
					      sample->code),
				      .address = sample->code,
				      .cpu_node = entry->cpu_node,
				      .home = sample->code_home,
				      .is_code = true,
			      });
}

/* A timer knows better than polling where a process ran, and until its exit. */
static void time_process(struct process_state *process, struct spread *samples,
			 const struct sampling *sampling)
{
	if (sampling->source != MEMNODE_SOURCE_TIMER ||
	    spread_total(samples) < MIN_TIMING_SAMPLES)
		return;
	if (process->exited)
		process->cpu_time = MAX(process->cpu_time,
					process->samples * NSEC_PER_SEC /
						sampling->frequency);
	spread_free(&process->ran_on);
	spread_merge(&process->ran_on, samples);
	spread_scale(&process->ran_on, process->cpu_time);
}

static int by_thread_and_time(const void *first, const void *second)
{
	const struct memnode_sample *a =
		&(*(const struct logged_sample *const *)first)->sample;
	const struct memnode_sample *b =
		&(*(const struct logged_sample *const *)second)->sample;

	return COMPARE(a->pid, b->pid)	       ?:
		       COMPARE(a->tid, b->tid) ?:
						 COMPARE(a->time, b->time);
}

/* Follows one process's samples, and returns the first of the next process. */
static const struct logged_sample **follow_threads(
	const struct join *join, const struct logged_sample **next)
{
	const uint32_t pid = (*next)->sample.pid;
	struct process_state *process = placement_process(join->placement,
							  (pid_t)pid);
	uint64_t all = 0, hopping = 0, all_changes = 0;

	while (*next && (*next)->sample.pid == pid) {
		const struct logged_sample *first = *next, *last = first;
		uint64_t samples = 0, changes = 0;

		for (; *next && (*next)->sample.pid == pid &&
		       (*next)->sample.tid == first->sample.tid;
		     last = *next++) {
			changes += (*next)->cpu_node != last->cpu_node;
			samples++;
		}
		if (changes >= HOP_CHANGES &&
		    (last->sample.time - first->sample.time) / changes <
			    HOP_PERIOD / HOP_CHANGES)
			hopping += samples;
		all += samples;
		all_changes += changes;
	}
	if (process && all) {
		process->node_changes = MAX(process->node_changes, all_changes);
		process->hopping_time = MAX(process->hopping_time,
					    process->cpu_time / all * hopping);
	}
	return next;
}

/* Samples see the changes of nodes that come and go between two polls. */
static void count_node_changes(const struct join *join)
{
	const size_t count = join->log->count;
	const struct logged_sample **order =
		xzalloc(count + 1, sizeof(struct logged_sample *));

	for (size_t i = 0; i < count; i++)
		order[i] = &join->log->entries[i];
	qsort(order, count, sizeof(struct logged_sample *), by_thread_and_time);
	for (const struct logged_sample **next = order; *next;)
		next = follow_threads(join, next);
	free(order);
}

static int compare_uses(const struct hit *a, const struct hit *b)
{
	return COMPARE(a->region, b->region)		 ?:
		       COMPARE(a->is_code, b->is_code)	 ?:
		       COMPARE(a->cpu_node, b->cpu_node) ?:
		       COMPARE(a->home, b->home);
}

static int by_use(const void *first, const void *second)
{
	const struct hit *a = first, *b = second;

	return compare_uses(a, b) ?: COMPARE(a->address, b->address);
}

static int largest_first(const void *first, const void *second)
{
	return COMPARE(*(const uint64_t *)second, *(const uint64_t *)first);
}

/* Returns the first hit of another use. */
static const struct hit *sum_use(const struct join *join,
				 const struct hit *first)
{
	const struct hit *end = join->hits + join->nr_hits, *hit;
	struct region_use *use =
		region_use_of(&join->placement->regions[first->region],
			      first->cpu_node, first->home, first->is_code);
	const size_t cached = CACHE_BYTES /
			      join->placement->settings.page_size.number;
	uint64_t *by_page = NULL;
	size_t nr_pages = 0;

	for (hit = first; hit < end && !compare_uses(first, hit); hit++) {
		if (!nr_pages || hit->address != hit[-1].address)
			*array_push(by_page, nr_pages) = 0;
		by_page[nr_pages - 1] += join->weight;
		use->samples += join->weight;
	}
	use->pages = nr_pages;
	array_sort(by_page, nr_pages, largest_first);
	for (size_t i = 0; i < nr_pages; i++) {
		if (i >= cached ||
		    (!use->is_code &&
		     by_page[i] < HOT_DATA_SAMPLES * join->weight))
			use->uncached += by_page[i];
	}
	free(by_page);
	return hit;
}

/* Those of huge pages first. */
static int by_address(const void *first, const void *second)
{
	const struct hit *a = first, *b = second;

	return COMPARE(b->in_huge_page, a->in_huge_page) ?:
		       COMPARE(a->region, b->region)	 ?:
		       COMPARE(a->address, b->address)	 ?:
		       COMPARE(a->order, b->order);
}

/* Returns the first hit of another huge page. */
static const struct hit *sum_huge_page(const struct join *join,
				       const struct hit *first)
{
	struct memory_region *region = &join->placement->regions[first->region];
	const uint64_t size =
		region->hugetlb_size				  ?:
			join->placement->settings.thp_size.number ?:
			DEFAULT_HUGE_PAGE;
	const struct hit *end = join->hits + join->nr_hits, *hit;
	uint64_t remote = 0, switches = 0, count;
	struct spread by_node = {};
	double expected;

	for (hit = first;
	     hit < end && hit->in_huge_page && hit->region == first->region &&
	     hit->address / size == first->address / size;
	     hit++) {
		spread_add(&by_node, hit->cpu_node, 1);
		remote += hit->cpu_node != hit->home;
		switches += hit > first && hit->cpu_node != hit[-1].cpu_node;
	}
	/* In a random order of n samples, of which node i has n_i: n - sum(n_i^2) / n. */
	count = (uint64_t)(hit - first);
	expected = (double)count;
	for_each_share(share, &by_node)
		expected -= (double)(share->amount * share->amount) /
			    (double)count;
	if (by_node.count > 1) {
		region->sharing.remote_samples += remote * join->weight;
		region->sharing.switches += switches;
		region->sharing.expected_switches += (uint64_t)lround(expected);
	}
	spread_free(&by_node);
	return hit;
}

static void sum_hits(struct join *join)
{
	const struct hit *end, *hit;

	if (!join->nr_hits)
		return;
	end = join->hits + join->nr_hits;
	array_sort(join->hits, join->nr_hits, by_use);
	for (hit = join->hits; hit < end;)
		hit = sum_use(join, hit);
	array_sort(join->hits, join->nr_hits, by_address);
	for (hit = join->hits; hit < end && hit->in_huge_page;)
		hit = sum_huge_page(join, hit);
}

void samples_join(const struct sample_log *log, const struct sampling *sampling,
		  const struct processes *processes,
		  struct placement *placement)
{
	struct join join = { log, processes, placement,
			     .weight = sample_log_weight(log) };
	struct spread *by_node = xzalloc(placement->nr_processes,
					 sizeof(*by_node));
	const size_t nr_mapped = placement->nr_regions;
	uint32_t *generations = add_unmapped_files(&join);

	placement->sampled = true;
	placement->timed = sampling->source == MEMNODE_SOURCE_TIMER;
	placement->samples = log->count * join.weight;
	placement->samples_dropped = log->dropped;

	for_each_item(entry, log->entries, log->count)
		add_sample(&join, entry, by_node);
	sum_hits(&join);
	for (size_t i = 0; i < placement->nr_processes; i++) {
		time_process(&placement->processes[i], &by_node[i], sampling);
		spread_free(&by_node[i]);
	}
	count_node_changes(&join);
	for (size_t i = nr_mapped; i < placement->nr_regions; i++) {
		struct memory_region *file = &placement->regions[i];

		open_file_identify(placement, file, generations[i - nr_mapped]);
		/* What read() brings into the cache follows the reader's policy. */
		if (file->nr_users)
			file->policy = placement_process(placement,
							 file->users[0])
					       ->policy;
	}

	free(generations);
	free(by_node);
	free(join.hits);
	tally_free(&join.files);
}
