// SPDX-License-Identifier: GPL-2.0
/*
 * The detectors that start from the kernel's counters: a node that is short of
 * memory while another has room, and NUMA balancing that only costs.
 */
#include <sys/param.h>

#include "analysis/causes.h"
#include "util/clock.h"

/* Pages a second, from which reclaim or swapping is more than housekeeping. */
#define MIN_RECLAIM_RATE 200
#define MIN_SWAP_RATE 50

/* Another node has room if this share of it is free to be used. */
#define MIN_ROOM_PERCENT 10

/* Weights, which put these above any finding about latency. */
#define KILL_WEIGHT 100
#define SWAP_WEIGHT 99
#define REREAD_WEIGHT 80
#define RECLAIM_WEIGHT 2

/* What a hinting fault takes, with its share of the scan and the TLB flush. */
#define HINTING_FAULT_TIME 2000 /* nanoseconds */
#define MIN_HINTING_RATE 1000
#define MIN_HINTING_PERMILLE 2 /* of the CPU time, by that estimate */
#define MIN_HELPED_PERMILLE 20 /* if the family may have gained by it */

/* Balancing achieves something if it moves a page for so many faults. */
#define FAULTS_PER_MOVE 20

static uint64_t event(const struct causes *causes, enum vm_event which)
{
	return causes->placement->events[which].number;
}

static bool is_frequent(const struct causes *causes, uint64_t count,
			uint64_t rate)
{
	return count >= MIN_PAGES / 4 &&
	       (double)count >=
		       (double)rate * to_seconds(snapshot_length(
					      causes->report->snapshot));
}

/* A demotion counts as reclaim, and is what a slower tier is for. */
static enum pressure find_pressure(const struct causes *causes)
{
	const uint64_t reclaimed = event(causes, VM_RECLAIMED) -
				   MIN(event(causes, VM_RECLAIMED),
				       event(causes, VM_DEMOTED));

	if (event(causes, VM_OOM_KILLS) && event(causes, VM_STALLS))
		return PRESSURE_KILLS;
	if (reclaimed &&
	    is_frequent(causes, event(causes, VM_SWAPPED_OUT), MIN_SWAP_RATE))
		return PRESSURE_SWAPS;
	if (!is_frequent(causes, reclaimed, MIN_RECLAIM_RATE))
		return NO_PRESSURE;
	return event(causes, VM_REFAULTS) * 4 >= reclaimed ? PRESSURE_REREADS :
							     PRESSURE_RECLAIMS;
}

static bool was_full(const struct node_state *node)
{
	return node && node_is_full_at(node, node->least_free);
}

static const struct node_state *find_room(const struct placement *placement,
					  const struct node_set *excluded)
{
	const struct node_state *node = roomiest_node(placement, excluded);

	return node && !was_full(node) &&
			       node_room(node) >= node->total.number / 100 *
							  MIN_ROOM_PERCENT ?
		       node :
		       NULL;
}

/* The nodes that a process cannot allocate beyond, and what says so. */
struct bounds {
	enum confinement confinement;
	const char *nodes;
};

static struct bounds bounds_of(const struct placement *placement,
			       const struct process_state *process)
{
	struct bounds bounds = { CONFINED_BY_CPUSET, process->cpuset.mems };
	uint64_t most = 0;

	if (process->policy.mode == POLICY_BIND)
		return (struct bounds){ CONFINED_BY_POLICY,
					process->policy.nodes };
	for_each_item(region, placement->regions, placement->nr_regions) {
		const uint64_t bytes = spread_total(&region->bytes) +
				       region->swapped.number;

		if (region->policy.mode == POLICY_BIND && bytes > most &&
		    bytes >= process->resident / 2 && region->nr_users &&
		    region->users[0] == process->pid) {
			bounds = (struct bounds){ CONFINED_BY_POLICY,
						  region->policy.nodes };
			most = bytes;
		}
	}
	return bounds;
}

struct suspect {
	const struct process_state *process;
	struct bounds bounds;
	const struct node_state *full, *roomy;
};

/* A process can fill a node and be killed between two readings of the node. */
static struct suspect examine(const struct placement *placement,
			      const struct process_state *process,
			      enum pressure pressure)
{
	struct suspect suspect = { process,
				   .bounds = bounds_of(placement, process) };
	const bool killed = pressure == PRESSURE_KILLS && process->exited;
	struct node_set allowed = {};

	if (!suspect.bounds.nodes ||
	    !node_set_parse(&allowed, suspect.bounds.nodes))
		return (struct suspect){};
	for_each_item(node, placement->nodes, placement->nr_nodes) {
		if (!node_set_has(&allowed, node->id) || !node->total.number)
			continue;
		if (!killed && !was_full(node))
			return (struct suspect){};
		if (!suspect.full ||
		    node->least_free.number < suspect.full->least_free.number)
			suspect.full = node;
	}
	suspect.roomy = find_room(placement, &allowed);
	return suspect.full && suspect.roomy ? suspect : (struct suspect){};
}

