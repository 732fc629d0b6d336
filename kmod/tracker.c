// SPDX-License-Identifier: GPL-2.0

#include "reclaim.h"
#include "tracker.h"

const struct mn_tracker *const mn_trackers[MN_NR_TRACKERS] = {
	[MEMNODE_TRACKER_PAGES] = &mn_page_tracker,
	[MEMNODE_TRACKER_SLAB] = &mn_slab_tracker,
};

static u32 running;

static int start_tracker(const struct mn_tracker *tracker)
{
	int err = tracker->start();
	unsigned int i;

	for (i = 0; i < tracker->nr_paths && !err; i++)
		if (tracker->paths[i].kprobe)
			mn_kprobe_attach(tracker->paths[i].kprobe);
	return err;
}

static void stop_tracker(const struct mn_tracker *tracker)
{
	unsigned int i = tracker->nr_paths;

	while (i--)
		if (tracker->paths[i].kprobe)
			mn_kprobe_detach(tracker->paths[i].kprobe);
	tracker->stop();
}

/* Start those of @wanted that are not running. After a failure, some may be. */
int mn_trackers_start(u32 wanted)
{
	enum memnode_tracker tracker;
	int err;

	for (tracker = 0; tracker < MN_NR_TRACKERS; tracker++) {
		if (!(wanted & ~running & BIT(tracker)))
			continue;
		err = start_tracker(mn_trackers[tracker]);
		if (err) {
			/* Some of its probes may have run. */
			mn_cohorts_clear(tracker);
			return err;
		}
		running |= BIT(tracker);
	}
	return 0;
}

/* Stop all but @wanted. */
void mn_trackers_keep(u32 wanted)
{
	enum memnode_tracker tracker;

	for (tracker = 0; tracker < MN_NR_TRACKERS; tracker++) {
		if (!(running & ~wanted & BIT(tracker)))
			continue;
		stop_tracker(mn_trackers[tracker]);
		running &= ~BIT(tracker);
		if (wanted)
			mn_cohorts_clear(tracker);
	}
}

bool mn_trackers_forward(void)
{
	enum memnode_tracker tracker;

	for (tracker = 0; tracker < MN_NR_TRACKERS; tracker++)
		if ((running & BIT(tracker)) && !mn_trackers[tracker]->forward())
			return false;
	return true;
}

u64 mn_tracker_kprobes_missed(enum memnode_tracker tracker)
{
	const struct mn_path *paths = mn_trackers[tracker]->paths;
	unsigned int i;
	u64 missed = 0;

	for (i = 0; i < mn_trackers[tracker]->nr_paths; i++)
		if (paths[i].kprobe)
			missed += mn_kprobe_missed(paths[i].kprobe);
	return missed;
}

/* In any context, without mn_lock. */
bool mn_is_kprobe_address(unsigned long address)
{
	enum memnode_tracker tracker;
	unsigned int i;

	for (tracker = 0; tracker < MN_NR_TRACKERS; tracker++) {
		const struct mn_path *paths = mn_trackers[tracker]->paths;

		for (i = 0; i < mn_trackers[tracker]->nr_paths; i++)
			if (paths[i].kprobe && mn_kprobe_is_at(paths[i].kprobe, address))
				return true;
	}
	return false;
}

/* A path as it is covered now or, while the tracker is idle, as it would be. */
struct mn_path mn_tracker_path(enum memnode_tracker tracker, unsigned int index)
{
	struct mn_path path = mn_trackers[tracker]->paths[index];
	const char *gap = path.gap ? path.gap() : NULL;

	if (path.kprobe && !gap)
		gap = running & BIT(tracker) ? path.kprobe->gap : mn_kprobe_try(path.kprobe);
	if (gap) {
		path.coverage = MEMNODE_COVERAGE_GAP;
		path.detail = gap;
	}
	return path;
}
