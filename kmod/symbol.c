// SPDX-License-Identifier: GPL-2.0
/*
 * A frame is named when it is dumped, unless its code goes away first: then it
 * is named at that moment and unlinked, so that whatever is loaded in the same
 * place gets frames of its own.
 */

#include <linux/module.h>
#include <linux/notifier.h>
#include <linux/xarray.h>

#include "budget.h"
#include "hold.h"
#include "lane.h"
#include "roles.h"
#include "symbol.h"

/* What kallsyms said of unloaded frames, by what they have in place of an address. */
static DEFINE_XARRAY_ALLOC(saved_names);

#define NAMELESS	1
#define IN_USE		XA_MARK_1

/* Steps before a module's code can run, perhaps where another's was. */
static u16 code_generation;

u16 mn_code_generation(void)
{
	return READ_ONCE(code_generation);
}

/* Split "name+0x1f/0x40 [module]". An unknown address comes as a number: never pass that on. */
static void parse_symbol(struct mn_symbol *symbol, unsigned long address)
{
	char *rest = symbol->text;
	char *name = strsep(&rest, "+");
	char *offset = strsep(&rest, "/");

	if (!rest || kstrtou32(offset, 16, &symbol->offset))
		return;
	symbol->name = name;
	strsep(&rest, "[");
	symbol->module = strsep(&rest, " ]");

	/* BPF programs are replaced without notice, so the one here now may be another. */
	if (mn_is_module_address(address) && str_has_prefix(name, "bpf_prog_") &&
	    (!symbol->module || !strcmp(symbol->module, "bpf"))) {
		symbol->name = "bpf_prog";
		symbol->offset = 0;
	}
}

/* For an address that was seen in @generation. */
void mn_symbol_of_address(unsigned long address, u16 generation, struct mn_symbol *symbol)
{
	memset(symbol, 0, sizeof(*symbol));
	if (mn_is_module_address(address) && generation != code_generation)
		return;
	sprint_symbol(symbol->text, address);
	parse_symbol(symbol, address);
}

/* The byte before a return address is in the caller even if the call was its last. */
void mn_symbol_of_frame(const struct mn_frame *frame, struct mn_symbol *symbol)
{
	memset(symbol, 0, sizeof(*symbol));
	if (!frame->key.ip) {
		symbol->flags = MEMNODE_FRAME_F_TRUNCATED;
		return;
	}

	if (mn_frame_is_unloaded(frame)) {
		symbol->flags = MEMNODE_FRAME_F_UNLOADED;
		strscpy(symbol->text, xa_load(&saved_names, frame->key.ip) ?: "",
			sizeof(symbol->text));
	} else {
		sprint_symbol(symbol->text, frame->key.ip - 1);
	}
	parse_symbol(symbol, frame->key.ip);
	if (!symbol->name)
		return;

	symbol->offset++;
	if (symbol->module ? !strcmp(symbol->module, KBUILD_MODNAME) :
			     mn_role_of(symbol->name) & MN_ROLE_ALLOCATOR)
		symbol->flags |= MEMNODE_FRAME_F_ALLOCATOR;
}

/* Returns what stands for the address @ip from now on. Equal names get equal values. */
static unsigned long save_name(unsigned long ip)
{
	static char text[KSYM_SYMBOL_LEN];
	size_t size = sprint_symbol(text, ip - 1) + 1;
	unsigned long index;
	char *name;
	u32 id;

	xa_for_each(&saved_names, index, name)
		if (!strcmp(name, text))
			return index;

	/* Without memory the frame has no name, which is better than another's. */
	name = mn_zalloc(MN_BUDGET_OTHER, size, NUMA_NO_NODE);
	if (!name)
		return NAMELESS;
	memcpy(name, text, size);
	if (!xa_alloc(&saved_names, &id, name, XA_LIMIT(NAMELESS + 1, U32_MAX),
		      GFP_KERNEL | __GFP_NOWARN))
		return id;
	mn_free(MN_BUDGET_OTHER, name, size);
	return NAMELESS;
}

/* Free the saved names that no frame has. */
void mn_symbols_prune(void)
{
	const struct mn_frame *frame;
	struct mn_walk walk;
	unsigned long id;
	char *name;

	mn_for_each_entry(frame, walk, MN_FRAMES)
		if (mn_frame_is_unloaded(frame))
			xa_set_mark(&saved_names, frame->key.ip, IN_USE);

	xa_for_each(&saved_names, id, name) {
		if (xa_get_mark(&saved_names, id, IN_USE))
			xa_clear_mark(&saved_names, id, IN_USE);
		else
			mn_free(MN_BUDGET_OTHER, xa_erase(&saved_names, id), strlen(name) + 1);
	}
}

/* Once a module is live its init code goes. Frames where one is coming are from earlier code. */
static bool is_affected(const struct module *module, enum module_state state, unsigned long ip)
{
	return state == MODULE_STATE_LIVE ? within_module_init(ip - 1, module) :
					    within_module(ip - 1, module);
}

static void unload_frames(const struct module *module, enum module_state state)
{
	struct mn_frame *frame;
	struct mn_walk walk;

	mn_for_each_entry(frame, walk, MN_FRAMES) {
		if (!is_affected(module, state, frame->key.ip))
			continue;
		mn_table_unlink(walk.table, walk.index);
		WRITE_ONCE(frame->key.ip,
			   state == MODULE_STATE_COMING ? NAMELESS : save_name(frame->key.ip));
		cond_resched();
	}
}

static int module_changed(struct notifier_block *block, unsigned long state, void *module)
{
	mutex_lock(&mn_lock);
	if (state == MODULE_STATE_COMING)
		WRITE_ONCE(code_generation, code_generation + 1);
	if (mn_holds_count()) {
		mn_cpubufs_flush();
		unload_frames(module, state);
		mn_cpubufs_forget_stacks();
	}
	mutex_unlock(&mn_lock);
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = { .notifier_call = module_changed };

int __init mn_symbol_init(void)
{
	return register_module_notifier(&module_notifier);
}

void mn_symbol_exit(void)
{
	unregister_module_notifier(&module_notifier);
}
