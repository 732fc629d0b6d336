/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From the registers at a timer interrupt to the memory access that was costing
 * the time, for x86-64. Plain C with no state: it runs in any context, and also
 * builds in user space.
 */
#ifndef MN_X86_LOCATE_H
#define MN_X86_LOCATE_H

#include <linux/types.h>

/**
 * struct mn_x86_state - an interrupted CPU
 * @gpr: in the instruction set's order: ax, cx, dx, bx, sp, bp, si, di, r8 to r15
 * @ip: the next instruction to run
 * @flags: RFLAGS
 * @fs_base: as the interrupted code saw it
 * @gs_base: likewise
 * @read: copies bytes that lie within one 4 KiB page, of code or data, without
 *	side effects; returns false if it cannot
 */
struct mn_x86_state {
	u64 gpr[16];
	u64 ip;
	u64 flags;
	u64 fs_base;
	u64 gs_base;
	bool (*read)(void *to, u64 from, unsigned int size);
};

enum mn_x86_verdict {
	MN_X86_PRECEDING,	/* the access of the instruction before @ip */
	MN_X86_INTERRUPTED,	/* that at @ip, or the first of a block starting there */
	MN_X86_ADDRESS_LOST,	/* the one before overwrote its own address */
	MN_X86_NOT_MEMORY,
	MN_X86_UNDECODED,
};

/**
 * struct mn_x86_access - what was found, for the first three verdicts
 * @ip: the instruction
 * @address: except for MN_X86_ADDRESS_LOST
 * @size: bytes; 0 if not known
 * @op: enum memnode_op; 0 if not known
 */
struct mn_x86_access {
	u64 ip;
	u64 address;
	u8 size;
	u8 op;
};

enum mn_x86_verdict mn_x86_locate(const struct mn_x86_state *state, struct mn_x86_access *access);

#endif
