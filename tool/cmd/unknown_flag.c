// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "cmd/options.h"
#include "cmd/perf_words.h"
#include "cmd/unknown_flag.h"
#include "util/alloc.h"

#define NEGATION "no-"

/* @name is a long name, or one letter. */
static bool takes(const struct command *command, const char *name)
{
	for (const struct flag *flag = all_flags; flag->name; flag++) {
		const char *alias = flag_alias(flag);

		if (!command_takes(command, flag))
			continue;
		if (!strcmp(flag->name, name) ||
		    (alias && !strcmp(alias, name)) ||
		    (flag->letter && flag->letter == name[0] && !name[1]))
			return true;
	}
	return false;
}

/* Returns a new string such as "a, b or c", or NULL, and empties @words. */
static char *either(struct strings *words)
{
	char *text = NULL;

	for (size_t i = 0; i < words->count; i++)
		xappend(&text, i + 1 < words->count ? ", " : " or ", "%s",
			words->items[i]);
	strings_free(words);
	return text;
}

/* Returns a new string, or NULL. */
static char *commands_taking(const char *name)
{
	struct strings names = {};

	for (size_t i = 0; all_commands[i]; i++) {
		if (takes(all_commands[i], name))
			strings_add(&names, xstrcopy(all_commands[i]->name));
	}
	return either(&names);
}

/* Returns a new string, or NULL. */
static char *flags_beginning(const struct command *command, const char *start)
{
	struct strings names = {};

	for (const struct flag *flag = all_flags; flag->name; flag++) {
		const char *both[] = { flag->name, flag_alias(flag) };

		for (size_t i = 0; i < ARRAY_SIZE(both) && both[i]; i++) {
			if (command_takes(command, flag) &&
			    !strncmp(both[i], start, strlen(start)))
				strings_add(&names, xformat("--%s", both[i]));
		}
	}
	return either(&names);
}

static void add_perf_advice(char **text, const struct command *command,
			    const char *name, const struct perf_flags *perf)
{
	char *others;

	if (!perf->advice) {
		xappend(text, "; ", "memnodectl has nothing like perf's --%s",
			name);
		return;
	}
	xappend(text, "; ", "for perf's --%s, %s", name, perf->advice);
	if (!perf->ours || takes(command, perf->ours))
		return;
	others = commands_taking(perf->ours);
	xappend(text, ", ", "with %s", others);
	free(others);
}

static void add_perf_letter(char **text, const struct command *command,
			    char letter, const char *tool)
{
	char *name = perf_letter_name(letter, &tool);

	if (name)
		add_perf_advice(text, command, name,
				perf_flag_find(name, tool));
	free(name);
}

/* Returns a new string, or NULL. The letter may be both perf's and ours. */
static char *explain_letter(const struct command *command, const char *letter)
{
	const char *tool = perf_tool_like(command->name);
	char *others = commands_taking(letter), *text = NULL;

	if (tool)
		add_perf_letter(&text, command, letter[0], tool);
	if (others)
		xappend(&text, "; ", "memnodectl's -%s goes with %s", letter,
			others);
	if (!text)
		add_perf_letter(&text, command, letter[0], NULL);
	free(others);
	return text;
}

/* Returns a new string, or NULL. */
static char *explain_name(const struct command *command, const char *name)
{
	static const struct perf_flags nothing;
	const char *tool = perf_tool_like(command->name);
	const struct perf_flags *perf = perf_flag_find(name, tool);
	char *others = name[0] && name[1] ? commands_taking(name) : NULL;
	char *longer = flags_beginning(command, name), *text = NULL;

	/* perf lets any switch be negated. */
	if (!perf && !strncmp(name, NEGATION, strlen(NEGATION)) &&
	    perf_flag_find(name + strlen(NEGATION), tool))
		perf = &nothing;

	if (others && !(perf && perf->tool))
		text = xformat("it goes with %s", others);
	else if (perf)
		add_perf_advice(&text, command, name, perf);
	else if (longer)
		text = xformat("it could be short for %s", longer);
	free(others);
	free(longer);
	return text;
}

int unknown_flag(const struct command *command, const char *word,
		 struct error *error)
{
	bool is_long = word[1] == '-' && word[2] && word[2] != '=';
	char *flag =
		must_exist(strndup(word, is_long ? strcspn(word, "=") : 2));
	char *remedy = is_long ? explain_name(command, flag + 2) :
				 explain_letter(command, flag + 1);

	if (!remedy)
		remedy = xformat("see 'memnodectl %s --help'", command->name);
	error_set(error, "%s has no option %.64s; %s", command->name, flag,
		  remedy);
	free(remedy);
	free(flag);
	return -1;
}
