/* SPDX-License-Identifier: GPL-2.0 */
/* For the kernel and for user space. */
#ifndef READ_LOOP_H
#define READ_LOOP_H

#define READ_LOOP_ROUNDS 2000000

#ifdef __x86_64__
/* QEMU takes interrupts only at jump targets, so the loop begins with the load. */
#define read_in_a_loop(address)						\
	do {								\
		unsigned long rounds = READ_LOOP_ROUNDS, value;		\
									\
		asm volatile("nop\n"					\
			     "1: movq (%[from]), %[value]\n"		\
			     "dec %[rounds]\n"				\
			     "jnz 1b"					\
			     : [rounds] "+r"(rounds), [value] "=&r"(value) \
			     : [from] "r"(address)			\
			     : "cc", "memory");				\
	} while (0)
#else
/* There is no timer source to care. */
#define read_in_a_loop(address) ((void)__atomic_load_n((address), __ATOMIC_RELAXED))
#endif

#endif
