// SPDX-License-Identifier: GPL-2.0
/* Which tasks' events a hold sees. */
#include <pthread.h>

#include "lib/cgroup.h"
#include "lib/subject.h"
#include "lib/task.h"

/* How many items each allocates, so that a sum tells who was counted. */
enum member {
	LEADER = 1 << 0,
	OLD_THREAD = 1 << 1,
	NEW_THREAD = 1 << 2,
	OLD_CHILD = 1 << 3,
	OLD_GRANDCHILD = 1 << 4,
	NEW_CHILD = 1 << 5,
	DAEMON = 1 << 6,
	OUTSIDER = 1 << 7,

	PROCESS = LEADER | OLD_THREAD | NEW_THREAD,
	FAMILY = OUTSIDER - 1,
};

/* The test, the leader and the three old members. */
#define NR_WAITERS 5

static pthread_barrier_t *barrier;

static void create_barrier(void)
{
	pthread_barrierattr_t shared;

	barrier = mmap(NULL, sizeof(*barrier), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (barrier == MAP_FAILED)
		die("cannot map a barrier: %m");
	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(barrier, &shared, NR_WAITERS);
}

/* The test takes its holds between the two waits. */
static void churn_once_held(long count)
{
	pthread_barrier_wait(barrier);
	pthread_barrier_wait(barrier);
	churn(count);
}

static void *old_thread(void *unused __attribute__((unused)))
{
	churn_once_held(OLD_THREAD);
	return NULL;
}

static void old_child(long count)
{
	pid_t grandchild = spawn(churn_once_held, OLD_GRANDCHILD);

	churn_once_held(count);
	join(grandchild);
}

static void daemonise(long count)
{
	pid_t parent = getpid();

	if (MUST(fork()))
		return;
	MUST(setsid());
	for (uint64_t end = deadline(); getppid() == parent && nap_before(end);)
		;
	churn(count);
}

static void run_daemon(void)
{
	int alive[2];
	char byte;

	MUST(pipe(alive));
	join(spawn(daemonise, DAEMON));
	close(alive[1]);
	MUST(read(alive[0], &byte, 1));
}

static void lead_family(long count)
{
	pid_t child = spawn(old_child, OLD_CHILD);
	pthread_t thread;

	if (pthread_create(&thread, NULL, old_thread, NULL))
		die("cannot start a thread");
	churn_once_held(count);
	pthread_join(thread, NULL);
	join(child);
	run_thread(churn, NEW_THREAD);
	join(spawn(churn, NEW_CHILD));
	run_daemon();
}

static int64_t allocated_at_end(struct session *s)
{
	int64_t count;

	session_next(s);
	count = ITEMS(s, ALLOC, ANY);
	session_end(s);
	return count;
}

#define SCOPED(...) SUBJECT_SESSION(.keys = MEMNODE_KEY_SITE, __VA_ARGS__)

TEST_F(tracked, process_thread_and_descendants)
{
	struct session *family, *process, *thread, *all;
	pid_t leader;

	create_barrier();
	leader = spawn(lead_family, LEADER);
	pthread_barrier_wait(barrier);
	family = SCOPED(.pid = leader);
	process = SCOPED(.pid = leader, .no_children = true);
	thread = SCOPED(.tid = leader);
	all = SCOPED(.pid = 0);
	pthread_barrier_wait(barrier);
	churn(OUTSIDER);
	join(leader);

	EXPECT_EQ(FAMILY | OUTSIDER, allocated_at_end(all));
	EXPECT_EQ(FAMILY, allocated_at_end(family));
	EXPECT_EQ(PROCESS, allocated_at_end(process));
	EXPECT_EQ(LEADER, allocated_at_end(thread));
}

TEST_F(tracked, several_pids)
{
	pid_t children[] = { spawn_stopped(churn, 1), spawn_stopped(churn, 2),
			     spawn_stopped(churn, 4) };
	struct hold hold = { .trackers = 1U << subject.tracker,
			     .keys = MEMNODE_KEY_SITE,
			     .pid = children[0] };
	struct session *s = session_new();

	mnl_attr_put_u32(client_begin_hold(&s->client, &hold), MEMNODE_A_PID,
			 children[2]);
	session_send_hold(s);
	for (size_t i = 0; i < ARRAY_SIZE(children); i++) {
		resume(children[i]);
		join(children[i]);
	}
	EXPECT_EQ(1 + 4, allocated_at_end(s));
}

#define LAST_PID "/proc/sys/kernel/ns_last_pid"

TEST_F(tracked, reused_pid_is_out_of_scope)
{
	struct session *s;
	pid_t first, next;

	NEED(!access(LAST_PID, W_OK), "needs ns_last_pid");
	first = spawn_stopped(churn, 1);
	s = SCOPED(.pid = first);
	resume(first);
	join(first);
	for (uint64_t end = deadline();;) {
		write_file(LAST_PID, "%d", first - 1);
		next = spawn(churn, 2);
		join(next);
		if (next == first || !nap_before(end))
			break;
	}
	ASSERT_EQ(first, next);
	EXPECT_EQ(1, allocated_at_end(s));
}

TEST_F(tracked, next_hold_does_not_inherit_a_scope)
{
	pid_t child = spawn_stopped(churn, 1);
	struct session *keeper = SCOPED(.pid = 0);
	struct session *s = SCOPED(.pid = getpid());

	churn(2);
	session_end(s);
	s = SCOPED(.pid = child);
	churn(4);
	resume(child);
	join(child);
	EXPECT_EQ(1, allocated_at_end(s));
	session_end(keeper);
}

TEST_F(tracked, cgroup_subtree)
{
	static const char *const groups[] = { "memnode_in", "memnode_in/below",
					      "memnode_out" };
	struct session *s;

	NEED(cgroup2_mounted(), "needs cgroup2");
	s = SCOPED(.cgroup_id = cgroup_create(groups[0]));
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		cgroup_create(groups[i]);
		cgroup_enter(groups[i]);
		churn(1 << i);
	}
	for (size_t i = ARRAY_SIZE(groups); i--;)
		cgroup_remove(groups[i]);
	churn(8);
	EXPECT_EQ(1 + 2, allocated_at_end(s));
}

