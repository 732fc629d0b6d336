// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the mapped file that holds a user address or instruction, and looks up
 * its type there.
 */
#include "resolve/types/user_types.h"

#include <stdlib.h>

#include "resolve/types/program.h"
#include "util/alloc.h"

/* It is attached to its image, so a file is indexed once for all processes. */
struct user_program {
	struct user_types *owner; /* NULL once that is gone */
	struct user_program *next;
	struct program *program; /* NULL if there is no DWARF */
	enum type_cause cause; /* of what is missing */
	char *problem;
};

static void release(void *attachment)
{
	struct user_program *user = attachment;

	if (user->owner) {
		struct user_program **link = &user->owner->programs;

		while (*link != user)
			link = &(*link)->next;
		*link = user->next;
	}
	program_free(user->program);
	free(user->problem);
	free(user);
}

static void find_problem(struct user_program *user, const struct binary *binary,
			 const struct image_parts *parts)
{
	const struct debug_files *debug = binary_debug_files(binary);
	const char *path = binary_path(binary);

	if (user->program && !program_is_damaged(user->program))
		return;
	if (!user->program && debug->mismatch) {
		user->cause = CAUSE_WRONG_DEBUG_FILE;
		user->problem = xformat(
			"%s has no types, since %s; install the matching debug file",
			path, debug->mismatch);
	} else if (debug->separate.fd >= 0 || elf_has_dwarf(parts->program)) {
		user->cause = CAUSE_DAMAGED_DEBUG_INFO;
		user->problem = xformat(
			"the DWARF of %s is truncated, corrupt or incomplete; reinstall its debug symbols, or rebuild it",
			path);
	} else {
		user->cause = CAUSE_NO_DEBUG_INFO;
		user->problem = xformat(
			"%s has no DWARF, and so no types; install its debug symbols, or build it with -g",
			path);
	}
}

static struct user_program *program_of(struct user_types *types,
				       const struct binary *binary,
				       struct image *image)
{
	struct user_program *user = image_attachment(image);
	struct image_parts parts = image_parts(image);

	if (user)
		return user;
	user = xzalloc(1, sizeof(*user));
	*user = (struct user_program){ .owner = types,
				       .next = types->programs };
	types->programs = user;
	if (parts.dwarf)
		user->program = program_new(parts.program, parts.dwarf,
					    parts.cfi, types->pool);
	find_problem(user, binary, &parts);
	image_attach(image, user, release);
	return user;
}

/* @code is an executable mapping, which tells where all of the file lies. */
static bool address_in_file(Elf *elf, const struct mapped_range *code,
			    uint64_t *address)
{
	GElf_Phdr segment;
	bool found = false;

	for (int i = 0; !found && gelf_getphdr(elf, i, &segment); i++) {
		found = segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
			code->offset < segment.p_offset + segment.p_filesz;
		if (found)
			*address -= code->start - code->offset +
				    segment.p_offset - segment.p_vaddr;
	}
	for (int i = 0; found && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD &&
		    *address - segment.p_vaddr < segment.p_memsz)
			return true;
	}
	return false;
}

/* NULL if the mapped file does not hold *@address; else makes that the file's. */
static struct user_program *program_at(struct user_types *types,
				       const struct found_mapping *mapping,
				       uint64_t *address)
{
	struct image *image = mapping->binary ? binary_image(mapping->binary,
							     &mapping->mapper) :
						NULL;

	if (!image || !address_in_file(image_parts(image).program,
				       &mapping->mapper.range, address))
		return NULL;
	return program_of(types, mapping->binary, image);
}

/* If the file has a problem, reports that as the cause of a failed lookup. */
static struct type_result explain(const struct user_program *user,
				  struct type_result result,
				  const char **problem)
{
	if (user->cause &&
	    (!user->program || result.cause == CAUSE_NO_FUNCTION ||
	     result.cause == CAUSE_NO_VARIABLE ||
	     result.cause == CAUSE_UNNAMED_STATIC)) {
		result.cause = user->cause;
		*problem = user->problem;
	}
	return result;
}

/* A file's data lie right behind its code, or right before it. */
struct type_result user_types_global(struct user_types *types,
				     const struct user_access *access,
				     const char **problem)
{
	struct found_mapping around[2] = {};
	struct type_result result = { .cause = CAUSE_NO_VARIABLE };

	if (types->spaces)
		address_spaces_around(types->spaces, access->pid, access->time,
				      access->address, around);
	for (size_t i = 0; i < ARRAY_SIZE(around); i++) {
		uint64_t address = access->address;
		struct user_program *user = program_at(types, &around[i],
						       &address);

		if (!user)
			continue;
		if (user->program)
			result = program_global(user->program, address);
		return explain(user, result, problem);
	}
	return result;
}

struct type_result user_types_access(struct user_types *types,
				     const struct user_access *access,
				     const char **problem)
{
	struct type_result result = { .cause = CAUSE_NO_CODE };
	uint64_t address = access->instruction;
	struct found_mapping mapping;
	struct user_program *user;

	if (!types->spaces ||
	    address_spaces_find(types->spaces, access->pid, access->time,
				address, &mapping) != MAPPING_FOUND ||
	    !mapping.binary)
		return result;
	user = program_at(types, &mapping, &address);
	if (!user)
		return no_type(CAUSE_UNREADABLE);
	if (user->program)
		result = program_access(user->program, address,
					access->is_store);
	return explain(user, result, problem);
}

struct type *user_types_named(struct user_types *types, const char *name)
{
	struct type *type = NULL;

	for (const struct user_program *user = types->programs; user && !type;
	     user = user->next) {
		if (user->program)
			type = program_type(user->program, name);
	}
	return type;
}

void user_types_free(struct user_types *types)
{
	for (struct user_program *user = types->programs; user;
	     user = user->next)
		user->owner = NULL;
	types->programs = NULL;
}
