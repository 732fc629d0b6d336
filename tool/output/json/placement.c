// SPDX-License-Identifier: GPL-2.0
/* A report's placement as JSON: nodes, processes, regions, devices and totals. */
#include <sys/sysmacros.h>

#include "output/causes.h"
#include "output/json/parts.h"

/* How to show the shares of a spread. */
struct share_names {
	const char *node, *amount;
	enum value_type type;
};

static const struct share_names bytes_by_home = { "home", "bytes",
						  VALUE_NUMBER };
static const struct share_names time_by_cpu = { "cpu_node", "seconds",
						VALUE_TIME };
static const struct share_names count_by_cpu = { "cpu_node", "count",
						 VALUE_NUMBER };
static const struct share_names distance_by_node = { "node", "distance",
						     VALUE_NUMBER };

/* A NULL @spread gives null. */
static struct json_object *json_spread(const struct spread *spread,
				       const struct share_names *names)
{
	struct json_object *array;

	if (!spread)
		return NULL;
	array = json_new_array();
	for_each_share(share, spread) {
		struct json_object *object = json_new_object();
		struct value amount = { names->type, .number = share->amount };

		json_set(object, names->node, json_node(share->node));
		json_set(object, names->amount, json_value(amount));
		json_push(array, object);
	}
	return array;
}

static struct json_object *json_seconds(uint64_t nanoseconds, bool known)
{
	return known ? json_value(time_value(nanoseconds)) : NULL;
}

static struct json_object *json_switch(struct value value)
{
	return value.type ? json_flag(value.number) : NULL;
}

static struct json_object *json_pids(const pid_t *pids, size_t count)
{
	struct json_object *array = json_new_array();

	for_each_item(pid, pids, count)
		json_push(array, json_number((uint64_t)*pid));
	return array;
}

static struct json_object *json_pools(const struct node_state *node)
{
	struct json_object *array = json_new_array();

	for_each_item(pool, node->pools, node->nr_pools) {
		struct json_object *object = json_new_object();

		json_set(object, "page_size", json_number(pool->page_size));
		json_set(object, "pages", json_number(pool->pages));
		json_set(object, "free_pages", json_number(pool->free_pages));
		json_set(object, "reserved_pages",
			 json_number(pool->reserved_pages));
		json_push(array, object);
	}
	return array;
}

static struct json_object *json_node_state(const struct node_state *node)
{
	struct json_object *object = json_new_object();
	struct json_object *kinds = json_new_object();
	struct json_object *marks = json_new_object();

	for (enum memory_kind kind = 0; kind < NR_MEMORY_KINDS; kind++)
		json_set(kinds, memory_kind_names[kind],
			 json_value(node->memory[kind]));
	json_set(marks, "min", json_value(node->min_mark));
	json_set(marks, "low", json_value(node->low_mark));
	json_set(marks, "high", json_value(node->high_mark));

	json_set(object, "node", json_node(node->id));
	json_set(object, "cpus", json_text(node->cpus));
	json_set(object, "busy_seconds",
		 json_seconds(node->busy_time.number, node->busy_time.type));
	json_set(object, "memory_bytes", json_value(node->total));
	json_set(object, "memory", kinds);
	json_set(object, "free_bytes_at_start",
		 json_value(node->free_at_start));
	json_set(object, "least_free_bytes", json_value(node->least_free));
	json_set(object, "watermarks", marks);
	json_set(object, "reserve_bytes", json_value(node->reserve));
	json_set(object, "hugetlb_pools", json_pools(node));
	json_set(object, "spilled", json_value(node->spilled));
	json_set(object, "tier", json_value(node->tier));
	json_set(object, "latency_ns",
		 json_known(node->latency.number, node->latency.type));
	json_set(object, "bandwidth_mb_s", json_value(node->bandwidth));
	json_set(object, "side_cache_bytes", json_value(node->side_cache));
	json_set(object, "distances",
		 json_spread(node->distances.count ? &node->distances : NULL,
			     &distance_by_node));
	return object;
}

static struct json_object *json_events(const struct placement *placement)
{
	struct json_object *object = json_new_object();

	for (enum vm_event event = 0; event < NR_VM_EVENTS; event++)
		json_set(object, vm_event_names[event],
			 json_value(placement->events[event]));
	return object;
}

static struct json_object *json_settings(const struct vm_settings *settings)
{
	struct json_object *object = json_new_object();

