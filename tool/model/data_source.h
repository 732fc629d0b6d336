/* SPDX-License-Identifier: GPL-2.0 */
/* What a PMU's data source word, union perf_mem_data_src, says of an access. */
#ifndef MEMNODE_MODEL_DATA_SOURCE_H
#define MEMNODE_MODEL_DATA_SOURCE_H

#include <stdint.h>

enum op_class {
	OP_LOAD,
	OP_STORE,
	OP_LOAD_STORE,
	OP_PREFETCH,
	OP_EXECUTE,
	OP_OTHER,
};

enum level_class {
	LEVEL_L1,
	LEVEL_L1_BUFFER,
	LEVEL_L2,
	LEVEL_L2_BUFFER,
	LEVEL_L3,
	LEVEL_L4,
	LEVEL_PEER, /* another cache of the same node */
	LEVEL_REMOTE, /* a cache of another node */
	LEVEL_MEMORY,
	LEVEL_L1_MISS, /* these two do not say what served the access */
	LEVEL_L3_MISS,
	LEVEL_OTHER,
};

enum medium_class {
	MEDIUM_LOCAL,
	MEDIUM_REMOTE,
	MEDIUM_CXL,
	MEDIUM_PMEM,
	MEDIUM_SIDE_CACHE,
	MEDIUM_IO,
	MEDIUM_UNCACHED,
	MEDIUM_OTHER, /* a CPU's cache, or not known */
};

enum snoop_class {
	SNOOP_HIT,
	SNOOP_HIT_MODIFIED,
	SNOOP_MISS,
	SNOOP_OTHER,
};

enum dtlb_class {
	DTLB_L1_HIT,
	DTLB_L2_HIT,
	DTLB_ANY_HIT,
	DTLB_MISS,
	DTLB_OTHER,
};

enum op_class data_source_op(uint64_t word);
enum level_class data_source_level(uint64_t word);
enum medium_class data_source_medium(uint64_t word);
enum snoop_class data_source_snoop(uint64_t word);
enum dtlb_class data_source_dtlb(uint64_t word);

#endif
