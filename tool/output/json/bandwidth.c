// SPDX-License-Identifier: GPL-2.0
#include "output/bandwidth.h"
#include "output/json/stream.h"

static const char *const rate_names[NR_GAUGES] = {
	[GAUGE_LOCAL] = "local_bytes_per_second",
	[GAUGE_TOTAL] = "total_bytes_per_second",
	[GAUGE_REMOTE] = "remote_bytes_per_second",
};

static struct json_object *json_reading(const struct reading *reading,
					uint64_t number)
{
	return reading->unavailable ? NULL : json_number(number);
}

static struct json_object *with_readings(struct json_object *object,
					 const struct bandwidth *bandwidth,
					 const struct reading *readings)
{
	struct json_object *reasons = NULL;

	for (enum gauge i = 0; i < NR_GAUGES; i++) {
		const struct reading *reading = &readings[i];
		uint64_t rate = bandwidth_rate(bandwidth, reading->bytes);

		json_set(object, gauge_name(i),
			 json_reading(reading, reading->bytes));
		if (rate_names[i])
			json_set(object, rate_names[i],
				 json_reading(reading, rate));
		if (!reading->unavailable)
			continue;
		if (!reasons)
			reasons = json_new_object();
		json_set(reasons, gauge_name(i),
			 json_text(reading->unavailable));
	}
	if (reasons)
		json_set(object, "lacking", reasons);
	return object;
}

static struct json_object *json_row(const struct bandwidth *bandwidth,
				    const struct bandwidth_row *row)
{
	struct json_object *object = json_new_object();
	int node = row->domain.node;

	json_set(object, "cpu_node",
		 node == NO_NODE ? NULL : json_number((uint64_t)node));
	json_set(object, "l3", json_number((uint64_t)row->domain.l3));
	if (bandwidth->by_thread) {
		json_set(object, "pid", json_number((uint64_t)row->thread.pid));
		json_set(object, "tid", json_number((uint64_t)row->thread.tid));
		json_set(object, "comm", json_text(row->thread.comm));
	}
	return with_readings(object, bandwidth, row->readings);
}

static void put_measured(struct json_stream *stream,
			 const struct bandwidth *bandwidth)
{
	struct json_object *missed = json_new_object();

	json_put(stream, "seconds",
		 json_value(time_value(bandwidth->nanoseconds)));
	json_put(stream, "monitoring_ids", json_number(bandwidth->nr_ids));
	json_put(stream, "summary",
		 with_readings(json_new_object(), bandwidth,
			       bandwidth->summary));
	for (enum omission i = 0; i < NR_OMISSIONS; i++)
		json_set(missed, omission_name(i),
			 json_number(bandwidth->missed[i]));
	json_put(stream, "missed", missed);

	json_open(stream, "rows", '[');
	for (size_t i = 0; i < bandwidth->nr_rows; i++)
		json_put(stream, NULL,
			 json_row(bandwidth, &bandwidth->rows[i]));
	json_close(stream, ']');
	if (bandwidth->rows_omitted)
		json_put(stream, "rows_omitted",
			 json_number(bandwidth->rows_omitted));
}

void json_put_bandwidth(struct json_stream *stream,
			const struct bandwidth *bandwidth)
{
	json_open(stream, "bandwidth", '{');
	if (bandwidth->unavailable) {
		json_put(stream, "rows", NULL);
		json_put(stream, "summary", NULL);
		json_put(stream, "missed", NULL);
		json_put(stream, "unavailable",
			 json_text(bandwidth->unavailable));
	} else {
		put_measured(stream, bandwidth);
	}
	json_close(stream, '}');
}

void json_put_bandwidth_status(struct json_stream *stream, const char *problem)
{
	json_open(stream, "bandwidth", '{');
	json_put(stream, "available", json_flag(!problem));
	json_put(stream, "reason", json_text(problem));
	json_close(stream, '}');
}
