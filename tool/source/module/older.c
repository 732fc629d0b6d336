// SPDX-License-Identifier: GPL-2.0
#include "source/capture/selection.h"
#include "source/module/older.h"

#define ORIGIN_KEYS                                                     \
	(MEMNODE_KEY_SITE | MEMNODE_KEY_STACK | MEMNODE_KEY_USER_SITE | \
	 OWNER_KEYS | MEMNODE_KEY_ORDER | MEMNODE_KEY_GFP |             \
	 MEMNODE_KEY_MIGRATETYPE)
#define FINDING_KEYS \
	(MEMNODE_KEY_SITE | MEMNODE_KEY_USER_SITE | MEMNODE_KEY_PROCESS)

void older_plan(struct older *older, const struct status *status,
		struct hold *hold)
{
	const struct standing *standing = &status->standing;
	uint32_t started = standing->trackers & TRACK_ALLOC ? standing->keys :
							      0;

	/* Those that want all live memory have no findings to name. */
	if (!hold->all_live)
		older->borrowed = started &
				  (FINDING_KEYS | owners_need(hold->scope));
	if (older->borrowed && (hold->trackers & TRACK_ACCESS))
		hold->keys |= started & (MEMNODE_KEY_SITE | MEMNODE_KEY_REASON);
	if (standing->present || status->holds.number)
		older->uncollected = hold->keys & ORIGIN_KEYS & ~started;
}

bool older_knows_members(const struct standing *standing,
			 const struct scope *scope)
{
	return !standing->scoped && scope->kind != SCOPE_COMMAND &&
	       !(owners_need(scope) & ~standing->keys);
}

/* Any other client may have added to the keys of start. */
static uint32_t evident_keys(const struct origin *origin)
{
	const struct owner *owner = origin->owner;

	return (origin->frame->entry.id ? MEMNODE_KEY_SITE : 0) |
	       (origin->frame->parent ? MEMNODE_KEY_STACK : 0) |
	       (origin->user_site->entry.id ? MEMNODE_KEY_USER_SITE : 0) |
	       (owner->comm ? MEMNODE_KEY_PROCESS : 0) |
	       (owner->tid.type ? MEMNODE_KEY_THREAD : 0) |
	       (owner->cgroup->entry.id ? MEMNODE_KEY_CGROUP : 0) |
	       (origin->order.type ? MEMNODE_KEY_ORDER : 0) |
	       (origin->gfp ? MEMNODE_KEY_GFP : 0) |
	       (origin->migratetype ? MEMNODE_KEY_MIGRATETYPE : 0);
}

void older_mark_origin(const struct older *older, struct origin *origin)
{
	if (!origin->entry.described || origin->entry.id >= older->mark ||
	    origin->entry.resolved)
		return;
	origin->uncollected = older->uncollected & ~evident_keys(origin);
	origin->entry.resolved = true;
}
