// SPDX-License-Identifier: GPL-2.0
/* Prints a datagram with a reply of each kind, for the fuzzer to start from. */
#include <linux/genetlink.h>
#include <stdio.h>
#include <string.h>

#include "../tool/machine.h"

#define FAMILY 30
#define PRINT(command, ...) print(MEMNODE_CMD_##command, ATTRS(__VA_ARGS__))

#define A_PATH                                                           \
	NEST(PATH, U32(TRACKER, 0), STR(NAME, "path"), U32(COVERAGE, 2), \
	     STR(DETAIL, "Unseen."))

enum id {
	ORIGIN = 1,
	SITE,
	CALLER,
	OWNER,
	USER_SITE,
	CGROUP,
	CACHE,
	ROWS
};

static void print(enum memnode_cmd command, const struct fake_attr *attrs)
{
	uint64_t buffer[128];
	struct nlmsghdr *message = mnl_nlmsg_put_header(buffer);
	struct genlmsghdr *generic = mnl_nlmsg_put_extra_header(message,
								GENL_HDRLEN);

	message->nlmsg_type = FAMILY;
	message->nlmsg_seq = 1;
	generic->cmd = command;
	put_attrs(message, attrs);
	fwrite(message, message->nlmsg_len, 1, stdout);
}

static void print_counts(void)
{
	PRINT(WINDOW, U64(TIME, 7000000000), U64(MARK, ROWS), A_PATH,
	      NEST(MISSED, U32(TRACKER, 0), STR(NAME, "table_full"),
		   U64(COUNT, 3)));
	for (uint32_t kind = 0; kind <= MEMNODE_ROW_MOVE; kind++)
		PRINT(ROW_GET, U64(ID, ROWS + kind), U32(KIND, kind),
		      U32(TRACKER, kind == MEMNODE_ROW_LIVE), U32(FLAGS, 0),
		      U32(HOME, 1), U32(ALLOC_NODE, 0), U32(FREE_NODE, 1),
		      U32(TO_NODE, 0), U64(COUNT, 9000), U64(BYTES, 1 << 25),
		      U64(BYTES_REQUESTED, 1 << 24), U64(ORIGIN, ORIGIN),
		      U64(FRAME, CALLER), U64(OWNER, OWNER), U32(CONTEXT, 0));
	PRINT(ACCESS_GET, U64(COUNT, 500), U32(CPU_NODE, 0), U32(HOME, 1),
	      U32(FLAGS, 0), U64(PERIOD, 9), U64(LATENCY, 99), U32(OP, 1),
	      U32(SIZE, 8), U64(DATA_SRC, 0x142), U64(OWNER, OWNER),
	      U64(ORIGIN, ORIGIN), U64(CACHE, CACHE), U32(PID, 5), U64(TIME, 6),
	      U64(PFN, 7), U32(OFFSET, 64), U64(ADDRESS, 0x1040),
	      U64(DEVICE, 1), U64(INODE, 2), U32(GENERATION, 3),
	      NEST(CODE, STR(NAME, "f"), STR(MODULE, "m"), U32(OFFSET, 4)),
	      NEST(DATUM, STR(NAME, "v"), U32(OFFSET, 8)));
}

/* A string with its terminator has the size of one sample. */
static void print_log(void)
{
	char sample[sizeof(struct memnode_sample)] = "";

	memset(sample, 1, sizeof(sample) - 1);
	PRINT(ACCESS_GET, U32(CPU_NODE, 1), U64(COUNT, 2), STR(LOG, sample));
}

static void print_names(void)
{
	PRINT(ORIGIN_GET, U64(ID, ORIGIN), U32(FLAGS, 0), U32(CONTEXT, 0),
	      U32(REASON, MEMNODE_REASON_ACCIDENT), U32(ORDER, 0),
	      STR(GFP, "GFP_KERNEL"), STR(MIGRATETYPE, "movable"),
	      U64(FRAME, SITE), U64(OWNER, OWNER), U64(USER_SITE, USER_SITE),
	      U64(CACHE, CACHE));
	PRINT(FRAME_GET, U64(ID, SITE), U32(FLAGS, 0), STR(NAME, "f.isra.0"),
	      STR(MODULE, "m"), U64(PARENT, CALLER));
	PRINT(FRAME_GET, U64(ID, CALLER), U32(FLAGS, 0), STR(NAME, "g"));
	PRINT(OWNER_GET, U64(ID, OWNER), U32(FLAGS, 0), U32(PID, 5),
	      U32(TID, 6), U64(TIME, 7), STR(NAME, "sh"), U64(CGROUP, CGROUP));
	PRINT(USER_SITE_GET, U64(ID, USER_SITE), U32(PID, 5), U64(TIME, 6),
	      U64(ADDRESS, 7), NEST(CALLER, U64(ADDRESS, 8), U32(OFFSET, 0)));
	PRINT(CGROUP_GET, U64(ID, CGROUP), U64(CGROUP_ID, 1), STR(NAME, "a"),
	      U64(PARENT, 0));
	PRINT(CACHE_GET, U64(ID, CACHE), STR(NAME, "dentry"));
}

int main(void)
{
	PRINT(STATUS_GET, STR(VERSION, "1"), U32(TRACKERS, 7), U32(KEYS, 255),
	      U32(PAGE_SIZE, 4096), U32(HOLDS, 1), U32(MAX_HOLDS, 16),
	      U64(NODE_BYTES, 1 << 20), U32(SOURCES, 7), A_PATH,
	      NEST(STANDING_HOLD, U32(TRACKERS, 7), U32(KEYS, 1), U64(TIME, 1),
		   U32(SOURCE, 1), U32(FREQUENCY, 997)));
	PRINT(SAMPLE, U32(FLAGS, 0), U32(ACCESS_ROWS, 16));
	print_counts();
	print_log();
	print_names();
	return fflush(stdout) != 0;
}
