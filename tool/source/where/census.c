// SPDX-License-Identifier: GPL-2.0
#include "source/where/census.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/where/areas.h"
#include "source/where/page_cache.h"
#include "source/where/page_walk.h"
#include "util/alloc.h"
#include "util/file.h"

/* The process that is being counted. */
struct subject {
	struct census *census;
	pid_t pid;
	struct areas areas;
	size_t first_holding;
	struct error *error;
};

/* A System V segment's inode number is its id, unique only in a namespace. */
struct file_key {
	uint64_t device, inode, ipc_namespace;
};

struct known_file {
	struct file_key key;
	bool is_whole; /* else only the pages that are mapped can be counted */
};

struct page_count {
	struct census *census;
	bool files_too;
	uint64_t pages_left;
	struct spread spread;
};

static void warn(const struct census *census, const char *text)
{
	strings_add_once(&census->placement->warnings, xstrcopy(text));
}

/* Returns 0 for a failure that is to be passed over. */
static int cannot_read(const struct subject *subject, int code)
{
	bool gone = code == ENOENT || code == ESRCH;

	if (gone && subject->census->of_many)
		return 0;
	if (gone)
		return error_set(subject->error, "there is no process %d",
				 subject->pid);
	if (code == EACCES || code == EPERM)
		return error_set(
			subject->error,
			"no permission to inspect process %d; run memnodectl as root, or give it CAP_SYS_PTRACE",
			subject->pid);
	return error_system(subject->error, code,
			    "cannot read the mappings of process %d",
			    subject->pid);
}

static struct holding *add_holding(const struct subject *subject,
				   const struct area *area,
				   enum holding_kind kind)
{
	struct placement *placement = subject->census->placement;
	struct holding *holding = array_push(placement->holdings,
					     placement->nr_holdings);
	bool of_many = subject->census->of_many;

	holding->kind = kind;
	if (!of_many) {
		holding->start = area->start;
		holding->end = area->end;
	}
	if (!of_many || kind != HOLDING_PRIVATE)
		holding->name = xstrcopy(area->name);
	if (kind != HOLDING_FILE) {
		holding->pid = subject->pid;
		holding->comm = file_read("/proc/%d/comm", subject->pid);
	}
	return holding;
}

static struct holding *holding_for(const struct subject *subject,
				   const struct area *area,
				   enum holding_kind kind)
{
	struct placement *placement = subject->census->placement;

	if (!subject->census->of_many || kind != HOLDING_PRIVATE)
		return add_holding(subject, area, kind);
	for (size_t i = subject->first_holding; i < placement->nr_holdings;
	     i++) {
		if (placement->holdings[i].kind == HOLDING_PRIVATE)
			return &placement->holdings[i];
	}
	return add_holding(subject, area, kind);
}

static bool same_file(const void *item, const void *key)
{
	return !memcmp(item, key, sizeof(struct file_key));
}

static struct file_key key_of(const struct subject *subject,
			      const struct area *area, const struct stat *file)
{
	struct file_key key = { file->st_dev, file->st_ino, 0 };

	if (!strncmp(area->name, "/SYSV", strlen("/SYSV"))) {
		char *path = xformat("/proc/%d/ns/ipc", subject->areas.tid);
		struct stat link;

		key.ipc_namespace = stat(path, &link) ? 1 : link.st_ino;
		free(path);
	}
	return key;
}

/* Returns as page_cache_of_fd() does. */
static int count_whole(const struct subject *subject, const struct area *area,
		       int fd)
{
	struct holding found = {}, *holding;
	int ret = page_cache_of_fd(subject->census->module, fd, &found,
				   subject->error);

	if (ret == FILE_FORBIDDEN) {
		warn(subject->census,
		     "Files and segments that you neither own nor may write count only as far as they are mapped, and perhaps more than once: counting them whole needs CAP_FOWNER.");
		return ret;
	}
	holding = add_holding(subject, area, HOLDING_FILE);
	holding->file = found.file;
	holding->spread = found.spread;
	return ret;
}

static int count_once(const struct subject *subject, const struct area *area,
		      int fd, struct file_key key, bool *is_whole)
{
	uint64_t hash = hash_mix(hash_mix(0, key.device), key.inode);
	struct hash_table *files = &subject->census->files;
	struct known_file *known = hash_find(files, hash, same_file, &key);
	int ret = 0;

	if (!known) {
		ret = count_whole(subject, area, fd);
		known = xzalloc(1, sizeof(*known));
		*known = (struct known_file){ key, ret != FILE_FORBIDDEN };
		hash_add(files, hash, known);
	}
	*is_whole = known->is_whole;
	return ret < 0 ? -1 : 0;
}

static int open_area(const struct subject *subject, const struct area *area)
{
	char *path = xformat("/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
			     subject->areas.tid, area->start, area->end);
	int fd = open(path, O_PATH | O_CLOEXEC);

	if (fd < 0 && errno != ENOENT && errno != ESRCH)
		warn(subject->census,
		     "Files and segments count only as far as they are mapped, and perhaps more than once: opening /proc/PID/map_files needs CAP_CHECKPOINT_RESTORE or CAP_SYS_ADMIN.");
	free(path);
	return fd;
}

