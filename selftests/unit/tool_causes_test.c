// SPDX-License-Identifier: GPL-2.0
/* Each cause, its healthy twin and its cures, on made-up placements. */
#include <json.h>

#include "tool/harness.h"
#include "tool/placements.h"
#include "util/text.h"

#define POOL(node)                            \
	"/sys/devices/system/node/node" #node \
	"/hugepages/hugepages-2048kB/nr_hugepages"

/* The kinds of all findings, and the fix of the first. */
#define EXPECT_CAUSE(kinds, fix)                    \
	do {                                        \
		EXPECT_KINDS("", kinds);            \
		EXPECT_STREQ(fix, first(m, "fix")); \
	} while (0)

#define EXPECT_HEALTHY() EXPECT_KINDS("", "")

#define EXPECT_IN(member, words)                         \
	EXPECT_NE(NULL, strstr(first(m, member), words)) \
	TH_LOG("no '%s' in: %s", words, first(m, member))

#define NO_FIX "null"

/* A member of the last JSON's first finding. */
static const char *first(struct machine *m, const char *member)
{
	struct json_object *part = NULL;

	json_pointer_getf(m->json, &part, "/findings/0/%s", member);
	return json_object_get_string(part) ?: "null";
}

static void server_on_two_nodes(struct machine *m, enum region_kind kind)
{
	place(m, 2);
	add_server(m, kind, 1, 0);
}

static void forget_samples(struct machine *m)
{
	for_each_item(region, PLACED->regions, PLACED->nr_regions) {
		free(region->uses);
		region->uses = NULL;
		region->nr_uses = 0;
	}
}

static void stop_sampling(struct machine *m)
{
	forget_samples(m);
	PLACED->sampled = false;
	PLACED->timed = false;
	PLACED->samples = 0;
	for_each_item(process, PLACED->processes, PLACED->nr_processes)
		process->samples = process->addressed = 0;
}

static void keep_busy(struct node_state *node)
{
	node->busy_time = number_value(node->nr_cpus * WINDOW);
}

static void confine(struct process_state *process, const char *cpu_nodes)
{
	process->cpuset = (struct cpuset){ "0", cpu_nodes, "/cg/job", "0-1",
					   .migrates = true };
}

static void add_pool(struct node_state *node, uint64_t pages, uint64_t unused)
{
	*array_push(node->pools, node->nr_pools) =
		(struct huge_pool){ 2 * MIB, pages, .free_pages = unused };
}

/* PID runs on node 1, and has read() a file that is cached on node 0. */
static void reader_on_two_nodes(struct machine *m)
{
	server_on_two_nodes(m, REGION_FILE);
	spread_free(&REGION(0)->bytes);
	REGION(0)->mapped = false;
	REGION(0)->evictable = true;
	REGION(0)->handle = REGION(0)->name;
	REGION(0)->size = number_value(512 * MIB);
	NODE(0)->memory[MEMORY_CACHE] = number_value(8 * GIB);
}

#define EVICT \
	"sync '/data/a b' && dd if='/data/a b' iflag=nocache count=0 status=none"

static struct device_state *add_device(struct machine *m, const char *name,
				       int node)
{
	struct device_state *device = array_push(PLACED->devices,
						 PLACED->nr_devices);

	*device = (struct device_state){ DEVICE_NETWORK, name, node,
					 .bytes = 100 * MIB,
					 .operations = 100000 };
	pids_add(&device->users, &device->nr_users, PID);
	return device;
}

static void count(struct machine *m, enum vm_event event, uint64_t number)
{
	PLACED->events[event] = number_value(number);
}

CASE(left_behind_and_its_cost)
{
	server_on_two_nodes(m, REGION_PRIVATE);
	EXPECT_CAUSE("left_behind", "migratepages 100 0 1");
	EXPECT_IN(
		"text",
		"db (100) runs on node 1. 512 MiB of its heap lies on node 0, where nothing holds it");
	EXPECT_JSON("/findings/0/pid", "100");
	EXPECT_JSON("/findings/0/cgroup", "'/job'");
	EXPECT_JSON("/findings/0/cpu_share", "31.00");
	EXPECT_JSON("/findings/0/gain_at_most", "16.24");

	/* Counters sample accesses, which say nothing of time. */
	PLACED->timed = false;
	EXPECT_KINDS("", "left_behind");
	EXPECT_JSON("/findings/0/cpu_share", "null");
	EXPECT_JSON("/findings/0/gain_at_most", "null");
}

CASE(cold_cached_or_interleaved_memory_is_healthy)
{
	server_on_two_nodes(m, REGION_PRIVATE);
	REGION(0)->uses[0].uncached = 10;
	EXPECT_HEALTHY();
	forget_samples(m);
	EXPECT_HEALTHY();

	server_on_two_nodes(m, REGION_PRIVATE);
	REGION(0)->policy = (struct policy){ POLICY_INTERLEAVE, "0-1" };
	EXPECT_HEALTHY();
}

