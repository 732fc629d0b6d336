// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/genetlink.h>
#include <stdio.h>
#include <string.h>

#include "client.h"
#include "util.h"

#define RECEIVE_BYTES 32768
#define MORE_TO_COME 1

typedef void message_fn(const struct nlmsghdr *header, void *data);

struct listener {
	reply_fn *handle;
	void *data;
};

static int keep_message(const struct nlattr *attr, void *data)
{
	struct client *client = data;

	if (mnl_attr_get_type(attr) == NLMSGERR_ATTR_MSG)
		snprintf(client->message, sizeof(client->message), "%s",
			 mnl_attr_get_str(attr));
	return MNL_CB_OK;
}

/* An ack and the end of a dump both start with the error. */
static int read_verdict(struct client *client, const struct nlmsghdr *header)
{
	const int *error = mnl_nlmsg_get_payload(header);
	size_t size = header->nlmsg_type == NLMSG_DONE ?
			      sizeof(*error) :
			      sizeof(struct nlmsgerr);

	if (header->nlmsg_flags & NLM_F_ACK_TLVS)
		mnl_attr_parse(header, size, keep_message, client);
	return *error;
}

static int receive(struct client *client, message_fn *handle, void *data)
{
	_Alignas(struct nlmsghdr) char buffer[RECEIVE_BYTES];
	const struct nlmsghdr *header = (const struct nlmsghdr *)buffer;
	int left = (int)MUST(
		mnl_socket_recvfrom(client->socket, buffer, sizeof(buffer)));

	for (; mnl_nlmsg_ok(header, left);
	     header = mnl_nlmsg_next(header, &left)) {
		if (header->nlmsg_seq != client->sequence)
			die("a reply to another request");
		if (header->nlmsg_flags & NLM_F_DUMP_INTR)
			client->interrupted = true;
		if (header->nlmsg_type == NLMSG_ERROR ||
		    header->nlmsg_type == NLMSG_DONE)
			return read_verdict(client, header);
		handle(header, data);
	}
	return MORE_TO_COME;
}

static int exchange(struct client *client, message_fn *handle, void *data)
{
	const struct nlmsghdr *header = (struct nlmsghdr *)client->request;
	int result;

	client->message[0] = '\0';
	client->interrupted = false;
	MUST(mnl_socket_sendto(client->socket, header, header->nlmsg_len));
	do {
		result = receive(client, handle, data);
	} while (result == MORE_TO_COME);
	return result;
}

static struct nlmsghdr *begin(struct client *client, uint16_t family,
			      uint8_t cmd, uint16_t flags)
{
	struct nlmsghdr *header = mnl_nlmsg_put_header(client->request);
	struct genlmsghdr *generic;

	header->nlmsg_type = family;
	header->nlmsg_flags = NLM_F_REQUEST | flags;
	header->nlmsg_seq = ++client->sequence;
	generic = mnl_nlmsg_put_extra_header(header, sizeof(*generic));
	generic->cmd = cmd;
	generic->version = MEMNODE_FAMILY_VERSION;
	return header;
}

static int read_operation(const struct nlattr *operation, void *data)
{
	struct client *client = data;
	const struct nlattr *attr;

	mnl_attr_for_each_nested(attr, operation)
		if (mnl_attr_get_type(attr) == CTRL_ATTR_OP_ID)
			client->commands |= 1ULL << mnl_attr_get_u32(attr);
	return MNL_CB_OK;
}

static void read_family(const struct nlmsghdr *header, void *data)
{
	struct client *client = data;
	const struct nlattr *attr;

	mnl_attr_for_each(attr, header, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == CTRL_ATTR_FAMILY_ID)
			client->family = mnl_attr_get_u16(attr);
		if (mnl_attr_get_type(attr) == CTRL_ATTR_VERSION)
			client->version = mnl_attr_get_u32(attr);
		if (mnl_attr_get_type(attr) == CTRL_ATTR_OPS)
			mnl_attr_parse_nested(attr, read_operation, client);
	}
}

int client_try_open(struct client *client)
{
	struct mnl_socket *sock;
	struct nlmsghdr *header;
	int on = 1;
	int error;

	sock = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC);
	if (!sock)
		die("cannot open a netlink socket: %m");
	MUST(mnl_socket_bind(sock, 0, MNL_SOCKET_AUTOPID));
	MUST(mnl_socket_setsockopt(sock, NETLINK_EXT_ACK, &on, sizeof(on)));
	MUST(mnl_socket_setsockopt(sock, NETLINK_CAP_ACK, &on, sizeof(on)));
	*client = (struct client){ .socket = sock };

	header = begin(client, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, NLM_F_ACK);
	mnl_attr_put_strz(header, CTRL_ATTR_FAMILY_NAME, MEMNODE_FAMILY_NAME);
	error = exchange(client, read_family, client);
	if (error)
		client_close(client);
	return error;
}

void client_open(struct client *client)
{
	if (client_try_open(client))
		die("there is no netlink family " MEMNODE_FAMILY_NAME);
}

void client_close(struct client *client)
{
	mnl_socket_close(client->socket);
	client->socket = NULL;
}

struct nlmsghdr *client_begin(struct client *client, enum memnode_cmd cmd)
{
	bool dump = cmd >= MEMNODE_CMD_ROW_GET &&
		    cmd <= MEMNODE_CMD_WHERE_GET && cmd != MEMNODE_CMD_SAMPLE;
	struct nlmsghdr *header = begin(client, client->family, cmd,
					dump ? NLM_F_DUMP : NLM_F_ACK);

	if (client->standing)
		mnl_attr_put(header, MEMNODE_A_STANDING, 0, "");
	return header;
}

