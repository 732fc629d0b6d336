// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"

static char *read_and_close(FILE *file)
{
	char *text = NULL;
	size_t size = 0;
	ssize_t length = getdelim(&text, &size, '\0', file);
	int code = ferror(file) ? errno : 0;

	fclose(file);
	if (code || length <= 0) {
		free(text);
		errno = code;
		return code ? NULL : xstrcopy("");
	}
	if (text[length - 1] == '\n')
		text[length - 1] = '\0';
	return text;
}

char *file_read(const char *path_format, ...)
{
	va_list args;
	FILE *file;
	char *path;

	va_start(args, path_format);
	path = xvformat(path_format, args);
	va_end(args);

	file = fopen(path, "re");
	free(path);
	return file ? read_and_close(file) : NULL;
}

bool file_field(const char *text, const char *label, uint64_t *number)
{
	text = strstr(text, label);
	if (!text)
		return false;

	text += strlen(label);
	text += strspn(text, " \t");
	return parse_digits(&text, UINT64_MAX, number);
}
