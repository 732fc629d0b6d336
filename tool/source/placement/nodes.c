// SPDX-License-Identifier: GPL-2.0
/* Reads each node's memory and neighbours from sysfs, and the rest from /proc. */
#include "source/placement/nodes.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "os/proc.h"
#include "os/sysfs.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/text.h"

#define NODE "%s/sys/devices/system/node/node%d/"
#define MM "%s/sys/kernel/mm/"
#define MAX_CPUS 65536

static struct value field_times(const char *text, const char *label,
				uint64_t unit)
{
	uint64_t number;

	if (!text || !file_field(text, label, &number))
		return (struct value){};
	return number_value(number * unit);
}

/* Frees @text, which may be NULL. */
static struct value take_number(char *text)
{
	struct value number = field_times(text, "", 1);

	free(text);
	return number;
}

/* Takes an empty file for one that is masked, and gives NULL and ENODATA. */
static char *unless_empty(char *text)
{
	if (!text || *text)
		return text;
	free(text);
	errno = ENODATA;
	return NULL;
}

/* Returns the number that follows the last @label in @path. */
static uint64_t number_in_path(const char *path, const char *label)
{
	uint64_t number = 0;

	for (; (path = strstr(path, label)); path++)
		file_field(path, label, &number);
	return number;
}

/* The caller calls globfree(). */
static __printf(2, 3) void find_paths(glob_t *paths, const char *format, ...)
{
	va_list args;
	char *pattern;

	va_start(args, format);
	pattern = xvformat(format, args);
	va_end(args);
	*paths = (glob_t){};
	glob(pattern, 0, NULL, paths);
	free(pattern);
}

static void lacks_node_file(struct placement *placement, int id,
			    const char *name)
{
	const int code = errno;
	char *path = xformat(NODE "%s", "", id, name);

	placement_lacks(placement, PART_NODES, path, code);
	free(path);
}

/* @directory has "hugepages". */
static void read_pools(const char *root, const char *directory,
		       struct node_state *node)
{
	uint64_t bytes = 0;
	glob_t pools;

	find_paths(&pools, "%shugepages/hugepages-*kB", directory);
	for (size_t i = 0; i < pools.gl_pathc; i++) {
		const char *path = pools.gl_pathv[i];
		uint64_t kib = number_in_path(path, "hugepages-");
		struct huge_pool pool = { .page_size = kib * 1024 };

		if (!file_read_number(UINT32_MAX, &pool.pages,
				      "%s/nr_hugepages", path) ||
		    (pool.pages &&
		     !file_read_number(UINT32_MAX, &pool.free_pages,
				       "%s/free_hugepages", path)))
			continue;
		if (pool.pages)
			file_read_number(UINT32_MAX, &pool.reserved_pages,
					 MM "hugepages/hugepages-%" PRIu64
					    "kB/resv_hugepages",
					 root, kib);
		bytes += pool.pages * pool.page_size;
		*array_push(node->pools, node->nr_pools) = pool;
	}
	if (node->nr_pools == pools.gl_pathc)
		node->memory[MEMORY_HUGETLB] = number_value(bytes);
	globfree(&pools);
}

/* Of a node, or of the machine. */
static void parse_meminfo(const char *text, struct node_state *node)
{
	struct value *memory = node->memory;

	node->total = field_times(text, "MemTotal:", 1024);
	memory[MEMORY_FREE] = field_times(text, "MemFree:", 1024);
	memory[MEMORY_ANONYMOUS] = field_times(text, "AnonPages:", 1024);
	memory[MEMORY_SHARED] = field_times(text, "Shmem:", 1024);
	memory[MEMORY_SLAB] = field_times(text, "Slab:", 1024);
	/* FilePages would include shared memory and the swap cache. */
	memory[MEMORY_CACHE] = field_times(text, "Active(file):", 1024);
	memory[MEMORY_CACHE].number +=
		field_times(text, "Inactive(file):", 1024).number;
}

static void read_memory(const char *root, struct placement *placement,
			struct node_state *node)
{
	char *directory = xformat(NODE, root, node->id);
	char *text = unless_empty(file_read("%smeminfo", directory));

