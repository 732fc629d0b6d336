/* SPDX-License-Identifier: GPL-2.0 */
/* The module's commands, and why it may refuse them. */
#ifndef MEMNODE_SOURCE_MODULE_MODULE_H
#define MEMNODE_SOURCE_MODULE_MODULE_H

#include "model/sampling.h"
#include "source/module/decode.h"
#include "source/module/netlink.h"
#include "source/module/pmu.h"
#include "model/scope.h"

#define MODULE_SYSFS "/sys/module/memnode"

/* All zeros is a closed one. */
struct module {
	struct netlink netlink;
	uint16_t family;
	bool held;
	bool standing; /* requests are for the standing hold */
};

struct hold {
	uint32_t trackers; /* TRACK_* */
	uint32_t keys; /* enum memnode_key */
	const struct scope *scope;
	uint32_t hidden; /* trackers held only to say who allocated */
	const struct sampling_request *sampling; /* with TRACK_ACCESS */
	bool all_live; /* live rows are of all that is tracked */
	const struct scope *owners; /* or NULL: keep only the rows of these */
	bool prune_names; /* no snapshot is kept past the next call on the hold */
};

/* Call module_close() even if this fails. */
int module_open(struct module *module, struct error *error);
void module_close(struct module *module);

/* Explains why the module failed a request to @action, and returns -1. */
int module_refusal(const struct exchange *exchange, const char *action,
		   struct error *error);

/* Whether it failed for what it asked about, though the module serves this process. */
bool module_forbids(struct module *module, const struct exchange *exchange);

int module_hold(struct module *module, const struct hold *hold,
		struct error *error);

/* Sends DETACH, CONFIRM or RELEASE. */
int module_tell(struct module *module, enum memnode_cmd command,
		struct error *error);

/* Gives the hold its source, and the reply to @decoder. */
int module_sample(struct module *module, enum memnode_source source,
		  uint32_t frequency, const struct pmu_events *events,
		  struct decoder *decoder, struct error *error);

/*
 * Sends STATUS_GET, WINDOW or a dump, and gives the replies to @decoder.
 * @since is for the dumps that take it; 0 asks for everything.
 */
int module_ask(struct module *module, enum memnode_cmd command, uint64_t since,
	       struct decoder *decoder, struct error *error);

enum ask_flag {
	ASK_ACCESS_ONLY = BIT(0),
	ASK_ALL_LIVE = BIT(1),
	ASK_HOLD_LIVE = BIT(2),
};

/*
 * The same, with @flags of enum ask_flag. The module may drop any counter row
 * that it has sent, so none may be ignored.
 */
int module_ask_with(struct module *module, enum memnode_cmd command,
		    uint32_t flags, struct decoder *decoder,
		    struct error *error);

#endif
