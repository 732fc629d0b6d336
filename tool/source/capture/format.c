// SPDX-License-Identifier: GPL-2.0
/* The fields of a capture's records, which the writer and the reader both follow. */
#include <sys/param.h>

#include "source/capture/format.h"
#include "util/macros.h"

_Static_assert(TYPE_OPAQUE == 0 && TYPE_SCALAR == 1 && TYPE_POINTER == 2 &&
		       TYPE_ARRAY == 3 && TYPE_ALIAS == 4 && TYPE_STRUCT == 5 &&
		       TYPE_UNION == 6,
	       "captures have these numbers");

static const char *route_word(unsigned int route)
{
	return type_routes[route];
}

static const char *cause_word(unsigned int cause)
{
	return type_causes[cause].name;
}

static const struct terms routes = { route_word, NR_ROUTES, ROUTE_INSTRUCTION };
static const struct terms causes = { cause_word, NR_TYPE_CAUSES,
				     CAUSE_NO_VARIABLE };

/* clang-format off */
#define SLOT(slot_kind, member, ...) \
	{ slot_kind, offsetof(OF, member), sizeof(typeof(((OF *)0)->member)), { __VA_ARGS__ } }
#define INTEGER(member)		SLOT(SLOT_INTEGER, member, 0)
#define NODE(member)		SLOT(SLOT_NODE, member, 0)
#define NUMBER(member)		SLOT(SLOT_VALUE, member, .type = VALUE_NUMBER)
#define HEX(member)		SLOT(SLOT_VALUE, member, .type = VALUE_HEX)
#define TIME(member)		SLOT(SLOT_VALUE, member, .type = VALUE_TIME)
#define TERM(member, words)	SLOT(SLOT_TERM, member, .terms = &(words))
#define NAME(member, kind)	SLOT(SLOT_NAME, member, .target = RECORD_##kind)
#define STRING(member)		NAME(member, STRING)

#define OF struct run
static const struct slot run_slots[] = {
	[1] = STRING(recording.release),
	[2] = STRING(recording.host),
	[3] = STRING(recording.kernel),
	[4] = STRING(recording.architecture),
	[5] = TIME(recording.wall_time),
	[6] = NUMBER(recording.page_size),
	[7] = INTEGER(recording.trackers),
	[8] = INTEGER(recording.keys),
	[9] = STRING(facts.subject),
	[10] = INTEGER(facts.scoped),
	[11] = INTEGER(recording.of_tasks),
	[12] = STRING(facts.unavailable[MEMNODE_TRACKER_PAGES]),
	[13] = STRING(facts.unavailable[MEMNODE_TRACKER_SLAB]),
	[14] = STRING(facts.unavailable[MEMNODE_TRACKER_ACCESS]),
	[15] = INTEGER(facts.sampling.source),
	[16] = INTEGER(facts.sampling.flags),
	[17] = INTEGER(facts.sampling.frequency),
	[18] = INTEGER(facts.sampling.load_latency),
	[19] = INTEGER(facts.sampling.load_latency_ignored),
	[20] = INTEGER(facts.sampling.separate_ops),
	[21] = INTEGER(facts.sampling.joined),
	[22] = STRING(facts.sampling.pmu),
	[23] = STRING(facts.sampling.passed_over),
	[24] = STRING(facts.sampling.nameless),
	[25] = INTEGER(recording.has_bandwidth),
};
#undef OF

#define OF struct snapshot
static const struct slot window_slots[] = {
	[1] = INTEGER(start),
	[2] = INTEGER(end),
	[3] = INTEGER(lost_mappings),
	[4] = INTEGER(folded_samples),
	[5] = NUMBER(resident_bytes),
	[6] = NUMBER(tracked_bytes),
};
#undef OF

#define OF struct run_facts
static const struct slot scope_slots[] = {
	[1] = INTEGER(cgroup_removed),
};
#undef OF

