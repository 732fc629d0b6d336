// SPDX-License-Identifier: GPL-2.0
#include <json.h>
#include <sanitizer/lsan_interface.h>
#include <stdlib.h>
#include <string.h>

#include "machine.h"
#include "source/module/naming.h"
#include "util/alloc.h"
#include "util/text.h"
#include "output/json/json.h"
#include "output/text/text.h"

#define PAGE_BYTES 4096
#define MESSAGE_SIZE 4096
#define MAX_WORDS 32

static void require(bool condition, const char *what)
{
	if (condition)
		return;
	fprintf(stderr, "# %s\n", what);
	abort();
}

void put_attrs(struct nlmsghdr *message, const struct fake_attr *attrs)
{
	for (const struct fake_attr *attr = attrs; attr->type; attr++) {
		struct nlattr *nest;

		if (attr->string) {
			mnl_attr_put_strz(message, attr->type, attr->string);
		} else if (attr->nest) {
			nest = mnl_attr_nest_start(message, attr->type);
			put_attrs(message, attr->nest);
			mnl_attr_nest_end(message, nest);
		} else if (attr->size == sizeof(uint32_t)) {
			mnl_attr_put_u32(message, attr->type, attr->number);
		} else {
			mnl_attr_put_u64(message, attr->type, attr->number);
		}
	}
}

static bool send_reply(struct machine *machine, enum memnode_cmd command,
		       uint64_t id, const struct fake_attr *attrs)
{
	struct decoder decoder = { command, &machine->names, &machine->status,
				   &machine->snapshot,
				   .batch = &machine->batch };
	static uint64_t buffer[MESSAGE_SIZE / sizeof(uint64_t)];
	struct nlmsghdr *message = mnl_nlmsg_put_header(buffer);

	if (id)
		mnl_attr_put_u64(message, MEMNODE_A_ID, id);
	put_attrs(message, attrs);
	return decode_reply(mnl_nlmsg_get_payload(message),
			    mnl_nlmsg_get_payload_len(message), &decoder);
}

bool machine_reply(struct machine *machine, enum memnode_cmd command,
		   const struct fake_attr *attrs)
{
	return send_reply(machine, command, 0, attrs);
}

uint64_t machine_describe(struct machine *machine, enum memnode_cmd command,
			  const struct fake_attr *attrs)
{
	require(send_reply(machine, command, ++machine->last_id, attrs),
		"a reply was refused");
	return machine->last_id;
}

void machine_row(struct machine *machine, const struct fake_row *row)
{
	bool slab = row->tracker == MEMNODE_TRACKER_SLAB;
	uint64_t size = slab ? OBJECT_BYTES : PAGE_BYTES;
	uint64_t requested = slab ? OBJECT_BYTES_REQUESTED : 0;

	require(send_reply(
			machine, MEMNODE_CMD_ROW_GET,
			row->id ? row->id : ++machine->last_id,
			ATTRS(U32(KIND, row->kind), U32(TRACKER, row->tracker),
			      U32(FLAGS, row->flags), U32(HOME, row->home),
			      U32(ALLOC_NODE, row->alloc),
			      U32(FREE_NODE, row->other),
			      U32(TO_NODE, row->other), U64(COUNT, row->count),
			      U64(BYTES, row->count * size),
			      U64(BYTES_REQUESTED, row->count * requested),
			      U64(ORIGIN, row->origin), U64(FRAME, row->frame),
			      U64(OWNER, row->owner))),
		"a row was refused");
}

void machine_samples(struct machine *machine, const struct fake_attr *attrs)
{
	require(send_reply(machine, MEMNODE_CMD_ACCESS_GET, 0, attrs),
		"samples were refused");
	access_name_region(machine->batch.rows->access, NULL, &machine->names);
	row_table_add_samples(&machine->accesses, machine->batch.rows,
			      &machine->names);
	snapshot_free(&machine->batch);
}

