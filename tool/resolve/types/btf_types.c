// SPDX-License-Identifier: GPL-2.0
/*
 * Reads a BTF file with libbpf, and converts its types to the model's as they
 * are needed.
 */
#include "resolve/types/btf_types.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <libiberty/hashtab.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

struct named_type {
	uint32_t hash; /* of its name */
	uint32_t id;
};

struct btf_types {
	struct btf *btf;
	struct type_pool *pool;
	struct type **by_id;
	uint32_t first_id; /* those below belong to the base */
	struct named_type *named; /* structs, unions and typedefs */
	size_t nr_named;
};

struct btf_types *btf_types_open(const char *path, struct btf_types *base,
				 struct type_pool *pool)
{
	struct btf_types *types;
	struct btf *btf;

	libbpf_set_print(NULL);
	btf = btf__parse_raw_split(path, base ? base->btf : NULL);
	if (libbpf_get_error(btf))
		return NULL;

	types = xzalloc(1, sizeof(*types));
	types->btf = btf;
	types->pool = pool;
	types->by_id = xzalloc(btf__type_cnt(btf), sizeof(struct type *));
	types->first_id = base ? btf__type_cnt(base->btf) : 1;
	return types;
}

void btf_types_close(struct btf_types *types)
{
	if (!types)
		return;
	btf__free(types->btf);
	free(types->named);
	free(types->by_id);
	free(types);
}

static const char *name_at(const struct btf_types *types, uint32_t offset)
{
	const char *name = btf__name_by_offset(types->btf, offset);

	return name ?: "";
}

static struct type *type_of(struct btf_types *types, uint32_t id,
			    unsigned int depth);

static void read_members(void *source, void *handle, struct type *type)
{
	const struct btf_type *record = handle;
	const struct btf_member *members = btf_members(record);

	for (uint32_t i = 0; i < btf_vlen(record); i++) {
		struct member member = {
			.type = type_of(source, members[i].type, 0),
			.bit_offset = btf_member_bit_offset(record, i),
			.bit_size = btf_member_bitfield_size(record, i),
		};

		type_add_member(type, name_at(source, members[i].name_off),
				member);
	}
}

static struct type *convert_aggregate(struct btf_types *types,
				      const struct btf_type *record)
{
	bool is_union = btf_is_union(record);
	struct type *type =
		type_tagged(types->pool, is_union ? TYPE_UNION : TYPE_STRUCT,
			    is_union ? "union" : "struct",
			    name_at(types, record->name_off), record->size);

	type->reader = (struct member_reader){ read_members, types,
					       (void *)record };
	return type;
}

static struct type *convert(struct btf_types *types,
			    const struct btf_type *record, unsigned int depth)
{
	const char *name = name_at(types, record->name_off);
	struct type_pool *pool = types->pool;

	switch (btf_kind(record)) {
	case BTF_KIND_INT:
	case BTF_KIND_FLOAT:
		return type_scalar(pool, name, record->size);
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
		return type_tagged(pool, TYPE_SCALAR, "enum", name,
				   record->size);
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
		return convert_aggregate(types, record);
	case BTF_KIND_FWD:
		return type_tagged(pool, TYPE_OPAQUE,
				   btf_kflag(record) ? "union" : "struct", name,
				   0);
	case BTF_KIND_PTR:
		return type_pointer(pool, type_of(types, record->type, depth));
	case BTF_KIND_ARRAY:
		return type_array(
			pool, type_of(types, btf_array(record)->type, depth),
			btf_array(record)->nelems);
	case BTF_KIND_TYPEDEF:
		return type_alias(pool, name,
				  type_of(types, record->type, depth));
	case BTF_KIND_FUNC_PROTO:
		return type_opaque(pool, "function");
	default:
		if (btf_is_mod(record))
			return type_of(types, record->type, depth);
		return type_opaque(pool, "void");
	}
}

static struct type *type_of(struct btf_types *types, uint32_t id,
			    unsigned int depth)
{
	const struct btf_type *record = btf__type_by_id(types->btf, id);

	if (!record || depth == MAX_TYPE_DEPTH)
		return type_opaque(types->pool, "void");
	if (!types->by_id[id])
		types->by_id[id] = convert(types, record, depth + 1);
	return types->by_id[id];
}

/* A kernel has over 100,000 types, and is asked for several names for each cache. */
static void index_names(struct btf_types *types)
{
	const uint32_t count = btf__type_cnt(types->btf);

	for (uint32_t id = types->first_id; id < count; id++) {
		const struct btf_type *record = btf__type_by_id(types->btf, id);

		if (btf_is_composite(record) || btf_is_typedef(record))
			*array_push(types->named,
				    types->nr_named) = (struct named_type){
				htab_hash_string(
					name_at(types, record->name_off)),
				id
			};
	}
}

struct type *btf_types_find(struct btf_types *types, const char *name)
{
	const char *space = strchr(name, ' '), *tag = space ? space + 1 : name;
	const uint32_t hash = htab_hash_string(tag);
	struct type *found = NULL;

	if (!types->nr_named)
		index_names(types);
	for (size_t i = 0; i < types->nr_named; i++) {
		const uint32_t id = types->named[i].id;
		struct type *type;

		if (types->named[i].hash != hash ||
		    strcmp(name_at(types,
				   btf__type_by_id(types->btf, id)->name_off),
			   tag))
			continue;
		type = type_of(types, id, 0);
		if (!type_answers_to(type, name))
			continue;
		if (found && !type_equal(found, type))
			return NULL;
		found = type;
	}
	if (found)
		type_complete(found);
	return found;
}
