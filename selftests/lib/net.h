/* SPDX-License-Identifier: GPL-2.0 */
/* Connected sockets, in network namespaces that end with the test. */
#ifndef SELFTESTS_NET_H
#define SELFTESTS_NET_H

#include <stdint.h>

void loopback_udp_pair(int pair[2]);

/*
 * What is written to pair[0] crosses a veth in segments, which GRO joins again
 * for pair[1].
 */
void veth_tcp_pair(int pair[2]);
/* The packets that the veth has carried that way, and those left after GRO. */
void veth_packets(int64_t *sent, int64_t *delivered);

#endif