uint64_t machine_site(struct machine *machine, const char *function)
{
	uint64_t caller = DESCRIBE(machine, FRAME_GET, STR(NAME, function));
	uint64_t frame = DESCRIBE(machine, FRAME_GET, STR(NAME, "alloc_pages"),
				  U32(FLAGS, MEMNODE_FRAME_F_ALLOCATOR),
				  U64(PARENT, caller));

	return DESCRIBE(machine, ORIGIN_GET, U64(FRAME, frame));
}

void machine_add_node(struct machine *machine, int id, const char *cpus,
		      uint64_t memory_bytes)
{
	struct topology *topology = &machine->snapshot.topology;

	*array_push(topology->nodes, topology->nr_nodes) =
		(struct node){ id, xstrcopy(cpus), memory_bytes, 0 };
}

void machine_init(struct machine *machine, int nr_nodes)
{
	*machine = (struct machine){
		.snapshot = { .start = 5 * NSEC_PER_SEC,
			      .end = 7 * NSEC_PER_SEC },
		.facts.subject = "the test",
		.last_id = 1000,
	};
	for (int id = 0; id < nr_nodes; id++)
		machine_add_node(machine, id, "0-1", 1 << 30);
}

static void forget_output(struct machine *machine)
{
	free(machine->output);
	json_object_put(machine->json);
	machine->output = NULL;
	machine->json = NULL;
}

static void place_process(struct placement *placement, const char *comm,
			  pid_t pid)
{
	struct process_state *process = array_push(placement->processes,
						   placement->nr_processes);
	struct memory_region *region = array_push(placement->regions,
						  placement->nr_regions);

	process->pid = pid;
	process->leader = pid;
	process->comm = placement_string(placement, comm);
	process->detailed = true;
	spread_add(&process->ran_on, 0, 3 * NSEC_PER_SEC);
	spread_add(&process->ran_on, 1, NSEC_PER_SEC);
	spread_add(&region->bytes, 0, 6 << 20);
	spread_add(&region->bytes, 1, 2 << 20);
	pids_add(&region->users, &region->nr_users, pid);
}

void machine_place(struct machine *machine, const char *comm, size_t count)
{
	struct placement *placement = xzalloc(1, sizeof(*placement));

	for (int id = 0; id < 2; id++) {
		struct node_state *node = array_push(placement->nodes,
						     placement->nr_nodes);

		node->id = id;
		node->total = number_value(1 << 30);
		node->memory[MEMORY_FREE] = number_value(700 << 20);
		node->memory[MEMORY_CACHE] = number_value((100 + id) << 20);
	}
	for (size_t i = 0; i < count; i++)
		place_process(placement, comm, 100 + (pid_t)i);
	machine->snapshot.placement = placement;
}

void machine_free(struct machine *machine)
{
	forget_output(machine);
	snapshot_free(&machine->batch);
	row_table_free(&machine->accesses);
	snapshot_free(&machine->snapshot);
	names_free(&machine->names);
	free(machine->status.coverage.paths);
	*machine = (struct machine){};

#ifdef __SANITIZE_ADDRESS__
	/* The harness ends each test with _exit(), which checks nothing. */
	require(!__lsan_do_recoverable_leak_check(), "memory has leaked");
#endif
}

int parse_line(struct options *options, char *line, struct error *error)
{
	static char *words[MAX_WORDS];
	int count = 0;

	words[count++] = "watch";
	for (char *word = strtok(line, " "); word; word = strtok(NULL, " "))
		words[count++] = word;
	words[count] = NULL;
	return options_parse(options, &watch_command, count, words, error);
}

static FILE *open_output(struct machine *machine)
{
	static size_t size;

	forget_output(machine);
	return must_exist(open_memstream(&machine->output, &size));
}

static void close_output(struct machine *machine, FILE *stream, bool is_json)
{
	struct json_tokener *parser = json_tokener_new();
	size_t length;

	fclose(stream);
	if (is_json) {
		length = strcspn(machine->output, "\n");
		json_tokener_set_flags(parser,
				       JSON_TOKENER_STRICT |
					       JSON_TOKENER_VALIDATE_UTF8);
		machine->json = json_tokener_parse_ex(parser, machine->output,
						      (int)length);
		require(machine->json &&
				!strcmp(machine->output + length, "\n"),
			"the output is not one line of JSON");
	}
	json_tokener_free(parser);
}

