// SPDX-License-Identifier: GPL-2.0
/*
 * Checks whether a cure is possible and would do no harm, and writes it as a
 * command for sh. Nothing here runs one.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/causes.h"
#include "util/text.h"

/* From so many processes, a command names a family by its parent. */
#define MAX_LISTED_PIDS 12

/* Less than this is not worth a command of its own. */
#define NOTABLE_BYTES (1 << 20)

/* The threads must find at least this much of their CPU time idle on a node. */
#define NEEDED_IDLE_PERCENT 80

struct patient patient_new(const struct causes *causes,
			   const struct process_state *process)
{
	return (struct patient){ causes->placement,
				 snapshot_length(causes->report->snapshot),
				 .process = process };
}

void patient_add(struct patient *patient, pid_t pid)
{
	if (placement_process(patient->placement, pid))
		id_set_add(&patient->pids, pid);
}

void patient_add_family(struct patient *patient)
{
	const struct placement *placement = patient->placement;

	for_each_item(process, placement->processes, placement->nr_processes) {
		if (process->leader == patient->process->leader)
			id_set_add(&patient->pids, process->pid);
	}
}

static bool is_among_users(const struct patient *patient, const pid_t *users,
			   size_t count)
{
	for_each_item(pid, users, count) {
		if (id_set_has(&patient->pids, *pid))
			return true;
	}
	return false;
}

bool patient_uses_device_on(const struct patient *patient, int node)
{
	const struct placement *placement = patient->placement;

	for_each_item(device, placement->devices, placement->nr_devices) {
		if (device->node == node &&
		    is_among_users(patient, device->users, device->nr_users))
			return true;
	}
	return false;
}

void patient_measure(struct patient *patient)
{
	const struct placement *placement = patient->placement;

	for_each_item(pid, patient->pids.ids, patient->pids.count)
		spread_merge(&patient->ran_on,
			     &placement_process(placement, *pid)->ran_on);
	for_each_item(region, placement->regions, placement->nr_regions) {
		if (!is_among_users(patient, region->users, region->nr_users))
			continue;
		*array_push(patient->regions, patient->nr_regions) = region;
		spread_merge(&patient->bytes, &region->bytes);
	}
}

void patient_free(struct patient *patient)
{
	id_set_free(&patient->pids);
	free(patient->regions);
	spread_free(&patient->bytes);
	spread_free(&patient->ran_on);
}

static bool refuse(struct diagnosis *cause, enum obstacle obstacle)
{
	if (!cause->obstacle)
		cause->obstacle = obstacle;
	return false;
}

static __printf(2, 3) void add_command(struct diagnosis *cause,
				       const char *format, ...)
{
	va_list args;
	char *command;

	va_start(args, format);
	command = xvformat(format, args);
	va_end(args);
	xappend(&cause->fix, " && ", "%s", command);
	free(command);
}

static void add_write(struct diagnosis *cause, const char *text, char *path)
{
	char *quoted = text_shell_word(path);

	add_command(cause, "echo %s > %s", text, quoted);
	free(quoted);
	free(path);
}

/* Whether it is a parent with all of its children, and nothing else. */
static bool is_one_brood(const struct patient *patient)
{
	const struct placement *placement = patient->placement;
	const pid_t leader = patient->process->leader;

	for_each_item(process, placement->processes, placement->nr_processes) {
		if (!process->exited &&
		    id_set_has(&patient->pids, process->pid) !=
			    (process->pid == leader ||
			     process->parent == leader))
			return false;
	}
	return true;
}

/* Returns a new string, or NULL if all have exited. */
static char *list_living(const struct patient *patient, size_t *count)
{
	const struct placement *placement = patient->placement;
	char *list = NULL;

	*count = 0;
	for_each_item(process, placement->processes, placement->nr_processes) {
		if (process->exited ||
		    !id_set_has(&patient->pids, process->pid))
			continue;
		xappend(&list, " ", "%d", process->pid);
		++*count;
	}
	if (*count <= MAX_LISTED_PIDS || !is_one_brood(patient))
		return list;
	free(list);
	return xformat("%d $(pgrep -P %d)", patient->process->leader,
		       patient->process->leader);
}

