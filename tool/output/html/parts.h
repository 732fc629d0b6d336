/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a page's data. Each has a bound on its size. */
#ifndef MEMNODE_OUTPUT_HTML_PARTS_H
#define MEMNODE_OUTPUT_HTML_PARTS_H

#include "analysis/report.h"
#include "output/json/stream.h"

/* @keys is what was recorded, of enum memnode_key. */
struct json_object *html_flows(const struct report *report);
struct json_object *html_tables(const struct report *report, uint32_t keys);
struct json_object *html_flames(const struct report *report);
struct json_object *html_mappings(const struct report *report);
struct json_object *html_layouts(const struct report *report);

/* As json_text(), but a very long name loses its end. */
struct json_object *html_name(const char *name);

/* Whether @row is in a section of the report, and passes all its filters. */
bool html_lists(const struct report *report, const struct row *row);

#endif
