// SPDX-License-Identifier: GPL-2.0
/* where: the nodes that hold a process's memory, an address or a file now. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/options.h"
#include "cmd/output.h"
#include "os/sysfs.h"
#include "output/json/json.h"
#include "output/text/text.h"
#include "source/where/where.h"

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

static int parse_request(const struct options *options,
			 struct where_request *request, struct error *error)
{
	const char *operand = options->command ? options->command[0] : NULL;

	request->scope = options->scope_given ? &options->scope : NULL;
	request->descendants = options->children;
	request->id = &options->query.file;
	request->has_address = operand && options->scope.nr_ids;
	request->path = request->has_address ? NULL : operand;

	if (!!request->scope + !!request->id->text + !!request->path != 1 ||
	    (operand && options->command[1]))
		return error_set(
			error,
			"where takes one of -p PIDS, -p PID ADDRESS, -G CGROUP, FILE and --id ID");
	if (request->descendants && (!options->scope.nr_ids || operand))
		return error_set(
			error, "--children goes with -p PIDS, and no address");
	if (request->has_address && !parse_address(operand, &request->address))
		return error_set(
			error,
			"'%s' is not an address in hexadecimal, nor a pid",
			operand);
	if (request->has_address && options->scope.nr_ids > 1)
		return error_set(
			error,
			"an address is of one process, and -p has %zu; give the pid of one",
			options->scope.nr_ids);
	return 0;
}

static int show(const struct options *options, const struct topology *topology,
		const struct residency *residency, struct error *error)
{
	struct output output = {};
	struct screen screen;
	int ret = output_open(&output, options->output, stdout, error);

	output_claim(&output);
	if (!ret && options->json) {
		json_where(output.stream, residency);
	} else if (!ret) {
		screen_init(&screen, output.stream);
		text_where(&screen, topology, residency);
	}
	return output_close(&output, error) ?: ret;
}

static int run(struct options *options)
{
	struct where_request request = {};
	struct residency residency = {};
	struct topology topology = {};
	struct error error;
	int ret;

	if (parse_request(options, &request, &error)) {
		complain("%s", error.text);
		return EXIT_USAGE;
	}
	ret = sysfs_read_topology(SYSFS_ROOT, &topology, &error) ||
	      where_find(&request, &topology, &residency, &error) ||
	      show(options, &topology, &residency, &error);
	topology_free(&topology);
	residency_free(&residency);
	return exit_status(ret, &error);
}

const struct command where_command = {
	.name = "where",
	.arguments =
		"[OPTIONS] -p PIDS [0xADDRESS] | -G CGROUP | FILE | --id ID",
	.summary =
		"which nodes hold a process's memory, an address or a file now",
	.description =
		"Count pages by the node that holds them now, and those in swap. Files and shared\n"
		"segments count whole, and once. No page is faulted in or moved.",
	.option_groups = OPTIONS_WHERE | OPTIONS_OUTPUT,
	.run = run,
};
