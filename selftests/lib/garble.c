// SPDX-License-Identifier: GPL-2.0
#include <linux/genetlink.h>
#include <stdlib.h>
#include <unistd.h>

#include "garble.h"
#include "util.h"

#define MAX_JUNK 40
#define MAX_FREQUENCY 200

/* What a command takes, and how often it is given, in percent. */
struct habit {
	enum memnode_cmd cmd;
	enum memnode_attr type;
	unsigned int size, percent;
	/* A sensible value is below this. */
	uint64_t bound;
};

#define HABIT(cmd, type, ...)                                    \
	{                                                        \
		MEMNODE_CMD_##cmd, MEMNODE_A_##type, __VA_ARGS__ \
	}

static const struct habit habits[] = {
	HABIT(HOLD, TRACKERS, 4, 95, 8),
	HABIT(HOLD, KEYS, 4, 80, 2 * MEMNODE_KEY_SAMPLE_LOG),
	HABIT(HOLD, PID, 4, 15, 3),
	HABIT(HOLD, TID, 4, 10, 3),
	HABIT(HOLD, CGROUP_ID, 8, 10, 3),
	HABIT(HOLD, NO_CHILDREN, 0, 10, 1),
	HABIT(SAMPLE, SOURCE, 4, 95, 4),
	HABIT(SAMPLE, FREQUENCY, 4, 90, MAX_FREQUENCY),
	HABIT(WINDOW, ACCESS_ONLY, 0, 30, 1),
	HABIT(ROW_GET, ALL_LIVE, 0, 30, 1),
	HABIT(ROW_GET, HOLD_LIVE, 0, 30, 1),
	HABIT(ORIGIN_GET, SINCE, 8, 50, 10000),
	HABIT(FRAME_GET, SINCE, 8, 50, 10000),
	HABIT(WHERE_GET, FD, 4, 90, 16),
	HABIT(WHERE_GET, INODE, 8, 30, 16),
};

static const struct habit event_habits[] = {
	HABIT(SAMPLE, PMU_TYPE, 4, 95, 16),
	HABIT(SAMPLE, CONFIG, 8, 80, 0x200),
	HABIT(SAMPLE, CONFIG1, 8, 30, 64),
	HABIT(SAMPLE, PRECISE_IP, 4, 50, 4),
	HABIT(SAMPLE, OP, 4, 50, 4),
	HABIT(SAMPLE, EXCLUDE_GUEST, 0, 50, 1),
};

void garble_seed(unsigned int seed)
{
	srandom(seed);
}

static uint64_t below(uint64_t bound)
{
	return random() % bound;
}

static bool chance(unsigned int percent)
{
	return below(100) < percent;
}

/* A power of two or its neighbour, or the same below 0. */
static uint64_t extreme(void)
{
	uint64_t value = 1ULL << below(64);

	value += below(3) - 1;
	return chance(30) ? -value : value;
}

static void put_habit(struct nlmsghdr *header, const struct habit *habit)
{
	uint64_t value = chance(90) ? below(habit->bound) : extreme();

	if (!chance(habit->percent))
		return;
	/* A fast timer is allowed, and would leave an emulator no time at all. */
	if (habit->type == MEMNODE_A_FREQUENCY &&
	    (uint32_t)value <= MEMNODE_MAX_FREQUENCY)
		value %= MAX_FREQUENCY;
	if (habit->size == sizeof(uint32_t))
		mnl_attr_put_u32(header, habit->type, value);
	else
		mnl_attr_put(header, habit->type, habit->size, &value);
}

static void put_junk(struct nlmsghdr *header)
{
	const uint16_t type = chance(90) ? below(MEMNODE_A_MAX + 3) : extreme();
	uint8_t junk[MAX_JUNK];

	for (size_t i = 0; i < sizeof(junk); i++)
		junk[i] = random();
	mnl_attr_put(header, type, chance(60) ? 4 * below(3) : below(MAX_JUNK),
		     junk);
}

static void put_event(struct nlmsghdr *header)
{
	static const char *const cpus[] = { "0", "1-2", "0-4294967295", "3-1",
					    "",	 "N",	"0-3:1/0",	"x" };
	struct nlattr *nest = mnl_attr_nest_start(header, MEMNODE_A_EVENT);

	for (size_t i = 0; i < ARRAY_SIZE(event_habits); i++)
		put_habit(header, &event_habits[i]);
	if (chance(30))
		mnl_attr_put_strz(header, MEMNODE_A_CPUS,
				  cpus[below(ARRAY_SIZE(cpus))]);
	if (chance(5))
		put_junk(header);
	mnl_attr_nest_end(header, nest);
}

static void put_lists(struct nlmsghdr *header, uint8_t cmd)
{
	if (cmd == MEMNODE_CMD_SAMPLE && chance(40))
		for (int i = chance(80) ? 1 : MEMNODE_MAX_EVENTS + 1; i--;)
			put_event(header);
	if (cmd == MEMNODE_CMD_HOLD && chance(5))
		for (uint64_t i = MEMNODE_MAX_SCOPE_IDS + below(2); i--;)
			mnl_attr_put_u32(header, MEMNODE_A_PID, 1);
}

/* The netlink header stays whole, so that there is always an answer. */
static void damage(struct nlmsghdr *header)
{
	uint8_t *payload = mnl_nlmsg_get_payload(header);
	const size_t size = mnl_nlmsg_get_payload_len(header);
	const size_t place = 1 + below(size - 1);

	if (chance(30))
		header->nlmsg_len -= size - place;
	else
		payload[place] ^= 1 << below(8);
}

uint8_t garble_begin(struct client *client)
{
	/* Else few holds would get as far as a source. */
	const uint8_t cmd = chance(15) ? MEMNODE_CMD_HOLD :
			    chance(15) ? MEMNODE_CMD_SAMPLE :
					 below(MEMNODE_CMD_MAX + 3);
	struct nlmsghdr *header = client_begin(client, cmd);

	if (chance(5))
		header->nlmsg_flags = random() | NLM_F_REQUEST | NLM_F_ACK;
	for (size_t i = 0; i < ARRAY_SIZE(habits); i++)
		if (habits[i].cmd == cmd)
			put_habit(header, &habits[i]);
	put_lists(header, cmd);
	if (chance(15))
		mnl_attr_put(header, MEMNODE_A_STANDING, 0, "");
	while (chance(10))
		put_junk(header);
	if (chance(10))
		damage(header);
	return cmd;
}