/* A @print of NULL asks for JSON. */
static void render(struct machine *machine, const char *flags, size_t width,
		   void (*print)(const struct screen *, const struct report *))
{
	struct screen screen = { .stream = open_output(machine),
				 .width = width };
	struct options options = { .query.top = ALL_ROWS };
	char *line = xstrcopy(flags);
	struct report *report;
	struct error error;

	require(!parse_line(&options, line, &error), error.text);
	if (!options.query.trackers)
		options.query.trackers = TRACK_ALL;
	if (machine->accesses.count)
		row_table_move(&machine->accesses, &machine->snapshot);
	snapshot_resolve(&machine->snapshot, &machine->names);
	report = report_new(&machine->snapshot, &options.query,
			    &machine->facts);
	if (print)
		print(&screen, report);
	else
		json_report(screen.stream, report);
	close_output(machine, screen.stream, !print);

	report_free(report);
	options_free(&options);
	free(line);
}

const char *machine_text(struct machine *machine, const char *flags,
			 size_t width)
{
	render(machine, flags, width, text_report);
	return machine->output;
}

const char *machine_diagnosis(struct machine *machine)
{
	render(machine, "", 80, text_diagnosis);
	return machine->output;
}

void machine_json(struct machine *machine, const char *flags)
{
	render(machine, flags, 0, NULL);
}

const char *finding_kinds(struct machine *m, const char *flags)
{
	static char list[256];
	struct json_object *findings;

	machine_json(m, flags);
	findings = json_object_object_get(m->json, "findings");
	list[0] = '\0';
	for (size_t i = 0; i < json_object_array_length(findings); i++) {
		struct json_object *one = json_object_array_get_idx(findings,
								    i);
		size_t used = strlen(list);

		snprintf(list + used, sizeof(list) - used, "%s%s%s",
			 i ? " " : "",
			 json_object_get_string(
				 json_object_object_get(one, "kind")),
			 json_object_get_boolean(
				 json_object_object_get(one, "hedged")) ?
				 "?" :
				 "");
	}
	return list;
}

const char *machine_status(struct machine *machine, bool as_json)
{
	struct screen screen = { .stream = open_output(machine), .width = 80 };
	const struct topology *topology = &machine->snapshot.topology;

	if (as_json)
		json_status(screen.stream, topology, &machine->status, NULL);
	else
		text_status(&screen, topology, &machine->status);
	close_output(machine, screen.stream, as_json);
	return machine->output;
}

const char *json_at(struct machine *machine, const char *pointer)
{
	static char text[MESSAGE_SIZE];
	struct json_object *part;

	if (json_pointer_get(machine->json, pointer, &part))
		return "absent";

	snprintf(text, sizeof(text), "%s",
		 json_object_to_json_string_ext(
			 part, JSON_C_TO_STRING_NOSLASHESCAPE));
	for (char *quote = text; (quote = strchr(quote, '"'));)
		*quote = '\'';
	return text;
}

bool text_has(const struct machine *machine, const char *words)
{
	char *flat = xstrcopy(machine->output), *end = flat;
	bool found;

	for (const char *next = machine->output; *next; next++) {
		if (!strchr(" \n", *next))
			*end++ = *next;
		else if (end != flat && end[-1] != ' ')
			*end++ = ' ';
	}
	*end = '\0';
	found = strstr(flat, words);
	free(flat);
	return found;
}

size_t text_widest_line(const struct machine *machine)
{
	char *lines = xstrcopy(machine->output);
	size_t widest = 0;

	for (char *line = strtok(lines, "\n"); line;
	     line = strtok(NULL, "\n")) {
		if (text_width(line) > widest)
			widest = text_width(line);
	}
	free(lines);
	return widest;
}
