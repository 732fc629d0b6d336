// SPDX-License-Identifier: GPL-2.0
/* What is recorded about an allocation, and about its freer. */
#include <sys/prctl.h>

#include "lib/cgroup.h"
#include "lib/memory.h"
#include "lib/subject.h"
#include "lib/task.h"

#define AMOUNT 60

static const struct origin *origin_at(const struct session *s, const char *site)
{
	for_each_row(row, s)
		if (row_matches(row, &(struct filter){ .site = site }))
			return row->origin;
	die("no row has the site %s", site);
}

TEST_F(tracked, stack_runs_from_the_site_to_the_system_call)
{
	struct session *s = SUBJECT_SESSION(.keys = MEMNODE_KEY_STACK);
	const struct frame *site, *ioctl;

	churn(AMOUNT);
	session_next(s);
	EXPECT_EQ(AMOUNT, ITEMS(s, ALLOC, .module = EXERCISER_NAME,
				.through = "exerciser_ioctl"));
	site = stack_site(origin_at(s, subject.site)->stack);
	EXPECT_GT(site->offset, 0);
	ASSERT_TRUE(site->parent);
	EXPECT_STREQ("exerciser_fill", site->parent->name);
	ioctl = stack_find(site, "*_sys_ioctl");
	ASSERT_TRUE(ioctl);
	EXPECT_FALSE(ioctl->module);
	session_end(s);
}

static void churn_as_helper(long count)
{
	MUST(prctl(PR_SET_NAME, "helper"));
	churn(count);
}

TEST_F(tracked, threads_belong_to_their_process)
{
	struct session *s = SUBJECT_SESSION(.keys = MEMNODE_KEY_SITE |
						    MEMNODE_KEY_PROCESS |
						    MEMNODE_KEY_THREAD);
	pid_t helper;

	MUST(prctl(PR_SET_NAME, "leader"));
	churn(AMOUNT);
	helper = run_thread(churn_as_helper, 1);
	session_next(s);
	EXPECT_EQ(AMOUNT + 1,
		  ITEMS(s, ALLOC, .pid = IS(getpid()), .comm = "leader"));
	EXPECT_EQ(AMOUNT, ITEMS(s, ALLOC, .tid = IS(getpid())));
	EXPECT_EQ(1, ITEMS(s, ALLOC, .tid = IS(helper)));
	session_end(s);
}

TEST_F(tracked, exited_process_keeps_its_name_and_start_time)
{
	struct session *s = SUBJECT_SESSION(.keys = ALL_KEYS);
	int64_t before = monotonic_ns();
	pid_t child = spawn(churn_as_helper, AMOUNT);
	int64_t after = monotonic_ns();
	const struct owner *owner;

	join(child);
	session_next(s);
	ASSERT_EQ(AMOUNT, ITEMS(s, ALLOC, .pid = IS(child), .comm = "helper"));
	owner = origin_at(s, subject.site)->owner;
	EXPECT_GE(owner->start_time, before);
	EXPECT_LE(owner->start_time, after);
	session_end(s);
}

TEST_F(tracked, renamed_process_has_both_names)
{
	struct session *s = SUBJECT_SESSION(.keys = ALL_KEYS);

	MUST(prctl(PR_SET_NAME, "before"));
	churn(AMOUNT);
	churn_as_helper(1);
	session_next(s);
	EXPECT_EQ(AMOUNT, ITEMS(s, ALLOC, .comm = "before"));
	EXPECT_EQ(1, ITEMS(s, ALLOC, .comm = "helper"));
	session_end(s);
}

TEST_F(tracked, removed_cgroup_keeps_its_path)
{
	const struct cgroup *cgroup;
	uint64_t outer, inner;
	struct session *s;

	NEED(cgroup2_mounted(), "needs cgroup2");
	s = SUBJECT_SESSION(.keys = MEMNODE_KEY_SITE | MEMNODE_KEY_CGROUP);
	outer = cgroup_create("memnode_outer");
	inner = cgroup_create("memnode_outer/inner");
	cgroup_enter("memnode_outer/inner");
	churn(AMOUNT);
	cgroup_remove("memnode_outer/inner");
	cgroup_remove("memnode_outer");
	session_next(s);

	ASSERT_EQ(AMOUNT, ITEMS(s, ALLOC, .cgroup = IS(inner)));
	cgroup = origin_at(s, subject.site)->owner->cgroup;
	EXPECT_STREQ("inner", cgroup->name);
	ASSERT_TRUE(cgroup->parent && cgroup->parent->parent);
	EXPECT_STREQ("memnode_outer", cgroup->parent->name);
	EXPECT_EQ(outer, cgroup->parent->inode);
	EXPECT_FALSE(cgroup->parent->parent->parent);

	churn(1);
	session_next(s);
	EXPECT_EQ(1, ITEMS(s, ALLOC, .cgroup = IS(cgroup_create(""))));
	session_end(s);
}

static void free_far_away(long batch)
{
	MUST(prctl(PR_SET_NAME, "freer"));
	free_on(far_node, batch, AMOUNT);
}

