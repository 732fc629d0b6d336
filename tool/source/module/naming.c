// SPDX-License-Identifier: GPL-2.0
/*
 * Gives the module's rows and samples their names: user functions, mappings,
 * merged caches and types. Nothing here talks to the module.
 */
#include <sys/sysmacros.h>
#include <unistd.h>

#include "os/cgroup.h"
#include "resolve/types/slab_aliases.h"
#include "source/module/naming.h"
#include "os/sysfs.h"

#define FRAME_KEYS                                                      \
	(MEMNODE_KEY_SITE | MEMNODE_KEY_STACK | MEMNODE_KEY_FREE_SITE | \
	 MEMNODE_KEY_FREE_STACK)

/*
 * This process's own code goes by one name. To look it up would take time, which
 * would be sampled, and give more to look up.
 */
#define OWN_CODE "[memnodectl]"

static void open_types(struct naming *naming)
{
	naming->types = type_resolver_new(
		"", user_symbols_spaces(naming->symbols), &naming->names.atoms);
}

void naming_preload(struct naming *naming, uint32_t keys)
{
	if (naming->hurries || naming->preloaded ||
	    !(keys & MEMNODE_KEY_USER_SITE))
		return;
	naming->preloaded = true;
	user_symbols_load_libc(naming->symbols);
	if (naming->types)
		type_resolver_preload(naming->types);
}

int naming_open(struct naming *naming, uint32_t keys, struct error *error)
{
	naming->self = getpid();
	if (!(keys & MEMNODE_KEY_USER_SITE))
		return 0;
	naming->symbols = user_symbols_open(error);
	if (!naming->symbols)
		return -1;
	if (keys & MEMNODE_KEY_DATUM)
		open_types(naming);
	naming_preload(naming, keys);
	naming_update(naming);
	return 0;
}

const char *naming_open_for_samples(struct naming *naming, uint32_t keys)
{
	struct atoms *atoms = &naming->names.atoms;
	const char *problem = NULL;
	struct error cause;

	if (keys & MEMNODE_KEY_MAPPING) {
		naming->mappings = data_mappings_open(&cause);
		if (!naming->mappings)
			problem = atom_text(atoms, cause.text);
	}
	if ((keys & MEMNODE_KEY_CODE) && !naming->symbols) {
		naming->symbols = user_symbols_open(&cause);
		if (!naming->symbols)
			problem = atom_text(atoms, cause.text);
	}
	if (naming->symbols)
		user_symbols_skip_dwarf(naming->symbols,
					naming->hurries ||
						!(keys & SOURCE_KEYS));
	if ((keys & MEMNODE_KEY_DATUM) && !naming->types)
		open_types(naming);
	return problem;
}

void naming_close(struct naming *naming)
{
	address_spaces_free(naming->mappings);
	user_symbols_close(naming->symbols);
	type_resolver_free(naming->types);
	hash_free(&naming->atoms, NULL);
	names_free(&naming->names);
}

void naming_update(struct naming *naming)
{
	address_spaces_update(user_symbols_spaces(naming->symbols));
	address_spaces_update(naming->mappings);
}

void naming_forget(struct naming *naming, const struct hold *hold,
		   uint64_t time)
{
	/* The standing hold's user sites are named late, if at all. */
	if (!(hold->borrowed & MEMNODE_KEY_USER_SITE))
		address_spaces_forget(user_symbols_spaces(naming->symbols),
				      time);
	address_spaces_forget(naming->mappings, time);
}

void naming_take_time(struct naming *naming, uint32_t keys)
{
	if (naming->hurries && naming->symbols && (keys & SOURCE_KEYS))
		user_symbols_skip_dwarf(naming->symbols, false);
	naming->hurries = false;
}

uint64_t naming_lost(const struct naming *naming)
{
	return address_spaces_lost(user_symbols_spaces(naming->symbols)) +
	       address_spaces_lost(naming->mappings);
}

