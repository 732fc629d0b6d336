// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the cache lines that nodes contend for, and tells true sharing from
 * false.
 */
#include "analysis/contention.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "model/breakdown.h"
#include "util/alloc.h"

/* By its physical address, as processes may share it, or else by the virtual. */
struct line_id {
	uint64_t space, line;
};

static struct line_id line_of(const struct row *row)
{
	if (row->access->pfn.type)
		return (struct line_id){ row->access->pfn.number,
					 row->access->page_offset.number /
						 CACHE_LINE_BYTES };
	return (struct line_id){ ~(uint64_t)row->access->pid,
				 row->access->address.number /
					 CACHE_LINE_BYTES };
}

static bool has_id(const void *item, const void *key)
{
	struct line_id id = line_of(((const struct cache_line *)item)->hottest);
	const struct line_id *wanted = key;

	return id.space == wanted->space && id.line == wanted->line;
}

static struct cache_line *find_line(struct contention *contention,
				    const struct row *row)
{
	struct line_id id = line_of(row);
	uint64_t hash = hash_mix(hash_mix(0, id.space), id.line);
	struct cache_line *line = hash_find(&contention->index, hash, has_id,
					    &id);

	if (!line) {
		line = xzalloc(1, sizeof(*line));
		line->hottest = row;
		*array_push(contention->lines, contention->nr_lines) = line;
		hash_add(&contention->index, hash, line);
	}
	return line;
}

static struct line_spot *find_spot(struct cache_line *line,
				   const struct row *row)
{
	uint32_t offset = row->access->page_offset.number % CACHE_LINE_BYTES;
	uint32_t size = row->access->size.type ? row->access->size.number :
						 row->access->typing.place.size;
	struct line_spot *spot;

	for (size_t i = 0; i < line->nr_spots; i++) {
		spot = &line->spots[i];
		if (spot->offset == offset &&
		    spot->row->access->code == row->access->code)
			return spot;
	}
	spot = array_push(line->spots, line->nr_spots);
	*spot = (struct line_spot){ .row = row,
				    .offset = offset,
				    .size = size };
	return spot;
}

void contention_add(struct contention *contention, const struct row *row)
{
	struct cache_line *line;

	if ((!row->access->pfn.type && !row->access->address.type) ||
	    access_class(row, ASPECT_OP) > OP_LOAD_STORE) {
		contention->unplaced += row->amount.count;
		return;
	}
	line = find_line(contention, row);
	if (row->amount.count > line->hottest->amount.count)
		line->hottest = row;
	traffic_add(&line->traffic, row);
	traffic_add(&find_spot(line, row)->traffic, row);
}

/* An access of unknown size covers at least one byte. */
static bool overlap(const struct line_spot *a, const struct line_spot *b)
{
	return a->offset < b->offset + MAX(b->size, 1) &&
	       b->offset < a->offset + MAX(a->size, 1);
}

/* How many of @count evenly spread samples of @own overlap @other in time. */
static uint64_t while_active(const struct node_traffic *own,
			     const struct node_traffic *other, uint64_t count)
{
	uint64_t from = MAX(own->first_time, other->first_time);
	uint64_t to = MIN(own->last_time, other->last_time);

	if (from > to)
		return 0;
	return (uint64_t)ceil((double)count * (double)(to - from + 1) /
			      (double)(own->last_time - own->first_time + 1));
}

/*
 * Another node's writes conflict with anything, its reads only with a write.
 * A thread that changes nodes does not contend with itself.
 */
static uint64_t conflicts_between(const struct node_traffic *own,
				  const struct node_traffic *other)
{
	uint64_t conflicting = own->writes ? other->samples : other->writes;

	if (!own->first_time || !other->first_time)
		return conflicting;
	if (own->thread && own->thread == other->thread)
		return 0;
	return MIN(while_active(own, other, own->samples),
		   while_active(other, own, conflicting));
}

