// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "net.h"
#include "task.h"
#include "util.h"

#define SENDER "192.0.2.1"
#define RECEIVER "192.0.2.2"

static int receiver_namespace;

static int current_namespace(void)
{
	return MUST(open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC));
}

static int enter_new_namespace(void)
{
	MUST(unshare(CLONE_NEWNET));
	return current_namespace();
}

static void control_device(const char *name, unsigned long command,
			   struct ifreq *request)
{
	int sock = MUST(socket(AF_INET, SOCK_DGRAM, 0));

	snprintf(request->ifr_name, sizeof(request->ifr_name), "%s", name);
	MUST(ioctl(sock, command, request));
	close(sock);
}

static void bring_up(const char *name)
{
	control_device(name, SIOCSIFFLAGS,
		       &(struct ifreq){ .ifr_flags = IFF_UP });
}

static void set_offload(const char *name, uint32_t command, bool on)
{
	struct ethtool_value value = { .cmd = command, .data = on };

	control_device(name, SIOCETHTOOL,
		       &(struct ifreq){ .ifr_data = (void *)&value });
}

static void configure(const char *name, const char *host)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = inet_addr(host) };
	struct ifreq request;

	memcpy(&request.ifr_addr, &address, sizeof(address));
	control_device(name, SIOCSIFADDR, &request);
	bring_up(name);
}

static int bound_socket(int type, const char *host)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = inet_addr(host) };
	int sock = MUST(socket(AF_INET, type, 0));

	MUST(bind(sock, (struct sockaddr *)&address, sizeof(address)));
	return sock;
}

static void connect_to(int sock, int peer)
{
	struct sockaddr address;
	socklen_t size = sizeof(address);

	MUST(getsockname(peer, &address, &size));
	MUST(connect(sock, &address, size));
}

void loopback_udp_pair(int pair[2])
{
	int home = current_namespace();

	enter_new_namespace();
	bring_up("lo");
	pair[0] = bound_socket(SOCK_DGRAM, "127.0.0.1");
	pair[1] = bound_socket(SOCK_DGRAM, "127.0.0.1");
	connect_to(pair[0], pair[1]);
	connect_to(pair[1], pair[0]);
	MUST(setns(home, CLONE_NEWNET));
}

void veth_tcp_pair(int pair[2])
{
	int home = current_namespace();
	int sender_namespace, listener;
	char command[128];

	receiver_namespace = enter_new_namespace();
	sender_namespace = enter_new_namespace();
	snprintf(command, sizeof(command),
		 "ip link add out type veth peer name in netns /proc/%d/fd/%d",
		 getpid(), receiver_namespace);
	if (!shell("%s", command))
		die("cannot create a veth");
	/* A veth skips GRO if its peer could have sent whole packets. */
	set_offload("out", ETHTOOL_STSO, false);
	configure("out", SENDER);
	/* On a slow machine TCP would send two segments at a time. */
	write_file("/proc/sys/net/ipv4/tcp_min_tso_segs", "16");

	MUST(setns(receiver_namespace, CLONE_NEWNET));
	set_offload("in", ETHTOOL_SGRO, true);
	configure("in", RECEIVER);
	listener = bound_socket(SOCK_STREAM, RECEIVER);
	MUST(listen(listener, 1));

	MUST(setns(sender_namespace, CLONE_NEWNET));
	pair[0] = bound_socket(SOCK_STREAM, SENDER);
	connect_to(pair[0], listener);
	pair[1] = MUST(accept(listener, NULL, NULL));
	MUST(setns(home, CLONE_NEWNET));
}

/* The @column'th number, from 0, behind the last @label in the file. */
static int64_t read_column(const char *path, const char *label, int column)
{
	FILE *file = fopen(path, "re");
	int64_t number = -1;
	char line[1024];

	if (!file)
		die("cannot read %s: %m", path);
	while (fgets(line, sizeof(line), file)) {
		char *next = strstr(line, label);

		if (!next)
			continue;
		next += strlen(label);
		for (int i = 0; i <= column; i++)
			number = strtoll(next, &next, 10);
	}
	fclose(file);
	return number;
}

void veth_packets(int64_t *sent, int64_t *delivered)
{
	int home = current_namespace();

	MUST(setns(receiver_namespace, CLONE_NEWNET));
	*sent = read_column("/proc/self/net/dev", " in:", 1);
	*delivered = read_column("/proc/self/net/snmp", "Ip:", 2);
	MUST(setns(home, CLONE_NEWNET));
}