	if (!text)
		lacks_node_file(placement, node->id, "meminfo");
	parse_meminfo(text, node);
	free(text);
	read_pools(root, directory, node);

	text = file_read("%snumastat", directory);
	node->spilled = field_times(text, "numa_foreign", 1);
	free(text);
	free(directory);
}

struct value node_read_free(const char *root, int id)
{
	char *text = file_read(NODE "meminfo", root, id);
	struct value bytes = field_times(text, " MemFree:", 1024);

	free(text);
	return bytes;
}

/* The file has a number for each online node. One with more goes by their ids. */
static void read_distances(const char *root, const struct placement *placement,
			   struct node_state *node)
{
	char *text = file_read(NODE "distance", root, node->id);
	uint64_t distances[MAX_NODES];
	size_t count = 0;

	for (const char *next = text;
	     next && count < MAX_NODES &&
	     parse_digits(&next, UINT32_MAX, &distances[count]);
	     next += strspn(next, " "))
		count++;
	free(text);

	for (size_t i = 0; i < placement->nr_nodes; i++) {
		int id = placement->nodes[i].id;
		size_t index = count == placement->nr_nodes ? i : (size_t)id;

		if (index < count)
			spread_add(&node->distances, id, distances[index]);
	}
}

/* Class 1 has only CPUs as initiators, and class 0 devices too. 0 is unknown. */
static struct value read_access(const char *root, int id, const char *name)
{
	uint64_t number = 0;

	for (int kind = 1; kind >= 0 && !number; kind--)
		file_read_number(UINT32_MAX, &number,
				 NODE "access%d/initiators/%s", root, id, kind,
				 name);
	return number ? number_value(number) : (struct value){};
}

static void read_hmat(const char *root, struct node_state *node)
{
	uint64_t number;
	glob_t caches;

	node->latency = read_access(root, node->id, "read_latency");
	node->bandwidth = read_access(root, node->id, "read_bandwidth");

	find_paths(&caches, NODE "memory_side_cache/index*/size", root,
		   node->id);
	for (size_t i = 0; i < caches.gl_pathc; i++) {
		if (file_read_number(UINT64_MAX, &number, "%s",
				     caches.gl_pathv[i]))
			node->side_cache = number_value(
				MAX(number, node->side_cache.number));
	}
	globfree(&caches);
}

static void read_tiers(const char *root, struct placement *placement)
{
	glob_t tiers;

	find_paths(
		&tiers,
		"%s/sys/devices/virtual/memory_tiering/memory_tier*/nodelist",
		root);
	for (size_t i = 0; i < tiers.gl_pathc; i++) {
		const char *path = tiers.gl_pathv[i];
		char *list = file_read("%s", path);

		for_each_item(node, placement->nodes, placement->nr_nodes) {
			if (list_has(list, node->id))
				node->tier = number_value(
					number_in_path(path, "memory_tier"));
		}
		free(list);
	}
	globfree(&tiers);
}

static void add_to(struct value *sum, uint64_t number)
{
	*sum = number_value(sum->number + number);
}

/* The largest entry of "protection: (0, 1, 2)": what user pages must leave free. */
static uint64_t protection_of(const char *zone)
{
	const char *next = strstr(zone, "protection: (");
	uint64_t most = 0, pages;

	for (next = next ? strchr(next, '(') + 1 : "";
	     parse_digits(&next, UINT64_MAX, &pages);
	     next += strspn(next, ", "))
		most = MAX(most, pages);
	return most;
}

static void add_zone(struct node_state *node, const char *zone,
		     uint64_t page_size)
{
	uint64_t managed = field_times(zone, " managed ", 1).number;
	uint64_t high = field_times(zone, " high ", 1).number;

	if (!managed)
		return;
	add_to(&node->min_mark, field_times(zone, " min ", page_size).number);
	add_to(&node->low_mark, field_times(zone, " low ", page_size).number);
	add_to(&node->high_mark, high * page_size);
	add_to(&node->reserve,
	       MIN(managed, high + protection_of(zone)) * page_size);
}

