/* SPDX-License-Identifier: GPL-2.0 */
/* A full unwind, and the stack words that would prove a later stack the same. */
#ifndef MN_UNWIND_H
#define MN_UNWIND_H

#include <linux/types.h>

#define MN_WHOLE_STACK	(~0U)
#define MN_MAX_DEPTH	64
#define MN_MAX_CHECKS	(2 * MN_MAX_DEPTH + 16)

/* Offsets count words. The base is the frame address of the unwinder's caller. */
enum mn_check_kind {
	MN_CHECK_WORD,		/* the word at base + offset is value */
	MN_CHECK_LINK,		/* that word points value bytes above the base */
	MN_CHECK_TOP,		/* the word at the stack's end - offset is value */
	MN_CHECK_END,		/* in a memo: the stack is known */
};

struct mn_check {
	unsigned long value;
	u16 offset;
	u16 kind;
};

/* Where one frame's return address and frame pointer were found. */
struct mn_unwound {
	const unsigned long *ret;
	const unsigned long *link;
	const struct pt_regs *regs;
};

/**
 * struct mn_trace - one unwound stack
 * @ips: return addresses, innermost first
 * @depth: how many
 * @truncated: there were more
 * @checks: from the innermost outward; each can be read safely, and means
 *	what it meant here, once those before it have held
 * @nr_checks: 0 if no checks can prove this stack
 * @begin: the lowest address of the stack that it ran on
 * @end: the address just past that stack
 * @frames: scratch; one more than @ips, for the user registers
 */
struct mn_trace {
	unsigned long ips[MN_MAX_DEPTH];
	unsigned int depth;
	bool truncated;
	struct mn_check checks[MN_MAX_CHECKS];
	unsigned int nr_checks;
	const unsigned long *begin, *end;
	struct mn_unwound frames[MN_MAX_DEPTH + 1];
};

void mn_unwind(struct mn_trace *trace, const unsigned long *base, unsigned int entries);

#endif
