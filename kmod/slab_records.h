/* SPDX-License-Identifier: GPL-2.0 */
/* The slab tracker's object table: its memory, and its ties to the store. */
#ifndef MN_SLAB_RECORDS_H
#define MN_SLAB_RECORDS_H

#include "objects.h"

/* Set up while the slab tracker runs. */
extern struct mn_objects mn_slab_objects;

int alloc_object_table(void);
void free_object_table(void);
bool slab_forward_records(void);

#endif
