// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "model/keys.h"
#include "util/alloc.h"
#include "util/strings.h"

/* perf's sort keys. Those that are only near one of ours are pointed to it. */
static const struct perf_key {
	const char *name, *ours;
	bool accepted;
} perf_keys[] = {
	{ "comm", "process", true },	   { "pid", "process", true },
	{ "tgid", "process", true },	   { "tid", "thread", true },
	{ "sym", "symbol", true },	   { "callsite", "site", false },
	{ "dcacheline", "line", false },   { "dso_daddr", "mapping", false },
	{ "iaddr", "symbol", false },	   { "mem", "level", false },
	{ "phys_daddr", "page", false },   { "srcfile", "user_site", false },
	{ "srcline", "user_site", false }, { "symbol_daddr", "field", false },
	{ "tlb", "dtlb", false },	   { "typeoff", "field", false },
};

const struct key *key_find(const char *name)
{
	for (const struct key *key = all_keys; key->name; key++) {
		if (!strcmp(key->name, name))
			return key;
	}
	return NULL;
}

bool key_list_has(const struct key_list *list, const struct key *key)
{
	for (size_t i = 0; i < list->nr_keys; i++) {
		if (list->keys[i] == key)
			return true;
	}
	return false;
}

void key_list_add(struct key_list *list, const struct key *key)
{
	if (key_list_has(list, key))
		return;

	list->keys[list->nr_keys++] = key;
	list->needs |= key->needs;
	for (const struct field *field = key->fields; field->name; field++)
		list->fields[list->nr_fields++] = field;
}

static int unknown_key(const char *name, struct error *error)
{
	char *valid = NULL;

	for (const struct key *key = all_keys; key->name; key++)
		xappend(&valid, ", ", "%s", key->name);
	error_set(error, "unknown key '%.64s'; the keys are %s", name, valid);
	free(valid);
	return -1;
}

static const struct perf_key *perf_key_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(perf_keys); i++) {
		if (!strcmp(perf_keys[i].name, name))
			return &perf_keys[i];
	}
	return NULL;
}

/* Returns a new string: in lower case, without blanks, and with "_" for "-". */
static char *normalize(const char *word)
{
	char *name = xstrcopy(word), *end = name;

	for (; *word; word++) {
		/* Not tolower(): in a Turkish locale it leaves "I" alone. */
		if (*word >= 'A' && *word <= 'Z')
			*end++ = (char)(*word - 'A' + 'a');
		else if (*word == '-')
			*end++ = '_';
		else if (*word != ' ')
			*end++ = *word;
	}
	*end = '\0';
	return name;
}

static int add_word(struct key_list *list, const char *word,
		    struct error *error)
{
	char *name = normalize(word);
	const struct perf_key *perf = perf_key_find(name);
	const struct key *key = key_find(perf && perf->accepted ? perf->ours :
								  name);

	free(name);
	if (key) {
		key_list_add(list, key);
		return 0;
	}
	if (perf)
		return error_set(
			error,
			"unknown key '%.64s'; the nearest to perf's is %s",
			word, perf->ours);
	return unknown_key(word, error);
}

int key_list_parse(struct key_list *list, const char *names,
		   struct error *error)
{
	struct strings parts = {};
	int ret = 0;

	strings_split(&parts, names);
	for (size_t i = 0; !ret && i < parts.count; i++)
		ret = add_word(list, parts.items[i], error);
	strings_free(&parts);
	return ret;
}

void key_list_add_recorded(struct key_list *list, uint32_t recorded)
{
	recorded |= MEMNODE_KEY_CACHE;
	if (recorded & MEMNODE_KEY_STACK)
		recorded |= MEMNODE_KEY_SITE;
	if (recorded & MEMNODE_KEY_FREE_STACK)
		recorded |= MEMNODE_KEY_FREE_SITE;

	for (const struct key *key = all_keys; key->name; key++) {
		if ((key->trackers & TRACK_ALLOC) && !(key->needs & ~recorded))
			key_list_add(list, key);
	}
}

char *recorded_key_names(uint32_t recorded)
{
	char *names = NULL;

	for (const struct key *key = all_keys; key->name; key++) {
		if ((key->trackers & TRACK_ALLOC) && (key->needs & recorded))
			xappend(&names, ",", "%s", key->name);
	}
	return names ? names : xstrcopy("");
}
