// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/options.h"
#include "cmd/output.h"
#include "source/scope.h"
#include "source/where/census.h"
#include "source/where/page_cache.h"
#include "os/sysfs.h"
#include "util/alloc.h"
#include "util/parse.h"
#include "output/json/json.h"
#include "output/text/text.h"

/* The command line, beyond its scope. */
struct question {
	struct scope *scope;
	const char *path;
	const struct file_filter *id;
	bool has_address;
	uint64_t address;
};

static bool parse_address(const char *text, uint64_t *address)
{
	if (!strncasecmp(text, "0x", 2))
		text += 2;
	if (!*text || text[strspn(text, "0123456789abcdefABCDEF")])
		return false;
	errno = 0;
	*address = strtoull(text, NULL, 16);
	return !errno;
}

static int parse_question(struct options *options, struct question *question,
			  struct error *error)
{
	const char *operand = options->command ? options->command[0] : NULL;

	question->scope = options->scope_given ? &options->scope : NULL;
	question->id = &options->query.file;
	question->has_address = operand && options->scope.nr_ids;
	question->path = question->has_address ? NULL : operand;

	if (!!question->scope + !!question->id->text + !!question->path != 1 ||
	    (operand && options->command[1]))
		return error_set(
			error,
			"where takes one of -p PIDS, -p PID ADDRESS, -G CGROUP, FILE and --id ID");
	if (question->has_address &&
	    !parse_address(operand, &question->address))
		return error_set(
			error,
			"'%s' is not an address in hexadecimal, nor a pid",
			operand);
	if (question->has_address && options->scope.nr_ids > 1)
		return error_set(
			error,
			"an address is of one process, and -p has %zu; give the pid of one",
			options->scope.nr_ids);
	return 0;
}

static int survey_file(const struct question *question, struct census *census,
		       struct error *error)
{
	struct placement *placement = census->placement;
	struct holding *holding = array_push(placement->holdings,
					     placement->nr_holdings);
	const struct file_filter *id = question->id;

	holding->kind = HOLDING_FILE;
	placement->target = xformat("file %s", question->path ?: id->text);
	if (question->path) {
		holding->name = xstrcopy(question->path);
		return page_cache_of_path(census->module, question->path,
					  holding, error);
	}
	if (page_cache_of_inode(census->module, id->device_number, id->inode,
				holding, error))
		return -1;
	if (!id->generation.type ||
	    holding->file.generation == id->generation.number)
		return 0;
	return error_set(error,
			 "inode %" PRIu64 " has generation %" PRIu32
			 ", not %" PRIu64 ": it is another file now",
			 id->inode, holding->file.generation,
			 id->generation.number);
}

static int survey_cgroup(const struct scope *scope, struct census *census,
			 struct error *error)
{
	char *directory = cgroup_find_directory(scope->cgroup, error);
	int ret = directory ? census_cgroup(census, directory, error) : -1;

	free(directory);
	return ret;
}

/* The second of two may have been meant as an address. */
static int check_processes(struct scope *scope, struct error *error)
{
	struct scope first = *scope;
	struct error cause;

	first.nr_ids = 1;
	if (scope_resolve(&first, error))
		return -1;
	if (!scope_resolve(scope, &cause))
		return 0;
	return error_set(error, "%s%s", cause.text,
			 scope->nr_ids == 2 ? "; an address needs 0x" : "");
}

static int survey(const struct question *question, struct census *census,
		  struct error *error)
{
	struct scope *scope = question->scope;
	int ret;

	if (!scope)
		return survey_file(question, census, error);

	census->placement->target = scope_describe(scope, NULL);
	census->of_many = scope->nr_ids != 1;
	if (scope->kind == SCOPE_CGROUP)
		return survey_cgroup(scope, census, error);
	if (question->has_address)
		return census_address(census, scope->ids[0], question->address,
				      error);

	ret = census->of_many ? check_processes(scope, error) : 0;
	for (size_t i = 0; !ret && i < scope->nr_ids; i++)
		ret = census_process(census, scope->ids[i], error);
	return ret;
}

static int show(const struct options *options, const struct census *census,
		struct error *error)
{
	struct output output = {};
	struct screen screen;
	int ret = output_open(&output, options->output, stdout, error);

	output_claim(&output);
	if (!ret && options->json) {
		json_where(output.stream, census->placement);
	} else if (!ret) {
		screen_init(&screen, output.stream);
		text_where(&screen, census->topology, census->placement);
	}
	return output_close(&output, error) ?: ret;
}

static int answer(const struct options *options,
		  const struct question *question, struct error *error)
{
	struct placement placement = { .page_size = (uint64_t)getpagesize() };
	struct topology topology = {};
	struct module module = {};
	struct census census = { &module, &topology, .placement = &placement };
	int ret = 0;

	if (sysfs_read_topology(SYSFS_ROOT, &topology, error) ||
	    module_open(&module, error) || survey(question, &census, error) ||
	    show(options, &census, error))
		ret = -1;
	census_free(&census);
	module_close(&module);
	topology_free(&topology);
	placement_free(&placement);
	return ret;
}

static int run(struct options *options)
{
	struct question question = {};
	struct error error = {};
	int status = EXIT_SUCCESS;

	if (parse_question(options, &question, &error))
		status = EXIT_USAGE;
	else if (answer(options, &question, &error))
		status = EXIT_FAILURE;
	if (status)
		complain("%s", error.text);
	return status;
}

const struct command where_command = {
	.name = "where",
	.arguments =
		"[OPTIONS] -p PIDS [0xADDRESS] | -G CGROUP | FILE | --id ID",
	.summary =
		"which nodes hold a process's memory, an address or a file now",
	.description =
		"Count pages by the node that holds them now. Files and shared segments count\n"
		"whole, and once. No page is faulted in or moved.",
	.option_groups = OPTIONS_WHERE | OPTIONS_OUTPUT,
	.run = run,
};