#define OF struct bandwidth
static const struct slot bandwidth_slots[] = {
	[1] = STRING(unavailable),
	[2] = INTEGER(nanoseconds),
	[3] = INTEGER(by_thread),
	[4] = INTEGER(nr_ids),
	[5] = INTEGER(missed[OMITTED_NO_ID]),
	[6] = INTEGER(missed[OMITTED_OTHER_RUN]),
	[7] = INTEGER(missed[OMITTED_REFUSED]),
};
#undef OF

#define OF struct meter
static const struct slot meter_slots[] = {
	[1] = INTEGER(row.domain.l3),
	[2] = NODE(row.domain.node),
	[3] = INTEGER(row.thread.pid),
	[4] = INTEGER(row.thread.tid),
	[5] = STRING(comm),
	[6] = INTEGER(row.readings[GAUGE_OCCUPANCY].bytes),
	[7] = STRING(row.readings[GAUGE_OCCUPANCY].unavailable),
	[8] = INTEGER(row.readings[GAUGE_LOCAL].bytes),
	[9] = STRING(row.readings[GAUGE_LOCAL].unavailable),
	[10] = INTEGER(row.readings[GAUGE_TOTAL].bytes),
	[11] = STRING(row.readings[GAUGE_TOTAL].unavailable),
};
#undef OF

#define OF struct caveat
static const struct slot caveat_slots[] = {
	[1] = STRING(text),
};
#undef OF

#define OF struct node
static const struct slot node_slots[] = {
	[1] = NODE(id),
	[2] = STRING(cpus),
	[3] = INTEGER(memory_bytes),
	[4] = INTEGER(free_bytes),
};
#undef OF

#define OF struct missed
static const struct slot missed_slots[] = {
	[1] = INTEGER(tracker),
	[2] = STRING(name),
	[3] = INTEGER(count),
};
#undef OF

#define OF struct path
static const struct slot path_slots[] = {
	[1] = INTEGER(tracker),
	[2] = STRING(name),
	[3] = INTEGER(coverage),
	[4] = STRING(detail),
};
#undef OF

#define OF struct row
static const struct slot row_slots[] = {
	[1] = INTEGER(kind),
	[2] = INTEGER(tracker),
	[3] = INTEGER(flags),
	[4] = NODE(home),
	[5] = NODE(alloc_node),
	[6] = NODE(free_node),
	[7] = NODE(to_node),
	[8] = INTEGER(amount.count),
	[9] = INTEGER(amount.bytes),
	[10] = INTEGER(amount.bytes_requested),
	[11] = NAME(origin, ORIGIN),
	[12] = NAME(free_frame, STACK),
	[13] = NAME(free_owner, OWNER),
	[14] = STRING(free_context),
	[15] = INTEGER(last_time), /* both as times_pack() leaves them */
	[16] = INTEGER(first_time),
	[17] = INTEGER(move_cause),
	[18] = NAME(mapper, OWNER),
};
#undef OF

#define OF struct access
static const struct slot access_slots[] = {
	[1] = INTEGER(count),
	[2] = NODE(cpu_node),
	[3] = NODE(home),
	[4] = INTEGER(flags),
	[5] = INTEGER(op),
	[6] = NUMBER(size),
	[7] = HEX(pfn),
	[8] = NUMBER(page_offset),
	[9] = HEX(address),
	[10] = INTEGER(pid),
	[11] = NAME(code, CODE),
	[12] = NAME(region, REGION),
	[13] = NAME(owner, OWNER),
	[14] = NAME(origin, ORIGIN),
	[15] = NAME(cache, CACHE),
	[16] = NUMBER(region_offset),
	[17] = INTEGER(period),
	[18] = INTEGER(latency),
	[19] = NUMBER(data_src),
	[20] = STRING(datum.name),
	[21] = STRING(datum.module),
	[22] = NUMBER(datum.offset),
	[23] = STRING(typing.type),
	[24] = STRING(typing.field),
	[25] = STRING(typing.variable),
	[26] = NAME(typing.place.type, TYPE),
	[27] = INTEGER(typing.place.offset),
	[28] = INTEGER(typing.place.stride),
	[29] = INTEGER(typing.place.size),
	[30] = TERM(typing.route, routes),
	[31] = TERM(typing.cause, causes),
	[32] = STRING(typing.problem),
	[33] = STRING(typing.file),
	[34] = INTEGER(typing.line),
	[35] = NODE(alloc_node),
	[36] = INTEGER(last_time), /* both as times_pack() leaves them */
	[37] = INTEGER(first_time),
};
#undef OF

