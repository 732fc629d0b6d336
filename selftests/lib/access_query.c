// SPDX-License-Identifier: GPL-2.0
#include "access.h"

static bool matches_accessor(const struct access *row,
			     const struct access_filter *filter)
{
	const struct owner *owner = row->owner;
	const struct cgroup *cgroup = owner ? owner->cgroup : NULL;

	return number_matches(filter->cpu_node, row->cpu_node) &&
	       number_matches(filter->pid, owner ? owner->pid : ABSENT) &&
	       number_matches(filter->tid, owner ? owner->tid : ABSENT) &&
	       number_matches(filter->cgroup,
			      cgroup ? (int64_t)cgroup->inode : ABSENT) &&
	       number_matches(filter->ip, row->code.address) &&
	       name_matches(filter->symbol, row->code.name) &&
	       name_matches(filter->module, row->code.module);
}

static bool matches_memory(const struct access *row,
			   const struct access_filter *filter)
{
	const struct frame *site = row->origin ?
					   stack_site(row->origin->stack) :
					   NULL;
	uint64_t distance = (uint64_t)row->address - (uintptr_t)filter->from;

	return (!filter->bytes || distance < filter->bytes) &&
	       number_matches(filter->home, row->home) &&
	       number_matches(filter->pfn, row->pfn) &&
	       number_matches(filter->offset, row->offset) &&
	       number_matches(filter->inode, row->inode) &&
	       number_matches(filter->datum_offset, row->datum.offset) &&
	       name_matches(filter->datum, row->datum.name) &&
	       name_matches(filter->datum_module, row->datum.module) &&
	       name_matches(filter->cache,
			    row->cache ? row->cache->name : NULL) &&
	       name_matches(filter->site, site ? site->name : NULL);
}

static bool matches_kind(const struct access *row,
			 const struct access_filter *filter)
{
	return (row->flags & filter->flags) == filter->flags &&
	       !(row->flags & filter->not_flags) &&
	       number_matches(filter->op, row->op) &&
	       number_matches(filter->size, row->size) &&
	       number_matches(filter->data_src, row->data_src);
}

struct access_sums access_query(const struct sampling *sampling,
				const struct access_filter *filter)
{
	struct access_sums sums = {};

	for_each_access(row, sampling)
	{
		if (!matches_accessor(row, filter) ||
		    !matches_memory(row, filter) || !matches_kind(row, filter))
			continue;
		sums.count += row->count;
		sums.latency += row->latency == ABSENT ? 0 : row->latency;
		sums.period += row->period == ABSENT ? 0 : row->period;
	}
	return sums;
}
