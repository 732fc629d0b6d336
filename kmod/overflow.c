// SPDX-License-Identifier: GPL-2.0
/* The counters' overflow handler: from what each kind of source gives to a struct mn_sample. */

#include <linux/ptrace.h>
#include <linux/sched.h>

#include "compat.h"
#include "lane.h"
#include "sample.h"
#include "source.h"
#include "translate.h"
#include "x86_locate.h"

#ifdef CONFIG_PERF_EVENTS

/* In place of a cause, from the functions that fill in a sample. */
#define GOOD MN_NR_ACCESS_CAUSES

/* The core sets the count of interrupts to this as it throttles a counter. */
#define THROTTLED U64_MAX

/* Fields of @data hold garbage unless they were both asked for and flagged. */
static bool has_field(const struct perf_event *counter, const struct perf_sample_data *data,
		      u64 field)
{
	return counter->attr.sample_type & data->sample_flags & field;
}

static u8 op_of(union perf_mem_data_src source)
{
	return (source.mem_op & PERF_MEM_OP_LOAD ? MEMNODE_OP_LOAD : 0) |
	       (source.mem_op & PERF_MEM_OP_STORE ? MEMNODE_OP_STORE : 0);
}

/* IBS samples instructions of every kind; one that has no op and no address is not ours. */
static enum mn_access_cause read_hardware(const struct perf_event *counter,
					  const struct perf_sample_data *data,
					  struct mn_sample *sample)
{
	const struct mn_source_event *event = counter->overflow_handler_context;

	if (has_field(counter, data, PERF_SAMPLE_DATA_SRC)) {
		sample->data_src = data->data_src.val;
		sample->op = op_of(data->data_src);
	}
	sample->op = sample->op ?: event->request->op;
	if (!has_field(counter, data, PERF_SAMPLE_ADDR) || !data->addr)
		return sample->op ? MN_ACCESS_NO_ADDRESS : MN_ACCESS_NOT_MEMORY;

	sample->address = data->addr;
	sample->period = data->period;
	if (has_field(counter, data, PERF_SAMPLE_WEIGHT))
		sample->latency = data->weight.full;
	return GOOD;
}

#ifdef CONFIG_X86_64

/* Interrupts are off wherever the kernel runs on the user's GS base. */
static struct mn_x86_state state_of(struct pt_regs *regs)
{
	return (struct mn_x86_state) {
		.gpr = { regs->ax, regs->cx, regs->dx, regs->bx, regs->sp, regs->bp, regs->si,
			 regs->di, regs->r8, regs->r9, regs->r10, regs->r11, regs->r12, regs->r13,
			 regs->r14, regs->r15 },
		.ip = regs->ip,
		.flags = regs->flags,
		.fs_base = mn_read_msr(MSR_FS_BASE),
		.gs_base = mn_read_msr(user_mode(regs) ? MSR_KERNEL_GS_BASE : MSR_GS_BASE),
		.read = mn_read_memory,
	};
}

static enum mn_access_cause read_timer(struct pt_regs *regs, struct mn_sample *sample)
{
	struct mn_x86_access access = {};
	struct mn_x86_state state;

	if (is_idle_task(current) && sample->context == MEMNODE_CONTEXT_TASK)
		return MN_ACCESS_IDLE;
	if (user_mode(regs) && !user_64bit_mode(regs))
		return MN_ACCESS_UNDECODED;

	state = state_of(regs);
	switch (mn_x86_locate(&state, &access)) {
	case MN_X86_PRECEDING:
		sample->flags = MEMNODE_ACCESS_F_PRECEDING;
		break;
	case MN_X86_INTERRUPTED:
		sample->flags = MEMNODE_ACCESS_F_INTERRUPTED;
		break;
	case MN_X86_ADDRESS_LOST:
		sample->flags = MEMNODE_ACCESS_F_ADDRESS_LOST;
		break;
	case MN_X86_NOT_MEMORY:
		return MN_ACCESS_NOT_MEMORY;
	case MN_X86_UNDECODED:
		return MN_ACCESS_UNDECODED;
	}
	sample->ip = access.ip;
	sample->address = access.address;
	sample->op = access.op;
	sample->size = access.size;
	return GOOD;
}

#else

static enum mn_access_cause read_timer(struct pt_regs *regs, struct mn_sample *sample)
{
	return MN_ACCESS_UNDECODED;
}

#endif

static enum mn_access_cause read_fault(const struct perf_event *counter,
				       const struct perf_sample_data *data,
				       struct mn_sample *sample)
{
	if (counter->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ)
		sample->flags = MEMNODE_ACCESS_F_MAJOR_FAULT;
	sample->address = has_field(counter, data, PERF_SAMPLE_ADDR) ? data->addr : 0;
	return GOOD;
}

static enum mn_access_cause fill_sample(const struct perf_event *counter,
					const struct perf_sample_data *data, struct pt_regs *regs,
					struct mn_sample *sample)
{
	const struct mn_source_event *event = counter->overflow_handler_context;
	const enum memnode_source kind = event->source->request.kind;

	sample->ip = instruction_pointer(regs);
	sample->context = mn_interrupted_context();

	if (kind == MEMNODE_SOURCE_FAULTS)
		return read_fault(counter, data, sample);
	if (current->flags & PF_VCPU)
		return MN_ACCESS_GUEST;
	if (kind == MEMNODE_SOURCE_TIMER)
		return read_timer(regs, sample);
	return read_hardware(counter, data, sample);
}

/* From an NMI, a timer interrupt or a page fault. */
void mn_source_overflow(struct perf_event *counter, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	const struct mn_source_event *event = counter->overflow_handler_context;
	struct mn_sample sample = {};
	enum mn_access_cause cause;
	unsigned long flags, holds;

	local_irq_save(flags);
	/* Pairs with the release in mn_sampler_swap(). */
	holds = smp_load_acquire(&event->source->holds);
	if (!holds)
		goto out;

	if (counter->hw.interrupts == THROTTLED)
		mn_sample_miss(holds, MN_ACCESS_THROTTLED);
	cause = fill_sample(counter, data, regs, &sample);
	if (cause == GOOD)
		mn_sample_count(holds, &sample);
	else
		mn_sample_miss(holds, cause);
out:
	local_irq_restore(flags);
}

#endif