static bool is_alive(const struct patient *patient)
{
	for_each_item(pid, patient->pids.ids, patient->pids.count) {
		if (!placement_process(patient->placement, *pid)->exited)
			return true;
	}
	return false;
}

/* The command is @before, a pid and @after. */
static void add_for_each_pid(struct diagnosis *cause,
			     const struct patient *patient, const char *before,
			     const char *after)
{
	size_t count;
	char *list = list_living(patient, &count);

	if (count == 1)
		add_command(cause, "%s %s%s", before, list, after);
	else
		add_command(cause, "for p in %s; do %s $p%s; done", list,
			    before, after);
	free(list);
}

static void add_migration(struct diagnosis *cause,
			  const struct patient *patient,
			  const struct node_set *homes, int to)
{
	char *from = node_set_text(homes);
	char *nodes = xformat(" %s %d", from, to);

	add_for_each_pid(cause, patient, "migratepages", nodes);
	free(nodes);
	free(from);
}

static uint64_t bytes_on(const struct spread *bytes,
			 const struct node_set *nodes)
{
	uint64_t sum = 0;

	for_each_share(share, bytes)
		sum += node_set_has(nodes, share->node) ? share->amount : 0;
	return sum;
}

/* A pool's pages come from the target's pool, and not from its free memory. */
static uint64_t bytes_to_move(const struct patient *patient,
			      const struct node_set *homes)
{
	uint64_t sum = 0;

	for_each_item(region, patient->regions, patient->nr_regions) {
		if (!(*region)->hugetlb_size)
			sum += bytes_on(&(*region)->bytes, homes);
	}
	return sum;
}

static bool has_user_on(const struct placement *placement,
			const struct memory_region *region,
			const struct node_set *nodes)
{
	for_each_item(pid, region->users, region->nr_users) {
		const struct process_state *user = placement_process(placement,
								     *pid);

		if (user && node_set_has(nodes, spread_top(&user->ran_on)))
			return true;
	}
	return false;
}

/*
 * migratepages moves all that a process maps, also what others use at home.
 * Without samples, this goes by the sizes.
 */
static bool moving_would_hurt(const struct patient *patient,
			      const struct node_set *homes, int to)
{
	const struct placement *placement = patient->placement;
	uint64_t gained = 0, lost = 0;

	for (size_t i = 0; i < patient->nr_regions; i++) {
		const struct memory_region *region = patient->regions[i];

		if (!placement->sampled && region->kind != REGION_FILE &&
		    has_user_on(placement, region, homes))
			lost += bytes_on(&region->bytes, homes);
		else if (!placement->sampled)
			gained += bytes_on(&region->bytes, homes);
		for_each_item(use, region->uses, region->nr_uses) {
			const int local = local_memory_of(placement,
							  use->cpu_node);

			if (!node_set_has(homes, use->home))
				continue;
			if (local == use->home)
				lost += use->uncached;
			else if (local == to)
				gained += use->uncached;
		}
	}
	return lost * 2 > gained;
}

static bool may_allocate_on(const struct process_state *process, int node)
{
	return !process->cpuset.mems || list_has(process->cpuset.mems, node);
}

static bool has_room(const struct patient *patient, int node, uint64_t bytes)
{
	const struct node_state *state = placement_node(patient->placement,
							node);

	return node_has_cpus(state) && node_room_after_reclaim(state) >= bytes;
}

