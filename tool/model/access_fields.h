/* SPDX-License-Identifier: GPL-2.0 */
/* The accessors of the keys that only accesses have, for the table of keys. */
#ifndef MEMNODE_MODEL_ACCESS_FIELDS_H
#define MEMNODE_MODEL_ACCESS_FIELDS_H

#include "model/snapshot.h"

/* Each takes any row, and gives null for one that is not of accesses. */
struct value access_symbol(const struct row *row);
struct value access_dso(const struct row *row);
struct value access_code_offset(const struct row *row);
struct value access_pfn(const struct row *row);
struct value access_page_address(const struct row *row);
struct value access_line_address(const struct row *row);
struct value access_line_offset(const struct row *row);
struct value access_mapping(const struct row *row);
struct value access_device(const struct row *row);
struct value access_inode(const struct row *row);
struct value access_generation(const struct row *row);
struct value access_size(const struct row *row);
struct value access_op(const struct row *row);
struct value access_level(const struct row *row);
struct value access_memory(const struct row *row);
struct value access_snoop(const struct row *row);
struct value access_dtlb(const struct row *row);

char *access_describe_symbol(const struct row *row);
char *access_describe_file(const struct row *row);

const char *access_code_problem(const struct row *row);
const char *access_pfn_problem(const struct row *row);
const char *access_mapping_problem(const struct row *row);

#endif
