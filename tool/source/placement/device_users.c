// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the processes behind a device's traffic. The kernel counts a process's
 * I/O, but not by device. So this works only while all busy devices of a kind are
 * on one node, where it does not matter which of them a process uses.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "source/placement/devices.h"
#include "util/file.h"
#include "util/text.h"

#define MAX_SOCKETS 4096 /* of each protocol, and descriptors of each process */

/* A user has at least this part of the disks' bytes, or of a CPU in the kernel. */
#define MIN_USER_PERCENT 1

struct socket_search {
	pid_t pid;
	const struct number_set *external;
	size_t nr_seen;
	bool found;
};

/* As /proc/net prints addresses: in words of the host's byte order. */
static bool is_loopback(const char *address)
{
	const size_t length = strcspn(address, ":");

	return length >= 2 &&
	       (starts_with(address + length - 2, "7F") ||
		starts_with(address, "00000000000000000000000001000000"));
}

/* A line is: SLOT LOCAL REMOTE STATE QUEUES TIMER RETRIES UID TIMEOUT INODE */
static void add_if_external(struct number_set *inodes, char *line, bool is_tcp)
{
	enum {
		LOCAL = 1,
		REMOTE,
		STATE,
		INODE = 9
	};
	const char *fields[INODE + 1];
	char *rest = NULL;
	uint64_t inode;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = strtok_r(i ? NULL : line, " \n", &rest) ?: "";
	if (is_tcp && strcmp(fields[STATE], "01") != 0)
		return;
	if (!is_loopback(fields[LOCAL]) && !is_loopback(fields[REMOTE]) &&
	    file_field(fields[INODE], "", &inode))
		number_set_add(inodes, inode);
}

/* Established TCP connections and UDP sockets, in @pid's network namespace. */
static void list_external_sockets(struct number_set *inodes, pid_t pid)
{
	static const char *const tables[] = { "tcp", "tcp6", "udp", "udp6" };
	char *line = NULL;
	size_t size = 0;

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		char *path = xformat("/proc/%d/net/%s", pid, tables[i]);
		FILE *file = fopen(path, "re");

		free(path);
		if (!file)
			continue;
		for (size_t n = 0;
		     n < MAX_SOCKETS && getline(&line, &size, file) > 0; n++)
			add_if_external(inodes, line, tables[i][0] == 't');
		fclose(file);
	}
	free(line);
}

/* The number in a link such as "socket:[12]", or 0. */
static uint64_t linked_number(pid_t pid, const char *name, const char *label)
{
	char *path = xformat("/proc/%d/%s", pid, name);
	char target[64] = "";
	uint64_t number = 0;

	if (readlink(path, target, sizeof(target) - 1) > 0 &&
	    starts_with(target, label))
		file_field(target, label, &number);
	free(path);
	return number;
}

static bool try_descriptor(void *context, int fd)
{
	struct socket_search *search = context;
	char *name = xformat("fd/%d", fd);
	uint64_t inode = linked_number(search->pid, name, "socket:[");

	free(name);
	search->found = inode && number_set_has(search->external, inode);
	return !search->found && ++search->nr_seen < MAX_SOCKETS;
}

struct sockets {
	struct number_set namespaces; /* whose sockets are in @external */
	struct number_set external;
};

static bool uses_network(struct sockets *sockets,
			 const struct process_state *process)
{
	struct socket_search search = { process->pid,
					.external = &sockets->external };
	char *directory;

	if (!process->system_time ||
	    process->system_time * 100 < process->cpu_time * MIN_USER_PERCENT)
		return false;
	if (number_set_add(&sockets->namespaces,
			   linked_number(process->pid, "ns/net", "net:[")))
		list_external_sockets(&sockets->external, process->pid);
	directory = xformat("/proc/%d/fd", process->pid);
	proc_for_each_id(directory, try_descriptor, &search);
	free(directory);
	return search.found;
}

static bool uses_disk(const struct followed *process,
		      const struct device_state *disk)
{
	return (process->io_last.number - process->io_first.number) * 100 >
	       disk->bytes * MIN_USER_PERCENT;
}

static bool kind_is_on_one_node(const struct placement *placement,
				const struct device_state *like)
{
	for_each_item(device, placement->devices, placement->nr_devices) {
		if (device->kind == like->kind && device->node != like->node)
			return false;
	}
	return true;
}

void devices_find_users(struct placement *placement,
			const struct processes *processes)
{
	struct sockets sockets = {};

	for_each_item(device, placement->devices, placement->nr_devices) {
		if (!kind_is_on_one_node(placement, device))
			continue;
		for_each_item(process, placement->processes,
			      placement->nr_processes) {
			if (!process->detailed)
				continue;
			if (device->kind == DEVICE_NETWORK ?
				    uses_network(&sockets, process) :
				    uses_disk(processes_find(processes,
							     process->pid),
					      device))
				pids_add(&device->users, &device->nr_users,
					 process->pid);
		}
	}
	number_set_free(&sockets.namespaces);
	number_set_free(&sockets.external);
}