/* For a string of a struct user_location, which never changes or moves. */
static const char *atom_of(struct naming *naming, const char *string)
{
	const char *atom;

	if (!string)
		return NULL;
	atom = hash_get(&naming->atoms, (uintptr_t)string);
	if (!atom) {
		atom = atom_text(&naming->names.atoms, string);
		hash_put(&naming->atoms, (uintptr_t)string, (void *)atom);
	}
	return atom;
}

static void access_name_code(struct access *access, struct naming *naming)
{
	const struct user_sample sample = {
		.pid = access->pid,
		.time = access->time,
		.address = access->instruction.number,
	};
	struct user_location location;
	struct code code;

	if (!naming->symbols || !access->instruction.type)
		return;

	user_symbols_resolve(naming->symbols, &sample, &location);
	code = (struct code){
		.function = atom_of(naming, location.symbol),
		.dso = atom_of(naming, location.dso),
		.offset = location.dso_offset,
		.file = atom_of(naming, location.file),
		.line = location.line,
		.problem = atom_of(naming, location.problem),
	};
	access->code = names_code(&naming->names, &code);
}

static void access_name_own_code(struct access *access, struct naming *naming)
{
	const char *name = atom_of(naming, OWN_CODE);

	access->code =
		names_code(&naming->names,
			   &(struct code){ .function = name, .dso = name });
	access->instruction = (struct value){};
}

static struct file_id file_of(const struct backing *backing,
			      struct names *names)
{
	struct file_id file = {};

	if (!backing->device)
		return file;
	file.device = names_device(names, major(backing->device),
				   minor(backing->device));
	file.inode = backing->inode;
	if (backing->has_generation)
		file.generation = number_value(backing->generation);
	return file;
}

static enum page_kind page_kind(const struct access *access)
{
	if (access->page_file.device || access->anon == MEMNODE_ANON_COPY)
		return PAGE_OF_FILE;
	if (access->anon == MEMNODE_ANON_MOVED)
		return PAGE_MOVED_ANONYMOUS;
	return access->anon ? PAGE_ANONYMOUS : PAGE_UNKNOWN;
}

static struct region user_region(struct access *access,
				 const struct address_spaces *mappings,
				 struct names *names)
{
	const struct data_sample sample = {
		.pid = access->pid,
		.time = access->time,
		.address = access->address.number,
		.page = page_kind(access),
		.inode = access->page_file.device ? access->page_file.inode :
						    access->copy_of,
	};
	struct region region = { .file = access->page_file };
	struct data_location location;

	if (!mappings)
		return region;

	data_mappings_resolve(mappings, &sample, &location);
	region.problem = location.problem;
	if (location.backing) {
		region.name = atom_text(&names->atoms, location.backing->name);
		region.file = file_of(location.backing, names);
	}
	if (location.has_offset)
		access->region_offset = number_value(location.offset);
	return region;
}

void access_name_region(struct access *access,
			const struct address_spaces *mappings,
			struct names *names)
{
	struct region region = { .file = access->page_file };

	/* The page cache is reached through the kernel's addresses too. */
	if (access->flags & MEMNODE_ACCESS_F_KERNEL_MEMORY)
		region.name = atom_text(&names->atoms, "[kernel]");
	else if (access->address.type)
		region = user_region(access, mappings, names);
	else
		return;
	access->region = names_region(names, &region, &access->page_file);
}

void naming_resolve_sample(struct naming *naming, uint32_t keys,
			   struct access *access)
{
	const bool is_own = access->pid == naming->self;

	if (is_own && access->instruction.type)
		access_name_own_code(access, naming);
	else
		access_name_code(access, naming);
	if (keys & MEMNODE_KEY_MAPPING)
		access_name_region(access, naming->mappings, &naming->names);
	if ((keys & PLACE_KEYS) && !(is_own && access->address.type))
		return;

	/* Else --by mapping would take a row for each page of a large file. */
	access->pfn = (struct value){};
	access->page_offset = (struct value){};
	access->address = (struct value){};
	access->region_offset = (struct value){};
}