static uint64_t conflicts_with(const struct node_traffic *own,
			       const struct traffic *traffic)
{
	uint64_t count = 0;

	for (size_t i = 0; i < traffic->nr_nodes; i++) {
		const struct node_traffic *other = &traffic->nodes[i];

		if (other->node != own->node)
			count += conflicts_between(own, other);
	}
	return count;
}

/* Takes the smaller side, so that a stray sample counts as one conflict. */
static void count_spot_conflicts(struct cache_line *line,
				 struct line_spot *spot,
				 const struct node_traffic *own)
{
	uint64_t same_bytes = 0, other_bytes = 0;

	for (size_t i = 0; i < line->nr_spots; i++) {
		uint64_t count = conflicts_with(own, &line->spots[i].traffic);

		if (overlap(spot, &line->spots[i]))
			same_bytes += count;
		else
			other_bytes += count;
	}
	if (same_bytes) {
		spot->truly_shared = true;
		line->true_conflicts += MIN(own->samples, same_bytes);
	} else {
		line->false_conflicts += MIN(own->samples, other_bytes);
	}
}

static uint64_t conflicts_in(const struct cache_line *line)
{
	return line->true_conflicts + line->false_conflicts;
}

static bool is_written(const struct cache_line *line)
{
	for (size_t i = 0; i < line->traffic.nr_nodes; i++) {
		if (line->traffic.nodes[i].writes)
			return true;
	}
	return false;
}

static int by_offset(const void *left, const void *right)
{
	const struct line_spot *a = left, *b = right;

	return COMPARE(a->offset, b->offset) ?:
		       COMPARE(b->traffic.samples, a->traffic.samples);
}

static void count_conflicts(struct cache_line *line)
{
	qsort(line->spots, line->nr_spots, sizeof(*line->spots), by_offset);
	for (size_t i = 0; i < line->nr_spots; i++) {
		struct line_spot *spot = &line->spots[i];

		for (size_t n = 0; n < spot->traffic.nr_nodes; n++)
			count_spot_conflicts(line, spot,
					     &spot->traffic.nodes[n]);
	}
}

static int worst_first(const void *left, const void *right)
{
	const struct cache_line *a = *(const struct cache_line *const *)left;
	const struct cache_line *b = *(const struct cache_line *const *)right;

	return COMPARE(b->traffic.remote_hitm, a->traffic.remote_hitm) ?:
		       COMPARE(conflicts_in(b), conflicts_in(a));
}

static void free_line(struct cache_line *line)
{
	for (size_t i = 0; i < line->nr_spots; i++)
		traffic_free(&line->spots[i].traffic);
	traffic_free(&line->traffic);
	free(line->spots);
	free(line);
}

void contention_rank(struct contention *contention, size_t top)
{
	struct cache_line **lines = contention->lines;
	size_t kept = 0;

	hash_free(&contention->index, NULL);
	contention->sampled = contention->nr_lines;
	for (size_t i = 0; i < contention->sampled; i++) {
		count_conflicts(lines[i]);
		if (conflicts_in(lines[i])) {
			lines[kept++] = lines[i];
			continue;
		}
		if (lines[i]->traffic.nr_nodes > 1 && is_written(lines[i]))
			contention->used_in_turn++;
		else if (lines[i]->traffic.nr_nodes > 1)
			contention->read_shared++;
		free_line(lines[i]);
	}
	array_sort(lines, kept, worst_first);
	for (; kept > top; contention->omitted++)
		free_line(lines[--kept]);
	contention->nr_lines = kept;
}

void contention_free(struct contention *contention)
{
	for (size_t i = 0; i < contention->nr_lines; i++)
		free_line(contention->lines[i]);
	free(contention->lines);
}

uint32_t line_page_offset(const struct cache_line *line)
{
	return line->hottest->access->page_offset.number & -CACHE_LINE_BYTES;
}

struct value line_address(const struct cache_line *line)
{
	struct value address = line->hottest->access->address;

	address.number &= -CACHE_LINE_BYTES;
	return address;
}
