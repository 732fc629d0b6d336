/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Placement: the state of the machine over one window. It says where memory
 * lies, where threads run, and what holds them there.
 *
 * What could not be read is a null value or a NULL string, never 0. Sizes are in
 * bytes and times in nanoseconds. Lists of nodes and CPUs are the kernel's text,
 * such as "0-2,5". Names are raw bytes.
 */
#ifndef MEMNODE_MODEL_PLACEMENT_H
#define MEMNODE_MODEL_PLACEMENT_H

#include <sys/types.h>

#include "model/spread.h"
#include "model/value.h"
#include "util/alloc.h"
#include "util/hash.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): @item is declared here */
#define for_each_item(item, array, count)      \
	for (typeof(*(array)) *item = (array); \
	     (count) && (item) < (array) + (count); (item)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* These do not overlap. What is left of a node is the kernel's other memory. */
enum memory_kind {
	MEMORY_FREE,
	MEMORY_ANONYMOUS,
	MEMORY_CACHE, /* the page cache of files on disk */
	MEMORY_SHARED, /* tmpfs and shared memory */
	MEMORY_SLAB,
	MEMORY_HUGETLB, /* the pools, used or not */
	NR_MEMORY_KINDS
};

/* A node's hugetlb pages of one size. */
struct huge_pool {
	uint64_t page_size, pages, free_pages;
	uint64_t reserved_pages; /* of all nodes' free pages together */
};

struct node_state {
	int id;
	const char *cpus; /* empty if it has none */
	uint32_t nr_cpus;
	struct value total, memory[NR_MEMORY_KINDS]; /* at the window's end */
	struct value free_at_start, least_free;
	struct value min_mark, low_mark, high_mark; /* its zones', summed */
	struct value
		reserve; /* what user pages leave free: those, and lowmem's */
	struct value tier; /* lower is faster */
	struct value latency; /* of reads from its nearest CPUs, by the HMAT */
	struct value bandwidth; /* of the same reads, in MB/s */
	struct value side_cache; /* the size of its memory-side cache */
	struct spread distances;
	struct huge_pool *pools;
	size_t nr_pools;
	struct value spilled; /* numa_foreign: allocations since boot */
	struct value busy_time; /* of its CPUs, in the window */
};

/* Of the whole machine, in the window. */
enum vm_event {
	VM_RECLAIMED, /* pages, demotions included */
	VM_STALLS, /* allocations that had to reclaim, but not for a cgroup */
	VM_REFAULTS, /* pages of files, needed again soon after reclaim */
	VM_SWAPPED_OUT,
	VM_SWAPPED_IN,
	VM_OOM_KILLS,
	VM_HINTING_FAULTS,
	VM_LOCAL_HINTING_FAULTS,
	VM_BALANCED, /* pages that NUMA balancing moved */
	VM_PROMOTED,
	VM_DEMOTED,
	NR_VM_EVENTS
};

/* The bits of kernel.numa_balancing. */
#define BALANCING_NORMAL 1
#define BALANCING_TIERING 2

struct vm_settings {
	struct value numa_balancing, zone_reclaim_mode, swappiness;
	struct value demotion; /* 0 or 1 */
	const char *thp; /* "always", "madvise" or "never" */
	struct value page_size, thp_size;
};

enum policy_mode {
	POLICY_UNKNOWN,
	POLICY_DEFAULT, /* or "local" */
	POLICY_PREFER, /* one node or many */
	POLICY_BIND,
	POLICY_INTERLEAVE, /* weighted or not */
	NR_POLICY_MODES
};

struct policy {
	enum policy_mode mode;
	const char *nodes; /* NULL unless the mode has some */
};

struct cpuset {
	const char *mems; /* the nodes that the process may take memory from */
	const char *cpu_nodes; /* those of the CPUs that it may be given */

	/* Of the cgroup whose cpuset.mems sets @mems; NULL if none does. */
	const char *directory;
	const char *parent_mems; /* the most that it could be given */
	bool migrates; /* a change of cpuset.mems moves the pages */
};

/*
 * Only the busiest processes are read in detail. A process that has exited keeps
 * what was last seen of it.
 */
struct process_state {
	pid_t pid, parent;
	pid_t leader; /* the topmost of its ancestors with this comm, or itself */
	const char *comm;
	bool started, exited; /* within the window */
	uint32_t nr_threads;
	uint64_t resident;
	uint64_t cpu_time, system_time, minor_faults, major_faults;
	struct spread ran_on; /* @cpu_time */
	struct spread threads; /* how many, by where they ran last */

	bool detailed;
	const char *unavailable; /* why its memory could not be read */
	const char *cgroup;
	const char *may_run; /* the nodes of its threads' CPU affinities */
	uint64_t node_changes; /* of threads, as far as they were seen */
	uint64_t affinity_changes; /* from one single node to another */
	uint64_t
		hopping_time; /* CPU time of threads that kept changing nodes */
	uint64_t
		balanced; /* at least so many pages, moved for it since it began */
	struct policy policy;
	struct cpuset cpuset;
	struct value swapped;

	/* From the module. */
	uint64_t samples; /* all that it had, whatever they showed */
	uint64_t addressed; /* of an access whose memory is known */
	uint64_t unaddressed; /* perhaps of an access, but without an address */
};

enum region_kind {
	REGION_PRIVATE,
	REGION_SHARED, /* a segment, or a file of tmpfs or hugetlbfs */
	REGION_FILE,
	NR_REGION_KINDS
};

/* The samples that one node's CPUs took in one node's part of a region. */
struct region_use {
	int cpu_node, home;
	bool is_code; /* the instructions were there, rather than their data */
	uint64_t samples;
	uint64_t pages; /* distinct ones among them */
	uint64_t
		uncached; /* those outside its hottest pages, which a cache holds */
};

/*
 * Of the samples in those huge pages that several nodes used. In the order of
 * addresses, neighbours come from different nodes @switches times. If the nodes
 * used the same parts, that would be about @expected_switches.
 */
struct huge_sharing {
	uint64_t remote_samples, switches, expected_switches;
};

/*
 * A large private mapping, the rest of a process's private memory with one name
 * and policy, or a file or segment. The last two are listed once, however many
 * processes use them.
 */
struct memory_region {
	enum region_kind kind;
	const char *name; /* a path, or such as "[heap]"; NULL if unknown */
	const char
		*handle; /* a path that reaches the file from here, or NULL */
	uint64_t start, end; /* if it is one private mapping */
	uint64_t device, inode; /* unless it is private; @device is a dev_t */
	uint64_t hugetlb_size; /* of its pages, if they are from a pool */
	struct policy policy;
	bool mapped; /* false for a file that is only read or written */
	bool evictable; /* such a file's pages can be dropped from the cache */
	struct value size; /* of a file; of a segment, all that is in memory */

	/* What its users have mapped. */
	struct spread bytes, bytes_at_start;
	struct value swapped;
	bool estimated; /* from a sample of its pages */

	pid_t *users;
	size_t nr_users;
	struct region_use *uses;
	size_t nr_uses;
	struct huge_sharing sharing;
};

enum device_kind {
	DEVICE_NETWORK,
	DEVICE_BLOCK,
	NR_DEVICE_KINDS
};

struct device_irq {
	uint32_t number;
	bool managed; /* by the kernel, so that its affinity cannot be set */
	uint64_t count;
	int node; /* where most of them landed */
};

/* A busy device. The counts are of the window. */
struct device_state {
	enum device_kind kind;
	const char *name;
	int node;
	uint64_t bytes, operations; /* packets or requests */
	struct spread interrupts;
	struct device_irq *irqs; /* those that fired */
	size_t nr_irqs;
	pid_t *users; /* among the placement's processes */
	size_t nr_users;
};

enum placement_part {
	PART_NODES,
	PART_WATERMARKS,
	PART_EVENTS,
	PART_PROCESSES,
	PART_DEVICES,
	NR_PLACEMENT_PARTS
};

/* All zeros is an empty one. Its arrays are from array_push(). */
struct placement {
	const char *unavailable[NR_PLACEMENT_PARTS]; /* why, or NULL */
	struct node_state *nodes; /* by rising id */
	size_t nr_nodes;
	struct value events[NR_VM_EVENTS];
	struct vm_settings settings;

	struct process_state *processes; /* by rising pid */
	size_t nr_processes;
	uint64_t
		processes_omitted; /* the scope's others, which are not listed */
	struct memory_region *regions;
	size_t nr_regions;
	struct device_state *devices;
	size_t nr_devices;

	bool sampled; /* the module gave samples of the use of memory */
	bool timed; /* and each stands for the same CPU time */
	uint64_t samples; /* of the scope, listed processes or not */
	uint64_t samples_dropped; /* in addition, for lack of room */

	struct hash_table strings; /* owns all of the above */
};

/* The names in JSON and metrics. */
extern const char *const memory_kind_names[NR_MEMORY_KINDS];
extern const char *const vm_event_names[NR_VM_EVENTS];
extern const char *const policy_mode_names[NR_POLICY_MODES];
extern const char *const region_kind_names[NR_REGION_KINDS];
extern const char *const device_kind_names[NR_DEVICE_KINDS];
extern const char *const placement_part_names[NR_PLACEMENT_PARTS];

/* Returns the placement's one copy of @text, or NULL if that is. */
const char *placement_string(struct placement *placement, const char *text);

/* Notes that @part is unavailable, as reading @path gave the errno value @code. */
void placement_lacks(struct placement *placement, enum placement_part part,
		     const char *path, int code);

/* These return NULL if there is none. */
struct node_state *placement_node(const struct placement *placement, int id);
struct process_state *placement_process(const struct placement *placement,
					pid_t pid);
const struct huge_pool *node_pool(const struct node_state *node,
				  uint64_t page_size);

/* Both add what is not yet there. */
void pids_add(pid_t **pids, size_t *count, pid_t pid);
struct region_use *region_use_of(struct memory_region *region, int cpu_node,
				 int home, bool is_code);

/* Whether the kernel's list of nodes or CPUs has @id. NULL has none. */
bool list_has(const char *list, int id);

/* Each of these leaves its argument empty. */
void process_state_free(struct process_state *process);
void memory_region_free(struct memory_region *region);
void device_state_free(struct device_state *device);
void placement_clear(struct placement *placement);

/* For one on the heap, or NULL. */
void placement_free(struct placement *placement);

#endif
