// SPDX-License-Identifier: GPL-2.0
/* Placement in captures: what is kept, how intervals merge, and what is refused. */
#include "capture/tape.h"
#include "source/capture/placement_merge.h"
#include "tool/harness.h"

#define MUTATIONS 300
#define TEXT(text) placement_string(p, text)

static struct placement *begin(struct machine *m)
{
	struct placement *p = xzalloc(1, sizeof(*p));

	p->sampled = p->timed = true;
	return m->snapshot.placement = p;
}

static struct node_state *add_node(struct placement *p, int id, uint64_t least)
{
	struct node_state *node = array_push(p->nodes, p->nr_nodes);

	*node = (struct node_state){
		.id = id,
		.cpus = TEXT("0-1"),
		.memory[MEMORY_FREE] = number_value(least + 1),
		.free_at_start = number_value(least + 2),
		.least_free = number_value(least),
		.busy_time = number_value(NSEC_PER_SEC),
	};
	return node;
}

/* It ran for so many seconds on @node, and had 100 samples in each. */
static struct process_state *add_process(struct placement *p, pid_t pid,
					 int node, uint64_t seconds)
{
	struct process_state *process = array_push(p->processes,
						   p->nr_processes);

	*process = (struct process_state){
		.pid = pid,
		.leader = pid,
		.comm = TEXT("server"),
		.nr_threads = 1,
		.cpu_time = seconds * NSEC_PER_SEC,
		.detailed = true,
		.cgroup = TEXT("/fixture"),
		.samples = 100 * seconds,
	};
	spread_add(&process->ran_on, node, process->cpu_time);
	spread_add(&process->threads, node, 1);
	p->samples += process->samples;
	return process;
}

/* It is private at the address @id, or else the file with that inode. */
static struct memory_region *add_region(struct placement *p,
					enum region_kind kind, uint64_t id,
					pid_t user, uint64_t bytes)
{
	struct memory_region *region = array_push(p->regions, p->nr_regions);

	*region = (struct memory_region){ kind, .name = TEXT("[anon]"),
					  .mapped = true };
	if (kind == REGION_PRIVATE) {
		region->start = id;
		region->end = id + 4096;
	} else {
		region->inode = id;
	}
	spread_add(&region->bytes, 0, bytes);
	pids_add(&region->users, &region->nr_users, user);
	return region;
}

static void add_use(struct memory_region *region, int cpu_node,
		    uint64_t samples, uint64_t pages)
{
	struct region_use *use = region_use_of(region, cpu_node, 0, false);

	use->samples = samples;
	use->pages = pages;
}

static void add_device(struct placement *p, pid_t user, uint64_t count)
{
	struct device_state *device = array_push(p->devices, p->nr_devices);

	*device = (struct device_state){ DEVICE_BLOCK, TEXT("vda"), 1,
					 .bytes = 512 * count,
					 .operations = count };
	spread_add(&device->interrupts, 0, count);
	*array_push(device->irqs, device->nr_irqs) =
		(struct device_irq){ 24, true, count, 0 };
	pids_add(&device->users, &device->nr_users, user);
}

/* Some of everything. With @bare, several of the members are blank. */
static void fill(struct machine *m, bool bare)
{
	struct placement *p = begin(m);
	struct node_state *node = add_node(p, 0, 10);
	struct process_state *process = add_process(p, 7, 1, 2);
	struct memory_region *region;

	add_region(p, REGION_PRIVATE, 0x1000, 7, 4096);
	region = add_region(p, REGION_SHARED, 5, 7, 8192);
	add_device(p, 7, 3);
	if (bare)
		return;
	p->unavailable[PART_WATERMARKS] = TEXT("no zoneinfo");
	p->events[VM_OOM_KILLS] = number_value(0);
	p->settings.thp = TEXT("always");
	node->tier = number_value(4);
	spread_add(&node->distances, 0, 10);
	spread_add(&node->distances, MAX_NODES - 1, 255);
	*array_push(node->pools,
		    node->nr_pools) = (struct huge_pool){ 2 << 20, 8, 0, 0 };
	process->comm = TEXT(HOSTILE);
	process->policy = (struct policy){ POLICY_BIND, TEXT("0") };
	process->cpuset = (struct cpuset){ TEXT("0"), TEXT("1"), TEXT("/a"),
					   TEXT("0-1"), true };
	spread_add(&region->bytes, NO_NODE, 4096);
	add_use(region, 1, 60, 2);
	add_node(p, MAX_NODES - 1, 0);
}

