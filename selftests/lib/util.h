/* SPDX-License-Identifier: GPL-2.0 */
/* Helpers that fail the running test, so that their callers need not check. */
#ifndef SELFTESTS_UTIL_H
#define SELFTESTS_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif
#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

#define MIB (1024ULL * 1024)
#define NSEC_PER_SEC 1000000000ULL

/* Prints a TAP comment and aborts. */
_Noreturn void die(const char *format, ...) PRINTF_LIKE(1);
/* Prints a TAP comment. */
void note(const char *format, ...) PRINTF_LIKE(1);

/* Returns the result of a system call, unless that is negative. */
#define MUST(call) must(call, #call)
long must(long result, const char *call);

void *zalloc(size_t size);
/* Returns @array with room for one more element than its @count. */
void *grow(void *array, size_t count, size_t size);

void write_file(const char *path, const char *format, ...) PRINTF_LIKE(2);
/* The number behind the first @label in the file, which may be "". */
uint64_t read_number(const char *path, const char *label);
/* The path of a file that is installed beside this program. Free it. */
char *installed_path(const char *name);
/* Lets shell commands find the programs there. */
void add_installed_to_path(void);

/* Whether the environment variable is 1. */
bool switched_on(const char *variable);
/* Picks a size by MEMNODE_LONG. */
unsigned int scaled(unsigned int quick, unsigned int full);
uint64_t page_bytes(void);
uint64_t monotonic_ns(void);

/* For polling: "for (t = deadline(); !done() && nap_before(t);)". */
uint64_t deadline(void);
bool nap_before(uint64_t deadline_ns);

#endif
