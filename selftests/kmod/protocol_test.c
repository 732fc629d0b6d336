// SPDX-License-Identifier: GPL-2.0
/* Replies and errors, as uapi/memnode.h describes them. */
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <sys/time.h>

#include "lib/batch.h"
#include "lib/harness.h"
#include "lib/task.h"

static const struct hold pages = { .trackers = TRACK_PAGES };

/* Every error comes with an extended ack. */
#define EXPECT_ERROR(error, client, request)         \
	do {                                         \
		EXPECT_EQ(-(error), request);        \
		EXPECT_STRNE("", (client)->message); \
	} while (0)

#define EXPECT_REFUSED_HOLD(error, client, ...) \
	EXPECT_ERROR(error, client,             \
		     client_hold(client, &(struct hold){ __VA_ARGS__ }))

FIXTURE(protocol)
{
	struct client client;
};

FIXTURE_SETUP(protocol)
{
	memnode_reload();
	client_open(&self->client);
}

FIXTURE_TEARDOWN(protocol)
{
	client_close(&self->client);
}

TEST_F(protocol, status_needs_no_hold)
{
	struct status status;

	client_status(&self->client, &status);
	EXPECT_EQ((uint32_t)MEMNODE_FAMILY_VERSION, self->client.version);
	EXPECT_STRNE("", status.version);
	EXPECT_TRUE(status.trackers & TRACK_PAGES);
	EXPECT_EQ(ALL_KEYS, status.keys & ALL_KEYS);
	EXPECT_EQ(page_bytes(), status.page_size);
	EXPECT_EQ(read_number("/sys/module/memnode/parameters/rows", ""),
		  status.table_rows);
	EXPECT_EQ(read_number("/sys/module/memnode/parameters/scope_rows", ""),
		  status.scope_rows);
	EXPECT_GT(status.coverage.nr_paths, 0U);
}

TEST_F(protocol, other_commands_need_a_hold)
{
	struct session *other = session_start(&pages);
	struct client *client = &self->client;

	for (int cmd = MEMNODE_CMD_RELEASE; cmd <= MEMNODE_CMD_CACHE_GET; cmd++)
		EXPECT_ERROR(ENOENT, client, client_command(client, cmd));
	ASSERT_EQ(0, client_hold(client, &pages));
	for (int cmd = MEMNODE_CMD_CACHE_GET; cmd >= MEMNODE_CMD_RELEASE; cmd--)
		EXPECT_EQ(0, client_command(client, cmd));
	EXPECT_ERROR(ENOENT, client,
		     client_command(client, MEMNODE_CMD_WINDOW));
	EXPECT_EQ(0, client_hold(client, &pages));
	session_end(other);
}

TEST_F(protocol, one_hold_per_socket)
{
	struct client *client = &self->client;

	ASSERT_EQ(0, client_hold(client, &pages));
	EXPECT_ERROR(EEXIST, client, client_hold(client, &pages));
	EXPECT_TRUE(memnode_settles_at(1));
}

TEST_F(protocol, every_hold_up_to_the_limit_counts)
{
	struct client *client = &self->client;
	struct session **sessions;
	struct status status;

	client_status(client, &status);
	ASSERT_GT(status.max_holds, 1U);
	sessions = zalloc(status.max_holds * sizeof(*sessions));
	for (uint32_t i = 0; i < status.max_holds; i++) {
		sessions[i] = SESSION(.trackers = TRACK_PAGES,
				      .keys = MEMNODE_KEY_SITE,
				      .pid = i % 2 ? getpid() : 0);
		churn_pages(1);
	}
	EXPECT_ERROR(EBUSY, client, client_hold(client, &pages));
	EXPECT_TRUE(memnode_settles_at(status.max_holds));

	for (uint32_t i = 0; i < status.max_holds; i++) {
		session_next(sessions[i]);
		EXPECT_EQ(status.max_holds - i,
			  PAGES(sessions[i], FREE, .site = PAGE_SITE));
		session_end(sessions[i]);
	}
	free(sessions);
}

TEST_F(protocol, missing_scope)
{
	struct client *client = &self->client;
	pid_t gone = spawn_stopped(NULL, 0);

	kill_and_reap(gone);
	EXPECT_REFUSED_HOLD(ESRCH, client, .trackers = TRACK_PAGES,
			    .pid = gone);
	EXPECT_REFUSED_HOLD(ESRCH, client, .trackers = TRACK_PAGES,
			    .tid = gone);
	EXPECT_REFUSED_HOLD(ENOENT, client, .trackers = TRACK_PAGES,
			    .cgroup_id = INT_MAX);
	EXPECT_TRUE(memnode_settles_at(0));
}

TEST_F(protocol, unknown_tracker_or_key)
{
	struct client *client = &self->client;

	EXPECT_REFUSED_HOLD(EOPNOTSUPP, client, .trackers = 1U << 31);
	EXPECT_REFUSED_HOLD(EOPNOTSUPP, client, .trackers = TRACK_PAGES,
			    .keys = 1U << 31);
}

TEST_F(protocol, malformed_hold)
{
	struct client *client = &self->client;

	EXPECT_REFUSED_HOLD(EINVAL, client, .keys = MEMNODE_KEY_SITE);
	EXPECT_REFUSED_HOLD(EINVAL, client, .trackers = TRACK_PAGES,
			    .pid = getpid(), .tid = getpid());
	EXPECT_REFUSED_HOLD(EINVAL, client, .trackers = TRACK_PAGES,
			    .pid = getpid(), .cgroup_id = 1);

	mnl_attr_put_u32(client_begin_hold(client, &pages), MEMNODE_A_MAX + 1,
			 0);
	EXPECT_ERROR(EINVAL, client, client_send(client, NULL, NULL));
	mnl_attr_put_u8(client_begin_hold(client, &pages), MEMNODE_A_PID, 1);
	EXPECT_ERROR(EINVAL, client, client_send(client, NULL, NULL));
	EXPECT_EQ(-EOPNOTSUPP, client_command(client, MEMNODE_CMD_MAX + 1));
	EXPECT_TRUE(memnode_settles_at(0));
}

