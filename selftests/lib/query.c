// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>

#include "query.h"

bool number_matches(struct match match, int64_t number)
{
	return !match.wanted || match.value == number;
}

bool name_matches(const char *pattern, const char *name)
{
	return !pattern || (name && !fnmatch(pattern, name, 0));
}

static bool stack_matches(const struct frame *stack, const char *site_pattern,
			  const char *module, const char *through)
{
	const struct frame *site = stack_site(stack);

	return name_matches(site_pattern, site ? site->name : NULL) &&
	       name_matches(module, site ? site->module : NULL) &&
	       (!through || stack_find(stack, through));
}

static const struct owner *or_nobody(const struct owner *owner)
{
	static const struct owner nobody = { .pid = ABSENT, .tid = ABSENT };

	return owner ? owner : &nobody;
}

static bool owner_matches(const struct owner *owner,
			  const struct filter *filter)
{
	return number_matches(filter->pid, owner->pid) &&
	       number_matches(filter->tid, owner->tid) &&
	       name_matches(filter->comm, owner->comm) &&
	       number_matches(filter->cgroup,
			      owner->cgroup ? (int64_t)owner->cgroup->inode :
					      ABSENT);
}

static bool origin_matches(const struct origin *origin,
			   const struct filter *filter)
{
	return (origin->flags & filter->origin_flags) == filter->origin_flags &&
	       number_matches(filter->context, origin->context) &&
	       number_matches(filter->reason, origin->reason) &&
	       number_matches(filter->order, origin->order) &&
	       name_matches(filter->gfp, origin->gfp) &&
	       name_matches(filter->migratetype, origin->migratetype) &&
	       name_matches(filter->cache,
			    origin->cache ? origin->cache->name : NULL) &&
	       owner_matches(or_nobody(origin->owner), filter) &&
	       stack_matches(origin->stack, filter->site, filter->module,
			     filter->through);
}

static bool freer_matches(const struct row *row, const struct filter *filter)
{
	const struct owner *freer = or_nobody(row->free_owner);

	return number_matches(filter->free_context, row->free_context) &&
	       number_matches(filter->free_pid, freer->pid) &&
	       name_matches(filter->free_comm, freer->comm) &&
	       stack_matches(row->free_stack, filter->free_site, NULL,
			     filter->free_through);
}

bool row_matches(const struct row *row, const struct filter *filter)
{
	static const struct origin unknown = {
		.context = (enum memnode_context)ABSENT,
		.reason = ABSENT,
		.order = ABSENT,
	};

	return (row->flags & filter->flags) == filter->flags &&
	       !(row->flags & filter->without) &&
	       number_matches(filter->move_cause, row->move_cause) &&
	       number_matches(filter->mapper,
			      or_nobody(row->free_owner)->pid) &&
	       number_matches(filter->home, row->home) &&
	       number_matches(filter->alloc_node, row->alloc_node) &&
	       number_matches(filter->free_node, row->free_node) &&
	       number_matches(filter->to_node, row->to_node) &&
	       origin_matches(row->origin ? row->origin : &unknown, filter) &&
	       freer_matches(row, filter);
}

struct counters query(const struct session *session,
		      enum memnode_tracker tracker, enum memnode_row_kind kind,
		      const struct filter *filter)
{
	struct counters sum = { 0 };

	for_each_row(row, session) {
		if (row->tracker != tracker || row->kind != kind ||
		    !row_matches(row, filter))
			continue;
		sum.count += row->counters.count;
		sum.bytes += row->counters.bytes;
		sum.bytes_requested += row->counters.bytes_requested;
	}
	return sum;
}
