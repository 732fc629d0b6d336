// SPDX-License-Identifier: GPL-2.0
/* Formats error messages, and prints them safely. */
#include "util/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

int error_set(struct error *error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(error->text, sizeof(error->text), format, args);
	va_end(args);
	return -1;
}

static const char *explain(int code)
{
	if (code == EMFILE)
		return "too few file descriptors; raise the limit with 'ulimit -n'";
	if (code == ENFILE)
		return "the system is out of file descriptors; raise the sysctl fs.file-max";
	return strerror(code);
}

int error_system(struct error *error, int code, const char *format, ...)
{
	va_list args;
	char *action;

	va_start(args, format);
	action = xvformat(format, args);
	va_end(args);

	error_set(error, "%s: %s", action, explain(code));
	free(action);
	return -1;
}

void complain(const char *format, ...)
{
	char *raw, *line;
	va_list args;

	va_start(args, format);
	raw = xvformat(format, args);
	va_end(args);

	line = text_printable(raw);
	fprintf(stderr, "memnodectl: %s\n", line);
	fflush(stderr);
	free(line);
	free(raw);
}
