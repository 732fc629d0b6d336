/* SPDX-License-Identifier: GPL-2.0 */
/* From a container's id to its cgroup. */
#ifndef MEMNODE_OS_CONTAINER_H
#define MEMNODE_OS_CONTAINER_H

#include "util/error.h"
#include "util/strings.h"

/*
 * Returns the id in @word, or NULL if it is not one: 12 to 64 hexadecimal
 * digits, perhaps after the "RUNTIME://" that Kubernetes prints.
 */
const char *container_id(const char *word);

/*
 * If the cgroup @path is in a container whose id begins with @id, returns the
 * length of the part that is the container's own path; or else 0.
 */
size_t container_in_path(const char *path, const char *id);

/* Adds to @paths the cgroups of such containers, each as a path from @root. */
void container_find_cgroups(const char *root, const char *id,
			    struct strings *paths);

/* Returns -1. @paths has two or more. */
int container_is_ambiguous(const char *id, const struct strings *paths,
			   struct error *error);

#endif
