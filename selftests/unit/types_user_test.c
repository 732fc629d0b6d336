// SPDX-License-Identifier: GPL-2.0
/* The types of a real program's accesses, as each compiler builds it. */
#include <err.h>
#include <fcntl.h>
#include <kselftest_harness.h>
#include <sys/inotify.h>

#include "resolve/symbols/elf_file.h"
#include "os/namespaces.h"
#include "symbols/probe.h"
#include "resolve/types/program.h"
#include "resolve/types/resolver.h"
#include "util/alloc.h"

#define NR_ACCESSES 24
#define SPLIT                                         \
	"objcopy --only-keep-debug program debug && " \
	"objcopy --strip-all --add-gnu-debuglink=debug program"

struct outcome {
	size_t right, refused, wrong; /* of the accesses that have a type */
	size_t invented; /* a type where there must be none */
	size_t by_cause[NR_TYPE_CAUSES];
	char problem[PATH_MAX + 256];
};

static void build(const char *compiler)
{
	scratch_enter();
	shell("gcc -O2 -g -shared -fPIC -o library.so " FIXTURES "/library.c");
	shell("%s -D_GNU_SOURCE -Wl,--build-id -o program " FIXTURES
	      "/accesses.c ./library.so",
	      compiler);
}

static void judge(struct outcome *outcome, const struct typing *typing,
		  const char *expected)
{
	char *answer = xformat("%s/%s", typing->type ? typing->type : "",
			       typing->field ? typing->field : "");

	outcome->by_cause[typing->cause]++;
	if (typing->problem)
		snprintf(outcome->problem, sizeof(outcome->problem), "%s",
			 typing->problem);
	if (!strcmp(answer, expected) || (!typing->type && *expected == '-')) {
		outcome->right += *expected != '-';
	} else if (typing->type) {
		printf("# %s, not %s\n", answer, expected);
		++*(*expected == '-' ? &outcome->invented : &outcome->wrong);
	} else {
		if (!typing->problem)
			printf("# %s: %s\n", expected,
			       type_causes[typing->cause].name);
		outcome->refused++;
	}
	free(answer);
}

static struct outcome judge_all(FILE *answers, pid_t pid)
{
	struct outcome outcome = {};
	struct type_resolver *resolver;
	struct observer observer;
	struct names names = {};
	char line[256], *rest;

	observer_open(&observer, 64, 1024);
	address_spaces_scan(observer.spaces, pid);
	resolver = type_resolver_new("", observer.spaces, &names.atoms);
	while (fgets(line, sizeof(line), answers)) {
		struct access access;
		struct row row;

		row_init(&row, &access, &names);
		line[strcspn(line, "\n")] = '\0';
		access.pid = pid;
		access.time = kernel_clock_now();
		access.instruction = number_value(strtoull(line, &rest, 16));
		access.address = number_value(strtoull(rest, &rest, 16));
		type_resolver_resolve(resolver, &access);
		judge(&outcome, &access.typing, rest + 1);
	}
	type_resolver_free(resolver);
	names_free(&names);
	observer_close(&observer);
	return outcome;
}

/* The program writes all of its answers at once, when it is done. */
static struct outcome run(void)
{
	struct outcome outcome;
	int input[2], output[2];
	FILE *answers;
	pid_t pid;

	if (pipe2(input, O_CLOEXEC) || pipe2(output, O_CLOEXEC))
		err(1, "pipe");
	pid = fork();
	if (!pid) {
		dup2(input[0], STDIN_FILENO);
		dup2(output[1], STDOUT_FILENO);
		execl("./program", "program", NULL);
		_exit(1);
	}
	close(output[1]);
	answers = must_exist(fdopen(output[0], "r"));
	ungetc(fgetc(answers), answers);
	outcome = judge_all(answers, pid);
	close(input[0]);
	close(input[1]);
	fclose(answers);
	waitpid(pid, NULL, 0);
	return outcome;
}

/* Four accesses must have no type. */
#define TEST_BUILD(name, compiler, may_refuse)                               \
	TEST(name)                                                           \
	{                                                                    \
		struct outcome outcome;                                      \
                                                                             \
		build(compiler);                                             \
		outcome = run();                                             \
		EXPECT_EQ(0, outcome.wrong + outcome.invented);              \
		EXPECT_GE(may_refuse, outcome.refused);                      \
		EXPECT_EQ(NR_ACCESSES - 4, outcome.right + outcome.refused); \
	}

