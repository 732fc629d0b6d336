// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "model/keys.h"
#include "util/alloc.h"
#include "util/strings.h"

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

int key_list_parse(struct key_list *list, const char *names,
		   struct error *error)
{
	struct strings parts = {};
	int ret = 0;

	strings_split(&parts, names);
	for (size_t i = 0; !ret && i < parts.count; i++) {
		const struct key *key = key_find(parts.items[i]);

		if (key)
			key_list_add(list, key);
		else
			ret = unknown_key(parts.items[i], error);
	}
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
