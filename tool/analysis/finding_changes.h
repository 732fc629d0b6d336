/* SPDX-License-Identifier: GPL-2.0 */
/* What became of each finding between two reports. */
#ifndef MEMNODE_ANALYSIS_FINDING_CHANGES_H
#define MEMNODE_ANALYSIS_FINDING_CHANGES_H

#include "analysis/shares.h"

enum finding_fate {
	FATE_NEW,
	FATE_REMAINS, /* or, without @new, its remote accesses do */
	FATE_CLEARED,
	FATE_NOT_COMPARED, /* the other report could not look for it */
	NR_FATES
};

struct finding_change {
	enum finding_kind kind;
	enum finding_fate fate;
	const struct finding *old, *new; /* one may be NULL */
	enum blind_spot blind; /* for FATE_NOT_COMPARED */
};

/* In the order of the fates, so that bad news comes first. */
struct finding_changes {
	struct finding_change items[NR_FINDING_KINDS];
	size_t count;
	struct share_change remote_samples;
};

/* It points into the findings, and takes in findings past the fifth. */
struct finding_changes findings_compare(
	const struct findings *old, const struct findings *new,
	const struct share_change *remote_samples);

/* Whether it blames remote accesses, which can outlive the pattern that it looks for. */
bool finding_is_of_remote_accesses(enum finding_kind kind);

#endif
