// SPDX-License-Identifier: GPL-2.0
/*
 * Merges the placements of intervals into that of one window, by the roles in
 * their schema, and narrows them to a report's scope.
 */
#include "source/capture/placement_merge.h"

#include <string.h>
#include <sys/param.h>

#include "source/capture/placement_schema.h"

/* So many items and strings are not worth pruning. */
#define SPARE_SIZE 32768

/* Whether @field of @object is not blank. */
static bool has_value(const struct field_desc *field, const void *object)
{
	uint64_t number;

	if (field->type == FT_TEXT)
		return *field_name(field, object);
	if (field->type == FT_SPREAD)
		return ((const struct spread *)field_at(field, object))->count;
	return field_load(field, object, &number);
}

static void copy_field(struct placement *owner, const struct field_desc *field,
		       void *to, const void *from)
{
	void *member = field_at(field, to);

	if (field->type == FT_TEXT) {
		*(const char **)member =
			placement_string(owner, *field_name(field, from));
	} else if (field->type == FT_SPREAD) {
		spread_free(member);
		spread_merge(member, field_at(field, from));
	} else {
		memcpy(member, field_at(field, from), field->size);
	}
}

static void combine_numbers(const struct field_desc *field, void *to,
			    const void *from)
{
	uint64_t old, more;

	if (!field_load(field, from, &more))
		return;
	if (!field_load(field, to, &old))
		field_store(field, to, more);
	else if (field->role == ROLE_SUM)
		field_store(field, to, old + more);
	else if (field->role == ROLE_MIN)
		field_store(field, to, MIN(old, more));
	else
		field_store(field, to, MAX(old, more));
}

static void merge_field(struct placement *owner, const struct field_desc *field,
			void *to, const void *from)
{
	if (field->role == ROLE_KEY)
		return;
	if (field->role == ROLE_INFO) {
		/* An integer of 0 is as known as any other. */
		if (field->type != FT_INTEGER && !has_value(field, to))
			copy_field(owner, field, to, from);
	} else if (field->role == ROLE_LAST) {
		if (field->is_known ? field->is_known(from) :
				      has_value(field, from))
			copy_field(owner, field, to, from);
	} else if (field->type == FT_SPREAD) {
		spread_merge(field_at(field, to), field_at(field, from));
	} else {
		combine_numbers(field, to, from);
	}
}

/* @parent is the position of the item that has @array, or 0. */
static struct tally_key position_key(const struct field_desc *array,
				     size_t parent, const void *item)
{
	return TALLY_KEY((uintptr_t)array, parent, item_key(array->item, item));
}

static void merge_object(struct placement_sum *sum, const struct schema *schema,
			 void *to, const void *from, size_t position,
			 bool is_new);

static void merge_array(struct placement_sum *sum,
			const struct field_desc *array, void *to,
			const void *from, size_t parent)
{
	for (size_t i = 0; i < *array_length(array, from); i++) {
		const void *item = array_item(array, from, i);
		struct tally_key key = position_key(array, parent, item);
		size_t position = tally_get(&sum->positions, key);
		bool is_new = !position;

		if (is_new) {
			array_append(array, to);
			position = *array_length(array, to);
			tally_add(&sum->positions, key, position);
		}
		merge_object(sum, array->item,
			     array_item(array, to, position - 1), item,
			     position, is_new);
	}
}

static void merge_object(struct placement_sum *sum, const struct schema *schema,
			 void *to, const void *from, size_t position,
			 bool is_new)
{
	for_each_field(field, schema) {
		if (field->type == FT_LOCAL)
			continue;
		if (field->type == FT_ARRAY)
			merge_array(sum, field, to, from, position);
		else if (is_new)
			copy_field(sum->placement, field, to, from);
		else
			merge_field(sum->placement, field, to, from);
	}
}

static void merge_placement(struct placement_sum *sum,
			    const struct placement *placement)
{
	bool is_new = !sum->placement;

	if (is_new)
		sum->placement = xzalloc(1, sizeof(*sum->placement));
	merge_object(sum, &placement_schema, sum->placement, placement, 0,
		     is_new);
}

/* Whether @interval lists all the memory that the region's users have. */
static bool users_were_read(const struct memory_region *region,
			    const struct placement *interval)
{
	for_each_item(pid, region->users, region->nr_users) {
		const struct process_state *user = placement_process(interval,
								     *pid);

		if (!user || !user->detailed || user->unavailable)
			return false;
	}
	return region->nr_users;
}

/*
 * Otherwise a process that keeps mapping and unmapping would seem to hold it
 * all. Merging @interval restores the regions that are still there.
 */
static void forget_mappings(struct placement_sum *sum,
			    const struct placement *interval)
{
	for (size_t i = 0; i < sum->placement->nr_regions; i++) {
		struct memory_region *region = &sum->placement->regions[i];

		if (!region->mapped || !users_were_read(region, interval))
			continue;
		spread_free(&region->bytes);
		region->swapped.number = 0;
		region->mapped = false;
		number_set_add(&sum->unmapped, i);
	}
}

