// SPDX-License-Identifier: GPL-2.0
/* The families and series of "export", in Prometheus's text format. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "output/format.h"
#include "output/prometheus.h"

/* PromQL cannot compare two labels, so @crossed says whether they differ. */
static const struct family {
	const char *name, *help;
	const char *from, *to, *crossed;
} families[NR_METRICS] = {
	[PAGES_ALLOCATED] = { "pages_allocated_total", "Base pages allocated",
			      "alloc_node", "home", "remote" },
	[PAGES_FREED] = { "pages_freed_total", "Base pages freed", "alloc_node",
			  "free_node", "cross_node" },
	[PAGES_HANDED_OFF] = { "pages_handed_off_total",
			       "Base pages freed by a consumer on another node",
			       "alloc_node", "free_node", NULL },
	[PAGES_MOVED] = { "pages_moved_total", "Base pages that migrated",
			  "from", "to", NULL },
	[PAGES_BALANCED] = { "pages_balanced_total",
			     "Base pages that NUMA balancing moved", "from",
			     "to", NULL },
	[PAGES_LIVE] = { "pages_live_bytes", "Tracked pages not yet freed",
			 "alloc_node", "home", "remote" },
	[SLAB_ALLOCATED] = { "slab_allocated_total", "Slab objects allocated",
			     "alloc_node", "home", "remote" },
	[SLAB_FREED] = { "slab_freed_total", "Slab objects freed", "alloc_node",
			 "free_node", "cross_node" },
	[SLAB_LIVE] = { "slab_live_bytes", "Tracked slab objects not yet freed",
			"alloc_node", "home", "remote" },
	[ACCESS_SAMPLES] = { "access_samples_total", "Sampled accesses",
			     "cpu_node", "home", "remote" },
	[ACCESS_MISPLACED] = { "access_misplaced_total",
			       "Sampled accesses that are remote unasked",
			       "cpu_node", "home", NULL },
};

static const char *const event_help[NR_VM_EVENTS] = {
	[VM_RECLAIMED] = "Pages reclaimed or demoted",
	[VM_STALLS] = "Allocations that had to reclaim",
	[VM_REFAULTS] = "Pages of files needed again soon after reclaim",
	[VM_SWAPPED_OUT] = "Pages swapped out",
	[VM_SWAPPED_IN] = "Pages swapped in",
	[VM_OOM_KILLS] = "Processes killed for lack of memory",
	[VM_HINTING_FAULTS] = "Hinting faults of NUMA balancing",
	[VM_LOCAL_HINTING_FAULTS] = "Hinting faults on the page's own node",
	[VM_BALANCED] = "Pages that NUMA balancing moved",
	[VM_PROMOTED] = "Pages moved to a faster tier",
	[VM_DEMOTED] = "Pages moved to a slower tier",
};

struct writer {
	FILE *file;
	char *name, *help; /* of the family; @help until it has been written */
	bool has_labels; /* on the line so far */
};

/* Takes over the strings. A family is written only if it has a series. */
static void begin_family(struct writer *writer, char *name, char *help)
{
	free(writer->name);
	free(writer->help);
	writer->name = name;
	writer->help = help;
}

static void begin_fixed(struct writer *writer, const char *name,
			const char *help)
{
	begin_family(writer, xstrcopy(name), xstrcopy(help));
}

static void begin_series(struct writer *writer)
{
	const char *name = writer->name;

	if (writer->help)
		fprintf(writer->file,
			"# HELP memnode_%s %s.\n# TYPE memnode_%s %s\n", name,
			writer->help, name,
			strstr(name, "_total") ? "counter" : "gauge");
	free(writer->help);
	writer->help = NULL;
	writer->has_labels = false;
	fprintf(writer->file, "memnode_%s", name);
}

static void put_label(struct writer *writer, const char *name,
		      const char *value)
{
	fprintf(writer->file, "%c%s=\"", writer->has_labels ? ',' : '{', name);
	for (; *value; value++) {
		if (strchr("\\\"\n", *value))
			fputc('\\', writer->file);
		fputc(*value == '\n' ? 'n' : *value, writer->file);
	}
	fputc('"', writer->file);
	writer->has_labels = true;
}

static void put_crossed(struct writer *writer, enum metric metric, bool crossed)
{
	if (families[metric].crossed)
		put_label(writer, families[metric].crossed,
			  crossed ? "true" : "false");
}

static void end_series(struct writer *writer, uint64_t value)
{
	fprintf(writer->file, "%s %" PRIu64 "\n", writer->has_labels ? "}" : "",
		value);
}

static void write_by_node(struct writer *writer, const struct metrics *metrics,
			  enum metric metric)
{
	const struct family *family = &families[metric];

	begin_family(writer, xstrcopy(family->name),
		     xformat("%s, by node", family->help));
	for (size_t i = 0; i < metrics->nr_pairs; i++) {
		const struct node_pair *pair = metrics->pairs[i];

		if (!(pair->has_series & BIT(metric)))
			continue;
		begin_series(writer);
		put_label(writer, family->from, format_plain(pair->from).text);
		put_label(writer, family->to, format_plain(pair->to).text);
		put_crossed(writer, metric, pair->from != pair->to);
		end_series(writer, pair->values[metric]);
	}
}

