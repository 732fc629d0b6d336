/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps room in the store: when to reclaim, and how hard. */
#ifndef MN_TIDY_H
#define MN_TIDY_H

struct mn_hold;
struct mn_table;

int mn_gc_init(void);
void mn_gc_exit(void);

/* From any context. */
void mn_tidy_alarm(void);
void mn_tidy_set_alarm(struct mn_table *table);

/* These need mn_lock. */
void mn_gc_reset(void);
void mn_gc_confirm(struct mn_hold *hold);

#endif
