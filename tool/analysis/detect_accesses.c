// SPDX-License-Identifier: GPL-2.0
/* The evidence in samples of accesses. */
#include "analysis/background.h"
#include "analysis/evidence.h"
#include "util/hash.h"

#define ANY_NODE NO_NODE

/* How the nodes use memory, whatever the filters leave of it. */
struct usage {
	struct hash_table by_use; /* samples, by use_key() */
	struct hash_table by_page; /* samples, by page_key() */
	struct hash_table requested; /* samples of such memory, by use_key() */
	struct background background;
};

/* What one function does to one kind of memory, from one node. */
static struct tally_key use_key(const struct row *row, int home)
{
	const struct access *access = row->access;

	return TALLY_KEY((uintptr_t)access->code->function,
			 (uintptr_t)access->region,
			 (uintptr_t)row_allocator(row), (uint64_t)row->cpu_node,
			 (uint64_t)home);
}

static bool has_page(const struct access *access)
{
	return access->pfn.type || access->address.type;
}

static struct tally_key page_key(const struct access *access, int cpu_node)
{
	if (access->pfn.type)
		return TALLY_KEY(access->pfn.number, 0, (uint64_t)cpu_node);
	return TALLY_KEY(access->address.number - access->page_offset.number,
			 ~(uint64_t)access->pid, (uint64_t)cpu_node);
}

static void survey(struct usage *usage, const struct row *row)
{
	uint64_t count = row->amount.count;

	tally_add(&usage->by_use, use_key(row, row->home), count);
	tally_add(&usage->by_use, use_key(row, ANY_NODE), count);
	if (row->origin->reason == MEMNODE_REASON_REQUESTED)
		tally_add(&usage->requested, use_key(row, ANY_NODE), count);
	background_add(&usage->background, row);
	if (has_page(row->access))
		tally_add(&usage->by_page, page_key(row->access, row->cpu_node),
			  count);
}

/* Whether a CPU of the home node may have put the memory there by touching it. */
static bool may_be_first_touch(const struct topology *topology,
			       const struct row *row)
{
	if (topology_lacks_memory(topology, row->cpu_node) ||
	    topology_lacks_cpus(topology, row->home) ||
	    (row->flags & MEMNODE_ROW_F_OVERFLOW))
		return false;
	return !row->origin->reason;
}

/* An interleaved range has its share of pages that were allocated locally. */
static bool is_spread(const struct usage *usage, const struct row *row)
{
	uint64_t all = tally_get(&usage->by_use, use_key(row, ANY_NODE));

	return tally_get(&usage->by_use, use_key(row, row->home)) * 3 <
		       all * 2 ||
	       tally_get(&usage->requested, use_key(row, ANY_NODE)) * 10 > all;
}

/* Moving a page that its home node uses too only moves the problem. */
static bool is_used_at_home(const struct usage *usage, const struct row *row)
{
	const struct access *access = row->access;

	return has_page(access) &&
	       tally_get(&usage->by_page, page_key(access, row->home)) * 4 >=
		       tally_get(&usage->by_page,
				 page_key(access, row->cpu_node));
}

static void add_first_touch(struct evidence *evidence, const struct row *row)
{
	const struct access *access = row->access;
	int toucher = access->alloc_node;
	const struct clue clue = {
		.count = row->amount.count,
		.hedged = !row->origin->entry.described,
		.culprit = {
			.from = { .node = toucher == NO_NODE ? row->home : toucher,
				  .function = row_allocator(row),
				  .comm = row->origin->owner->comm },
			.to = { .node = row->cpu_node,
				.function = access->code->function,
				.comm = access->owner->comm },
			.memory = cache_heading(row_cache(row)) ?: access->region->name,
			.home = row->home,
		},
		.names = { access->code->function, row_allocator(row) },
	};

	evidence_add(evidence, &clue);
}

void detect_first_touch(struct evidence *evidence, const struct report *report,
			const struct section *section)
{
	const struct access_summary *summary = &section->summary.access;
	const struct snapshot *snapshot = report->snapshot;
	struct usage usage = {};

	evidence->total = count_addressed(report, section);
	if (!summary->remote.count)
		return;

	for_each_row(row, snapshot) {
		if (row->access && row->home != NO_NODE &&
		    !(row->flags & MEMNODE_ROW_F_OBSERVER))
			survey(&usage, row);
	}
	for_each_row(row, snapshot) {
		if (row->access && row_is_remote(row) &&
		    section_counts(report, section, row) &&
		    may_be_first_touch(&snapshot->topology, row) &&
		    !background_has(&usage.background, row, evidence->total) &&
		    !is_spread(&usage, row) && !is_used_at_home(&usage, row))
			add_first_touch(evidence, row);
	}
	tally_free(&usage.by_use);
	tally_free(&usage.by_page);
	tally_free(&usage.requested);
	background_free(&usage.background);
}

/* One node's use of one place in a line. */
struct stake {
	const struct line_spot *spot;
	int node;
	uint64_t count;
};

/* The busiest writer or, given that, its busiest rival at another offset. */
static struct stake find_stake(const struct cache_line *line,
			       const struct stake *writer)
{
	struct stake best = {};

	for (size_t i = 0; i < line->nr_spots; i++) {
		const struct line_spot *spot = &line->spots[i];

		if (writer && spot->offset == writer->spot->offset)
			continue;
		for (size_t n = 0; n < spot->traffic.nr_nodes; n++) {
			const struct node_traffic *own =
				&spot->traffic.nodes[n];
			uint64_t count = writer ? own->samples : own->writes;

			if (count > best.count &&
			    !(writer && own->node == writer->node))
				best = (struct stake){ spot, own->node, count };
		}
	}
	return best;
}

static struct party party_of(const struct stake *stake)
{
	const struct access *access = stake->spot->row->access;

	return (struct party){ stake->node, access->code->function,
			       access->owner->comm,
			       access->typing.field ?:
						      access->typing.variable };
}

static void add_line(struct evidence *evidence, const struct cache_line *line)
{
	struct stake writer = find_stake(line, NULL), rival = {};
	struct clue clue = {};

	if (writer.spot)
		rival = find_stake(line, &writer);
	if (!rival.spot)
		return;

	clue.count = line->false_conflicts;
	clue.culprit.from = party_of(&writer);
	clue.culprit.to = party_of(&rival);
	clue.culprit.memory = writer.spot->row->access->typing.type;
	clue.names[0] = clue.culprit.from.function;
	clue.names[1] = clue.culprit.to.function;
	evidence_add(evidence, &clue);
}

void detect_false_sharing(struct evidence *evidence,
			  const struct report *report,
			  const struct section *section)
{
	const struct access_summary *summary = &section->summary.access;
	struct contention contention = {};

	evidence->total = count_addressed(report, section);
	if (!summary->remote.count)
		return;

	for_each_row(row, report->snapshot) {
		if (section_counts(report, section, row))
			contention_add(&contention, row);
	}
	contention_rank(&contention, ALL_ROWS);
	for (size_t i = 0; i < contention.nr_lines; i++) {
		if (!line_is_truly_shared(contention.lines[i]))
			add_line(evidence, contention.lines[i]);
	}
	contention_free(&contention);
}
