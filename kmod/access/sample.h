/* SPDX-License-Identifier: GPL-2.0 */
/* The one path that the samples of every source take. It runs in any context. */
#ifndef MN_SAMPLE_H
#define MN_SAMPLE_H

#include "access/sampler.h"

/**
 * struct mn_sample - one access; what the source does not know is 0
 * @ip: the instruction
 * @address: unless @flags has MEMNODE_ACCESS_F_ADDRESS_LOST
 * @data_src: union perf_mem_data_src
 * @latency: cycles
 * @period: the hardware events that it stands for
 * @context: of the code that made it
 * @flags: enum memnode_access_flag
 * @op: enum memnode_op
 * @size: bytes
 */
struct mn_sample {
	u64 ip;
	u64 address;
	u64 data_src;
	u64 latency;
	u64 period;
	enum memnode_context context;
	u8 flags;
	u8 op;
	u8 size;
};


#endif
