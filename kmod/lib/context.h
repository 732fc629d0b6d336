/* SPDX-License-Identifier: GPL-2.0 */
/* What the current CPU is doing: its context, and why it frees memory. */
#ifndef MN_CONTEXT_H
#define MN_CONTEXT_H

#include <linux/compat.h>
#include <linux/mman.h>
#include <linux/page-flags.h>
#include <linux/preempt.h>
#include <linux/sched/task_stack.h>
#include <linux/unistd.h>

#include <asm/syscall.h>

#include "../uapi/memnode.h"

static __always_inline enum memnode_context mn_context(void)
{
	if (likely(in_task()))
		return MEMNODE_CONTEXT_TASK;
	if (in_nmi())
		return MEMNODE_CONTEXT_NMI;
	return in_hardirq() ? MEMNODE_CONTEXT_HARDIRQ : MEMNODE_CONTEXT_SOFTIRQ;
}

/* In an interrupt or NMI, the context that was interrupted. An NMI counts as a hardirq too. */
static inline enum memnode_context mn_interrupted_context(void)
{
	if (hardirq_count() > HARDIRQ_OFFSET)
		return MEMNODE_CONTEXT_HARDIRQ;
	return in_serving_softirq() ? MEMNODE_CONTEXT_SOFTIRQ : MEMNODE_CONTEXT_TASK;
}

/* The enum memnode_row_flag for frees that do not mean that a consumer is done with the data. */
#define MN_UNMAPPING	(MEMNODE_ROW_F_TEARDOWN | MEMNODE_ROW_F_UNMAPPED)
#define MN_FREE_CAUSES	(MN_UNMAPPING | MEMNODE_ROW_F_RECLAIMED | MEMNODE_ROW_F_EVICTED)

/* A consumer may free in these ways too, but repeatedly. So their rows have times. */
#define MN_TIMED_CAUSES	(MEMNODE_ROW_F_UNMAPPED | MEMNODE_ROW_F_EVICTED)

static __always_inline u8 mn_advice_cause(struct pt_regs *regs, unsigned int argument)
{
	unsigned long arguments[6];

	syscall_get_arguments(current, regs, arguments);
	return (int)arguments[argument] == MADV_COLLAPSE ? MEMNODE_ROW_F_RECLAIMED : MN_UNMAPPING;
}

/*
 * A 32-bit task's system calls have other numbers, and an io_uring worker keeps the number
 * of its creator's call. Both get 0 here; mn_page_free_cause() covers their pages.
 */
static __always_inline u8 mn_syscall_cause(void)
{
	struct pt_regs *regs = task_pt_regs(current);
	u8 cause = MN_UNMAPPING;

	switch (syscall_get_nr(current, regs)) {
	case __NR_munmap:
	case __NR_mremap:
	case __NR_brk:
	case __NR_shmdt:
		break;
	case __NR_madvise:
		cause = mn_advice_cause(regs, 2);
		break;
	case __NR_process_madvise:
		cause = mn_advice_cause(regs, 3);
		break;
	default:
		return 0;
	}
	return in_compat_syscall() || (current->flags & PF_IO_WORKER) ? 0 : cause;
}

/* In task context: what the current task is doing, without a look at its stack. */
static __always_inline u8 mn_task_free_cause(void)
{
	const unsigned int flags = current->flags;

	if (unlikely(flags & (PF_MEMALLOC | PF_EXITING)))
		return flags & PF_MEMALLOC ? MEMNODE_ROW_F_RECLAIMED : MEMNODE_ROW_F_TEARDOWN;
	return unlikely(current->in_execve) ? MEMNODE_ROW_F_TEARDOWN : mn_syscall_cause();
}

/*
 * The cause by the page's own flags, for when the task shows none, as when a page outlives
 * its mapping in an LRU batch. Only anonymous and page cache pages are ever up to date. A
 * freed @page is never a tail page.
 */
static __always_inline u8 mn_page_free_cause(struct page *page)
{
	struct folio *folio = (struct folio *)page;

	if (!folio_test_uptodate(folio))
		return 0;
	return folio_test_anon(folio) ? MN_UNMAPPING : MEMNODE_ROW_F_EVICTED;
}

#endif