#define OF struct origin
static const struct slot origin_slots[] = {
	[2] = INTEGER(entry.described),
	[3] = INTEGER(flags),
	[4] = INTEGER(reason),
	[5] = NUMBER(order),
	[6] = STRING(context),
	[7] = STRING(gfp),
	[8] = STRING(migratetype),
	[9] = NAME(frame, STACK),
	[10] = NAME(owner, OWNER),
	[11] = NAME(user_site, USER_SITE),
	[12] = NAME(cache, CACHE),
	[13] = INTEGER(uncollected),
};
#undef OF

#define OF struct frame
static const struct slot stack_slots[] = {
	[2] = STRING(site),
	[3] = STRING(site_module),
	[4] = NAME(stack, LIST),
};
#undef OF

#define OF struct owner
static const struct slot owner_slots[] = {
	[2] = NUMBER(pid),
	[3] = NUMBER(tid),
	[4] = TIME(start_time),
	[5] = STRING(comm),
	[6] = NAME(cgroup, CGROUP),
	[7] = INTEGER(flags),
};
#undef OF

#define OF struct cgroup
static const struct slot cgroup_slots[] = {
	[2] = STRING(path),
	[3] = STRING(problem),
};
#undef OF

#define OF struct user_site
static const struct slot user_site_slots[] = {
	[2] = STRING(location.function),
	[3] = STRING(location.dso),
	[4] = INTEGER(location.dso_offset),
	[5] = STRING(location.file),
	[6] = INTEGER(location.line),
	[7] = STRING(location.via),
	[8] = STRING(location.problem),
};
#undef OF

#define OF struct cache
static const struct slot cache_slots[] = {
	[2] = STRING(name),
	[3] = NAME(merged_with, LIST),
	[4] = STRING(merged_as),
};
#undef OF

#define OF struct code
static const struct slot code_slots[] = {
	[2] = STRING(function),
	[3] = STRING(dso),
	[4] = INTEGER(offset),
	[5] = STRING(file),
	[6] = INTEGER(line),
	[7] = STRING(problem),
	[8] = INTEGER(in_kernel),
	[9] = STRING(symbol),
	[10] = STRING(module),
};
#undef OF

#define OF struct region
static const struct slot region_slots[] = {
	[2] = STRING(name),
	[3] = STRING(file.device),
	[4] = INTEGER(file.inode),
	[5] = NUMBER(file.generation),
	[6] = STRING(problem),
};
#undef OF

#define OF struct type
static const struct slot type_slots[] = {
	[2] = INTEGER(kind),
	[3] = STRING(name),
	[4] = INTEGER(anonymous),
	[5] = INTEGER(size),
	[6] = NAME(target, TYPE),
	[7] = INTEGER(length),
};
#undef OF

#define OF struct member
static const struct slot member_slots[] = {
	[1] = STRING(name),
	[2] = NAME(type, TYPE),
	[3] = INTEGER(bit_offset),
	[4] = INTEGER(bit_size),
};
#undef OF

#define SCHEMA(word, type, table) \
	.name = (word), .size = sizeof(struct type), .slots = (table), .nr_slots = ARRAY_SIZE(table)
#define WITH_ID .has_id = true, .can_change = true