static void write_named_series(struct writer *writer,
			       const struct series *series,
			       enum dimension dimension, enum metric metric,
			       bool crossed)
{
	begin_series(writer);
	put_label(writer, dimension_key(dimension)->name, series->name);
	if (series->module[0])
		put_label(writer, "module", series->module);
	put_crossed(writer, metric, crossed);
	end_series(writer, series->values[metric][crossed]);
}

static void write_by_name(struct writer *writer, const struct series_rank *rank,
			  enum dimension dimension, enum metric metric)
{
	const struct family *family = &families[metric];
	const char *key = dimension_key(dimension)->name;

	begin_family(writer, xformat("%s_%s", key, family->name),
		     xformat("%s, for the top %ss", family->help, key));
	for (size_t i = 0; i < rank->nr_listed; i++) {
		const struct series *series = rank->series[i];

		if (!(series->trackers & BIT(metric_tracker(metric))))
			continue;
		if (family->crossed)
			write_named_series(writer, series, dimension, metric,
					   false);
		write_named_series(writer, series, dimension, metric, true);
	}
}

static void write_metric(struct writer *writer, const struct metrics *metrics,
			 enum metric metric)
{
	if (!(metrics->trackers & BIT(metric_tracker(metric))))
		return;
	write_by_node(writer, metrics, metric);
	for (enum dimension i = 0; i < NR_DIMENSIONS; i++)
		write_by_name(writer, &metrics->ranks[i], i, metric);
}

static void write_reasons(struct writer *writer, const struct metrics *metrics,
			  enum metric allocated)
{
	enum memnode_tracker tracker = metric_tracker(allocated);

	if (!metrics->has_reasons || !(metrics->trackers & BIT(tracker)))
		return;
	begin_family(writer, xformat("%s_remote_total", trackers[tracker].name),
		     xformat("%s on another node, by reason",
			     families[allocated].help));
	for (enum memnode_reason i = FIRST_REASON; i < NR_REASONS; i++) {
		begin_series(writer);
		put_label(writer, "reason", reason_name(i));
		end_series(writer, metrics->remote_by_reason[tracker][i]);
	}
}

static void write_missed(struct writer *writer, const struct metrics *metrics)
{
	begin_fixed(writer, "missed_total",
		    "Pages, objects or samples not counted as they should be");
	for (size_t i = 0; i < metrics->nr_missed; i++) {
		const struct missed_total *missed = &metrics->missed[i];

		if (!(metrics->trackers & BIT(missed->tracker)))
			continue;
		begin_series(writer);
		put_label(writer, "tracker", trackers[missed->tracker].name);
		put_label(writer, "cause", missed->cause);
		end_series(writer, missed->count);
	}
}

static void write_omitted(struct writer *writer, const struct metrics *metrics)
{
	begin_fixed(writer, "omitted_names",
		    "Cgroups, caches or sites that rank too low for a series");
	for (enum dimension i = 0; i < NR_DIMENSIONS; i++) {
		const struct series_rank *rank = &metrics->ranks[i];

		if (!(metrics->dimensions & BIT(i)))
			continue;
		begin_series(writer);
		put_label(writer, "key", dimension_key(i)->name);
		end_series(writer, rank->nr_series - rank->nr_listed);
	}
}

static void write_coverage(struct writer *writer, const struct metrics *metrics,
			   const struct coverage *coverage)
{
	begin_fixed(writer, "tracking", "Whether this is being measured");
	for (enum memnode_tracker i = 0; i < NR_TRACKERS; i++) {
		begin_series(writer);
		put_label(writer, "tracker", trackers[i].name);
		end_series(writer, !!(metrics->trackers & BIT(i)));
	}

	begin_fixed(writer, "gap_info", "An allocation path that is not seen");
	for (size_t i = 0; i < coverage->nr_paths; i++) {
		const struct path *path = &coverage->paths[i];

		if (path->coverage != MEMNODE_COVERAGE_GAP ||
		    !(metrics->trackers & BIT(path->tracker)))
			continue;
		begin_series(writer);
		put_label(writer, "tracker", trackers[path->tracker].name);
		put_label(writer, "path", path->name);
		end_series(writer, 1);
	}
}

static void write_scalar(struct writer *writer, const char *name,
			 const char *help, struct value value)
{
	if (value.type == VALUE_NULL)
		return;
	begin_fixed(writer, name, help);
	begin_series(writer);
	end_series(writer, value.number);
}

static void write_sampling(struct writer *writer, const struct metrics *metrics)
{
	if (metrics->trackers & TRACK_SLAB)
		write_scalar(writer, "slab_estimated",
			     "Whether the counts of objects come from a sample",
			     number_value(metrics->estimated));
	if (!(metrics->trackers & TRACK_ALLOC))
		return;
	begin_fixed(
		writer, "recorded_ratio",
		"The share of objects and stacks that the ceiling on cost let be recorded");
	begin_series(writer);
	fprintf(writer->file, " %.4f\n", metrics->recorded_ratio);
}