CASE(each_interval_reads_back_as_stat_had_it)
{
	char *expected[4], line[64];
	struct tape tape;

	tape_start(&tape, m, "memnode.data");
	for (int i = 0; i < 4; i++) {
		if (i != 2)
			fill(m, i == 1);
		machine_json(m, "");
		expected[i] = xstrcopy(json_at(m, "/placement"));
		tape_interval(&tape);
	}
	tape_finish(&tape);

	for (int i = 0; i < 4; i++) {
		snprintf(line, sizeof(line), "report --json --time %d",
			 6 + 2 * i);
		RUN(line);
		EXPECT_JSON("/placement", expected[i]);
		free(expected[i]);
	}
	EXPECT_JSON("/placement/processes/0/memory",
		    "[{'home':null,'bytes':4096},{'home':0,'bytes':12288}]");
	EXPECT_JSON("/placement/processes/0/private_memory",
		    "[{'home':0,'bytes':4096}]");
	EXPECT_JSON("/placement/groups/0/cpu_time",
		    "[{'cpu_node':1,'seconds':2.000000000}]");
	EXPECT_JSON("/placement/total/samples/remote", "60");
	EXPECT_JSON("/placement/events/oom_kills", "0");
	EXPECT_JSON("/placement/events/stalls", "null");

	EXPECT_GT(read_mutants("memnode.data", MUTATIONS), MUTATIONS / 4);
}

/* The capture of the case above, which seeds the fuzzer too. Never replace it. */
CASE(the_first_placements_stay_readable)
{
	RUN("report --json -i " FIXTURES "/placement.data");
	EXPECT_JSON("/placement/nodes/0/tier", "4");
	EXPECT_JSON("/placement/processes/0/cpuset/directory", "'/a'");
	EXPECT_JSON("/placement/total/samples/remote", "120");
	EXPECT_JSON("/placement/devices/0/operations", "9");
}

CASE(what_is_unknown_is_null)
{
	struct placement *p = begin(m);

	p->sampled = false;
	p->unavailable[PART_DEVICES] = TEXT("no sysfs");
	add_process(p, 7, 0, 1)->detailed = false;
	machine_json(m, "");
	EXPECT_JSON("/placement/unavailable", "{'devices':'no sysfs'}");
	EXPECT_JSON("/placement/devices", "null");
	EXPECT_JSON("/placement/samples", "null");
	EXPECT_JSON("/placement/total/memory", "null");
	EXPECT_JSON("/placement/processes/0/memory", "null");
	EXPECT_JSON("/placement/processes/0/node_changes", "null");
	EXPECT_JSON("/placement/processes/0/samples", "null");

	RUN("report --json -i " FIXTURES "/version-1.data");
	EXPECT_JSON("/placement", "null");
}

/* A fix needs a path as it is, and JSON spells these two alike. */
CASE(names_keep_their_bytes)
{
	struct placement *p = begin(m), *read = NULL;
	struct placement_coder writing = {}, reading = {};
	struct buffer records = {};
	struct wire_field record;
	struct span rest;

	add_process(p, 1, 0, 1)->comm = TEXT("\xff");
	add_process(p, 2, 0, 1)->comm = TEXT("\\xff");
	ASSERT_TRUE(placement_encode(&writing, p, &records));
	rest = (struct span){ records.bytes, records.size };
	while (wire_take_field(&rest, &record))
		ASSERT_TRUE(placement_decode(&reading, record.tag, record.bytes,
					     &read));
	if (!read)
		abort();
	EXPECT_STREQ("\xff", read->processes[0].comm);
	EXPECT_STREQ("\\xff", read->processes[1].comm);
	EXPECT_EQ(read->processes[0].cgroup, read->processes[1].cgroup);
	placement_free(read);
	placement_coder_free(&writing);
	placement_coder_free(&reading);
	buffer_free(&records);
}