	json_set(object, "numa_balancing",
		 json_value(settings->numa_balancing));
	json_set(object, "zone_reclaim_mode",
		 json_value(settings->zone_reclaim_mode));
	json_set(object, "swappiness", json_value(settings->swappiness));
	json_set(object, "demotion", json_switch(settings->demotion));
	json_set(object, "thp", json_text(settings->thp));
	json_set(object, "page_size", json_value(settings->page_size));
	json_set(object, "thp_size", json_value(settings->thp_size));
	return object;
}

static struct json_object *json_policy(const struct policy *policy)
{
	struct json_object *object;

	if (policy->mode == POLICY_UNKNOWN)
		return NULL;
	object = json_new_object();
	json_set(object, "mode", json_text(policy_mode_names[policy->mode]));
	json_set(object, "nodes", json_text(policy->nodes));
	return object;
}

static struct json_object *json_cpuset(const struct cpuset *cpuset)
{
	struct json_object *object;

	if (!cpuset->mems)
		return NULL;
	object = json_new_object();
	json_set(object, "mems", json_text(cpuset->mems));
	json_set(object, "cpu_nodes", json_text(cpuset->cpu_nodes));
	json_set(object, "directory", json_text(cpuset->directory));
	json_set(object, "parent_mems", json_text(cpuset->parent_mems));
	json_set(object, "migrates",
		 cpuset->directory ? json_flag(cpuset->migrates) : NULL);
	return object;
}

static struct json_object *json_samples(uint64_t count, uint64_t addressed,
					uint64_t unaddressed)
{
	struct json_object *object = json_new_object();

	json_set(object, "count", json_number(count));
	json_set(object, "addressed", json_number(addressed));
	json_set(object, "unaddressed", json_number(unaddressed));
	return object;
}

/* What the regions that a process uses add up to. */
struct process_memory {
	struct spread all, private;
	bool estimated;
};

/* Returns a new array, in the order of the processes. */
static struct process_memory *sum_regions(const struct placement *placement)
{
	struct process_memory *sums = xzalloc(placement->nr_processes,
					      sizeof(*sums));

	for_each_item(region, placement->regions, placement->nr_regions) {
		for_each_item(pid, region->users, region->nr_users) {
			const struct process_state *process =
				placement_process(placement, *pid);
			struct process_memory *sum;

			if (!process)
				continue;
			sum = &sums[process - placement->processes];
			spread_merge(&sum->all, &region->bytes);
			if (region->kind == REGION_PRIVATE)
				spread_merge(&sum->private, &region->bytes);
			sum->estimated |= region->estimated;
		}
	}
	return sums;
}

static void set_details(struct json_object *object,
			const struct process_state *process,
			const struct process_memory *memory)
{
	bool detailed = process->detailed;
	bool read = detailed && !process->unavailable;

	json_set(object, "detailed", json_flag(detailed));
	json_set(object, "unavailable", json_text(process->unavailable));
	json_set(object, "cgroup", json_text(process->cgroup));
	json_set(object, "may_run", json_text(process->may_run));
	json_set(object, "node_changes",
		 json_known(process->node_changes, detailed));
	json_set(object, "affinity_changes",
		 json_known(process->affinity_changes, detailed));
	json_set(object, "hopping_seconds",
		 json_seconds(process->hopping_time, detailed));
	json_set(object, "policy", json_policy(&process->policy));
	json_set(object, "cpuset", json_cpuset(&process->cpuset));
	json_set(object, "memory",
		 json_spread(read ? &memory->all : NULL, &bytes_by_home));
	json_set(object, "private_memory",
		 json_spread(read ? &memory->private : NULL, &bytes_by_home));
	json_set(object, "estimated", json_flag(memory->estimated));
	json_set(object, "swapped_bytes", json_value(process->swapped));
}

static struct json_object *json_process(const struct process_state *process,
					const struct process_memory *memory,
					bool sampled)
{
	struct json_object *object = json_new_object();

	json_set(object, "pid", json_number((uint64_t)process->pid));
	json_set(object, "comm", json_text(process->comm));
	json_set(object, "parent", json_number((uint64_t)process->parent));
	json_set(object, "leader", json_number((uint64_t)process->leader));
	json_set(object, "started", json_flag(process->started));
	json_set(object, "exited", json_flag(process->exited));
	json_set(object, "thread_count", json_number(process->nr_threads));
	json_set(object, "threads",
		 json_spread(process->threads.count ? &process->threads : NULL,
			     &count_by_cpu));
	json_set(object, "cpu_seconds", json_seconds(process->cpu_time, true));
	json_set(object, "system_seconds",
		 json_seconds(process->system_time, true));
	json_set(object, "cpu_time",
		 json_spread(&process->ran_on, &time_by_cpu));
	json_set(object, "minor_faults", json_number(process->minor_faults));
	json_set(object, "major_faults", json_number(process->major_faults));
	json_set(object, "resident_bytes", json_number(process->resident));
	set_details(object, process, memory);
	json_set(object, "samples",
		 sampled ? json_samples(process->samples, process->addressed,
					process->unaddressed) :
			   NULL);
	return object;
}