TEST_BUILD(gcc_dwarf_4, "gcc -O2 -gdwarf-4", 0)
TEST_BUILD(gcc_dwarf_5, "gcc -O2 -gdwarf-5", 0)
/* This multiplies an index by additions, which hides the stride in two. */
TEST_BUILD(gcc_unoptimized, "gcc -O0 -g", 2)
TEST_BUILD(gcc_fixed_address, "gcc -O2 -g -fno-PIE -no-pie", 0)
TEST_BUILD(gcc_frame_pointer, "gcc -O2 -g -fno-omit-frame-pointer", 0)
TEST_BUILD(clang_dwarf_4, "clang -O2 -gdwarf-4", 0)
TEST_BUILD(clang_dwarf_5, "clang -O2 -gdwarf-5", 0)
TEST_BUILD(clang_unoptimized, "clang -O0 -g", 0)

TEST(separate_debug_file_is_opened_once)
{
	char events[64 * sizeof(struct inotify_event)];
	int watcher = inotify_init1(IN_NONBLOCK);
	ssize_t opens = 0, size;

	build("gcc -O2 -g");
	shell(SPLIT);
	/* Reads keep equal events from being merged. */
	inotify_add_watch(watcher, "debug", IN_OPEN | IN_ACCESS);
	EXPECT_EQ(NR_ACCESSES - 4, run().right);

	size = read(watcher, events, sizeof(events));
	for (ssize_t at = 0; at < size; at += sizeof(struct inotify_event)) {
		struct inotify_event event;

		memcpy(&event, events + at, sizeof(event));
		opens += event.mask == IN_OPEN;
	}
	/* One for the handle that shows it to be a regular file, on some kernels. */
	EXPECT_LE(1, opens);
	EXPECT_GE(2, opens);
}

static struct type_result first_of_section(const char *name)
{
	Dwarf *dwarf = must_exist(
		dwarf_begin(open("program", O_RDONLY), DWARF_C_READ));
	Elf *elf = dwarf_getelf(dwarf);
	static struct type_pool pool;
	GElf_Shdr header;

	must_exist(gelf_getshdr(elf_section_by_name(elf, name), &header));
	return program_global(program_new(elf, dwarf, NULL, &pool),
			      header.sh_addr);
}

TEST(got_holds_pointers)
{
	build("gcc -O2 -g");
	ASSERT_EQ(0, first_of_section(".got").cause);
	EXPECT_STREQ("void *", first_of_section(".got").place.type->name);
	EXPECT_EQ(CAUSE_UNNAMED_STATIC, first_of_section(".rodata").cause);
}

/* The library's variable must still get its type. */
#define TEST_SPOILED(name, command, cause, words)                    \
	TEST(name)                                                   \
	{                                                            \
		struct outcome outcome;                              \
                                                                     \
		build("gcc -O2 -g");                                 \
		shell(command);                                      \
		outcome = run();                                     \
		EXPECT_EQ(0, outcome.wrong + outcome.invented);      \
		EXPECT_LE(1, outcome.right);                         \
		EXPECT_LE(NR_ACCESSES / 2, outcome.by_cause[cause]); \
		EXPECT_NE(NULL, strstr(outcome.problem, words))      \
		TH_LOG("the problem is '%s'", outcome.problem);      \
	}

TEST_SPOILED(stripped, "strip program", CAUSE_NO_DEBUG_INFO,
	     "install its debug symbols")
TEST_SPOILED(wrong_build_id,
	     SPLIT " && objcopy --only-keep-debug library.so debug",
	     CAUSE_WRONG_DEBUG_FILE, "(wrong build id); install the matching")
TEST_SPOILED(truncated_debug_file, SPLIT " && truncate -s 4096 debug",
	     CAUSE_DAMAGED_DEBUG_INFO, "reinstall")
TEST_SPOILED(truncated_dwarf,
	     "objcopy --dump-section .debug_info=info program && "
	     "truncate -s 600 info && "
	     "objcopy --update-section .debug_info=info program",
	     CAUSE_DAMAGED_DEBUG_INFO, "truncated")

TEST_HARNESS_MAIN
