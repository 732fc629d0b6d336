// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel keeps one cache for all the names that it merges, so only the site
 * can tell them apart. Most sites have the words of their cache in their name,
 * as ext4_init_io_end() has of "ext4_io_end". Others are listed.
 */
#include "resolve/types/slab_aliases.h"

#include <stdlib.h>
#include <string.h>

#include "os/sysfs.h"
#include "util/alloc.h"

/* The module's ids count up from 1. */
#define ALIAS_ID_BIT (UINT64_C(1) << 63)

/* A cache that was renamed has a line for each name. */
static const struct {
	const char *cache;
	const char *sites;
} listed[] = {
	{ "Acpi-Namespace", "acpi_ns_create_node" },
	{ "Acpi-Operand", "acpi_ut_allocate_object_desc_dbg" },
	{ "Acpi-Parse", "acpi_ps_alloc_op" },
	{ "Acpi-ParseExt", "acpi_ps_alloc_op" },
	{ "Acpi-State", "acpi_ut_create_generic_state" },
	{ "aio_kiocb", "io_submit_one" },
	{ "anon_vma_chain", "__anon_vma_prepare anon_vma_clone anon_vma_fork" },
	{ "blkdev_ioc", "alloc_io_context" },
	{ "cred", "prepare_creds prepare_kernel_cred" },
	{ "cred_jar", "prepare_creds prepare_kernel_cred" },
	{ "dio", "__blockdev_direct_IO" },
	{ "ep_head", "do_epoll_ctl ep_insert" },
	{ "eventpoll_epi", "do_epoll_ctl ep_insert" },
	{ "eventpoll_pwq", "ep_ptable_queue_proc" },
	{ "ext4_allocation_context", "ext4_mb_new_blocks" },
	{ "ext4_extent_status", "__es_insert_extent" },
	{ "extent_status", "__es_insert_extent" },
	{ "file_lock_cache",
	  "fcntl_getlk fcntl_setlk flock_lock_inode locks_alloc_lock posix_lock_inode" },
	{ "file_lock_ctx", "locks_get_lock_context" },
	{ "files_cache", "dup_fd" },
	{ "filp", "__alloc_file alloc_empty_file alloc_empty_file_noaccount" },
	{ "fsnotify_mark_connector", "fsnotify_add_mark_locked" },
	{ "ftrace_event_field", "__trace_define_field trace_define_field" },
	{ "inet_peer", "inet_getpeer" },
	{ "inet_peer_cache", "inet_getpeer" },
	{ "inotify_inode_mark", "inotify_update_watch" },
	{ "iommu_iova", "alloc_iova" },
	{ "ip6_dst_cache", "dst_alloc" },
	{ "ip_dst_cache", "dst_alloc" },
	{ "ip_fib_alias", "fib_table_insert" },
	{ "ip_fib_trie", "fib_insert_alias" },
	{ "jbd2_journal_handle", "jbd2__journal_start" },
	{ "jbd2_transaction_s", "start_this_handle" },
	{ "khugepaged_mm_slot", "__khugepaged_enter" },
	{ "lsm_file_cache", "security_file_alloc" },
	{ "lsm_inode_cache", "security_inode_alloc" },
	{ "maple_node", "mas_alloc_nodes mas_dup_build mas_nomem" },
	{ "mbcache", "mb_cache_entry_create" },
	{ "mm_slot", "__khugepaged_enter" },
	{ "mnt_cache", "alloc_vfsmnt" },
	{ "nf_conntrack_expect", "nf_ct_expect_alloc" },
	{ "nsproxy", "create_new_namespaces" },
	{ "numa_policy", "__mpol_dup mpol_new" },
	{ "page->ptl", "ptlock_alloc" },
	{ "pde_opener", "proc_reg_open" },
	{ "pid", "alloc_pid" },
	{ "pid_2", "alloc_pid" },
	{ "pid_3", "alloc_pid" },
	{ "pool_workqueue", "alloc_unbound_pwq" },
	{ "posix_timers_cache", "do_timer_create" },
	{ "proc_dir_entry", "__proc_create" },
	{ "radix_tree_node",
	  "__radix_tree_preload __xas_nomem xas_alloc xas_nomem" },
	{ "rtable", "dst_alloc" },
	{ "seq_file", "seq_open" },
	{ "shared_policy_node", "sp_alloc" },
	{ "signal_cache", "copy_process" },
	{ "skbuff_ext_cache", "__skb_ext_alloc skb_ext_add" },
	{ "skbuff_fclone_cache",
	  "__alloc_skb tcp_send_fin tcp_stream_alloc_skb" },
	{ "skbuff_head_cache",
	  "__alloc_skb __build_skb napi_skb_cache_get skb_clone" },
	{ "skbuff_small_head", "kmalloc_reserve" },
	{ "task_delay_info", "__delayacct_tsk_init" },
	{ "task_group", "sched_create_group" },
	{ "tcp_bind2_bucket", "inet_bind2_bucket_create" },
	{ "tcp_bind_bucket", "inet_bind_bucket_create" },
	{ "trace_event_file", "trace_create_new_event" },
	{ "user_namespace", "create_user_ns" },
	{ "uts_namespace", "copy_utsname" },
	{ "vm_area_struct", "vm_area_alloc vm_area_dup" },
	{ "vma_lock", "vm_area_alloc vm_area_dup" },
	{ "vmap_area", "alloc_vmap_area pcpu_get_vm_areas" },
	{ "xfrm_dst_cache", "dst_alloc" },
	{ "xfs_ili", "xfs_inode_item_init" },
	{ "xfs_log_ticket", "xlog_ticket_alloc" },
};

