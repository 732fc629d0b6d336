/* SPDX-License-Identifier: GPL-2.0 */
#ifndef X86_INCLUDE_MINMAX_H
#define X86_INCLUDE_MINMAX_H

#include <sys/param.h>

#define min(a, b) MIN(a, b)
#define max(a, b) MAX(a, b)
#define min_t(type, a, b) MIN((type)(a), (type)(b))
#define clamp(value, low, high) MIN(MAX(value, low), high)

#endif
