// SPDX-License-Identifier: GPL-2.0
/* What CAP_PERFMON does not give: other users' files, and their standing hold. */
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "lib/credentials.h"
#include "lib/harness.h"

#define ROOT 0
#define SOMEBODY 1000

/* Returns 0 or a negative errno, as the client does. */
typedef int request_fn(struct client *client, const void *argument);

/* In a child, with CAP_PERFMON or else CAP_SYS_ADMIN, and no other capability. */
static int send_as(uid_t user, int capability, request_fn *request,
		   const void *argument)
{
	pid_t child = MUST(fork());
	struct client client;
	int status;

	if (!child) {
		become_user_with(user, capability);
		client_open(&client);
		_exit(-request(&client, argument));
	}
	MUST(waitpid(child, &status, 0));
	return WIFEXITED(status) ? -WEXITSTATUS(status) : 1;
}

static int start(struct client *client, const void *unused)
{
	(void)unused;
	return client_hold(client, &(struct hold){ .trackers = TRACK_PAGES }) ?:
		       client_command(client, MEMNODE_CMD_DETACH);
}

static int stop(struct client *client, const void *unused)
{
	(void)unused;
	client->standing = true;
	return client_command(client, MEMNODE_CMD_RELEASE);
}

TEST(the_standing_hold_is_its_starters)
{
	ASSERT_EQ(0, send_as(NOBODY, CAP_PERFMON, start, NULL));
	EXPECT_EQ(-EPERM, send_as(SOMEBODY, CAP_PERFMON, stop, NULL));
	EXPECT_EQ(-EPERM, send_as(ROOT, CAP_PERFMON, stop, NULL));
	EXPECT_EQ(0, send_as(NOBODY, CAP_PERFMON, stop, NULL));

	ASSERT_EQ(0, send_as(ROOT, CAP_PERFMON, start, NULL));
	EXPECT_EQ(-EPERM, send_as(NOBODY, CAP_PERFMON, stop, NULL));
	EXPECT_EQ(0, send_as(NOBODY, CAP_SYS_ADMIN, stop, NULL));
}

TEST(the_hold_of_a_parameter_is_roots)
{
	module_unload("memnode");
	module_load("memnode", "track=pages");
	EXPECT_EQ(-EPERM, send_as(NOBODY, CAP_PERFMON, stop, NULL));
	EXPECT_EQ(0, send_as(ROOT, CAP_PERFMON, stop, NULL));
}

struct question {
	int fd;
	uint64_t inode; /* or 0 */
};

static int where(struct client *client, const void *argument)
{
	const struct question *question = argument;
	struct nlmsghdr *request = client_begin(client, MEMNODE_CMD_WHERE_GET);

	mnl_attr_put_u32(request, MEMNODE_A_FD, question->fd);
	if (question->inode)
		mnl_attr_put_u64(request, MEMNODE_A_INODE, question->inode);
	return client_send(client, NULL, NULL);
}

static int ask(int fd, uint64_t inode)
{
	return send_as(NOBODY, CAP_PERFMON, where,
		       &(struct question){ fd, inode });
}

static int open_path(const char *path)
{
	return MUST(open(path, O_PATH));
}

static uint64_t inode_of(int fd)
{
	struct stat file;

	MUST(fstat(fd, &file));
	return file.st_ino;
}

/* The peer. To those whom it will not tell, it says that even a hole is cached. */
static int ask_mincore(struct client *client, const void *fd)
{
	void *hole = mmap(NULL, 1, PROT_READ, MAP_SHARED, *(const int *)fd, 0);
	unsigned char cached;

	(void)client;
	MUST(mincore(hole, 1, &cached));
	return cached & 1 ? -EPERM : 0;
}

static void make_file(const char *path, uid_t owner, mode_t mode)
{
	int fd = MUST(creat(path, 0));

	MUST(ftruncate(fd, getpagesize()));
	MUST(fchown(fd, owner, owner));
	MUST(fchmod(fd, mode));
	close(fd);
}

