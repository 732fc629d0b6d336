/* SPDX-License-Identifier: GPL-2.0 */
/* A JSON document written piece by piece, so that its size costs no memory. */
#ifndef MEMNODE_OUTPUT_JSON_STREAM_H
#define MEMNODE_OUTPUT_JSON_STREAM_H

#include <json.h>
#include <stdbool.h>
#include <stdio.h>

#include "os/topology.h"
#include "model/value.h"
#include "output/format.h"
#include "util/alloc.h"

#define JSON_SCHEMA 1

struct json_stream {
	FILE *file;
	bool needs_comma;
};

/*
 * @name is that of the member, and needs no escaping; it is NULL in an array
 * and for the document itself. @bracket is one of "{}[]".
 */
void json_open(struct json_stream *stream, const char *name, char bracket);
void json_close(struct json_stream *stream, char bracket);

/* Takes over @value, for which NULL means null. */
void json_put(struct json_stream *stream, const char *name,
	      struct json_object *value);
void json_put_strings(struct json_stream *stream, const char *name,
		      const struct strings *strings);

/* Puts the number of items that a list leaves out, unless it is 0. */
void json_put_omitted(struct json_stream *stream, const char *name,
		      size_t count);

/* Begin and end a document, which is one line with the schema's number. */
void json_begin(struct json_stream *stream, FILE *file);
void json_end(struct json_stream *stream);

struct json_object *json_new_object(void);
struct json_object *json_new_array(void);
struct json_object *json_number(uint64_t number);
struct json_object *json_known(uint64_t number, bool known); /* or else null */
struct json_object *json_node(int node); /* NO_NODE gives null */
struct json_object *json_real(double number,
			      int digits); /* null if not finite */
struct json_object *json_spelt(double number, struct figure text);
struct json_object *json_flag(bool flag);
struct json_object *json_text(const char *raw); /* NULL gives null */
struct json_object *json_taking(char *text); /* the same, and frees it */
struct json_object *json_value(struct value value);
struct json_object *json_topology(const struct topology *topology);

/* Both take over @value. @name must outlive @object. */
void json_set(struct json_object *object, const char *name,
	      struct json_object *value);
void json_push(struct json_object *array, struct json_object *value);

#endif
