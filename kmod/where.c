// SPDX-License-Identifier: GPL-2.0

#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/pagemap.h>

#include "compat.h"
#include "dump.h"
#include "translate.h"
#include "where.h"

#define INODES_IN_ONE_GO 1024

struct census {
	struct mn_file_id file;
	u64 total;
	u32 next_node;
	u64 pages[];	/* by node */
};

static int count_pages(struct address_space *mapping, struct census *census)
{
	struct folio_batch batch;
	pgoff_t index = 0;
	unsigned int i;

	folio_batch_init(&batch);
	while (filemap_get_folios(mapping, &index, ULONG_MAX, &batch)) {
		for (i = 0; i < folio_batch_count(&batch); i++) {
			struct folio *folio = batch.folios[i];

			census->pages[folio_nid(folio)] += folio_nr_pages(folio);
			census->total += folio_nr_pages(folio);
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

static int survey_inode(struct vfsmount *mount, struct inode *inode, bool by_number,
			struct census *census)
{
	struct inode *data = get_data_inode(mount, inode);
	int err;

	if (IS_ERR(data))
		return PTR_ERR(data);
	census->file = (struct mn_file_id) {
		inode->i_ino, inode->i_sb->s_dev, inode->i_generation
	};
	err = by_number ? check_unique(mount, inode, data) : 0;
	if (!err)
		err = count_pages(data->i_mapping, census);
	iput(data);
	return err;
}

static int survey_number(const struct file *neighbour, u64 number, struct census *census)
{
	struct inode *inode = next_inode(file_inode(neighbour)->i_sb, NULL, number);
	const int err = inode ? survey_inode(neighbour->f_path.mnt, inode, true, census) : -ENOENT;

	iput(inode);
	return signal_pending(current) ? -ECANCELED : err;
}

static void explain(int err, struct netlink_ext_ack *extack)
{
	if (err == -ENOENT)
		NL_SET_ERR_MSG(extack, "no inode with this number is in memory");
	else if (err == -ENOTUNIQ)
		NL_SET_ERR_MSG(extack, "several files have this number; give the path");
	else if (err == -EIO)
		NL_SET_ERR_MSG(extack, "the overlay cannot open this file; check its layers");
}

static int survey(const struct nlmsghdr *request, struct census *census,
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
		err = survey_number(file, nla_get_u64(number), census);
	else
		err = survey_inode(file->f_path.mnt, file_inode(file), false, census);
	fput(file);
	explain(err, extack);
	return err;
}

static int put_node(struct sk_buff *skb, const struct census *census, u32 node)
{
	if (census->total && nla_put_u32(skb, MEMNODE_A_HOME, node))
		return -EMSGSIZE;
	return mn_put_u64(skb, MEMNODE_A_COUNT, census->pages[node]) ?:
	       mn_put_u64(skb, MEMNODE_A_BYTES, census->pages[node] << PAGE_SHIFT) ?:
	       mn_put_file_id(skb, &census->file);
}

/* The first call, which counts, runs in the task that sent the request. */
int mn_where_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct census *census = (struct census *)cb->args[0];
	int err = mn_netlink_permit(cb->skb, cb->extack);

	if (!err && !census) {
		census = kzalloc(struct_size(census, pages, nr_node_ids), GFP_KERNEL);
		cb->args[0] = (long)census;
		err = census ? survey(cb->nlh, census, cb->extack) : -ENOMEM;
	}
	if (err)
		return err;

	for (; census->next_node < (census->total ? nr_node_ids : 1); census->next_node++) {
		void *header;

		if (census->total && !census->pages[census->next_node])
			continue;
		header = mn_dump_begin(skb, cb);
		if (!header ||
		    mn_dump_end(skb, cb, header, put_node(skb, census, census->next_node)))
			return skb->len ?: -EMSGSIZE;
	}
	return 0;
}

int mn_where_done(struct netlink_callback *cb)
{
	kfree((void *)cb->args[0]);
	return 0;
}
