/* SPDX-License-Identifier: GPL-2.0 */
/* A thread that reads a hold on time, however long its rows take to name. */
#ifndef MEMNODE_SOURCE_MODULE_DRAIN_H
#define MEMNODE_SOURCE_MODULE_DRAIN_H

#include "resolve/symbols/address_spaces.h"
#include "source/module/module.h"
#include "source/source.h"

enum readout_kind {
	READOUT_SAMPLES, /* before a CPU's table can fill */
	READOUT_ROWS, /* those too, as the module has asked for room */
	READOUT_WINDOW, /* all of it, at the end of an interval */
};

enum readout_part {
	REPLIES_WINDOW,
	REPLIES_ROWS,
	REPLIES_HELD, /* the live rows of all windows so far */
	REPLIES_LIVE, /* those of all that is tracked */
	REPLIES_SAMPLES,
	REPLIES_NAMES, /* the first of one for each dump of names */
	NR_READOUT_PARTS = REPLIES_NAMES + MEMNODE_CMD_CACHE_GET -
			   MEMNODE_CMD_ORIGIN_GET + 1
};

/* One round of requests. A part that was not asked for has no command. */
struct readout {
	enum readout_kind kind;
	struct replies parts[NR_READOUT_PARTS];
	bool has_all_names; /* that the module has, and not only the new ones */
	bool is_last; /* a window after which the run ends */
	bool is_late; /* a window that another is already waiting behind */
	struct error failure; /* if a window has this, it has nothing else */
	struct readout *next;
};

enum live_rows {
	LIVE_UNREAD,
	LIVE_OF_HOLD,
	LIVE_OF_STANDING, /* left out if that has been stopped */
};

/**
 * struct drain_plan - what the thread reads
 * @module: with a hold whose first window is open. Only the thread may use it.
 * @code: its rings are emptied in time too; or NULL
 * @data: the same
 * @name_dumps: from name_dumps()
 * @row_flags: enum ask_flag, for a window's rows
 * @with_held: windows have REPLIES_HELD
 * @live: and REPLIES_LIVE
 * @sample_period: nanoseconds between readouts of samples, or 0 for none
 */
struct drain_plan {
	struct module *module;
	struct address_spaces *code, *data;
	uint32_t name_dumps, row_flags;
	bool with_held;
	enum live_rows live;
	uint64_t sample_period;
};

struct drain;

/* Returns NULL on failure. */
struct drain *drain_start(const struct drain_plan *plan, struct error *error);

/* Ends the thread, and frees what it had read. @drain may be NULL. */
void drain_stop(struct drain *drain);

/* Until this, no window is closed. */
void drain_schedule(struct drain *drain, const struct schedule *schedule);

/* Has the last window closed now, unless it has been. */
void drain_finish(struct drain *drain);

/* Has the next readout of rows come with all names. */
void drain_want_all_names(struct drain *drain);

/* It is readable after a new readout or mapping event, until drain_peek(). */
int drain_fd(const struct drain *drain);

/* The oldest readout, or NULL. */
const struct readout *drain_peek(struct drain *drain);

/* Takes that out, and waits if there is none. A window must be on its way. */
struct readout *drain_take(struct drain *drain);
void readout_free(struct readout *readout);

#endif
