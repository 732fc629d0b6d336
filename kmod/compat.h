/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between kernels. Kbuild finds the MN_HAVE_* features. */
#ifndef MN_COMPAT_H
#define MN_COMPAT_H

#include <linux/version.h>

#if KERNEL_VERSION(6, 1, 0) > LINUX_VERSION_CODE
#error "memnode needs Linux 6.1 or later"
#endif

#if !defined(CONFIG_64BIT) || !defined(CONFIG_TRACEPOINTS) || !defined(CONFIG_NET)
#error "memnode needs a 64-bit kernel with CONFIG_TRACEPOINTS and CONFIG_NET"
#endif

#include <linux/kernfs.h>
#include <linux/mmzone.h>
#include <linux/module.h>

/* Whether alloc_skb() tries the NAPI cache in any context. No header shows this. */
#define MN_ALLOC_SKB_IS_POOLED (KERNEL_VERSION(6, 19, 0) <= LINUX_VERSION_CODE)

/* Whether a tracepoint's probe is sure to have preemption off. */
#ifdef MN_HAVE_ATOMIC_TRACEPOINTS
#define MN_PROBES_ARE_ATOMIC true
#else
#define MN_PROBES_ARE_ATOMIC false
#endif

#ifdef MN_HAVE_FOLIO_BATCH_H
#include <linux/folio_batch.h>
#else
#include <linux/pagevec.h>
#endif

#ifdef CONFIG_X86_64
#include <asm/msr.h>

#ifdef rdmsrq
#define mn_rdmsr rdmsrq
#else
#define mn_rdmsr rdmsrl
#endif

static inline u64 mn_read_msr(u32 msr)
{
	u64 value;

	mn_rdmsr(msr, value);
	return value;
}
#endif

#ifdef MN_HAVE_U64_CLONE_FLAGS
#define mn_clone_flags u64
#else
#define mn_clone_flags unsigned long
#endif

/* How a mount maps the ids of its files' owners. */
#ifdef MN_HAVE_MNT_IDMAP
#define mn_idmap	mnt_idmap
#define mn_idmap_of	mnt_idmap
#define MN_NO_IDMAP	(&nop_mnt_idmap)
#else
#define mn_idmap	user_namespace
#define mn_idmap_of	mnt_user_ns
#define MN_NO_IDMAP	(&init_user_ns)
#endif

#ifdef MN_HAVE_BULK_NOPROF
#define MN_PAGE_BULK_SYMBOL	"alloc_pages_bulk_noprof"
#define MN_SLAB_BULK_SYMBOL	"kmem_cache_alloc_bulk_noprof"
#else
#define MN_PAGE_BULK_SYMBOL	"__alloc_pages_bulk"
#define MN_SLAB_BULK_SYMBOL	"kmem_cache_alloc_bulk"
#endif

#if defined(MN_HAVE_FROZEN_CONTIG)
#define MN_CONTIG_SYMBOL	"alloc_contig_frozen_range_noprof"
#elif defined(MN_HAVE_BULK_NOPROF)
#define MN_CONTIG_SYMBOL	"alloc_contig_range_noprof"
#else
#define MN_CONTIG_SYMBOL	"alloc_contig_range"
#endif

#ifdef MN_HAVE_HUGETLB_FOLIO_ALLOC
#define MN_HUGETLB_ALLOC_SYMBOL	"alloc_hugetlb_folio"
#else
#define MN_HUGETLB_ALLOC_SYMBOL	"alloc_huge_page"
#endif

#ifdef MN_HAVE_HUGETLB_FOLIO_FREE
#define MN_HUGETLB_FREE_SYMBOL	"free_huge_folio"
#else
#define MN_HUGETLB_FREE_SYMBOL	"free_huge_page"
#endif

/* The parameters of a probe on mm_collapse_huge_page_isolate. */
#ifdef MN_HAVE_ISOLATE_FOLIO
#define MN_ISOLATE_HEAD struct folio *last, int none_or_zero, int referenced
#else
#define MN_ISOLATE_HEAD struct page *last, int none_or_zero, int referenced
#endif

#if defined(MN_HAVE_ISOLATE_ORDER)
#define MN_ISOLATE_PARAMETERS() void *data, MN_ISOLATE_HEAD, int status, unsigned int order
#elif defined(MN_HAVE_ISOLATE_WRITABLE)
#define MN_ISOLATE_PARAMETERS() void *data, MN_ISOLATE_HEAD, bool writable, int status
#else
#define MN_ISOLATE_PARAMETERS() void *data, MN_ISOLATE_HEAD, int status
#endif

/* Whether the page bulk call takes a list, before its array. */
#define MN_PAGE_BULK_HAS_LIST	__is_defined(MN_HAVE_PAGE_BULK_LIST)

/* Whether a kretprobe keeps its instances in a ring on each CPU, with room for all of them. */
#define MN_KRETPROBES_HAVE_RINGS __is_defined(MN_HAVE_OBJPOOL)

/* Whether kfree_rcu() can queue objects on a sheaf, which frees them unseen. */
#define MN_HAS_RCU_SHEAVES	__is_defined(MN_HAVE_SHEAVES)

/* The slab bulk call is all or nothing; only its return type varies. */
static inline bool mn_slab_bulk_succeeded(unsigned long result)
{
#ifdef MN_HAVE_BOOL_SLAB_BULK
	return (u8)result;
#else
	return (int)result;
#endif
}

/* Needs RCU, of either kind. */
static inline const char *mn_kernfs_name(const struct kernfs_node *node)
{
#ifdef MN_HAVE_RCU_KERNFS_NAME
	return rcu_dereference_check(node->name, rcu_read_lock_sched_held());
#else
	return node->name;
#endif
}

#ifdef MN_HAVE_INODE_GET_MTIME
#define mn_inode_mtime(inode)	inode_get_mtime(inode)
#else
#define mn_inode_mtime(inode)	((inode)->i_mtime)
#endif

/* Free pages that ordinary allocations may not take. */
static inline unsigned long mn_zone_highatomic(const struct zone *zone)
{
#ifdef MN_HAVE_FREE_HIGHATOMIC
	return READ_ONCE(zone->nr_free_highatomic);
#else
	return READ_ONCE(zone->nr_reserved_highatomic);
#endif
}

#endif
