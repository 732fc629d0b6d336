// SPDX-License-Identifier: GPL-2.0
/*
 * Hard times, with every tracker and key on. After each the totals must add up,
 * and memnodectl must still count right.
 */
#include <sys/mman.h>

#include "lib/batch.h"
#include "lib/books.h"
#include "lib/harness.h"
#include "lib/memory.h"
#include "lib/task.h"

#define KNOWN_PAGES 50
#define GULP_BYTES (16 * MIB)

static struct books books;

#define NEED_TOOLS(names) \
	NEED(shell("which " names " >/dev/null"), "needs " names)

static void expect_health(struct __test_metadata *_metadata)
{
	EXPECT_TRUE(books_balance(&books));
	churn_pages(KNOWN_PAGES);
	books_turn(&books);
	EXPECT_LE(KNOWN_PAGES, PAGES(books.sampling->session, FREE, ANY));
	EXPECT_TRUE(tool_works());
	books_close(&books);
	EXPECT_TRUE(memnode_settles_at(0));
}

/* Returns the child's wait status. */
static int read_until_end_of(pid_t child)
{
	int status;

	while (!MUST(waitpid(child, &status, WNOHANG))) {
		books_turn(&books);
		sleep(1);
	}
	return status;
}

FIXTURE(stressor){};

FIXTURE_VARIANT(stressor)
{
	const char *options;
};

FIXTURE_VARIANT_ADD(stressor, vm){ "--vm 2 --vm-bytes 32M" };
FIXTURE_VARIANT_ADD(stressor, mmap){ "--mmap 2 --mmap-bytes 8M" };
FIXTURE_VARIANT_ADD(stressor, fork){ "--fork 2" };
FIXTURE_VARIANT_ADD(stressor, dentry){ "--dentry 2 --dentries 256" };
FIXTURE_VARIANT_ADD(stressor, sock){ "--sock 2" };

FIXTURE_SETUP(stressor)
{
}

FIXTURE_TEARDOWN(stressor)
{
}

static const char *stressor_options;

/* stress-ng exits with 3 if the time is up before a stressor has begun. */
static void run_stressor(long seconds)
{
	run_anywhere();
	_exit(!shell(
		"run() { stress-ng --quiet --temp-path /tmp %s --timeout $1; }; "
		"run %ld || { test $? = 3 && run %ld; }",
		stressor_options, seconds, 10 * seconds));
}

TEST_F(stressor, runs)
{
	NEED_TOOLS("memnodectl jq stress-ng");
	books_open(&books);
	stressor_options = variant->options;
	EXPECT_EQ(0, read_until_end_of(spawn(run_stressor, scaled(2, 30))));
	EXPECT_LT(0, books.samples);
	expect_health(_metadata);
}

/* Merges move weight between cohorts on all CPUs, while gc seeks empty ones. */
TEST(tables_are_full)
{
	const int count = 100000;
	int ballast;

	NEED_TOOLS("memnodectl jq stress-ng");
	memnode_reload();
	memnode_set("object_mb", 1);
	memnode_set("rows", 1024);
	books_open(&books);
	ballast = BATCH(.source = FROM_KMALLOC, .size = 32, .capacity = count);
	BATCH_ALLOC(ballast, count);
	stressor_options = "--dentry 2 --dentries 256 --fork 1";
	EXPECT_EQ(0, read_until_end_of(spawn(run_stressor, scaled(4, 60))));
	EXPECT_LT(0, OBJECTS(books.sampling->session, LIVE,
			     .flags = MEMNODE_ROW_F_ESTIMATED));
	close(ballast);
	books_turn(&books);
	EXPECT_EQ(0,
		  OBJECTS(books.sampling->session, LIVE, .site = KMALLOC_SITE));
	expect_health(_metadata);
	memnode_reload();
}

/*
 * The OOM killer moves on to a bystander once its victim's memory is unmapped. By then
 * the kernel has freed some only if it took over 10,000 pages, huge or not.
 */
static void eat_memory(long bytes_a_gulp)
{
	const long pages_a_gulp = bytes_a_gulp / page_bytes();

	write_file("/proc/self/oom_score_adj", "1000");
	for (long eaten = 0;; eaten += pages_a_gulp) {
		char *gulp = map_base_pages(pages_a_gulp);

		if (eaten > 12000)
			madvise(gulp, bytes_a_gulp, MADV_HUGEPAGE);
		touch_pages(gulp, pages_a_gulp);
	}
}

