/* SPDX-License-Identifier: GPL-2.0 */
/* Captures of a made-up machine, and the commands that read them. */
#ifndef UNIT_CAPTURE_TAPE_H
#define UNIT_CAPTURE_TAPE_H

#include "../tool/machine.h"
#include "source/capture/writer.h"

#define HOSTILE "=q\",\n\033[2J;@x\xff\xe2\x80\xae"

/* Files are in a scratch directory, which is the current one. */
struct tape {
	struct machine *machine;
	struct writer writer;
	struct snapshot held;
};

/* It has the trackers and keys of the machine's status, or else all. */
void tape_start(struct tape *tape, struct machine *machine, const char *file);

/* Makes the machine's rows so far the levels of the next interval. */
void tape_hold(struct tape *tape);

/* Writes the machine's snapshot, and opens an empty one of the same length. */
void tape_interval(struct tape *tape);
void tape_finish(struct tape *tape);

/* Adds a record of pairs of a tag and a number, up to a tag of 0. */
void tape_put(struct tape *tape, uint32_t kind, const uint64_t *pairs);

#define PUT(kind, ...) \
	tape_put(&tape, kind, (const uint64_t[]){ __VA_ARGS__, 0 })

/* A capture of one interval, which begins with what the statement puts. */
#define FORGE(statement)                              \
	do {                                          \
		struct tape tape;                     \
                                                      \
		tape_start(&tape, m, "memnode.data"); \
		statement;                            \
		tape_interval(&tape);                 \
		tape_finish(&tape);                   \
	} while (0)

/* Gives damaged copies of a capture to the fuzz target. Returns its reports. */
unsigned long read_mutants(const char *file, unsigned int count);

void write_bytes(const char *file, const void *bytes, size_t size);
struct buffer read_bytes(const char *file);

/*
 * Runs a command line and returns its status. The machine gets its output, also
 * parsed if that is JSON, and complaints() what it wrote to standard error.
 */
int run_line(struct machine *machine, const char *line);
const char *complaints(void);

#define RUN(line) ASSERT_EQ(0, run_line(m, line)) TH_LOG("%s", complaints())

/* One line that has @words, and no report. */
#define EXPECT_REFUSAL(status, line, words)                        \
	do {                                                       \
		EXPECT_EQ(status, run_line(m, line));              \
		EXPECT_TRUE(strstr(complaints(), words))           \
		TH_LOG("no '%s' in: %s", words, complaints());     \
		EXPECT_STREQ("\n", strchrnul(complaints(), '\n')); \
		EXPECT_STREQ("", m->output);                       \
	} while (0)

#endif