/* As a service's do when it restarts. A namesake elsewhere stays out. */
TEST_F(tracked, cgroup_that_is_made_again)
{
	static const char *const groups[] = { "memnode_slice",
					      "memnode_slice/unit",
					      "memnode_other",
					      "memnode_other/unit" };
	struct session *s;

	NEED(cgroup2_mounted(), "needs cgroup2");
	cgroup_create(groups[0]);
	s = SCOPED(.cgroup_id = cgroup_create(groups[1]));
	cgroup_remove(groups[1]);
	cgroup_remove(groups[0]);
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		cgroup_create(groups[i]);
		cgroup_enter(groups[i]);
		churn(1 << i);
	}
	for (size_t i = ARRAY_SIZE(groups); i--;)
		cgroup_remove(groups[i]);
	EXPECT_EQ(2, allocated_at_end(s));
}

static void free_here_and_far(long batch)
{
	free_on(near_node, batch, 1);
	free_on(far_node, batch, 2);
	BATCH_FREE(batch, 4, .context = IN_HARDIRQ);
}

TEST_F(tracked, cross_node_free_is_in_both_scopes)
{
	int batch = SUBJECT_BATCH(.capacity = 16);
	struct session *of_freer, *of_allocator;
	pid_t freer;

	NEED_TWO_NODES();
	freer = spawn_stopped(free_here_and_far, batch);
	of_freer = SCOPED(.pid = freer);
	of_allocator = SCOPED(.pid = getpid(), .no_children = true);
	BATCH_ALLOC(batch, 16);
	resume(freer);
	join(freer);

	session_next(of_freer);
	EXPECT_EQ(2, ITEMS(of_freer, FREE, ANY));
	EXPECT_EQ(0, ITEMS(of_freer, ALLOC, ANY));
	EXPECT_EQ(0, ITEMS(of_freer, LIVE, ANY));
	session_next(of_allocator);
	EXPECT_EQ(1 + 2 + 4, ITEMS(of_allocator, FREE, ANY));
	session_end(of_freer);
	session_end(of_allocator);
}

MAIN_WITH_MODULES("memnode", EXERCISER_NAME)
