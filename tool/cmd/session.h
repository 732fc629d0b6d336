/* SPDX-License-Identifier: GPL-2.0 */
/* A run of the tool that tracks: from the first check to the exit status. */
#ifndef MEMNODE_CMD_SESSION_H
#define MEMNODE_CMD_SESSION_H

#include "cmd/child.h"
#include "cmd/options.h"
#include "cmd/output.h"
#include "analysis/report.h"
#include "source/module/live.h"
#include "source/resctrl/monitor.h"

#define SESSION_OPTIONS \
	(OPTIONS_MEASURE | OPTIONS_SCOPE | OPTIONS_QUERY | OPTIONS_OUTPUT)

struct session {
	struct options *options;
	struct output output;
	struct child child;
	struct live live;
	struct monitor *monitor; /* with --bandwidth */
	struct bandwidth bandwidth; /* of the last window */
	struct run_facts facts;
	char *subject;
	uint64_t start, end; /* by monotonic_now(); @end may be NO_DEADLINE */
	uint64_t nr_reports;
	struct error error;
};

/*
 * Starts tracking and the command, calls @measure, and cleans up. @text_rows
 * is the default for --top in text. Returns the exit status.
 */
int session_run(struct options *options, size_t text_rows,
		int (*measure)(struct session *session));

/*
 * Waits until @deadline. Returns false as soon as the run is over: by a
 * signal, the command's exit or --duration, or, if there is a deadline,
 * because the output's reader has left.
 */
bool session_wait(struct session *session, uint64_t deadline);

/* Keeps to the beat of the first interval, skipping beats that are past. */
uint64_t session_next_beat(const struct session *session, uint64_t interval);

/* Closes the window of the bandwidth, and looks whether the scope is still there. */
void session_update_facts(struct session *session);

/* Reports on the time since the start, or since the last report. */
int session_report(struct session *session);

/* Waits until the run is over, and reports on all of it. */
int stat_measure(struct session *session);

#endif
