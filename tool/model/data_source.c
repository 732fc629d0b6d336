// SPDX-License-Identifier: GPL-2.0
/*
 * The word gives the level twice, as old bits and as a newer number. Drivers
 * fill in one or both, and Linux 6.1's IBS driver leaves the number 0.
 */
#include <linux/perf_event.h>
#include <stdbool.h>

#include "model/data_source.h"

/* Level numbers that the headers of Linux 6.1 lack. */
#define NUMBER_L2_BUFFER 5
#define NUMBER_SIDE_CACHE 6
#define NUMBER_UNCACHED 8

#define REMOTE_RAM_BITS (PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2)

static union perf_mem_data_src fields_of(uint64_t word)
{
	return (union perf_mem_data_src){ .val = word };
}

enum op_class data_source_op(uint64_t word)
{
	unsigned int op = fields_of(word).mem_op;

	if (op == PERF_MEM_OP_LOAD)
		return OP_LOAD;
	if (op == PERF_MEM_OP_STORE)
		return OP_STORE;
	if (op == (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE))
		return OP_LOAD_STORE;
	if (op & PERF_MEM_OP_PFETCH)
		return OP_PREFETCH;
	return op & PERF_MEM_OP_EXEC ? OP_EXECUTE : OP_OTHER;
}

/* Zen sets the remote bit for another core complex of the same node too. */
static bool left_the_node(union perf_mem_data_src source)
{
	return source.mem_remote && source.mem_hops != PERF_MEM_HOPS_0;
}

static enum medium_class medium_by_number(union perf_mem_data_src source)
{
	switch (source.mem_lvl_num) {
	case PERF_MEM_LVLNUM_RAM:
		return left_the_node(source) ? MEDIUM_REMOTE : MEDIUM_LOCAL;
	case PERF_MEM_LVLNUM_CXL:
		return MEDIUM_CXL;
	case PERF_MEM_LVLNUM_PMEM:
		return MEDIUM_PMEM;
	case NUMBER_SIDE_CACHE:
		return MEDIUM_SIDE_CACHE;
	case PERF_MEM_LVLNUM_IO:
		return MEDIUM_IO;
	case NUMBER_UNCACHED:
		return MEDIUM_UNCACHED;
	default:
		return MEDIUM_OTHER;
	}
}

/* The bits come first: Sandy Bridge numbers remote RAM as L3. */
enum medium_class data_source_medium(uint64_t word)
{
	union perf_mem_data_src source = fields_of(word);

	if (source.mem_lvl & REMOTE_RAM_BITS)
		return MEDIUM_REMOTE;
	if (source.mem_lvl & PERF_MEM_LVL_LOC_RAM)
		return MEDIUM_LOCAL;
	if (source.mem_lvl & PERF_MEM_LVL_IO)
		return MEDIUM_IO;
	if (source.mem_lvl & PERF_MEM_LVL_UNC)
		return MEDIUM_UNCACHED;
	return medium_by_number(source);
}

static enum level_class level_by_bits(unsigned int bits)
{
	if (bits & PERF_MEM_LVL_L1)
		return LEVEL_L1;
	if (bits & PERF_MEM_LVL_LFB)
		return LEVEL_L1_BUFFER;
	if (bits & PERF_MEM_LVL_L2)
		return LEVEL_L2;
	return bits & PERF_MEM_LVL_L3 ? LEVEL_L3 : LEVEL_OTHER;
}

static enum level_class own_cache_level(union perf_mem_data_src source)
{
	switch (source.mem_lvl_num) {
	case PERF_MEM_LVLNUM_L1:
		return LEVEL_L1;
	case PERF_MEM_LVLNUM_LFB:
		return LEVEL_L1_BUFFER;
	case PERF_MEM_LVLNUM_L2:
		return LEVEL_L2;
	case NUMBER_L2_BUFFER:
		return LEVEL_L2_BUFFER;
	case PERF_MEM_LVLNUM_L3:
		return LEVEL_L3;
	case PERF_MEM_LVLNUM_L4:
		return LEVEL_L4;
	default:
		return level_by_bits(source.mem_lvl);
	}
}

enum level_class data_source_level(uint64_t word)
{
	union perf_mem_data_src source = fields_of(word);
	enum level_class level = own_cache_level(source);

	if (data_source_medium(word) != MEDIUM_OTHER)
		return LEVEL_MEMORY;
	if (left_the_node(source) || (source.mem_lvl & PERF_MEM_LVL_REM_CCE2))
		return LEVEL_REMOTE;
	if (source.mem_remote || (source.mem_lvl & PERF_MEM_LVL_REM_CCE1))
		return LEVEL_PEER;
	if (!(source.mem_lvl & PERF_MEM_LVL_MISS))
		return level;
	if (level == LEVEL_L1)
		return LEVEL_L1_MISS;
	return level == LEVEL_L3 ? LEVEL_L3_MISS : LEVEL_OTHER;
}

enum snoop_class data_source_snoop(uint64_t word)
{
	switch (fields_of(word).mem_snoop) {
	case PERF_MEM_SNOOP_HIT:
		return SNOOP_HIT;
	case PERF_MEM_SNOOP_HITM:
		return SNOOP_HIT_MODIFIED;
	case PERF_MEM_SNOOP_MISS:
		return SNOOP_MISS;
	default:
		return SNOOP_OTHER;
	}
}

enum dtlb_class data_source_dtlb(uint64_t word)
{
	unsigned int bits = fields_of(word).mem_dtlb;

	switch (bits) {
	case PERF_MEM_TLB_HIT | PERF_MEM_TLB_L1:
		return DTLB_L1_HIT;
	case PERF_MEM_TLB_HIT | PERF_MEM_TLB_L2:
		return DTLB_L2_HIT;
	case PERF_MEM_TLB_HIT | PERF_MEM_TLB_L1 | PERF_MEM_TLB_L2:
		return DTLB_ANY_HIT;
	default:
		return bits & PERF_MEM_TLB_MISS ? DTLB_MISS : DTLB_OTHER;
	}
}
