// SPDX-License-Identifier: GPL-2.0
/*
 * Names the user code of a sample, or says why it cannot be named. For a sample
 * in libc it names the caller.
 */
#include "resolve/symbols/user.h"

#include <errno.h>
#include <libiberty/hashtab.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "os/namespaces.h"
#include "os/proc.h"
#include "resolve/symbols/address_spaces.h"
#include "util/alloc.h"

#define MAX_OPEN_FILES 4096
/* Left for the rest of the tool, for searches and for CPUs yet to come. */
#define SPARE_DESCRIPTORS 32
#define MIN_OPEN_FILES 8

struct user_symbols {
	struct binary_table *binaries;
	struct address_spaces *spaces;
	htab_t strings; /* of the locations given out */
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

static bool count_id(void *count, pid_t id __attribute__((unused)))
{
	++*(int64_t *)count;
	return true;
}

static int64_t descriptors_for_files(void)
{
	struct rlimit limit = {};
	int64_t used = 0;

	getrlimit(RLIMIT_NOFILE, &limit);
	proc_for_each_id("/proc/self/fd", count_id, &used);
	/* No descriptor was free for listing them. */
	if (!used)
		return 0;
	return MIN((int64_t)MIN(limit.rlim_cur, INT32_MAX) - used -
			   SPARE_DESCRIPTORS,
		   MAX_OPEN_FILES);
}

static const char *remedy_for(int error)
{
	switch (error) {
	case EMFILE:
		return "it takes a file descriptor for each CPU and some 50 more, so raise ulimit -n";
	case ENFILE:
		return "raise the sysctl fs.file-max";
	case EACCES:
	case EPERM:
		return "perf_event_open() was refused; run as root, and check kernel.perf_event_paranoid and any seccomp filter";
	case ENOMEM:
		return "the perf rings need locked memory; raise ulimit -l or kernel.perf_event_mlock_kb";
	default:
		return "this needs Linux 6.1 or later with CONFIG_PERF_EVENTS";
	}
}

struct user_symbols *user_symbols_new(size_t max_descriptors,
				      size_t max_history)
{
	struct user_symbols *symbols = xzalloc(1, sizeof(*symbols));

	symbols->binaries = binary_table_new(max_descriptors);
	symbols->spaces = address_spaces_new(symbols->binaries, max_history);
	symbols->strings = htab_create(256, htab_hash_string, htab_eq_string,
				       free);
	return symbols;
}

struct user_symbols *user_symbols_open(struct error *error)
{
	struct user_symbols *symbols;
	struct event_stream *events;
	int64_t descriptors;

	/* perf and /proc would give other pids than the module does. */
	if (!in_initial_namespace(NAMESPACE_PID)) {
		error_set(
			error,
			"cannot name user code from within a pid namespace; run in the host's");
		return NULL;
	}
	events = event_stream_open(FOLLOW_CODE);
	descriptors = events ? descriptors_for_files() : 0;
	if (descriptors < MIN_OPEN_FILES) {
		int cause = events ? EMFILE : errno;

		error_set(error,
			  "cannot follow the mappings of user code: %s; %s",
			  strerror(cause), remedy_for(cause));
		event_stream_close(events);
		return NULL;
	}
	symbols = user_symbols_new(descriptors, MAX_HISTORY);
	address_spaces_follow(symbols->spaces, events);
	return symbols;
}

void user_symbols_close(struct user_symbols *symbols)
{
	if (!symbols)
		return;
	htab_delete(symbols->strings);
	address_spaces_free(symbols->spaces);
	binary_table_free(symbols->binaries);
	free(symbols);
}

void user_symbols_skip_dwarf(struct user_symbols *symbols, bool skip)
{
	binary_table_skip_dwarf(symbols->binaries, skip);
}

void user_symbols_load_libc(struct user_symbols *symbols)
{
	const struct user_sample own = {
		.pid = getpid(),
		.time = kernel_clock_now(),
		.address = (uintptr_t)getpid,
	};
	struct user_location location;

	user_symbols_resolve(symbols, &own, &location);
}

struct address_spaces *user_symbols_spaces(const struct user_symbols *symbols)
{
	return symbols ? symbols->spaces : NULL;
}

/* Copies a name, which must outlive its image. */
static const char *keep(struct user_symbols *symbols, const char *string)
{
	void **slot;

	if (!string)
		return NULL;
	slot = htab_find_slot(symbols->strings, string, INSERT);
	if (!*slot)
		*slot = xstrcopy(string);
	return *slot;
}

static struct user_location name_place(struct user_symbols *symbols,
				       const struct binary *binary,
				       uint64_t offset,
				       const struct code_place *place)
{
	char *problem = place->function ? NULL : binary_problem(binary);
	const struct user_location location = {
		.function = keep(symbols, place->function),
		.symbol = keep(symbols, place->symbol),
		.dso = keep(symbols, binary_path(binary)),
		.dso_offset = offset,
		.file = keep(symbols, place->file),
		.line = place->line,
		.problem = keep(symbols, problem),
	};

	free(problem);
	return location;
}

static void describe_binary(struct user_symbols *symbols,
			    const struct found_mapping *found, uint64_t address,
			    struct user_frame *frame)
{
	struct image *image = binary_image(found->binary, &found->mapper);
	const struct mapped_range *range = &found->mapper.range;
	const uint64_t offset = address - range->start + range->offset;
	struct code_place *place;

