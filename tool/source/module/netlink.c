// SPDX-License-Identifier: GPL-2.0
/* A generic netlink socket: sends a request, and takes its replies apart. */
#include <errno.h>
#include <linux/genetlink.h>
#include <stdio.h>
#include <stdlib.h>

#include "source/module/attrs.h"
#include "source/module/netlink.h"
#include "util/alloc.h"

int netlink_open(struct netlink *netlink)
{
	int on = 1;

	/* The kernel replies within send() and recv(), so they need not block. */
	netlink->socket = mnl_socket_open2(NETLINK_GENERIC,
					   SOCK_CLOEXEC | SOCK_NONBLOCK);
	if (!netlink->socket)
		return errno;

	netlink->buffer = xzalloc(1, NETLINK_BUFFER_SIZE);
	if (mnl_socket_setsockopt(netlink->socket, NETLINK_EXT_ACK, &on,
				  sizeof(on)) ||
	    mnl_socket_setsockopt(netlink->socket, NETLINK_CAP_ACK, &on,
				  sizeof(on)) ||
	    mnl_socket_bind(netlink->socket, 0, MNL_SOCKET_AUTOPID))
		return errno;
	return 0;
}

void netlink_close(struct netlink *netlink)
{
	if (netlink->socket)
		mnl_socket_close(netlink->socket);
	free(netlink->buffer);
	*netlink = (struct netlink){};
}

struct nlmsghdr *netlink_request(struct netlink *netlink, uint16_t family,
				 uint8_t command, uint8_t version,
				 uint16_t flags)
{
	struct nlmsghdr *header = mnl_nlmsg_put_header(netlink->buffer);
	struct genlmsghdr *generic;

	header->nlmsg_type = family;
	header->nlmsg_flags = NLM_F_REQUEST | flags;
	header->nlmsg_seq = ++netlink->sequence;

	generic = mnl_nlmsg_put_extra_header(header, sizeof(*generic));
	generic->cmd = command;
	generic->version = version;
	return header;
}

/* The first failure is the cause of any others. */
static void set_error(struct exchange *exchange, int error)
{
	if (!exchange->error)
		exchange->error = error;
}

static void parse_extended_ack(struct exchange *exchange, const void *payload,
			       size_t size)
{
	static const enum mnl_attr_data_type types[] = {
		[NLMSGERR_ATTR_MSG] = MNL_TYPE_NUL_STRING,
	};
	static const struct attr_policy policy = { types, ARRAY_SIZE(types) };
	struct attrs attrs;

	if (attrs_parse(&attrs, &policy, payload, size) &&
	    attrs_has(&attrs, NLMSGERR_ATTR_MSG))
		snprintf(exchange->message, sizeof(exchange->message), "%s",
			 attrs_string(&attrs, NLMSGERR_ATTR_MSG));
}

/* An ack and the end of a dump both begin with a negated errno value. */
static void parse_end(struct exchange *exchange, const struct nlmsghdr *header)
{
	bool is_ack = header->nlmsg_type == NLMSG_ERROR;
	size_t fixed = is_ack ? sizeof(struct nlmsgerr) : sizeof(int);
	size_t size = mnl_nlmsg_get_payload_len(header);
	const int *code = mnl_nlmsg_get_payload(header);

	exchange->done = true;
	if (size < fixed || *code > 0 || *code < -INT16_MAX) {
		set_error(exchange, EBADMSG);
		return;
	}
	set_error(exchange, -*code);

	if ((header->nlmsg_flags & NLM_F_ACK_TLVS) &&
	    (!is_ack || (header->nlmsg_flags & NLM_F_CAPPED)))
		parse_extended_ack(exchange, (const char *)code + fixed,
				   size - fixed);
}

static void parse_reply(struct exchange *exchange,
			const struct nlmsghdr *header)
{
	size_t size = mnl_nlmsg_get_payload_len(header);

	if (exchange->error || !exchange->handle)
		return;

	if (size < GENL_HDRLEN ||
	    !exchange->handle(mnl_nlmsg_get_payload_offset(header, GENL_HDRLEN),
			      size - GENL_HDRLEN, exchange->data))
		set_error(exchange, EBADMSG);
}

static void parse_message(struct exchange *exchange,
			  const struct nlmsghdr *header)
{
	if (!header->nlmsg_seq)
		exchange->notified = true;
	if (header->nlmsg_seq != exchange->sequence)
		return;
	if (header->nlmsg_flags & NLM_F_DUMP_INTR)
		exchange->inconsistent = true;

	if (header->nlmsg_type == NLMSG_ERROR ||
	    header->nlmsg_type == NLMSG_DONE)
		parse_end(exchange, header);
	else if (header->nlmsg_type >= NLMSG_MIN_TYPE)
		parse_reply(exchange, header);
}

void netlink_parse(struct exchange *exchange, const void *datagram, size_t size)
{
	size_t offset = 0;

	/* Not mnl_nlmsg_ok(), which takes lengths from 2 GiB for negative. */
	while (offset < size && !exchange->done) {
		const struct nlmsghdr *header =
			(const void *)((const char *)datagram + offset);

		if (size - offset < sizeof(*header) ||
		    header->nlmsg_len < sizeof(*header) ||
		    header->nlmsg_len > size - offset) {
			set_error(exchange, EBADMSG);
			exchange->done = true;
			return;
		}
		parse_message(exchange, header);
		offset += NLMSG_ALIGN(header->nlmsg_len);
	}
}

int netlink_exchange(struct netlink *netlink, struct exchange *exchange)
{
	const struct nlmsghdr *request = netlink->buffer;
	ssize_t size;

	exchange->sequence = request->nlmsg_seq;
	size = mnl_socket_sendto(netlink->socket, request, request->nlmsg_len);

	while (size >= 0 && !exchange->done) {
		size = mnl_socket_recvfrom(netlink->socket, netlink->buffer,
					   NETLINK_BUFFER_SIZE);
		if (size >= 0)
			netlink_parse(exchange, netlink->buffer, (size_t)size);
	}
	/* A request that fails with EINTR is the only one to get no ack. */
	if (size < 0)
		set_error(exchange, errno == EAGAIN ? EINTR : errno);
	netlink->notified |= exchange->notified;
	return exchange->error;
}

void netlink_listen(struct netlink *netlink)
{
	while (mnl_socket_recvfrom(netlink->socket, netlink->buffer,
				   NETLINK_BUFFER_SIZE) > 0)
		netlink->notified = true;
}