TEST_F(tracked, cross_node_free_names_the_freer)
{
	int batch = SUBJECT_BATCH(.capacity = AMOUNT + 1);
	struct session *s;
	pid_t freer;

	NEED_TWO_NODES();
	s = SUBJECT_SESSION(.keys = MEMNODE_KEY_SITE | MEMNODE_KEY_PROCESS |
				    MEMNODE_KEY_FREE_STACK |
				    MEMNODE_KEY_FREE_PROCESS);
	BATCH_ALLOC(batch, AMOUNT + 1);
	BATCH_FREE(batch, 1);
	freer = spawn(free_far_away, batch);
	join(freer);
	session_next(s);
	EXPECT_EQ(AMOUNT + 1, ITEMS(s, FREE, .pid = IS(getpid())));
	EXPECT_EQ(AMOUNT,
		  ITEMS(s, FREE, .free_pid = IS(freer), .free_comm = "freer",
			.free_context = IS(MEMNODE_CONTEXT_TASK)));
	EXPECT_EQ(AMOUNT, ITEMS(s, FREE, .free_site = "exerciser_*free*",
				.free_through = "exerciser_ioctl"));
	session_end(s);
}

TEST_F(tracked, no_keys_record_only_the_nodes)
{
	struct session *s = SUBJECT_SESSION(.keys = 0);

	churn(AMOUNT);
	session_next(s);
	EXPECT_GE(ALL_ITEMS(s, ALLOC, .alloc_node = IS(near_node)), AMOUNT);
	EXPECT_EQ(0, ALL_ITEMS(s, ALLOC, .through = "*"));
	EXPECT_EQ(0, ALL_ITEMS(s, ALLOC, .comm = "*"));
	session_end(s);
}

TEST(gfp_flags_and_migrate_type)
{
	static const struct {
		uint32_t flags;
		const char *gfp, *migratetype;
	} cases[] = {
		{ 0, "GFP_KERNEL|__GFP_NOWARN", "unmovable" },
		{ ATOMIC, "GFP_ATOMIC|__GFP_NOWARN", "unmovable" },
		{ ZEROED, "GFP_KERNEL|*__GFP_ZERO*", "unmovable" },
		{ THISNODE, "GFP_KERNEL|*__GFP_THISNODE*", "unmovable" },
		{ MOVABLE, "GFP_KERNEL|*__GFP_MOVABLE*", "movable" },
		{ RECLAIMABLE, "GFP_KERNEL|*__GFP_RECLAIMABLE*",
		  "reclaimable" },
	};
	struct session *s = SESSION(.trackers = TRACK_PAGES,
				    .keys = MEMNODE_KEY_SITE | MEMNODE_KEY_GFP |
					    MEMNODE_KEY_MIGRATETYPE);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int batch = BATCH(.source = FROM_PAGES, .capacity = AMOUNT,
				  .flags = cases[i].flags);

		BATCH_ALLOC(batch, AMOUNT);
		session_next(s);
		EXPECT_EQ(AMOUNT, PAGES(s, ALLOC, .site = PAGE_SITE,
					.gfp = cases[i].gfp,
					.migratetype = cases[i].migratetype))
		TH_LOG("for %s, saw %s", cases[i].gfp,
		       origin_at(s, PAGE_SITE)->gfp);
		close(batch);
	}
	session_end(s);
}

/* The linker marks the bounds of a section whose name is an identifier. */
extern const char toucher_start[] __asm__("__start_toucher");
extern const char toucher_end[] __asm__("__stop_toucher");

/* Touches the first half itself, and has libc touch the second. */
static __attribute__((noinline, section("toucher"))) void touch_halves(
	char *memory, size_t half, size_t step)
{
	for (size_t i = 0; i < half; i += step)
		__atomic_store_n(&memory[i], 1, __ATOMIC_RELAXED);
	memset(memory + half, 1, half);
	__atomic_store_n(memory, 0, __ATOMIC_SEQ_CST);
}

static bool in_toucher(uint64_t address)
{
	return address >= (uintptr_t)toucher_start &&
	       address < (uintptr_t)toucher_end;
}

static bool called_by_toucher(const struct user_site *site)
{
	for (size_t i = 0; i < site->nr_callers; i++)
		if (in_toucher(site->callers[i]))
			return true;
	return false;
}

TEST(user_site_is_the_first_toucher)
{
	const struct filter anonymous = { .pid = IS(getpid()),
					  .migratetype = "movable" };
	struct session *s = SESSION(.trackers = TRACK_PAGES, .keys = ALL_KEYS);
	char *memory = map_base_pages(2 * AMOUNT);
	int64_t direct = 0, through_libc = 0;

	touch_halves(memory, AMOUNT * page_bytes(), page_bytes());
	session_next(s);
	for_each_row(row, s) {
		const struct user_site *site;

		if (row->kind != MEMNODE_ROW_ALLOC ||
		    !row_matches(row, &anonymous))
			continue;
		site = row->origin->user_site;
		ASSERT_TRUE(site);
		EXPECT_EQ((uint64_t)getpid(), site->pid);
		if (in_toucher(site->address))
			direct += row->counters.count;
		else if (called_by_toucher(site))
			through_libc += row->counters.count;
	}
	EXPECT_EQ(AMOUNT, direct);
	EXPECT_EQ(AMOUNT, through_libc);
	session_end(s);
}

MAIN_WITHOUT_BALANCING("memnode", EXERCISER_NAME)