static int hold_with_pids(struct client *client, int count)
{
	struct nlmsghdr *header = client_begin_hold(client, &pages);

	while (count--)
		mnl_attr_put_u32(header, MEMNODE_A_PID, getpid());
	return client_send(client, NULL, NULL);
}

TEST_F(protocol, too_many_scope_ids)
{
	struct client *client = &self->client;

	EXPECT_ERROR(E2BIG, client,
		     hold_with_pids(client, MEMNODE_MAX_SCOPE_IDS + 1));
	EXPECT_EQ(0, hold_with_pids(client, MEMNODE_MAX_SCOPE_IDS));
}

TEST_F(protocol, table_larger_than_memory)
{
	uint64_t ram_mb = read_number("/proc/meminfo", "MemTotal:") / 1024;

	memnode_set("object_mb", ram_mb + 1);
	EXPECT_REFUSED_HOLD(ENOMEM, &self->client,
			    .trackers = TRACK_PAGES | TRACK_SLAB);
	memnode_set("object_mb", 0);
	EXPECT_TRUE(memnode_settles_at(0));
}

static void ignore(int signal __attribute__((unused)))
{
}

TEST_F(protocol, signal_during_a_hold)
{
	const struct sigaction action = { .sa_handler = ignore,
					  .sa_flags = SA_RESTART };
	const struct timeval soon = { .tv_usec = 2000 };

	/* So large that clearing it outlasts the timer. */
	memnode_set("object_mb", 256);
	MUST(sigaction(SIGALRM, &action, NULL));
	MUST(setitimer(ITIMER_REAL, &(struct itimerval){ soon, soon }, NULL));
	EXPECT_REFUSED_HOLD(ECANCELED, &self->client,
			    .trackers = TRACK_PAGES | TRACK_SLAB);
	MUST(setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL));
	memnode_set("object_mb", 0);
	EXPECT_TRUE(memnode_settles_at(0));
	EXPECT_EQ(0, client_hold(&self->client, &pages));
}

static void hold_as_pid_one(long expected)
{
	struct client client;
	int error;

	client_open(&client);
	error = client_hold(&client, &(struct hold){ .trackers = TRACK_PAGES,
						     .pid = getpid() });
	if (error != expected || !client.message[0])
		_exit(1);
}

TEST_F(protocol, other_pid_namespace)
{
	ASSERT_EQ(0, unshare(CLONE_NEWPID));
	join(spawn(hold_as_pid_one, -EXDEV));
}

TEST_F(protocol, other_network_namespace)
{
	struct client client;

	ASSERT_EQ(0, unshare(CLONE_NEWNET));
	EXPECT_EQ(-ENOENT, client_try_open(&client));
}

static void open_and_close(int protocol, unsigned int port)
{
	struct mnl_socket *sock = mnl_socket_open(protocol);

	if (!sock)
		die("cannot open a netlink socket: %m");
	MUST(mnl_socket_bind(sock, 0, (pid_t)port));
	mnl_socket_close(sock);
}

TEST_F(protocol, hold_outlives_other_sockets_with_its_port)
{
	unsigned int port = mnl_socket_get_portid(self->client.socket);

	ASSERT_EQ(0, client_hold(&self->client, &pages));
	open_and_close(NETLINK_ROUTE, port);
	ASSERT_EQ(0, unshare(CLONE_NEWNET));
	open_and_close(NETLINK_GENERIC, port);
	EXPECT_EQ(0, client_command(&self->client, MEMNODE_CMD_WINDOW));
}

TEST_F(protocol, new_socket_on_the_same_port_has_no_hold)
{
	struct client *client = &self->client;
	unsigned int port = mnl_socket_get_portid(client->socket);

	ASSERT_EQ(0, client_hold(client, &pages));
	client_close(client);
	client_open(client);
	ASSERT_EQ(port, mnl_socket_get_portid(client->socket));
	EXPECT_EQ(-ENOENT, client_command(client, MEMNODE_CMD_WINDOW));
	EXPECT_EQ(0, client_hold(client, &pages));
	EXPECT_TRUE(memnode_settles_at(1));
}

TEST_F(protocol, window_has_the_time_and_the_coverage)
{
	struct window first, second;
	uint64_t before, after;

	ASSERT_EQ(0, client_hold(&self->client, &pages));
	client_window(&self->client, &first);
	before = monotonic_ns();
	client_window(&self->client, &second);
	after = monotonic_ns();
	EXPECT_GE(second.time, before);
	EXPECT_LE(second.time, after);
	EXPECT_GE(second.mark, first.mark);
	EXPECT_GT(second.coverage.nr_paths, 0U);
}

TEST_F(protocol, ids_are_not_reused_when_tracking_restarts)
{
	uint64_t greatest = 0;

	for (int round = 0; round < 3; round++) {
		struct session *s = SESSION(.trackers = TRACK_PAGES,
					    .keys = ALL_KEYS);

		churn_pages(1);
		session_next(s);
		EXPECT_GT(s->catalog.least_id, greatest);
		greatest = s->catalog.greatest_id;
		session_end(s);
		ASSERT_TRUE(memnode_settles_at(0));
	}
}

MAIN_WITH_MODULES("memnode", EXERCISER_NAME)
