/* SPDX-License-Identifier: GPL-2.0 */
/* Requests over a generic netlink socket, and the framing of their replies. */
#ifndef MEMNODE_SOURCE_MODULE_NETLINK_H
#define MEMNODE_SOURCE_MODULE_NETLINK_H

#include <libmnl/libmnl.h>
#include <stdbool.h>
#include <stdint.h>

/* The most that the kernel puts in one datagram of a dump. */
#define NETLINK_BUFFER_SIZE 32768

struct netlink {
	struct mnl_socket *socket;
	void *buffer;
	uint32_t sequence;
	bool notified; /* a message has come that no request asked for */
};

/**
 * struct exchange - the replies to one request
 * @handle: optional; takes the attributes of each reply, and returns false if
 *	they are malformed
 * @data: for @handle
 * @sequence: of the request
 * @done: the last reply has come
 * @inconsistent: the dump was disturbed, and must be asked for again
 * @notified: a message came between them that no request asked for
 * @error: an errno value; EBADMSG for a malformed reply
 * @message: the extended ack, or empty
 */
struct exchange {
	bool (*handle)(const void *attributes, size_t size, void *data);
	void *data;
	uint32_t sequence;
	bool done;
	bool inconsistent;
	bool notified;
	int error;
	char message[256];
};

/* Returns 0 or an errno value. */
int netlink_open(struct netlink *netlink);
void netlink_close(struct netlink *netlink);

/* Starts a request in the buffer. @flags is NLM_F_ACK or NLM_F_DUMP. */
struct nlmsghdr *netlink_request(struct netlink *netlink, uint16_t family,
				 uint8_t command, uint8_t version,
				 uint16_t flags);

/* Sends that request and reads all replies. Returns @exchange->error. */
int netlink_exchange(struct netlink *netlink, struct exchange *exchange);

/* Reads what has come unasked, between requests. */
void netlink_listen(struct netlink *netlink);

/* Takes in one datagram, which must be aligned as by malloc(). */
void netlink_parse(struct exchange *exchange, const void *datagram,
		   size_t size);

#endif
