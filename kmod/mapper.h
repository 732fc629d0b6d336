/* SPDX-License-Identifier: GPL-2.0 */
/* Whose pages a migration moves. */
#ifndef MN_MAPPER_H
#define MN_MAPPER_H

#include "count.h"

void mn_mappers_forget(void);
void mn_mappers_forget_hold(unsigned int hold);
const char *mn_mappers_gap(void);

/* These run in a lane. */
void mn_mapper_add(struct mn_mapper *mapper, const struct mn_cpubuf *buf,
		   const struct vm_area_struct *vma);
struct mn_mapper mn_mapper_take(struct folio *folio);

#endif