CASE(hedged_where_samples_cannot_tell)
{
	server_on_two_nodes(m, REGION_PRIVATE);
	forget_samples(m);
	PROCESS(PID)->unaddressed = PROCESS_SAMPLES / 2;
	EXPECT_CAUSE("left_behind?", "migratepages 100 0 1");
	EXPECT_IN("text", "Too many of its samples had no address");

	PROCESS(PID)->samples = 3;
	EXPECT_KINDS("", "left_behind?");
	EXPECT_IN("text", "too idle");

	stop_sampling(m);
	EXPECT_KINDS("", "left_behind?");
	EXPECT_IN("text", "not sampled");
	EXPECT_JSON("/findings/0/cpu_share", "null");

	/* Nobody asked about the system's sleepers. */
	m->facts.scoped = false;
	spread_free(&PROCESS(PID)->ran_on);
	EXPECT_HEALTHY();
}

CASE(lost_addresses_are_no_clean_bill)
{
	place(m, 2);
	add_server(m, REGION_PRIVATE, 0, 0);
	machine_diagnosis(m);
	EXPECT_TEXT("Nothing stands out");
	PROCESS(PID)->unaddressed = PROCESS_SAMPLES / 2;
	machine_diagnosis(m);
	EXPECT_TEXT("Too many samples had no address");
	EXPECT_FALSE(text_has(m, "Nothing stands out"));
}

CASE(the_cheaper_direction)
{
	server_on_two_nodes(m, REGION_PRIVATE);
	spread_add(&REGION(0)->bytes, 0, 8 * GIB);
	EXPECT_CAUSE("left_behind", "taskset -a -p -c 0-7 100");
	spread_add(&REGION(0)->bytes, 1, GIB);
	EXPECT_CAUSE("left_behind",
		     "taskset -a -p -c 0-7 100 && migratepages 100 1 0");

	/* Somebody chose its CPUs. */
	PROCESS(PID)->may_run = "1";
	EXPECT_CAUSE("left_behind", "migratepages 100 0 1");
	PROCESS(PID)->may_run = "0-1";
	keep_busy(NODE(0));
	EXPECT_CAUSE("left_behind", "migratepages 100 0 1");
}

CASE(obstacles)
{
	server_on_two_nodes(m, REGION_PRIVATE);
	fill_node(NODE(1), MEMORY_ANONYMOUS);
	NODE(1)->spilled = number_value(0);
	EXPECT_CAUSE("left_behind", "taskset -a -p -c 0-7 100");
	keep_busy(NODE(0));
	EXPECT_CAUSE("left_behind", NO_FIX);
	EXPECT_IN("advice", "no room");

	NODE(0)->busy_time = number_value(0);
	PROCESS(PID)->cpuset.cpu_nodes = "1";
	EXPECT_CAUSE("left_behind", NO_FIX);

	server_on_two_nodes(m, REGION_PRIVATE);
	PROCESS(PID)->exited = true;
	EXPECT_CAUSE("left_behind", NO_FIX);
	EXPECT_IN("advice", "it has exited");
}

/* Another program on node 0 uses a segment there, which migratepages would take. */
CASE(memory_that_others_use_at_home_stays)
{
	server_on_two_nodes(m, REGION_PRIVATE);
	add_process(m, 200, 200, 0);
	add_use(add_region(m, PID, REGION_SHARED, 0, 400 * MIB), 0, 0, 900);
	pids_add(&REGION(1)->users, &REGION(1)->nr_users, 200);
	keep_busy(NODE(0));
	EXPECT_CAUSE("left_behind", NO_FIX);
	EXPECT_IN("advice", "others use that memory");

	stop_sampling(m);
	EXPECT_KINDS("", "left_behind? first_touch?");
	EXPECT_STREQ(NO_FIX, first(m, "fix"));
}

CASE(a_family_is_one_finding_and_one_fix)
{
	server_on_two_nodes(m, REGION_SHARED);
	add_process(m, 101, PID, 1);
	add_use(add_region(m, 101, REGION_PRIVATE, 0, 64 * MIB), 1, 0, 300);
	add_use(add_region(m, 101, REGION_FILE, 0, 64 * MIB), 1, 0, 300);
	EXPECT_CAUSE("left_behind",
		     "for p in 100 101; do migratepages $p 0 1; done");
	EXPECT_IN("text", "of its shared memory lies");

	for (pid_t pid = 102; pid < 120; pid++)
		add_process(m, pid, PID, 1);
	EXPECT_CAUSE(
		"left_behind",
		"for p in 100 $(pgrep -P 100); do migratepages $p 0 1; done");

	/* pgrep would miss a grandchild. */
	PROCESS(119)->parent = 118;
	EXPECT_KINDS("", "left_behind");
	EXPECT_IN("fix", " 118 119; do");
}

CASE(left_behind_on_several_nodes)
{
	place(m, 4);
	add_server(m, REGION_PRIVATE, 1, 0);
	spread_add(&REGION(0)->bytes, 3, 100 * MIB);
	EXPECT_CAUSE("left_behind", "migratepages 100 0,3 1");
}

