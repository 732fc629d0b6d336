/* SPDX-License-Identifier: GPL-2.0 */
/* Names for frames, which stay right when their code is unloaded. */
#ifndef MN_SYMBOL_H
#define MN_SYMBOL_H

#include <linux/kallsyms.h>
#include <linux/mm.h>
#include <linux/pgtable.h>

#include "store.h"

struct mn_symbol {
	const char *name;	/* NULL if unknown */
	const char *module;	/* NULL in the core kernel */
	u32 offset;
	u32 flags;		/* enum memnode_frame_flag */
	char text[KSYM_SYMBOL_LEN];
};

int mn_symbol_init(void);
void mn_symbol_exit(void);

/* These need mn_lock. */
void mn_symbol_of_frame(const struct mn_frame *frame, struct mn_symbol *symbol);
void mn_symbol_of_address(unsigned long address, u16 code_generation, struct mn_symbol *symbol);
void mn_symbols_prune(void);

u16 mn_code_generation(void);

/* Such a frame has the number of a saved name for its address. */
static inline bool mn_frame_is_unloaded(const struct mn_frame *frame)
{
	return frame->key.ip && frame->key.ip <= U32_MAX;
}

static inline bool mn_is_module_address(unsigned long address)
{
#ifdef CONFIG_ARM64
	/* Modules lie around the kernel's image, which alone is mapped at a fixed offset. */
	const struct page *page;

	if (address < MODULES_VADDR || address >= VMALLOC_END)
		return false;
	page = vmalloc_to_page((const void *)address);
	return !page || page_to_pfn(page) != PHYS_PFN(address - kimage_voffset);
#else
	return address >= MODULES_VADDR && address < MODULES_END;
#endif
}

/* Whether a kernel address may be that of a variable with a name. */
static inline bool mn_is_static_address(unsigned long address)
{
#ifdef CONFIG_X86_64
	return address >= __START_KERNEL_map && address < MODULES_END;
#else
	return mn_is_module_address(address);
#endif
}

#endif
