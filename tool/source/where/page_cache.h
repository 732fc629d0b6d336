/* SPDX-License-Identifier: GPL-2.0 */
/* The nodes that hold a file's cached pages, from the module. */
#ifndef MEMNODE_SOURCE_WHERE_PAGE_CACHE_H
#define MEMNODE_SOURCE_WHERE_PAGE_CACHE_H

#include "model/residency.h"
#include "source/module/module.h"

/* From page_cache_of_fd(), with no error set: no permission for this file. */
#define FILE_FORBIDDEN 1

/* All three fill in the file, the spread and the swapped pages of @holding. */
int page_cache_of_fd(struct module *module, int fd, struct holding *holding,
		     struct error *error);
int page_cache_of_path(struct module *module, const char *path,
		       struct holding *holding, struct error *error);
int page_cache_of_inode(struct module *module, dev_t device, uint64_t inode,
			struct holding *holding, struct error *error);

#endif