CASE(balancing_that_converges)
{
	server_on_two_nodes(m, REGION_PRIVATE);
	PLACED->settings.numa_balancing = number_value(1);
	EXPECT_KINDS("", "left_behind");
	EXPECT_IN("text", "is on, but is not moving it");

	spread_add(&REGION(0)->bytes_at_start, 0, 640 * MIB);
	count(m, VM_BALANCED, 32768);
	count(m, VM_HINTING_FAULTS, 40000);
	EXPECT_CAUSE("left_behind", "migratepages 100 0 1");
	EXPECT_IN("text", "just moved 128 MiB, and at that rate needs 9 more");
	EXPECT_IN("advice", "Move the rest to node 1, or wait");
	EXPECT_JSON("/placement/balancing", "'converging'");
}

CASE(bound_away_by_a_cpuset)
{
	server_on_two_nodes(m, REGION_PRIVATE);
	confine(PROCESS(PID), "1");
	EXPECT_CAUSE("bound_away", "echo 1 > '/cg/job/cpuset.mems'");

	/* As in cgroup v1. */
	PROCESS(PID)->cpuset.migrates = false;
	EXPECT_CAUSE("bound_away",
		     "echo 1 > '/cg/job/cpuset.mems' && migratepages 100 0 1");

	confine(PROCESS(PID), "1");
	PROCESS(PID)->cpuset.parent_mems = "0";
	EXPECT_CAUSE("bound_away", NO_FIX);
	EXPECT_IN("advice", "a cpuset forbids");
	PROCESS(PID)->cpuset.cpu_nodes = "0-1";
	EXPECT_CAUSE("bound_away", "taskset -a -p -c 0-7 100");
}

#define WIDEN_AND_MOVE \
	"echo 0-1 > '/cg/job/cpuset.mems' && migratepages 100 0 1"

CASE(a_cpuset_keeps_the_nodes_that_others_need)
{
	server_on_two_nodes(m, REGION_PRIVATE);
	confine(PROCESS(PID), "0-1");
	EXPECT_CAUSE("bound_away", WIDEN_AND_MOVE);

	/* Its own cgroup has the CPUs, and one above it the memory. */
	confine(PROCESS(PID), "1");
	PROCESS(PID)->cgroup = "/job/one";
	EXPECT_CAUSE("bound_away", WIDEN_AND_MOVE);

	/* The cgroup's other member would not fit. */
	PROCESS(PID)->cgroup = "/job";
	confine(add_process(m, 200, 200, 1), "1");
	PROCESS(200)->resident = 50 * GIB;
	EXPECT_CAUSE("bound_away", WIDEN_AND_MOVE);
}

CASE(bound_away_by_a_policy)
{
	server_on_two_nodes(m, REGION_PRIVATE);
	REGION(0)->policy = (struct policy){ POLICY_PREFER, "0" };
	EXPECT_CAUSE("bound_away", "taskset -a -p -c 0-7 100");
	EXPECT_IN("text", "policy is prefer:0");
	keep_busy(NODE(0));
	EXPECT_CAUSE("bound_away", "migratepages 100 0 1");
	EXPECT_IN("advice", "New pages will still follow the policy");
}

CASE(threads_on_many_nodes_are_not_bound_away)
{
	place(m, 8);
	add_server(m, REGION_PRIVATE, 1, 7);
	run_on(PROCESS(PID), 0, 7);
	EXPECT_HEALTHY();

	run_on(PROCESS(PID), 0, 6);
	PROCESS(PID)->cpuset.mems = "7";
	EXPECT_KINDS("", "bound_away");
	EXPECT_IN("text", "runs on nodes 0-6.");
}

CASE(a_memoryless_node_has_only_near_and_far)
{
	place(m, 4);
	NODE(3)->total = number_value(0);
	add_server(m, REGION_PRIVATE, 3, 1);
	EXPECT_HEALTHY();

	NODE(3)->distances.shares[2].amount = 12;
	EXPECT_CAUSE("left_behind", "migratepages 100 1 2");

	/* Both nodes' CPUs have the same local memory. */
	run_on(PROCESS(PID), 2, 3);
	EXPECT_CAUSE("left_behind", "migratepages 100 1 2");
}

CASE(node_full_after_the_fact)
{
	server_on_two_nodes(m, REGION_PRIVATE);
	fill_node(NODE(1), MEMORY_CACHE);
	EXPECT_CAUSE("node_full", "migratepages 100 0 1");
	EXPECT_IN("text", "node 1 is full, with 60.0 GiB of page cache");

	/* It is the server itself that does not fit. */
	spread_add(&REGION(0)->bytes, 1, 60 * GIB);
	EXPECT_HEALTHY();

	place(m, 2);
	fill_node(NODE(1), MEMORY_CACHE);
	add_server(m, REGION_PRIVATE, 1, 1);
	EXPECT_HEALTHY();
}

