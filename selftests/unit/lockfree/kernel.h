/* SPDX-License-Identifier: GPL-2.0 */
/* What the module's lock-free tables need of the kernel, in C11's terms. */
#ifndef LOCKFREE_KERNEL_H
#define LOCKFREE_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

#define GOLDEN_RATIO_64 0x61c8864680b583ebULL

#define likely(condition) (condition)
#define unlikely(condition) (condition)
#define mul_u64_u64_shr(a, b, shift) \
	(u64)((unsigned __int128)(a) * (b) >> (shift))
#define fls(word) (32 - __builtin_clz(word))
#define __ffs(word) __builtin_ctzl(word)

#define READ_ONCE(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)
#define WRITE_ONCE(variable, value) \
	__atomic_store_n(&(variable), value, __ATOMIC_RELAXED)
#define smp_load_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
#define smp_store_release(pointer, value) \
	__atomic_store_n(pointer, value, __ATOMIC_RELEASE)

/* As in the kernel, one that fails orders nothing. */
#define try_cmpxchg(pointer, old, new)                        \
	__atomic_compare_exchange_n(pointer, old, new, false, \
				    __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)
#define cmpxchg(pointer, old, new)                   \
	({                                           \
		__typeof__(*(pointer)) seen = (old); \
		try_cmpxchg(pointer, &seen, new);    \
		seen;                                \
	})

typedef struct {
	int counter;
} atomic_t;

typedef struct {
	int64_t counter;
} atomic64_t;

#define atomic_read(atomic) READ_ONCE((atomic)->counter)
#define atomic64_read(atomic) READ_ONCE((atomic)->counter)
#define atomic64_xor(bits, atomic)                              \
	__atomic_fetch_xor(&(atomic)->counter, (int64_t)(bits), \
			   __ATOMIC_RELAXED)
#define atomic64_cmpxchg(atomic, old, new) \
	(u64) cmpxchg(&(atomic)->counter, (int64_t)(old), (int64_t)(new))
#define atomic_set(atomic, value) WRITE_ONCE((atomic)->counter, value)
#define atomic_cmpxchg(atomic, old, new) cmpxchg(&(atomic)->counter, old, new)
#define atomic_dec_return(atomic) \
	__atomic_sub_fetch(&(atomic)->counter, 1, __ATOMIC_SEQ_CST)
#define atomic64_inc_return(atomic) \
	__atomic_add_fetch(&(atomic)->counter, 1, __ATOMIC_SEQ_CST)
#define atomic_dec_if_positive(atomic) atomic_add_unless(atomic, -1, 0)

static inline bool atomic_add_unless(atomic_t *atomic, int addend, int unless)
{
	int old = atomic_read(atomic);

	while (old != unless)
		if (try_cmpxchg(&atomic->counter, &old, old + addend))
			return true;
	return false;
}

#endif
