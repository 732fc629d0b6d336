// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "model/names.h"
#include "util/alloc.h"

static bool record_matches(const void *item, const void *id)
{
	return ((const struct entry *)item)->id == *(const uint64_t *)id;
}

static void *find_or_add(struct hash_table *table, uint64_t id, size_t size)
{
	uint64_t hash = hash_mix(0, id);
	struct entry *entry = hash_find(table, hash, record_matches, &id);

	if (!entry) {
		entry = xzalloc(1, size);
		entry->id = id;
		hash_add(table, hash, entry);
	}
	return entry;
}

struct frame *names_frame(struct names *names, uint64_t id)
{
	return find_or_add(&names->frames, id, sizeof(struct frame));
}

struct user_site *names_user_site(struct names *names, uint64_t id)
{
	return find_or_add(&names->user_sites, id, sizeof(struct user_site));
}

struct cgroup *names_cgroup(struct names *names, uint64_t id)
{
	return find_or_add(&names->cgroups, id, sizeof(struct cgroup));
}

struct cache *names_cache(struct names *names, uint64_t id)
{
	return find_or_add(&names->caches, id, sizeof(struct cache));
}

struct owner *names_owner(struct names *names, uint64_t id)
{
	struct owner *owner = find_or_add(&names->owners, id, sizeof(*owner));

	if (!owner->cgroup)
		owner->cgroup = names_cgroup(names, 0);
	return owner;
}

struct origin *names_origin(struct names *names, uint64_t id)
{
	struct origin *origin = find_or_add(&names->origins, id,
					    sizeof(*origin));

	if (!origin->frame) {
		origin->frame = names_frame(names, 0);
		origin->owner = names_owner(names, 0);
		origin->user_site = names_user_site(names, 0);
		origin->cache = names_cache(names, 0);
	}
	return origin;
}

static const struct frame *find_site(const struct frame *frame)
{
	for (size_t depth = 0; frame && depth < MAX_STACK_DEPTH; depth++) {
		if (frame->flags & MEMNODE_FRAME_F_TRUNCATED)
			break;
		if (!(frame->flags & MEMNODE_FRAME_F_ALLOCATOR))
			return frame;
		frame = frame->parent;
	}
	return NULL;
}

static const char *const *list_stack(struct atoms *atoms,
				     const struct frame *frame)
{
	const char *functions[MAX_STACK_DEPTH + 2];
	size_t depth = 0;

	for (; frame; frame = frame->parent) {
		if (depth == MAX_STACK_DEPTH ||
		    (frame->flags & MEMNODE_FRAME_F_TRUNCATED)) {
			functions[depth++] = atom_text(atoms, "[truncated]");
			break;
		}
		functions[depth++] = frame->function ?
					     frame->function :
					     atom_text(atoms, "[unknown]");
	}
	functions[depth] = NULL;
	return atom_list(atoms, functions, depth);
}

void names_resolve_frame(struct names *names, struct frame *frame)
{
	const struct frame *site;

	if (!frame->entry.described || frame->entry.resolved)
		return;

	site = find_site(frame);
	if (site) {
		frame->site = site->function;
		frame->site_module = site->module;
	}
	frame->stack = list_stack(&names->atoms, frame);
	frame->entry.resolved = true;
}

/* Returns 0 if the parents do not lead to a root. */
static size_t path_length(const struct cgroup *cgroup)
{
	size_t length = 0;

	for (size_t depth = 0; depth < MAX_CGROUP_DEPTH; depth++) {
		if (!cgroup->entry.described)
			break;
		if (!cgroup->parent)
			return length ? length : 1;
		if (!cgroup->name)
			break;
		length += 1 + strlen(cgroup->name);
		cgroup = cgroup->parent;
	}
	return 0;
}

void names_resolve_cgroup(struct names *names, struct cgroup *cgroup)
{
	size_t end;
	char *path;

	if (!cgroup->entry.described || cgroup->entry.resolved)
		return;

	cgroup->entry.resolved = true;
	end = path_length(cgroup);
	if (!end)
		return;

	path = xzalloc(end + 1, 1);
	path[0] = '/';
	for (const struct cgroup *at = cgroup; at->parent; at = at->parent) {
		size_t length = strlen(at->name);

		end -= length;
		memcpy(path + end, at->name, length);
		path[--end] = '/';
	}
	cgroup->path = atom_text(&names->owner_atoms, path);
	free(path);
}

bool frame_site_is_among(const struct frame *frame, const char *const *sites)
{
	for (; frame->site && *sites; sites++) {
		if (!strcmp(frame->site, *sites))
			return true;
	}
	return false;
}

void names_keep_frame(struct frame *frame)
{
	for (; frame && !frame->entry.kept; frame = frame->parent)
		frame->entry.kept = true;
}

void names_keep_owner(struct owner *owner)
{
	struct cgroup *cgroup = owner->cgroup;

	owner->entry.kept = true;
	atom_keep(owner->comm);
	for (; cgroup && !cgroup->entry.kept; cgroup = cgroup->parent) {
		cgroup->entry.kept = true;
		atom_keep(cgroup->name);
		atom_keep(cgroup->path);
	}
}

void names_keep_origin(struct origin *origin)
{
	origin->entry.kept = true;
	names_keep_frame(origin->frame);
	names_keep_owner(origin->owner);
	origin->user_site->entry.kept = true;
}

static bool keep_or_free(void *item)
{
	struct entry *entry = item;

	if (entry->id && !entry->kept) {
		free(entry);
		return false;
	}
	entry->kept = false;
	return true;
}

void names_prune(struct names *names)
{
	hash_filter(&names->origins, keep_or_free);
	hash_filter(&names->frames, keep_or_free);
	hash_filter(&names->owners, keep_or_free);
	hash_filter(&names->user_sites, keep_or_free);
	hash_filter(&names->cgroups, keep_or_free);
	atoms_prune(&names->owner_atoms);
}

void names_free(struct names *names)
{
	hash_free(&names->origins, free);
	hash_free(&names->frames, free);
	hash_free(&names->owners, free);
	hash_free(&names->user_sites, free);
	hash_free(&names->cgroups, free);
	hash_free(&names->caches, free);
	hash_free(&names->codes, free);
	hash_free(&names->regions, free);
	atoms_free(&names->atoms);
	atoms_free(&names->owner_atoms);
}
