/* SPDX-License-Identifier: GPL-2.0 */
/* What became of each finding between two reports. */
#ifndef MEMNODE_MODEL_FINDING_CHANGES_H
#define MEMNODE_MODEL_FINDING_CHANGES_H

#include "model/findings.h"

enum finding_fate {
	FATE_NEW,
	FATE_REMAINS,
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
};

/* It points into the arguments, and takes in findings past the fifth. */
struct finding_changes findings_compare(const struct findings *old,
					const struct findings *new);

#endif
