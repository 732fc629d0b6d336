/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a page's data. Each has a bound on its size. */
#ifndef MEMNODE_OUTPUT_HTML_PARTS_H
#define MEMNODE_OUTPUT_HTML_PARTS_H

#include "analysis/report.h"
#include "output/json/stream.h"
#include "output/listing.h"

struct json_object *html_flows(const struct report *report);
struct json_object *html_tables(const struct report *report);
struct json_object *html_flames(const struct report *report);
struct json_object *html_mappings(const struct report *report);
struct json_object *html_layouts(const struct report *report);

/* As json_text(), but a very long name loses its end. */
struct json_object *html_name(const char *name);

#endif
