// SPDX-License-Identifier: GPL-2.0
/*
 * churn LOAD COUNT ROUNDS
 *
 * Acquires COUNT of something on node 0 and releases them on node 1, ROUNDS
 * times, and never leaves all CPUs idle. Prints the nanoseconds that each took,
 * which under QEMU's -icount are instructions, summed over all CPUs.
 */
#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <numaif.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE_BYTES ((long)getpagesize())
#define DATAGRAM_BYTES 200
#define HACKBENCH_PAIRS 4
#define ACQUIRE_CPU 0
#define RELEASE_CPU 2
#define STACKS 200

struct load {
	const char *name;
	void (*acquire)(long count);
	void (*release)(long count);
};

static char *buffer;
static char *region;
static int *fds;
/* Of a load that times itself, as it waits for the host's files to start. */
static long own_time;

static long must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void touch_pages(long count)
{
	long bytes = count * PAGE_BYTES;
	unsigned long node0 = 1;

	region = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (region == MAP_FAILED)
		err(1, "mmap");
	must(madvise(region, bytes, MADV_NOHUGEPAGE), "madvise");
	must(mbind(region, bytes, MPOL_BIND, &node0, 2, 0), "mbind");
	for (long at = 0, step = PAGE_BYTES; at < bytes; at += step)
		region[at] = 1;
}

static void unmap_pages(long count)
{
	must(munmap(region, count * PAGE_BYTES), "munmap");
}

static void fill_pipe(long count)
{
	must(pipe(fds), "pipe");
	must(fcntl(fds[1], F_SETPIPE_SZ, count * PAGE_BYTES), "F_SETPIPE_SZ");
	while (count--)
		must(write(fds[1], buffer, PAGE_BYTES), "write");
}

static void drain_pipe(long count)
{
	while (count--)
		must(read(fds[0], buffer, PAGE_BYTES), "read");
	close(fds[0]);
	close(fds[1]);
}

static void allocate_from_stacks(long count)
{
	const char *path = "/sys/kernel/debug/memnode_bench";

	fds[0] = (int)must(open(path, O_RDONLY), path);
	for (long i = 0; i < count; i++)
		must(ioctl(fds[0], 0, i % STACKS), "ioctl");
}

static void free_from_stacks(long count __attribute__((unused)))
{
	close(fds[0]);
}

static void open_eventfds(long count)
{
	while (count--)
		fds[count] = (int)must(eventfd(0, 0), "eventfd");
}

static void close_eventfds(long count)
{
	while (count--)
		close(fds[count]);
}

static void fork_children(long count)
{
	while (count--)
		if (!must(fork(), "fork"))
			_exit(0);
}

static void reap_children(long count)
{
	while (count--)
		must(wait(NULL), "wait");
}

/* To itself, over loopback. */
static void send_datagrams(long count)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t length = sizeof(address);
	const int room = (int)(count * PAGE_BYTES);

	fds[0] = (int)must(socket(AF_INET, SOCK_DGRAM, 0), "socket");
	must(setsockopt(fds[0], SOL_SOCKET, SO_RCVBUFFORCE, &room,
			sizeof(room)),
	     "SO_RCVBUFFORCE");
	must(bind(fds[0], (struct sockaddr *)&address, length), "bind");
	must(getsockname(fds[0], (struct sockaddr *)&address, &length),
	     "getsockname");
	must(connect(fds[0], (struct sockaddr *)&address, length), "connect");
	while (count--)
		must(send(fds[0], buffer, DATAGRAM_BYTES, 0), "send");
}

static void receive_datagrams(long count)
{
	while (count--)
		must(recv(fds[0], buffer, DATAGRAM_BYTES, MSG_DONTWAIT),
		     "recv");
	close(fds[0]);
}

/*
 * On one CPU, as emulated ones take turns and spinning for a lock would swamp the
 * count. Each task runs until it blocks, so that all runs switch equally often.
 */
static void run_hackbench(long messages)
{
	const struct sched_param param = { .sched_priority = 1 };
	char command[128], line[256];
	FILE *output;

	must(sched_setscheduler(0, SCHED_FIFO, &param), "sched_setscheduler");
	snprintf(command, sizeof(command), "hackbench -g 1 -f %d -l %ld",
		 HACKBENCH_PAIRS, messages / HACKBENCH_PAIRS / HACKBENCH_PAIRS);
	output = popen(command, "re");
	while (output && fgets(line, sizeof(line), output)) {
		if (!strncmp(line, "Time: ", strlen("Time: ")))
			own_time +=
				(long)(strtod(line + strlen("Time: "), NULL) *
				       1e9);
	}
	if (!output || pclose(output) || !own_time)
		errx(1, "failed: %s", command);
}

static void do_nothing(long count __attribute__((unused)))
{
}

static const struct load loads[] = {
	{ "faults", touch_pages, unmap_pages },
	{ "pipe", fill_pipe, drain_pipe },
	{ "stacks", allocate_from_stacks, free_from_stacks },
	{ "eventfds", open_eventfds, close_eventfds },
	{ "forks", fork_children, reap_children },
	{ "datagrams", send_datagrams, receive_datagrams },
	{ "hackbench", run_hackbench, do_nothing },
};

static const struct load *find_load(const char *name)
{
	for (size_t i = 0; i < sizeof(loads) / sizeof(*loads); i++)
		if (!strcmp(loads[i].name, name))
			return &loads[i];
	errx(2, "unknown load '%s'", name);
}

static long positive(const char *text)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (*end || value <= 0)
		errx(2, "'%s' is not a positive number", text);
	return value;
}

/* Growing the file table waits for RCU, so do it before the clock starts. */
static void reserve_fds(long count)
{
	struct rlimit limit = { count + 32, count + 32 };

	fds = calloc(count + 1, sizeof(*fds));
	if (!fds)
		err(1, "calloc");
	must(setrlimit(RLIMIT_NOFILE, &limit), "setrlimit");
	close((int)must(fcntl(STDOUT_FILENO, F_DUPFD, count + 31), "F_DUPFD"));
}

static void pin(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	must(sched_setaffinity(0, sizeof(cpus), &cpus), "sched_setaffinity");
}

static long nanoseconds(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

int main(int argc, char **argv)
{
	const struct load *load;
	long count, rounds, start;

	if (argc != 4)
		errx(2, "usage: churn LOAD COUNT ROUNDS");
	load = find_load(argv[1]);
	count = positive(argv[2]);
	rounds = positive(argv[3]);
	reserve_fds(count);
	buffer = calloc(1, PAGE_BYTES);
	if (!buffer)
		err(1, "calloc");

	start = nanoseconds();
	for (long i = 0; i < rounds; i++) {
		pin(ACQUIRE_CPU);
		load->acquire(count);
		pin(RELEASE_CPU);
		load->release(count);
	}
	printf("%ld\n", (own_time ?: nanoseconds() - start) / (count * rounds));
	return 0;
}
