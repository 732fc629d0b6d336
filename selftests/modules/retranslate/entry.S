/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The first code to see an int3. One in the kernel is stale if its byte is no longer
 * int3: a write to the byte makes QEMU translate it again, and the CPU retries it.
 * The kernel handles any other. That one cannot lose its owner meanwhile, because
 * whoever removes it then waits for every CPU to take an interrupt.
 */
#include <linux/linkage.h>
#include <asm/nospec-branch.h>
#include <asm/processor-flags.h>
#include <asm/unwind_hints.h>

#define INT3_OPCODE	0xcc
/* Offsets in the CPU's exception frame. */
#define FRAME_IP	0
#define FRAME_CS	8

	.text
SYM_CODE_START(retranslate_int3)
	UNWIND_HINT_IRET_REGS
	ENDBR
	testb	$3, FRAME_CS(%rsp)
	jnz	.Lreal

	pushq	%rax
	movq	8 + FRAME_IP(%rsp), %rax
	cmpb	$INT3_OPCODE, -1(%rax)
	jne	.Lstale
	popq	%rax
.Lreal:
	ANNOTATE_RETPOLINE_SAFE
	jmp	*kernel_int3(%rip)
	int3

.Lstale:
	decq	8 + FRAME_IP(%rsp)
	pushq	%rdx
	movq	%cr0, %rdx
	btrq	$X86_CR0_WP_BIT, %rdx
	movq	%rdx, %cr0
	/* Atomic, so that it cannot undo another CPU's patch. */
	lock orb $0, -1(%rax)
	btsq	$X86_CR0_WP_BIT, %rdx
	movq	%rdx, %cr0
	lock incl stale_breakpoints(%rip)
	popq	%rdx
	popq	%rax
	iretq
SYM_CODE_END(retranslate_int3)

	.data
	.balign 8
SYM_DATA(kernel_int3, .quad 0)
SYM_DATA(stale_breakpoints, .long 0)
