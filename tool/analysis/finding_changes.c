// SPDX-License-Identifier: GPL-2.0
#include "analysis/finding_changes.h"

/* Remote accesses are gone once their share has lost this much of a finding's. */
#define LEAST_FALL (1.0 / 3)

bool finding_is_of_remote_accesses(enum finding_kind kind)
{
	return finding_terms[kind].tracker == MEMNODE_TRACKER_ACCESS &&
	       kind != FINDING_FALSE_SHARING;
}

/* Interleaving ends a finding of first touch, and may leave as much remote. */
static bool effect_remains(const struct finding *old,
			   const struct share_change *remote)
{
	double fall = share_fraction(remote->sides[SIDE_OLD]) -
		      share_fraction(remote->sides[SIDE_NEW]);
	struct share blamed = { old->count, old->total };

	return finding_is_of_remote_accesses(old->kind) &&
	       (remote->trend == TREND_NOISE ||
		fall < LEAST_FALL * share_fraction(blamed));
}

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
				     const struct share_change *remote,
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
	else if (!change.old)
		change.fate = FATE_NEW;
	else if (change.new || effect_remains(change.old, remote))
		change.fate = FATE_REMAINS;
	else
		change.fate = FATE_CLEARED;
	return change;
}

struct finding_changes findings_compare(
	const struct findings *old, const struct findings *new,
	const struct share_change *remote_samples)
{
	struct finding_changes changes = { .remote_samples = *remote_samples };

	for (enum finding_fate fate = 0; fate < NR_FATES; fate++) {
		for (enum finding_kind i = 0; i < NR_FINDING_KINDS; i++) {
			struct finding_change change =
				compare(old, new, remote_samples, i);

			if (change.fate == fate && (change.old || change.new))
				changes.items[changes.count++] = change;
		}
	}
	return changes;
}
