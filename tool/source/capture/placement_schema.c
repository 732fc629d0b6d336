// SPDX-License-Identifier: GPL-2.0
/* Lists the members of a placement, with their tags and how intervals merge. */
#include "source/capture/placement_schema.h"

#include <string.h>

#include "model/field_lists.h"

_Static_assert(POLICY_DEFAULT == 1 && POLICY_PREFER == 2 && POLICY_BIND == 3 &&
		       POLICY_INTERLEAVE == 4 && REGION_PRIVATE == 0 &&
		       REGION_SHARED == 1 && REGION_FILE == 2 &&
		       DEVICE_NETWORK == 0 && DEVICE_BLOCK == 1,
	       "captures have these numbers");

#define KEY .role = ROLE_KEY
#define FIRST INFO
#define LAST .role = ROLE_LAST
#define LAST_IF(test) LAST, .is_known = (test)
#define LEAST .role = ROLE_MIN
#define MOST .role = ROLE_MAX
#define JOIN .role = ROLE_JOIN
#define POLICY_MODES ENUM(NR_POLICY_MODES, POLICY_UNKNOWN)

static bool always(__attribute__((unused)) const void *object)
{
	return true;
}

static bool is_detailed(const void *process)
{
	return ((const struct process_state *)process)->detailed;
}

static bool has_policy(const void *process)
{
	return ((const struct process_state *)process)->policy.mode;
}

static bool has_cpuset(const void *process)
{
	return ((const struct process_state *)process)->cpuset.mems;
}

static bool is_mapped(const void *region)
{
	return ((const struct memory_region *)region)->mapped;
}

static bool region_has_policy(const void *region)
{
	return ((const struct memory_region *)region)->policy.mode;
}

/* An item of an array of pid_t. */
struct user {
	pid_t pid;
};

/*
 * The columns are the member, its type, its tag in captures, and its role when
 * intervals are merged. A new member takes one line, with a tag that its struct
 * has never had, and an entry in Documentation/reference/capture-format.rst.
 */
/* clang-format off */
#define DEFINE_FIELDS(type, LIST) \
	CHECK_COMPLETE(type, LIST) \
	static const struct field_desc type##_fields[] = { LIST(FIELD) }

#define OF struct user
#define USER_FIELDS(F) \
	F(pid,				INTEGER,	 1, KEY)
DEFINE_FIELDS(user, USER_FIELDS);
static const struct schema user_schema = SCHEMA(user, user_fields);
#undef OF

#define OF struct huge_pool
#define POOL_FIELDS(F) \
	F(page_size,			INTEGER,	 1, KEY), \
	F(pages,			INTEGER,	 2, LAST_IF(always)), \
	F(free_pages,			INTEGER,	 3, LAST_IF(always)), \
	F(reserved_pages,		INTEGER,	 4, LAST_IF(always))
DEFINE_FIELDS(huge_pool, POOL_FIELDS);
static const struct schema pool_schema = SCHEMA(huge_pool, huge_pool_fields);
#undef OF

#define OF struct region_use
#define USE_FIELDS(F) \
	F(cpu_node,			NODE,		 1, KEY), \
	F(home,				NODE,		 2, KEY), \
	F(is_code,			INTEGER,	 3, KEY), \
	F(samples,			INTEGER,	 4, SUM), \
	F(pages,			INTEGER,	 5, MOST), \
	F(uncached,			INTEGER,	 6, SUM)
DEFINE_FIELDS(region_use, USE_FIELDS);
static const struct schema use_schema = SCHEMA(region_use, region_use_fields);
#undef OF

#define OF struct device_irq
#define IRQ_FIELDS(F) \
	F(number,			INTEGER,	 1, KEY), \
	F(managed,			INTEGER,	 2, LAST_IF(always)), \
	F(count,			INTEGER,	 3, SUM), \
	F(node,				NODE,		 4, LAST)
DEFINE_FIELDS(device_irq, IRQ_FIELDS);
static const struct schema irq_schema = SCHEMA(device_irq, device_irq_fields);
#undef OF

