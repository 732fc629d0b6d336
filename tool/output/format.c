// SPDX-License-Identifier: GPL-2.0
/* Counts, sizes, rates and shares as short strings. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "output/format.h"

struct figure figure_of(const char *format, ...)
{
	struct figure figure;
	va_list args;

	va_start(args, format);
	vsnprintf(figure.text, sizeof(figure.text), format, args);
	va_end(args);
	return figure;
}

struct figure format_plain(uint64_t number)
{
	return figure_of("%" PRIu64, number);
}

struct figure format_hex(uint64_t number)
{
	return figure_of("0x%" PRIx64, number);
}

struct figure format_seconds(uint64_t nanoseconds)
{
	return figure_of("%llu.%09llu", nanoseconds / NSEC_PER_SEC,
			 nanoseconds % NSEC_PER_SEC);
}

struct figure format_count(uint64_t count)
{
	struct figure digits = format_plain(count), figure = {};
	size_t length = strlen(digits.text), end = 0;

	for (size_t i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			figure.text[end++] = ',';
		figure.text[end++] = digits.text[i];
	}
	return figure;
}

struct figure format_short(uint64_t count)
{
	const char *prefix = "kMGTPE";
	double scaled = (double)count / 1000;

	if (count < 10000)
		return format_count(count);

	for (; scaled >= 999.5; prefix++)
		scaled /= 1000;
	return figure_of("%.*f%c", (scaled < 9.995) + (scaled < 99.95), scaled,
			 *prefix);
}

struct figure format_bytes(uint64_t bytes)
{
	const char *prefix = "KMGTPE";
	double scaled = (double)bytes / 1024;

	if (bytes < 1024)
		return figure_of("%" PRIu64 " B", bytes);

	for (; scaled >= 1023.5; prefix++)
		scaled /= 1024;
	return figure_of("%.*f %ciB", scaled < 99.95, scaled, *prefix);
}

struct figure format_rate(uint64_t count, uint64_t nanoseconds)
{
	double rate = (double)count * NSEC_PER_SEC / (double)nanoseconds;

	if (rate < 10 || rate > (double)INT64_MAX)
		return figure_of("%.2g/s", rate);
	return figure_of("%s/s", format_count((uint64_t)(rate + 0.5)).text);
}

struct figure format_share(uint64_t part, uint64_t whole)
{
	double percent = whole ? 100 * (double)part / (double)whole : 0;

	if (part && percent < 0.05)
		return figure_of("<0.1%%");
	if (part < whole && percent >= 99.95)
		return figure_of(">99.9%%");
	return figure_of("%.*f%%", part && part != whole, percent);
}

uint64_t per_second(uint64_t count, uint64_t nanoseconds)
{
	return (uint64_t)((double)count * NSEC_PER_SEC / (double)nanoseconds +
			  0.5);
}

struct figure format_short_rate(uint64_t count, uint64_t nanoseconds)
{
	uint64_t rate = per_second(count, nanoseconds);

	return count && !rate ? figure_of("<1") : format_short(rate);
}
