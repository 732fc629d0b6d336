// SPDX-License-Identifier: GPL-2.0
/* Picks the command, parses its options and runs it. */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/options.h"

/* Else a socket could take the place of a closed one, and get the report. */
static void occupy_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY | O_CLOEXEC);
	}
}

static int finish_printing(void)
{
	if (!fflush(stdout) && !ferror(stdout))
		return EXIT_SUCCESS;
	complain("cannot write to standard output: %s", strerror(errno));
	return EXIT_FAILURE;
}

static const struct command *find_command(const char *name)
{
	struct error error;
	const struct command *command = command_find(name, &error);

	if (!command)
		complain("%s", error.text);
	return command;
}

static int help(const char *name)
{
	const struct command *command = name ? find_command(name) : NULL;

	if (name && !command)
		return EXIT_USAGE;
	if (command)
		help_command(stdout, command);
	else
		help_overview(stdout);
	return finish_printing();
}

static int run(const struct command *command, int argc, char **argv)
{
	struct options options = {};
	struct error error;
	int status;

	if (options_parse(&options, command, argc, argv, &error)) {
		complain("%s", error.text);
		status = EXIT_USAGE;
	} else if (options.help) {
		status = help(command->name);
	} else {
		status = command->run(&options);
	}
	options_free(&options);
	return status;
}

int main(int argc, char **argv)
{
	const struct command *command;

	occupy_standard_descriptors();
	setlocale(LC_CTYPE, "");

	if (argc < 2)
		return run(&status_command, argc, argv);
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") ||
	    !strcmp(argv[1], "help"))
		return help(argv[2]);
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
		puts("memnodectl " MEMNODE_VERSION);
		return finish_printing();
	}

	command = find_command(argv[1]);
	return command ? run(command, argc - 1, argv + 1) : EXIT_USAGE;
}
