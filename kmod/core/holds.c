// SPDX-License-Identifier: GPL-2.0

#include "core/cpubuf.h"
#include "core/holds.h"

struct mn_hold mn_holds[MN_MAX_HOLDS];

static u64 epoch = 1;
static u64 mark;

static struct mn_hold *find_hold(bool taken, const struct sock *socket)
{
	struct mn_hold *hold;

	mn_for_each_hold(hold)
		if (hold->taken == taken && hold->socket == socket)
			return hold;
	return NULL;
}

struct mn_hold *mn_hold_unused(void)
{
	return find_hold(false, NULL);
}

struct mn_hold *mn_hold_of(const struct sock *socket)
{
	return find_hold(true, socket);
}

struct mn_hold *mn_hold_standing(void)
{
	return find_hold(true, NULL);
}

unsigned int mn_holds_count(void)
{
	unsigned int slot, count = 0;

	for (slot = 0; slot < MN_MAX_HOLDS; slot++)
		count += mn_holds[slot].taken;
	return count;
}

static void add_to_config(struct mn_config *config, const struct mn_hold *hold)
{
	const unsigned int slot = mn_hold_index(hold);
	enum memnode_tracker tracker;

	for (tracker = 0; tracker < MN_NR_TRACKERS; tracker++) {
		if (hold->trackers & BIT(tracker)) {
			config->holds[tracker] |= BIT(slot);
			config->keys[tracker] |= hold->keys;
		}
	}
	config->all_holds |= BIT(slot);
	if (mn_scope_kind(slot) != MN_SCOPE_SYSTEM)
		config->scoped |= BIT(slot);
	if (hold->keys & MEMNODE_KEY_MOVE_CAUSE)
		config->all_moves |= BIT(slot);
	config->clients[slot] = hold->client;

	config->owner_keys |= hold->keys & mn_owner_keys();
	if (hold->keys & MEMNODE_KEY_FREE_PROCESS)
		config->owner_keys |= MEMNODE_KEY_PROCESS;
	config->watch_scope |= mn_scope_kind(slot) == MN_SCOPE_CGROUP;
	config->watch_task = config->watch_scope || config->owner_keys;
}

/* Have the probes follow the holds that have started, in the current epoch. */
void mn_holds_configure(void)
{
	struct mn_config config = { .epoch = epoch };
	unsigned int slot;

	for (slot = 0; slot < MN_MAX_HOLDS; slot++)
		if (mn_holds[slot].taken && mn_holds[slot].first_epoch)
			add_to_config(&config, &mn_holds[slot]);
	mn_cpubufs_configure(&config);
}

/* Bring the store up to date, and move the mark. */
void mn_holds_flush(void)
{
	mark = mn_table_next_id();
	mn_holds_configure();
}

/* Begin a new epoch, in which @hold's next window opens, and flush. */
void mn_hold_step_epoch(struct mn_hold *hold)
{
	epoch++;
	hold->closed_epoch = hold->open_epoch ?: epoch;
	hold->open_epoch = epoch;
	if (!hold->first_epoch) {
		WRITE_ONCE(hold->first_epoch, epoch);
		hold->started = ktime_get_ns();
	}
	mn_holds_flush();
}

/* Every entry with a lesser id was complete at the last mn_holds_flush(). */
u64 mn_holds_mark(void)
{
	return mark;
}

/* The holds that had started by epoch @of. */
u16 mn_holds_since(u64 of)
{
	const struct mn_hold *hold;
	u16 mask = 0;

	mn_for_each_hold(hold) {
		const u64 first = READ_ONCE(hold->first_epoch);

		if (first && first <= of)
			mask |= mn_hold_bit(hold);
	}
	return mask;
}

static u64 later_bound(u64 bound, u64 candidate, u64 limit)
{
	return candidate <= limit ? max(bound, candidate) : bound;
}

/* The earliest epoch that no hold, now or later, can tell from @of. */
u64 mn_holds_epoch_floor(u64 of)
{
	unsigned int slot;
	u64 band = 0;

	for (slot = 0; slot < MN_MAX_HOLDS; slot++) {
		band = later_bound(band, mn_holds[slot].first_epoch, of);
		band = later_bound(band, mn_holds[slot].closed_epoch, of);
		band = later_bound(band, mn_holds[slot].open_epoch, of);
	}
	return band;
}
