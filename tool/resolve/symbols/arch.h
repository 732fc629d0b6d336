/* SPDX-License-Identifier: GPL-2.0 */
/* All that naming user code has to know about the processor. */
#ifndef MEMNODE_RESOLVE_SYMBOLS_ARCH_H
#define MEMNODE_RESOLVE_SYMBOLS_ARCH_H

#include <elf.h>

#if defined(__x86_64__)
#define ARCH_ELF_MACHINE EM_X86_64
#define ARCH_DWARF_STACK_POINTER 7
/* A 32-bit process lives below this address, and has another vdso. */
#define ARCH_COMPAT_ADDRESS_LIMIT (1ULL << 32)
#else
/* No file matches, so code is named, but libc's callers are not found. */
#define ARCH_ELF_MACHINE EM_NONE
#define ARCH_DWARF_STACK_POINTER 0
#define ARCH_COMPAT_ADDRESS_LIMIT (1ULL << 32)
#endif

#endif
