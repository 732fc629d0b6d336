/* SPDX-License-Identifier: GPL-2.0 */
/* Dumps: a walk over the store's tables, with one message for each entry. */
#ifndef MN_DUMP_H
#define MN_DUMP_H

#include "netlink.h"
#include "symbol.h"
#include "translate.h"

/* One round of a dump, under mn_lock. */
struct mn_dump {
	struct sk_buff *skb;
	const struct mn_hold *hold;
	const struct mn_store *store;
	u64 since;
	bool all_live;
	bool hold_live;
};

/* Each fills in the message for one entry, or returns -EMSGSIZE, or MN_DUMP_SKIP. */
#define MN_DUMP_SKIP 1

int mn_put_alloc_row(const struct mn_dump *dump, void *entry);
int mn_put_outcome_row(const struct mn_dump *dump, void *entry);
int mn_put_live_row(const struct mn_dump *dump, void *entry);

int mn_put_origin(const struct mn_dump *dump, void *entry);
int mn_put_frame(const struct mn_dump *dump, void *entry);
int mn_put_owner(const struct mn_dump *dump, void *entry);
int mn_put_user_site(const struct mn_dump *dump, void *entry);
int mn_put_cgroup(const struct mn_dump *dump, void *entry);
int mn_put_cache(const struct mn_dump *dump, void *entry);

int mn_put_ref(struct sk_buff *skb, enum memnode_attr attr, enum mn_table_type type, u32 ref);
int mn_put_symbol(struct sk_buff *skb, const struct mn_symbol *symbol);
int mn_put_file_id(struct sk_buff *skb, const struct mn_file_id *file);

void *mn_dump_begin(struct sk_buff *skb, struct netlink_callback *cb);
int mn_dump_end(struct sk_buff *skb, struct netlink_callback *cb, void *header, int result);

int mn_dump_access(struct sk_buff *skb, struct netlink_callback *cb);
int mn_dump(struct sk_buff *skb, struct netlink_callback *cb);

#endif
