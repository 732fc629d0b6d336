// SPDX-License-Identifier: GPL-2.0
/* Reads devices' traffic, their nodes and their interrupts from sysfs. */
#include "source/placement/devices.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "util/clock.h"
#include "util/file.h"
#include "util/parse.h"

/* A device is busy from either rate. */
#define BUSY_OPERATIONS 500
#define BUSY_BYTES (20 << 20)

#define SECTOR_BYTES 512

struct counted_irq {
	uint32_t number;
	struct spread count; /* since boot, by the node that took them */
};

struct counted_device {
	enum device_kind kind;
	char *name;
	char *function; /* the directory of its PCI function */
	int node;
	uint64_t bytes, operations; /* since boot */
	struct counted_irq *irqs;
	size_t nr_irqs;
};

struct reading {
	const char *root;
	const struct cpu_map *map;
	struct counted_device *device;
};

static const char *const class_directories[NR_DEVICE_KINDS] = {
	[DEVICE_NETWORK] = "/sys/class/net",
	[DEVICE_BLOCK] = "/sys/block",
};

/* The nearest parent with interrupts and a node. A virtual device has none. */
static bool find_function(struct counted_device *device, const char *directory)
{
	char *link = xformat("%s/device", directory);
	char *path = realpath(link, NULL);
	uint64_t irq, node;

	free(link);
	while (path && strstr(path, "/devices/")) {
		if (file_read_number(INT_MAX, &irq, "%s/irq", path) &&
		    file_read_number(MAX_NODES - 1, &node, "%s/numa_node",
				     path)) {
			device->function = path;
			device->node = (int)node;
			return true;
		}
		*strrchr(path, '/') = '\0';
	}
	free(path);
	return false;
}

static uint64_t read_statistic(const char *directory, const char *name)
{
	uint64_t received = 0, sent = 0;

	file_read_number(UINT64_MAX, &received, "%s/statistics/rx_%s",
			 directory, name);
	file_read_number(UINT64_MAX, &sent, "%s/statistics/tx_%s", directory,
			 name);
	return received + sent;
}

static void read_traffic(struct counted_device *device, const char *directory)
{
	enum {
		READS,
		READ_SECTORS = 2,
		WRITES = 4,
		WRITTEN_SECTORS = 6
	};
	uint64_t fields[WRITTEN_SECTORS + 1] = {};
	const char *next;
	char *text;

	if (device->kind == DEVICE_NETWORK) {
		device->bytes = read_statistic(directory, "bytes");
		device->operations = read_statistic(directory, "packets");
		return;
	}
	next = text = file_read("%s/stat", directory);
	for (size_t i = 0; text && i < ARRAY_SIZE(fields); i++) {
		next += strspn(next, " ");
		parse_digits(&next, UINT64_MAX, &fields[i]);
	}
	free(text);
	device->operations = fields[READS] + fields[WRITES];
	device->bytes = (fields[READ_SECTORS] + fields[WRITTEN_SECTORS]) *
			SECTOR_BYTES;
}

static bool add_irq(void *context, int number)
{
	const struct reading *reading = context;
	struct counted_device *device = reading->device;
	struct counted_irq *irq = array_push(device->irqs, device->nr_irqs);
	char *text = file_read("%s/sys/kernel/irq/%d/per_cpu_count",
			       reading->root, number);
	const char *next = text ?: "";
	uint64_t count;

	irq->number = (uint32_t)number;
	for (size_t cpu = 0; parse_digits(&next, UINT64_MAX, &count); cpu++) {
		spread_add(&irq->count, cpu_map_node(reading->map, cpu), count);
		next += *next == ',';
	}
	free(text);
	return true;
}

static void read_irqs(struct reading *reading)
{
	const struct counted_device *device = reading->device;
	char *directory = xformat("%s/msi_irqs", device->function);
	uint64_t number;

	proc_for_each_id(directory, add_irq, reading);
	free(directory);
	if (!device->nr_irqs &&
	    file_read_number(INT_MAX, &number, "%s/irq", device->function) &&
	    number)
		add_irq(reading, (int)number);
}

/* Returns 0 or an errno value. */
static int list_devices(struct devices *devices, const char *root,
			enum device_kind kind)
{
	char *class = xformat("%s%s", root, class_directories[kind]);
	DIR *entries = opendir(class);
	const int code = entries ? 0 : errno;
	const struct dirent *entry;

