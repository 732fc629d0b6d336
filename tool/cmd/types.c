// SPDX-License-Identifier: GPL-2.0
/* layout and lines are stat by type and field, with another view of the rows. */
#include <unistd.h>

#include "cmd/replay.h"
#include "cmd/session.h"
#include "os/sysfs.h"

#define TEXT_LINES 10
#define MEASURE_TITLE "How to sample"
#define STAT_ONLY_FLAGS "pages", "slab", "by", "columns"

static int run_by_field(struct options *options, size_t text_rows,
			int (*measure)(struct session *session))
{
	struct query *query = &options->query;

	query->trackers = TRACK_ACCESS;
	options->trackers_given = true;
	key_list_add(&query->by, key_find("type"));
	key_list_add(&query->by, key_find("field"));
	if (options->input)
		return replay_run(options, text_rows);
	return session_run(options, text_rows, measure);
}

static const char *kernel_types_remark(void)
{
	return access(SYSFS_ROOT "/kernel/btf/vmlinux", F_OK) ?
		       " (this kernel lacks CONFIG_DEBUG_INFO_BTF)" :
		       "";
}

static int measure_layout(struct session *session)
{
	if (stat_measure(session))
		return -1;
	if (session->facts.layout_type)
		return 0;
	return error_set(
		&session->error,
		"no sampled program nor the kernel's BTF has one struct or union '%s'%s; 'memnodectl stat --access --by type' lists the sampled types",
		session->options->operand, kernel_types_remark());
}

static int run_layout(struct options *options)
{
	options->query.layout = options->operand;
	return run_by_field(options, ALL_ROWS, measure_layout);
}

static int run_lines(struct options *options)
{
	options->query.lines = true;
	return run_by_field(options, TEXT_LINES, stat_measure);
}

const struct command layout_command = {
	.name = "layout",
	.arguments = "TYPE [OPTIONS] [-- COMMAND [ARGUMENT...]]",
	.summary = "a struct's members, with their reads and writes by node",
	.description =
		"Sample accesses as stat does, then lay out the struct or union TYPE, such as\n"
		"'struct dentry' or 'dentry', with the samples of each member.",
	.option_groups = SESSION_OPTIONS | OPTIONS_INPUT,
	.measure_title = MEASURE_TITLE,
	.operand = "TYPE",
	.refused_flags = (const char *const[]){ STAT_ONLY_FLAGS, "top", NULL },
	.run = run_layout,
};

const struct command lines_command = {
	.name = "lines",
	.arguments = "[OPTIONS] [-- COMMAND [ARGUMENT...]]",
	.summary = "the cache lines that nodes fight over, by field and code",
	.description =
		"Sample accesses as stat does, then rank the cache lines that one node writes\n"
		"and another uses, each labelled as true or false sharing.",
	.option_groups = SESSION_OPTIONS | OPTIONS_INPUT,
	.measure_title = MEASURE_TITLE,
	/* The home node is a party too, so local accesses must stay. */
	.refused_flags = (const char *const[]){ STAT_ONLY_FLAGS, "remote",
						"cross-node", NULL },
	.run = run_lines,
};
