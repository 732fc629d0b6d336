// SPDX-License-Identifier: GPL-2.0
/* ACCESS_GET: each CPU's closed rows, and then its overflow rows. */

#include "access/sampler.h"
#include "core/stack/stack.h"
#include "lib/pagewalk.h"
#include "netlink/netlink.h"

struct access_cursor {
	u32 cpu;
	u32 done;
};

/* An address in user space as it is; one in the kernel by name, or not at all. */
static int put_location(struct sk_buff *skb, u64 address, u16 code_generation)
{
	static struct mn_symbol symbol;	/* under mn_lock */

	if (mn_is_user_address(address))
		return mn_put_u64(skb, MEMNODE_A_ADDRESS, address);
	mn_symbol_of_address(address, code_generation, &symbol);
	return mn_put_symbol(skb, &symbol);
}

static int put_code(struct sk_buff *skb, const struct mn_access_key *key)
{
	struct nlattr *nest;

	if (!key->ip)
		return 0;
	nest = nla_nest_start(skb, MEMNODE_A_CODE);
	if (!nest || put_location(skb, key->ip, key->code_generation))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_datum(struct sk_buff *skb, const struct mn_access_key *key)
{
	struct nlattr *nest;

	if (!key->object_offset && mn_is_user_address(key->address))
		return key->address ? mn_put_u64(skb, MEMNODE_A_ADDRESS, key->address) : 0;

	nest = nla_nest_start(skb, MEMNODE_A_DATUM);
	if (!nest)
		return -EMSGSIZE;
	if (key->object_offset ? nla_put_u32(skb, MEMNODE_A_OFFSET, key->object_offset - 1) :
				 put_location(skb, key->address, key->code_generation))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_anon(struct sk_buff *skb, const struct mn_access_key *key)
{
	if (key->anon == MEMNODE_ANON_COPY && mn_put_u64(skb, MEMNODE_A_COPY_OF, key->inode))
		return -EMSGSIZE;
	return key->anon ? nla_put_u32(skb, MEMNODE_A_ANON, key->anon) : 0;
}

static int put_memory(struct sk_buff *skb, const struct mn_access_key *key, bool with_pfn)
{
	const struct mn_file_id file = { key->inode, key->device, key->generation };

	if (key->pfn && ((with_pfn && mn_put_u64(skb, MEMNODE_A_PFN, key->pfn - 1)) ||
			 nla_put_u32(skb, MEMNODE_A_OFFSET, key->offset)))
		return -EMSGSIZE;
	if (key->device ? mn_put_file_id(skb, &file) : put_anon(skb, key))
		return -EMSGSIZE;
	if (key->origin && nla_put_u32(skb, MEMNODE_A_ALLOC_NODE, mn_ref_node(key->origin)))
		return -EMSGSIZE;
	return put_datum(skb, key) ?:
	       mn_put_ref(skb, MEMNODE_A_ORIGIN, MN_ORIGINS, key->origin) ?:
	       mn_put_ref(skb, MEMNODE_A_CACHE, MN_CACHES, key->cache);
}

static int put_measures(struct sk_buff *skb, const struct mn_access_row *row)
{
	const struct mn_access_key *key = &row->key;
	unsigned int i;

	for (i = 0; i < MN_NR_SAMPLE_KEYS; i++)
		if (key->values[i] && mn_put_u64(skb, mn_sample_keys[i].attr, key->values[i]))
			return -EMSGSIZE;
	if ((key->op && nla_put_u32(skb, MEMNODE_A_OP, key->op)) ||
	    (key->size && nla_put_u32(skb, MEMNODE_A_SIZE, key->size)) ||
	    (key->latency_bits && mn_put_u64(skb, MEMNODE_A_LATENCY, row->latency)) ||
	    (row->period && mn_put_u64(skb, MEMNODE_A_PERIOD, row->period)))
		return -EMSGSIZE;
	if (!row->last_time)
		return 0;
	return mn_put_u64(skb, MEMNODE_A_FIRST_TIME, row->first_time) ?:
	       mn_put_u64(skb, MEMNODE_A_LAST_TIME, row->last_time);
}

static int put_access_row(struct sk_buff *skb, const struct mn_access_row *row, int cpu_node,
		   bool with_pfn)
{
	const struct mn_access_key *key = &row->key;

	if (key->home != MN_NO_NODE && nla_put_u32(skb, MEMNODE_A_HOME, key->home))
		return -EMSGSIZE;
	if (key->pid && (nla_put_u32(skb, MEMNODE_A_PID, key->pid) ||
			 mn_put_u64(skb, MEMNODE_A_TIME, row->first_time)))
		return -EMSGSIZE;
	return nla_put_u32(skb, MEMNODE_A_CPU_NODE, cpu_node) ?:
	       mn_put_u64(skb, MEMNODE_A_COUNT, row->count) ?:
	       nla_put_u32(skb, MEMNODE_A_FLAGS, key->flags) ?:
	       mn_put_ref(skb, MEMNODE_A_OWNER, MN_OWNERS, key->owner) ?:
	       put_code(skb, key) ?:
	       put_memory(skb, key, with_pfn) ?:
	       put_measures(skb, row);
}

/* The standing hold has only the counts by home, so for it they are no overflow. */
static struct mn_access_row row_at(const struct mn_topk *topk, u32 index, bool standing)
{
	const u32 home = index - topk->nr_rows;

	if (index < topk->nr_rows)
		return topk->rows[index];
	return (struct mn_access_row) {
		.key.home = home < nr_node_ids ? home : MN_NO_NODE,
		.key.flags = (standing ? 0 : MEMNODE_ACCESS_F_OVERFLOW) |
			     (home < nr_node_ids ? 0 : MEMNODE_ACCESS_F_ADDRESS_LOST),
		.count = READ_ONCE(topk->overflow[home]),
	};
}

static int dump_cpu(struct sk_buff *skb, struct netlink_callback *cb, unsigned int slot,
		    bool with_pfn)
{
	struct access_cursor *access_cursor = (struct access_cursor *)cb->ctx;
	const bool standing = mn_holds[slot].standing;
	const struct mn_topk *topk = mn_sampler_rows(slot, access_cursor->cpu, standing);

	for (; topk && access_cursor->done <= topk->nr_rows + nr_node_ids; access_cursor->done++) {
		const struct mn_access_row row = row_at(topk, access_cursor->done, standing);
		void *header;

		if (!row.count)
			continue;
		header = mn_dump_begin(skb, cb);
		if (!header || mn_dump_end(skb, cb, header,
					   put_access_row(skb, &row, cpu_to_node(access_cursor->cpu), with_pfn)))
			return -EMSGSIZE;
	}
	access_cursor->done = 0;
	return 0;
}

static int dump_cpus(struct sk_buff *skb, struct netlink_callback *cb, unsigned int slot)
{
	const bool with_pfn = netlink_capable(cb->skb, CAP_SYS_ADMIN);
	struct access_cursor *access_cursor = (struct access_cursor *)cb->ctx;

	if (!mn_samplers[slot].source) {
		NL_SET_ERR_MSG(cb->extack, "this hold has no source of samples; see SAMPLE");
		return -ENODATA;
	}
	for (; access_cursor->cpu < nr_cpu_ids; access_cursor->cpu++) {
		if (cpu_possible(access_cursor->cpu) && dump_cpu(skb, cb, slot, with_pfn))
			return skb->len ?: -EMSGSIZE;
		cond_resched();
	}
	return 0;
}

int mn_dump_access(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct mn_hold *hold = mn_netlink_lock_hold(cb->skb, cb->nlh, cb->extack);
	int result;

	if (IS_ERR(hold))
		return PTR_ERR(hold);
	result = dump_cpus(skb, cb, mn_hold_index(hold));
	mutex_unlock(&mn_lock);
	return result;
}
