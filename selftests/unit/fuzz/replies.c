// SPDX-License-Identifier: GPL-2.0
/*
 * The input is one datagram from the module. Each message in it answers the
 * command that it names, and what they add up to is shown as a report.
 */
#include <linux/genetlink.h>
#include <stdlib.h>
#include <string.h>

#include "../tool/machine.h"
#include "fuzz.h"
#include "source/module/naming.h"
#include "source/module/netlink.h"

#define COLUMNS 80

static const char *const views[] = {
	"--top 8",
	"--top 8 --by site,stack,free_stack,process,thread,cgroup,free_process",
	"--top 8 --cross-node --by cache,reason,context,gfp,order,user_site",
	"--top 8 --access --by symbol,line,page,mapping --columns op,latency",
};

static bool decode_as_named(const void *attributes, size_t size, void *data)
{
	const struct genlmsghdr *header =
		(const void *)((const char *)attributes - GENL_HDRLEN);
	struct decoder *decoder = data;

	decoder->command = header->cmd % (MEMNODE_CMD_MAX + 1);
	return decode_reply(attributes, size, decoder);
}

static void receive(struct machine *m, const uint8_t *data, size_t size)
{
	struct sample_log log = {};
	struct decoder decoder = { 0,
				   &m->names,
				   &m->status,
				   &m->snapshot,
				   .batch = &m->batch,
				   .log = &log };
	struct exchange exchange = { decode_as_named, &decoder, .sequence = 1 };
	struct baseline baseline = { .time = m->snapshot.start };

	netlink_parse(&exchange, data, size);
	snapshot_subtract(&m->snapshot, &baseline);
	baseline_free(&baseline);
	sample_log_free(&log);
	for (size_t i = 0; i < m->batch.nr_rows; i++) {
		access_name_region(m->batch.rows[i].access, NULL, &m->names);
		row_table_add_samples(&m->accesses, &m->batch.rows[i],
				      &m->names);
	}
}

static void require_plain(const char *text)
{
	if (strpbrk(text, "\033\r\b"))
		abort();
}

/* The machine itself aborts unless the JSON is valid. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *flags = views[size / NLMSG_ALIGNTO % ARRAY_SIZE(views)];
	struct machine machine;

	machine_init(&machine, 2);
	receive(&machine, data, size);
	machine_json(&machine, flags);
	require_plain(machine_text(&machine, flags, COLUMNS));
	if (machine.status.version) {
		machine_status(&machine, true);
		require_plain(machine_status(&machine, false));
	}
	machine_free(&machine);
	return 0;
}
