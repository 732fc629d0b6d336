/* SPDX-License-Identifier: GPL-2.0 */
/* A made-up machine, described in the module's own replies. */
#ifndef UNIT_TOOL_MACHINE_H
#define UNIT_TOOL_MACHINE_H

#include <libmnl/libmnl.h>
#include <stdbool.h>

#include "analysis/report.h"
#include "cmd/options.h"
#include "model/row_table.h"
#include "source/module/decode.h"

/* A list of these ends with type 0. */
struct fake_attr {
	uint16_t type;
	size_t size; /* of a number */
	uint64_t number;
	const char *string;
	const struct fake_attr *nest;
};

#define ATTRS(...) ((const struct fake_attr[]){ __VA_ARGS__, {} })

/* clang-format off */
#define U32(name, value) { MEMNODE_A_##name, 4, .number = (value) }
#define U64(name, value) { MEMNODE_A_##name, 8, .number = (value) }
#define STR(name, value) { MEMNODE_A_##name, .string = (value) }
#define NEST(name, ...) { MEMNODE_A_##name, .nest = ATTRS(__VA_ARGS__) }
/* clang-format on */

struct machine {
	struct names names;
	struct snapshot snapshot;
	struct status status;
	struct run_facts facts;
	struct snapshot batch; /* the replies to ACCESS_GET */
	struct row_table accesses;
	uint64_t last_id;
	char *output; /* of the last view */
	struct json_object *json; /* the same, parsed */
};

/* What is left out is 0: a page allocated on node 0 and at home there. */
struct fake_row {
	enum memnode_row_kind kind;
	enum memnode_tracker tracker;
	uint32_t alloc, home, other; /* where it was freed, or moved to */
	uint64_t count, origin, id;
	uint32_t flags;
	uint64_t frame, owner; /* of the freer */
};

#define OBJECT_BYTES 64
#define OBJECT_BYTES_REQUESTED 48

/* Each returns whether the reply was accepted. */
#define REPLY(machine, command, ...) \
	machine_reply(machine, MEMNODE_CMD_##command, ATTRS(__VA_ARGS__))
bool machine_reply(struct machine *machine, enum memnode_cmd command,
		   const struct fake_attr *attrs);

void put_attrs(struct nlmsghdr *message, const struct fake_attr *attrs);

/* These abort if the reply is refused. Those that add names return an id. */
#define ROW(machine, which, ...) \
	machine_row(machine,     \
		    &(struct fake_row){ MEMNODE_ROW_##which, __VA_ARGS__ })
void machine_row(struct machine *machine, const struct fake_row *row);

#define SAMPLES(machine, samples, cpu_node, ...)            \
	machine_samples(machine, ATTRS(U64(COUNT, samples), \
				       U32(CPU_NODE, cpu_node), __VA_ARGS__))
void machine_samples(struct machine *machine, const struct fake_attr *attrs);

#define DESCRIBE(machine, command, ...) \
	machine_describe(machine, MEMNODE_CMD_##command, ATTRS(__VA_ARGS__))
uint64_t machine_describe(struct machine *machine, enum memnode_cmd command,
			  const struct fake_attr *attrs);

/* An origin whose stack is @function under one frame of the allocator. */
uint64_t machine_site(struct machine *machine, const char *function);

/* Starts with a two-second window and @nr_nodes ordinary nodes. */
void machine_init(struct machine *machine, int nr_nodes);
void machine_add_node(struct machine *machine, int id, const char *cpus,
		      uint64_t memory_bytes);

/*
 * Gives two nodes a placement, with @count processes of pids from 100. Each has
 * run 3 seconds on node 0 and 1 on node 1, and has 6 and 2 MiB there.
 */
void machine_place(struct machine *machine, const char *comm, size_t count);

/* Also aborts if anything has leaked. */
void machine_free(struct machine *machine);

/* Parses the words of @line, which the options then point into. */
int parse_line(struct options *options, char *line, struct error *error);

/* The report, as the flags of "watch" in @flags ask for it. */
const char *machine_text(struct machine *machine, const char *flags,
			 size_t width);
void machine_json(struct machine *machine, const char *flags);

/* The text of diagnose, in 80 columns. */
const char *machine_diagnosis(struct machine *machine);

/* From a new JSON: the findings' kinds in order, each with a "?" if it is hedged. */
const char *finding_kinds(struct machine *m, const char *flags);

/* Shows the status, and returns its text; JSON is as for machine_json(). */
const char *machine_status(struct machine *machine, bool as_json);

/* A part of the last JSON, by its pointer, with ' for "; or "absent". */
const char *json_at(struct machine *machine, const char *pointer);

/* Whether the last text has @words, however they are spaced or wrapped. */
bool text_has(const struct machine *machine, const char *words);
size_t text_widest_line(const struct machine *machine);

#endif