/* The rest are records, in which tags 1 and 2 are TAG_BASE and TAG_CLEARED. */
#define OF struct node_state
#define NODE_FIELDS(F) \
	F(id,				NODE,		16, KEY), \
	F(cpus,				TEXT,		17, LAST), \
	F(nr_cpus,			INTEGER,	18, LAST_IF(always)), \
	F(total,			NUMBER,		19, LAST), \
	F(memory[MEMORY_FREE],		NUMBER,		 3, LAST), \
	F(memory[MEMORY_ANONYMOUS],	NUMBER,		 4, LAST), \
	F(memory[MEMORY_CACHE],		NUMBER,		 5, LAST), \
	F(memory[MEMORY_SHARED],	NUMBER,		 6, LAST), \
	F(memory[MEMORY_SLAB],		NUMBER,		 7, LAST), \
	F(memory[MEMORY_HUGETLB],	NUMBER,		 8, LAST), \
	F(free_at_start,		NUMBER,		 9, FIRST), \
	F(least_free,			NUMBER,		10, LEAST), \
	F(min_mark,			NUMBER,		20, LAST), \
	F(low_mark,			NUMBER,		21, LAST), \
	F(high_mark,			NUMBER,		22, LAST), \
	F(reserve,			NUMBER,		27, LAST), \
	F(tier,				NUMBER,		23, LAST), \
	F(latency,			NUMBER,		24, LAST), \
	F(bandwidth,			NUMBER,		28, LAST), \
	F(side_cache,			NUMBER,		25, LAST), \
	F(distances,			SPREAD,		26, LAST), \
	F(pools,			ARRAY(pool_schema, nr_pools), 13, JOIN), \
	F(nr_pools,			LOCAL,		 0), \
	F(spilled,			NUMBER,		11, LAST), \
	F(busy_time,			NUMBER,		12, SUM)
DEFINE_FIELDS(node_state, NODE_FIELDS);
const struct schema node_state_schema = SCHEMA(node_state, node_state_fields);
#undef OF

#define OF struct process_state
#define PROCESS_FIELDS(F) \
	F(pid,				INTEGER,	16, KEY), \
	F(parent,			INTEGER,	34, LAST), \
	F(leader,			INTEGER,	17, LAST), \
	F(comm,				TEXT,		18, LAST), \
	F(started,			INTEGER,	19, FIRST), \
	F(exited,			INTEGER,	20, LAST_IF(always)), \
	F(nr_threads,			INTEGER,	21, LAST), \
	F(resident,			INTEGER,	 3, LAST), \
	F(cpu_time,			INTEGER,	 4, SUM), \
	F(system_time,			INTEGER,	 5, SUM), \
	F(minor_faults,			INTEGER,	 6, SUM), \
	F(major_faults,			INTEGER,	 7, SUM), \
	F(ran_on,			SPREAD,		 8, SUM), \
	F(threads,			SPREAD,		 9, LAST), \
	F(detailed,			INTEGER,	22, LAST), \
	F(unavailable,			TEXT,		23, LAST_IF(is_detailed)), \
	F(cgroup,			TEXT,		24, LAST), \
	F(may_run,			TEXT,		25, LAST), \
	F(node_changes,			INTEGER,	10, SUM), \
	F(affinity_changes,		INTEGER,	11, SUM), \
	F(hopping_time,			INTEGER,	12, SUM), \
	F(balanced,			INTEGER,	35, MOST), \
	F(policy.mode,			INTEGER,	26, LAST, POLICY_MODES), \
	F(policy.nodes,			TEXT,		27, LAST_IF(has_policy)), \
	F(cpuset.mems,			TEXT,		28, LAST), \
	F(cpuset.cpu_nodes,		TEXT,		29, LAST_IF(has_cpuset)), \
	F(cpuset.directory,		TEXT,		30, LAST_IF(has_cpuset)), \
	F(cpuset.parent_mems,		TEXT,		31, LAST_IF(has_cpuset)), \
	F(cpuset.migrates,		INTEGER,	32, LAST_IF(has_cpuset)), \
	F(swapped,			NUMBER,		33, LAST), \
	F(samples,			INTEGER,	13, SUM), \
	F(addressed,			INTEGER,	14, SUM), \
	F(unaddressed,			INTEGER,	15, SUM)