TEST(memory_runs_out)
{
	const uint64_t kills = read_number("/proc/vmstat", "oom_kill");

	NEED_TOOLS("memnodectl jq");
	NEED(read_number("/proc/meminfo", "MemTotal:") * 1024 < 4096 * MIB,
	     "needs a machine of under 4 GiB");
	/* Or reclaim would evict and refault the test's code, and never give up. */
	MUST(mlockall(MCL_CURRENT));
	books_open(&books);
	EXPECT_EQ(SIGKILL, read_until_end_of(spawn(eat_memory, GULP_BYTES)));
	EXPECT_LT(kills, read_number("/proc/vmstat", "oom_kill"));
	expect_health(_metadata);
}

static void fragment_and_compact(long count)
{
	char *memory = map_base_pages(count);

	touch_pages(memory, count);
	for (long i = 0; i < count; i += 2)
		MUST(madvise(memory + i * page_bytes(), page_bytes(),
			     MADV_DONTNEED));
	write_file("/proc/sys/vm/compact_memory", "1");
}

TEST(memory_is_compacted)
{
	const uint64_t moved = read_number("/proc/vmstat", "pgmigrate_success");

	NEED_TOOLS("memnodectl jq");
	books_open(&books);
	for (unsigned int i = scaled(1, 10); i--;)
		EXPECT_EQ(0,
			  read_until_end_of(spawn(fragment_and_compact, 4096)));
	EXPECT_LT(moved, read_number("/proc/vmstat", "pgmigrate_success"));
	expect_health(_metadata);
}

/* Asks for more rows than the socket holds, reads one datagram, and dies. */
static void die_in_a_dump(long cmd)
{
	int batch = BATCH(.source = FROM_NUMBERED_SITES,
			  .capacity = EXERCISER_NUMBERED_SITES);
	const struct nlmsghdr *dump;
	struct client *client;
	struct books own;
	char byte;

	books_open(&own);
	client = &own.sampling->session->client;
	BATCH_ALLOC(batch, EXERCISER_NUMBERED_SITES);
	client_window(client, &own.sampling->session->closed);
	dump = client_begin(client, cmd);
	MUST(mnl_socket_sendto(client->socket, dump, dump->nlmsg_len));
	MUST(recv(mnl_socket_get_fd(client->socket), &byte, 1, 0));
	raise(SIGKILL);
}

TEST(clients_die_in_dumps)
{
	static const enum memnode_cmd dumps[] = { MEMNODE_CMD_ROW_GET,
						  MEMNODE_CMD_ORIGIN_GET,
						  MEMNODE_CMD_FRAME_GET,
						  MEMNODE_CMD_ACCESS_GET };

	NEED_TOOLS("memnodectl jq");
	books_open(&books);
	for (unsigned int i = scaled(4, 40); i--;) {
		pid_t client = spawn(die_in_a_dump,
				     dumps[i % ARRAY_SIZE(dumps)]);

		EXPECT_EQ(SIGKILL, read_until_end_of(client));
	}
	EXPECT_TRUE(memnode_settles_at(1));
	expect_health(_metadata);
}

/* Any request may fail. Only the second half pins the module. */
static void use_what_is_there(struct client *client)
{
	client_command(client, MEMNODE_CMD_STATUS_GET);
	client->standing = true;
	client_command(client, MEMNODE_CMD_WINDOW);
	client_command(client, MEMNODE_CMD_ROW_GET);
	client->standing = false;

	client_hold(client,
		    &(const struct hold){ .trackers = TRACK_PAGES | TRACK_SLAB |
						      TRACK_ACCESS });
	client_sample(client, any_source(), NULL);
	client_command(client, MEMNODE_CMD_WINDOW);
}

static void come_and_go(long node)
{
	struct client client;

	run_on_node((int)node);
	srandom(getpid());
	for (;;) {
		if (!client_try_open(&client)) {
			use_what_is_there(&client);
			client_close(&client);
		}
		usleep(random() % 500000);
	}
}

TEST(unloading_races_with_clients)
{
	pid_t clients[2];

	NEED_TOOLS("memnodectl jq");
	clients[0] = spawn(come_and_go, near_node);
	clients[1] = spawn(come_and_go, far_node);
	for (unsigned int i = scaled(5, 100); i--;) {
		while (module_try_unload("memnode") == -EWOULDBLOCK)
			usleep(1000);
		module_load("memnode", "track=pages,slab");
		usleep(random() % 300000);
	}
	kill_and_reap(clients[0]);
	kill_and_reap(clients[1]);

	memnode_reload();
	books_open(&books);
	churn_pages(KNOWN_PAGES);
	expect_health(_metadata);
}

MAIN_WITH_MODULES("memnode", EXERCISER_NAME)
