// SPDX-License-Identifier: GPL-2.0
/*
 * Writes and reads placements by their schema. A record may name one of the
 * previous placement as its base, and then has only the fields that differ.
 *
 * Text is stored in place rather than as a name, so that it keeps its raw bytes
 * and need not be remembered for the whole capture.
 */
#include "source/capture/placement_records.h"

#include <string.h>

#include "source/capture/placement_schema.h"

/* One more than how far the base is from the one after the last base. */
#define TAG_BASE 1
/* A bit for each tag that the base has and this record has not. */
#define TAG_CLEARED 2
/* Within an array: one of its items. */
#define TAG_ITEM 1

#define TAG_BIT(tag) (1ULL << (tag))
#define BASE_TAGS (TAG_BIT(TAG_BASE) | TAG_BIT(TAG_CLEARED))

#define for_each_tag(tag, tags)                               \
	for (uint64_t left_ = (tags), (tag);                  \
	     left_ && ((tag) = __builtin_ctzll(left_), true); \
	     left_ &= left_ - 1)

/* A record's fields by tag. It points into the record. */
struct fields {
	uint64_t tags; /* a bit for each that is present */
	struct wire_field values[NR_TAGS];
};

static bool fields_parse(struct fields *fields, struct span record)
{
	struct wire_field field;

	fields->tags = 0;
	while (record.size) {
		if (!wire_take_field(&record, &field))
			return false;
		if (field.tag >= NR_TAGS)
			continue;
		fields->tags |= TAG_BIT(field.tag);
		fields->values[field.tag] = field;
	}
	return true;
}

static struct span span_of(const struct buffer *buffer)
{
	return (struct span){ buffer->bytes, buffer->size };
}

static uint64_t fields_number(const struct fields *fields, uint32_t tag)
{
	return fields->tags & TAG_BIT(tag) ? fields->values[tag].number : 0;
}

/* Appends those of @fields that are in @tags. */
static void fields_put(struct buffer *record, const struct fields *fields,
		       uint64_t tags)
{
	for_each_tag(tag, fields->tags & tags) {
		const struct wire_field *field = &fields->values[tag];

		if (field->type == WIRE_NUMBER)
			wire_put_number(record, (uint32_t)tag, field->number);
		else
			wire_put_bytes(record, (uint32_t)tag,
				       field->bytes.bytes, field->bytes.size);
	}
}

static bool same_value(const struct wire_field *a, const struct wire_field *b)
{
	return a->number == b->number && a->bytes.size == b->bytes.size &&
	       (!a->bytes.size ||
		!memcmp(a->bytes.bytes, b->bytes.bytes, a->bytes.size));
}

static void record_list_free(struct record_list *list)
{
	for_each_item(record, list->records, list->count)
		buffer_free(record);
	free(list->records);
	tally_free(&list->positions);
	*list = (struct record_list){};
}

static void begin_placement(struct placement_coder *coder)
{
	for (size_t i = 0; i < NR_PLACEMENT_RECORDS; i++) {
		record_list_free(&coder->previous[i]);
		coder->previous[i] = coder->current[i];
		coder->current[i] = (struct record_list){};
	}
	coder->bytes = coder->items = 0;
}

void placement_coder_free(struct placement_coder *coder)
{
	for (size_t i = 0; i < NR_PLACEMENT_RECORDS; i++) {
		record_list_free(&coder->previous[i]);
		record_list_free(&coder->current[i]);
	}
}

static bool within_limits(struct placement_coder *coder)
{
	if (coder->items > MAX_PLACEMENT_ITEMS)
		coder->excess = "524,288 items in a placement";
	else if (coder->bytes > MAX_PLACEMENT_BYTES)
		coder->excess = "16 MiB in a placement";
	return !coder->excess;
}

static void put_object(struct placement_coder *coder, struct buffer *record,
		       const struct schema *schema, const void *object);

static void put_array(struct placement_coder *coder, struct buffer *content,
		      const struct field_desc *field, const void *object)
{
	struct buffer item = {};

	for (size_t i = 0; i < *array_length(field, object); i++) {
		item.size = 0;
		put_object(coder, &item, field->item,
			   array_item(field, object, i));
		wire_put_bytes(content, TAG_ITEM, item.bytes, item.size);
	}
	buffer_free(&item);
}

static void put_spread(struct buffer *content, const struct spread *spread)
{
	for_each_share(share, spread) {
		wire_put_varint(content, (uint64_t)(share->node - NO_NODE));
		wire_put_varint(content, share->amount);
	}
}

