/* SPDX-License-Identifier: GPL-2.0 */
/* Where and how a capture was made. */
#ifndef MEMNODE_MODEL_RECORDING_H
#define MEMNODE_MODEL_RECORDING_H

#include "model/value.h"
#include "util/strings.h"

/* Its strings are NULL if they are not known. */
struct recording {
	const char *release; /* of the memnodectl that recorded */
	const char *host, *kernel, *architecture;
	struct value wall_time; /* of its start, on CLOCK_REALTIME */
	struct value page_size;
	uint32_t trackers; /* TRACK_* */
	uint32_t keys; /* enum memnode_key */
	bool has_bandwidth;
	bool of_tasks; /* the scope was a command, -p or -t */

	/* Of the part that was read. */
	uint64_t nr_intervals;
	bool cut_short;
	struct strings warnings;
};

#endif