static struct json_object *json_processes(const struct placement *placement)
{
	struct process_memory *sums = sum_regions(placement);
	struct json_object *array = json_new_array();

	for (size_t i = 0; i < placement->nr_processes; i++) {
		json_push(array, json_process(&placement->processes[i],
					      &sums[i], placement->sampled));
		spread_free(&sums[i].all);
		spread_free(&sums[i].private);
	}
	free(sums);
	return array;
}

static struct json_object *json_uses(const struct memory_region *region)
{
	struct json_object *array = json_new_array();

	for_each_item(use, region->uses, region->nr_uses) {
		struct json_object *object = json_new_object();

		json_set(object, "cpu_node", json_node(use->cpu_node));
		json_set(object, "home", json_node(use->home));
		json_set(object, "code", json_flag(use->is_code));
		json_set(object, "count", json_number(use->samples));
		json_set(object, "pages", json_number(use->pages));
		json_set(object, "uncached", json_number(use->uncached));
		json_push(array, object);
	}
	return array;
}

static void set_identity(struct json_object *object,
			 const struct memory_region *region)
{
	bool is_file = region->kind != REGION_PRIVATE;

	json_set(object, "kind", json_text(region_kind_names[region->kind]));
	json_set(object, "name", json_text(region->name));
	json_set(object, "start",
		 region->end ? json_value(hex_value(region->start)) : NULL);
	json_set(object, "end",
		 region->end ? json_value(hex_value(region->end)) : NULL);
	json_set(object, "dev",
		 is_file ? json_taking(xformat("%u:%u", major(region->device),
					       minor(region->device))) :
			   NULL);
	json_set(object, "inode", json_known(region->inode, is_file));
}

static struct json_object *json_region(const struct memory_region *region,
				       bool sampled)
{
	const struct spread *at_start = &region->bytes_at_start;
	struct json_object *object = json_new_object();

	set_identity(object, region);
	json_set(object, "pids", json_pids(region->users, region->nr_users));
	json_set(object, "mapped", json_flag(region->mapped));
	json_set(object, "size_bytes", json_value(region->size));
	json_set(object, "hugetlb_size",
		 json_known(region->hugetlb_size, region->hugetlb_size));
	json_set(object, "policy", json_policy(&region->policy));
	json_set(object, "memory", json_spread(&region->bytes, &bytes_by_home));
	json_set(object, "memory_at_start",
		 json_spread(at_start->count ? at_start : NULL,
			     &bytes_by_home));
	json_set(object, "estimated", json_flag(region->estimated));
	json_set(object, "swapped_bytes", json_value(region->swapped));
	json_set(object, "samples", sampled ? json_uses(region) : NULL);
	return object;
}

static struct json_object *json_irqs(const struct device_state *device)
{
	struct json_object *array = json_new_array();

	for_each_item(irq, device->irqs, device->nr_irqs) {
		struct json_object *object = json_new_object();

		json_set(object, "irq", json_number(irq->number));
		json_set(object, "managed", json_flag(irq->managed));
		json_set(object, "count", json_number(irq->count));
		json_set(object, "cpu_node", json_node(irq->node));
		json_push(array, object);
	}
	return array;
}

static struct json_object *json_device(const struct device_state *device)
{
	struct json_object *object = json_new_object();

	json_set(object, "kind", json_text(device_kind_names[device->kind]));
	json_set(object, "name", json_text(device->name));
	json_set(object, "node", json_node(device->node));
	json_set(object, "bytes", json_number(device->bytes));
	json_set(object, "operations", json_number(device->operations));
	json_set(object, "interrupts",
		 json_spread(&device->interrupts, &count_by_cpu));
	json_set(object, "irqs", json_irqs(device));
	json_set(object, "pids", json_pids(device->users, device->nr_users));
	return object;
}

