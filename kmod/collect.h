/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MN_COLLECT_H
#define MN_COLLECT_H

#include <linux/types.h>

/* Needs mn_lock. */
void mn_gc_unreferenced(bool frames_too);

#endif
