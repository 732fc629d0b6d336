// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "source/capture/dictionary.h"
#include "source/capture/limits.h"
#include "util/alloc.h"

/* For a name's place in the tables and the heap. */
#define NAME_OVERHEAD 64
/* A byte that is not UTF-8 is spelt with this many. */
#define ESCAPE_BYTES 4

/* Views walk a type by recursion, so these bound their time and stack. */
struct measured_type {
	struct type type;
	uint32_t nesting;
	uint64_t parts;
};

static const void *blank_of(struct names *names, enum record_kind kind)
{
	static const struct region no_region;
	static const struct code no_code;

	switch (kind) {
	case RECORD_ORIGIN:
		return names_origin(names, 0);
	case RECORD_STACK:
		return names_frame(names, 0);
	case RECORD_OWNER:
		return names_owner(names, 0);
	case RECORD_CGROUP:
		return names_cgroup(names, 0);
	case RECORD_USER_SITE:
		return names_user_site(names, 0);
	case RECORD_CACHE:
		return names_cache(names, 0);
	case RECORD_CODE:
		return &no_code;
	case RECORD_REGION:
		return &no_region;
	default:
		return NULL;
	}
}

static void *look_up(const struct dictionary *dictionary, enum record_kind kind,
		     uint64_t number)
{
	if (!number || number > dictionary->kinds[kind].count)
		return NULL;
	return dictionary->kinds[kind].items[number - 1];
}

static void clear_slot(struct names *names, const struct slot *slot,
		       void *object)
{
	void *member = (char *)object + slot->offset;

	if (slot->kind == SLOT_NODE)
		*(int *)member = NO_NODE;
	else if (slot->kind == SLOT_NAME)
		*(const void **)member = blank_of(names, slot->target);
	else
		memset(member, 0, slot->size);
}

static unsigned int find_term(const struct terms *terms, const char *word)
{
	for (unsigned int i = 0; i < terms->count; i++) {
		if (terms->word(i) && !strcmp(terms->word(i), word))
			return i;
	}
	return terms->stranger;
}

static bool fill_slot(const struct dictionary *dictionary,
		      const struct slot *slot, void *object, uint64_t number)
{
	void *member = (char *)object + slot->offset, *name;

	switch (slot->kind) {
	case SLOT_INTEGER:
		return slot_store(slot, object, number);
	case SLOT_NODE:
		return number < MAX_NODES && slot_store(slot, object, number);
	case SLOT_VALUE:
		*(struct value *)member = (struct value){ .type = slot->type,
							  .number = number };
		return true;
	case SLOT_TERM:
		name = look_up(dictionary, RECORD_STRING, number);
		return name &&
		       slot_store(slot, object, find_term(slot->terms, name));
	case SLOT_NAME:
		name = look_up(dictionary, slot->target, number);
		*(void **)member = name;
		return name;
	default:
		return false;
	}
}

bool dictionary_decode(struct dictionary *dictionary, enum record_kind kind,
		       struct span fields, void *object)
{
	const struct schema *schema = &schemas[kind];
	struct wire_field field;

	for (size_t tag = 0; tag < schema->nr_slots; tag++)
		clear_slot(dictionary->names, &schema->slots[tag], object);

	while (fields.size) {
		if (!wire_take_field(&fields, &field))
			return false;
		if (field.tag >= schema->nr_slots ||
		    schema->slots[field.tag].kind == SLOT_UNUSED)
			continue;
		if (field.type != WIRE_NUMBER ||
		    !fill_slot(dictionary, &schema->slots[field.tag], object,
			       field.number))
			return false;
	}
	return true;
}

static bool exceeds(struct dictionary *dictionary, const char *limit)
{
	dictionary->excess = limit;
	return false;
}

static bool reserve(struct dictionary *dictionary, size_t bytes)
{
	dictionary->bytes += bytes + NAME_OVERHEAD;
	return dictionary->bytes <= MAX_NAME_BYTES ||
	       exceeds(dictionary, "2 GiB of names");
}

/* Returns its number. */
static uint64_t add_name(struct dictionary *dictionary, enum record_kind kind,
			 const void *name)
{
	*array_push(dictionary->kinds[kind].items,
		    dictionary->kinds[kind].count) = (void *)name;
	return dictionary->kinds[kind].count;
}

static bool define_string(struct dictionary *dictionary, struct span bytes)
{
	char *text;

	if (bytes.size > MAX_STRING_BYTES)
		return exceeds(dictionary, "65,535 bytes in a string");
	if (!reserve(dictionary, bytes.size * ESCAPE_BYTES))
		return false;

	text = must_exist(strndup((const char *)bytes.bytes, bytes.size));
	add_name(dictionary, RECORD_STRING,
		 atom_text(&dictionary->names->atoms, text));
	free(text);
	return true;
}

