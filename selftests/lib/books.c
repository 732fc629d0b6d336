// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "books.h"
#include "nodes.h"
#include "task.h"
#include "util.h"

#define SLOW_HZ 97
/* Emulated and under lockdep, an interrupt takes a millisecond or two. */
#define LOCKDEP_HZ 19

static struct source source_at(uint32_t hz __attribute__((unused)))
{
#ifdef __x86_64__
	return timer_source(hz);
#else
	return fault_source();
#endif
}

struct source any_source(void)
{
	return source_at(SLOW_HZ);
}

void books_open(struct books *books)
{
	const uint32_t hz = access("/proc/lockdep", F_OK) ? SLOW_HZ :
							    LOCKDEP_HZ;

	*books = (struct books){
		.sampling = SAMPLING(source_at(hz), .keys = EVERY_KEY,
				     .trackers = TRACK_PAGES | TRACK_SLAB),
	};
}

void books_turn(struct books *books)
{
	struct session *s = books->sampling->session;

	sampling_next_all_live(books->sampling);
	books->samples += SAMPLES(books->sampling, ANY);
	for (enum memnode_tracker tracker = 0; tracker < NR_COUNTED;
	     tracker++) {
		struct account *account = &books->accounts[tracker];

		account->allocated += COUNT(s, tracker, ALLOC, ANY);
		account->freed += COUNT(s, tracker, FREE, ANY);
		account->live = COUNT(s, tracker, LIVE, ANY);
		account->overwritten += (int64_t)session_missed(s, tracker,
								"overwritten");
		account->no_row += (int64_t)session_missed(s, tracker,
							   "no_row");
	}
}

/* An event with no row may be an allocation, which is then on neither side. */
static bool adds_up(const struct account *account)
{
	const int64_t rest = account->allocated - account->freed -
			     account->live - account->overwritten;

	return account->allocated && rest >= 0 && rest <= account->no_row;
}

static void print_account(const char *name, const struct account *account)
{
	note("%s: %" PRId64 " allocated, %" PRId64 " freed, %" PRId64
	     " live, %" PRId64 " overwritten, %" PRId64 " in no row",
	     name, account->allocated, account->freed, account->live,
	     account->overwritten, account->no_row);
}

/* A dump is not of one instant, so it takes a quiet moment. A real error stays. */
bool books_balance(struct books *books)
{
	const struct account *pages = &books->accounts[MEMNODE_TRACKER_PAGES];
	const struct account *slab = &books->accounts[MEMNODE_TRACKER_SLAB];
	const uint64_t end = deadline();
	bool balanced;

	do {
		books_turn(books);
		balanced = adds_up(pages) && adds_up(slab);
	} while (!balanced && nap_before(end));
	print_account("pages", pages);
	print_account("slab", slab);
	return balanced;
}

void books_close(struct books *books)
{
	sampling_end(books->sampling);
}

bool tool_works(void)
{
	return shell(
		"test \"$(memnodectl stat --pages --by site --json -o - -- "
		"exercise pages=%d alloc=37 free=37 </dev/memnode_exerciser | "
		"jq '.pages.rows[] | select(.site == \"exerciser_alloc_pages\").count')\" = 37",
		near_node);
}