const struct schema schemas[NR_RECORD_KINDS] = {
	[RECORD_ROW]		= { SCHEMA("row", row, row_slots) },
	[RECORD_ACCESS]		= { SCHEMA("access", access, access_slots) },
	[RECORD_LEVEL]		= { SCHEMA("level", row, row_slots) },
	[RECORD_STRING]		= { .name = "string" },
	[RECORD_LIST]		= { .name = "list" },
	[RECORD_ORIGIN]		= { SCHEMA("origin", origin, origin_slots), WITH_ID },
	[RECORD_STACK]		= { SCHEMA("stack", frame, stack_slots), WITH_ID },
	[RECORD_OWNER]		= { SCHEMA("owner", owner, owner_slots), WITH_ID },
	[RECORD_CGROUP]		= { SCHEMA("cgroup", cgroup, cgroup_slots), WITH_ID },
	[RECORD_USER_SITE]	= { SCHEMA("user site", user_site, user_site_slots), WITH_ID },
	[RECORD_CACHE]		= { SCHEMA("cache", cache, cache_slots), WITH_ID },
	[RECORD_CODE]		= { SCHEMA("code", code, code_slots) },
	[RECORD_REGION]		= { SCHEMA("region", region, region_slots), .can_change = true },
	[RECORD_TYPE]		= { SCHEMA("type", type, type_slots) },
	[RECORD_MEMBER]		= { SCHEMA("member", member, member_slots) },
	[RECORD_RUN]		= { SCHEMA("run", run, run_slots) },
	[RECORD_WINDOW]		= { SCHEMA("window", snapshot, window_slots) },
	[RECORD_NODE]		= { SCHEMA("node", node, node_slots) },
	[RECORD_MISSED]		= { SCHEMA("missed", missed, missed_slots) },
	[RECORD_PATH]		= { SCHEMA("path", path, path_slots) },
	[RECORD_SCOPE]		= { SCHEMA("scope", run_facts, scope_slots) },
	[RECORD_BANDWIDTH]	= { SCHEMA("bandwidth", bandwidth, bandwidth_slots) },
	[RECORD_METER]		= { SCHEMA("meter", meter, meter_slots) },
	[RECORD_CAVEAT]		= { SCHEMA("caveat", caveat, caveat_slots) },
	[RECORD_LOCAL_MOVE]	= { SCHEMA("local move", row, row_slots) },
};
/* clang-format on */

uint64_t slot_load(const struct slot *slot, const void *object)
{
	const void *member = (const char *)object + slot->offset;

	switch (slot->size) {
	case sizeof(bool):
		return *(const bool *)member;
	case sizeof(uint32_t):
		return *(const uint32_t *)member;
	default:
		return *(const uint64_t *)member;
	}
}

bool slot_store(const struct slot *slot, void *object, uint64_t number)
{
	void *member = (char *)object + slot->offset;

	switch (slot->size) {
	case sizeof(bool):
		*(bool *)member = number;
		break;
	case sizeof(uint32_t):
		*(uint32_t *)member = (uint32_t)number;
		break;
	default:
		*(uint64_t *)member = number;
	}
	return slot_load(slot, object) == number;
}

void times_pack(uint64_t *first, uint64_t *last, uint64_t end)
{
	/* Rows are read after the interval has ended, and go on counting. */
	uint64_t last_ms = MIN(*last, end) / NSEC_PER_MSEC;
	uint64_t first_ms = MIN(*first / NSEC_PER_MSEC, last_ms);
	bool known = *first && *last;

	*first = known ? last_ms - first_ms : 0;
	*last = known ? end / NSEC_PER_MSEC - last_ms + 1 : 0;
}

bool times_unpack(uint64_t *first, uint64_t *last, uint64_t end)
{
	uint64_t first_ms, last_ms;

	if (!*last)
		return !*first;
	if (__builtin_sub_overflow(end / NSEC_PER_MSEC, *last - 1, &last_ms) ||
	    __builtin_sub_overflow(last_ms, *first, &first_ms))
		return false;
	*first = first_ms * NSEC_PER_MSEC;
	*last = last_ms * NSEC_PER_MSEC;
	return true;
}
