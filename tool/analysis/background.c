// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "analysis/background.h"
#include "util/hash.h"

/* The share of all samples at which one site or function stands out. */
#define ALONE_PERCENT 5

/* A program's constants are less than this share of what it reads. */
#define CONSTANTS_PERCENT 25

/* clang-format off */
/* A parent makes a task before the scheduler chooses the task's node. */
static const char *const task_sites[] = {
	"copy_process", "dup_task_struct", "alloc_thread_stack_node", NULL
};

/* With the functions that these are inlined into on some kernels. */
static const char *const anonymous_sites[] = {
	"do_anonymous_page", "alloc_anon_folio", "handle_pte_fault",
	"__handle_mm_fault", "do_huge_pmd_anonymous_page",
	"vma_alloc_anon_folio_pmd", "do_wp_page", "wp_page_copy",
	"folio_prealloc", "do_swap_page", NULL
};
/* clang-format on */

static bool is_kernel_memory(const struct row *row)
{
	return row->access->flags & MEMNODE_ACCESS_F_KERNEL_MEMORY;
}

static struct tally_key site_key(const struct row *row)
{
	return TALLY_KEY((uintptr_t)row->origin->frame->site);
}

static struct tally_key function_key(const struct row *row)
{
	const struct code *code = row->access->code;

	return TALLY_KEY((uintptr_t)code->dso, (uintptr_t)code->function);
}

static struct tally_key program_key(const struct row *row, bool remote)
{
	return TALLY_KEY((uintptr_t)row->access->code->dso,
			 (uint64_t)row->cpu_node, remote);
}

void background_add(struct background *background, const struct row *row)
{
	bool remote = row_is_remote(row);
	uint64_t count = row->amount.count;

	if (is_kernel_memory(row)) {
		if (remote)
			tally_add(&background->by_site, site_key(row), count);
		return;
	}
	tally_add(&background->by_program, program_key(row, remote), count);
	if (remote && row->access->code->function)
		tally_add(&background->by_function, function_key(row), count);
}

static bool stands_out(const struct hash_table *tally, struct tally_key key,
		       uint64_t total)
{
	return tally_get(tally, key) * 100 >= total * ALONE_PERCENT;
}

/*
 * A task that has changed nodes leaves a little of many kinds of memory behind.
 * By its own addresses, the kernel only copies, merges or swaps anonymous pages.
 */
static bool is_kernel_background(const struct background *background,
				 const struct row *row, uint64_t total)
{
	const struct frame *frame = row->origin->frame;

	return !frame->site || frame_site_is_among(frame, task_sites) ||
	       frame_site_is_among(frame, anonymous_sites) ||
	       !stands_out(&background->by_site, site_key(row), total);
}

/* It reads little but the libraries' symbol tables. */
static bool is_dynamic_linker(const char *dso)
{
	return dso && !strncmp(basename(dso), "ld-", strlen("ld-"));
}

/* Most runs do not know the mapping, so this goes by how much is read. */
static bool may_be_constants(const struct background *background,
			     const struct row *row, uint64_t total)
{
	const struct hash_table *programs = &background->by_program;
	uint64_t remote = tally_get(programs, program_key(row, true));
	uint64_t all = remote + tally_get(programs, program_key(row, false));

	if (frame_site_is_among(row->origin->frame, anonymous_sites))
		return false;
	return is_dynamic_linker(row->access->code->dso) ||
	       (remote * 100 < all * CONSTANTS_PERCENT &&
		!stands_out(&background->by_function, function_key(row),
			    total));
}

bool background_has(const struct background *background, const struct row *row,
		    uint64_t total)
{
	if (is_kernel_memory(row))
		return is_kernel_background(background, row, total);
	return may_be_constants(background, row, total);
}

void background_free(struct background *background)
{
	tally_free(&background->by_site);
	tally_free(&background->by_function);
	tally_free(&background->by_program);
}
