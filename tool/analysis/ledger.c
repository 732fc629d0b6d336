// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/ledger.h"
#include "util/alloc.h"
#include "util/text.h"

/* Activity within a node only decides among names that hardly cross. */
#define LOCAL_WEIGHT 0.001

/* Else names of nearly equal rank would take turns, and break their series. */
#define LISTED_BONUS 2

static uint64_t hash_name(const struct account *account)
{
	uint64_t hash = 0;

	for (const char *next = account->name; *next; next++)
		hash = hash_mix(hash, (uint8_t)*next);
	return hash;
}

static int compare_names(const struct account *a, const struct account *b)
{
	int order = strcmp(a->name, b->name);

	return order ? order : strcmp(a->module, b->module);
}

static bool has_name(const void *item, const void *key)
{
	return !compare_names(item, key);
}

static void free_names(struct account *account)
{
	free(account->name);
	free(account->module);
}

/* Names that are spelt alike share an account: a series may occur only once. */
struct account *ledger_account(struct ledger *ledger, const char *name,
			       const char *module)
{
	struct account key = { .name = text_plain(name),
			       .module = text_plain(module ? module : "") };
	uint64_t hash = hash_name(&key);
	struct account *account;

	account = hash_find(&ledger->index, hash, has_name, &key);
	if (account) {
		free_names(&key);
		return account;
	}
	account = xzalloc(1, sizeof(*account));
	*account = key;
	*array_push(ledger->accounts, ledger->nr_accounts) = account;
	hash_add(&ledger->index, hash, account);
	return account;
}

void account_add(struct account *account, const struct portion *portion)
{
	bool crossed = portion->from != portion->to;

	account->values[portion->quantity][crossed] += portion->value;
	account->recent[portion->quantity][crossed] += (double)portion->value;
	account->trackers |= BIT(quantity_tracker(portion->quantity));
}

void ledger_fade(struct ledger *ledger, double factor)
{
	for (size_t i = 0; i < ledger->nr_accounts; i++) {
		for (enum quantity q = 0; q < NR_QUANTITIES; q++) {
			if (quantity_is_level(q))
				continue;
			ledger->accounts[i]->recent[q][false] *= factor;
			ledger->accounts[i]->recent[q][true] *= factor;
		}
	}
}

void ledger_clear_levels(struct ledger *ledger)
{
	for (size_t i = 0; i < ledger->nr_accounts; i++) {
		struct account *account = ledger->accounts[i];

		for (enum quantity q = 0; q < NR_QUANTITIES; q++) {
			if (!quantity_is_level(q))
				continue;
			memset(account->values[q], 0, sizeof(*account->values));
			memset(account->recent[q], 0, sizeof(*account->recent));
		}
	}
}

/*
 * Pages, objects and samples cannot be added up, but shares of them can. The 1
 * lets the last name to have been active fade like any other.
 */
static void add_shares(struct ledger *ledger, enum quantity quantity,
		       bool crossed)
{
	double weight = crossed ? 1 : LOCAL_WEIGHT, total = 1;

	for (size_t i = 0; i < ledger->nr_accounts; i++)
		total += ledger->accounts[i]->recent[quantity][crossed];
	for (size_t i = 0; i < ledger->nr_accounts; i++) {
		struct account *account = ledger->accounts[i];

		account->score += (account->listed ? LISTED_BONUS : 1) *
				  weight * account->recent[quantity][crossed] /
				  total;
	}
}

static int best_first(const void *first, const void *second)
{
	const struct account *const *a = first, *const *b = second;

	if ((*a)->score != (*b)->score)
		return (*a)->score < (*b)->score ? 1 : -1;
	return compare_names(*a, *b);
}

static int by_name(const void *first, const void *second)
{
	const struct account *const *a = first, *const *b = second;

	return compare_names(*a, *b);
}

static void keep_first(struct ledger *ledger, size_t count)
{
	struct ledger old = *ledger;

	*ledger = (struct ledger){ .nr_listed = MIN(old.nr_listed, count) };
	for (size_t i = 0; i < old.nr_accounts; i++) {
		struct account *account = old.accounts[i];

		if (i < count) {
			*array_push(ledger->accounts,
				    ledger->nr_accounts) = account;
			hash_add(&ledger->index, hash_name(account), account);
		} else {
			free_names(account);
			free(account);
		}
	}
	free(old.accounts);
	hash_free(&old.index, NULL);
}

void ledger_rank(struct ledger *ledger, size_t top)
{
	if (!ledger->nr_accounts)
		return;

	for (size_t i = 0; i < ledger->nr_accounts; i++)
		ledger->accounts[i]->score = 0;
	for (enum quantity q = 0; q < NR_QUANTITIES; q++) {
		add_shares(ledger, q, false);
		add_shares(ledger, q, true);
	}
	qsort(ledger->accounts, ledger->nr_accounts, sizeof(struct account *),
	      best_first);

	ledger->nr_listed = MIN(top, ledger->nr_accounts);
	for (size_t i = 0; i < ledger->nr_accounts; i++)
		ledger->accounts[i]->listed = i < ledger->nr_listed;
	qsort(ledger->accounts, ledger->nr_listed, sizeof(struct account *),
	      by_name);
	if (ledger->nr_accounts - ledger->nr_listed > LEDGER_RESERVE)
		keep_first(ledger, ledger->nr_listed + LEDGER_RESERVE);
}

void ledger_free(struct ledger *ledger)
{
	keep_first(ledger, 0);
}