/* Ignored when a name is matched against a site. */
static const char filler_words[] = "cache cachep jar pool slab struct";

static void find_aliases(const struct slab_listing *listing,
			 struct cache *cache, struct atoms *atoms)
{
	const char *name = cache->name, *target = NULL, **aliases;
	size_t count = 0;

	for (size_t i = 0; i < listing->count; i++) {
		if (listing->entries[i].name == name)
			target = listing->entries[i].target;
	}
	if (!target)
		return;

	aliases = xzalloc(listing->count, sizeof(*aliases));
	for (size_t i = 0; i < listing->count; i++) {
		const struct slab_entry *entry = &listing->entries[i];

		if (entry->target == target && entry->name != name)
			aliases[count++] = entry->name;
	}
	cache->merged_with = atom_list(atoms, aliases, count);
	cache->merged_as = count ? target : NULL;
	free(aliases);
}

void slab_aliases_read(const char *root, const struct snapshot *snapshot,
		       struct names *names)
{
	struct slab_listing listing = {};
	bool has_listing = false;

	for_each_row(row, snapshot) {
		struct cache *cache = row_cache(row);

		if (!cache->name || cache->entry.resolved)
			continue;
		if (!has_listing)
			sysfs_list_caches(root, &listing, &names->atoms);
		has_listing = true;
		find_aliases(&listing, cache, &names->atoms);
		cache->entry.resolved = true;
	}
	free(listing.entries);
}

static bool has_word(const char *text, const char *separators, const char *word,
		     size_t length)
{
	while (*text) {
		size_t span = strcspn(text, separators);

		if (span == length && !strncasecmp(text, word, length))
			return true;
		text += span + (text[span] != '\0');
	}
	return false;
}

static bool is_listed(const char *name, const char *site)
{
	for (size_t i = 0; i < ARRAY_SIZE(listed); i++) {
		if (!strcmp(listed[i].cache, name))
			return has_word(listed[i].sites, " ", site,
					strlen(site));
	}
	return false;
}