	if (!image) {
		frame->location = name_place(symbols, found->binary, offset,
					     &(struct code_place){});
		return;
	}
	place = image_describe(image, offset);
	if (!place->named.dso)
		place->named = name_place(symbols, found->binary, offset,
					  place);
	frame->location = place->named;
	frame->stamp = binary_stamp(found->binary, offset);
	frame->in_libc = place->in_libc;
	frame->has_layout = place->has_layout;
	frame->layout = place->layout;
}

static struct user_frame describe_at(struct user_symbols *symbols, pid_t pid,
				     uint64_t time, uint64_t address)
{
	struct found_mapping found;
	enum mapping_status status = address_spaces_find(symbols->spaces, pid,
							 time, address, &found);
	struct user_frame frame = { .status = status };

	if (status != MAPPING_FOUND)
		frame.location.problem = mapping_problem(status);
	else if (!found.binary)
		frame.location = anonymous_code;
	else
		describe_binary(symbols, &found, address, &frame);
	return frame;
}

/* Whether @later is the code that had @stamp. libc is never unloaded. */
static bool is_same_code(const struct user_frame *later, uint32_t stamp)
{
	if (later->status != MAPPING_FOUND)
		return false;
	if (!stamp)
		return later->in_libc;
	return stamp == MEMNODE_STAMP_PROGRAM || stamp == later->stamp;
}

/* Whether @later's problem holds too for whatever was mapped there before. */
static bool problem_applies(const struct user_frame *later)
{
	if (later->status != MAPPING_FOUND)
		return later->status != MAPPING_UNMAPPED;
	return !later->stamp && later->location.dso != anonymous_code.dso;
}

/* If the mappings at the sample's time are not known, tries later ones. */
static struct user_frame describe(struct user_symbols *symbols,
				  const struct user_sample *sample,
				  uint64_t address, uint32_t stamp)
{
	struct user_frame frame, later;

	/* mremap() may have moved it over a library, without any record. */
	if (stamp == MEMNODE_STAMP_ANONYMOUS)
		return (struct user_frame){ .location = anonymous_code,
					    .status = MAPPING_FOUND };

	frame = describe_at(symbols, sample->pid, sample->time, address);
	if (frame.status == MAPPING_FOUND || !sample->running_at)
		return frame;

	later = describe_at(symbols, sample->pid, sample->running_at, address);
	if (is_same_code(&later, stamp))
		return later;
	if (frame.status != MAPPING_TOO_EARLY)
		return frame;
	if (problem_applies(&later))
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

/* Steps out of libc for as long as the sample has the return addresses. */
void user_symbols_resolve(struct user_symbols *symbols,
			  const struct user_sample *sample,
			  struct user_location *location)
{
	struct user_frame frame = describe(symbols, sample, sample->address,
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
		frame = describe(symbols, sample, caller->address - 1,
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
