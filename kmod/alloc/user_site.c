// SPDX-License-Identifier: GPL-2.0
/*
 * The user code for which the kernel is allocating. The instruction pointer is often in
 * libc, and the caller is what matters. Only the tool has the CFI that says where a return
 * address is, so the likely words are kept for it. Data must be left out, or each value
 * would be a row.
 */

#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/sizes.h>
#include <linux/timekeeping.h>

#include <asm/syscall.h>

#include "alloc/tracker.h"
#include "core/owner.h"
#include "lib/pagewalk.h"

/* The program's own code stays until an exec, so it needs no page walk. */
static u32 stamp_of(unsigned long address)
{
	const struct mm_struct *mm = current->mm;

	if (address >= mm->start_code && address < mm->end_code)
		return MEMNODE_STAMP_PROGRAM;
	return mn_code_stamp(address);
}

#ifdef CONFIG_X86_64

/* A system call's wrapper may have a small frame; a leaf that faults has none. */
#define SYSCALL_WORDS	16
#define LONGEST_CALL	7

/* The length of "call *r/m" from its ModRM and SIB bytes; 0 for another instruction. */
static unsigned int indirect_call_length(u8 modrm, u8 sib)
{
	const unsigned int mod = modrm >> 6, rm = modrm & 7;
	const bool has_sib = mod != 3 && rm == 4;

	if ((modrm >> 3 & 7) != 2)
		return 0;
	if (mod == 2 || (mod == 0 && (has_sib ? sib & 7 : rm) == 5))
		return 6 + has_sib;
	return 2 + has_sib + (mod == 1);
}

/* @address is any word from the stack, and so may point at the registers of a device. */
static bool follows_call(unsigned long address)
{
	u8 code[LONGEST_CALL + 1];
	const u8 *end = code + LONGEST_CALL;
	unsigned int length;

	if (!mn_read_memory(code, address - LONGEST_CALL, sizeof(code)))
		return false;
	if (end[-5] == 0xe8)
		return true;
	for (length = 2; length <= LONGEST_CALL; length++) {
		const u8 *start = end - length;

		if (start[0] == 0xff && indirect_call_length(start[1], start[2]) == length)
			return true;
	}
	return false;
}

static bool may_be_code(unsigned long word, unsigned long sp)
{
	return word >= SZ_64K && word < TASK_SIZE_MAX && abs((long)(word - sp)) > SZ_64K;
}

static void find_callers(struct pt_regs *regs, struct mn_user_site_key *key)
{
	unsigned int nr_words = syscall_get_nr(current, regs) == -1 ? 1 : SYSCALL_WORDS;
	unsigned long words[SYSCALL_WORDS];
	unsigned int i, found = 0;

	if (!user_64bit_mode(regs) || regs->sp >= TASK_SIZE_MAX ||
	    !mn_read_memory(words, regs->sp, nr_words * sizeof(long)))
		return;

	for (i = 0; i < nr_words && found < MEMNODE_MAX_CALLERS; i++) {
		if (!may_be_code(words[i], regs->sp) || !follows_call(words[i]))
			continue;
		key->callers[found] = words[i];
		key->caller_stamps[found] = stamp_of(words[i] - 1);
		key->caller_words[found++] = i;
	}
}

#else

static void find_callers(struct pt_regs *regs, struct mn_user_site_key *key)
{
}

#endif

/* During an exec the registers and the address space belong to different programs. */
static struct pt_regs *user_regs(void)
{
	struct pt_regs *regs = task_pt_regs(current);

	if ((current->flags & PF_KTHREAD) || !current->mm || current->in_execve)
		return NULL;
	return user_mode(regs) && instruction_pointer(regs) ? regs : NULL;
}

/* In task context, the ref of the current user site; 0 if no user code is running. */
u32 mn_user_site_intern(struct mn_cpubuf *buf, u32 quota)
{
	struct pt_regs *regs = user_regs();
	struct mn_user_site_body body = {};
	u32 index;

	if (!regs)
		return 0;
	body.key.ip = instruction_pointer(regs);
	body.key.stamp = stamp_of(body.key.ip);
	body.key.pid = current->tgid;
	body.key.program = mn_program_of(current);
	find_callers(regs, &body.key);

	index = mn_table_find(&buf->store->tables[MN_USER_SITES], &body.key);
	if (index)
		return mn_ref(buf->store, index);
	body.first_seen = ktime_get_mono_fast_ns();
	return mn_intern(buf->store, MN_USER_SITES, &body, quota);
}
