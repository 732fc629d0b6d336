// SPDX-License-Identifier: GPL-2.0

#include <linux/module.h>
#include <net/sock.h>

#include "count.h"
#include "hold.h"
#include "mapper.h"
#include "params.h"
#include "reclaim.h"
#include "rows.h"
#include "sampler.h"
#include "symbol.h"
#include "tracker.h"

DEFINE_MUTEX(mn_lock);	/* hold.h says what it covers */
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

/* A free slot is all zero, and so adds nothing here or below. */
static u32 wanted_trackers(void)
{
	unsigned int slot;
	u32 trackers = 0;

	for (slot = 0; slot < MN_MAX_HOLDS; slot++)
		trackers |= mn_holds[slot].trackers;
	return trackers;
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

	config->owner_keys |= hold->keys & MN_OWNER_KEYS;
	if (hold->keys & MEMNODE_KEY_FREE_PROCESS)
		config->owner_keys |= MEMNODE_KEY_PROCESS;
	config->watch_scope |= mn_scope_kind(slot) == MN_SCOPE_CGROUP;
	config->watch_task = config->watch_scope || config->owner_keys;
}

/* Have the probes follow the holds that have started, in the current epoch. */
static void configure(void)
{
	struct mn_config config = { .epoch = epoch };
	unsigned int slot;

	for (slot = 0; slot < MN_MAX_HOLDS; slot++)
		if (mn_holds[slot].taken && mn_holds[slot].first_epoch)
			add_to_config(&config, &mn_holds[slot]);
	mn_cpubufs_configure(&config);
}

static int start_tracking(void)
{
	int err;

	mn_gc_reset();
	mn_stores_size(READ_ONCE(mn_params.rows), READ_ONCE(mn_params.scope_rows));
	err = mn_cpubufs_start();
	if (!err)
		configure();
	return err;
}

/* Stop what no hold wants any more. */
static void stop_unwanted(void)
{
	mn_trackers_keep(wanted_trackers());
	if (mn_holds_count())
		return;
	mn_cpubufs_stop();
	mn_symbols_prune();
}

static int start_for(const struct mn_hold_request *request, struct netlink_ext_ack *extack)
{
	int err = mn_holds_count() ? 0 : start_tracking();

	if (!err)
		err = mn_trackers_start(request->trackers);
	if (err == -ENODEV)
		NL_SET_ERR_MSG(extack, "this kernel lacks the allocator's tracepoints");
	if (err)
		stop_unwanted();
	return err;
}

static int open_hold(struct mn_hold *hold, const struct mn_hold_request *request,
		     struct netlink_ext_ack *extack)
{
	int err = mn_scope_open(mn_hold_index(hold), &request->scope, extack);

	if (err)
		return err;
	err = start_for(request, extack);
	if (err) {
		mn_scope_close(mn_hold_index(hold));
		return err;
	}
	mn_stores_reset_quota(mn_hold_index(hold));
	hold->taken = true;
	hold->notify = request->notify;
	hold->trackers = request->trackers;
	hold->keys = request->keys;
	WRITE_ONCE(hold->portid, request->portid);
	return 0;
}

int mn_hold_take(struct sock *socket, const struct mn_hold_request *request,
		 struct netlink_ext_ack *extack)
{
	struct mn_hold *hold = find_hold(false, NULL);
	int err;

	if (mn_hold_of(socket)) {
		NL_SET_ERR_MSG(extack, "this socket has a hold already; release it first");
		return -EEXIST;
	}
	if (!hold) {
		NL_SET_ERR_MSG(extack, "too many clients have a hold; end one of them");
		return -EBUSY;
	}
	/* Netlink does not pin the module for a request; an unload merely waits for its end. */
	if (!try_module_get(THIS_MODULE)) {
		NL_SET_ERR_MSG(extack, "the module is being unloaded");
		return -ENODEV;
	}

	err = open_hold(hold, request, extack);
	if (err) {
		module_put(THIS_MODULE);
		return err;
	}
	sock_hold(socket);
	hold->socket = socket;
	hold->client = current->tgid;
	return 0;
}

