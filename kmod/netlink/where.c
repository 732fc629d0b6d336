// SPDX-License-Identifier: GPL-2.0
/* WHERE_GET: the nodes that hold a file's cached pages. It needs no hold. */

#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mount.h>
#include <linux/pagemap.h>

#include "compat.h"
#include "netlink/netlink.h"

#define INODES_IN_ONE_GO 1024

struct page_counts {
	struct mn_file_id file;
	u64 total;
	u32 next_node;
	u64 pages[];	/* by node */
};

static int count_pages(struct address_space *mapping, struct page_counts *counts)
{
	struct folio_batch batch;
	pgoff_t index = 0;
	unsigned int i;

	folio_batch_init(&batch);
	while (filemap_get_folios(mapping, &index, ULONG_MAX, &batch)) {
		for (i = 0; i < folio_batch_count(&batch); i++) {
			struct folio *folio = batch.folios[i];

			counts->pages[folio_nid(folio)] += folio_nr_pages(folio);
			counts->total += folio_nr_pages(folio);
			folio_put(folio);
		}
		folio_batch_init(&batch);
		if (signal_pending(current))
			return -ECANCELED;
		cond_resched();
	}
	return 0;
}

/*
 * The rule of mincore(). Which pages of a file are cached tells what others do with it,
 * so the right to read it is not enough.
 */
static bool may_count(struct mn_idmap *idmap, struct inode *inode)
{
	return inode_owner_or_capable(idmap, inode) || !inode_permission(idmap, inode, MAY_WRITE);
}

/* Whether the caller could look @inode up, starting from the root of @mount. */
static bool is_within_reach(struct vfsmount *mount, struct inode *inode)
{
	struct dentry *dentry = d_find_alias(inode);
	bool reached = dentry;

	while (reached && dentry != mount->mnt_root) {
		struct dentry *parent = dget_parent(dentry);

		reached = parent != dentry &&
			  !inode_permission(mn_idmap_of(mount), d_inode(parent), MAY_EXEC);
		dput(dentry);
		dentry = parent;
	}
	dput(dentry);
	return reached;
}

/*
 * An inode number bypasses the directories that guard a file, and may lead out of the
 * mount and its mapping of ids. The mode means nothing then: that of every memfd and
 * segment is 0777.
 */
static bool may_ask(struct vfsmount *mount, struct inode *inode, bool by_number)
{
	if (by_number && !is_within_reach(mount, inode))
		return inode_owner_or_capable(MN_NO_IDMAP, inode);
	return may_count(mn_idmap_of(mount), inode);
}

/*
 * Whether d_real_inode() can be asked. It warns if an overlay cannot find a file's data,
 * where opening only fails. A file with locks has been open, and may have a lease to break.
 */
static int find_overlay_data(const struct path *path)
{
	struct file *file;

	if (READ_ONCE(d_inode(path->dentry)->i_flctx))
		return 0;
	file = dentry_open(path, O_RDONLY | O_LARGEFILE | O_NONBLOCK, current_cred());
	if (IS_ERR(file))
		return PTR_ERR(file) == -ENOMEM ? -ENOMEM : -EIO;
	fput(file);
	return 0;
}

/* The inode that has the pages of @inode, with a reference. An overlay's has none of its own. */
static struct inode *get_data_inode(struct vfsmount *mount, struct inode *inode)
{
	const struct path path = { .mnt = mount, .dentry = d_find_any_alias(inode) };
	int err = 0;

	if (path.dentry && d_is_reg(path.dentry) && (path.dentry->d_flags & DCACHE_OP_REAL)) {
		err = find_overlay_data(&path);
		if (!err)
			inode = d_real_inode(path.dentry);
	}
	if (!err)
		ihold(inode);
	dput(path.dentry);
	return err ? ERR_PTR(err) : inode;
}

/*
 * The next inode after @place, or the first, with @number. Not all file systems hash
 * their inodes by number, so there may be a long list to walk. A reference keeps our
 * place in it while the lock is dropped: this puts that of @place, and returns one.
 */
static struct inode *next_inode(struct super_block *super, struct inode *place, u64 number)
{
	struct inode *inode = list_prepare_entry(place, &super->s_inodes, i_sb_list);
	struct inode *found = NULL;
	unsigned int in_one_go = 0;

	spin_lock(&super->s_inode_list_lock);
	list_for_each_entry_continue(inode, &super->s_inodes, i_sb_list) {
		if (inode->i_ino == number)
			found = igrab(inode);
		if (found || signal_pending(current))
			break;
		if (++in_one_go < INODES_IN_ONE_GO || !igrab(inode))
			continue;
		in_one_go = 0;
		spin_unlock(&super->s_inode_list_lock);
		iput(place);
		place = inode;
		cond_resched();
		spin_lock(&super->s_inode_list_lock);
	}
	spin_unlock(&super->s_inode_list_lock);
	iput(place);
	return found;
}