static void put_field(struct placement_coder *coder, struct buffer *record,
		      const struct field_desc *field, const void *object)
{
	struct buffer content = {};
	const char *text;
	uint64_t number;

	switch (field->type) {
	case FT_TEXT:
		/* A path that was cut could name another file. */
		text = *field_name(field, object);
		if (text && strlen(text) <= MAX_PLACEMENT_TEXT)
			wire_put_bytes(record, field->tag, text, strlen(text));
		break;
	case FT_SPREAD:
		put_spread(&content, field_at(field, object));
		break;
	case FT_ARRAY:
		put_array(coder, &content, field, object);
		break;
	default:
		if (field_load(field, object, &number))
			wire_put_number(record, field->tag, number);
	}
	if (content.size)
		wire_put_bytes(record, field->tag, content.bytes, content.size);
	buffer_free(&content);
}

static void put_object(struct placement_coder *coder, struct buffer *record,
		       const struct schema *schema, const void *object)
{
	coder->items++;
	for_each_field(field, schema) {
		if (field->tag)
			put_field(coder, record, field, object);
	}
}

/* Appends what makes @whole of the record at @position in @previous. */
static void put_changes(struct buffer *record, const struct buffer *whole,
			struct record_list *previous, size_t position)
{
	size_t distance = position + previous->count - previous->next;
	struct fields now, base;
	uint64_t same = 0;

	fields_parse(&now, span_of(whole));
	fields_parse(&base, span_of(&previous->records[position]));
	for_each_tag(tag, now.tags & base.tags) {
		if (same_value(&now.values[tag], &base.values[tag]))
			same |= TAG_BIT(tag);
	}
	wire_put_number(record, TAG_BASE, distance % previous->count + 1);
	previous->next = position + 1;
	if (base.tags & ~now.tags)
		wire_put_number(record, TAG_CLEARED, base.tags & ~now.tags);
	fields_put(record, &now, ~same);
}

static void put_record(struct placement_coder *coder, struct buffer *records,
		       enum record_kind kind, const void *object)
{
	struct record_list *previous =
		&coder->previous[kind - RECORD_PLACEMENT];
	struct record_list *current = &coder->current[kind - RECORD_PLACEMENT];
	const struct schema *schema = record_formats[kind].schema;
	struct tally_key key = TALLY_KEY(item_key(schema, object));
	struct buffer *record = array_push(current->records, current->count);
	uint64_t base = tally_get(&previous->positions, key);
	struct buffer changes = {};

	put_object(coder, record, schema, object);
	coder->bytes += record->size;
	if (!tally_get(&current->positions, key))
		tally_add(&current->positions, key, current->count);

	if (base) {
		put_changes(&changes, record, previous, base - 1);
		record = &changes;
	}
	wire_put_bytes(records, kind, record->bytes, record->size);
	buffer_free(&changes);
}

bool placement_encode(struct placement_coder *coder,
		      const struct placement *placement, struct buffer *records)
{
	begin_placement(coder);
	put_record(coder, records, RECORD_PLACEMENT, placement);
	for (enum record_kind kind = RECORD_NODE_STATE; kind <= RECORD_DEVICE;
	     kind++) {
		const struct field_desc *array =
			placement_array(record_formats[kind].schema);

		for (size_t i = 0; i < *array_length(array, placement); i++)
			put_record(coder, records, kind,
				   array_item(array, placement, i));
	}
	return within_limits(coder);
}

struct decoding {
	struct placement_coder *coder;
	struct placement *placement;
};

static bool take_object(const struct decoding *decoding, struct span record,
			const struct schema *schema, void *object);

static bool take_text(const struct decoding *decoding, struct span bytes,
		      const char **member)
{
	char text[MAX_PLACEMENT_TEXT + 1];

	if (bytes.size > MAX_PLACEMENT_TEXT) {
		decoding->coder->excess = "8,191 bytes in a placement's text";
		return false;
	}
	*(char *)mempcpy(text, bytes.bytes, bytes.size) = '\0';
	*member = placement_string(decoding->placement, text);
	return true;
}

static bool take_spread(struct span bytes, struct spread *spread)
{
	uint64_t least = 0, total = 0, index, amount;

	while (bytes.size) {
		if (!wire_take_varint(&bytes, &index) ||
		    !wire_take_varint(&bytes, &amount) || index < least ||
		    index > MAX_NODES ||
		    __builtin_add_overflow(total, amount, &total))
			return false;
		least = index + 1;
		if (amount)
			*array_push(spread->shares, spread->count) =
				(struct node_share){ (int)index + NO_NODE,
						     amount };
	}
	return true;
}

static bool take_array(const struct decoding *decoding, struct span bytes,
		       const struct field_desc *field, void *object)
{
	struct wire_field item;

	while (bytes.size) {
		if (!wire_take_field(&bytes, &item) || item.tag != TAG_ITEM ||
		    item.type != WIRE_BYTES ||
		    !take_object(decoding, item.bytes, field->item,
				 array_append(field, object)))
			return false;
	}
	return true;
}