CASE(remote_file_that_is_mapped)
{
	server_on_two_nodes(m, REGION_FILE);
	EXPECT_CAUSE("remote_file", "migratepages 100 0 1");
	EXPECT_JSON("/findings/0/path", "'/data/a b'");

	REGION(0)->uses[0].is_code = true;
	REGION(0)->uses[0].samples = REGION(0)->uses[0].uncached = 1000;
	EXPECT_KINDS("", "remote_file");
	EXPECT_IN("text", "the code of /data/a b");
	REGION(0)->uses[0].uncached = 0;
	EXPECT_HEALTHY();

	/* It has readers on both nodes. */
	server_on_two_nodes(m, REGION_FILE);
	add_use(REGION(0), 0, 0, 620);
	EXPECT_HEALTHY();
}

/* A database's binary, which another node has cached, and a build's compiler. */
CASE(a_program_is_not_blamed_for_its_constants_or_a_part_of_its_code)
{
	struct region_use *code;

	server_on_two_nodes(m, REGION_FILE);
	REGION(0)->uses[0].samples = REGION(0)->uses[0].uncached = 40;
	EXPECT_KINDS("", "remote_file");
	code = region_use_of(REGION(0), 1, 0, true);
	code->samples = PROCESS_SAMPLES * 9 / 10;
	code->uncached = PROCESS_SAMPLES / 4;
	EXPECT_HEALTHY();

	code->uncached = PROCESS_SAMPLES / 2;
	EXPECT_KINDS("", "remote_file");
	EXPECT_JSON("/findings/0/gain_at_most", "26.19");
	add_process(m, PID + 1, PID + 1, 1);
	PROCESS(PID)->parent = PID + 1;
	PROCESS(PID)->started = true;
	EXPECT_HEALTHY();
}

/* After "start", the rows of read() know who brought the pages in. */
CASE(the_rows_of_a_remote_file_are_no_first_touch)
{
	reader_on_two_nodes(m);
	m->facts.sampling.source = MEMNODE_SOURCE_TIMER;
	m->facts.sampling.frequency = 1000;
	SAMPLES(m, 620, 1, U32(HOME, 0), U32(ALLOC_NODE, 0),
		U32(FLAGS, MEMNODE_ACCESS_F_KERNEL_MEMORY),
		U64(ORIGIN, machine_site(m, "page_cache_ra_unbounded")));
	EXPECT_KINDS("", "remote_file");
	REGION(0)->nr_uses = 0;
	EXPECT_KINDS("", "first_touch");
}

CASE(text_says_what_the_placement_lacks)
{
	server_on_two_nodes(m, REGION_PRIVATE);
	PLACED->samples_dropped = 1234;
	PLACED->processes_omitted = 3;
	machine_text(m, "", 80);
	EXPECT_TEXT("1,234 samples were dropped, and are in no cause's share.");
	EXPECT_TEXT("MEMORY leaves out 3 processes that were not read.");
}

CASE(remote_file_that_is_read)
{
	reader_on_two_nodes(m);
	EXPECT_CAUSE("remote_file", EVICT);
	REGION(0)->evictable = false;
	EXPECT_CAUSE("remote_file", "taskset -a -p -c 0-7 100");
	keep_busy(NODE(0));
	EXPECT_CAUSE("remote_file", NO_FIX);
	EXPECT_IN("advice", "cannot be dropped");
}

CASE(a_file_is_evicted_only_if_it_would_come_back_nearer)
{
	reader_on_two_nodes(m);
	fill_node(NODE(1), MEMORY_ANONYMOUS);
	EXPECT_CAUSE("remote_file", "taskset -a -p -c 0-7 100");

	/* What it reads is cached by its policy. */
	reader_on_two_nodes(m);
	REGION(0)->policy = (struct policy){ POLICY_BIND, "0" };
	keep_busy(NODE(0));
	EXPECT_CAUSE("bound_away", NO_FIX);

	reader_on_two_nodes(m);
	confine(PROCESS(PID), "1");
	EXPECT_CAUSE("bound_away", "echo 1 > '/cg/job/cpuset.mems' && " EVICT);
}

CASE(the_size_of_a_file_that_is_read)
{
	reader_on_two_nodes(m);
	REGION(0)->size = number_value(1000 * GIB);
	EXPECT_CAUSE("remote_file", EVICT);
	EXPECT_IN("text", "About 8.0 GiB of the file");

	/* It was not found, but the samples show so many of its pages. */
	reader_on_two_nodes(m);
	REGION(0)->name = REGION(0)->handle = NULL;
	REGION(0)->size = (struct value){};
	add_use(REGION(0), 1, 0, 1500);
	EXPECT_KINDS("", "remote_file");
	EXPECT_IN("text", "the file with inode 1");
}