static bool has_words_of(const char *name, const char *site)
{
	bool any = false;

	while (*name) {
		size_t span = strcspn(name, "_-");

		if (span && !has_word(filler_words, " ", name, span)) {
			if (!has_word(site, "_", name, span))
				return false;
			any = true;
		}
		name += span + (name[span] != '\0');
	}
	return any;
}

/* Returns how many of the cache's names fit, and sets @alias to one of them. */
static size_t find_fits(const struct cache *cache, const char *site,
			bool (*fits)(const char *name, const char *site),
			const char **alias)
{
	const char *name = cache->name;
	size_t count = 0;

	for (size_t i = 0; name; name = cache->merged_with[i++]) {
		if (fits(name, site)) {
			*alias = name;
			count++;
		}
	}
	return count;
}

/* NULL unless just one fits. */
static const char *alias_of(const struct cache *cache, const char *site)
{
	const char *alias = NULL;
	size_t count = find_fits(cache, site, is_listed, &alias);

	if (!count)
		count = find_fits(cache, site, has_words_of, &alias);
	return count == 1 ? alias : NULL;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static struct cache *alias_record(const struct cache *merged, const char *alias,
				  struct names *names)
{
	struct cache *cache = names_entry(names, NAME_CACHE,
					  ALIAS_ID_BIT | (uintptr_t)alias);
	const char **others = NULL;
	size_t count = 0;

	if (cache->entry.resolved)
		return cache;

	for (const char *const *name = merged->merged_with; *name; name++)
		*array_push(others, count) = *name == alias ? merged->name :
							      *name;
	array_sort(others, count, compare_names);
	*array_push(others, count) = NULL;
	cache->name = alias;
	cache->merged_with = atom_list(&names->atoms, others, count - 1);
	cache->entry.described = true;
	cache->entry.resolved = true;
	free(others);
	return cache;
}

struct answer {
	const struct cache *merged;
	const char *site;
	struct cache *cache;
};

static bool is_answer_to(const void *item, const void *question)
{
	const struct answer *a = item, *b = question;

	return a->merged == b->merged && a->site == b->site;
}

/* Many rows have the same cache and site, so @known keeps the answers. */
static struct cache *cache_at_site(struct cache *merged, const char *site,
				   struct hash_table *known,
				   struct names *names)
{
	const uint64_t hash = hash_mix((uintptr_t)merged,
				       hash_mix(0, (uintptr_t)site));
	struct answer question = { merged, .site = site };
	struct answer *answer = hash_find(known, hash, is_answer_to, &question);

	if (!answer) {
		const char *alias = alias_of(merged, site);

		answer = xzalloc(1, sizeof(*answer));
		*answer = question;
		answer->cache = alias ? alias_record(merged, alias, names) :
					merged;
		hash_add(known, hash, answer);
	}
	return answer->cache;
}

static void resolve_origin(struct origin *origin, struct hash_table *known,
			   struct names *names)
{
	if (origin->cache->merged_as && origin->frame->site)
		origin->cache = cache_at_site(
			origin->cache, origin->frame->site, known, names);
}

static bool has_name(const struct cache *cache, const char *name)
{
	for (size_t i = 0; cache->merged_with[i]; i++) {
		if (cache->merged_with[i] == name)
			return true;
	}
	return cache->name == name;
}

/* A sample has the cache of its page, and may have the origin of its object. */
static void resolve_access(const struct row *row, struct hash_table *known,
			   struct names *names)
{
	const struct origin *origin = row->origin;
	struct access *access = row->access;

	if (access->cache->merged_as && origin->frame->site &&
	    has_name(access->cache, origin->cache->name))
		access->cache = cache_at_site(
			access->cache, origin->frame->site, known, names);
}

void slab_aliases_resolve(const struct snapshot *snapshot, struct names *names)
{
	struct hash_table known = {};

	for_each_row(row, snapshot) {
		if (row->access)
			resolve_access(row, &known, names);
		else
			resolve_origin(row->origin, &known, names);
	}
	hash_free(&known, free);
}