/* A file that was sampled stays, since its pages outlive a mapping. */
static void drop_unmapped(struct placement_sum *sum)
{
	struct placement *placement = sum->placement;
	size_t kept = 0;

	for (size_t i = 0; i < placement->nr_regions; i++) {
		struct memory_region *region = &placement->regions[i];

		if (!region->mapped && number_set_has(&sum->unmapped, i) &&
		    (region->kind != REGION_FILE || !region->nr_uses))
			memory_region_free(region);
		else
			placement->regions[kept++] = *region;
	}
	placement->nr_regions = kept;
	number_set_free(&sum->unmapped);
}

static void keep_listed(const struct placement *placement, pid_t *pids,
			size_t *count)
{
	size_t kept = 0;

	for_each_item(pid, pids, *count) {
		if (placement_process(placement, *pid))
			pids[kept++] = *pid;
	}
	*count = kept;
}

/* Drops the users that are not among the processes, and regions without any. */
static void drop_unlisted_users(struct placement *placement)
{
	size_t kept = 0;

	for_each_item(region, placement->regions, placement->nr_regions) {
		keep_listed(placement, region->users, &region->nr_users);
		if (region->nr_users)
			placement->regions[kept++] = *region;
		else
			memory_region_free(region);
	}
	placement->nr_regions = kept;
	for_each_item(device, placement->devices, placement->nr_devices)
		keep_listed(placement, device->users, &device->nr_users);
}

static int by_id(const void *first, const void *second)
{
	const struct node_state *a = first, *b = second;

	return COMPARE(a->id, b->id);
}

static int by_pid(const void *first, const void *second)
{
	const struct process_state *a = first, *b = second;

	return COMPARE(a->pid, b->pid);
}

static int busiest_process_first(const void *first, const void *second)
{
	const struct process_state *a = first, *b = second;

	return COMPARE(b->cpu_time, a->cpu_time)	 ?:
		       COMPARE(a->exited, b->exited)	 ?:
		       COMPARE(b->resident, a->resident) ?:
							   by_pid(a, b);
}

static uint64_t region_samples(const struct memory_region *region)
{
	uint64_t samples = 0;

	for_each_item(use, region->uses, region->nr_uses)
		samples += use->samples;
	return samples;
}

static int busiest_region_first(const void *first, const void *second)
{
	const struct memory_region *a = first, *b = second;

	return COMPARE(region_samples(b), region_samples(a)) ?:
		       COMPARE(spread_total(&b->bytes),
			       spread_total(&a->bytes));
}

static int busiest_device_first(const void *first, const void *second)
{
	const struct device_state *a = first, *b = second;

	return COMPARE(b->bytes, a->bytes);
}

/* Those that @next, unless it is NULL, brings back are not counted as dropped. */
static void limit_processes(struct placement_sum *sum,
			    const struct placement *next)
{
	struct placement *placement = sum->placement;

	if (placement->nr_processes > MAX_MERGED_PROCESSES)
		array_sort(placement->processes, placement->nr_processes,
			   busiest_process_first);
	while (placement->nr_processes > MAX_MERGED_PROCESSES) {
		struct process_state *process =
			&placement->processes[--placement->nr_processes];

		if (!next || !placement_process(next, process->pid))
			sum->processes_dropped++;
		process_state_free(process);
	}
	array_sort(placement->processes, placement->nr_processes, by_pid);
}

static void limit_regions_and_devices(struct placement *placement)
{
	if (placement->nr_regions > MAX_MERGED_REGIONS)
		array_sort(placement->regions, placement->nr_regions,
			   busiest_region_first);
	while (placement->nr_regions > MAX_MERGED_REGIONS)
		memory_region_free(
			&placement->regions[--placement->nr_regions]);

	if (placement->nr_devices > MAX_MERGED_DEVICES)
		array_sort(placement->devices, placement->nr_devices,
			   busiest_device_first);
	while (placement->nr_devices > MAX_MERGED_DEVICES)
		device_state_free(&placement->devices[--placement->nr_devices]);
}

/* Makes the sum a sound placement within the limits, and hands that over. */
static struct placement *settle(struct placement_sum *sum,
				const struct placement *next)
{
	struct placement *placement = sum->placement;

	drop_unmapped(sum);
	array_sort(placement->nodes, placement->nr_nodes, by_id);
	limit_processes(sum, next);
	drop_unlisted_users(placement);
	limit_regions_and_devices(placement);
	tally_free(&sum->positions);
	sum->placement = NULL;
	return placement;
}

static size_t size_of(const struct placement_sum *sum)
{
	return sum->positions.count + sum->placement->strings.count;
}

/* A copy has only the strings that are still in use. */
static void prune(struct placement_sum *sum, const struct placement *next)
{
	struct placement *settled = settle(sum, next);

	merge_placement(sum, settled);
	placement_free(settled);
	sum->size_kept = size_of(sum);
}