CASE(hugetlb_pool)
{
	server_on_two_nodes(m, REGION_SHARED);
	REGION(0)->hugetlb_size = 2 * MIB;
	add_pool(NODE(0), 300, 44);
	add_pool(NODE(1), 10, 6);
	EXPECT_CAUSE(
		"hugetlb_pool",
		"echo 260 > " POOL(
			1) " && migratepages 100 0 1 && echo 50 > " POOL(0));

	fill_node(NODE(1), MEMORY_ANONYMOUS);
	EXPECT_CAUSE("hugetlb_pool", "taskset -a -p -c 0-7 100");

	/* The pool is not what keeps it away. */
	NODE(1)->spilled = number_value(0);
	NODE(1)->pools[0].pages = NODE(1)->pools[0].free_pages = 256;
	EXPECT_CAUSE("left_behind", "migratepages 100 0 1");
}

static void server_on_both_nodes(struct machine *m)
{
	server_on_two_nodes(m, REGION_PRIVATE);
	run_on(PROCESS(PID), 0, 1);
	add_use(REGION(0), 0, 0, 620);
}

CASE(huge_page_sharing)
{
	server_on_both_nodes(m);
	REGION(0)->sharing = (struct huge_sharing){ 620, 40, 500 };
	EXPECT_CAUSE("huge_page_sharing", NO_FIX);
	EXPECT_IN("advice", "MADV_NOHUGEPAGE");

	/* It has no cure, so it does not cure a sibling either. */
	add_process(m, 101, PID, 0);
	add_use(add_region(m, 101, REGION_PRIVATE, 1, 64 * MIB), 0, 1, 300);
	EXPECT_KINDS("", "huge_page_sharing left_behind");

	server_on_both_nodes(m);
	REGION(0)->sharing = (struct huge_sharing){ 620, 480, 500 };
	EXPECT_HEALTHY();
}

CASE(thread_hopping)
{
	server_on_both_nodes(m);
	EXPECT_HEALTHY();
	PROCESS(PID)->hopping_time = WINDOW;
	PROCESS(PID)->node_changes = 12;
	EXPECT_CAUSE("thread_hopping", "taskset -a -p -c 0-7 100");

	keep_busy(NODE(0));
	EXPECT_CAUSE("thread_hopping", NO_FIX);
	EXPECT_IN("advice", "too few idle CPUs");
	PROCESS(PID)->affinity_changes = 12;
	EXPECT_CAUSE("thread_hopping", NO_FIX);
	EXPECT_IN("advice", "keeps changing the threads' CPU affinity");

	REGION(0)->policy = (struct policy){ POLICY_INTERLEAVE, "0-1" };
	EXPECT_HEALTHY();
}

CASE(a_policy_elsewhere_keeps_the_threads)
{
	server_on_both_nodes(m);
	PROCESS(PID)->hopping_time = WINDOW;
	PROCESS(PID)->node_changes = 12;
	add_region(m, PID, REGION_PRIVATE, 1, 64 * MIB)->policy =
		(struct policy){ POLICY_BIND, "1" };
	EXPECT_CAUSE("thread_hopping", NO_FIX);
	EXPECT_IN("advice", "a policy or a pool holds");
}

CASE(first_touch_without_samples)
{
	server_on_both_nodes(m);
	stop_sampling(m);
	EXPECT_CAUSE("first_touch?", NO_FIX);
	spread_add(&REGION(0)->bytes, 1, 512 * MIB);
	EXPECT_HEALTHY();
}

static void server_on_a_tier(struct machine *m, uint64_t tier)
{
	place(m, 2);
	add_node(m, 2, 0)->tier = number_value(tier);
	NODE(0)->tier = NODE(1)->tier = number_value(4);
	add_server(m, REGION_PRIVATE, 0, 2);
}

CASE(slow_tier)
{
	server_on_a_tier(m, 22);
	NODE(0)->latency = number_value(100);
	NODE(2)->latency = number_value(400);
	EXPECT_CAUSE("slow_tier", "migratepages 100 2 0");
	EXPECT_IN("text", "400 ns against 100");
	EXPECT_JSON("/findings/0/gain_at_most", "23.25");

	fill_node(NODE(0), MEMORY_ANONYMOUS);
	EXPECT_CAUSE("slow_tier", NO_FIX);
	PLACED->settings.demotion = number_value(1);
	EXPECT_CAUSE("slow_tier", "sysctl -w kernel.numa_balancing=2");

	forget_samples(m);
	EXPECT_HEALTHY();
	server_on_a_tier(m, 1);
	EXPECT_HEALTHY();
}

CASE(threads_leave_faster_memory_where_it_is)
{
	server_on_a_tier(m, 1);
	add_use(add_region(m, PID, REGION_PRIVATE, 1, 8 * GIB), 0, 1, 300);
	EXPECT_CAUSE("left_behind", "taskset -a -p -c 8-15 100");
}

/* PID is bound to node 0, which is full. */
static void starved_server(struct machine *m)
{
	place(m, 2);
	add_server(m, REGION_PRIVATE, 0, 0);
	fill_node(NODE(0), MEMORY_ANONYMOUS);
	PROCESS(PID)->policy = (struct policy){ POLICY_BIND, "0" };
	count(m, VM_RECLAIMED, 5000);
	count(m, VM_SWAPPED_OUT, 5000);
}

