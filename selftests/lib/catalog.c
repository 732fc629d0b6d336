// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "catalog.h"
#include "util.h"

struct dump {
	struct catalog *catalog;
	enum memnode_cmd cmd;
	uint64_t since;
};

static int compare_ids(const void *left, const void *right)
{
	const struct catalog_entry *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

static struct catalog_entry *add_entry(struct catalog *catalog,
				       const struct catalog_entry *key)
{
	struct catalog_entry *entry = zalloc(sizeof(*entry));

	entry->id = key->id;
	entry->cmd = key->cmd;
	if (!tsearch(entry, &catalog->tree, compare_ids))
		die("out of memory");
	if (!catalog->least_id || entry->id < catalog->least_id)
		catalog->least_id = entry->id;
	if (entry->id > catalog->greatest_id)
		catalog->greatest_id = entry->id;
	return entry;
}

struct catalog_entry *catalog_entry(struct catalog *catalog,
				    enum memnode_cmd cmd, uint64_t id)
{
	struct catalog_entry key = { .id = id, .cmd = cmd };
	struct catalog_entry **found = tfind(&key, &catalog->tree, compare_ids);

	if (!id)
		die("dump %u has the id 0", cmd);
	if (!found)
		return add_entry(catalog, &key);
	if ((*found)->cmd != cmd)
		die("dumps %u and %u share id %" PRIu64, (*found)->cmd, cmd,
		    id);
	return *found;
}

const void *catalog_follow(struct catalog *catalog, const struct reply *reply,
			   enum memnode_attr type, enum memnode_cmd cmd)
{
	if (!reply->last[type])
		return NULL;
	return &catalog_entry(catalog, cmd, reply_number(reply, type))->origin;
}

/* An entry may be sent again, but its strings must not change. */
static void keep_string(char **kept, const struct reply *reply,
			enum memnode_attr type)
{
	if (!*kept)
		*kept = reply_copy(reply, type);
	else if (strcmp(*kept, reply_string(reply, type)) != 0)
		die("'%s' became '%s'", *kept, reply_string(reply, type));
}

static void read_origin(struct catalog *catalog, const struct reply *reply,
			struct origin *origin)
{
	origin->flags = reply_number(reply, MEMNODE_A_FLAGS);
	origin->context = reply_number(reply, MEMNODE_A_CONTEXT);
	origin->reason = reply_optional(reply, MEMNODE_A_REASON);
	origin->order = reply_optional(reply, MEMNODE_A_ORDER);
	origin->weight = reply_optional(reply, MEMNODE_A_WEIGHT);
	keep_string(&origin->gfp, reply, MEMNODE_A_GFP);
	keep_string(&origin->migratetype, reply, MEMNODE_A_MIGRATETYPE);
	origin->stack = catalog_follow(catalog, reply, MEMNODE_A_FRAME,
				       MEMNODE_CMD_FRAME_GET);
	origin->owner = catalog_follow(catalog, reply, MEMNODE_A_OWNER,
				       MEMNODE_CMD_OWNER_GET);
	origin->user_site = catalog_follow(catalog, reply, MEMNODE_A_USER_SITE,
					   MEMNODE_CMD_USER_SITE_GET);
	origin->cache = catalog_follow(catalog, reply, MEMNODE_A_CACHE,
				       MEMNODE_CMD_CACHE_GET);
}

static void read_frame(struct catalog *catalog, const struct reply *reply,
		       struct frame *frame)
{
	frame->flags = reply_number(reply, MEMNODE_A_FLAGS);
	frame->offset = reply_optional(reply, MEMNODE_A_OFFSET);
	keep_string(&frame->name, reply, MEMNODE_A_NAME);
	keep_string(&frame->module, reply, MEMNODE_A_MODULE);
	frame->parent = catalog_follow(catalog, reply, MEMNODE_A_PARENT,
				       MEMNODE_CMD_FRAME_GET);
}

static void read_owner(struct catalog *catalog, const struct reply *reply,
		       struct owner *owner)
{
	owner->pid = reply_optional(reply, MEMNODE_A_PID);
	owner->tid = reply_optional(reply, MEMNODE_A_TID);
	owner->start_time = reply_optional(reply, MEMNODE_A_TIME);
	keep_string(&owner->comm, reply, MEMNODE_A_NAME);
	owner->cgroup = catalog_follow(catalog, reply, MEMNODE_A_CGROUP,
				       MEMNODE_CMD_CGROUP_GET);
}

static void read_caller(const struct reply *reply, void *data)
{
	struct user_site *site = data;

	if (site->nr_callers == MEMNODE_MAX_CALLERS)
		die("too many callers");
	site->callers[site->nr_callers++] = reply_number(reply,
							 MEMNODE_A_ADDRESS);
}

static void read_user_site(const struct reply *reply, struct user_site *site)
{
	site->pid = reply_number(reply, MEMNODE_A_PID);
	site->time = reply_number(reply, MEMNODE_A_TIME);
	site->address = reply_number(reply, MEMNODE_A_ADDRESS);
	site->nr_callers = 0;
	reply_each_nest(reply, MEMNODE_A_CALLER, read_caller, site);
}

static void read_cgroup(struct catalog *catalog, const struct reply *reply,
			struct cgroup *cgroup)
{
	cgroup->inode = reply_number(reply, MEMNODE_A_CGROUP_ID);
	keep_string(&cgroup->name, reply, MEMNODE_A_NAME);
	cgroup->parent = catalog_follow(catalog, reply, MEMNODE_A_PARENT,
					MEMNODE_CMD_CGROUP_GET);
}

static void read_entry(const struct reply *reply, void *data)
{
	const struct dump *dump = data;
	struct catalog *catalog = dump->catalog;
	uint64_t id = reply_number(reply, MEMNODE_A_ID);
	struct catalog_entry *entry = catalog_entry(catalog, dump->cmd, id);

	if (id < dump->since)
		die("dump %u sent an id below SINCE", dump->cmd);
	entry->described = true;

	if (dump->cmd == MEMNODE_CMD_ORIGIN_GET)
		read_origin(catalog, reply, &entry->origin);
	else if (dump->cmd == MEMNODE_CMD_FRAME_GET)
		read_frame(catalog, reply, &entry->frame);
	else if (dump->cmd == MEMNODE_CMD_OWNER_GET)
		read_owner(catalog, reply, &entry->owner);
	else if (dump->cmd == MEMNODE_CMD_USER_SITE_GET)
		read_user_site(reply, &entry->user_site);
	else if (dump->cmd == MEMNODE_CMD_CGROUP_GET)
		read_cgroup(catalog, reply, &entry->cgroup);
	else
		keep_string(&entry->cache.name, reply, MEMNODE_A_NAME);
}

static void read_dump(struct client *client, struct dump *dump)
{
	do {
		struct nlmsghdr *header = client_begin(client, dump->cmd);

		if (dump->since)
			mnl_attr_put_u64(header, MEMNODE_A_SINCE, dump->since);
		client_must(client, client_send(client, read_entry, dump));
	} while (client->interrupted);
}

void catalog_read(struct catalog *catalog, struct client *client,
		  uint64_t since)
{
	struct dump dump = { .catalog = catalog, .since = since };

	for (dump.cmd = MEMNODE_CMD_ORIGIN_GET;
	     dump.cmd <= MEMNODE_CMD_CACHE_GET; dump.cmd++)
		read_dump(client, &dump);
}

static void require(const void *part)
{
	const struct catalog_entry *entry;

	if (!part)
		return;
	entry = (const void *)((const char *)part -
			       offsetof(struct catalog_entry, origin));
	if (!entry->described)
		die("dump %u lacks id %" PRIu64, entry->cmd, entry->id);
}

void catalog_require_stack(const struct frame *stack)
{
	for (; stack; stack = stack->parent)
		require(stack);
}

void catalog_require_owner(const struct owner *owner)
{
	const struct cgroup *cgroup = owner ? owner->cgroup : NULL;

	require(owner);
	for (; cgroup; cgroup = cgroup->parent)
		require(cgroup);
}

void catalog_require_origin(const struct origin *origin)
{
	if (!origin)
		return;
	require(origin);
	require(origin->user_site);
	require(origin->cache);
	catalog_require_stack(origin->stack);
	catalog_require_owner(origin->owner);
}

static void free_entry(void *data)
{
	struct catalog_entry *entry = data;

	if (entry->cmd == MEMNODE_CMD_ORIGIN_GET) {
		free(entry->origin.gfp);
		free(entry->origin.migratetype);
	} else if (entry->cmd == MEMNODE_CMD_FRAME_GET) {
		free(entry->frame.name);
		free(entry->frame.module);
	} else if (entry->cmd == MEMNODE_CMD_OWNER_GET) {
		free(entry->owner.comm);
	} else if (entry->cmd == MEMNODE_CMD_CGROUP_GET) {
		free(entry->cgroup.name);
	} else if (entry->cmd == MEMNODE_CMD_CACHE_GET) {
		free(entry->cache.name);
	}
	free(entry);
}

void catalog_free(struct catalog *catalog)
{
	tdestroy(catalog->tree, free_entry);
	catalog->tree = NULL;
}

const struct frame *stack_site(const struct frame *stack)
{
	while (stack && stack->flags & MEMNODE_FRAME_F_ALLOCATOR)
		stack = stack->parent;
	return stack;
}

const struct frame *stack_find(const struct frame *stack, const char *pattern)
{
	while (stack && (!stack->name || fnmatch(pattern, stack->name, 0)))
		stack = stack->parent;
	return stack;
}