DEFINE_FIELDS(process_state, PROCESS_FIELDS);
const struct schema process_schema = SCHEMA(process_state, process_state_fields);
#undef OF

/* region_key() tells these apart. */
#define OF struct memory_region
#define REGION_FIELDS(F) \
	F(kind,				INTEGER,	16, FIRST, ENUM(NR_REGION_KINDS, NR_REGION_KINDS)), \
	F(name,				TEXT,		17, LAST), \
	F(handle,			TEXT,		18, LAST), \
	F(start,			INTEGER,	19, LAST), \
	F(end,				INTEGER,	 3, LAST), \
	F(device,			INTEGER,	20, LAST), \
	F(inode,			INTEGER,	21, LAST), \
	F(hugetlb_size,			INTEGER,	22, LAST), \
	F(policy.mode,			INTEGER,	23, LAST, POLICY_MODES), \
	F(policy.nodes,			TEXT,		24, LAST_IF(region_has_policy)), \
	F(mapped,			INTEGER,	 4, LAST), \
	F(evictable,			INTEGER,	15, LAST), \
	F(size,				NUMBER,		 5, LAST), \
	F(bytes,			SPREAD,		 6, LAST_IF(is_mapped)), \
	F(bytes_at_start,		SPREAD,		 7, FIRST), \
	F(swapped,			NUMBER,		 8, LAST), \
	F(estimated,			INTEGER,	 9, LAST_IF(is_mapped)), \
	F(users,			ARRAY(user_schema, nr_users), 10, JOIN), \
	F(nr_users,			LOCAL,		 0), \
	F(uses,				ARRAY(use_schema, nr_uses), 11, JOIN), \
	F(nr_uses,			LOCAL,		 0), \
	F(sharing.remote_samples,	INTEGER,	12, SUM), \
	F(sharing.switches,		INTEGER,	13, SUM), \
	F(sharing.expected_switches,	INTEGER,	14, SUM)
DEFINE_FIELDS(memory_region, REGION_FIELDS);
const struct schema memory_schema = SCHEMA(memory_region, memory_region_fields);
#undef OF

#define OF struct device_state
#define DEVICE_FIELDS(F) \
	F(kind,				INTEGER,	 3, KEY, ENUM(NR_DEVICE_KINDS, NR_DEVICE_KINDS)), \
	F(name,				TEXT,		 4, KEY), \
	F(node,				NODE,		 5, LAST), \
	F(bytes,			INTEGER,	 6, SUM), \
	F(operations,			INTEGER,	 7, SUM), \
	F(interrupts,			SPREAD,		 8, SUM), \
	F(irqs,				ARRAY(irq_schema, nr_irqs), 9, JOIN), \
	F(nr_irqs,			LOCAL,		 0), \
	F(users,			ARRAY(user_schema, nr_users), 10, JOIN), \
	F(nr_users,			LOCAL,		 0)
DEFINE_FIELDS(device_state, DEVICE_FIELDS);
const struct schema device_schema = SCHEMA(device_state, device_state_fields);
#undef OF

