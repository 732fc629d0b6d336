// SPDX-License-Identifier: GPL-2.0
/* Each allocation that the module makes, to load or to start, fails in turn. */
#include <limits.h>

#include "lib/batch.h"
#include "lib/books.h"
#include "lib/harness.h"
#include "lib/task.h"

#define FAIL_NTH "/proc/thread-self/fail-nth"
#define SMALL_TABLES "rows=64 scope_rows=64 object_mb=1 access_rows=16"

static void set_injectors(const char *knob, uint64_t value)
{
	static const char *const injectors[] = { "failslab",
						 "fail_page_alloc" };
	char path[PATH_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(injectors); i++) {
		snprintf(path, sizeof(path), "/sys/kernel/debug/%s/%s",
			 injectors[i], knob);
		write_file(path, "%" PRIu64, value);
	}
}

/*
 * Only allocations with a module in their stack count: on x86-64, with an address above
 * the kernel's own code. Linux 6.12 itself leaks a cache's name if sysfs_slab_add() fails.
 */
static void choose_stacks(void)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	bool is_next = false;
	char line[512];

	while (symbols && fgets(line, sizeof(line), symbols)) {
		const uint64_t address = strtoull(line, NULL, 16);

		if (is_next)
			set_injectors("reject-end", address);
		is_next = strstr(line, " sysfs_slab_add\n");
		if (is_next)
			set_injectors("reject-start", address);
		if (strstr(line, " _einittext\n")) {
			set_injectors("require-start", address);
			set_injectors("require-end", UINT64_MAX);
			fclose(symbols);
			return;
		}
	}
	die("/proc/kallsyms has no _einittext");
}

static void aim_at_modules(void)
{
	choose_stacks();
	set_injectors("stacktrace-depth", 32);
	set_injectors("ignore-gfp-wait", 0);
	set_injectors("verbose", 0);
	set_injectors("task-filter", 1);
	set_injectors("times", INT_MAX);
	set_injectors("probability", 100);
	write_file("/sys/kernel/debug/fail_page_alloc/min-order", "0");
}

/* The module tries twice for its tables, so one failure alone is not enough. */
static void arm(unsigned int nth, bool and_the_rest)
{
	write_file("/proc/thread-self/make-it-fail", "%d", and_the_rest);
	write_file(FAIL_NTH, "%u", nth);
}

/* Returns whether the failure has come. */
static bool disarm(void)
{
	const bool spent = !read_number(FAIL_NTH, "");

	arm(0, false);
	return spent;
}

static int load_and_track(void)
{
	return module_try_load("memnode", SMALL_TABLES " track=pages,slab");
}

static void undo_load(void)
{
	module_unload("memnode");
}

static int start_everything(void)
{
	const struct hold hold = {
		.trackers = TRACK_PAGES | TRACK_SLAB | TRACK_ACCESS,
		.keys = EVERY_KEY,
		.pid = getpid(),
	};
	struct client client;
	int error;

	client_open(&client);
	error = client_hold(&client, &hold)			   ?:
			client_sample(&client, any_source(), NULL) ?:
			client_command(&client, MEMNODE_CMD_WINDOW);
	if (error && !client.message[0])
		die("%s came without a reason", strerror(-error));
	client_close(&client);
	return error;
}

static void undo_start(void)
{
	if (!memnode_settles_at(0))
		die("a hold or its memory is left");
}

FIXTURE(failing){};

FIXTURE_VARIANT(failing)
{
	int (*attempt)(void);
	void (*undo)(void);
	bool and_the_rest;
};

FIXTURE_VARIANT_ADD(failing, load_once){ load_and_track, undo_load, false };
FIXTURE_VARIANT_ADD(failing, load_for_good){ load_and_track, undo_load, true };
FIXTURE_VARIANT_ADD(failing, start_once){ start_everything, undo_start, false };
FIXTURE_VARIANT_ADD(failing, start_for_good){ start_everything, undo_start,
					      true };

FIXTURE_SETUP(failing)
{
	module_unload("memnode");
	module_load("memnode", SMALL_TABLES);
	variant->undo();
}

FIXTURE_TEARDOWN(failing)
{
	if (!access(FAIL_NTH, F_OK))
		set_injectors("probability", 0);
}

TEST_F(failing, in_turn)
{
	unsigned int failures = 0, refusals = 0;
	struct books books;
	bool failed = true;

	NEED(!access("/sys/kernel/debug/fail_page_alloc/require-start", F_OK),
	     "needs fault injection");
	aim_at_modules();
	for (unsigned int nth = 1; failed; nth += scaled(1 + nth / 2, 1)) {
		int error;

		arm(nth, variant->and_the_rest);
		error = variant->attempt();
		failed = disarm();
		ASSERT_TRUE(!error || (failed && error == -ENOMEM))
		TH_LOG("allocation %u: %s", nth, strerror(-error));
		variant->undo();
		failures += failed;
		refusals += !!error;
	}
	note("%u allocations failed, and %u of them led to ENOMEM", failures,
	     refusals);
	EXPECT_LT(0, variant->and_the_rest ? refusals : failures);

	memnode_reload();
	books_open(&books);
	EXPECT_TRUE(tool_works());
	EXPECT_TRUE(books_balance(&books));
	books_close(&books);
}

MAIN_WITH_MODULES("memnode", EXERCISER_NAME)
