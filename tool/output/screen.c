// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/parse.h"
#include "util/text.h"
#include "output/screen.h"

#define DEFAULT_WIDTH 80
#define MIN_WIDTH 20
#define MIN_ROOM 16

static size_t find_width(int fd)
{
	const char *columns = getenv("COLUMNS");
	struct winsize size;
	uint64_t width;

	if (columns && parse_number(columns, UINT16_MAX, &width) && width)
		return width;
	if (!ioctl(fd, TIOCGWINSZ, &size) && size.ws_col)
		return size.ws_col;
	return DEFAULT_WIDTH;
}

void screen_init(struct screen *screen, FILE *stream)
{
	const char *term = getenv("TERM"), *no_color = getenv("NO_COLOR");
	size_t width = find_width(fileno(stream));

	screen->stream = stream;
	screen->width = width < MIN_WIDTH ? MIN_WIDTH : width;
	screen->can_bold = isatty(fileno(stream)) && term &&
			   strcmp(term, "dumb") != 0 &&
			   !(no_color && no_color[0]);
}

void screen_bold(const struct screen *screen, bool on)
{
	if (screen->can_bold)
		fputs(on ? "\033[1m" : "\033[0m", screen->stream);
}

enum heat heat_of(uint64_t part, uint64_t whole)
{
	if (!part)
		return HEAT_NONE;
	if (part >= whole / 5)
		return HEAT_HIGH;
	return part >= whole / 20 ? HEAT_MEDIUM : HEAT_LOW;
}

void screen_heat(const struct screen *screen, enum heat heat)
{
	static const char *const colours[] = {
		[HEAT_NONE] = "\033[0m",
		[HEAT_LOW] = "\033[32m",
		[HEAT_MEDIUM] = "\033[33m",
		[HEAT_HIGH] = "\033[31m",
	};

	if (screen->can_bold)
		fputs(colours[heat], screen->stream);
}

void screen_pad(const struct screen *screen, size_t columns)
{
	fprintf(screen->stream, "%*s", (int)columns, "");
}

/* How many bytes go on a line: up to a space, unless one word fills it. */
static size_t line_length(const char *text, size_t room)
{
	size_t fits = text_prefix(text, room), length = fits;

	if (!text[fits])
		return fits;
	while (length && text[length] != ' ')
		length--;
	return length ? length : fits;
}

static size_t limit_indent(const struct screen *screen, size_t indent)
{
	return indent + MIN_ROOM > screen->width ? SUBINDENT : indent;
}

static void start_line(const struct screen *screen, size_t indent)
{
	fputc('\n', screen->stream);
	screen_pad(screen, indent);
}

static void wrap(const struct screen *screen, size_t column, size_t hang,
		 const char *text)
{
	while (*text) {
		size_t length = line_length(text, screen->width - column);

		fwrite(text, 1, length, screen->stream);
		text += length + strspn(text + length, " ");
		column = limit_indent(screen, hang);
		if (*text)
			start_line(screen, column);
	}
	fputc('\n', screen->stream);
}

void screen_finish_line(const struct screen *screen, size_t used, size_t indent,
			const char *raw)
{
	char *text = text_printable(raw);

	if (limit_indent(screen, indent) == indent ||
	    indent + text_width(text) <= screen->width) {
		screen_pad(screen, indent - used);
	} else {
		indent = SUBINDENT;
		start_line(screen, indent);
	}
	wrap(screen, indent, indent, text);
	free(text);
}

void screen_paragraph(const struct screen *screen, size_t indent, size_t hang,
		      const char *format, ...)
{
	va_list args;
	char *raw, *text;

	va_start(args, format);
	raw = xvformat(format, args);
	va_end(args);
	text = text_printable(raw);

	indent = limit_indent(screen, indent);
	screen_pad(screen, indent);
	wrap(screen, indent, hang, text);
	free(text);
	free(raw);
}

void screen_title(const struct screen *screen, const char *title)
{
	screen_bold(screen, true);
	fputs(title, screen->stream);
	screen_bold(screen, false);
	fputc('\n', screen->stream);
}
