/* SPDX-License-Identifier: GPL-2.0 */
/* CASE() is a test with a two-node machine, @m. */
#ifndef UNIT_TOOL_HARNESS_H
#define UNIT_TOOL_HARNESS_H

#include <kselftest_harness.h>

#include "machine.h"

#define CASE(name)                                                  \
	static void check_##name(struct __test_metadata *_metadata, \
				 struct machine *m);                \
	TEST(name)                                                  \
	{                                                           \
		static struct machine machine;                      \
                                                                    \
		machine_init(&machine, 2);                          \
		check_##name(_metadata, &machine);                  \
		machine_free(&machine);                             \
	}                                                           \
	static void check_##name(struct __test_metadata *_metadata, \
				 __attribute__((unused)) struct machine *m)

#define EXPECT_JSON(pointer, expected) \
	EXPECT_STREQ(expected, json_at(m, pointer))

#define EXPECT_KINDS(flags, expected) \
	EXPECT_STREQ(expected, finding_kinds(m, flags))

#define EXPECT_TEXT(words)              \
	EXPECT_TRUE(text_has(m, words)) \
	TH_LOG("no '%s' in:\n%s", words, m->output)

#define SLAB .tracker = MEMNODE_TRACKER_SLAB

#endif
