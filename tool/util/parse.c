// SPDX-License-Identifier: GPL-2.0
#include "util/macros.h"
#include "util/parse.h"

/* Over a century, and still safe to add to a time in nanoseconds. */
#define MAX_SECONDS UINT32_MAX

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

bool parse_digits(const char **text, uint64_t max, uint64_t *number)
{
	if (!is_digit(**text))
		return false;

	for (*number = 0; is_digit(**text); (*text)++) {
		if (__builtin_mul_overflow(*number, 10, number) ||
		    __builtin_add_overflow(*number, **text - '0', number))
			return false;
	}
	return *number <= max;
}

bool parse_number(const char *text, uint64_t max, uint64_t *number)
{
	return parse_digits(&text, max, number) && !*text;
}

bool parse_seconds(const char *text, uint64_t *nanoseconds)
{
	uint64_t seconds = 0, unit = NSEC_PER_SEC;

	if (*text != '.' && !parse_digits(&text, MAX_SECONDS, &seconds))
		return false;

	*nanoseconds = seconds * NSEC_PER_SEC;
	if (text[0] == '.' && is_digit(text[1])) {
		for (text++; is_digit(*text); text++) {
			unit /= 10;
			*nanoseconds += unit * (uint64_t)(*text - '0');
		}
	}
	return !*text;
}
