// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "model/file_filter.h"
#include "util/parse.h"

bool file_filter_parse(struct file_filter *filter, const char *text)
{
	uint64_t major, minor;

	filter->text = text;
	if (!parse_digits(&text, UINT32_MAX, &major) || *text++ != ':' ||
	    !parse_digits(&text, UINT32_MAX, &minor) || *text++ != ':' ||
	    !parse_digits(&text, UINT64_MAX, &filter->inode))
		return false;

	filter->device_number = makedev(major, minor);
	snprintf(filter->device, sizeof(filter->device), "%u:%u",
		 (uint32_t)major, (uint32_t)minor);
	filter->generation.type = *text ? VALUE_NUMBER : VALUE_NULL;
	return !*text ||
	       (*text == ':' &&
		parse_number(text + 1, UINT32_MAX, &filter->generation.number));
}

bool file_filter_passes(const struct file_filter *filter,
			const struct file_id *file)
{
	return file->device && !strcmp(file->device, filter->device) &&
	       file->inode == filter->inode &&
	       (!filter->generation.type || !file->generation.type ||
		values_equal(filter->generation, file->generation));
}