static int compare_suspects(const struct process_state *a,
			    const struct process_state *b,
			    enum pressure pressure)
{
	if (pressure == PRESSURE_KILLS && a->exited != b->exited)
		return COMPARE(a->exited, b->exited);
	return COMPARE(!!a->cpu_time, !!b->cpu_time) ?:
		       COMPARE(a->resident + a->swapped.number,
			       b->resident + b->swapped.number);
}

static struct suspect find_confined(const struct placement *placement,
				    enum pressure pressure)
{
	struct suspect best = {};

	for_each_item(process, placement->processes, placement->nr_processes) {
		struct suspect suspect = examine(placement, process, pressure);

		if (suspect.process &&
		    (!best.process ||
		     compare_suspects(process, best.process, pressure) > 0))
			best = suspect;
	}
	return best;
}

/* The full node that the scope runs on the most, and the busiest process there. */
static struct suspect find_full_node(const struct causes *causes)
{
	const struct placement *placement = causes->placement;
	const struct workload *total = &causes->report->workloads.total;
	struct suspect found = {};
	struct node_set full = {};

	for_each_item(node, placement->nodes, placement->nr_nodes) {
		if (!was_full(node) || !node_has_cpus(node))
			continue;
		node_set_add(&full, node->id);
		if (!found.full ||
		    spread_on(&total->ran_on, node->id) >
			    spread_on(&total->ran_on, found.full->id))
			found.full = node;
	}
	if (!found.full)
		return found;
	found.roomy = find_room(placement, &full);
	for_each_item(process, placement->processes, placement->nr_processes) {
		if (spread_on(&process->ran_on, found.full->id) >
		    (found.process ?
			     spread_on(&found.process->ran_on, found.full->id) :
			     0))
			found.process = process;
	}
	return found;
}

/* Whether the scope suffers from a node that something outside it starves. */
static bool is_victim(const struct causes *causes,
		      const struct suspect *suspect)
{
	const struct process_state *process = suspect->process;

	return !causes->report->facts->scoped ||
	       (process &&
		is_frequent(causes, process->major_faults, MIN_SWAP_RATE));
}

/* Rather than a bystander's binding: the node's busiest process could go elsewhere. */
static bool is_zone_reclaim(const struct placement *placement,
			    const struct suspect *suspect,
			    enum pressure pressure)
{
	return placement->settings.zone_reclaim_mode.number &&
	       pressure < PRESSURE_SWAPS && suspect->roomy &&
	       suspect->process &&
	       !examine(placement, suspect->process, pressure).process;
}

static struct suspect find_starvation(const struct causes *causes,
				      enum pressure pressure)
{
	const struct placement *placement = causes->placement;
	const struct suspect confined = find_confined(placement, pressure);
	struct suspect suspect = find_full_node(causes);

	if (confined.process && !is_zone_reclaim(placement, &suspect, pressure))
		return confined;
	if (!suspect.roomy)
		return (struct suspect){};
	if (placement->settings.zone_reclaim_mode.number &&
	    pressure != PRESSURE_KILLS &&
	    (suspect.process || !causes->report->facts->scoped)) {
		suspect.bounds.confinement = CONFINED_BY_ZONE_RECLAIM;
		return suspect;
	}
	return pressure != PRESSURE_RECLAIMS && is_victim(causes, &suspect) ?
		       suspect :
		       (struct suspect){};
}

static void cure_starvation(const struct causes *causes,
			    struct diagnosis *cause)
{
	struct patient patient;

	if (cause->confinement == CONFINED_BY_ZONE_RECLAIM)
		cure_by_sysctl(cause, "vm.zone_reclaim_mode", 0);
	if (cause->fix || !cause->confinement)
		return;
	patient = patient_new(causes, cause->process);
	patient_add_family(&patient);
	patient_measure(&patient);
	if (cause->confinement != CONFINED_BY_CPUSET ||
	    !cure_by_widening_cpuset(cause, &patient))
		cure_by_moving_pool(cause, &patient);
	patient_free(&patient);
}

void detect_starved_node(struct causes *causes)
{
	static const double weights[] = {
		[PRESSURE_RECLAIMS] = RECLAIM_WEIGHT,
		[PRESSURE_REREADS] = REREAD_WEIGHT,
		[PRESSURE_SWAPS] = SWAP_WEIGHT,
		[PRESSURE_KILLS] = KILL_WEIGHT,
	};
	const enum pressure pressure = find_pressure(causes);
	struct suspect suspect = {};
	struct finding *finding;
	struct diagnosis *cause;

	if (pressure)
		suspect = find_starvation(causes, pressure);
	if (!suspect.full)
		return;

	finding = causes_add(causes, FINDING_NODE_STARVED, suspect.process);
	cause = &finding->cause;
	cause->node = suspect.full->id;
	cause->home = suspect.roomy->id;
	cause->confinement = suspect.bounds.confinement;
	cause->bound_to = suspect.bounds.nodes;
	cause->pressure = pressure;
	finding->count = finding->total = event(causes, VM_RECLAIMED);
	finding->bytes = finding->count *
			 causes->placement->settings.page_size.number;
	finding->weight = weights[pressure];
	/* Clean pages that nobody wants back are cheap, unless allocations wait. */
	if (cause->confinement == CONFINED_BY_ZONE_RECLAIM)
		finding->weight = MAX(finding->weight, REREAD_WEIGHT);
	else if (pressure == PRESSURE_RECLAIMS)
		finding->hedged = true;
	cure_starvation(causes, cause);
}