/* Sets *@is_whole if the pages of the area's file are counted, now or earlier. */
static int count_file(const struct subject *subject, const struct area *area,
		      bool *is_whole)
{
	int fd = area->has_file ? open_area(subject, area) : -1;
	struct stat file;
	int ret = 0;

	*is_whole = false;
	if (fd >= 0 && !fstat(fd, &file) && S_ISREG(file.st_mode))
		ret = count_once(subject, area, fd,
				 key_of(subject, area, &file), is_whole);
	if (fd >= 0)
		close(fd);
	return ret;
}

static bool is_new_page(struct census *census, const struct page_facts *page)
{
	if (page->exclusive || !census->of_many)
		return true;
	if (page->pfn)
		return number_set_add(&census->frames, page->pfn);
	warn(census,
	     "Private pages that processes share since a fork count once for each of them: telling them apart needs CAP_SYS_ADMIN.");
	return true;
}

static bool count_page(const struct page_facts *page, void *context)
{
	struct page_count *count = context;

	if (page->place.state != PAGE_PRESENT)
		return true;
	if ((count->files_too || !page->of_file) &&
	    is_new_page(count->census, page))
		spread_add(&count->spread, page->place.home, 1);
	return --count->pages_left;
}

static int walk_pages(const struct subject *subject, struct page_walk walk,
		      uint64_t start, uint64_t end)
{
	int code;

	walk.tid = subject->areas.tid;
	walk.page_size = subject->census->placement->page_size;
	walk.topology = subject->census->topology;
	code = page_walk(&walk, start, end);
	return code ? cannot_read(subject, code) : 0;
}

/* numa_maps is far quicker than a walk, and will do if all its pages count. */
static int count_mapped(const struct subject *subject, const struct area *area,
			struct page_count *count)
{
	uint64_t mapped = spread_total(&area->mapped);
	uint64_t wanted = count->files_too ? mapped : area->anonymous_pages;
	bool may_repeat = area->mapped_elsewhere && subject->census->of_many;

	if (area->counted && !wanted)
		return 0;
	if (area->counted && wanted == mapped && !may_repeat) {
		spread_merge(&count->spread, &area->mapped);
		return 0;
	}
	count->pages_left = area->counted ? mapped : UINT64_MAX;
	return walk_pages(subject,
			  (struct page_walk){ .visit = count_page,
					      .context = count },
			  area->start, area->end);
}

static int count_area(const struct subject *subject, const struct area *area)
{
	struct page_count count = { .census = subject->census };
	bool is_whole, is_foreign;
	int ret;

	if (count_file(subject, area, &is_whole))
		return -1;
	count.files_too = !is_whole;
	ret = count_mapped(subject, area, &count);

	is_foreign = !is_whole && area->has_file &&
		     area->anonymous_pages < spread_total(&area->mapped);
	if (count.spread.count || !area->has_file)
		spread_merge(&holding_for(subject, area,
					  is_foreign ? HOLDING_MAPPED :
						       HOLDING_PRIVATE)
				      ->spread,
			     &count.spread);
	if (spread_on(&count.spread, NO_NODE))
		warn(subject->census,
		     "This kernel does not tell the node of some protected pages; with CAP_SYS_ADMIN it can be found.");
	spread_free(&count.spread);
	return ret;
}

static int read_subject(struct subject *subject)
{
	const struct placement *placement = subject->census->placement;
	int code = areas_read(subject->pid, placement->page_size,
			      &subject->areas);

	subject->first_holding = placement->nr_holdings;
	if (code)
		return cannot_read(subject, code);
	if (subject->areas.count || subject->census->of_many)
		return 0;
	return error_set(
		subject->error,
		"process %d has no memory of its own: it is a kernel thread, or has exited",
		subject->pid);
}

int census_process(struct census *census, pid_t pid, struct error *error)
{
	struct subject subject = { census, pid, .error = error };
	int ret;

	if (!number_set_add(&census->processes, (uint64_t)pid))
		return 0;
	ret = read_subject(&subject);
	for (size_t i = 0; !ret && i < subject.areas.count; i++)
		ret = count_area(&subject, &subject.areas.items[i]);
	areas_free(&subject.areas);
	return ret;
}

static bool keep_place(const struct page_facts *page, void *context)
{
	*(struct page_place *)context = page->place;
	return false;
}

static int count_around(const struct subject *subject, uint64_t address)
{
	struct placement *placement = subject->census->placement;
	struct page_walk walk = { .visit = keep_place,
				  .context = &placement->page };
	uint64_t page = address - address % placement->page_size;

	for (size_t i = 0; i < subject->areas.count; i++) {
		const struct area *area = &subject->areas.items[i];

		if (address >= area->start && address < area->end)
			return walk_pages(subject, walk, page, page + placement->page_size) ?:
				       count_area(subject, area);
	}
	return error_set(subject->error,
			 "process %d has nothing mapped at 0x%" PRIx64,
			 subject->pid, address);
}

int census_address(struct census *census, pid_t pid, uint64_t address,
		   struct error *error)
{
	struct subject subject = { census, pid, .error = error };
	int ret = read_subject(&subject) ?: count_around(&subject, address);

	areas_free(&subject.areas);
	return ret;
}

void census_free(struct census *census)
{
	number_set_free(&census->processes);
	number_set_free(&census->frames);
	hash_free(&census->files, free);
}
