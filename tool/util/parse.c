// SPDX-License-Identifier: GPL-2.0
/* Strict parsers for numbers and durations. */
#include "util/parse.h"

#include <string.h>

#include "util/macros.h"

/* Over a century, and still safe to add to a time in nanoseconds. */
#define MAX_SECONDS UINT32_MAX
#define BILLION 1000000000ULL

/* Of two that begin alike, the longer comes first. */
static const struct time_unit {
	const char *name;
	uint64_t nanoseconds;
} time_units[] = {
	{ "ns", 1 },
	{ "us", 1000 },
	{ "ms", NSEC_PER_MSEC },
	{ "sec", NSEC_PER_SEC },
	{ "s", NSEC_PER_SEC },
	{ "min", 60 * NSEC_PER_SEC },
	{ "m", 60 * NSEC_PER_SEC },
	{ "h", 3600 * NSEC_PER_SEC },
	{ "d", 86400 * NSEC_PER_SEC },
};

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

bool parse_range(const char **text, uint64_t max, uint64_t *first,
		 uint64_t *last)
{
	if (!parse_digits(text, max, first))
		return false;
	*last = *first;
	if (**text != '-')
		return true;
	(*text)++;
	return parse_digits(text, max, last);
}

/* Reads a number such as "2", "0.25" or ".5", and moves *@text past it. */
static bool read_decimal(const char **text, uint64_t *billionths)
{
	uint64_t whole = 0, place = BILLION;
	const char *next = *text;

	if (*next != '.' && !parse_digits(&next, MAX_SECONDS, &whole))
		return false;

	*billionths = whole * BILLION;
	if (*next == '.') {
		if (!is_digit(*++next))
			return false;
		for (; is_digit(*next); next++) {
			place /= 10;
			*billionths += place * (uint64_t)(*next - '0');
		}
	}
	*text = next;
	return true;
}

bool parse_decimal(const char *text, uint64_t *billionths)
{
	return read_decimal(&text, billionths) && !*text;
}

/* Returns its nanoseconds, or 0 if *@text does not begin with a unit. */
static uint64_t read_time_unit(const char **text)
{
	for (size_t i = 0; i < ARRAY_SIZE(time_units); i++) {
		size_t length = strlen(time_units[i].name);

		if (!strncasecmp(*text, time_units[i].name, length)) {
			*text += length;
			return time_units[i].nanoseconds;
		}
	}
	return 0;
}

bool parse_seconds(const char *text, uint64_t *nanoseconds)
{
	unsigned __int128 sum = 0;
	uint64_t billionths, unit;

	if (parse_decimal(text, nanoseconds))
		return true;

	do {
		if (!read_decimal(&text, &billionths))
			return false;
		unit = read_time_unit(&text);
		sum += (unsigned __int128)billionths * unit / BILLION;
		if (!unit || sum / NSEC_PER_SEC > MAX_SECONDS)
			return false;
	} while (*text);
	*nanoseconds = (uint64_t)sum;
	return true;
}