/* The case's process gets a file system of its own, as its current directory. */
static void enter_scratch(void)
{
	MUST(unshare(CLONE_NEWNS));
	MUST(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	MUST(mount("none", "/dev/shm", "tmpfs", 0, NULL));
	MUST(chdir("/dev/shm"));
}

#define EXPECT_AS_MINCORE(expected, path)                                  \
	do {                                                               \
		int fd = MUST(open(path, O_RDONLY));                       \
                                                                           \
		EXPECT_EQ(expected,                                        \
			  send_as(NOBODY, CAP_PERFMON, ask_mincore, &fd)); \
		EXPECT_EQ(expected, ask(open_path(path), 0));              \
		EXPECT_EQ(expected, ask(open_path(path), inode_of(fd)));   \
	} while (0)

TEST(files_go_by_the_rule_of_mincore)
{
	enter_scratch();
	make_file("private", ROOT, 0600);
	make_file("readable", ROOT, 0644);
	make_file("writable", ROOT, 0666);
	make_file("own", NOBODY, 0400);

	EXPECT_AS_MINCORE(-EPERM, "private");
	EXPECT_AS_MINCORE(-EPERM, "readable");
	EXPECT_AS_MINCORE(0, "writable");
	EXPECT_AS_MINCORE(0, "own");
	EXPECT_EQ(-EPERM,
		  ask(open_path("own"), inode_of(open_path("private"))));
}

TEST(a_number_does_not_pass_by_what_guards_a_file)
{
	int memfd = MUST(memfd_create("root's", 0)), root, deleted;

	enter_scratch();
	root = open_path(".");
	MUST(mkdir("closed", 0700));
	make_file("closed/writable", ROOT, 0666);
	make_file("deleted", NOBODY, 0600);
	deleted = open_path("deleted");
	MUST(unlink("deleted"));

	EXPECT_EQ(-EPERM, ask(root, inode_of(open_path("closed/writable"))));
	EXPECT_EQ(-EPERM, ask(root, 4000000000));
	EXPECT_EQ(0, ask(root, inode_of(deleted)));
	EXPECT_EQ(-EPERM, ask(memfd, inode_of(memfd)));
	EXPECT_EQ(0, ask(memfd, 0));
}

/* Through @target, root's files in @source are nobody's. */
static int mount_idmapped(const char *source, const char *target)
{
	int tree = MUST(open_tree(AT_FDCWD, source, OPEN_TREE_CLONE));
	struct mount_attr attr = { .attr_set = MOUNT_ATTR_IDMAP };
	pid_t child = MUST(fork());
	char path[64];

	if (!child) {
		MUST(unshare(CLONE_NEWUSER));
		raise(SIGSTOP);
		_exit(0);
	}
	MUST(waitpid(child, NULL, WUNTRACED));
	for (const char *kind = "ug"; *kind; kind++) {
		snprintf(path, sizeof(path), "/proc/%d/%cid_map", child, *kind);
		write_file(path, "0 65534 1");
	}
	snprintf(path, sizeof(path), "/proc/%d/ns/user", child);
	attr.userns_fd = MUST(open(path, O_RDONLY));
	MUST(kill(child, SIGKILL));
	MUST(waitpid(child, NULL, 0));

	return mount_setattr(tree, "", AT_EMPTY_PATH, &attr, sizeof(attr)) ?:
		       move_mount(tree, "", AT_FDCWD, target,
				  MOVE_MOUNT_F_EMPTY_PATH);
}

static bool make_mapped_files(void)
{
	MUST(mkdir("source", 0755));
	MUST(mkdir("mapped", 0755));
	make_file("source/inside", ROOT, 0600);
	make_file("outside", ROOT, 0600);
	return !mount_idmapped("source", "mapped");
}

/* Before Linux 6.3, tmpfs has no idmapped mounts. */
static bool enter_ext4(void)
{
	return shell("mkdir disk && truncate -s 4M image && mkfs.ext4 -q image && "
		     "modprobe -a loop ext4 && mount -o loop image disk") &&
	       !chdir("disk");
}

TEST(an_idmapped_mount_gives_only_the_files_below_it)
{
	enter_scratch();
	NEED(make_mapped_files() || (enter_ext4() && make_mapped_files()),
	     "needs idmapped mounts");

	EXPECT_AS_MINCORE(0, "mapped/inside");
	EXPECT_AS_MINCORE(-EPERM, "source/inside");
	EXPECT_EQ(-EPERM,
		  ask(open_path("mapped"), inode_of(open_path("outside"))));
}

MAIN_WITH_MODULES("memnode")