CASE(node_starved_by_a_policy)
{
	starved_server(m);
	EXPECT_CAUSE("node_starved", NO_FIX);
	EXPECT_IN("text", "swapped out 19.5 MiB");
	EXPECT_IN("advice", "--preferred=0");

	add_pool(NODE(0), 4000, 3000);
	add_pool(NODE(1), 0, 0);
	EXPECT_CAUSE("node_starved",
		     "echo 3000 > " POOL(1) " && echo 1000 > " POOL(0));
	/* Node 1 has room for only 20,352 of these. */
	NODE(0)->pools[0].pages = NODE(0)->pools[0].free_pages = 30000;
	EXPECT_CAUSE("node_starved",
		     "echo 10176 > " POOL(1) " && echo 19824 > " POOL(0));
	NODE(0)->pools[0].reserved_pages = 30000;
	EXPECT_CAUSE("node_starved", NO_FIX);

	/* The whole machine is short of memory. */
	fill_node(NODE(1), MEMORY_ANONYMOUS);
	EXPECT_HEALTHY();

	/* A cgroup swaps at its limit. */
	starved_server(m);
	count(m, VM_RECLAIMED, 0);
	EXPECT_HEALTHY();
}

CASE(node_starved_by_a_cpuset_kills)
{
	place(m, 2);
	confine(add_process(m, PID, PID, 1), "1");
	PROCESS(PID)->exited = true;
	count(m, VM_OOM_KILLS, 1);
	EXPECT_HEALTHY();
	count(m, VM_STALLS, 9);
	EXPECT_CAUSE("node_starved", "echo 0-1 > '/cg/job/cpuset.mems'");
	EXPECT_IN("text", "killed 1 process for");
}

CASE(node_starved_by_zone_reclaim)
{
	starved_server(m);
	PROCESS(PID)->policy = (struct policy){};
	count(m, VM_SWAPPED_OUT, 0);
	EXPECT_HEALTHY();
	PLACED->settings.zone_reclaim_mode = number_value(1);
	EXPECT_CAUSE("node_starved", "sysctl -w vm.zone_reclaim_mode=0");

	/* Some bystander's binding is not why the node reclaims. */
	add_process(m, 200, 200, 0)->policy = (struct policy){ POLICY_BIND,
							       "0" };
	EXPECT_CAUSE("node_starved", "sysctl -w vm.zone_reclaim_mode=0");
}

CASE(starvation_comes_first_and_once)
{
	starved_server(m);
	ROW(m, ALLOC, SLAB, .count = 90000);
	ROW(m, FREE, SLAB, .other = 1, .count = 90000);
	EXPECT_KINDS("", "node_starved slab_handoff");

	server_on_two_nodes(m, REGION_PRIVATE);
	confine(PROCESS(PID), "1");
	fill_node(NODE(0), MEMORY_ANONYMOUS);
	count(m, VM_RECLAIMED, 5000);
	count(m, VM_SWAPPED_OUT, 5000);
	EXPECT_CAUSE("node_starved slab_handoff",
		     "echo 1 > '/cg/job/cpuset.mems'");
}

CASE(a_gpu_is_never_the_node_with_room)
{
	starved_server(m);
	PROCESS(PID)->policy = (struct policy){};
	confine(PROCESS(PID), "0");
	PROCESS(PID)->cpuset.parent_mems = "0-1,250";
	add_node(m, 250, 0)->memory[MEMORY_FREE] = number_value(63 * GIB);
	EXPECT_CAUSE("node_starved", "echo 0-1 > '/cg/job/cpuset.mems'");
	fill_node(NODE(1), MEMORY_ANONYMOUS);
	EXPECT_HEALTHY();
}

CASE(a_gpu_is_never_local_memory)
{
	place(m, 3);
	add_node(m, 250, 0);
	NODE(2)->total = number_value(0);
	NODE(2)->distances.shares[1].amount = 12;
	NODE(2)->distances.shares[3].amount = 11;
	add_server(m, REGION_PRIVATE, 2, 0);
	EXPECT_CAUSE("left_behind", "migratepages 100 0 1");
}

static void scan_in_vain(struct machine *m)
{
	PLACED->settings.numa_balancing = number_value(3);
	PROCESS(PID)->minor_faults = 50000;
	PROCESS(PID)->system_time = WINDOW / 10;
	count(m, VM_HINTING_FAULTS, 50000);
	count(m, VM_LOCAL_HINTING_FAULTS, 50000);
}

