// SPDX-License-Identifier: GPL-2.0
/* Picks the command, parses its options and runs it. */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/options.h"

/* Else a socket could get the number of a closed one, and so the report. */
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

/* Without a @command, the overview. */
static int help(const struct command *command)
{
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
		status = help(command);
	} else {
		status = command->run(&options);
	}
	options_free(&options);
	return status;
}

int main(int argc, char **argv)
{
	const struct command *command;
	struct error error;
	bool wants_help;

	occupy_standard_descriptors();
	setlocale(LC_CTYPE, "");

	if (argc < 2)
		return run(&status_command, argc, argv);
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
		puts("memnodectl " MEMNODE_VERSION);
		return finish_printing();
	}
	wants_help = !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") ||
		     !strcmp(argv[1], "help");
	if (wants_help && argc == 2)
		return help(NULL);

	command = command_find(argv[wants_help ? 2 : 1], &error);
	if (!command) {
		complain("%s", error.text);
		return EXIT_USAGE;
	}
	return wants_help ? help(command) : run(command, argc - 1, argv + 1);
}