	while (entries && (entry = readdir(entries))) {
		char *directory = xformat("%s/%s", class, entry->d_name);
		struct counted_device device = { .kind = kind };

		if (entry->d_name[0] != '.' &&
		    find_function(&device, directory)) {
			device.name = xstrcopy(entry->d_name);
			read_traffic(&device, directory);
			*array_push(devices->items, devices->count) = device;
		}
		free(directory);
	}
	if (entries)
		closedir(entries);
	free(class);
	return code;
}

static const struct counted_device *find_same(const struct devices *devices,
					      const struct counted_device *like)
{
	for_each_item(device, devices->items, devices->count) {
		if (device->kind == like->kind &&
		    !strcmp(device->name, like->name))
			return device;
	}
	return NULL;
}

static bool was_busy(const struct counted_device *old,
		     const struct counted_device *now, double seconds)
{
	return old && now->operations > old->operations &&
	       now->bytes >= old->bytes &&
	       ((double)(now->operations - old->operations) >=
			BUSY_OPERATIONS * seconds ||
		(double)(now->bytes - old->bytes) >= BUSY_BYTES * seconds);
}

/*
 * The kernel ties a disk's interrupts to the CPUs that submit. Only newer kernels
 * show that, by a read-only file.
 */
static bool is_managed(const char *root, enum device_kind kind, uint32_t irq)
{
	char *path = xformat("%s/proc/irq/%u/smp_affinity_list", root, irq);
	struct stat file;
	bool managed = kind == DEVICE_BLOCK || stat(path, &file) ||
		       !(file.st_mode & S_IWUSR);

	free(path);
	return managed;
}

static void report_irq(struct device_state *state, const char *root,
		       const struct counted_irq *old,
		       const struct counted_irq *now)
{
	struct spread taken = {};

	for_each_share(share, &now->count) {
		uint64_t before = spread_on(&old->count, share->node);

		if (share->amount > before)
			spread_add(&taken, share->node, share->amount - before);
	}
	if (taken.count)
		*array_push(state->irqs, state->nr_irqs) = (struct device_irq){
			.number = now->number,
			.managed = is_managed(root, state->kind, now->number),
			.count = spread_total(&taken),
			.node = spread_top(&taken),
		};
	spread_merge(&state->interrupts, &taken);
	spread_free(&taken);
}

static void report_device(struct placement *placement, const char *root,
			  const struct counted_device *old,
			  const struct counted_device *now)
{
	struct device_state *state = array_push(placement->devices,
						placement->nr_devices);

	*state = (struct device_state){
		.kind = now->kind,
		.name = placement_string(placement, now->name),
		.node = now->node,
		.bytes = now->bytes - old->bytes,
		.operations = now->operations - old->operations,
	};
	for (size_t i = 0; i < now->nr_irqs && i < old->nr_irqs; i++) {
		if (old->irqs[i].number == now->irqs[i].number)
			report_irq(state, root, &old->irqs[i], &now->irqs[i]);
	}
}

void devices_read(struct devices *devices, const char *root,
		  const struct cpu_map *map, struct placement *placement)
{
	struct devices now = { .time = monotonic_now() };
	const double seconds = to_seconds(now.time - devices->time);

	for (enum device_kind kind = 0; kind < NR_DEVICE_KINDS; kind++) {
		int code = list_devices(&now, root, kind);

		if (code && placement)
			placement_lacks(placement, PART_DEVICES,
					class_directories[kind], code);
	}
	for_each_item(device, now.items, now.count) {
		const struct counted_device *old = find_same(devices, device);
		const bool busy = was_busy(old, device, seconds);

		/* A large machine has thousands, so idle devices' are left. */
		if (busy || !old)
			read_irqs(&(struct reading){ root, map, device });
		if (busy && placement)
			report_device(placement, root, old, device);
	}
	devices_free(devices);
	*devices = now;
}

void devices_free(struct devices *devices)
{
	for_each_item(device, devices->items, devices->count) {
		for_each_item(irq, device->irqs, device->nr_irqs)
			spread_free(&irq->count);
		free(device->irqs);
		free(device->function);
		free(device->name);
	}
	free(devices->items);
	*devices = (struct devices){};
}