struct nlmsghdr *client_begin_hold(struct client *client,
				   const struct hold *hold)
{
	struct nlmsghdr *header = client_begin(client, MEMNODE_CMD_HOLD);

	if (hold->trackers)
		mnl_attr_put_u32(header, MEMNODE_A_TRACKERS, hold->trackers);
	if (hold->keys)
		mnl_attr_put_u32(header, MEMNODE_A_KEYS, hold->keys);
	if (hold->pid)
		mnl_attr_put_u32(header, MEMNODE_A_PID, hold->pid);
	if (hold->tid)
		mnl_attr_put_u32(header, MEMNODE_A_TID, hold->tid);
	if (hold->no_children)
		mnl_attr_put(header, MEMNODE_A_NO_CHILDREN, 0, "");
	if (hold->cgroup_id)
		mnl_attr_put_u64(header, MEMNODE_A_CGROUP_ID, hold->cgroup_id);
	if (hold->overhead)
		mnl_attr_put_u32(header, MEMNODE_A_OVERHEAD, hold->overhead);
	return header;
}

static void pass_reply(const struct nlmsghdr *header, void *data)
{
	const struct listener *listener = data;
	struct reply reply;

	reply_parse(&reply, mnl_nlmsg_get_payload_offset(header, GENL_HDRLEN),
		    mnl_nlmsg_get_payload_len(header) - GENL_HDRLEN);
	if (listener->handle)
		listener->handle(&reply, listener->data);
}

int client_send(struct client *client, reply_fn *handle, void *data)
{
	struct listener listener = { .handle = handle, .data = data };

	return exchange(client, pass_reply, &listener);
}

void client_must(const struct client *client, int error)
{
	const struct genlmsghdr *generic =
		mnl_nlmsg_get_payload((const struct nlmsghdr *)client->request);

	if (error)
		die("command %u failed: %s (%s)", generic->cmd,
		    strerror(-error), client->message);
}

int client_command(struct client *client, enum memnode_cmd cmd)
{
	client_begin(client, cmd);
	return client_send(client, NULL, NULL);
}

int client_hold(struct client *client, const struct hold *hold)
{
	client_begin_hold(client, hold);
	return client_send(client, NULL, NULL);
}

static void read_path(const struct reply *reply, void *data)
{
	struct coverage *coverage = data;
	struct path *path;

	if (coverage->nr_paths == MAX_PATHS)
		die("too many paths");
	path = &coverage->paths[coverage->nr_paths++];
	path->tracker = reply_number(reply, MEMNODE_A_TRACKER);
	path->coverage = reply_number(reply, MEMNODE_A_COVERAGE);
	snprintf(path->name, sizeof(path->name), "%s",
		 reply_string(reply, MEMNODE_A_NAME));
	snprintf(path->detail, sizeof(path->detail), "%s",
		 reply_string(reply, MEMNODE_A_DETAIL));
}

static void read_status(const struct reply *reply, void *data)
{
	struct status *status = data;

	snprintf(status->version, sizeof(status->version), "%s",
		 reply_string(reply, MEMNODE_A_VERSION));
	status->trackers = reply_number(reply, MEMNODE_A_TRACKERS);
	status->keys = reply_number(reply, MEMNODE_A_KEYS);
	status->page_size = reply_number(reply, MEMNODE_A_PAGE_SIZE);
	status->holds = reply_number(reply, MEMNODE_A_HOLDS);
	status->max_holds = reply_number(reply, MEMNODE_A_MAX_HOLDS);
	status->table_rows = reply_number(reply, MEMNODE_A_TABLE_ROWS);
	status->scope_rows = reply_number(reply, MEMNODE_A_SCOPE_ROWS);
	status->record_bytes = reply_number(reply, MEMNODE_A_RECORD_BYTES);
	status->object_bytes = reply_number(reply, MEMNODE_A_OBJECT_BYTES);
	status->node_bytes = reply_number(reply, MEMNODE_A_NODE_BYTES);
	status->cpu_bytes = reply_number(reply, MEMNODE_A_CPU_BYTES);
	status->other_bytes = reply_number(reply, MEMNODE_A_OTHER_BYTES);
	reply_each_nest(reply, MEMNODE_A_PATH, read_path, &status->coverage);
}

void client_status(struct client *client, struct status *status)
{
	memset(status, 0, sizeof(*status));
	client_begin(client, MEMNODE_CMD_STATUS_GET);
	client_must(client, client_send(client, read_status, status));
}

uint64_t status_bytes(const struct status *status)
{
	return status->record_bytes + status->object_bytes +
	       status->node_bytes + status->cpu_bytes + status->other_bytes;
}

static void read_cause(const struct reply *reply, void *data)
{
	struct window *window = data;
	struct cause *cause;

	if (window->nr_causes == MAX_CAUSES)
		die("too many causes of misses");
	cause = &window->causes[window->nr_causes++];
	cause->tracker = reply_number(reply, MEMNODE_A_TRACKER);
	cause->count = reply_number(reply, MEMNODE_A_COUNT);
	snprintf(cause->name, sizeof(cause->name), "%s",
		 reply_string(reply, MEMNODE_A_NAME));
}

static void read_window(const struct reply *reply, void *data)
{
	struct window *window = data;

	window->time = reply_number(reply, MEMNODE_A_TIME);
	window->mark = reply_number(reply, MEMNODE_A_MARK);
	reply_each_nest(reply, MEMNODE_A_MISSED, read_cause, window);
	reply_each_nest(reply, MEMNODE_A_PATH, read_path, &window->coverage);
}

void client_window(struct client *client, struct window *window)
{
	memset(window, 0, sizeof(*window));
	client_begin(client, MEMNODE_CMD_WINDOW);
	client_must(client, client_send(client, read_window, window));
}