bool cure_by_moving_pages(struct diagnosis *cause,
			  const struct patient *patient,
			  const struct node_set *homes)
{
	if (!is_alive(patient))
		return refuse(cause, OBSTACLE_EXITED);
	if (!may_allocate_on(patient->process, cause->node))
		return refuse(cause, OBSTACLE_CPUSET);
	if (!has_room(patient, cause->node, bytes_to_move(patient, homes)))
		return refuse(cause, OBSTACLE_NO_ROOM);
	if (moving_would_hurt(patient, homes, cause->node))
		return refuse(cause, OBSTACLE_SHARED);

	add_migration(cause, patient, homes, cause->node);
	cause->cure = CURE_MOVE_PAGES;
	return true;
}

static bool has_idle_cpus(const struct patient *patient,
			  const struct node_state *node)
{
	const uint64_t own = spread_on(&patient->ran_on, node->id);
	const uint64_t others = node->busy_time.number -
				MIN(own, node->busy_time.number);

	return spread_total(&patient->ran_on) / 100 * NEEDED_IDLE_PERCENT +
		       others <=
	       node->nr_cpus * patient->window;
}

/* Whether a policy or a pool keeps a notable part of its memory off @node. */
static bool is_held_elsewhere(const struct patient *patient, int node)
{
	for (size_t i = 0; i < patient->nr_regions; i++) {
		const struct memory_region *region = patient->regions[i];
		const uint64_t away = spread_total(&region->bytes) -
				      spread_on(&region->bytes, node);

		if (region->kind != REGION_FILE && away >= NOTABLE_BYTES &&
		    (region->hugetlb_size ||
		     (region->policy.nodes &&
		      !list_has(region->policy.nodes, node))))
			return true;
	}
	return false;
}

/* Memory on a node without CPUs, such as HBM or a GPU's, is there on purpose. */
static struct node_set other_homes(const struct patient *patient, int node)
{
	struct node_set others = {};

	for_each_share(share, &patient->bytes) {
		if (share->node != node &&
		    node_has_cpus(
			    placement_node(patient->placement, share->node)))
			node_set_add(&others, share->node);
	}
	return others;
}

/* The rest of their memory follows them, or it would be left behind in turn. */
bool cure_by_moving_threads(struct diagnosis *cause,
			    const struct patient *patient, int node)
{
	const struct node_state *target = placement_node(patient->placement,
							 node);
	const struct cpuset *cpuset = &patient->process->cpuset;
	const struct node_set others = other_homes(patient, node);
	const uint64_t rest = bytes_on(&patient->bytes, &others);
	const int now = spread_top(&patient->ran_on);
	char *taskset, *cpus;

	if (!is_alive(patient))
		return refuse(cause, OBSTACLE_EXITED);
	if (!node_has_cpus(target) || !has_idle_cpus(patient, target))
		return refuse(cause, OBSTACLE_NO_CPUS);
	if (!may_allocate_on(patient->process, node) ||
	    (cpuset->cpu_nodes && !list_has(cpuset->cpu_nodes, node)))
		return refuse(cause, OBSTACLE_CPUSET);
	if (is_held_elsewhere(patient, node))
		return refuse(cause, OBSTACLE_POLICY);
	if (now != node && patient_uses_device_on(patient, now))
		return refuse(cause, OBSTACLE_DEVICE);
	if (rest >= NOTABLE_BYTES && !has_room(patient, node, rest))
		return refuse(cause, OBSTACLE_NO_ROOM);

	cpus = text_shell_word(target->cpus);
	taskset = xformat("taskset -a -p -c %s", cpus);
	add_for_each_pid(cause, patient, taskset, "");
	free(taskset);
	free(cpus);
	if (rest >= NOTABLE_BYTES)
		add_migration(cause, patient, &others, node);
	cause->cure = CURE_MOVE_THREADS;
	cause->target = node;
	return true;
}