static void read_watermarks(const char *root, struct placement *placement)
{
	char *text = unless_empty(file_read("%s/proc/zoneinfo", root));

	if (!text)
		placement_lacks(placement, PART_WATERMARKS, "/proc/zoneinfo",
				errno);
	for (char *zone = text, *next; zone; zone = next) {
		struct node_state *node = placement_node(
			placement, (int)field_times(zone, "Node ", 1).number);

		next = strstr(zone, "\nNode ");
		if (next)
			*next++ = '\0';
		if (node)
			add_zone(node, zone,
				 placement->settings.page_size.number);
	}
	free(text);
}

/* A line is "cpuN user nice system idle iowait irq softirq ...", in ticks. */
static void add_busy_time(struct placement *placement,
			  const struct cpu_map *map, const char *line)
{
	enum {
		IDLE = 3,
		IOWAIT,
		SOFTIRQ = 6
	};
	uint64_t cpu, ticks, busy = 0;
	struct node_state *node;

	line += strlen("cpu");
	if (!parse_digits(&line, MAX_CPUS, &cpu))
		return;
	for (int field = 0; field <= SOFTIRQ && *line++ == ' ' &&
			    parse_digits(&line, UINT64_MAX, &ticks);
	     field++)
		busy += field == IDLE || field == IOWAIT ? 0 : ticks;
	node = placement_node(placement, cpu_map_node(map, cpu));
	if (node)
		add_to(&node->busy_time, busy * task_tick());
}

static void read_busy_times(const char *root, struct placement *placement)
{
	char *text = file_read("%s/proc/stat", root);
	struct cpu_map map;

	cpu_map_init(&map, placement);
	for (char *rest = text; rest && starts_with(rest, "cpu");)
		add_busy_time(placement, &map, strsep(&rest, "\n"));
	for (size_t cpu = 0; cpu < map.count; cpu++) {
		if (map.nodes[cpu] != NO_NODE)
			placement_node(placement, map.nodes[cpu])->nr_cpus++;
	}
	free(map.nodes);
	free(text);
}

static void read_settings(const char *root, struct placement *placement)
{
	struct vm_settings *settings = &placement->settings;
	char *text = file_read(MM "transparent_hugepage/enabled", root);
	char *choice = text ? strchr(text, '[') : NULL;

	if (choice++)
		settings->thp = placement_string(placement,
						 strsep(&choice, "]"));
	free(text);

	text = file_read(MM "numa/demotion_enabled", root);
	if (text)
		settings->demotion = number_value(!strcmp(text, "true"));
	free(text);

	settings->page_size = number_value((uint64_t)sysconf(_SC_PAGESIZE));
	settings->thp_size = take_number(
		file_read(MM "transparent_hugepage/hpage_pmd_size", root));
	settings->numa_balancing = take_number(
		file_read("%s/proc/sys/kernel/numa_balancing", root));
	settings->zone_reclaim_mode = take_number(
		file_read("%s/proc/sys/vm/zone_reclaim_mode", root));
	settings->swappiness =
		take_number(file_read("%s/proc/sys/vm/swappiness", root));
}

static void read_nodes(const char *root, struct placement *placement)
{
	char *list = unless_empty(
		file_read("%s/sys/devices/system/node/online", root));

	if (!list)
		placement_lacks(placement, PART_NODES,
				SYSFS_ROOT "/devices/system/node/online",
				errno);
	for (int id = 0; list && id < MAX_NODES; id++) {
		char *cpus;

		if (!list_has(list, id))
			continue;
		cpus = file_read(NODE "cpulist", root, id);
		if (!cpus)
			lacks_node_file(placement, id, "cpulist");
		*array_push(placement->nodes,
			    placement->nr_nodes) = (struct node_state){
			.id = id,
			.cpus = placement_string(placement, cpus),
		};
		free(cpus);
	}
	free(list);
	for_each_item(node, placement->nodes, placement->nr_nodes) {
		read_memory(root, placement, node);
		read_distances(root, placement, node);
		read_hmat(root, node);
	}
}

