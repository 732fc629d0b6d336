/* SPDX-License-Identifier: GPL-2.0 */
/* What entry.S defines. */
#ifndef RETRANSLATE_ENTRY_H
#define RETRANSLATE_ENTRY_H

void retranslate_int3(void);

/* The address of the kernel's own entry. */
extern unsigned long kernel_int3;
extern unsigned int stale_breakpoints;

#endif
