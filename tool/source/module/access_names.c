// SPDX-License-Identifier: GPL-2.0
#include <sys/sysmacros.h>

#include "source/module/access_names.h"

void access_name_code(struct access *access, struct user_symbols *symbols,
		      struct names *names)
{
	const struct user_sample sample = {
		.pid = access->pid,
		.time = access->time,
		.address = access->instruction.number,
	};
	struct atoms *atoms = &names->atoms;
	struct user_location location;
	struct code code;

	if (!symbols || !access->instruction.type)
		return;

	user_symbols_resolve(symbols, &sample, &location);
	code = (struct code){
		.function = atom_text(atoms, location.symbol),
		.dso = atom_text(atoms, location.dso),
		.offset = location.dso_offset,
		.file = atom_text(atoms, location.file),
		.line = location.line,
		.problem = atom_text(atoms, location.problem),
	};
	access->code = names_code(names, &code);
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
				 const struct data_mappings *mappings,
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
			const struct data_mappings *mappings,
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
