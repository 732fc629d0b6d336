// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "source/capture/times.h"
#include "util/macros.h"

void times_pack(uint64_t *first, uint64_t *last, uint64_t end)
{
	/* Rows are read after the interval has ended, and go on counting. */
	uint64_t last_ms = MIN(*last, end) / NSEC_PER_MSEC;
	uint64_t first_ms = MIN(*first / NSEC_PER_MSEC, last_ms);
	bool known = *first && *last;

	*first = known ? last_ms - first_ms : 0;
	*last = known ? end / NSEC_PER_MSEC - last_ms + 1 : 0;
}

bool times_unpack(uint64_t *first, uint64_t *last, uint64_t end)
{
	uint64_t first_ms, last_ms;

	if (!*last)
		return !*first;
	if (__builtin_sub_overflow(end / NSEC_PER_MSEC, *last - 1, &last_ms) ||
	    __builtin_sub_overflow(last_ms, *first, &first_ms))
		return false;
	*first = first_ms * NSEC_PER_MSEC;
	*last = last_ms * NSEC_PER_MSEC;
	return true;
}
