// SPDX-License-Identifier: GPL-2.0
/* Who may send requests, and what lockdown does to them. */
#include <linux/capability.h>
#include <sched.h>

#include "lib/credentials.h"
#include "lib/harness.h"
#include "lib/task.h"

#define LOCKDOWN "/sys/kernel/security/lockdown"

static const struct hold pages = { .trackers = TRACK_PAGES };

static void expect_of_one(struct __test_metadata *_metadata,
			  struct client *client, enum memnode_cmd cmd,
			  int error)
{
	int result = cmd == MEMNODE_CMD_HOLD ? client_hold(client, &pages) :
					       client_command(client, cmd);

	/* The later commands need arguments, or another hold. */
	if (!error && cmd > MEMNODE_CMD_CACHE_GET && result != -EPERM &&
	    result != -EACCES)
		return;
	EXPECT_EQ(-error, result)
	TH_LOG("for command %d", cmd);
	EXPECT_EQ(!error, !client->message[0])
	TH_LOG("the extended ack of command %d", cmd);
}

/* Sends every command of the family, RELEASE last. */
static void expect_of_all(struct __test_metadata *_metadata,
			  struct client *client, int error)
{
	ASSERT_TRUE(client->commands & 1ULL << MEMNODE_CMD_CACHE_GET);
	for (int cmd = 0; client->commands >> cmd; cmd++)
		if (client->commands >> cmd & 1 && cmd != MEMNODE_CMD_RELEASE)
			expect_of_one(_metadata, client, cmd, error);
	expect_of_one(_metadata, client, MEMNODE_CMD_RELEASE, error);
}

FIXTURE(user)
{
	struct client client;
};

FIXTURE_VARIANT(user)
{
	int capability;
	int error;
};

FIXTURE_VARIANT_ADD(user, ordinary){ NO_CAPABILITY, EPERM };
FIXTURE_VARIANT_ADD(user, net_admin){ CAP_NET_ADMIN, EPERM };
FIXTURE_VARIANT_ADD(user, perfmon){ CAP_PERFMON, 0 };
FIXTURE_VARIANT_ADD(user, sys_admin){ CAP_SYS_ADMIN, 0 };

FIXTURE_SETUP(user)
{
	become_nobody_with(variant->capability);
	client_open(&self->client);
}

FIXTURE_TEARDOWN(user)
{
	client_close(&self->client);
}

TEST_F(user, every_command)
{
	expect_of_all(_metadata, &self->client, variant->error);
}

TEST(root_of_a_user_namespace)
{
	struct client client;

	ASSERT_EQ(0, unshare(CLONE_NEWUSER));
	client_open(&client);
	expect_of_all(_metadata, &client, EPERM);
}

TEST(hold_does_not_outlast_the_capability)
{
	struct session *s = session_start(&pages);

	become_nobody_with(NO_CAPABILITY);
	expect_of_all(_metadata, &s->client, EPERM);
}

/*
 * Real lockdown lasts until the next boot, so it is used only where the command
 * line offers the machine up. Elsewhere a module gives the same answers.
 * The harness runs the last fixture last.
 */
FIXTURE(machine){};

FIXTURE_SETUP(machine)
{
}

FIXTURE_TEARDOWN(machine)
{
}

TEST_F(machine, lockdown)
{
	struct session *s = session_start(&pages);
	struct client client;

	client_open(&client);
	if (shell("grep -qw memnode_test_lockdown /proc/cmdline")) {
		write_file(LOCKDOWN, "integrity");
		expect_of_all(_metadata, &client, 0);
		write_file(LOCKDOWN, "confidentiality");
	} else {
		module_load("memnode_lockdown", "");
	}
	expect_of_all(_metadata, &client, EACCES);
	expect_of_all(_metadata, &s->client, EACCES);
	module_unload("memnode_lockdown");
}

MAIN_WITH_MODULES("memnode")
