/* SPDX-License-Identifier: GPL-2.0 */
/* A run of the tool that reads a capture instead of tracking. */
#ifndef MEMNODE_CMD_REPLAY_H
#define MEMNODE_CMD_REPLAY_H

#include "source/capture/merge.h"
#include "cmd/options.h"

#define DEFAULT_CAPTURE "memnode.data"

/* Set the first three members, of which only @names is needed; zero the rest. */
struct replay {
	struct names *names; /* replays that share it have comparable atoms */
	struct interval_visitor visitor;
	uint32_t extra_keys; /* that accesses must keep beyond the query's */

	struct query query; /* the options' own, with this capture's defaults */
	struct snapshot snapshot; /* of all the intervals that were selected */
	struct bandwidth bandwidth;
	struct reader reader; /* its run has the facts and the recording */
};

/*
 * Reads what @options select of a capture; a @path of "-" is standard input.
 * @options must outlive @replay. Call replay_free() in any case.
 */
int replay_load(struct replay *replay, const char *path,
		const struct options *options, struct error *error);
int replay_load_stream(struct replay *replay, FILE *stream, const char *name,
		       const struct options *options, struct error *error);
void replay_free(struct replay *replay);

/* Free it before @replay. */
struct report *replay_report(struct replay *replay);

typedef void replay_printer(FILE *stream, const struct report *report,
			    const struct replay *replay,
			    const struct options *options);

/* Has @print write the capture of -i, then frees @replay and its names. Returns the exit status. */
int replay_print(struct replay *replay, const struct options *options,
		 replay_printer *print);

/*
 * Prints the report on the capture of -i. @text_rows is the default for --top
 * in text. Returns the exit status.
 */
int replay_run(struct options *options, size_t text_rows);

#endif