static struct json_object *with_totals(struct json_object *object,
				       const struct workload *workload,
				       bool sampled)
{
	struct json_object *samples = NULL;
	bool read = workload->has_memory;

	if (sampled) {
		samples = json_samples(workload->samples, workload->addressed,
				       workload->unaddressed);
		json_set(samples, "placed",
			 json_number(workload->placed_samples));
		json_set(samples, "remote",
			 json_number(workload->remote_samples));
	}
	json_set(object, "process_count", json_number(workload->nr_processes));
	json_set(object, "thread_count", json_number(workload->nr_threads));
	json_set(object, "threads",
		 json_spread(&workload->threads, &count_by_cpu));
	json_set(object, "cpu_time",
		 json_spread(&workload->ran_on, &time_by_cpu));
	json_set(object, "memory",
		 json_spread(read ? &workload->bytes : NULL, &bytes_by_home));
	json_set(object, "estimated", json_flag(workload->estimated));
	json_set(object, "swapped_bytes", json_known(workload->swapped, read));
	json_set(object, "samples", samples);
	return object;
}

static struct json_object *json_workloads(const struct workload *workloads,
					  size_t count, bool of_families,
					  bool sampled)
{
	struct json_object *array = json_new_array();

	for_each_item(workload, workloads, count) {
		struct json_object *object = json_new_object();
		const struct process_state *first = workload->first;

		if (of_families) {
			json_set(object, "leader",
				 json_number((uint64_t)first->leader));
			json_set(object, "comm", json_text(first->comm));
		}
		json_set(object, "cgroup", json_text(workload->cgroup));
		json_push(array, with_totals(object, workload, sampled));
	}
	return array;
}

/* An empty list would say that there are none. */
static void set_part(struct json_object *object, const char *name,
		     struct json_object *array, const char *unavailable)
{
	if (unavailable && !json_object_array_length(array)) {
		json_object_put(array);
		array = NULL;
	}
	json_set(object, name, array);
}

static void set_processes(struct json_object *object,
			  const struct placement *placement,
			  const struct workloads *workloads)
{
	const char *unavailable = placement->unavailable[PART_PROCESSES];
	bool known = !unavailable || placement->nr_processes;
	struct json_object *regions = json_new_array();
	bool sampled = placement->sampled;

	json_set(object, "total",
		 known ? with_totals(json_new_object(), &workloads->total,
				     sampled) :
			 NULL);
	set_part(object, "groups",
		 json_workloads(workloads->families, workloads->nr_families,
				true, sampled),
		 unavailable);
	set_part(object, "cgroups",
		 json_workloads(workloads->cgroups, workloads->nr_cgroups,
				false, sampled),
		 unavailable);
	set_part(object, "processes", json_processes(placement), unavailable);
	json_set(object, "processes_omitted",
		 json_known(placement->processes_omitted, known));
	for_each_item(region, placement->regions, placement->nr_regions)
		json_push(regions, json_region(region, sampled));
	set_part(object, "regions", regions, unavailable);
}

static struct json_object *json_unavailable(const struct placement *placement)
{
	struct json_object *object = json_new_object();

	for (enum placement_part part = 0; part < NR_PLACEMENT_PARTS; part++) {
		if (placement->unavailable[part])
			json_set(object, placement_part_names[part],
				 json_text(placement->unavailable[part]));
	}
	return object;
}

static struct json_object *json_sampled(const struct placement *placement)
{
	struct json_object *object;

	if (!placement->sampled)
		return NULL;
	object = json_new_object();
	json_set(object, "count", json_number(placement->samples));
	json_set(object, "dropped", json_number(placement->samples_dropped));
	json_set(object, "timed", json_flag(placement->timed));
	return object;
}

struct json_object *json_placement(const struct report *report)
{
	const struct placement *placement = report->snapshot->placement;
	struct json_object *object, *nodes, *devices;

	if (!placement)
		return NULL;
	nodes = json_new_array();
	for_each_item(node, placement->nodes, placement->nr_nodes)
		json_push(nodes, json_node_state(node));
	devices = json_new_array();
	for_each_item(device, placement->devices, placement->nr_devices)
		json_push(devices, json_device(device));

	object = json_new_object();
	json_set(object, "unavailable", json_unavailable(placement));
	set_part(object, "nodes", nodes, placement->unavailable[PART_NODES]);
	json_set(object, "events", json_events(placement));
	json_set(object, "settings", json_settings(&placement->settings));
	json_set(object, "balancing",
		 json_text(balancing_state_names[report->balancing]));
	json_set(object, "samples", json_sampled(placement));
	set_processes(object, placement, &report->workloads);
	set_part(object, "devices", devices,
		 placement->unavailable[PART_DEVICES]);
	return object;
}