/* With @only, the cpuset loses its other nodes. */
static void add_cpuset_change(struct diagnosis *cause,
			      const struct cpuset *cpuset, int node, bool only)
{
	struct node_set mems = {};
	char *list;

	if (!only && cpuset->mems)
		node_set_parse(&mems, cpuset->mems);
	node_set_add(&mems, node);
	list = node_set_text(&mems);
	add_write(cause, list, xformat("%s/cpuset.mems", cpuset->directory));
	free(list);
	cause->cure = CURE_CPUSET;
	cause->target = node;
}

static bool runs_only_on(const struct cpuset *cpuset, int node)
{
	char *list = xformat("%d", node);
	bool only = cpuset->cpu_nodes && !strcmp(cpuset->cpu_nodes, list);

	free(list);
	return only;
}

/* In cgroup v2, cpuset.mems may be set above, where it binds other cgroups too. */
static bool has_own_cpuset(const struct process_state *process)
{
	const char *directory = process->cpuset.directory;
	const size_t length = strlen(process->cgroup ?: "");

	return !process->cpuset.migrates ||
	       (length && strlen(directory) >= length &&
		!strcmp(directory + strlen(directory) - length,
			process->cgroup));
}

/* Whether all tasks of the cpuset run on @node, and would fit there. */
static bool can_do_with(const struct patient *patient, int node)
{
	const struct placement *placement = patient->placement;
	const struct cpuset *cpuset = &patient->process->cpuset;
	uint64_t size = spread_total(&patient->bytes) +
			patient->process->swapped.number -
			spread_on(&patient->bytes, node);

	for_each_item(other, placement->processes, placement->nr_processes) {
		if (other->cpuset.directory == cpuset->directory &&
		    !other->exited && !id_set_has(&patient->pids, other->pid))
			size += other->resident;
	}
	return has_own_cpuset(patient->process) && runs_only_on(cpuset, node) &&
	       has_room(patient, node, size);
}

bool cure_by_cpuset(struct diagnosis *cause, const struct patient *patient,
		    const struct node_set *homes)
{
	const struct cpuset *cpuset = &patient->process->cpuset;
	bool only;

	if (!cpuset->directory || !list_has(cpuset->parent_mems, cause->node))
		return refuse(cause, OBSTACLE_CPUSET);
	if (!has_room(patient, cause->node, bytes_on(&patient->bytes, homes)))
		return refuse(cause, OBSTACLE_NO_ROOM);

	only = can_do_with(patient, cause->node);
	add_cpuset_change(cause, cpuset, cause->node, only);
	if (!(only && cpuset->migrates) && is_alive(patient))
		add_migration(cause, patient, homes, cause->node);
	return true;
}

/* If it runs on the other node and fits there, that is where it belongs. */
bool cure_by_widening_cpuset(struct diagnosis *cause,
			     const struct patient *patient)
{
	const struct process_state *process = patient->process;
	const struct cpuset *cpuset = &process->cpuset;

	if (!cpuset->directory || !list_has(cpuset->parent_mems, cause->home))
		return refuse(cause, OBSTACLE_CPUSET);
	add_cpuset_change(cause, cpuset, cause->home,
			  !process->exited && cpuset->migrates &&
				  can_do_with(patient, cause->home));
	return true;
}

static void add_pool_size(struct diagnosis *cause, int node, uint64_t page_size,
			  uint64_t pages)
{
	add_command(
		cause,
		"echo %" PRIu64
		" > /sys/devices/system/node/node%d/hugepages/hugepages-%" PRIu64
		"kB/nr_hugepages",
		pages, node, page_size / 1024);
}

