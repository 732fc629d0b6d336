// SPDX-License-Identifier: GPL-2.0
/*
 * Allocates pages from many distinct stacks. An ioctl on the debugfs file
 * allocates one page from the stack that its argument numbers; closing the file
 * frees them all. The stacks share their innermost and outermost frames, as
 * those of real callers do.
 */
#include <linux/debugfs.h>
#include <linux/gfp.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/mutex.h>

#define BRANCHES 6
#define LEVELS 3

static struct dentry *control;
static DEFINE_MUTEX(pages_lock);
static LIST_HEAD(pages);
static int last_branch;

static struct page *bench_descend(unsigned long path, int levels);

/* The store after the call prevents a tail call, and the merging of branches. */
#define DEFINE_BRANCH(n)						\
static struct page *bench_branch##n(unsigned long path, int levels)	\
{									\
	struct page *page = bench_descend(path, levels);		\
									\
	WRITE_ONCE(last_branch, n);					\
	return page;							\
}

DEFINE_BRANCH(0)
DEFINE_BRANCH(1)
DEFINE_BRANCH(2)
DEFINE_BRANCH(3)
DEFINE_BRANCH(4)
DEFINE_BRANCH(5)

static struct page *(*const branches[BRANCHES])(unsigned long, int) = {
	bench_branch0, bench_branch1, bench_branch2,
	bench_branch3, bench_branch4, bench_branch5,
};

static noinline struct page *bench_leaf(void)
{
	struct page *page = alloc_page(GFP_KERNEL);

	if (page)
		list_add(&page->lru, &pages);
	return page;
}

static struct page *bench_descend(unsigned long path, int levels)
{
	if (!levels)
		return bench_leaf();
	return branches[path % BRANCHES](path / BRANCHES, levels - 1);
}

static long bench_ioctl(struct file *file, unsigned int cmd, unsigned long path)
{
	struct page *page;

	mutex_lock(&pages_lock);
	page = bench_descend(path, LEVELS);
	mutex_unlock(&pages_lock);
	return page ? 0 : -ENOMEM;
}

static int bench_release(struct inode *inode, struct file *file)
{
	struct page *page, *next;

	mutex_lock(&pages_lock);
	list_for_each_entry_safe(page, next, &pages, lru) {
		list_del(&page->lru);
		__free_page(page);
	}
	mutex_unlock(&pages_lock);
	return 0;
}

static const struct file_operations bench_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = bench_ioctl,
	.release = bench_release,
};

static int __init bench_init(void)
{
	control = debugfs_create_file(KBUILD_MODNAME, 0600, NULL, NULL, &bench_fops);
	return PTR_ERR_OR_ZERO(control);
}

static void __exit bench_exit(void)
{
	debugfs_remove(control);
}

module_init(bench_init);
module_exit(bench_exit);
MODULE_DESCRIPTION("Page allocations from many stacks, for memnode's benchmark");
MODULE_LICENSE("GPL");
