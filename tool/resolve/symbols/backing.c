// SPDX-License-Identifier: GPL-2.0
#include "resolve/symbols/backing.h"

#include <stdlib.h>
#include <string.h>

#include "resolve/symbols/mapped_file.h"
#include "util/alloc.h"

#define SYSV_PREFIX "/SYSV"

/* What perf and /proc call memory that has no file of its own. */
static const struct {
	const char *path;
	const char *name;
} stand_ins[] = {
	{ "", ANONYMOUS_NAME },
	{ "//anon", ANONYMOUS_NAME },
	{ "/dev/zero (deleted)", "[shmem]" },
	{ "/anon_hugepage (deleted)", "[hugetlb]" },
};

static char *name_of(const char *path)
{
	char *name, *segment;

	for (size_t i = 0; i < ARRAY_SIZE(stand_ins); i++) {
		if (!strcmp(path, stand_ins[i].path))
			return xstrcopy(stand_ins[i].name);
	}

	name = path_before_deletion(path);
	if (!strcmp(name, path) ||
	    strncmp(name, SYSV_PREFIX, strlen(SYSV_PREFIX)) != 0)
		return name;
	segment = xformat("[%s]", name + 1);
	free(name);
	return segment;
}

struct backing *backing_new(const struct mapping_event *event)
{
	struct backing *backing = xzalloc(1, sizeof(*backing));

	*backing = (struct backing){
		.name = name_of(event->path),
		.device = event->identity.device,
		.inode = event->identity.inode,
		.generation = event->identity.generation,
		.has_generation = !event->from_proc,
		.references = 1,
	};
	return backing;
}

void backing_hold(struct backing *backing)
{
	if (backing)
		backing->references++;
}

void backing_put(struct backing *backing)
{
	if (!backing || --backing->references)
		return;
	free((char *)backing->name);
	free(backing);
}

bool backing_equal(const struct backing *a, const struct backing *b)
{
	if (!a || !b)
		return a == b;
	return a->device == b->device && a->inode == b->inode &&
	       (a->device || !strcmp(a->name, b->name));
}
