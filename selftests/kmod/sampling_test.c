// SPDX-License-Identifier: GPL-2.0
/* More live objects than the object table holds. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "lib/batch.h"
#include "lib/harness.h"
#include "lib/task.h"

#define ROW 100000
#define ESTIMATED .flags = MEMNODE_ROW_F_ESTIMATED

#define EXPECT_CLOSE(truth, estimate)                              \
	do {                                                       \
		int64_t seen = (estimate);                         \
                                                                   \
		note("estimated %" PRId64 " for %d", seen, truth); \
		EXPECT_LE(llabs(seen - (truth)), (truth) / 20);    \
	} while (0)

static const struct kind {
	enum exerciser_source source;
	const char *site;
} kinds[] = {
	{ FROM_KMALLOC, KMALLOC_SITE },
	{ FROM_KSTRDUP, "exerciser_kstrdup" },
	{ FROM_KVMALLOC, "exerciser_kvmalloc" },
};

FIXTURE(small_table)
{
	struct session *s;
	int batches[ARRAY_SIZE(kinds)];
};

FIXTURE_SETUP(small_table)
{
	memnode_reload();
	memnode_set("object_mb", 1);
	self->s = SESSION(.trackers = TRACK_SLAB, .keys = MEMNODE_KEY_SITE);
}

FIXTURE_TEARDOWN(small_table)
{
	session_end(self->s);
}

/* One row after another: the last meets a table that is already full. */
static void overfill(int *batches)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		batches[i] = BATCH(.source = kinds[i].source, .size = 32,
				   .capacity = ROW);
		BATCH_ALLOC(batches[i], ROW);
	}
}

TEST_F(small_table, keeps_its_size)
{
	struct status status;

	overfill(self->batches);
	memnode_status(&status);
	EXPECT_GT(status.object_bytes, 0U);
	EXPECT_LE(status.object_bytes, MIB);
}

TEST_F(small_table, estimates_live_and_freed_objects)
{
	struct session *s = self->s;

	overfill(self->batches);
	session_next(s);
	EXPECT_GT(OBJECTS(s, LIVE, ESTIMATED), ROW);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const char *site = kinds[i].site;

		EXPECT_EQ(ROW, OBJECTS(s, ALLOC, .site = site));
		EXPECT_CLOSE(ROW, OBJECTS(s, LIVE, .site = site));
		if (!OBJECTS(s, LIVE, .site = site, ESTIMATED))
			EXPECT_EQ(ROW, OBJECTS(s, LIVE, .site = site));
		free_on(far_node, self->batches[i], ROW);
	}

	session_next_all_live(s);
	EXPECT_GT(OBJECTS(s, FREE, ESTIMATED), ROW);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const char *site = kinds[i].site;

		EXPECT_CLOSE(ROW, OBJECTS(s, FREE, .site = site,
					  .free_node = IS(far_node)));
		EXPECT_LE(OBJECTS(s, LIVE, .site = site), ROW / 20);
	}
}

/* Sampling by address would count all of these or none. */
TEST_F(small_table, estimates_a_few_addresses_reused)
{
	const int addresses = 4;
	int batch = BATCH(.source = FROM_CACHE, .size = 64, .capacity = ROW);
	struct session *s = self->s;

	overfill(self->batches);
	for (int i = 0; i < ROW / addresses; i++) {
		BATCH_ALLOC(batch, addresses);
		BATCH_FREE(batch, addresses);
	}
	session_next(s);
	EXPECT_EQ(ROW, OBJECTS(s, ALLOC, CACHED));
	EXPECT_CLOSE(ROW, OBJECTS(s, FREE, CACHED));
	EXPECT_LE(OBJECTS(s, LIVE, CACHED), ROW / 20);
}

static void cross_nodes(long count)
{
	int batch = BATCH(.source = FROM_CACHE, .size = 64, .capacity = count);

	alloc_on(near_node, batch, count);
	free_on(far_node, batch, count);
}

TEST_F(small_table, keeps_a_scope_exact_beside_a_noisy_neighbour)
{
	const int count = 5000;
	pid_t quiet = spawn_stopped(cross_nodes, count);
	struct session *s = SESSION(.trackers = TRACK_SLAB,
				    .keys = MEMNODE_KEY_SITE, .pid = quiet);

	overfill(self->batches);
	resume(quiet);
	join(quiet);
	session_next(s);
	EXPECT_EQ(count, OBJECTS(s, FREE, CACHED, .free_node = IS(far_node)));
	EXPECT_EQ(0, OBJECTS(s, FREE, CACHED, ESTIMATED));
	session_end(s);
}

/* The probes run from HOLD on, but a hold counts from its first WINDOW. */
TEST(objects_before_the_first_window_take_no_room)
{
	const int count = 5000;
	int earlier = BATCH(.source = FROM_KMALLOC, .size = 32,
			    .capacity = ROW);
	int later = BATCH(.source = FROM_CACHE, .size = 64, .capacity = count);
	const struct hold hold = { .trackers = TRACK_SLAB,
				   .keys = MEMNODE_KEY_SITE };
	struct session *s;

	memnode_reload();
	memnode_set("object_mb", 1);
	s = session_new();
	ASSERT_EQ(0, client_hold(&s->client, &hold));
	BATCH_ALLOC(earlier, ROW);
	client_window(&s->client, &s->closed);
	BATCH_ALLOC(later, count);
	session_next(s);
	EXPECT_EQ(count, OBJECTS(s, LIVE, CACHED));
	EXPECT_EQ(0, OBJECTS(s, LIVE, ESTIMATED));
	session_end(s);
}

/* Makes @count entries, with 1,000 to a directory. */
static void grow_tree(int count)
{
	const int fanout = 1000;
	char path[32];

	for (int i = 0; i < count; i++) {
		if (i % fanout) {
			snprintf(path, sizeof(path), "%d/%d", i / fanout, i);
			MUST(mknod(path, S_IFREG, 0));
		} else {
			snprintf(path, sizeof(path), "%d", i / fanout);
			MUST(mkdir(path, 0700));
		}
	}
}

TEST_F(small_table, estimates_a_large_tree_of_files)
{
	const int files = scaled(ROW, 4 * ROW);
	struct session *s = self->s;

	ASSERT_EQ(0, unshare(CLONE_NEWNS));
	ASSERT_EQ(0, mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	ASSERT_EQ(0, mount("tree", "/dev/shm", "tmpfs", 0, "nr_inodes=0"));
	ASSERT_EQ(0, chdir("/dev/shm"));
	session_next(s);
	grow_tree(files);
	session_next(s);
	EXPECT_GT(OBJECTS(s, LIVE, ESTIMATED), 0);
	EXPECT_EQ(files, OBJECTS(s, ALLOC, .site = "shmem_alloc_inode"));
	EXPECT_CLOSE(files, OBJECTS(s, LIVE, .site = "shmem_alloc_inode"));
	EXPECT_CLOSE(files, OBJECTS(s, LIVE, .cache = "dentry"));
}

MAIN_WITH_MODULES("memnode", EXERCISER_NAME)
