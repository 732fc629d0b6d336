/* SPDX-License-Identifier: GPL-2.0 */
/* Small macros that every stage uses. */
#ifndef MEMNODE_UTIL_MACROS_H
#define MEMNODE_UTIL_MACROS_H

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif

#define BIT(n) (1U << (n))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define NSEC_PER_SEC 1000000000ULL
#define NSEC_PER_MSEC 1000000ULL

#ifndef __printf
#define __printf(string, first) __attribute__((format(printf, string, first)))
#endif

#endif