CASE(balancing_cost)
{
	place(m, 2);
	add_server(m, REGION_PRIVATE, 0, 0);
	scan_in_vain(m);
	EXPECT_CAUSE("balancing_cost", "sysctl -w kernel.numa_balancing=2");
	EXPECT_JSON("/findings/0/gain_at_most", "10.00");

	/* It has just brought this memory here, and the scans will slow down. */
	PROCESS(PID)->minor_faults = 10000;
	count(m, VM_HINTING_FAULTS, 10000);
	count(m, VM_LOCAL_HINTING_FAULTS, 10000);
	EXPECT_KINDS("", "balancing_cost");
	PROCESS(PID)->balanced = 512 * MIB / 4096;
	EXPECT_HEALTHY();

	count(m, VM_BALANCED, 10000);
	EXPECT_HEALTHY();
	EXPECT_JSON("/placement/balancing", "'helping'");

	server_on_two_nodes(m, REGION_PRIVATE);
	scan_in_vain(m);
	EXPECT_KINDS("", "left_behind");
}

CASE(remote_device)
{
	struct device_state *card;

	place(m, 2);
	add_server(m, REGION_PRIVATE, 1, 1);
	card = add_device(m, "eth0", 1);
	EXPECT_HEALTHY();

	*array_push(card->irqs, card->nr_irqs) =
		(struct device_irq){ 41, .count = 900, .node = 0 };
	spread_add(&card->interrupts, 0, 900);
	EXPECT_CAUSE(
		"remote_device",
		"for i in 41; do echo 8-15 > /proc/irq/$i/smp_affinity_list; done");
	card->irqs[0].managed = true;
	EXPECT_HEALTHY();

	card->node = 0;
	EXPECT_CAUSE("remote_device",
		     "taskset -a -p -c 0-7 100 && migratepages 100 1 0");
	EXPECT_JSON("/findings/0/device", "'eth0'");
}

CASE(several_devices)
{
	place(m, 2);
	add_server(m, REGION_PRIVATE, 1, 1);
	add_device(m, "eth0", 0);
	add_device(m, "eth1", 0);
	EXPECT_KINDS("", "remote_device");

	/* Moving would only trade one for another. */
	add_device(m, "nvme0n1", 1)->kind = DEVICE_BLOCK;
	EXPECT_CAUSE("remote_device", NO_FIX);
	EXPECT_IN("advice", "a busy device on the node where it runs");
}

CASE(a_device_decides_the_direction)
{
	server_on_two_nodes(m, REGION_PRIVATE);
	add_device(m, "eth0", 0);
	EXPECT_CAUSE("left_behind", "taskset -a -p -c 0-7 100");

	spread_add(&REGION(0)->bytes, 0, 8 * GIB);
	PLACED->devices[0].node = 1;
	EXPECT_CAUSE("left_behind", "migratepages 100 0 1");
}

CASE(diagnose_fits_one_screen)
{
	char name[200];
	size_t lines = 0;

	memset(name, 'x', sizeof(name) - 1);
	name[0] = '/';
	name[sizeof(name) - 1] = '\0';
	place(m, 16);
	m->facts.scoped = false;
	for (int i = 0; i < 8; i++) {
		struct process_state *process = add_process(m, 4000000 + i,
							    4000000 + i, i);

		process->comm = "fifteen-letters";
		process->cgroup = name + i;
		add_use(add_region(m, process->pid, REGION_FILE, 15, 512 * MIB),
			i, 15, 620);
		REGION(i)->name = name;
	}
	for (const char *next = machine_diagnosis(m); *next; next++)
		lines += *next == '\n';
	EXPECT_LT(lines, 40);
	EXPECT_LE(text_widest_line(m), 80);
	EXPECT_TEXT("Fix: migratepages 400000");
	EXPECT_TEXT("5. A file is cached away");
}

/* What follows is a placement as a damaged capture might give it. */

#define PICK(type, ...)                                          \
	({                                                       \
		type const choices[] = { __VA_ARGS__ };          \
		choices[(size_t)random() % ARRAY_SIZE(choices)]; \
	})
#define SOMETIMES (random() % 8 == 0)
#define ANY_NUMBER PICK(uint64_t, 0, 1, 700, 5000, GIB, 64 * GIB, UINT64_MAX)
#define ANY_NODE PICK(int, NO_NODE, 0, 0, 1, 1, 2, MAX_NODES - 1)
#define ANY_LIST \
	PICK(const char *, NULL, "", "0", "1", "0-2", "9999", "$(x)\033")
#define ANY_VALUE (random() % 3 ? number_value(ANY_NUMBER) : (struct value){})
#define ANY_POLICY ((struct policy){ random() % NR_POLICY_MODES, ANY_LIST })
#define DAMAGE(member, value) (SOMETIMES ? (void)((member) = (value)) : (void)0)

static void damage_node(struct node_state *node)
{
	if (random() % 3 == 0)
		fill_node(node, random() % NR_MEMORY_KINDS);
	add_pool(node, ANY_NUMBER, ANY_NUMBER);
	DAMAGE(node->pools[0].page_size, ANY_NUMBER);
	DAMAGE(node->cpus, ANY_LIST);
	DAMAGE(node->nr_cpus, 0);
	DAMAGE(node->total, ANY_VALUE);
	DAMAGE(node->tier, ANY_VALUE);
	DAMAGE(node->latency, ANY_VALUE);
}

