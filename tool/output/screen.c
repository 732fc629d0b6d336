// SPDX-License-Identifier: GPL-2.0
/* Writes styled text, and wraps it to the screen's width. */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "output/screen.h"
#include "util/alloc.h"
#include "util/parse.h"
#include "util/text.h"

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

	*screen = (struct screen){
		.stream = stream,
		.width = width < MIN_WIDTH ? MIN_WIDTH : width,
		.styled = isatty(fileno(stream)) && term &&
			  strcmp(term, "dumb") != 0 &&
			  !(no_color && no_color[0]),
	};
}

void screen_bold(const struct screen *screen, bool on)
{
	if (screen->document)
		screen->document->bold = on;
	else if (screen->styled)
		fputs(on ? "\033[1m" : "\033[0m", screen->stream);
}

void screen_heat(const struct screen *screen, enum heat heat)
{
	static const char *const colours[] = {
		[HEAT_NONE] = "\033[0m",
		[HEAT_LOW] = "\033[32m",
		[HEAT_MEDIUM] = "\033[33m",
		[HEAT_HIGH] = "\033[31m",
	};

	if (screen->styled)
		fputs(colours[heat], screen->stream);
}

/* Takes over @text. */
static void document_add(struct document *document, char *text)
{
	*array_push(document->spans, document->nr_spans) = (struct text_span){
		.line = document->nr_lines,
		.column = document->column,
		.bold = document->bold,
		.text = text,
	};
	document->column += text_width(text);
}

void document_free(struct document *document)
{
	for (size_t i = 0; i < document->nr_spans; i++)
		free(document->spans[i].text);
	free(document->spans);
	*document = (struct document){};
}

void screen_printf(const struct screen *screen, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (screen->document)
		document_add(screen->document, xvformat(format, args));
	else
		vfprintf(screen->stream, format, args);
	va_end(args);
}

void screen_pad(const struct screen *screen, size_t columns)
{
	screen_printf(screen, "%*s", (int)columns, "");
}

void screen_newline(const struct screen *screen)
{
	if (!screen->document) {
		fputc('\n', screen->stream);
	} else if (screen->document->nr_spans) {
		screen->document->nr_lines++;
		screen->document->column = 0;
	}
}

/* How many bytes go on a line: up to a space, unless one word fills it. */
static size_t line_length(const char *text, size_t room)
{
	size_t fits = text_prefix(text, room), length = fits;

	if (!text[fits])
		return fits;
	while (length && text[length] != ' ')
		length--;
	return length ?: fits;
}

static size_t limit_indent(const struct screen *screen, size_t indent)
{
	return indent + MIN_ROOM > screen->width ? SUBINDENT : indent;
}

static void start_line(const struct screen *screen, size_t indent)
{
	screen_newline(screen);
	screen_pad(screen, indent);
}

static void wrap(const struct screen *screen, size_t column, size_t hang,
		 const char *text)
{
	while (*text) {
		size_t length = line_length(text, screen->width - column);

		screen_printf(screen, "%.*s", (int)length, text);
		text += length + strspn(text + length, " ");
		column = limit_indent(screen, hang);
		if (*text)
			start_line(screen, column);
	}
	screen_newline(screen);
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

void screen_title(const struct screen *screen, const char *raw)
{
	char *title = text_printable(raw);

	screen_bold(screen, true);
	screen_printf(screen, "%s", title);
	screen_bold(screen, false);
	screen_newline(screen);
	free(title);
}

void screen_section(const struct screen *screen, const char *raw)
{
	screen_newline(screen);
	screen_title(screen, raw);
}