/* The other pool shrinks by as much, so that the total stays what was set. */
bool cure_by_growing_pool(struct diagnosis *cause,
			  const struct patient *patient,
			  const struct node_set *homes, uint64_t page_size,
			  uint64_t bytes)
{
	const struct placement *placement = patient->placement;
	const struct huge_pool *near =
		node_pool(placement_node(placement, cause->node), page_size);
	const struct huge_pool *far =
		node_pool(placement_node(placement, cause->home), page_size);
	uint64_t more = bytes / page_size;

	if (!is_alive(patient))
		return refuse(cause, OBSTACLE_EXITED);
	if (!near || !far)
		return refuse(cause, OBSTACLE_NO_ROOM);
	more -= MIN(more, near->free_pages);
	if (!has_room(patient, cause->node,
		      more * page_size + bytes_to_move(patient, homes)))
		return refuse(cause, OBSTACLE_NO_ROOM);

	add_pool_size(cause, cause->node, page_size, near->pages + more);
	add_migration(cause, patient, homes, cause->node);
	add_pool_size(cause, cause->home, page_size,
		      far->pages - MIN(more, far->pages));
	cause->cure = CURE_GROW_POOL;
	return true;
}

/* All that nobody uses if they fit on @to, and else what leaves half of its room. */
static uint64_t pages_to_shift(const struct huge_pool *pool,
			       const struct node_state *to)
{
	const uint64_t spare = pool->free_pages -
			       MIN(pool->reserved_pages, pool->free_pages);
	const uint64_t room = node_room(to) / pool->page_size;

	return spare <= room ? spare : room / 2;
}

/* Huge pages that nobody uses go to the other node, if that ends the swapping. */
bool cure_by_moving_pool(struct diagnosis *cause, const struct patient *patient)
{
	const struct placement *placement = patient->placement;
	const struct node_state *full = placement_node(placement, cause->node);
	const struct node_state *roomy = placement_node(placement, cause->home);

	for_each_item(pool, full->pools, full->nr_pools) {
		const struct huge_pool *other = node_pool(roomy,
							  pool->page_size);
		const uint64_t spare = pages_to_shift(pool, roomy);
		const uint64_t bytes = spare * pool->page_size;

		if (!other || bytes < full->total.number / 20 ||
		    bytes < patient->process->swapped.number)
			continue;
		add_pool_size(cause, roomy->id, pool->page_size,
			      other->pages + spare);
		add_pool_size(cause, full->id, pool->page_size,
			      pool->pages - spare);
		cause->cure = CURE_MOVE_POOL;
		return true;
	}
	return false;
}

/* Dirty pages would stay, so they are written first. */
bool cure_by_eviction(struct diagnosis *cause, const struct patient *patient,
		      const struct memory_region *file, uint64_t bytes)
{
	char *path;

	if (!file->evictable || !file->handle || file->handle[0] != '/')
		return refuse(cause, OBSTACLE_NOT_EVICTABLE);
	if (!has_room(patient, cause->node, bytes))
		return refuse(cause, OBSTACLE_NO_ROOM);
	path = text_shell_word(file->handle);
	add_command(cause,
		    "sync %s && dd if=%s iflag=nocache count=0 status=none",
		    path, path);
	free(path);
	cause->cure = cause->cure ?: CURE_EVICT;
	return true;
}

void cure_by_sysctl(struct diagnosis *cause, const char *name, uint64_t value)
{
	add_command(cause, "sysctl -w %s=%" PRIu64, name, value);
	cause->cure = CURE_SYSCTL;
}

void cure_by_steering_irqs(struct diagnosis *cause,
			   const struct placement *placement)
{
	const struct device_state *device = cause->device;
	const struct node_state *node = placement_node(placement, device->node);
	char *numbers = NULL, *cpus;

	for_each_item(irq, device->irqs, device->nr_irqs) {
		if (!irq->managed && irq->node != device->node)
			xappend(&numbers, " ", "%" PRIu32, irq->number);
	}
	if (numbers && node_has_cpus(node)) {
		cpus = text_shell_word(node->cpus);
		add_command(
			cause,
			"for i in %s; do echo %s > /proc/irq/$i/smp_affinity_list; done",
			numbers, cpus);
		cause->cure = cause->cure ?: CURE_STEER_IRQS;
		free(cpus);
	}
	free(numbers);
}
