/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tables of groups: which rows they list, their columns, and their cells.
 * Text, the full screen, JSON, CSV and the web page all render these.
 */
#ifndef MEMNODE_OUTPUT_LISTING_H
#define MEMNODE_OUTPUT_LISTING_H

#include "model/query.h"
#include "output/table.h"

#define NODE_CELLS                                                    \
	(BIT(CELL_CPU_NODE) | BIT(CELL_ALLOC_NODE) | BIT(CELL_HOME) | \
	 BIT(CELL_FREE_NODE) | BIT(CELL_TO_NODE))
#define KEY_CELLS (BIT(CELL_LABELS) | BIT(CELL_FIELD))
#define ALL_CELLS (BIT(NR_CELL_KINDS) - 1)

/* A choice of rows, for a format that groups a snapshot by itself. */
struct listing {
	enum memnode_tracker tracker;
	bool of_moves;
	struct key_list by;
};

/* Adds those of @keys that can have a value in it. */
void listing_add_keys(struct listing *listing, const struct key_list *keys);

/* Whether @row has the listing's tracker and kind. No filter is applied. */
bool listing_has(const struct listing *listing, const struct row *row);

/* Whether @row is of a tracker that @query has, and passes all its filters. */
bool row_is_listed(const struct query *query, const struct row *row);

/* It has no columns yet. @groups must outlive it. */
struct table *table_of_groups(const struct groups *groups,
			      enum memnode_tracker tracker, bool of_moves);

/* Adds columns for people: the kinds in the mask that have something to show. */
void table_add_columns(struct table *table, uint32_t wanted);

/*
 * Adds columns for programs, whatever the groups hold: the nodes, amounts and
 * labels that the tracker has, or with @mixed that any tracker has.
 */
void table_add_data_columns(struct table *table, bool mixed);

/* Adds the column even if @field has no heading, or no value for the tracker. */
struct column *table_add_field(struct table *table, const struct field *field);

/* Adds a column for each class of @aspects, a mask, and the mean latency. */
void table_add_classes(struct table *table, uint32_t aspects);

/* The value of an amount, a node or a field; null if the group has none. */
struct value cell_value(const struct column *column, const struct group *group);

/* A class's percentage, or the mean latency in cycles; NAN if it is unknown. */
double cell_ratio(const struct column *column, const struct group *group);

/* These return new strings that are not yet escaped, or NULL for no value. */
char *cell_text(const struct table *table, const struct column *column,
		const struct group *group);
char *field_text(const struct field *field, const struct row *row);
char *aspect_text(const struct breakdown *breakdown, enum aspect aspect);

struct figure format_latency(const struct breakdown *breakdown); /* the mean */

#endif
