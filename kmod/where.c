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
 * An overlay's inode has no pages of its own. d_real_inode() leads to the one that has,
 * but warns if that cannot be found, where opening the file only fails.
 */
static int count_file(const struct path *path, struct census *census)
{
	struct file *file;
	int err;

	if (!d_is_reg(path->dentry) || !(path->dentry->d_flags & DCACHE_OP_REAL))
		return count_pages(d_inode(path->dentry)->i_mapping, census);

	file = dentry_open(path, O_RDONLY | O_LARGEFILE | O_NONBLOCK, current_cred());
	if (IS_ERR(file))
		return -EIO;
	err = count_pages(d_real_inode(path->dentry)->i_mapping, census);
	fput(file);
	return err;
}

/*
 * Not all file systems hash their inodes by number, so there may be a long list
 * to walk. A reference keeps our place in it while the lock is dropped. Btrfs's
 * subvolumes and an overlay's layers share numbers, so this takes up to two.
 */
static void search_inodes(struct super_block *super, u64 number, struct inode *found[2])
{
	struct inode *inode, *place = NULL;
	unsigned int in_one_go = 0;

	spin_lock(&super->s_inode_list_lock);
	list_for_each_entry(inode, &super->s_inodes, i_sb_list) {
		if (inode->i_ino == number)
			found[!!found[0]] = igrab(inode);
		if (found[1] || signal_pending(current))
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
}

static void identify(const struct inode *inode, struct census *census)
{
	census->file = (struct mn_file_id) {
		inode->i_ino, inode->i_sb->s_dev, inode->i_generation
	};
}

static int survey_inode(struct vfsmount *mount, struct inode *inode, struct census *census)
{
	const struct path path = { mount, d_find_any_alias(inode) };
	int err;

	identify(inode, census);
	err = path.dentry ? count_file(&path, census) : count_pages(inode->i_mapping, census);
	dput(path.dentry);
	return err;
}

static int survey_number(const struct file *neighbour, u64 number, struct census *census)
{
	struct inode *found[2] = {};
	int err;

	search_inodes(file_inode(neighbour)->i_sb, number, found);
	if (signal_pending(current))
		err = -ECANCELED;
	else if (found[1])
		err = -ENOTUNIQ;
	else
		err = found[0] ? survey_inode(neighbour->f_path.mnt, found[0], census) : -ENOENT;
	iput(found[0]);
	iput(found[1]);
	return err;
}

static void explain(int err, struct netlink_ext_ack *extack)
{
	if (err == -ENOENT)
		NL_SET_ERR_MSG(extack, "no inode with this number is in memory");
	else if (err == -ENOTUNIQ)
		NL_SET_ERR_MSG(extack, "several inodes have this number; give the file's path");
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
	if (number) {
		err = survey_number(file, nla_get_u64(number), census);
	} else {
		identify(file_inode(file), census);
		err = count_file(&file->f_path, census);
	}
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
