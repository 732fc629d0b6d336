// SPDX-License-Identifier: GPL-2.0
/* Escapes arbitrary bytes as UTF-8, and measures text in terminal columns. */
#include "util/text.h"

#include <langinfo.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "util/alloc.h"

#define ESCAPE_LENGTH 4
#define ELLIPSIS "..."

bool is_among(const char *text, const char *const *list)
{
	for (; text && list && *list; list++) {
		if (!strcmp(text, *list))
			return true;
	}
	return false;
}

size_t utf8_decode(const char *text, uint32_t *code)
{
	static const uint32_t least[] = { [2] = 0x80, 0x800, 0x10000 };
	const unsigned char *byte = (const unsigned char *)text;
	size_t length;

	*code = byte[0];
	if (byte[0] < 0x80)
		return 1;
	if (byte[0] < 0xc0 || byte[0] > 0xf4)
		return 0;

	length = 2 + (byte[0] >= 0xe0) + (byte[0] >= 0xf0);
	*code &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((byte[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (byte[i] & 0x3f);
	}
	if (*code < least[length] || *code > 0x10ffff ||
	    (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

bool is_control_character(uint32_t code)
{
	static const struct {
		uint32_t first, last;
	} ranges[] = {
		{ 0x0000, 0x001f }, /* C0 */
		{ 0x007f, 0x009f }, /* DEL and C1 */
		{ 0x061c, 0x061c }, /* a direction mark */
		{ 0x200b, 0x200f }, /* zero widths and direction marks */
		{ 0x2028, 0x202e }, /* line breaks and direction overrides */
		{ 0x2060, 0x206f }, /* invisibles and direction isolates */
		{ 0xfeff, 0xfeff }, /* the byte order mark */
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		if (code <= ranges[i].last)
			return code >= ranges[i].first;
	}
	return false;
}

static bool is_printable(uint32_t code)
{
	if (is_control_character(code))
		return false;
	return code < 0x80 || (!strcmp(nl_langinfo(CODESET), "UTF-8") &&
			       wcwidth((wchar_t)code) >= 0);
}

static bool is_plain(uint32_t code)
{
	return !is_control_character(code);
}

static char *escape(const char *raw, bool (*may_stay)(uint32_t code))
{
	char *text = xzalloc(strlen(raw) + 1, ESCAPE_LENGTH), *end = text;

	while (*raw) {
		uint32_t code;
		size_t length = utf8_decode(raw, &code);

		if (length && (!may_stay || may_stay(code))) {
			end = mempcpy(end, raw, length);
			raw += length;
		} else {
			end += snprintf(end, ESCAPE_LENGTH + 1, "\\x%02x",
					(unsigned char)*raw++);
		}
	}
	return text;
}

char *text_valid(const char *raw)
{
	return escape(raw, NULL);
}

char *text_printable(const char *raw)
{
	return escape(raw, is_printable);
}

char *text_plain(const char *raw)
{
	return escape(raw, is_plain);
}

/* Steps over one character, and returns its width. */
static size_t advance(const char **text)
{
	uint32_t code;
	size_t length = utf8_decode(*text, &code);
	int width = length > 1 ? wcwidth((wchar_t)code) : 1;

	*text += length ?: 1;
	return width < 0 ? 1 : (size_t)width;
}

size_t text_width(const char *text)
{
	size_t width = 0;

	while (*text)
		width += advance(&text);
	return width;
}

size_t text_prefix(const char *text, size_t width)
{
	const char *end = text, *next = text;
	size_t used = 0;

	while (*next) {
		used += advance(&next);
		if (used > width)
			break;
		end = next;
	}
	return (size_t)(end - text);
}

char *text_shorten(const char *text, size_t width)
{
	size_t left = text_width(text), room;
	const char *tail = text;

	if (left <= width)
		return xstrcopy(text);

	room = width > strlen(ELLIPSIS) ? width - strlen(ELLIPSIS) : 0;
	while (left > room / 3)
		left -= advance(&tail);
	return xformat("%.*s" ELLIPSIS "%s",
		       (int)text_prefix(text, room - left), text, tail);
}

static size_t printable_length(const char *text)
{
	size_t length = 0;

	while (text[length] >= ' ' && text[length] <= '~' &&
	       text[length] != '\'')
		length++;
	return length;
}

/*
 * sh has no escapes for bytes, so printf makes them. A substitution loses its last
 * newlines; but the default IFS ends with one, which is all that ${IFS#??} leaves.
 */
char *text_shell_word(const char *raw)
{
	static const char harmless[] = "0123456789,-";
	char *word = NULL;

	if (*raw && !raw[strspn(raw, harmless)])
		return xstrcopy(raw);
	while (*raw) {
		size_t length = printable_length(raw);

		if (length)
			xappend(&word, "", "'%.*s'", (int)length, raw);
		else if (*raw == '\'')
			xappend(&word, "", "\\'");
		else if (*raw == '\n')
			xappend(&word, "", "\"${IFS#??}\"");
		else
			xappend(&word, "", "\"$(printf '\\%03o')\"",
				(unsigned char)*raw);
		raw += length ?: 1;
	}
	return word ?: xstrcopy("''");
}