CASE(intervals_merge_by_the_kind_of_each_member)
{
	static const uint64_t least[] = { 50, 20, 90 }, pages[] = { 3, 9, 4 };
	struct tape tape;

	tape_start(&tape, m, "memnode.data");
	for (int i = 0; i < 3; i++) {
		struct placement *p = begin(m);
		struct process_state *process;
		struct memory_region *region;

		p->events[VM_STALLS] = number_value(1 << i);
		if (i)
			add_node(p, 0, 1);
		add_node(p, 1, least[i]);
		process = add_process(p, 9 - i, 0, 1);
		process->exited = true;
		add_region(p, REGION_PRIVATE, 0x1000, 9 - i, 1);

		process = add_process(p, 20, i % 2, 1);
		process->started = !i;
		process->policy.mode = i ? POLICY_DEFAULT : POLICY_BIND;
		process->policy.nodes = i ? NULL : TEXT("0");
		region = add_region(p, REGION_SHARED, 5, 20, 100 + i);
		pids_add(&region->users, &region->nr_users, 9 - i);
		spread_add(&region->bytes_at_start, 0, 10 * i);
		add_use(region, 1, 10, pages[i]);
		add_device(p, 9 - i, 2);
		tape_interval(&tape);
	}
	tape_finish(&tape);

	RUN("report --json");
	EXPECT_JSON("/placement/events/stalls", "7");
	EXPECT_JSON("/placement/samples/count", "600");
	EXPECT_JSON("/placement/nodes/1/node", "1");
	EXPECT_JSON("/placement/nodes/1/free_bytes_at_start", "52");
	EXPECT_JSON("/placement/nodes/1/least_free_bytes", "20");
	EXPECT_JSON("/placement/nodes/1/memory/free", "91");
	EXPECT_JSON("/placement/nodes/1/busy_seconds", "3.000000000");
	EXPECT_JSON("/placement/processes/2/pid", "9");
	EXPECT_JSON("/placement/processes/2/private_memory/0/bytes", "1");
	EXPECT_JSON("/placement/processes/3/started", "true");
	EXPECT_JSON("/placement/processes/3/policy",
		    "{'mode':'default','nodes':null}");
	EXPECT_JSON(
		"/placement/processes/3/cpu_time",
		"[{'cpu_node':0,'seconds':2.000000000},{'cpu_node':1,'seconds':1.000000000}]");
	EXPECT_JSON("/placement/processes/3/threads",
		    "[{'cpu_node':0,'count':1}]");
	EXPECT_JSON("/placement/regions/1/pids", "[20,9,8,7]");
	EXPECT_JSON("/placement/regions/1/memory/0/bytes", "102");
	EXPECT_JSON("/placement/regions/1/memory_at_start/0/bytes", "10");
	EXPECT_JSON("/placement/regions/1/samples/0/count", "30");
	EXPECT_JSON("/placement/regions/1/samples/0/pages", "9");
	EXPECT_JSON("/placement/devices/0/irqs/0/count", "6");
	EXPECT_JSON("/placement/devices/0/pids", "[9,8,7]");

	RUN("report --json --time 8,10");
	EXPECT_JSON("/placement/events/stalls", "6");
	EXPECT_JSON("/placement/processes/2/started", "false");
}

CASE(unmapped_memory_goes_and_unread_memory_stays)
{
	struct tape tape;

	tape_start(&tape, m, "memnode.data");
	for (uint64_t i = 1; i <= 3; i++) {
		struct placement *p = begin(m);

		add_process(p, 1, 0, 1);
		add_region(p, REGION_PRIVATE, 0x1000 * i, 1, i);
		add_process(p, 2, 0, 1)->detailed = i == 1;
		if (i == 1)
			add_region(p, REGION_PRIVATE, 0x1000, 2, 50);
		tape_interval(&tape);
	}
	tape_finish(&tape);

	RUN("report --json");
	EXPECT_JSON("/placement/processes/0/memory/0/bytes", "3");
	EXPECT_JSON("/placement/processes/1/memory/0/bytes", "50");
	EXPECT_JSON("/placement/regions/2", "absent");
}