/* Its arrays have no tags, as each of their items is a record. */
#define OF struct placement
#define PLACEMENT_FIELDS(F) \
	F(unavailable[PART_NODES],	TEXT,		16, LAST), \
	F(unavailable[PART_WATERMARKS],	TEXT,		17, LAST), \
	F(unavailable[PART_EVENTS],	TEXT,		18, LAST), \
	F(unavailable[PART_PROCESSES],	TEXT,		19, LAST), \
	F(unavailable[PART_DEVICES],	TEXT,		20, LAST), \
	F(nodes,			ARRAY(node_state_schema, nr_nodes), 0, JOIN), \
	F(nr_nodes,			LOCAL,		 0), \
	F(events[VM_RECLAIMED],		NUMBER,		 3, SUM), \
	F(events[VM_STALLS],		NUMBER,		 4, SUM), \
	F(events[VM_REFAULTS],		NUMBER,		 5, SUM), \
	F(events[VM_SWAPPED_OUT],	NUMBER,		 6, SUM), \
	F(events[VM_SWAPPED_IN],	NUMBER,		 7, SUM), \
	F(events[VM_OOM_KILLS],		NUMBER,		 8, SUM), \
	F(events[VM_HINTING_FAULTS],	NUMBER,		 9, SUM), \
	F(events[VM_LOCAL_HINTING_FAULTS], NUMBER,	10, SUM), \
	F(events[VM_BALANCED],		NUMBER,		11, SUM), \
	F(events[VM_PROMOTED],		NUMBER,		12, SUM), \
	F(events[VM_DEMOTED],		NUMBER,		13, SUM), \
	F(settings.numa_balancing,	NUMBER,		21, LAST), \
	F(settings.zone_reclaim_mode,	NUMBER,		22, LAST), \
	F(settings.swappiness,		NUMBER,		23, LAST), \
	F(settings.demotion,		NUMBER,		24, LAST), \
	F(settings.thp,			TEXT,		25, LAST), \
	F(settings.page_size,		NUMBER,		26, LAST), \
	F(settings.thp_size,		NUMBER,		27, LAST), \
	F(processes,			ARRAY(process_schema, nr_processes), 0, JOIN), \
	F(nr_processes,			LOCAL,		 0), \
	F(processes_omitted,		INTEGER,	28, MOST), \
	F(regions,			ARRAY(memory_schema, nr_regions), 0, JOIN), \
	F(nr_regions,			LOCAL,		 0), \
	F(devices,			ARRAY(device_schema, nr_devices), 0, JOIN), \
	F(nr_devices,			LOCAL,		 0), \
	F(sampled,			INTEGER,	29, LAST), \
	F(timed,			INTEGER,	30, LAST), \
	F(samples,			INTEGER,	14, SUM), \
	F(samples_dropped,		INTEGER,	15, SUM), \
	F(strings,			LOCAL,		 0)
DEFINE_FIELDS(placement, PLACEMENT_FIELDS);
const struct schema placement_schema = SCHEMA(placement, placement_fields);
#undef OF
/* clang-format on */

static uint64_t mix_text(uint64_t key, const char *text)
{
	return hash_mix(key, text ? hash_bytes(text, strlen(text)) : 0);
}

static uint64_t region_key(const struct memory_region *region)
{
	uint64_t key;

	/* A file's kind depends on how each user maps it. */
	if (region->kind != REGION_PRIVATE)
		return hash_mix(hash_mix(0, region->device), region->inode);
	key = hash_mix(hash_mix(1, region->hugetlb_size),
		       region->nr_users ? (uint64_t)region->users[0] : 0);
	key = hash_mix(mix_text(key, region->name), region->start);
	return mix_text(hash_mix(key, region->policy.mode),
			region->policy.nodes);
}

uint64_t item_key(const struct schema *schema, const void *item)
{
	uint64_t key = 0, number;

	if (schema == &memory_schema)
		return region_key(item);
	for_each_field(field, schema) {
		if (field->type == FT_LOCAL || field->role != ROLE_KEY)
			continue;
		if (field->type == FT_TEXT) {
			key = mix_text(key, *field_name(field, item));
		} else {
			field_load(field, item, &number);
			key = hash_mix(key, number);
		}
	}
	return key;
}

const struct field_desc *placement_array(const struct schema *item)
{
	const struct field_desc *field = placement_fields;

	while (field->item != item)
		field++;
	return field;
}

void *array_append(const struct field_desc *field, void *object)
{
	size_t *length = array_length(field, object);
	void **items = field_at(field, object);
	void *item;

	*items = array_grow(*items, *length, field->item->size);
	item = array_item(field, object, (*length)++);
	for_each_field(member, field->item) {
		if (member->type == FT_NODE)
			*(int *)field_at(member, item) = NO_NODE;
	}
	return item;
}