static bool take_field(const struct decoding *decoding,
		       const struct wire_field *value,
		       const struct field_desc *field, void *object)
{
	bool has_bytes = value->type == WIRE_BYTES;

	switch (field->type) {
	case FT_TEXT:
		return has_bytes && take_text(decoding, value->bytes,
					      field_at(field, object));
	case FT_SPREAD:
		return has_bytes &&
		       take_spread(value->bytes, field_at(field, object));
	case FT_ARRAY:
		return has_bytes &&
		       take_array(decoding, value->bytes, field, object);
	default:
		return value->type == WIRE_NUMBER &&
		       field_store(field, object, value->number);
	}
}

/* Fills a blank @object. */
static bool take_object(const struct decoding *decoding, struct span record,
			const struct schema *schema, void *object)
{
	struct fields fields;

	decoding->coder->items++;
	if (!within_limits(decoding->coder) || !fields_parse(&fields, record))
		return false;
	for_each_field(field, schema) {
		if (field->tag && (fields.tags & TAG_BIT(field->tag)) &&
		    !take_field(decoding, &fields.values[field->tag], field,
				object))
			return false;
	}
	return true;
}

/* Fills @whole with the fields of @record and those that its base gives it. */
static bool expand(struct buffer *whole, struct span record,
		   struct record_list *previous)
{
	struct fields own, base;
	uint64_t distance;
	size_t position;

	if (!fields_parse(&own, record))
		return false;
	fields_put(whole, &own, ~BASE_TAGS);
	distance = fields_number(&own, TAG_BASE);
	if (!distance || distance > previous->count)
		return !distance;

	position = (previous->next + distance - 1) % previous->count;
	previous->next = position + 1;
	fields_parse(&base, span_of(&previous->records[position]));
	fields_put(whole, &base,
		   ~(own.tags | fields_number(&own, TAG_CLEARED)));
	return true;
}

/* Each of these checks the item that was just added. */
static bool admit_node(struct placement *placement, struct node_state *node)
{
	if (!node->cpus)
		node->nr_cpus = 0;
	for_each_item(pool, node->pools, node->nr_pools) {
		if (!pool->page_size)
			return false;
	}
	return node->id > (node == placement->nodes ? NO_NODE : node[-1].id);
}

static bool admit_process(struct placement *placement,
			  struct process_state *process)
{
	process->comm = process->comm ?: placement_string(placement, "");
	return process->leader >= 0 && process->parent >= 0 &&
	       process->pid >
		       (process == placement->processes ? 0 : process[-1].pid);
}

/* A kind that only a later release knows is passed over. */
static bool admit_region(struct placement *placement,
			 struct memory_region *region)
{
	if (region->kind == NR_REGION_KINDS) {
		memory_region_free(region);
		placement->nr_regions--;
		return true;
	}
	return region->start <= region->end &&
	       (region->kind != REGION_PRIVATE || region->nr_users == 1);
}

static bool admit_device(struct placement *placement,
			 struct device_state *device)
{
	if (device->kind == NR_DEVICE_KINDS) {
		device_state_free(device);
		placement->nr_devices--;
		return true;
	}
	return device->name;
}

static bool admit(struct placement *placement, enum record_kind kind,
		  void *item)
{
	switch (kind) {
	case RECORD_NODE_STATE:
		return admit_node(placement, item);
	case RECORD_PROCESS:
		return admit_process(placement, item);
	case RECORD_MEMORY:
		return admit_region(placement, item);
	case RECORD_DEVICE:
		return admit_device(placement, item);
	default:
		return true;
	}
}

bool placement_decode(struct placement_coder *coder, enum record_kind kind,
		      struct span fields, struct placement **placement)
{
	struct record_list *current = &coder->current[kind - RECORD_PLACEMENT];
	const struct schema *schema = record_formats[kind].schema;
	bool is_head = kind == RECORD_PLACEMENT;
	struct buffer *whole;
	void *object;

	if (is_head != !*placement)
		return false;
	if (is_head) {
		begin_placement(coder);
		*placement = xzalloc(1, sizeof(**placement));
	}

	whole = array_push(current->records, current->count);
	if (!expand(whole, fields, &coder->previous[kind - RECORD_PLACEMENT]))
		return false;
	coder->bytes += whole->size;
	object = is_head ? *placement :
			   array_append(placement_array(schema), *placement);
	return take_object(&(struct decoding){ coder, *placement },
			   span_of(whole), schema, object) &&
	       admit(*placement, kind, object);
}
