/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of a placement, by which captures store it and merge it. */
#ifndef MEMNODE_SOURCE_CAPTURE_PLACEMENT_SCHEMA_H
#define MEMNODE_SOURCE_CAPTURE_PLACEMENT_SCHEMA_H

#include "model/placement.h"
#include "model/schema.h"

extern const struct schema placement_schema, node_state_schema, process_schema,
	memory_schema, device_schema;

/* Equal for the items of an array that stand for the same thing. */
uint64_t item_key(const struct schema *schema, const void *item);

/* The field of a placement that is an array of @item, one of those above. */
const struct field_desc *placement_array(const struct schema *item);

/* The rest are for an FT_ARRAY @field of @object. */
static inline size_t *array_length(const struct field_desc *field,
				   const void *object)
{
	return (size_t *)((char *)object + field->length_offset);
}

static inline void *array_item(const struct field_desc *field,
			       const void *object, size_t position)
{
	return *(char **)field_at(field, object) + position * field->item->size;
}

/* Returns the new item, which is blank. */
void *array_append(const struct field_desc *field, void *object);

#endif