CASE(a_scope_narrows_processes_regions_and_samples)
{
	struct tape tape;

	tape_start(&tape, m, "memnode.data");
	for (int i = 0; i < 2; i++) {
		struct placement *p = begin(m);
		struct memory_region *shared;

		add_process(p, 1, 1, 1)->cgroup = i ? NULL : TEXT("/db");
		add_process(p, 2, 1, 3);
		add_process(p, 3, 0, 1);
		add_region(p, REGION_PRIVATE, 0x1000, 2, 1);
		shared = add_region(p, REGION_SHARED, 5, 1, 64);
		pids_add(&shared->users, &shared->nr_users, 2);
		pids_add(&shared->users, &shared->nr_users, 3);
		add_use(shared, 0, 50, 5);
		add_use(shared, 1, 200, 5);
		add_device(p, 2, 1000);
		p->devices->irqs->managed = false;
		add_node(p, 1, 0)->nr_cpus = 2;
		tape_interval(&tape);
	}
	tape_finish(&tape);

	for (int i = 0; i < 2; i++) {
		RUN(i ? "report --json -p 1" : "report --json -G /db");
		EXPECT_JSON("/placement/total/process_count", "1");
		EXPECT_JSON("/placement/samples/count", "200");
		EXPECT_JSON("/placement/regions/0/pids", "[1]");
		EXPECT_JSON("/placement/regions/0/estimated", "true");
		EXPECT_JSON(
			"/placement/regions/0/samples",
			"[{'cpu_node':1,'home':0,'code':false,'count':100,'pages':5,'uncached':0}]");
		EXPECT_JSON("/placement/regions/1", "absent");
		EXPECT_JSON("/placement/devices/0/pids", "[]");
	}
	/* The device's interrupts are astray, which does not concern process 1. */
	EXPECT_FALSE(strstr(json_at(m, "/findings"), "remote_device"));
	RUN("report --json");
	EXPECT_TRUE(strstr(json_at(m, "/findings"), "remote_device"));

	RUN("report --json -p 4");
	EXPECT_JSON("/placement/total", "null");
	RUN("report --json -t 1");
	EXPECT_TRUE(strstr(json_at(m, "/placement/unavailable"), "use -p"));
}

CASE(what_does_not_change_takes_no_room)
{
	struct tape tape;
	long sizes[3];

	tape_start(&tape, m, "memnode.data");
	for (int i = 0; i < 3; i++) {
		struct placement *p = begin(m);
		long before = ftell(tape.writer.stream);

		for (pid_t pid = 1 + i; pid < 1000; pid++) {
			add_process(p, pid, 0, pid == 500 ? i : 0);
			add_region(p, REGION_PRIVATE,
				   (uint32_t)hash_mix(0, pid), pid, 4096);
		}
		tape_interval(&tape);
		sizes[i] = ftell(tape.writer.stream) - before;
	}
	tape_finish(&tape);
	EXPECT_GT(sizes[0], 10000);
	EXPECT_LT(sizes[2], 300);
}

CASE(very_many_short_processes_take_bounded_memory)
{
	enum {
		INTERVALS = 100,
		EACH = 1000
	};
	struct placement_sum sum = { .scope = &whole_system };
	struct placement *p;

	for (pid_t i = 0; i < INTERVALS; i++) {
		p = xzalloc(1, sizeof(*p));
		add_process(p, 1, 0, 0);
		for (pid_t pid = 2 + i * EACH; p->nr_processes <= EACH; pid++) {
			add_process(p, pid, 0, pid == 5 ? 2 : 1)->exited = true;
			add_region(p, REGION_PRIVATE, 0x1000, pid, 1);
		}
		placement_sum_add(&sum, p);
		placement_free(p);
		ASSERT_LT(sum.placement->nr_processes,
			  4 * MAX_MERGED_PROCESSES);
	}
	p = placement_sum_finish(&sum);
	EXPECT_EQ(MAX_MERGED_PROCESSES, p->nr_processes);
	EXPECT_EQ(MAX_MERGED_PROCESSES, p->nr_regions);
	EXPECT_EQ(INTERVALS * EACH + 1, p->nr_processes + p->processes_omitted);
	EXPECT_TRUE(placement_process(p, 5));
	placement_free(p);
	placement_sum_free(&sum);
}

