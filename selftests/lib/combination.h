/* SPDX-License-Identifier: GPL-2.0 */
/* The fixture "nodes": each choice of home, allocating and freeing node. */
#ifndef SELFTESTS_COMBINATION_H
#define SELFTESTS_COMBINATION_H

#include "harness.h"

#define COMBINATION(h, a, f)                                        \
	FIXTURE_VARIANT_ADD(nodes, home_##h##_alloc_##a##_free_##f) \
	{                                                           \
		&h##_node, &a##_node, &f##_node                     \
	}

#define NEED_COMBINATION()                                             \
	NEED(near_node != far_node || (variant->home == &near_node &&  \
				       variant->alloc == &near_node && \
				       variant->free == &near_node),   \
	     "needs two nodes")

/* The fields of a filter for the combination's rows, and for its free rows. */
#define ALLOCATED_AS(self) \
	.home = IS((self)->home), .alloc_node = IS((self)->alloc)
#define FREED_AS(self) ALLOCATED_AS(self), .free_node = IS((self)->free)

FIXTURE(nodes)
{
	int home, alloc, free;
};

FIXTURE_VARIANT(nodes)
{
	const int *home, *alloc, *free;
};

COMBINATION(near, near, near);
COMBINATION(near, near, far);
COMBINATION(near, far, near);
COMBINATION(near, far, far);
COMBINATION(far, near, near);
COMBINATION(far, near, far);
COMBINATION(far, far, near);
COMBINATION(far, far, far);

FIXTURE_SETUP(nodes)
{
	self->home = *variant->home;
	self->alloc = *variant->alloc;
	self->free = *variant->free;
}

FIXTURE_TEARDOWN(nodes)
{
}

#endif
