/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps room in the store: when to reclaim, and how hard. */
#ifndef MN_GC_H
#define MN_GC_H

#include <linux/types.h>

#include "core/holds.h"
#include "core/store.h"

int mn_gc_init(void);
void mn_gc_exit(void);

/* These need mn_lock. */
void mn_gc_reset(void);
void mn_gc_confirm(struct mn_hold *hold);

/* What an entry comes to without its dead parts, and without keys that no hold wants. */

/* Each level gives up more than the one before. */
enum mn_fold_level {
	MN_FOLD_TASKS,		/* a task that is gone keeps its comm and cgroup */
	MN_FOLD_CGROUPS,	/* counters of a cgroup that is gone go to its ancestor */
	MN_FOLD_LIVE,		/* clients whose room is running out yield their live memory */
	MN_FOLD_CLIENTS,	/* and the rows that they have never read */
	MN_FOLD_BARE,		/* live memory goes to the ancestor too; counters lose the comm */
	MN_NR_FOLD_LEVELS
};

struct mn_fold {
	enum mn_fold_level level;
	bool eager;		/* a sweep of the records pays even for a few cohorts */
	u16 yielding;		/* the holds whose rows may become coarser */
	u32 keys[MN_NR_TRACKERS];
};

/*
 * These need mn_lock, and the initial namespaces. A part for whose folded form
 * there is no room stays as it is.
 */
void mn_fold_prepare(struct mn_fold *fold);
struct mn_origin_key mn_fold_origin(const struct mn_fold *fold, struct mn_store *store,
				    struct mn_origin_key key);
struct mn_outcome_key mn_fold_outcome(const struct mn_fold *fold, struct mn_store *store,
				      struct mn_outcome_key key);
u32 mn_fold_live_origin(const struct mn_fold *fold, u32 ref, u16 holds);

/* Which of the tasks and cgroups in the store still exist. Call from the initial namespaces. */

bool mn_program_is_dead(u32 pid, u64 program);

/* Needs mn_lock. The heirs are good until entries are next freed. */

/* The end of counter rows, which are origins and outcomes. Needs mn_lock. */

void mn_gc_rows(const struct mn_fold *fold);
void mn_gc_forget_hold(unsigned int hold);

/* Keeps the cohort tables from filling as windows go by. All of it needs mn_lock. */

void mn_gc_cohorts(u64 epoch, const struct mn_fold *fold);
void mn_cohorts_clear(enum memnode_tracker tracker);

/* Needs mn_lock. */
void mn_gc_unreferenced(bool frames_too);

#endif