/* To a kernel without CONFIG_NUMA, the whole machine is node 0. */
static bool read_sole_node(const char *root, struct placement *placement)
{
	char *directory = xformat("%s/sys/devices/system/node", root);
	char *cpus = NULL, *meminfo, *mm;
	struct node_state *node;

	if (access(directory, F_OK) && errno == ENOENT)
		cpus = file_read("%s/sys/devices/system/cpu/online", root);
	free(directory);
	if (!cpus)
		return false;

	node = array_push(placement->nodes, placement->nr_nodes);
	node->cpus = placement_string(placement, cpus);
	meminfo = unless_empty(file_read("%s/proc/meminfo", root));
	if (!meminfo)
		placement_lacks(placement, PART_NODES, "/proc/meminfo", errno);
	parse_meminfo(meminfo, node);
	mm = xformat(MM, root);
	read_pools(root, mm, node);
	free(mm);
	free(meminfo);
	free(cpus);
	return true;
}

void nodes_read(const char *root, struct placement *placement)
{
	read_settings(root, placement);
	if (!read_sole_node(root, placement))
		read_nodes(root, placement);
	read_tiers(root, placement);
	read_watermarks(root, placement);
	read_busy_times(root, placement);
}

/* An event is the sum of the lines of /proc/vmstat that begin with its names. */
static const char *const vmstat_names[NR_VM_EVENTS][3] = {
	[VM_RECLAIMED] = { "pgsteal_kswapd ", "pgsteal_direct ",
			   "pgsteal_khugepaged " },
	[VM_STALLS] = { "allocstall_" },
	[VM_REFAULTS] = { "workingset_refault_file " },
	[VM_SWAPPED_OUT] = { "pswpout ", "zswpout ", "swpout_zero " },
	[VM_SWAPPED_IN] = { "pswpin ", "zswpin ", "swpin_zero " },
	[VM_OOM_KILLS] = { "oom_kill " },
	[VM_HINTING_FAULTS] = { "numa_hint_faults " },
	[VM_LOCAL_HINTING_FAULTS] = { "numa_hint_faults_local " },
	[VM_BALANCED] = { "numa_pages_migrated " },
	[VM_PROMOTED] = { "pgpromote_success " },
	[VM_DEMOTED] = { "pgdemote_" },
};

static void add_vmstat_line(struct value events[NR_VM_EVENTS], const char *line)
{
	for (enum vm_event event = 0; event < NR_VM_EVENTS; event++) {
		for (size_t i = 0; i < ARRAY_SIZE(*vmstat_names); i++) {
			const char *name = vmstat_names[event][i];

			if (name && *line == *name && starts_with(line, name))
				add_to(&events[event],
				       field_times(line, " ", 1).number);
		}
	}
}

int vm_events_read(const char *root, struct value events[NR_VM_EVENTS])
{
	char *text = unless_empty(file_read("%s/proc/vmstat", root));

	memset(events, 0, NR_VM_EVENTS * sizeof(*events));
	if (!text)
		return errno;
	for (char *rest = text; rest;)
		add_vmstat_line(events, strsep(&rest, "\n"));
	free(text);
	return 0;
}

void cpu_map_init(struct cpu_map *map, const struct placement *placement)
{
	*map = (struct cpu_map){};
	for_each_item(node, placement->nodes, placement->nr_nodes) {
		uint64_t first, last;

		for (const char *next = node->cpus;
		     next && parse_range(&next, MAX_CPUS, &first, &last);
		     next += *next == ',') {
			while (map->count <= last)
				*array_push(map->nodes, map->count) = NO_NODE;
			while (first <= last)
				map->nodes[first++] = node->id;
		}
	}
}

void cpu_map_nodes(const struct cpu_map *map, const char *cpus,
		   struct node_set *nodes)
{
	uint64_t first, last;

	for (; parse_range(&cpus, MAX_CPUS, &first, &last);
	     cpus += *cpus == ',') {
		while (first <= last)
			node_set_add(nodes, cpu_map_node(map, first++));
	}
}
