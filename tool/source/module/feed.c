// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "source/module/access_names.h"
#include "source/module/feed.h"
#include "source/module/sampler.h"

#define SHORTEST_DRAIN (10 * NSEC_PER_MSEC)
#define LONGEST_DRAIN NSEC_PER_SEC

/* Faults have no set rate: a CPU's new rows a second, by page and otherwise. */
#define FAULTED_PAGES 250000
#define FAULTED_SITES 10000

/* Half of the time in which a CPU could fill its table. */
static uint64_t drain_interval(const struct feed *feed, uint32_t rows)
{
	const struct sampling *sampling = &feed->sampling;
	uint64_t rate = (uint64_t)sampling->frequency << sampling->separate_ops;
	uint64_t interval;

	if (!rate)
		rate = feed->keys & (PLACE_KEYS | MEMNODE_KEY_MAPPING) ?
			       FAULTED_PAGES :
			       FAULTED_SITES;
	interval = rows * NSEC_PER_SEC / rate / 2;
	return MIN(MAX(interval, SHORTEST_DRAIN), LONGEST_DRAIN);
}

static void set_timer(int timer, uint64_t interval)
{
	const struct timespec period = {
		.tv_sec = (time_t)(interval / NSEC_PER_SEC),
		.tv_nsec = (long)(interval % NSEC_PER_SEC),
	};

	timerfd_settime(timer, 0, &(struct itimerspec){ period, period }, NULL);
}

static int start_sampling(struct feed *feed, struct module *module,
			  const struct status *status, const struct hold *hold,
			  struct atoms *atoms, struct error *error)
{
	uint32_t rows;

	feed->timer = timerfd_create(CLOCK_MONOTONIC,
				     TFD_NONBLOCK | TFD_CLOEXEC);
	if (feed->timer < 0)
		return error_system(error, errno, "cannot create a timer");
	if (sampler_start(module, status, hold->sampling, atoms,
			  &feed->sampling, &rows, error)) {
		close(feed->timer);
		return -1;
	}
	set_timer(feed->timer, drain_interval(feed, rows));
	return 0;
}

void feed_start(struct feed *feed, struct module *module,
		const struct status *status, const struct hold *hold,
		struct names *names)
{
	struct error error;

	feed->keys = hold->keys;
	if (start_sampling(feed, module, status, hold, &names->atoms, &error)) {
		feed->unavailable = atom_text(&names->atoms, error.text);
		return;
	}
	feed->running = true;
	feed->sampling.joined = (hold->keys & JOIN_KEYS) &&
				((hold->trackers | status->standing.trackers) &
				 TRACK_PAGES);

	if (!(hold->keys & MEMNODE_KEY_MAPPING))
		return;
	feed->mappings = data_mappings_open(&error);
	if (!feed->mappings)
		feed->sampling.nameless = atom_text(&names->atoms, error.text);
}

void feed_close(struct feed *feed)
{
	if (feed->running)
		close(feed->timer);
	data_mappings_close(feed->mappings);
	access_table_free(&feed->table);
	*feed = (struct feed){};
}

bool feed_is_due(const struct feed *feed)
{
	uint64_t expirations;

	return feed->running &&
	       read(feed->timer, &expirations, sizeof(expirations)) > 0;
}

static bool is_awaited(const struct entry *entry)
{
	return entry->id && !entry->described;
}

/* With only its mapping asked for, a large file must not take a row a page. */
static void forget_place(struct access *access)
{
	access->pfn = (struct value){};
	access->page_offset = (struct value){};
	access->address = (struct value){};
	access->region_offset = (struct value){};
}

static void take_in(struct feed *feed, struct access *access,
		    struct user_symbols *symbols, struct names *names)
{
	access_name_code(access, symbols, names);
	if (feed->keys & MEMNODE_KEY_MAPPING)
		access_name_region(access, feed->mappings, names);
	if (!(feed->keys & PLACE_KEYS))
		forget_place(access);
	if (is_awaited(&access->origin->entry) ||
	    is_awaited(&access->owner->entry) ||
	    is_awaited(&access->cache->entry))
		feed->needs_names = true;
	access_table_add(&feed->table, access, names);
}

int feed_collect(struct feed *feed, struct module *module,
		 struct user_symbols *symbols, struct names *names,
		 struct error *error)
{
	struct access_batch batch = {};
	struct decoder decoder = { .names = names, .batch = &batch };
	int ret = module_ask(module, MEMNODE_CMD_ACCESS_GET, 0, &decoder,
			     error);

	if (symbols)
		user_symbols_update(symbols);
	if (feed->mappings)
		data_mappings_update(feed->mappings);
	for (size_t i = 0; !ret && i < batch.count; i++)
		take_in(feed, &batch.items[i], symbols, names);
	free(batch.items);
	return ret;
}