/* A record with one length-delimited field. */
static void put_bytes(struct tape *tape, uint32_t kind, uint32_t tag,
		      const void *bytes, size_t size)
{
	struct buffer fields = {};

	wire_put_number(&fields, 16, 1);
	wire_put_bytes(&fields, tag, bytes, size);
	wire_put_bytes(&tape->writer.encoder.records, kind, fields.bytes,
		       fields.size);
	buffer_free(&fields);
}

#define FORGE_ITEMS(statement) FORGE(PUT(RECORD_PLACEMENT, 14, 1); statement)

CASE(records_that_make_no_sense_are_refused)
{
	FORGE(PUT(RECORD_PROCESS, 16, 1));
	EXPECT_REFUSAL(1, "report", "bad process record");
	FORGE_ITEMS(PUT(RECORD_PLACEMENT, 14, 1));
	EXPECT_REFUSAL(1, "report", "bad placement record");
	FORGE_ITEMS(PUT(RECORD_NODE_STATE, 16, MAX_NODES));
	EXPECT_REFUSAL(1, "report", "bad node state record");
	FORGE_ITEMS(PUT(RECORD_NODE_STATE, 16, 1);
		    PUT(RECORD_NODE_STATE, 16, 1));
	EXPECT_REFUSAL(1, "report", "bad node state record");
	FORGE_ITEMS(PUT(RECORD_PROCESS, 16, 2); PUT(RECORD_PROCESS, 16, 1));
	EXPECT_REFUSAL(1, "report", "bad process record");
	/* A base that is not there, text as a number, and a spread out of order. */
	FORGE_ITEMS(PUT(RECORD_PROCESS, 16, 1, 1, 1));
	EXPECT_REFUSAL(1, "report", "bad process record");
	FORGE_ITEMS(PUT(RECORD_PROCESS, 16, 1, 18, 1));
	EXPECT_REFUSAL(1, "report", "bad process record");
	FORGE_ITEMS(put_bytes(&tape, RECORD_PROCESS, 8, "\2\1\1\1", 4));
	EXPECT_REFUSAL(1, "report", "bad process record");
	FORGE_ITEMS(PUT(RECORD_MEMORY, 16, REGION_PRIVATE));
	EXPECT_REFUSAL(1, "report", "bad memory record");
	FORGE_ITEMS(PUT(RECORD_DEVICE, 3, DEVICE_BLOCK));
	EXPECT_REFUSAL(1, "report", "bad device record");
}

CASE(what_a_later_release_adds_is_passed_over)
{
	FORGE_ITEMS({
		PUT(RECORD_PROCESS, 16, 1, 26, 99, 63, 1, 999, 1);
		PUT(RECORD_MEMORY, 16, 99);
		PUT(RECORD_DEVICE, 3, 99);
	});
	RUN("report --json");
	EXPECT_JSON("/placement/processes/0/policy", "null");
	EXPECT_JSON("/placement/regions", "[]");
	EXPECT_JSON("/placement/devices", "[]");
}

CASE(a_placement_has_limits)
{
	static const char filler[1 << 20];
	struct buffer uses = {};

	FORGE_ITEMS(put_bytes(&tape, RECORD_PROCESS, 18, filler,
			      MAX_PLACEMENT_TEXT + 1));
	EXPECT_REFUSAL(1, "report", "limit of 8,191 bytes");

	for (size_t i = 0; i < MAX_PLACEMENT_ITEMS; i++)
		wire_put_bytes(&uses, 1, NULL, 0);
	FORGE_ITEMS(put_bytes(&tape, RECORD_MEMORY, 11, uses.bytes, uses.size));
	EXPECT_REFUSAL(1, "report", "limit of 524,288 items");
	buffer_free(&uses);

	/* What a record takes from its base counts too. */
	FORGE_ITEMS({
		put_bytes(&tape, RECORD_MEMORY, 63, filler, sizeof(filler));
		tape_interval(&tape);
		PUT(RECORD_PLACEMENT, 14, 1);
		for (int i = 0; i < 16; i++)
			PUT(RECORD_MEMORY, 1, 1);
	});
	EXPECT_REFUSAL(1, "report", "limit of 16 MiB in a placement");
}

TEST_HARNESS_MAIN
