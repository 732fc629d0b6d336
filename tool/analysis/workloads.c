// SPDX-License-Identifier: GPL-2.0
/* Adds up a placement's processes and regions, by family and by cgroup. */
#include "analysis/workloads.h"

#include <stdlib.h>

#include "util/number_set.h"

/* The workloads of one kind, and how to find a process's among them. */
struct grouping {
	uint64_t (*key)(const struct process_state *process); /* 0 for none */
	struct workload *items;
	size_t count;
	struct hash_table positions; /* in @items, plus one */
};

static uint64_t by_family(const struct process_state *process)
{
	return (uint64_t)(uint32_t)process->leader + 1;
}

/* A placement has one copy of each string. */
static uint64_t by_cgroup(const struct process_state *process)
{
	return (uintptr_t)process->cgroup;
}

static uint64_t all_alike(__attribute__((unused))
			  const struct process_state *process)
{
	return 1;
}

/* The result lasts until the next call. */
static struct workload *workload_of(struct grouping *grouping,
				    const struct process_state *process)
{
	uint64_t key = process ? grouping->key(process) : 0, position;

	if (!key)
		return NULL;
	position = tally_get(&grouping->positions, TALLY_KEY(key));
	if (position)
		return &grouping->items[position - 1];
	tally_add(&grouping->positions, TALLY_KEY(key), grouping->count + 1);
	return array_push(grouping->items, grouping->count);
}

static void add_process(struct workload *workload,
			const struct process_state *process)
{
	if (!workload->first || process->pid == process->leader) {
		workload->first = process;
		workload->cgroup = process->cgroup;
	}
	workload->nr_processes++;
	workload->nr_threads += process->nr_threads;
	workload->has_memory |= process->detailed && !process->unavailable;
	spread_merge(&workload->ran_on, &process->ran_on);
	spread_merge(&workload->threads, &process->threads);
	workload->swapped += process->swapped.number;
	workload->samples += process->samples;
	workload->addressed += process->addressed;
	workload->unaddressed += process->unaddressed;
}

static void add_region(struct workload *workload,
		       const struct memory_region *region)
{
	spread_merge(&workload->bytes, &region->bytes);
	workload->estimated |= region->estimated;
	/* A process's own count has only its private memory. */
	if (region->kind == REGION_SHARED)
		workload->swapped += region->swapped.number;
	for_each_item(use, region->uses, region->nr_uses) {
		if (use->is_code)
			continue;
		workload->placed_samples += use->samples;
		if (use->home != use->cpu_node)
			workload->remote_samples += use->samples;
	}
}

static int busiest_first(const void *first, const void *second)
{
	const struct workload *a = first, *b = second;

	return COMPARE(spread_total(&b->ran_on), spread_total(&a->ran_on)) ?:
		       COMPARE(spread_total(&b->bytes), spread_total(&a->bytes)) ?:
		       COMPARE(a->first->pid, b->first->pid);
}

static struct workload *group(const struct placement *placement,
			      struct grouping grouping, size_t *count)
{
	for_each_item(process, placement->processes, placement->nr_processes) {
		struct workload *workload = workload_of(&grouping, process);

		if (workload)
			add_process(workload, process);
	}
	for_each_item(region, placement->regions, placement->nr_regions) {
		struct number_set counted = {};

		for_each_item(pid, region->users, region->nr_users) {
			struct workload *workload = workload_of(
				&grouping, placement_process(placement, *pid));

			if (workload &&
			    number_set_add(&counted,
					   (uint64_t)(workload -
						      grouping.items)))
				add_region(workload, region);
		}
		number_set_free(&counted);
	}
	tally_free(&grouping.positions);
	array_sort(grouping.items, grouping.count, busiest_first);
	*count = grouping.count;
	return grouping.items;
}

void workloads_collect(struct workloads *workloads,
		       const struct placement *placement)
{
	size_t count;
	struct workload *total =
		group(placement, (struct grouping){ .key = all_alike }, &count);

	if (count)
		workloads->total = *total;
	free(total);
	workloads->families = group(placement,
				    (struct grouping){ .key = by_family },
				    &workloads->nr_families);
	workloads->cgroups = group(placement,
				   (struct grouping){ .key = by_cgroup },
				   &workloads->nr_cgroups);
}

const struct workload *workloads_family_of(const struct workloads *workloads,
					   const struct placement *placement,
					   pid_t pid)
{
	const struct process_state *process = placement_process(placement, pid);

	for_each_item(family, workloads->families, workloads->nr_families) {
		if (process && family->first->leader == process->leader)
			return family;
	}
	return NULL;
}

static void workload_free(struct workload *workload)
{
	spread_free(&workload->ran_on);
	spread_free(&workload->threads);
	spread_free(&workload->bytes);
}

void workloads_free(struct workloads *workloads)
{
	workload_free(&workloads->total);
	for_each_item(family, workloads->families, workloads->nr_families)
		workload_free(family);
	for_each_item(cgroup, workloads->cgroups, workloads->nr_cgroups)
		workload_free(cgroup);
	free(workloads->families);
	free(workloads->cgroups);
	*workloads = (struct workloads){};
}
