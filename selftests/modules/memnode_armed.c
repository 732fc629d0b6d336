// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps an empty kprobe on each function that memnode probes. To arm or disarm a kprobe,
 * ftrace walks its records of all the kernel's functions, which under emulation is a
 * third of a short test. memnode's kprobes now join ones that are armed already.
 */
#include <linux/kprobes.h>
#include <linux/module.h>

/* No kernel has them all. One that is missing here only costs time. */
static const char *const symbols[] = {
	"__alloc_pages_bulk", "alloc_pages_bulk_noprof",
	"alloc_contig_range", "alloc_contig_range_noprof", "alloc_contig_frozen_range_noprof",
	"alloc_huge_page", "alloc_hugetlb_folio", "free_huge_page", "free_huge_folio",
	"pmdp_collapse_flush", "try_to_migrate_one", "folio_migrate_flags",
	"kmem_cache_alloc_bulk", "kmem_cache_alloc_bulk_noprof", "kmem_cache_free_bulk",
	"__kfree_rcu_sheaf",
};

static struct kprobe probes[ARRAY_SIZE(symbols)];

/* There is no exit: the guest keeps these until it powers off. */
static int __init armed_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++) {
		probes[i].symbol_name = symbols[i];
		register_kprobe(&probes[i]);
	}
	return 0;
}
module_init(armed_init);

MODULE_DESCRIPTION("memnode test: keeps the kprobes' functions patched");
MODULE_LICENSE("GPL");
