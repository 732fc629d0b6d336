// SPDX-License-Identifier: GPL-2.0
/* No file of -o is lost to a run that fails. */
#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "capture/tape.h"
#include "cmd/output.h"
#include "tool/harness.h"

static struct error error;

/* Which also enters the scratch directory. */
static void record(struct machine *m, const char *file)
{
	struct tape tape;

	tape_start(&tape, m, file);
	tape_interval(&tape);
	tape_finish(&tape);
}

static void put(const char *file, const char *text)
{
	write_bytes(file, text, strlen(text));
}

static const char *text_of(const char *file)
{
	static char text[64];
	struct buffer bytes = read_bytes(file);

	snprintf(text, sizeof(text), "%.*s", (int)bytes.size, bytes.bytes);
	free(bytes.bytes);
	return text;
}

static size_t count_files(void)
{
	glob_t files;
	size_t count;

	glob("*", GLOB_PERIOD, NULL, &files);
	count = files.gl_pathc;
	globfree(&files);
	return count;
}

static int write_whole(struct output *output, const char *text)
{
	output_claim(output);
	fputs(text, output->stream);
	return output_flush(output, &error);
}

/* As if the disk had room for only a part of the text. */
static int write_part(struct output *output, const char *text)
{
	struct rlimit before;
	int ret;

	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &before);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 2, before.rlim_max });
	ret = write_whole(output, text);
	setrlimit(RLIMIT_FSIZE, &before);
	return ret;
}

static const char *const names[] = { "plain", "symbolic", "hard" };

static void make_files(struct __test_metadata *_metadata, struct machine *m)
{
	record(m, "capture");
	put("plain", "the old report");
	put("target", "the old report");
	put("twin", "the old report");
	ASSERT_EQ(0, chmod("plain", 0640));
	/* The cases share a directory. */
	unlink("symbolic");
	unlink("hard");
	ASSERT_EQ(0, symlink("target", "symbolic"));
	ASSERT_EQ(0, link("twin", "hard"));
}

CASE(a_report_that_is_cut_short_changes_nothing)
{
	struct output output = {};
	size_t count;

	make_files(_metadata, m);
	count = count_files();
	for (size_t i = 0; i <= ARRAY_SIZE(names); i++) {
		output = (struct output){};
		ASSERT_EQ(0, output_open(&output,
					 i < ARRAY_SIZE(names) ? names[i] :
								 "absent",
					 NULL, &error));
		EXPECT_EQ(-1, write_part(&output, "new"));
		output_close(&output, &error);
	}
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		EXPECT_STREQ("the old report", text_of(names[i]));
	EXPECT_EQ(count, count_files());
}

CASE(a_whole_report_takes_the_place_and_more_can_follow)
{
	struct stat file;

	make_files(_metadata, m);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct output output = {};

		ASSERT_EQ(0, output_open(&output, names[i], NULL, &error));
		EXPECT_STREQ("the old report", text_of(names[i]));
		EXPECT_EQ(0, write_whole(&output, "one"));
		EXPECT_STREQ("one", text_of(names[i]));
		EXPECT_EQ(0, write_whole(&output, " two"));
		EXPECT_EQ(0, output_close(&output, &error));
	}
	EXPECT_STREQ("one two", text_of("plain"));
	EXPECT_STREQ("one two", text_of("target"));
	EXPECT_STREQ("one two", text_of("twin"));
	ASSERT_EQ(0, stat("plain", &file));
	EXPECT_EQ(0640, file.st_mode & ALLPERMS);
}

static int try_capture(int (*write)(struct output *output, const char *text),
		       const char *text)
{
	struct output output = {};
	int ret = output_open_capture(&output, "data", &error) ?:
			  write(&output, text);

	output_close(&output, &error);
	return ret;
}

static int write_header(struct output *output, const char *text)
{
	fputs(text, output->stream);
	return output_flush(output, &error);
}

CASE(captures_rotate_only_for_one_that_is_claimed_and_written)
{
	record(m, "capture");
	EXPECT_EQ(0, try_capture(write_whole, "first"));
	EXPECT_EQ(0, try_capture(write_whole, "second"));
	EXPECT_EQ(0, try_capture(write_header, "third"));
	EXPECT_EQ(-1, try_capture(write_part, "fourth"));
	EXPECT_STREQ("second", text_of("data"));
	EXPECT_STREQ("first", text_of("data.old"));

	put("data", "");
	EXPECT_EQ(0, try_capture(write_whole, "fifth"));
	EXPECT_STREQ("first", text_of("data.old"));

	ASSERT_EQ(0, unlink("data.old") || mkdir("data.old", 0700));
	EXPECT_EQ(-1, try_capture(write_header, "sixth"));
	EXPECT_STREQ("cannot keep data as data.old: Is a directory",
		     error.text);
	rmdir("data.old");
}

CASE(no_report_overwrites_a_capture)
{
	record(m, "first");
	record(m, "second");
	EXPECT_REFUSAL(1, "report -i first -o second", "overwrite the capture");
	EXPECT_REFUSAL(1, "diff first first -o second",
		       "overwrite the capture");
	RUN("report -i second");
}

TEST_HARNESS_MAIN