/* @label is NULL if the family has only the node's. */
static void write_of_node(struct writer *writer,
			  const struct node_pressure *node, const char *label,
			  const char *text, struct value value)
{
	if (value.type == VALUE_NULL)
		return;
	begin_series(writer);
	put_label(writer, "node", format_plain(node->id).text);
	if (label)
		put_label(writer, label, text);
	end_series(writer, value.number);
}

static void write_nodes(struct writer *writer,
			const struct node_pressure *nodes, size_t count)
{
	begin_fixed(writer, "node_size_bytes", "A node's memory");
	for_each_item(node, nodes, count)
		write_of_node(writer, node, NULL, NULL, node->total);

	begin_fixed(writer, "node_memory_bytes", "A node's memory, by kind");
	for_each_item(node, nodes, count) {
		for (enum memory_kind kind = 0; kind < NR_MEMORY_KINDS; kind++)
			write_of_node(writer, node, "kind",
				      memory_kind_names[kind],
				      node->memory[kind]);
	}

	begin_fixed(writer, "node_least_free_bytes",
		    "The least that was seen free in the last window");
	for_each_item(node, nodes, count)
		write_of_node(writer, node, NULL, NULL, node->least_free);

	begin_fixed(writer, "node_hugetlb_free_bytes",
		    "What is free in a node's hugetlb pools");
	for_each_item(node, nodes, count)
		write_of_node(writer, node, NULL, NULL, node->hugetlb_free);

	begin_fixed(writer, "node_watermark_bytes",
		    "A node's watermarks, summed over its zones");
	for_each_item(node, nodes, count) {
		write_of_node(writer, node, "mark", "min", node->min_mark);
		write_of_node(writer, node, "mark", "low", node->low_mark);
		write_of_node(writer, node, "mark", "high", node->high_mark);
	}

	begin_fixed(writer, "node_spilled_total",
		    "Allocations meant for a node that went to another");
	for_each_item(node, nodes, count)
		write_of_node(writer, node, NULL, NULL, node->spilled);
}

static void write_events(struct writer *writer, const struct metrics *metrics)
{
	for (enum vm_event event = 0; event < NR_VM_EVENTS; event++) {
		char *name = xformat("vm_%s_total", vm_event_names[event]);

		write_scalar(writer, name, event_help[event],
			     metrics->events[event]);
		free(name);
	}
}

static void write_findings(struct writer *writer, const struct metrics *metrics)
{
	begin_fixed(writer, "finding_raised",
		    "Whether the last window had a finding of this kind");
	for (enum finding_kind kind = 0; kind < NR_FINDING_KINDS; kind++) {
		enum verdict verdict = metrics->verdicts[kind];

		for (int hedged = 0; verdict && hedged <= 1; hedged++) {
			begin_series(writer);
			put_label(writer, "kind", finding_types[kind].name);
			put_label(writer, "hedged", hedged ? "true" : "false");
			end_series(writer,
				   verdict == (hedged ? VERDICT_HEDGED :
							VERDICT_RAISED));
		}
	}
}

static void write_module(struct writer *writer, const struct status *status,
			 const char *source)
{
	begin_fixed(writer, "info", "The module's release");
	begin_series(writer);
	put_label(writer, "version", status->version);
	if (source)
		put_label(writer, "access_source", source);
	end_series(writer, 1);

	write_scalar(writer, "page_size_bytes", "The size of a base page",
		     status->page_size);
	write_scalar(writer, "module_memory_bytes",
		     "Memory that the module uses",
		     status_total_memory(status));
}

static void write_time(struct writer *writer, uint64_t nanoseconds)
{
	begin_fixed(writer, "tracked_seconds_total",
		    "The time that the counters cover");
	begin_series(writer);
	fprintf(writer->file, " %llu.%03llu\n", nanoseconds / NSEC_PER_SEC,
		nanoseconds % NSEC_PER_SEC / NSEC_PER_MSEC);
}

void prometheus_write(FILE *file, const struct metrics *metrics,
		      const struct status *status, const char *source)
{
	struct writer writer = { .file = file };

	write_module(&writer, status, source);
	write_coverage(&writer, metrics, &status->coverage);
	for (enum metric i = 0; i < NR_METRICS; i++)
		write_metric(&writer, metrics, i);
	write_reasons(&writer, metrics, PAGES_ALLOCATED);
	write_reasons(&writer, metrics, SLAB_ALLOCATED);
	write_nodes(&writer, metrics->nodes, metrics->nr_nodes);
	write_events(&writer, metrics);
	write_findings(&writer, metrics);
	write_missed(&writer, metrics);
	write_omitted(&writer, metrics);
	write_sampling(&writer, metrics);
	write_time(&writer, metrics->nanoseconds);
	begin_family(&writer, NULL, NULL);
}