static void add_damaged_process(struct machine *m, pid_t pid)
{
	struct process_state *process =
		add_process(m, pid, PICK(pid_t, pid, PID, 0, -1), ANY_NODE);

	spread_add(&process->ran_on, ANY_NODE, SOMETIMES ? ANY_NUMBER : 0);
	DAMAGE(process->comm, NULL);
	DAMAGE(process->cgroup, ANY_LIST);
	DAMAGE(process->exited, true);
	DAMAGE(process->started, true);
	DAMAGE(process->samples, ANY_NUMBER);
	DAMAGE(process->minor_faults, ANY_NUMBER);
	DAMAGE(process->hopping_time, ANY_NUMBER);
	DAMAGE(process->policy, ANY_POLICY);
	DAMAGE(process->cpuset, ((struct cpuset){ ANY_LIST, ANY_LIST, ANY_LIST,
						  ANY_LIST, random() % 2 }));
}

static void add_damaged_region(struct machine *m)
{
	struct memory_region *region = add_region(m, PID + random() % 4,
						  random() % NR_REGION_KINDS,
						  ANY_NODE, ANY_NUMBER);

	while (random() % 3)
		add_use(region, ANY_NODE, ANY_NODE, ANY_NUMBER);
	if (region->nr_uses)
		DAMAGE(region->uses[0].samples, 0);
	DAMAGE(region->name, NULL);
	DAMAGE(region->mapped, false);
	DAMAGE(region->size, ANY_VALUE);
	DAMAGE(region->hugetlb_size, ANY_NUMBER);
	DAMAGE(region->policy, ANY_POLICY);
	DAMAGE(region->sharing, ((struct huge_sharing){ GIB, 0, ANY_NUMBER }));
	region->evictable = true;
	region->handle = region->name;
}

static void place_damaged(struct machine *m)
{
	place(m, 2);
	for_each_item(node, PLACED->nodes, PLACED->nr_nodes)
		damage_node(node);
	for (pid_t pid = PID; pid < PID + 3; pid++)
		add_damaged_process(m, pid);
	while (random() % 4)
		add_damaged_region(m);
	if (SOMETIMES)
		add_device(m, ANY_LIST, ANY_NODE);
	for (enum vm_event event = 0; event < NR_VM_EVENTS; event++)
		PLACED->events[event] = random() % 2 ? ANY_VALUE :
						       number_value(0);
	PLACED->settings.numa_balancing = ANY_VALUE;
	DAMAGE(PLACED->settings.zone_reclaim_mode, ANY_VALUE);
	DAMAGE(PLACED->settings.page_size, ANY_VALUE);
	DAMAGE(PLACED->sampled, false);
	DAMAGE(PLACED->samples, ANY_NUMBER);
}

CASE(damaged_placements_give_sound_reports)
{
	for (unsigned int seed = 1; seed <= 500; seed++) {
		srandom(seed);
		place_damaged(m);
		machine_json(m, "");
		ASSERT_EQ(NULL, strstr(m->output, "(null)"))
		TH_LOG("seed %u: %s", seed, json_at(m, "/findings"));
		machine_diagnosis(m);
		ASSERT_FALSE(strchr(m->output, '\033') || text_has(m, "nan"))
		TH_LOG("seed %u: %s", seed, m->output);
	}
}

/* Whether the shell reads @raw's word as the one argument @raw. */
static bool shell_reads(const char *raw)
{
	char *word = text_shell_word(raw), got[64] = "";
	char *command = xformat("printf '<%%s>' %s", word);
	char *expected = xformat("<%s>", raw);
	FILE *shell = must_exist(popen(command, "r"));
	bool same = fread(got, 1, sizeof(got) - 1, shell) &&
		    !strcmp(got, expected);

	for (const char *next = word; *next; next++)
		same &= *next >= ' ' && *next <= '~';
	same &= !pclose(shell);
	free(expected);
	free(command);
	free(word);
	return same;
}

TEST(any_name_is_one_word_for_the_shell)
{
	static const char special[] =
		"'\"\\$()`;&|<>*?[~#! \t\n\n-%0a\x81\x88\xff";
	static const char *const names[] = { "",	 "0-3,5",   "$(echo a)",
					     "`echo a`", "a\n",	    "\n\n",
					     "'",	 "\xc3\xa9" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		EXPECT_TRUE(shell_reads(names[i])) TH_LOG("name %zu", i);
	}
	for (unsigned int seed = 1; seed <= 200; seed++) {
		char name[12] = "";

		srandom(seed);
		for (size_t i = random() % sizeof(name); i--;)
			name[i] = random() % 4 ?
					  special[random() % strlen(special)] :
					  (char)(1 + random() % 255);
		EXPECT_TRUE(shell_reads(name)) TH_LOG("seed %u", seed);
	}
}

TEST_HARNESS_MAIN
