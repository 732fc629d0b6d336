// SPDX-License-Identifier: GPL-2.0
#include "resolve/symbols/locator.h"

#include <libiberty/hashtab.h>
#include <stdlib.h>

#include "util/alloc.h"

struct locator {
	const struct address_spaces *spaces;
	htab_t strings;
};

struct user_frame {
	struct user_location location;
	uint32_t stamp; /* 0 if the file cannot be read */
	enum mapping_status status;
	bool in_libc;
	bool has_layout;
	struct frame_layout layout;
};

static const struct user_location anonymous_code = {
	.dso = "[anon]",
	.problem =
		"code in anonymous memory, such as a JIT compiler's, has no names",
};

static const struct user_location unloaded_code = {
	.problem =
		"the library was unloaded or changed before this run began; use record to keep the names of such code",
};

static const struct user_location unconfirmed_code = {
	.problem =
		"the code was not yet paged in, or had been patched, when it was recorded before this run, so its library is not known",
};

struct locator *locator_new(const struct address_spaces *spaces)
{
	struct locator *locator = xzalloc(1, sizeof(struct locator));

	locator->spaces = spaces;
	locator->strings = htab_create(256, htab_hash_string, htab_eq_string,
				       free);
	return locator;
}

void locator_free(struct locator *locator)
{
	htab_delete(locator->strings);
	free(locator);
}

/* Images and binaries come and go, but the names that we gave out stay. */
static const char *keep(struct locator *locator, const char *string)
{
	void **slot;

	if (!string)
		return NULL;
	slot = htab_find_slot(locator->strings, string, INSERT);
	if (!*slot)
		*slot = xstrcopy(string);
	return *slot;
}

static void describe_binary(struct locator *locator,
			    const struct found_mapping *found, uint64_t address,
			    struct user_frame *frame)
{
	struct image *image = binary_image(found->binary, &found->mapper);
	const struct mapped_range *range = &found->mapper.range;
	struct user_location *location = &frame->location;

	location->dso = keep(locator, binary_path(found->binary));
	location->dso_offset = address - range->start + range->offset;
	if (image) {
		const struct code_place *place =
			image_describe(image, location->dso_offset);

		location->function = keep(locator, place->function);
		location->symbol = keep(locator, place->symbol);
		location->file = keep(locator, place->file);
		location->line = place->line;
		frame->stamp = binary_stamp(found->binary,
					    location->dso_offset);
		frame->in_libc = place->in_libc;
		frame->has_layout = place->has_layout;
		frame->layout = place->layout;
	}
	if (!location->function) {
		char *problem = binary_problem(found->binary);

		location->problem = keep(locator, problem);
		free(problem);
	}
}

static struct user_frame describe_at(struct locator *locator, pid_t pid,
				     uint64_t time, uint64_t address)
{
	struct found_mapping found;
	enum mapping_status status = address_spaces_find(locator->spaces, pid,
							 time, address, &found);
	struct user_frame frame = { .status = status };

	if (status != MAPPING_FOUND)
		frame.location.problem = mapping_problem(status);
	else if (!found.binary)
		frame.location = anonymous_code;
	else
		describe_binary(locator, &found, address, &frame);
	return frame;
}

/* Whether @later is the code that had @stamp. Nobody unloads libc. */
static bool is_same_code(const struct user_frame *later, uint32_t stamp)
{
	if (later->status != MAPPING_FOUND)
		return false;
	if (!stamp)
		return later->in_libc;
	return stamp == MEMNODE_STAMP_PROGRAM || stamp == later->stamp;
}

/* Whether it says truly why there is no name, whatever was there before. */
static bool is_out_of_reach(const struct user_frame *later)
{
	if (later->status != MAPPING_FOUND)
		return later->status != MAPPING_UNMAPPED;
	return !later->stamp && later->location.dso != anonymous_code.dso;
}

/* Where the mappings of its time are not known, later ones may stand in. */
static struct user_frame describe(struct locator *locator,
				  const struct user_sample *sample,
				  uint64_t address, uint32_t stamp)
{
	struct user_frame frame, later;

	/* It may have moved to where a library was, which nothing reports. */
	if (stamp == MEMNODE_STAMP_ANONYMOUS)
		return (struct user_frame){ .location = anonymous_code,
					    .status = MAPPING_FOUND };

	frame = describe_at(locator, sample->pid, sample->time, address);
	if (frame.status == MAPPING_FOUND || !sample->running_at)
		return frame;

	later = describe_at(locator, sample->pid, sample->running_at, address);
	if (is_same_code(&later, stamp))
		return later;
	if (frame.status != MAPPING_TOO_EARLY)
		return frame;
	if (is_out_of_reach(&later))
		frame.location.problem = later.location.problem;
	else
		frame.location = stamp ? unloaded_code : unconfirmed_code;
	return frame;
}

/* Any other word on the stack may be left over from an earlier call. */
static const struct user_caller *word_at(const struct user_sample *sample,
					 uint64_t offset)
{
	for (size_t i = 0; i < sample->nr_callers; i++)
		if (sample->callers[i].offset == offset)
			return &sample->callers[i];
	return NULL;
}

void locator_resolve(struct locator *locator, const struct user_sample *sample,
		     struct user_location *location)
{
	struct user_frame frame = describe(locator, sample, sample->address,
					   sample->stamp);
	uint64_t stack_pointer = 0;

	*location = frame.location;
	while (frame.in_libc && frame.has_layout) {
		const struct user_caller *caller = word_at(
			sample, stack_pointer + frame.layout.return_address);

		if (!caller)
			break;
		stack_pointer += frame.layout.caller_stack_pointer;
		/* The call lies before it, perhaps on another line. */
		frame = describe(locator, sample, caller->address - 1,
				 caller->stamp);
		if (frame.status != MAPPING_FOUND)
			break;
		/* A named part of libc tells more than a nameless one. */
		if (frame.in_libc && !frame.location.function)
			continue;
		frame.location.via = location->function;
		*location = frame.location;
	}
}
