# SPDX-License-Identifier: GPL-2.0

ifeq ($(shell [ $(VERSION) -lt 6 ] || [ $(VERSION).$(PATCHLEVEL) = 6.0 ] && echo old),old)
$(error memnode needs Linux 6.1 or later; these headers are for $(VERSION).$(PATCHLEVEL))
endif

obj-m := memnode.o
memnode-dir := $(dir $(realpath $(lastword $(MAKEFILE_LIST))))
memnode-sources := $(sort $(wildcard $(addprefix $(memnode-dir)kmod/,*.c */*.c */*/*.c)))
memnode-objects := $(patsubst $(memnode-dir)%.c,%.o,$(memnode-sources))
memnode-y := $(filter-out kmod/access/x86/%,$(memnode-objects))
memnode-$(CONFIG_X86_64) += $(filter kmod/access/x86/%,$(memnode-objects))

ccflags-y += -I$(src)/kmod
ccflags-y += -DMEMNODE_VERSION='"$(shell cat $(memnode-dir)VERSION)"'

# Distributions backport, so kmod/compat.h goes by what the headers say:
# $(call mn-have,FEATURE,HEADER,REGEX) defines MN_HAVE_FEATURE on a match.
mn-have = $(shell grep -qsE '$(3)' $(srctree)/include/$(2) && echo -DMN_HAVE_$(1))

mn-features := \
	$(call mn-have,ATOMIC_TRACEPOINTS,linux/tracepoint.h,^[[:space:]]*preempt_disable_notrace\(\);) \
	$(call mn-have,BOOL_SLAB_BULK,linux/slab.h,^bool kmem_cache_alloc_bulk) \
	$(call mn-have,BULK_NOPROF,linux/gfp.h,alloc_pages_bulk_noprof) \
	$(call mn-have,FOLIO_BATCH_H,linux/folio_batch.h,struct folio_batch) \
	$(call mn-have,FREE_HIGHATOMIC,linux/mmzone.h,nr_free_highatomic;) \
	$(call mn-have,FROZEN_CONTIG,linux/gfp.h,alloc_contig_frozen_range_noprof) \
	$(call mn-have,HUGETLB_FOLIO_ALLOC,linux/hugetlb.h,folio \*alloc_hugetlb_folio\b) \
	$(call mn-have,HUGETLB_FOLIO_FREE,linux/hugetlb.h,^void free_huge_folio) \
	$(call mn-have,INODE_GET_MTIME,linux/fs.h,inode_get_mtime) \
	$(call mn-have,ISOLATE_FOLIO,trace/events/huge_memory.h,folio.+int none_or_zero.$$) \
	$(call mn-have,ISOLATE_ORDER,trace/events/huge_memory.h,int referenced. int status. unsigned) \
	$(call mn-have,ISOLATE_WRITABLE,trace/events/huge_memory.h,writable. int status) \
	$(call mn-have,MNT_IDMAP,linux/fs.h,inode_permission\(struct mnt_idmap.*\)) \
	$(call mn-have,OBJPOOL,linux/objpool.h,struct objpool_slot) \
	$(call mn-have,PAGE_BULK_LIST,linux/gfp.h,struct list_head \*page_list) \
	$(call mn-have,RCU_KERNFS_NAME,linux/kernfs.h,__rcu[[:space:]]+\*name;) \
	$(call mn-have,SHEAVES,linux/slab.h,struct slab_sheaf) \
	$(call mn-have,U64_CLONE_FLAGS,trace/events/task.h,u64 clone_flags)
ccflags-y += $(mn-features)
