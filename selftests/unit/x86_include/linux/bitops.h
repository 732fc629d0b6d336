/* SPDX-License-Identifier: GPL-2.0 */
#ifndef X86_INCLUDE_BITOPS_H
#define X86_INCLUDE_BITOPS_H

#include <linux/types.h>

#define BIT(number) (1UL << (number))
#define BIT_ULL(number) (1ULL << (number))
#define __ffs(word) __builtin_ctzl(word)

static inline s64 sign_extend64(u64 value, int sign_bit)
{
	return (s64)(value << (63 - sign_bit)) >> (63 - sign_bit);
}

#endif
