/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel stacks for probes: remembered, unwound and interned. Runs in a lane. */
#ifndef MN_STACK_H
#define MN_STACK_H

#include "lane.h"
#include "roles.h"

enum mn_stack_part {
	MN_STACK_FRAMES		= 1 << 0,	/* .ref */
	MN_STACK_INNER_ROLES	= 1 << 1,	/* .roles, of the frames up to the site */
	MN_STACK_ALL_ROLES	= 1 << 2,	/* .roles, of all frames */
};

/* As the memo needs, its word never looks like a kernel address: the top byte is small. */
union mn_stack {
	struct {
		u32 ref;
		u16 refused;	/* if .ref is MN_REF_FULL, the claim that found no room */
		u8 roles;
		u8 parts;	/* those that are filled in */
	};
	unsigned long word;
};

union mn_stack mn_stack_capture(struct mn_cpubuf *buf, unsigned long first_ip,
				enum memnode_context context, unsigned int parts, u32 quota);
union mn_stack mn_stack_capture_at(struct mn_cpubuf *buf, const unsigned long *base,
				   unsigned long first_ip, enum memnode_context context,
				   unsigned int parts, u32 quota);
u32 mn_stack_of_site(struct mn_cpubuf *buf, unsigned long ip, u32 quota);
u8 mn_code_role(struct mn_cpubuf *buf, unsigned long ip);

static inline bool mn_code_is_allocator(struct mn_cpubuf *buf, unsigned long ip)
{
	return mn_code_role(buf, ip) & MN_ROLE_ALLOCATOR;
}

static inline enum mn_activity mn_stack_activity(union mn_stack stack)
{
	return stack.roles & MN_ACTIVITY_MASK;
}

/* Steps when frames are about to be freed. */
extern u32 mn_frames_generation;

/* For a @ref that was taken in @generation, and has been held outside a lane since. */
static inline u32 mn_stack_if_valid(u32 ref, u32 generation)
{
	return ref && generation != READ_ONCE(mn_frames_generation) ? MN_REF_FULL : ref;
}

#endif
