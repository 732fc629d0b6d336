// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "cmd/command.h"
#include "cmd/perf_words.h"

const struct command *const all_commands[] = {
	&status_command,
	&stat_command,
	&watch_command,
	&where_command,
	&layout_command,
	&lines_command,
	&record_command,
	&report_command,
	&diff_command,
	&start_command,
	&stop_command,
	&export_command,
	NULL,
};

const struct command *command_find(const char *name, struct error *error)
{
	const char *ours = perf_command_advice(name);

	for (size_t i = 0; all_commands[i]; i++) {
		const struct command *command = all_commands[i];

		if (!strcmp(command->name, name) ||
		    (command->alias && !strcmp(command->alias, name)))
			return command;
	}
	if (ours)
		error_set(
			error,
			"'%s' is not a command; for perf's, use 'memnodectl %s'",
			name, ours);
	else
		error_set(error,
			  "'%s' is not a command; see 'memnodectl --help'",
			  name);
	return NULL;
}
