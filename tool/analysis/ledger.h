/* SPDX-License-Identifier: GPL-2.0 */
/* Running totals by one kind of name, and which of those are worth a series. */
#ifndef MEMNODE_ANALYSIS_LEDGER_H
#define MEMNODE_ANALYSIS_LEDGER_H

#include "analysis/quantity.h"

/* Names kept beyond those that are listed, in case they rise again. */
#define LEDGER_RESERVE 4096

/* The time in which past activity loses half of its weight in the ranking. */
#define LEDGER_HALF_LIFE (300 * NSEC_PER_SEC)

/* The arrays' second index is whether it crossed nodes. */
struct account {
	char *name; /* UTF-8 without control characters */
	char *module; /* the same, of a site; else empty */
	uint64_t values[NR_QUANTITIES][2];
	double recent[NR_QUANTITIES][2];
	double score;
	uint32_t trackers; /* TRACK_*: those that have ever had a value */
	bool listed;
};

/* All zeros is an empty one. It refers to no struct names. */
struct ledger {
	struct account **accounts; /* after ranking, the listed ones first */
	size_t nr_accounts, nr_listed;
	struct hash_table index;
};

/* Finds or opens the account. @module may be NULL. */
struct account *ledger_account(struct ledger *ledger, const char *name,
			       const char *module);
void account_add(struct account *account, const struct portion *portion);

/* Multiplies the weight of all activity so far by @factor. */
void ledger_fade(struct ledger *ledger, double factor);
void ledger_clear_levels(struct ledger *ledger);

/* Lists the @top names, and forgets those that rank below the reserve. */
void ledger_rank(struct ledger *ledger, size_t top);

void ledger_free(struct ledger *ledger);

#endif
