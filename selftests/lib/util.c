// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "util.h"

#define PATIENCE_SECONDS 60
#define NAP_MICROSECONDS 20000

static void comment(const char *format, va_list args)
{
	int error = errno;

	fputs("# ", stdout);
	errno = error;
	vprintf(format, args);
	putchar('\n');
	fflush(stdout);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	comment(format, args);
	va_end(args);
	abort();
}

void note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	comment(format, args);
	va_end(args);
}

long must(long result, const char *call)
{
	if (result < 0)
		die("%s: %m", call);
	return result;
}

void *zalloc(size_t size)
{
	void *memory = calloc(1, size ? size : 1);

	if (!memory)
		die("out of memory");
	return memory;
}

void *grow(void *array, size_t count, size_t size)
{
	/* The capacity is the next power of two. */
	if (count & (count - 1))
		return array;
	array = reallocarray(array, count ? 2 * count : 1, size);
	if (!array)
		die("out of memory");
	return array;
}

void write_file(const char *path, const char *format, ...)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	va_list args;

	va_start(args, format);
	if (fd < 0 || vdprintf(fd, format, args) < 0)
		die("cannot write %s: %m", path);
	va_end(args);
	close(fd);
}

uint64_t read_number(const char *path, const char *label)
{
	FILE *file = fopen(path, "re");
	char line[256];

	if (!file)
		die("cannot read %s: %m", path);
	while (fgets(line, sizeof(line), file)) {
		const char *found = strstr(line, label);

		if (found) {
			fclose(file);
			return strtoull(found + strlen(label), NULL, 10);
		}
	}
	die("no '%s' in %s", label, path);
}

char *installed_path(const char *name)
{
	char *program = realpath("/proc/self/exe", NULL);
	char *path;

	if (!program)
		die("cannot find this program: %m");
	MUST(asprintf(&path, "%s/%s", dirname(program), name));
	free(program);
	return path;
}

void add_installed_to_path(void)
{
	char *directory = installed_path(""), *path;

	MUST(asprintf(&path, "%s:%s", directory, getenv("PATH") ?: "/bin"));
	MUST(setenv("PATH", path, 1));
	free(path);
	free(directory);
}

bool switched_on(const char *variable)
{
	const char *value = getenv(variable);

	return value && !strcmp(value, "1");
}

unsigned int scaled(unsigned int quick, unsigned int full)
{
	return switched_on("MEMNODE_LONG") ? full : quick;
}

uint64_t page_bytes(void)
{
	return MUST(sysconf(_SC_PAGESIZE));
}

uint64_t monotonic_ns(void)
{
	struct timespec now;

	MUST(clock_gettime(CLOCK_MONOTONIC, &now));
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

uint64_t deadline(void)
{
	return monotonic_ns() + PATIENCE_SECONDS * NSEC_PER_SEC;
}

bool nap_before(uint64_t deadline_ns)
{
	usleep(NAP_MICROSECONDS);
	return monotonic_ns() < deadline_ns;
}
