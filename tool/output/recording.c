// SPDX-License-Identifier: GPL-2.0
#include <time.h>

#include "util/alloc.h"
#include "output/json/stream.h"
#include "output/recording.h"

char *recording_describe(const struct recording *recording)
{
	time_t seconds = (time_t)(recording->wall_time.number / NSEC_PER_SEC);
	char *text = xformat("on %s", recording->host ?: "an unknown host");
	char date[sizeof("1970-01-01 00:00:00")];
	struct tm parts;

	if (recording->kernel)
		xappend(&text, ", ", "Linux %s", recording->kernel);
	if (recording->wall_time.type && gmtime_r(&seconds, &parts) &&
	    strftime(date, sizeof(date), "%F %T", &parts))
		xappend(&text, ", ", "at %s UTC", date);
	return text;
}

struct json_object *json_recording(const struct recording *recording)
{
	struct json_object *object = json_new_object();

	json_set(object, "version", json_text(recording->release));
	json_set(object, "host", json_text(recording->host));
	json_set(object, "kernel", json_text(recording->kernel));
	json_set(object, "architecture", json_text(recording->architecture));
	json_set(object, "page_size", json_value(recording->page_size));
	json_set(object, "wall_time", json_value(recording->wall_time));
	json_set(object, "intervals", json_number(recording->nr_intervals));
	json_set(object, "cut_short", json_flag(recording->cut_short));
	return object;
}
