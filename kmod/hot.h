/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's access rows between two drains. It has a single writer, and is read
 * only once that has moved on to another.
 *
 * A new row takes the place of the least frequent in its set and inherits that
 * one's rank, as in the Space-Saving algorithm: a row with more than an eighth
 * of its set's samples cannot be pushed out, however late it came. What a row
 * had counted when it was pushed out stays in the totals, by home.
 */
#ifndef MN_HOT_H
#define MN_HOT_H

#include <linux/types.h>

#define MN_TOPK_WAYS 8

/**
 * struct mn_access_key - what tells samples apart; what no key asked for is 0
 * @ip: the instruction
 * @address: in user space, or of a kernel variable
 * @pfn: plus one
 * @data_src: union perf_mem_data_src
 * @inode: with @device and @generation, the page's file
 * @device: see @inode
 * @generation: see @inode
 * @anon: without @device: enum memnode_anon; @inode is then what a copy is of
 * @owner: ref of the accessor
 * @origin: ref of the memory's allocation
 * @cache: ref of its slab cache
 * @object_offset: plus one
 * @pid: if @ip or @address is in user space
 * @program: tells apart that pid's reuse and exec
 * @code_generation: mn_code_generation(), if @ip or @address is in a module
 * @offset: in the page
 * @home: MN_NO_NODE if the address was lost
 * @flags: enum memnode_access_flag
 * @op: enum memnode_op
 * @size: bytes
 * @latency_bits: fls() of the latency
 */
struct mn_access_key {
	u64 ip;
	u64 address;
	u64 pfn;
	u64 data_src;
	u64 inode;
	u32 device;
	union {
		u32 generation;
		u32 anon;
	};
	u32 owner;
	u32 origin;
	u32 cache;
	u32 object_offset;
	u32 pid;
	u16 program;
	u16 code_generation;
	u16 offset;
	u16 home;
	u8 flags;
	u8 op;
	u8 size;
	u8 latency_bits;
};

struct mn_access_row {
	struct mn_access_key key;
	u64 count;	/* 0 in an empty row */
	u64 rank;
	u64 latency;
	u64 period;
	u64 first_time;
	u64 last_time;	/* 0 unless the hold tells cache lines apart */
};

struct mn_topk {
	u32 nr_rows;
	bool used;
	u64 *overflow;	/* by home; the last is for samples that have none */
	struct mn_access_row rows[];
};

size_t mn_topk_bytes(u32 nr_rows);
void mn_topk_init(struct mn_topk *zeroed, u32 nr_rows);
void mn_topk_clear(struct mn_topk *topk);
struct mn_access_row *mn_topk_count(struct mn_topk *topk, const struct mn_access_key *key,
				   u64 *evicted);
void mn_topk_overflow(struct mn_topk *topk, u16 home, u64 count);

#endif
