/* SPDX-License-Identifier: GPL-2.0 */
/* What every test program includes. */
#ifndef SELFTESTS_HARNESS_H
#define SELFTESTS_HARNESS_H

#include <inttypes.h>
#include <kselftest_harness.h>

#include "module.h"
#include "nodes.h"
#include "query.h"
#include "task.h"
#include "util.h"

/* Emulated CPUs on a busy host need far more than the harness allows. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 3600

/* Ends the test as skipped, or with MEMNODE_NO_SKIP=1 as failed. */
#define NEED(condition, reason)                                     \
	do {                                                        \
		if (condition)                                      \
			break;                                      \
		if (switched_on("MEMNODE_NO_SKIP"))                 \
			die("skips are not allowed: %s", (reason)); \
		SKIP(return, "%s", (reason));                       \
	} while (0)

#define NEED_TWO_NODES() NEED(near_node != far_node, "needs two nodes")

#define HAS_KASAN() shell("grep -qw kasan_quarantine_put /proc/kallsyms")

/* KASAN holds freed objects back. */
#define NEED_REUSE() NEED(!HAS_KASAN(), "needs prompt reuse of objects")

/* In place of TEST_HARNESS_MAIN. Tests start on a CPU of near_node. */
#define MAIN_WITH_MODULES(...) TEST_MAIN(false, __VA_ARGS__)

/* The same, for exact counts of user pages, which NUMA balancing would move. */
#define MAIN_WITHOUT_BALANCING(...) TEST_MAIN(true, __VA_ARGS__)

#define TEST_MAIN(exact, ...)                                               \
	int main(int argc, char **argv)                                     \
	{                                                                   \
		static const char *const modules[] = { __VA_ARGS__, NULL }; \
                                                                            \
		prepare_tests(modules);                                     \
		if (exact)                                                  \
			balancing_off_until_exit();                         \
		return test_harness_run(argc, argv);                        \
	}

static inline void prepare_tests(const char *const *modules)
{
	/* Or a test that aborts would lose what it has printed. */
	setlinebuf(stdout);
	if (geteuid() && switched_on("MEMNODE_NO_SKIP"))
		ksft_exit_fail_msg("needs root\n");
	if (geteuid())
		ksft_exit_skip("needs root\n");
	add_installed_to_path();
	nodes_find();
	run_on_node(near_node);
	modules_load_until_exit(modules);
}

#endif