enum balancing_state balancing_state_of(const struct placement *placement,
					uint64_t window)
{
	const uint64_t faults = placement->events[VM_HINTING_FAULTS].number;
	const uint64_t local =
		placement->events[VM_LOCAL_HINTING_FAULTS].number;
	const uint64_t moved = placement->events[VM_BALANCED].number;

	if (!placement->settings.numa_balancing.type)
		return BALANCING_UNKNOWN;
	if (!placement->settings.numa_balancing.number)
		return BALANCING_OFF;
	if (!placement->events[VM_HINTING_FAULTS].type)
		return BALANCING_UNKNOWN;
	if (moved >= MIN_PAGES / 4 && moved * FAULTS_PER_MOVE >= faults)
		return local * 2 < faults ? BALANCING_CONVERGES :
					    BALANCING_HELPS;
	return faults >= MIN_PAGES &&
			       (double)faults >=
				       MIN_HINTING_RATE * to_seconds(window) ?
		       BALANCING_COSTS :
		       BALANCING_IDLES;
}

/*
 * A hinting fault counts as a minor one. Those of a process that is new or grows
 * are mostly first touches, and a new one's first scans are a passing cost.
 */
static uint64_t hinting_faults_of(const struct placement *placement,
				  const struct workload *family,
				  uint64_t *system_time)
{
	uint64_t faults = 0;

	*system_time = 0;
	for_each_item(process, placement->processes, placement->nr_processes) {
		if (process->leader != family->first->leader ||
		    process->started || process->policy.nodes)
			continue;
		faults += process->minor_faults;
		*system_time += process->system_time;
	}
	return MIN(faults, placement->events[VM_HINTING_FAULTS].number);
}

static bool is_on_one_node(const struct workload *family)
{
	return spread_on(&family->ran_on, spread_top(&family->ran_on)) >=
	       spread_total(&family->ran_on) / 10 * 9;
}

/* Whether it has ever moved a notable part of the family's memory. */
static bool has_helped(const struct placement *placement,
		       const struct workload *family)
{
	uint64_t pages = 0;

	for_each_item(process, placement->processes, placement->nr_processes) {
		if (process->leader == family->first->leader)
			pages += process->balanced;
	}
	return pages * placement->settings.page_size.number >
	       spread_total(&family->bytes) / FAULTS_PER_MOVE;
}

/* A family that may owe its locality to earlier scans must pay more for them. */
static bool costs_much(const struct causes *causes,
		       const struct workload *family, uint64_t faults)
{
	return is_frequent(causes, faults, MIN_HINTING_RATE) &&
	       faults * 4 >= event(causes, VM_HINTING_FAULTS) &&
	       faults * HINTING_FAULT_TIME >=
		       spread_total(&family->ran_on) / 1000 *
			       (is_on_one_node(family) &&
						!has_helped(causes->placement,
							    family) ?
					MIN_HINTING_PERMILLE :
					MIN_HELPED_PERMILLE);
}

void detect_balancing_cost(struct causes *causes)
{
	const struct workloads *workloads = &causes->report->workloads;
	const struct placement *placement = causes->placement;
	const double all_time = (double)spread_total(&workloads->total.ran_on);
	const uint64_t mode = placement->settings.numa_balancing.number;
	uint64_t most = 0, system_time = 0;
	const struct workload *worst = NULL;
	struct finding *finding;

	if (!(mode & BALANCING_NORMAL) || !all_time ||
	    causes->report->balancing != BALANCING_COSTS)
		return;
	for_each_item(family, workloads->families, workloads->nr_families) {
		uint64_t time,
			faults = hinting_faults_of(placement, family, &time);

		if (faults > most && costs_much(causes, family, faults)) {
			worst = family;
			most = faults;
			system_time = time;
		}
	}
	if (!worst)
		return;

	finding = causes_add(causes, FINDING_BALANCING_COST, worst->first);
	finding->cause.node = finding->cause.home = spread_top(&worst->ran_on);
	finding->count = most;
	finding->total = event(causes, VM_HINTING_FAULTS);
	finding->weight =
		MIN(100 * (double)most * HINTING_FAULT_TIME / all_time, 100);
	finding->gain = MIN(100 * (double)system_time / all_time, 100);
	cure_by_sysctl(&finding->cause, "kernel.numa_balancing",
		       mode & ~(uint64_t)BALANCING_NORMAL);
}
