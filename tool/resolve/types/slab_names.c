// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "resolve/types/slab_names.h"
#include "util/macros.h"

static const struct slab_name slab_names[] = {
	{ "PING", "inet_sock", NULL },
	{ "RAW", "raw_sock", NULL },
	{ "RAWv6", "raw6_sock", "ipv6" },
	{ "TCP", "tcp_sock", NULL },
	{ "TCPv6", "tcp6_sock", "ipv6" },
	{ "UDP", "udp_sock", NULL },
	{ "UDPv6", "udp6_sock", "ipv6" },
	{ "UNIX", "unix_sock", "unix" },
	{ "UNIX-STREAM", "unix_sock", "unix" },
	{ "bdev_cache", "bdev_inode", NULL },
	{ "btrfs_inode", "btrfs_inode", "btrfs" },
	{ "cred_jar", "cred", NULL },
	{ "eventpoll_epi", "epitem", NULL },
	{ "eventpoll_pwq", "eppoll_entry", NULL },
	{ "ext4_inode_cache", "ext4_inode_info", "ext4" },
	{ "files_cache", "files_struct", NULL },
	{ "filp", "file", NULL },
	{ "fs_cache", "fs_struct", NULL },
	{ "fuse_inode", "fuse_inode", "fuse" },
	{ "hugetlbfs_inode_cache", "hugetlbfs_inode_info", NULL },
	{ "ip_dst_cache", "rtable", NULL },
	{ "mm_struct", "mm_struct", NULL },
	{ "mnt_cache", "mount", NULL },
	{ "mqueue_inode_cache", "mqueue_inode_info", NULL },
	{ "net_namespace", "net", NULL },
	{ "nf_conntrack", "nf_conn", "nf_conntrack" },
	{ "nfs_inode_cache", "nfs_inode", "nfs" },
	{ "ovl_inode", "ovl_inode", "overlay" },
	{ "pid", "pid", NULL },
	{ "proc_dir_entry", "proc_dir_entry", NULL },
	{ "radix_tree_node", "xa_node", NULL },
	{ "request_sock_TCP", "tcp_request_sock", NULL },
	{ "shmem_inode_cache", "shmem_inode_info", NULL },
	{ "sighand_cache", "sighand_struct", NULL },
	{ "signal_cache", "signal_struct", NULL },
	{ "skbuff_fclone_cache", "sk_buff_fclones", NULL },
	{ "skbuff_head_cache", "sk_buff", NULL },
	{ "sock_inode_cache", "socket_alloc", NULL },
	{ "task_struct", "task_struct", NULL },
	{ "tw_sock_TCP", "tcp_timewait_sock", NULL },
	{ "uid_cache", "user_struct", NULL },
	{ "xfs_inode", "xfs_inode", "xfs" },
};

const struct slab_name *slab_name_find(const char *cache)
{
	for (size_t i = 0; i < ARRAY_SIZE(slab_names); i++) {
		if (!strcmp(slab_names[i].cache, cache))
			return &slab_names[i];
	}
	return NULL;
}
