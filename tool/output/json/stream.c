// SPDX-License-Identifier: GPL-2.0
/* Writes JSON piece by piece, and makes values for it with json-c. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "output/json/stream.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

static void start_member(struct json_stream *stream, const char *name)
{
	if (stream->needs_comma)
		fputc(',', stream->file);
	if (name)
		fprintf(stream->file, "\"%s\":", name);
}

void json_open(struct json_stream *stream, const char *name, char bracket)
{
	start_member(stream, name);
	fputc(bracket, stream->file);
	stream->needs_comma = false;
}

void json_close(struct json_stream *stream, char bracket)
{
	fputc(bracket, stream->file);
	stream->needs_comma = true;
}

/*
 * JSON allows some characters in strings that would act on a terminal, and
 * "</" would end a script in a web page. They can occur nowhere else.
 */
static void write_inert(FILE *file, const char *json)
{
	const char *unwritten = json, *next = json;

	while (*next) {
		uint32_t code;
		size_t length = utf8_decode(next, &code);

		if ((code >= 0x7f && is_control_character(code)) ||
		    (code == '<' && next[1] == '/')) {
			fwrite(unwritten, 1, (size_t)(next - unwritten), file);
			fprintf(file, "\\u%04" PRIx32, code);
			unwritten = next + length;
		}
		next += length ?: 1;
	}
	fputs(unwritten, file);
}

void json_put(struct json_stream *stream, const char *name,
	      struct json_object *value)
{
	const char *json = json_object_to_json_string_ext(
		value, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);

	start_member(stream, name);
	write_inert(stream->file, must_exist((void *)json));
	stream->needs_comma = true;
	json_object_put(value);
}

void json_put_strings(struct json_stream *stream, const char *name,
		      const struct strings *strings)
{
	json_open(stream, name, '[');
	for (size_t i = 0; i < strings->count; i++)
		json_put(stream, NULL, json_text(strings->items[i]));
	json_close(stream, ']');
}

void json_put_omitted(struct json_stream *stream, const char *name,
		      size_t count)
{
	if (count)
		json_put(stream, name, json_number(count));
}

void json_begin(struct json_stream *stream, FILE *file)
{
	*stream = (struct json_stream){ .file = file };
	json_open(stream, NULL, '{');
	json_put(stream, "schema", json_number(JSON_SCHEMA));
}

void json_end(struct json_stream *stream)
{
	json_close(stream, '}');
	fputc('\n', stream->file);
}

struct json_object *json_new_object(void)
{
	return must_exist(json_object_new_object());
}

struct json_object *json_new_array(void)
{
	return must_exist(json_object_new_array());
}

struct json_object *json_number(uint64_t number)
{
	return must_exist(json_object_new_uint64(number));
}

struct json_object *json_flag(bool flag)
{
	return must_exist(json_object_new_boolean(flag));
}

/* json-c would pass bytes that are not UTF-8 through. */
struct json_object *json_text(const char *raw)
{
	struct json_object *string;
	char *text;

	if (!raw)
		return NULL;

	text = text_valid(raw);
	string = must_exist(json_object_new_string(text));
	free(text);
	return string;
}

struct json_object *json_taking(char *text)
{
	struct json_object *string = json_text(text);

	free(text);
	return string;
}

struct json_object *json_known(uint64_t number, bool known)
{
	return known ? json_number(number) : NULL;
}

struct json_object *json_node(int node)
{
	return json_known((uint64_t)node, node != NO_NODE);
}

struct json_object *json_spelt(double number, struct figure text)
{
	return must_exist(json_object_new_double_s(number, text.text));
}

struct json_object *json_real(double number, int digits)
{
	return isfinite(number) ?
		       json_spelt(number, figure_of("%.*g", digits, number)) :
		       NULL;
}

static struct json_object *json_list(const char *const *list)
{
	struct json_object *array = json_new_array();

	while (*list)
		json_push(array, json_text(*list++));
	return array;
}

struct json_object *json_value(struct value value)
{
	switch (value.type) {
	case VALUE_NUMBER:
		return json_number(value.number);
	case VALUE_HEX:
		return json_text(format_hex(value.number).text);
	case VALUE_TIME:
		/* Spelt out, as a double loses nanoseconds after 104 days. */
		return json_spelt(to_seconds(value.number),
				  format_seconds(value.number));
	case VALUE_TEXT:
		return json_text(value.text);
	case VALUE_LIST:
		return json_list(value.list);
	default:
		return NULL;
	}
}

struct json_object *json_topology(const struct topology *topology)
{
	struct json_object *nodes = json_new_array();

	for (size_t i = 0; i < topology->nr_nodes; i++) {
		const struct node *node = &topology->nodes[i];
		struct json_object *object = json_new_object();

		json_set(object, "node", json_number((uint64_t)node->id));
		json_set(object, "cpus", json_text(node->cpus));
		json_set(object, "memory_bytes",
			 json_number(node->memory_bytes));
		json_set(object, "free_bytes", json_number(node->free_bytes));
		json_set(object, "memoryless", json_flag(!node->memory_bytes));
		json_set(object, "cpuless", json_flag(!node->cpus[0]));
		json_push(nodes, object);
	}
	return nodes;
}

void json_set(struct json_object *object, const char *name,
	      struct json_object *value)
{
	if (json_object_object_add_ex(object, name, value,
				      JSON_C_OBJECT_KEY_IS_CONSTANT))
		out_of_memory();
}

void json_push(struct json_object *array, struct json_object *value)
{
	if (json_object_array_add(array, value))
		out_of_memory();
}