/*
 * Btrfs's subvolumes and an overlay's layers share numbers between files. An overlay
 * also makes an inode for each hard link, and those are one file.
 */
static int check_unique(struct vfsmount *mount, struct inode *first, const struct inode *data)
{
	struct inode *other = first;
	int err = 0;

	ihold(other);
	while (!err && (other = next_inode(first->i_sb, other, first->i_ino))) {
		struct inode *its_data = get_data_inode(mount, other);

		if (its_data != data)
			err = -ENOTUNIQ;
		if (!IS_ERR(its_data))
			iput(its_data);
	}
	iput(other);
	return err;
}

static int count_inode(struct vfsmount *mount, struct inode *inode, bool by_number,
		       struct page_counts *counts)
{
	struct inode *data;
	int err = 0;

	if (!may_ask(mount, inode, by_number))
		return -EPERM;
	data = get_data_inode(mount, inode);
	if (IS_ERR(data))
		return PTR_ERR(data);
	counts->file = (struct mn_file_id) {
		inode->i_ino, inode->i_sb->s_dev, inode->i_generation
	};
	/* An overlay's file may have another owner than the layer's, whose pages others share. */
	if (data != inode && !may_count(MN_NO_IDMAP, data))
		err = -EPERM;
	else if (by_number)
		err = check_unique(mount, inode, data);
	if (!err)
		err = count_pages(data->i_mapping, counts);
	iput(data);
	return err;
}

static int count_by_number(const struct file *neighbour, u64 number, struct page_counts *counts)
{
	struct inode *inode = next_inode(file_inode(neighbour)->i_sb, NULL, number);
	int err;

	if (inode)
		err = count_inode(neighbour->f_path.mnt, inode, true, counts);
	else	/* Whoever's file it is, ENOENT says that none of its pages is cached. */
		err = capable(CAP_FOWNER) ? -ENOENT : -EPERM;
	iput(inode);
	return signal_pending(current) ? -ECANCELED : err;
}

static void explain_where_error(int err, struct netlink_ext_ack *extack)
{
	if (err == -ENOENT)
		NL_SET_ERR_MSG(extack, "no inode with this number is in memory");
	else if (err == -EPERM)
		NL_SET_ERR_MSG(extack, "needs the file's owner, write access or CAP_FOWNER");
	else if (err == -ENOTUNIQ)
		NL_SET_ERR_MSG(extack, "several files have this number; give the path");
	else if (err == -EIO)
		NL_SET_ERR_MSG(extack, "the overlay cannot open this file; check its layers");
}

static int count_requested(const struct nlmsghdr *request, struct page_counts *counts,
			   struct netlink_ext_ack *extack)
{
	const struct nlattr *fd = nlmsg_find_attr(request, GENL_HDRLEN, MEMNODE_A_FD);
	const struct nlattr *number = nlmsg_find_attr(request, GENL_HDRLEN, MEMNODE_A_INODE);
	struct file *file = fd ? fget_raw(nla_get_u32(fd)) : NULL;
	int err;

	if (!file) {
		NL_SET_ERR_MSG(extack, "FD must be an open descriptor of the sender");
		return fd ? -EBADF : -EINVAL;
	}
	if (number)
		err = count_by_number(file, nla_get_u64(number), counts);
	else
		err = count_inode(file->f_path.mnt, file_inode(file), false, counts);
	fput(file);
	explain_where_error(err, extack);
	return err;
}

static int put_node(struct sk_buff *skb, const struct page_counts *counts, u32 node)
{
	if (counts->total && nla_put_u32(skb, MEMNODE_A_HOME, node))
		return -EMSGSIZE;
	return mn_put_u64(skb, MEMNODE_A_COUNT, counts->pages[node]) ?:
	       mn_put_u64(skb, MEMNODE_A_BYTES, counts->pages[node] << PAGE_SHIFT) ?:
	       mn_put_file_id(skb, &counts->file);
}

/* The first call, which counts, runs in the task that sent the request. */
int mn_where_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct page_counts *counts = (struct page_counts *)cb->args[0];
	int err = mn_netlink_permit(cb->skb, cb->extack);

	if (!err && !counts) {
		counts = kzalloc(struct_size(counts, pages, nr_node_ids), GFP_KERNEL);
		cb->args[0] = (long)counts;
		err = counts ? count_requested(cb->nlh, counts, cb->extack) : -ENOMEM;
	}
	if (err)
		return err;

	for (; counts->next_node < (counts->total ? nr_node_ids : 1); counts->next_node++) {
		void *header;

		if (counts->total && !counts->pages[counts->next_node])
			continue;
		header = mn_dump_begin(skb, cb);
		if (!header ||
		    mn_dump_end(skb, cb, header, put_node(skb, counts, counts->next_node)))
			return skb->len ?: -EMSGSIZE;
	}
	return 0;
}

int mn_where_done(struct netlink_callback *cb)
{
	kfree((void *)cb->args[0]);
	return 0;
}
