/* SPDX-License-Identifier: GPL-2.0 */
/* Names the user code and the mapping of an access, as they were at its time. */
#ifndef MEMNODE_SOURCE_MODULE_ACCESS_NAMES_H
#define MEMNODE_SOURCE_MODULE_ACCESS_NAMES_H

#include "model/access.h"
#include "resolve/symbols/data_mappings.h"
#include "resolve/symbols/user.h"

/* Both accept NULL for what could not be followed. */
void access_name_code(struct access *access, struct user_symbols *symbols,
		      struct names *names);
void access_name_region(struct access *access,
			const struct data_mappings *mappings,
			struct names *names);

#endif
