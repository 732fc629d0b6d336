// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "model/groups.h"
#include "util/alloc.h"
#include "util/text.h"
#include "output/csv_stream.h"

static void begin_cell(struct csv_stream *stream)
{
	if (stream->needs_comma)
		fputc(',', stream->file);
	stream->needs_comma = true;
}

void csv_plain(struct csv_stream *stream, const char *format, ...)
{
	va_list args;

	begin_cell(stream);
	va_start(args, format);
	vfprintf(stream->file, format, args);
	va_end(args);
}

static bool starts_formula(const char *text)
{
	/* East Asian spreadsheets take the full-width signs too. */
	static const char *const signs[] = {
		"=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20",
	};

	text += strspn(text, " \"");
	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		if (!strncmp(text, signs[i], strlen(signs[i])))
			return true;
	}
	return false;
}

void csv_text(struct csv_stream *stream, const char *raw)
{
	char *text = text_plain(raw ?: "");
	bool quoted = strpbrk(text, ",;\" ");

	begin_cell(stream);
	if (quoted)
		fputc('"', stream->file);
	for (const char *at = text; *at; at++) {
		/* In some locales, a spreadsheet begins a cell at a semicolon. */
		if ((at == text || at[-1] == ';') && starts_formula(at))
			fputc('\'', stream->file);
		if (*at == '"')
			fputc('"', stream->file);
		fputc(*at, stream->file);
	}
	if (quoted)
		fputc('"', stream->file);
	free(text);
}

static void put_list(struct csv_stream *stream, const char *const *list)
{
	char *text = NULL;

	for (; *list; list++)
		xappend(&text, ";", "%s", *list);
	csv_text(stream, text);
	free(text);
}

void csv_value(struct csv_stream *stream, struct value value)
{
	const uint64_t second = NSEC_PER_SEC;

	switch (value.type) {
	case VALUE_NULL:
		begin_cell(stream);
		break;
	case VALUE_NUMBER:
		csv_plain(stream, "%" PRIu64, value.number);
		break;
	case VALUE_HEX:
		csv_plain(stream, "0x%" PRIx64, value.number);
		break;
	case VALUE_TIME:
		csv_plain(stream, "%" PRIu64 ".%09" PRIu64,
			  value.number / second, value.number % second);
		break;
	case VALUE_TEXT:
		csv_text(stream, value.text);
		break;
	case VALUE_LIST:
		put_list(stream, value.list);
		break;
	}
}

void csv_node(struct csv_stream *stream, int node)
{
	if (node == NO_NODE)
		begin_cell(stream);
	else
		csv_plain(stream, "%d", node);
}

void csv_labels(struct csv_stream *stream, uint32_t labels)
{
	char *words = labels_describe(labels, " ");

	csv_text(stream, words);
	free(words);
}

void csv_end_line(struct csv_stream *stream)
{
	fputc('\n', stream->file);
	stream->needs_comma = false;
}
