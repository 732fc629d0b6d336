/* SPDX-License-Identifier: GPL-2.0 */
/* What to tell someone who gives a flag or a command that memnodectl lacks. */
#ifndef MEMNODE_CMD_HINTS_H
#define MEMNODE_CMD_HINTS_H

#include "cmd/command.h"

/* @word is "-x", "--name" or "--name=VALUE". Returns -1. */
int unknown_flag(const struct command *command, const char *word,
		 struct error *error);

/**
 * struct perf_flags - flags of perf that get the same answer
 * @names: the long ones, without dashes and separated by spaces
 * @ours: the long name of the flag that @advice speaks of, or NULL
 * @advice: a clause that follows "for perf's --NAME, "; NULL if there is none
 * @tool: the command of perf in which they mean this, or NULL for any other
 */
struct perf_flags {
	const char *names;
	const char *ours;
	const char *advice;
	const char *tool;
};

/*
 * Returns a new string, or NULL: the long name of @letter in *@tool. If that is
 * NULL, it is set to the first that has the letter.
 */
char *perf_letter_name(char letter, const char **tool);

/* Returns NULL if perf has no such flag. @tool may be NULL. */
const struct perf_flags *perf_flag_find(const char *name, const char *tool);

/* Returns our command and flags for perf's command @name, or NULL. */
const char *perf_command_advice(const char *name);

#endif
