// SPDX-License-Identifier: GPL-2.0
/* Looks things up in a placement, and frees it. */
#include "model/placement.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "util/parse.h"

const char *const memory_kind_names[NR_MEMORY_KINDS] = {
	[MEMORY_FREE] = "free",	  [MEMORY_ANONYMOUS] = "anonymous",
	[MEMORY_CACHE] = "cache", [MEMORY_SHARED] = "shared",
	[MEMORY_SLAB] = "slab",	  [MEMORY_HUGETLB] = "hugetlb",
};

const char *const vm_event_names[NR_VM_EVENTS] = {
	[VM_RECLAIMED] = "reclaimed",
	[VM_STALLS] = "stalls",
	[VM_REFAULTS] = "refaults",
	[VM_SWAPPED_OUT] = "swapped_out",
	[VM_SWAPPED_IN] = "swapped_in",
	[VM_OOM_KILLS] = "oom_kills",
	[VM_HINTING_FAULTS] = "hinting_faults",
	[VM_LOCAL_HINTING_FAULTS] = "local_hinting_faults",
	[VM_BALANCED] = "balanced",
	[VM_PROMOTED] = "promoted",
	[VM_DEMOTED] = "demoted",
};

const char *const policy_mode_names[NR_POLICY_MODES] = {
	[POLICY_DEFAULT] = "default",
	[POLICY_PREFER] = "prefer",
	[POLICY_BIND] = "bind",
	[POLICY_INTERLEAVE] = "interleave",
};

const char *const region_kind_names[NR_REGION_KINDS] = {
	[REGION_PRIVATE] = "private",
	[REGION_SHARED] = "shared",
	[REGION_FILE] = "file",
};

const char *const device_kind_names[NR_DEVICE_KINDS] = {
	[DEVICE_NETWORK] = "network",
	[DEVICE_BLOCK] = "block",
};

const char *const placement_part_names[NR_PLACEMENT_PARTS] = {
	[PART_NODES] = "nodes",	    [PART_WATERMARKS] = "watermarks",
	[PART_EVENTS] = "events",   [PART_PROCESSES] = "processes",
	[PART_DEVICES] = "devices",
};

static bool is_same_text(const void *item, const void *key)
{
	return !strcmp(item, key);
}

/* Not an atom, which would spell out bytes that a command needs as they are. */
const char *placement_string(struct placement *placement, const char *text)
{
	uint64_t hash;
	char *copy;

	if (!text)
		return NULL;
	hash = hash_bytes(text, strlen(text));
	copy = hash_find(&placement->strings, hash, is_same_text, text);
	if (!copy) {
		copy = xstrcopy(text);
		hash_add(&placement->strings, hash, copy);
	}
	return copy;
}

void placement_lacks(struct placement *placement, enum placement_part part,
		     const char *path, int code)
{
	char *why = xformat("cannot read %s: %s", path, strerror(code));

	placement->unavailable[part] = placement_string(placement, why);
	free(why);
}

struct node_state *placement_node(const struct placement *placement, int id)
{
	for_each_item(node, placement->nodes, placement->nr_nodes) {
		if (node->id == id)
			return node;
	}
	return NULL;
}

static int compare_pid(const void *key, const void *item)
{
	const struct process_state *process = item;

	return COMPARE(*(const pid_t *)key, process->pid);
}

struct process_state *placement_process(const struct placement *placement,
					pid_t pid)
{
	if (!placement->nr_processes)
		return NULL;
	return bsearch(&pid, placement->processes, placement->nr_processes,
		       sizeof(*placement->processes), compare_pid);
}

const struct huge_pool *node_pool(const struct node_state *node,
				  uint64_t page_size)
{
	if (!node)
		return NULL;
	for_each_item(pool, node->pools, node->nr_pools) {
		if (pool->page_size == page_size)
			return pool;
	}
	return NULL;
}

void pids_add(pid_t **pids, size_t *count, pid_t pid)
{
	for_each_item(known, *pids, *count) {
		if (*known == pid)
			return;
	}
	*array_push(*pids, *count) = pid;
}

struct region_use *region_use_of(struct memory_region *region, int cpu_node,
				 int home, bool is_code)
{
	struct region_use *added;

	for_each_item(use, region->uses, region->nr_uses) {
		if (use->cpu_node == cpu_node && use->home == home &&
		    use->is_code == is_code)
			return use;
	}
	added = array_push(region->uses, region->nr_uses);
	*added = (struct region_use){ cpu_node, home, .is_code = is_code };
	return added;
}

bool list_has(const char *list, int id)
{
	uint64_t first, last;

	while (list && id >= 0 && parse_range(&list, INT_MAX, &first, &last)) {
		if (first <= (uint64_t)id && (uint64_t)id <= last)
			return true;
		list += *list == ',';
	}
	return false;
}

void process_state_free(struct process_state *process)
{
	spread_free(&process->ran_on);
	spread_free(&process->threads);
	*process = (struct process_state){};
}

void memory_region_free(struct memory_region *region)
{
	spread_free(&region->bytes);
	spread_free(&region->bytes_at_start);
	free(region->users);
	free(region->uses);
	*region = (struct memory_region){};
}

void device_state_free(struct device_state *device)
{
	spread_free(&device->interrupts);
	free(device->irqs);
	free(device->users);
	*device = (struct device_state){};
}

void placement_clear(struct placement *placement)
{
	for_each_item(node, placement->nodes, placement->nr_nodes) {
		spread_free(&node->distances);
		free(node->pools);
	}
	for_each_item(process, placement->processes, placement->nr_processes)
		process_state_free(process);
	for_each_item(region, placement->regions, placement->nr_regions)
		memory_region_free(region);
	for_each_item(device, placement->devices, placement->nr_devices)
		device_state_free(device);
	free(placement->nodes);
	free(placement->processes);
	free(placement->regions);
	free(placement->devices);
	hash_free(&placement->strings, free);
	*placement = (struct placement){};
}

void placement_free(struct placement *placement)
{
	if (placement)
		placement_clear(placement);
	free(placement);
}
