// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "model/access.h"
#include "os/topology.h"
#include "util/alloc.h"

struct region_record {
	struct region key; /* as it was first described */
	struct region region;
};

struct access access_blank(struct names *names)
{
	static const struct region no_region;
	static const struct code no_code;

	return (struct access){
		.cpu_node = NO_NODE,
		.alloc_node = NO_NODE,
		.home = NO_NODE,
		.code = &no_code,
		.region = &no_region,
		.owner = names_owner(names, 0),
		.origin = names_origin(names, 0),
		.cache = names_cache(names, 0),
	};
}

int access_latency_order(const struct access *access)
{
	uint64_t mean = access->latency / access->count;

	return mean ? 63 - __builtin_clzll(mean) : NO_LATENCY;
}

/* The file and line follow from the rest. */
static bool code_matches(const void *item, const void *key)
{
	const struct code *a = item, *b = key;

	return a->function == b->function && a->dso == b->dso &&
	       a->symbol == b->symbol && a->offset == b->offset &&
	       a->problem == b->problem;
}

const struct code *names_code(struct names *names, const struct code *code)
{
	uint64_t hash = hash_mix(hash_mix(code->offset, (uintptr_t)code->dso),
				 (uintptr_t)code->function);
	struct code *known = hash_find(&names->codes, hash, code_matches, code);

	if (!known) {
		known = xzalloc(1, sizeof(*known));
		*known = *code;
		hash_add(&names->codes, hash, known);
	}
	return known;
}

const char *names_device(struct names *names, uint32_t major, uint32_t minor)
{
	char text[sizeof("4294967295:4294967295")];

	snprintf(text, sizeof(text), "%u:%u", major, minor);
	return atom_text(&names->atoms, text);
}

static bool same_inode(const struct file_id *a, const struct file_id *b)
{
	return a->device == b->device && a->inode == b->inode;
}

static bool region_matches(const void *item, const void *key)
{
	const struct region *a = &((const struct region_record *)item)->key;
	const struct region *b = key;

	return a->name == b->name && a->problem == b->problem &&
	       same_inode(&a->file, &b->file) &&
	       values_equal(a->file.generation, b->file.generation);
}

static struct region *find_region(struct names *names, const struct region *key)
{
	uint64_t hash =
		hash_mix(hash_mix(key->file.inode, (uintptr_t)key->name),
			 value_identity(key->file.generation));
	struct region_record *record = hash_find(&names->regions, hash,
						 region_matches, key);

	if (!record) {
		record = xzalloc(1, sizeof(*record));
		*record = (struct region_record){ *key, *key };
		hash_add(&names->regions, hash, record);
	}
	return &record->region;
}

const struct region *names_region(struct names *names,
				  const struct region *region,
				  const struct file_id *page_file)
{
	struct region *known = find_region(names, region);

	if (region->file.generation.type || !page_file->generation.type ||
	    !same_inode(&region->file, page_file))
		return known;

	if (!known->file.generation.type)
		known->file.generation = page_file->generation;
	if (values_equal(known->file.generation, page_file->generation))
		return known;

	/* A new file has taken both the path and the inode number. */
	return find_region(names, &(struct region){ region->name, *page_file,
						    region->problem });
}