static bool is_in_sum(const struct placement_sum *sum,
		      const struct process_state *process)
{
	return tally_get(&sum->positions,
			 position_key(placement_array(&process_schema), 0,
				      process));
}

static bool is_in_scope(const struct placement_sum *sum,
			const struct process_state *process)
{
	const struct scope *scope = sum->scope;

	if (scope->kind == SCOPE_CGROUP) {
		struct cgroup cgroup = { .path = process->cgroup };

		/* It is known only while the process is read in detail. */
		return cgroup.path ? scope_has_cgroup(scope, &cgroup) :
				     is_in_sum(sum, process);
	}
	for_each_item(pid, scope->ids, scope->nr_ids) {
		if (scope->kind == SCOPE_PROCESSES && *pid == process->pid)
			return true;
	}
	return false;
}

/* Rounds @count * @part / @whole, where @part is no more than @whole. */
static uint64_t scale(uint64_t count, uint64_t part, uint64_t whole)
{
	double share = whole ? (double)part / (double)whole : 0;

	return share < 1 ? (uint64_t)((double)count * share + 0.5) : count;
}

/*
 * A capture does not say which user took a region's samples. Those in @kept get
 * their share of its users' CPU time on each node.
 */
static void narrow_uses(struct memory_region *region,
			const struct placement *interval,
			const struct number_set *kept)
{
	struct spread all = {}, own = {};
	size_t count = 0;

	for_each_item(pid, region->users, region->nr_users) {
		const struct process_state *user = placement_process(interval,
								     *pid);

		if (user)
			spread_merge(&all, &user->ran_on);
		if (user && number_set_has(kept, (uint64_t)*pid))
			spread_merge(&own, &user->ran_on);
	}
	for_each_item(use, region->uses, region->nr_uses) {
		uint64_t part = spread_on(&own, use->cpu_node);
		uint64_t whole = spread_on(&all, use->cpu_node);

		region->estimated |= part && part < whole;
		use->samples = scale(use->samples, part, whole);
		use->uncached = scale(use->uncached, part, whole);
		use->pages = MIN(use->pages, use->samples);
		if (use->samples)
			region->uses[count++] = *use;
	}
	region->nr_uses = count;
	region->sharing = (struct huge_sharing){};
	spread_free(&all);
	spread_free(&own);
}

static bool has_other_users(const struct memory_region *region,
			    const struct number_set *kept)
{
	for_each_item(pid, region->users, region->nr_users) {
		if (!number_set_has(kept, (uint64_t)*pid))
			return true;
	}
	return false;
}

static void narrow(const struct placement_sum *sum, struct placement *interval)
{
	struct number_set kept = {};
	uint64_t samples = 0;
	size_t count = 0;

	for_each_item(process, interval->processes, interval->nr_processes) {
		if (is_in_scope(sum, process))
			number_set_add(&kept, (uint64_t)process->pid);
	}
	for_each_item(region, interval->regions, interval->nr_regions) {
		if (has_other_users(region, &kept))
			narrow_uses(region, interval, &kept);
	}
	for_each_item(process, interval->processes, interval->nr_processes) {
		if (!number_set_has(&kept, (uint64_t)process->pid)) {
			process_state_free(process);
			continue;
		}
		samples += process->samples;
		interval->processes[count++] = *process;
	}
	number_set_free(&kept);

	interval->nr_processes = count;
	interval->processes_omitted = 0;
	interval->samples_dropped = scale(interval->samples_dropped, samples,
					  interval->samples);
	interval->samples = samples;
	drop_unlisted_users(interval);
}

void placement_sum_add(struct placement_sum *sum, struct placement *interval)
{
	if (sum->scope->kind != SCOPE_SYSTEM)
		narrow(sum, interval);
	if (sum->placement) {
		if (size_of(sum) > 2 * sum->size_kept + SPARE_SIZE)
			prune(sum, interval);
		forget_mappings(sum, interval);
	}
	merge_placement(sum, interval);
}

/* Why narrowing left no process. */
static const char *why_none(const struct scope *scope)
{
	if (scope->kind == SCOPE_THREADS)
		return "a capture has placement by process, and not by thread; use -p";
	return "the capture has the placement of no such process; record with that scope";
}

struct placement *placement_sum_finish(struct placement_sum *sum)
{
	struct placement *placement;
	const char **unavailable;

	if (!sum->placement)
		return NULL;
	placement = settle(sum, NULL);
	placement->processes_omitted += sum->processes_dropped;

	unavailable = &placement->unavailable[PART_PROCESSES];
	if (sum->scope->kind != SCOPE_SYSTEM && !placement->nr_processes &&
	    !*unavailable)
		*unavailable = placement_string(placement,
						why_none(sum->scope));
	return placement;
}

void placement_sum_free(struct placement_sum *sum)
{
	placement_free(sum->placement);
	tally_free(&sum->positions);
	number_set_free(&sum->unmapped);
}
