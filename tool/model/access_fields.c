// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "model/access_fields.h"
#include "model/breakdown.h"
#include "util/alloc.h"

#define NONE ((struct value){})

#define GETTER(name, expression)                           \
	struct value access_##name(const struct row *row)  \
	{                                                  \
		const struct access *access = row->access; \
                                                           \
		return access ? (expression) : NONE;       \
	}

/* Only where there is no name, or each instruction would get its own row. */
static struct value nameless_offset(const struct code *code)
{
	if (code->function || !code->dso || code->in_kernel)
		return NONE;
	return number_value(code->offset);
}

static struct value page_of(const struct access *access)
{
	if (!access->address.type)
		return NONE;
	return hex_value(access->address.number - access->page_offset.number);
}

static struct value line_of(struct value place)
{
	if (place.type)
		place.number -= place.number % CACHE_LINE_BYTES;
	return place;
}

static struct value inode_of(const struct file_id *file)
{
	return file->device ? number_value(file->inode) : NONE;
}

static struct value class_of(const struct row *row, enum aspect aspect)
{
	unsigned int bucket = access_class(row, aspect);

	return bucket == NO_CLASS ? NONE :
				    text_value(class_name(aspect, bucket));
}

GETTER(symbol, text_value(access->code->function))
GETTER(dso, text_value(access->code->dso))
GETTER(code_offset, nameless_offset(access->code))
GETTER(pfn, access->pfn)
GETTER(page_address, page_of(access))
GETTER(line_address, line_of(access->address))
GETTER(line_offset, line_of(access->page_offset))
GETTER(mapping, text_value(access->region->name))
GETTER(device, text_value(access->region->file.device))
GETTER(inode, inode_of(&access->region->file))
GETTER(generation, access->region->file.generation)
GETTER(size, access->size)
GETTER(op, class_of(row, ASPECT_OP))
GETTER(level, class_of(row, ASPECT_LEVEL))
GETTER(memory, class_of(row, ASPECT_MEMORY))
GETTER(snoop, class_of(row, ASPECT_SNOOP))
GETTER(dtlb, class_of(row, ASPECT_DTLB))

char *access_describe_symbol(const struct row *row)
{
	const struct code *code = row->access->code;

	if (code->in_kernel && code->function)
		return xformat("%s %s", code->function, code->dso);
	if (code->function)
		return xstrcopy(code->function);
	if (code->in_kernel)
		return xstrcopy(code->dso);
	if (code->dso)
		return xformat("%s+%#" PRIx64, basename(code->dso),
			       code->offset);
	return NULL;
}

/* In the form that --id takes. */
char *access_describe_file(const struct row *row)
{
	const struct file_id *file = &row->access->region->file;
	char *text;

	if (!file->device)
		return NULL;
	text = xformat("%s:%" PRIu64, file->device, file->inode);
	if (file->generation.type)
		xappend(&text, ":", "%" PRIu64, file->generation.number);
	return text;
}

const char *access_code_problem(const struct row *row)
{
	return row->access ? row->access->code->problem : NULL;
}

const char *access_pfn_problem(const struct row *row)
{
	const struct access *access = row->access;

	if (!access || access->pfn.type || !access->page_offset.type)
		return NULL;
	return "page frame numbers need CAP_SYS_ADMIN; without them kernel pages share a row, and so do equal addresses of different processes unless --by has process";
}

const char *access_mapping_problem(const struct row *row)
{
	return row->access ? row->access->region->problem : NULL;
}