/* A socket's hold pins the module; the standing one ends with it. */
static void put_socket(struct sock *socket)
{
	if (!socket)
		return;
	sock_put(socket);
	module_put(THIS_MODULE);
}

int mn_hold_detach(struct mn_hold *hold, kuid_t starter, struct netlink_ext_ack *extack)
{
	if (mn_hold_standing() || hold->first_epoch) {
		NL_SET_ERR_MSG(extack, "there is a standing hold already, or this one has started");
		return -EEXIST;
	}
	put_socket(hold->socket);
	hold->socket = NULL;
	hold->client = 0;
	WRITE_ONCE(hold->portid, 0);
	hold->notify = false;
	hold->standing = true;
	hold->starter = starter;
	mn_hold_next_window(hold);
	return 0;
}

/* Make the standing hold while the module loads, when there is no other. */
int mn_hold_autostart(const struct mn_hold_request *request)
{
	int err = open_hold(mn_holds, request, NULL);

	if (err)
		return err;
	mn_holds->standing = true;
	mn_holds->starter = GLOBAL_ROOT_UID;
	mn_hold_next_window(mn_holds);
	return 0;
}

void mn_hold_release(struct mn_hold *hold)
{
	struct sock *socket = hold->socket;

	/* Its readers have no hold that would stop another from taking its place. */
	if (hold->standing)
		mn_store_interrupt_dumps();
	mn_sampler_close(mn_hold_index(hold));
	hold->taken = false;
	configure();
	/* Only now have the probes stopped reading it. */
	*hold = (struct mn_hold) {};

	mn_scope_close(mn_hold_index(hold));
	stop_unwanted();
	mn_gc_forget_hold(mn_hold_index(hold));
	mn_mappers_forget_hold(mn_hold_index(hold));
	put_socket(socket);
}

/* A closed socket's port can be taken again before this runs, so it is only a hint. */
void mn_holds_release_closed(u32 portid)
{
	unsigned int slot;
	bool ours = false;

	/* Most sockets are not ours, and must not wait for a hold that is being set up. */
	for (slot = 0; slot < MN_MAX_HOLDS; slot++)
		ours |= READ_ONCE(mn_holds[slot].portid) == portid;
	if (!ours)
		return;

	mutex_lock(&mn_lock);
	for (slot = 0; slot < MN_MAX_HOLDS; slot++)
		if (mn_holds[slot].socket && sock_flag(mn_holds[slot].socket, SOCK_DEAD))
			mn_hold_release(&mn_holds[slot]);
	mutex_unlock(&mn_lock);
}

u64 mn_hold_missed(const struct mn_hold *hold, enum memnode_tracker tracker, enum mn_cause cause)
{
	return mn_missed_total(tracker, cause, mn_hold_index(hold)) -
	       hold->missed_before[tracker][cause];
}

static void reset_missed(struct mn_hold *hold)
{
	enum memnode_tracker tracker;
	enum mn_cause cause;

	for (tracker = 0; tracker < MN_NR_TRACKERS; tracker++)
		for (cause = 0; cause < MN_NR_CAUSES; cause++)
			hold->missed_before[tracker][cause] = mn_hold_missed(hold, tracker, cause);
}

/* Bring the store up to date, and move the mark. */
void mn_holds_flush(void)
{
	mark = mn_table_next_id();
	configure();
}

/* Close @hold's window and open the next. */
void mn_hold_next_window(struct mn_hold *hold)
{
	const bool first = !hold->first_epoch;

	epoch++;
	hold->closed_epoch = hold->open_epoch ?: epoch;
	hold->open_epoch = epoch;
	if (first) {
		WRITE_ONCE(hold->first_epoch, epoch);
		hold->started = ktime_get_ns();
	}

	mn_holds_flush();
	if (first)
		reset_missed(hold);
	mn_sampler_swap(mn_hold_index(hold));
	mn_gc_cohorts(epoch, NULL);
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
			mask |= BIT(mn_hold_index(hold));
	}
	return mask;
}

u32 mn_holds_keys(enum memnode_tracker tracker)
{
	const struct mn_hold *hold;
	u32 keys = 0;

	mn_for_each_hold(hold)
		if (hold->trackers & BIT(tracker))
			keys |= hold->keys;
	return keys;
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
