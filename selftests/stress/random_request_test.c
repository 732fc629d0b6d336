// SPDX-License-Identifier: GPL-2.0
/* Random netlink requests. MEMNODE_SEED picks others. */
#include <sched.h>
#include <sys/mman.h>

#include "lib/batch.h"
#include "lib/books.h"
#include "lib/credentials.h"
#include "lib/garble.h"
#include "lib/harness.h"
#include "lib/task.h"

#define CLIENTS 4
#define REQUESTS_A_SOCKET 41
#define FNV_PRIME 0x100000001b3ULL

/* All that a sender has been told. */
struct outcome {
	uint64_t digest, replies;
	/* 1 << each command that has succeeded. */
	uint64_t accepted;
};

static void count_reply(__attribute__((unused)) const struct reply *reply,
			void *data)
{
	((struct outcome *)data)->replies++;
}

static void send_one(struct client *client, struct outcome *outcome)
{
	const uint8_t cmd = garble_begin(client);
	const int error = client_send(client, count_reply, outcome);

	if (!error)
		outcome->accepted |= 1ULL << cmd;
	outcome->digest = (outcome->digest ^ -error) * FNV_PRIME;
	for (const char *c = client->message; *c; c++)
		outcome->digest = (outcome->digest ^ *c) * FNV_PRIME;
}

static void send_many(unsigned int count, struct outcome *outcome)
{
	static struct client clients[CLIENTS];

	garble_seed(strtoul(getenv("MEMNODE_SEED") ?: "1", NULL, 0));
	for (int i = 0; i < CLIENTS; i++)
		client_open(&clients[i]);
	for (unsigned int i = 1; i <= count; i++) {
		struct client *client = &clients[i % CLIENTS];

		send_one(client, outcome);
		if (i % REQUESTS_A_SOCKET == 0) {
			client_close(client);
			client_open(client);
		}
	}
	for (int i = 0; i < CLIENTS; i++)
		client_close(&clients[i]);
}

static int release_standing_hold(void)
{
	struct client client;
	int error;

	client_open(&client);
	client.standing = true;
	error = client_command(&client, MEMNODE_CMD_RELEASE);
	client_close(&client);
	return error;
}

TEST(as_root)
{
	struct outcome outcome = {};
	struct books books;

	/* Small tables keep the dumps short, and reclaim busy. */
	module_unload("memnode");
	module_load("memnode", "rows=256 scope_rows=256 access_rows=16");
	books_open(&books);
	send_many(scaled(2000, 50000), &outcome);
	EXPECT_EQ(books.sampling->session->client.commands, outcome.accepted);

	release_standing_hold();
	EXPECT_TRUE(memnode_settles_at(1));
	EXPECT_TRUE(books_balance(&books));
	books_close(&books);
	EXPECT_TRUE(memnode_settles_at(0));
	memnode_set("scope_rows", 4096);
	EXPECT_TRUE(tool_works());
}

FIXTURE(outsider){};

FIXTURE_VARIANT(outsider)
{
	bool in_user_namespace;
};

FIXTURE_VARIANT_ADD(outsider, ordinary){ false };
FIXTURE_VARIANT_ADD(outsider, root_of_a_user_namespace){ true };

FIXTURE_SETUP(outsider)
{
	memnode_reload();
}

FIXTURE_TEARDOWN(outsider)
{
}

static struct outcome *shared_outcome;

static void send_as_outsider(long in_user_namespace)
{
	become_nobody_with(NO_CAPABILITY);
	if (in_user_namespace)
		MUST(unshare(CLONE_NEWUSER));
	send_many(scaled(1000, 25000), shared_outcome);
}

static struct outcome outcome_for_outsider(bool in_user_namespace)
{
	shared_outcome = mmap(NULL, sizeof(*shared_outcome),
			      PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared_outcome == MAP_FAILED)
		die("cannot map shared memory: %m");
	join(spawn(send_as_outsider, in_user_namespace));
	return *shared_outcome;
}

TEST_F(outsider, learns_and_changes_nothing)
{
	struct outcome idle, busy;

	idle = outcome_for_outsider(variant->in_user_namespace);
	EXPECT_TRUE(memnode_settles_at(0));

	module_unload("memnode");
	module_load("memnode", "track=pages,slab");
	busy = outcome_for_outsider(variant->in_user_namespace);
	EXPECT_EQ(0, release_standing_hold());

	EXPECT_EQ(0, idle.accepted | busy.accepted);
	EXPECT_EQ(0, idle.replies + busy.replies);
	EXPECT_NE(0, idle.digest);
	EXPECT_EQ(idle.digest, busy.digest);
}

MAIN_WITH_MODULES("memnode", EXERCISER_NAME, "memnode_pmu")
