/* SPDX-License-Identifier: GPL-2.0 */
/* The module's commands, and why it may refuse them. */
#ifndef MEMNODE_SOURCES_MODULE_H
#define MEMNODE_SOURCES_MODULE_H

#include "sources/decode.h"
#include "sources/netlink.h"
#include "sources/scope.h"

#define MODULE_SYSFS "/sys/module/memnode"

/* All zeros is a closed one. */
struct module {
	struct netlink netlink;
	uint16_t family;
	bool held;
};

struct hold {
	uint32_t trackers; /* TRACK_* */
	uint32_t keys; /* enum memnode_key */
	const struct scope *scope;
};

/* Call module_close() even if this fails. */
int module_open(struct module *module, struct error *error);
void module_close(struct module *module);

int module_hold(struct module *module, const struct hold *hold,
		struct error *error);

/*
 * Sends STATUS_GET, WINDOW or a dump, and gives the replies to @decoder.
 * @since is for the dumps that take it; 0 asks for everything.
 */
int module_ask(struct module *module, enum memnode_cmd command, uint64_t since,
	       struct decoder *decoder, struct error *error);

#endif
