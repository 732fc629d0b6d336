// SPDX-License-Identifier: GPL-2.0
#include "symbols/locator.h"

#include <libiberty/hashtab.h>
#include <stdlib.h>

#include "util/alloc.h"

struct locator {
	const struct address_spaces *spaces;
	htab_t strings;
};

struct frame {
	struct user_location location;
	bool mapped;
	bool in_libc;
	bool has_layout;
	struct frame_layout layout;
};

static const struct user_location anonymous_code = {
	.dso = "[anon]",
	.problem =
		"code in anonymous memory, such as a JIT compiler's, has no names",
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
			    struct frame *frame)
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

static struct frame describe(struct locator *locator,
			     const struct user_sample *sample, uint64_t address)
{
	struct found_mapping found;
	enum mapping_status status = address_spaces_find(
		locator->spaces, sample->pid, sample->time, address, &found);
	struct frame frame = { .mapped = status == MAPPING_FOUND };

	if (!frame.mapped)
		frame.location.problem = mapping_problem(status);
	else if (!found.binary)
		frame.location = anonymous_code;
	else
		describe_binary(locator, &found, address, &frame);
	return frame;
}

/* Any other word on the stack may be left over from an earlier call. */
static uint64_t word_at(const struct user_sample *sample, uint64_t offset)
{
	for (size_t i = 0; i < sample->nr_callers; i++)
		if (sample->callers[i].offset == offset)
			return sample->callers[i].address;
	return 0;
}

void locator_resolve(struct locator *locator, const struct user_sample *sample,
		     struct user_location *location)
{
	struct frame frame = describe(locator, sample, sample->address);
	uint64_t stack_pointer = 0;

	*location = frame.location;
	while (frame.in_libc && frame.has_layout) {
		uint64_t return_address = word_at(
			sample, stack_pointer + frame.layout.return_address);

		if (!return_address)
			break;
		stack_pointer += frame.layout.caller_stack_pointer;
		/* The call lies before it, perhaps on another line. */
		frame = describe(locator, sample, return_address - 1);
		if (!frame.mapped)
			break;
		/* A named part of libc tells more than a nameless one. */
		if (frame.in_libc && !frame.location.function)
			continue;
		frame.location.via = location->function;
		*location = frame.location;
	}
}