static bool define_list(struct dictionary *dictionary, struct span numbers)
{
	const char *items[MAX_LIST_ITEMS + 1];
	size_t count = 0;
	uint64_t number;

	for (; numbers.size; count++) {
		if (count == MAX_LIST_ITEMS)
			return exceeds(dictionary, "1,024 items in a list");
		if (!wire_take_varint(&numbers, &number))
			return false;
		items[count] = look_up(dictionary, RECORD_STRING, number);
		if (!items[count])
			return false;
	}
	items[count] = NULL;
	if (!reserve(dictionary, count * sizeof(*items)))
		return false;
	add_name(dictionary, RECORD_LIST,
		 atom_list(&dictionary->names->atoms, items, count));
	return true;
}

static bool define_member(struct dictionary *dictionary, struct span fields)
{
	struct member member = { .type = NULL };

	if (!dictionary_decode(dictionary, RECORD_MEMBER, fields, &member) ||
	    !member.type || !reserve(dictionary, sizeof(member)))
		return false;
	*array_push(dictionary->members, dictionary->nr_members) = member;
	return true;
}

static void measure_part(struct measured_type *whole, const struct type *type)
{
	const struct measured_type *part = (const struct measured_type *)type;

	whole->nesting = MAX(whole->nesting, part->nesting + 1);
	whole->parts += part->parts + 1;
}

static bool is_sound_type(const struct type *type)
{
	if (!type->name)
		return false;
	if (type->kind == TYPE_STRUCT || type->kind == TYPE_UNION)
		return strchr(type->name, ' ');
	return !type->nr_members &&
	       (type->target ||
		(type->kind != TYPE_ARRAY && type->kind != TYPE_ALIAS));
}

/* A type can hold only earlier ones, so there are no cycles. */
static bool define_type(struct dictionary *dictionary, struct span fields)
{
	struct measured_type *measured;
	struct type *type;

	if (!reserve(dictionary, sizeof(*measured)))
		return false;
	measured = xzalloc(1, sizeof(*measured));
	type = &measured->type;
	type->members = dictionary->members;
	type->nr_members = dictionary->nr_members;
	dictionary->members = NULL;
	dictionary->nr_members = 0;
	if (!dictionary_decode(dictionary, RECORD_TYPE, fields, type))
		type->name = NULL;
	add_name(dictionary, RECORD_TYPE, type);
	if (!is_sound_type(type))
		return false;

	if (type->target)
		measure_part(measured, type->target);
	for (size_t i = 0; i < type->nr_members; i++)
		measure_part(measured, type->members[i].type);
	if (measured->nesting > MAX_TYPE_NESTING)
		return exceeds(dictionary, "512 levels in a type");
	return measured->parts <= MAX_TYPE_PARTS ||
	       exceeds(dictionary, "1,048,576 parts in a type");
}

/* The number of the name that a record corrects, or 0 if it is a new one. */
static uint64_t find_corrected(struct span fields)
{
	struct wire_field field;

	while (wire_take_field(&fields, &field)) {
		if (field.tag == TAG_CORRECTS)
			return field.number;
	}
	return 0;
}

static void *new_name(struct dictionary *dictionary, enum record_kind kind)
{
	const struct schema *schema = &schemas[kind];
	uint64_t number;
	void *name;

	if (!reserve(dictionary, schema->size))
		return NULL;
	name = xzalloc(1, schema->size);
	number = add_name(dictionary, kind, name);
	if (schema->has_id)
		*(struct record *)name = (struct record){ number,
							  .described = true,
							  .resolved = true };
	return name;
}

static bool define_name(struct dictionary *dictionary, enum record_kind kind,
			struct span fields)
{
	uint64_t corrected = find_corrected(fields);
	void *name = corrected ? look_up(dictionary, kind, corrected) :
				 new_name(dictionary, kind);
	struct origin *origin = name;

	if (!name || !dictionary_decode(dictionary, kind, fields, name))
		return false;
	if (kind == RECORD_ORIGIN && origin->reason >= NR_REASONS)
		origin->reason = MEMNODE_REASON_UNKNOWN;
	return true;
}

bool dictionary_define(struct dictionary *dictionary, enum record_kind kind,
		       struct span fields)
{
	switch (kind) {
	case RECORD_STRING:
		return define_string(dictionary, fields);
	case RECORD_LIST:
		return define_list(dictionary, fields);
	case RECORD_MEMBER:
		return define_member(dictionary, fields);
	case RECORD_TYPE:
		return define_type(dictionary, fields);
	default:
		return define_name(dictionary, kind, fields);
	}
}

void dictionary_free(struct dictionary *dictionary)
{
	for (enum record_kind kind = 0; kind < NR_RECORD_KINDS; kind++) {
		void **items = dictionary->kinds[kind].items;

		/* Those without slots are atoms. */
		for (size_t i = 0;
		     schemas[kind].slots && i < dictionary->kinds[kind].count;
		     i++) {
			if (kind == RECORD_TYPE)
				free(((struct type *)items[i])->members);
			free(items[i]);
		}
		free(items);
	}
	free(dictionary->members);
}
