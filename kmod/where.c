// SPDX-License-Identifier: GPL-2.0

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
 * Not all file systems hash their inodes by number, so there may be a long list
 * to walk. A reference keeps our place in it while the lock is dropped.
 */
static struct inode *search_inodes(struct super_block *super, u64 number)
{
	struct inode *inode, *place = NULL, *found = NULL;
	unsigned int in_one_go = 0;

	spin_lock(&super->s_inode_list_lock);
	list_for_each_entry(inode, &super->s_inodes, i_sb_list) {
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

static void identify(const struct inode *inode, struct census *census)
{
	census->file = (struct mn_file_id) {
		inode->i_ino, inode->i_sb->s_dev, inode->i_generation
	};
}

/* An overlay's inode has no pages of its own; a name for it leads to the one that has. */
static int survey_number(struct super_block *super, u64 number, struct census *census)
{
	struct inode *inode = search_inodes(super, number);
	struct dentry *name;
	int err;

	if (!inode)
		return signal_pending(current) ? -ECANCELED : -ENOENT;
	identify(inode, census);
	name = d_find_any_alias(inode);
	err = count_pages((name ? d_real_inode(name) ?: inode : inode)->i_mapping, census);
	dput(name);
	iput(inode);
	return err;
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
		err = survey_number(file_inode(file)->i_sb, nla_get_u64(number), census);
	} else {
		identify(file_inode(file), census);
		err = count_pages(d_real_inode(file->f_path.dentry)->i_mapping, census);
	}
	fput(file);
	if (err == -ENOENT)
		NL_SET_ERR_MSG(extack, "no inode with this number is in memory");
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