static void resolve_user_site(struct naming *naming, struct user_site *site)
{
	struct user_location *location = &site->location;

	if (!site->entry.described || site->entry.resolved)
		return;

	if (site->sample.pid == naming->self)
		location->function = location->dso = OWN_CODE;
	else
		user_symbols_resolve(naming->symbols, &site->sample, location);
	location->function = atom_of(naming, location->function);
	location->dso = atom_of(naming, location->dso);
	location->file = atom_of(naming, location->file);
	location->via = atom_of(naming, location->via);
	location->problem = atom_of(naming, location->problem);
	site->entry.resolved = true;
}

/* Naming a site may read a program: if not asked for, only for findings. */
static bool needs_user_site(const struct hold *hold, const struct row *row)
{
	return (hold->keys & MEMNODE_KEY_USER_SITE) || row->access ||
	       row->kind == MEMNODE_ROW_MOVE || row_is_remote(row) ||
	       row_is_cross_node(row);
}

/* If workloads are only in cgroup v1, the root has that warning for a path. */
static void check_root_cgroup(struct cgroup *cgroup)
{
	if (cgroup->parent || !cgroup->path || cgroup->checked)
		return;
	cgroup->checked = true;
	cgroup->problem = cgroup_v1_problem();
	if (cgroup->problem)
		cgroup->path = NULL;
}

void naming_resolve(struct naming *naming, const struct hold *hold,
		    struct snapshot *snapshot)
{
	snapshot_resolve(snapshot, &naming->names);
	slab_aliases_read(SYSFS_ROOT, snapshot, &naming->names);
	slab_aliases_resolve(snapshot, &naming->names);
	for_each_row(row, snapshot) {
		hold_mark_uncollected(hold, row->origin);
		check_root_cgroup(row_owner(row)->cgroup);
		if (naming->symbols && !naming->hurries &&
		    needs_user_site(hold, row))
			resolve_user_site(naming, row->origin->user_site);
	}
	if (!naming->types || naming->hurries)
		return;
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		if (snapshot->rows[i].access)
			type_resolver_resolve(naming->types,
					      snapshot->rows[i].access);
	}
}

/* Other clients may have the module record far more than this hold needs. */
uint32_t name_dumps(uint32_t tracked, uint32_t keys)
{
	uint32_t dumps = BIT(MEMNODE_CMD_ORIGIN_GET);

	if (keys & FRAME_KEYS)
		dumps |= BIT(MEMNODE_CMD_FRAME_GET);
	if (keys & (OWNER_KEYS | MEMNODE_KEY_FREE_PROCESS))
		dumps |= BIT(MEMNODE_CMD_OWNER_GET);
	if (keys & MEMNODE_KEY_USER_SITE)
		dumps |= BIT(MEMNODE_CMD_USER_SITE_GET);
	if (keys & MEMNODE_KEY_CGROUP)
		dumps |= BIT(MEMNODE_CMD_CGROUP_GET);
	if ((tracked & TRACK_SLAB) || (keys & MEMNODE_KEY_DATUM))
		dumps |= BIT(MEMNODE_CMD_CACHE_GET);
	return dumps;
}

static bool is_missing(const struct entry *entry, uint32_t dumps,
		       enum memnode_cmd dump)
{
	return (dumps & BIT(dump)) && entry->id && !entry->described;
}

size_t mark_nameless_rows(struct snapshot *snapshot, uint32_t dumps)
{
	size_t count = 0;

	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		struct row *row = &snapshot->rows[i];
		const struct origin *origin = row->origin;

		if (is_missing(&origin->entry, dumps, MEMNODE_CMD_ORIGIN_GET) ||
		    is_missing(&origin->frame->entry, dumps,
			       MEMNODE_CMD_FRAME_GET) ||
		    is_missing(&row_owner(row)->entry, dumps,
			       MEMNODE_CMD_OWNER_GET) ||
		    is_missing(&row_owner(row)->cgroup->entry, dumps,
			       MEMNODE_CMD_CGROUP_GET)) {
			row->flags |= MEMNODE_ROW_F_OVERFLOW;
			count++;
		}
	}
	return count;
}
