// SPDX-License-Identifier: GPL-2.0
#include "model/finding_changes.h"

static const struct finding *find(const struct findings *findings,
				  enum finding_kind kind)
{
	for (size_t i = 0; i < findings->count + findings->omitted; i++) {
		if (findings->items[i].kind == kind)
			return &findings->items[i];
	}
	return NULL;
}

static struct finding_change compare(const struct findings *old,
				     const struct findings *new,
				     enum finding_kind kind)
{
	struct finding_change change = {
		.kind = kind,
		.old = find(old, kind),
		.new = find(new, kind),
		.blind = old->blind[kind] ?: new->blind[kind],
	};

	if (change.blind)
		change.fate = FATE_NOT_COMPARED;
	else if (!change.new)
		change.fate = FATE_CLEARED;
	else
		change.fate = change.old ? FATE_REMAINS : FATE_NEW;
	return change;
}

struct finding_changes findings_compare(const struct findings *old,
					const struct findings *new)
{
	struct finding_changes changes = {};

	for (enum finding_fate fate = 0; fate < NR_FATES; fate++) {
		for (enum finding_kind i = 0; i < NR_FINDING_KINDS; i++) {
			struct finding_change change = compare(old, new, i);

			if (change.fate == fate && (change.old || change.new))
				changes.items[changes.count++] = change;
		}
	}
	return changes;
}
