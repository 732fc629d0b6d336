/* SPDX-License-Identifier: GPL-2.0 */
/* A copy of the code around an interrupt. Places in it are offsets in @bytes. */
#ifndef MN_X86_WINDOW_H
#define MN_X86_WINDOW_H

#include "x86_decode.h"
#include "x86_locate.h"

/* The interrupted instruction. Both ways, the window is past a short branch's reach. */
#define MN_X86_HERE		160
#define MN_X86_WINDOW		320
#define MN_X86_MAX_HISTORY	8

/**
 * struct mn_x86_window - the code
 * @origin: the address of @bytes[0]
 * @first: the first place that could be read
 * @end: the place after the last
 * @bytes: zero where they could not be read
 */
struct mn_x86_window {
	u64 origin;
	int first;
	int end;
	u8 bytes[MN_X86_WINDOW + MN_X86_SLACK];
};

/**
 * struct mn_x86_history - the instructions that lie just before a place
 * @count: how many of them have certain boundaries
 * @starts: their places, the nearest first
 */
struct mn_x86_history {
	unsigned int count;
	u16 starts[MN_X86_MAX_HISTORY];
};

/**
 * struct mn_x86_branch - bytes that read as a direct jump or branch
 * @start: its place, not counting prefixes
 * @end: the place after it; 0 to begin a search
 * @target: the place that it goes to
 * @condition: as in struct mn_x86_insn, or MN_X86_ALWAYS
 */
struct mn_x86_branch {
	int start;
	int end;
	int target;
	u8 condition;
};

#define MN_X86_ALWAYS	16

bool mn_x86_window_read(struct mn_x86_window *window, const struct mn_x86_state *state);
bool mn_x86_window_decode(const struct mn_x86_window *window, int place, struct mn_x86_insn *insn);
bool mn_x86_window_history(const struct mn_x86_window *window, int place,
			   struct mn_x86_history *history);
bool mn_x86_window_next_branch(const struct mn_x86_window *window, int low, int high,
			       struct mn_x86_branch *branch);
bool mn_x86_window_confirm(const struct mn_x86_window *window, const struct mn_x86_branch *branch,
			   struct mn_x86_history *history);
bool mn_x86_window_has_side_entry(const struct mn_x86_window *window,
				  const struct mn_x86_history *history, unsigned int depth);

#endif
