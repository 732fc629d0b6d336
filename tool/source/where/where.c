// SPDX-License-Identifier: GPL-2.0
/*
 * Counts the memory of processes, a cgroup or a file by node. A page that several
 * processes share counts once.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/cgroup.h"
#include "os/proc.h"
#include "source/scope.h"
#include "source/where/page_cache.h"
#include "source/where/process.h"
#include "source/where/swap.h"
#include "source/where/where.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/number_set.h"
#include "util/parse.h"
#include "util/text.h"

/* Tells a place in swap from a page frame, among the pages that were counted. */
#define IN_SWAP (1ULL << 62)

struct survey {
	const struct topology *topology;
	struct residency *residency;
	struct error *error;
	struct module module;
	bool of_many; /* processes: their rows are by process, not by mapping */
	bool swapping;

	/* What has been counted. */
	struct number_set processes, pfns;
	struct hash_table files;
};

/* The process that is being counted. */
struct process {
	struct survey *survey;
	pid_t pid;
	struct vmas vmas;
	struct vma_swap
		*swaps; /* for each of @vmas; NULL if nothing is swapped */
	size_t first_holding;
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
	struct survey *survey;
	bool files_too;
	uint64_t pages_left;
	struct spread spread;
	uint64_t swapped;
};

static void warn(const struct survey *survey, const char *text)
{
	strings_add_once(&survey->residency->warnings, xstrcopy(text));
}

/* Returns 0 if it has exited, and is only one of many. */
static int cannot_read(const struct process *process, int code)
{
	bool gone = code == ENOENT || code == ESRCH;

	if (gone && process->survey->of_many)
		return 0;
	if (gone)
		return error_set(process->survey->error,
				 "there is no process %d", process->pid);
	if (code == EACCES || code == EPERM)
		return error_set(
			process->survey->error,
			"no permission to inspect process %d; run memnodectl as root, or give it CAP_SYS_PTRACE",
			process->pid);
	return error_system(process->survey->error, code,
			    "cannot read the mappings of process %d",
			    process->pid);
}

static struct holding *add_holding(const struct process *process,
				   const struct vma *vma,
				   enum holding_kind kind)
{
	struct residency *residency = process->survey->residency;
	struct holding *holding = array_push(residency->holdings,
					     residency->nr_holdings);
	bool of_many = process->survey->of_many;

	holding->kind = kind;
	holding->swapped = number_value(0);
	if (!of_many) {
		holding->start = vma->start;
		holding->end = vma->end;
	}
	if (!of_many || kind != HOLDING_PRIVATE) {
		holding->path = xstrcopy(vma->name);
		holding->name = mapping_name(vma->name);
	}
	if (kind != HOLDING_FILE) {
		holding->pid = process->pid;
		holding->comm = file_read("/proc/%d/comm", process->pid);
	}
	return holding;
}

static struct holding *holding_for(const struct process *process,
				   const struct vma *vma,
				   enum holding_kind kind)
{
	struct residency *residency = process->survey->residency;

	if (!process->survey->of_many || kind != HOLDING_PRIVATE)
		return add_holding(process, vma, kind);
	for (size_t i = process->first_holding; i < residency->nr_holdings;
	     i++) {
		if (residency->holdings[i].kind == HOLDING_PRIVATE)
			return &residency->holdings[i];
	}
	return add_holding(process, vma, kind);
}

static bool same_file(const void *item, const void *key)
{
	return !memcmp(item, key, sizeof(struct file_key));
}

static struct file_key key_of(const struct process *process,
			      const struct vma *vma, const struct stat *file)
{
	struct file_key key = { file->st_dev, file->st_ino, 0 };

	if (starts_with(vma->name, SYSV_PREFIX)) {
		char *path = xformat("/proc/%d/ns/ipc", process->vmas.tid);
		struct stat link;

		key.ipc_namespace = stat(path, &link) ? 1 : link.st_ino;
		free(path);
	}
	return key;
}

/* Returns as page_cache_of_fd() does. */
static int count_whole(const struct process *process, const struct vma *vma,
		       int fd)
{
	struct holding found = {}, *holding;
	int ret = page_cache_of_fd(&process->survey->module, fd, &found,
				   process->survey->error);

	if (ret == FILE_FORBIDDEN) {
		warn(process->survey,
		     "Files and segments that you neither own nor may write count only as far as they are mapped, and perhaps more than once: counting them whole needs CAP_FOWNER.");
		return ret;
	}
	holding = add_holding(process, vma, HOLDING_FILE);
	holding->file = found.file;
	holding->spread = found.spread;
	holding->swapped = found.swapped;
	return ret;
}

static int count_once(const struct process *process, const struct vma *vma,
		      int fd, struct file_key key, bool *is_whole)
{
	uint64_t hash = hash_mix(hash_mix(0, key.device), key.inode);
	struct hash_table *files = &process->survey->files;
	struct known_file *known = hash_find(files, hash, same_file, &key);
	int ret = 0;

	if (!known) {
		ret = count_whole(process, vma, fd);
		known = xzalloc(1, sizeof(*known));
		*known = (struct known_file){ key, ret != FILE_FORBIDDEN };
		hash_add(files, hash, known);
	}
	*is_whole = known->is_whole;
	return ret < 0 ? -1 : 0;
}

static int open_vma(const struct process *process, const struct vma *vma)
{
	char *path = xformat("/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
			     process->vmas.tid, vma->start, vma->end);
	int fd = open(path, O_PATH | O_CLOEXEC);

	if (fd < 0 && errno != ENOENT && errno != ESRCH)
		warn(process->survey,
		     "Files and segments count only as far as they are mapped, and perhaps more than once: opening /proc/PID/map_files needs CAP_CHECKPOINT_RESTORE or CAP_SYS_ADMIN.");
	free(path);
	return fd;
}

/* Sets *@is_whole if the pages of the mapping's file are counted, now or earlier. */
static int count_file(const struct process *process, const struct vma *vma,
		      bool *is_whole)
{
	int fd = vma->has_file ? open_vma(process, vma) : -1;
	struct stat file;
	int ret = 0;

	*is_whole = false;
	if (fd >= 0 && !fstat(fd, &file) && S_ISREG(file.st_mode))
		ret = count_once(process, vma, fd, key_of(process, vma, &file),
				 is_whole);
	if (fd >= 0)
		close(fd);
	return ret;
}

static bool is_new_page(struct survey *survey, const struct page_info *page)
{
	if (page->exclusive || !survey->of_many)
		return true;
	if (page->pfn && page->place.state == PAGE_SWAPPED)
		return number_set_add(&survey->pfns, page->pfn | IN_SWAP);
	if (page->pfn)
		return number_set_add(&survey->pfns, page->pfn);
	warn(survey,
	     "Private pages that processes share since a fork count once for each of them: telling them apart needs CAP_SYS_ADMIN.");
	return true;
}

static bool count_page(const struct page_info *page, void *context)
{
	struct page_count *count = context;

	if (page->place.state != PAGE_PRESENT)
		return true;
	if ((count->files_too || !page->of_file) &&
	    is_new_page(count->survey, page))
		spread_add(&count->spread, page->place.home, 1);
	return --count->pages_left;
}

static int walk_pages(const struct process *process, struct page_walk walk,
		      uint64_t start, uint64_t end)
{
	int code;

	walk.tid = process->vmas.tid;
	walk.page_size = process->survey->residency->page_size;
	walk.topology = process->survey->topology;
	code = page_walk(&walk, start, end);
	return code ? cannot_read(process, code) : 0;
}

/* numa_maps is far quicker than a walk, and will do if all its pages count. */
static int count_mapped(const struct process *process, const struct vma *vma,
			struct page_count *count)
{
	uint64_t mapped = spread_total(&vma->mapped);
	uint64_t wanted = count->files_too ? mapped : vma->anonymous_pages;
	bool may_repeat = vma->mapped_elsewhere && process->survey->of_many;

	if (vma->counted && !wanted)
		return 0;
	if (vma->counted && wanted == mapped && !may_repeat) {
		spread_merge(&count->spread, &vma->mapped);
		return 0;
	}
	count->pages_left = vma->counted ? mapped : UINT64_MAX;
	return walk_pages(process,
			  (struct page_walk){ .visit = count_page,
					      .context = count },
			  vma->start, vma->end);
}

static bool count_swapped_page(const struct page_info *page, void *context)
{
	struct page_count *count = context;

	if (page->place.state != PAGE_SWAPPED || page->of_file)
		return true;
	count->swapped += is_new_page(count->survey, page);
	return --count->pages_left;
}

/* smaps will do, unless some of what it counts may be counted elsewhere. */
static int count_swapped(const struct process *process, const struct vma *vma,
			 const struct vma_swap *swap, struct page_count *count)
{
	bool of_segment = vma->has_file && !count->files_too;
	bool may_repeat = process->survey->of_many && !swap->shared;

	if (!swap->pages || (swap->shared && of_segment))
		return 0;
	if (!swap->inherited || !(of_segment || may_repeat)) {
		count->swapped = swap->pages;
		return 0;
	}
	count->pages_left = swap->pages;
	return walk_pages(process,
			  (struct page_walk){ .visit = count_swapped_page,
					      .context = count },
			  vma->start, vma->end);
}

static void add_count(struct holding *holding, const struct page_count *count)
{
	spread_merge(&holding->spread, &count->spread);
	holding->swapped.number += count->swapped;
}

static int count_vma(const struct process *process, const struct vma *vma)
{
	static const struct vma_swap no_swap;
	const struct vma_swap *swap =
		process->swaps ? &process->swaps[vma - process->vmas.items] :
				 &no_swap;
	struct page_count count = { .survey = process->survey };
	bool is_whole, has_file_pages;
	int ret;

	if (count_file(process, vma, &is_whole))
		return -1;
	count.files_too = !is_whole;
	ret = count_mapped(process, vma, &count) ?:
		      count_swapped(process, vma, swap, &count);

	has_file_pages = !is_whole && vma->has_file &&
			 (swap->shared ||
			  vma->anonymous_pages < spread_total(&vma->mapped));
	if (count.spread.count || count.swapped || !vma->has_file)
		add_count(holding_for(process, vma,
				      has_file_pages ? HOLDING_MAPPED :
						       HOLDING_PRIVATE),
			  &count);
	if (spread_on(&count.spread, NO_NODE))
		warn(process->survey,
		     "This kernel does not tell the node of some protected pages; with CAP_SYS_ADMIN it can be found.");
	spread_free(&count.spread);
	return ret;
}

static int read_process(struct process *process)
{
	const struct residency *residency = process->survey->residency;
	int code = vmas_read(process->pid, residency->page_size,
			     &process->vmas);

	process->first_holding = residency->nr_holdings;
	if (code)
		return cannot_read(process, code);
	if (process->vmas.count && process->survey->swapping)
		process->swaps = swap_of_vmas(&process->vmas,
					      residency->page_size);
	if (process->vmas.count || process->survey->of_many)
		return 0;
	return error_set(
		process->survey->error,
		"process %d has no memory of its own: it is a kernel thread, or has exited",
		process->pid);
}

static int count_process(struct survey *survey, pid_t pid)
{
	struct process process = { .survey = survey, .pid = pid };
	int ret;

	if (!number_set_add(&survey->processes, (uint64_t)pid))
		return 0;
	ret = read_process(&process);
	for (size_t i = 0; !ret && i < process.vmas.count; i++)
		ret = count_vma(&process, &process.vmas.items[i]);
	vmas_free(&process.vmas);
	free(process.swaps);
	return ret;
}

static bool keep_place(const struct page_info *page, void *context)
{
	*(struct page_place *)context = page->place;
	return false;
}

static int count_around(const struct process *process, uint64_t address)
{
	struct residency *residency = process->survey->residency;
	struct page_walk walk = { .visit = keep_place,
				  .context = &residency->page };
	uint64_t page = address - address % residency->page_size;

	for (size_t i = 0; i < process->vmas.count; i++) {
		const struct vma *vma = &process->vmas.items[i];

		if (address >= vma->start && address < vma->end)
			return walk_pages(process, walk, page, page + residency->page_size) ?:
				       count_vma(process, vma);
	}
	return error_set(process->survey->error,
			 "process %d has nothing mapped at 0x%" PRIx64,
			 process->pid, address);
}

/* Finds the page at @address, and counts only its mapping. */
static int count_address(struct survey *survey, pid_t pid, uint64_t address)
{
	struct process process = { .survey = survey, .pid = pid };
	int ret = read_process(&process) ?: count_around(&process, address);

	vmas_free(&process.vmas);
	free(process.swaps);
	return ret;
}

static int count_tasks(struct survey *survey, char *list)
{
	uint64_t id;

	while (list && parse_number(strsep(&list, "\n"), INT_MAX, &id)) {
		struct task task;

		if (!id)
			return error_set(
				survey->error,
				"the cgroup has processes outside this pid namespace; run memnodectl in the host's");
		if (task_read((pid_t)id, &task) &&
		    count_process(survey, task.name.pid))
			return -1;
	}
	return 0;
}

static int count_members(struct survey *survey, const char *directory)
{
	char *list = file_read("%s/cgroup.procs", directory);
	int ret;

	/* A threaded cgroup lists no processes. */
	if (!list && errno == EOPNOTSUPP)
		list = file_read("%s/cgroup.threads", directory);
	/* One that has just been removed had none. */
	if (!list && errno != ENOENT && errno != ENODEV)
		return error_system(survey->error, errno,
				    "cannot list cgroup %s", directory);
	ret = count_tasks(survey, list);
	free(list);
	return ret;
}

static int count_cgroup(struct survey *survey, const char *name)
{
	char *root = cgroup_find_directory(name, survey->error);
	const FTSENT *entry;
	FTS *tree;
	int ret = 0;

	if (!root)
		return -1;
	tree = cgroup_tree_open(root);
	while (!ret && (entry = fts_read(tree))) {
		if (entry->fts_info == FTS_D)
			ret = count_members(survey, entry->fts_path);
		else if (entry->fts_info == FTS_DNR &&
			 entry->fts_errno != ENOENT)
			ret = error_system(survey->error, entry->fts_errno,
					   "cannot list cgroup %s",
					   entry->fts_path);
	}
	fts_close(tree);
	free(root);
	return ret;
}

static int count_named_file(const struct where_request *request,
			    struct survey *survey)
{
	struct residency *residency = survey->residency;
	struct holding *holding = array_push(residency->holdings,
					     residency->nr_holdings);
	const struct file_filter *id = request->id;

	holding->kind = HOLDING_FILE;
	residency->target = xformat("file %s", request->path ?: id->text);
	if (request->path) {
		holding->path = xstrcopy(request->path);
		holding->name = xstrcopy(request->path);
		return page_cache_of_path(&survey->module, request->path,
					  holding, survey->error);
	}
	if (page_cache_of_inode(&survey->module, id->device_number, id->inode,
				holding, survey->error))
		return -1;
	if (!id->generation.type ||
	    holding->file.generation == id->generation.number)
		return 0;
	return error_set(survey->error,
			 "inode %" PRIu64 " has generation %" PRIu32
			 ", not %" PRIu64 ": it is another file now",
			 id->inode, holding->file.generation,
			 id->generation.number);
}

/* The second of two ids may have been meant as an address. */
static int check_processes(struct scope scope, struct error *error)
{
	struct scope first = scope;
	struct error cause;

	first.nr_ids = 1;
	if (scope_resolve(&first, error))
		return -1;
	if (!scope_resolve(&scope, &cause))
		return 0;
	return error_set(error, "%s%s", cause.text,
			 scope.nr_ids == 2 ? "; an address needs 0x" : "");
}

/* Parents come first, so what a fork left shared counts under them. */
static int count_descendants(struct survey *survey, const struct scope *scope)
{
	struct id_set threads = {}, processes = {};
	int ret = 0;

	xappend(&survey->residency->target, " ", "and %s descendants",
		scope->nr_ids == 1 ? "its" : "their");
	for (size_t i = 0; i < scope->nr_ids; i++)
		id_set_add(&processes, scope->ids[i]);
	tasks_of_families(&threads, &processes);
	for (size_t i = 0; !ret && i < processes.count; i++) {
		if (processes.ids[i] != getpid())
			ret = count_process(survey, processes.ids[i]);
	}
	id_set_free(&threads);
	id_set_free(&processes);
	return ret;
}

static int count_scope(const struct where_request *request,
		       struct survey *survey)
{
	const struct scope *scope = request->scope;
	int ret;

	survey->residency->target = scope_describe(scope, NULL);
	survey->of_many = scope->nr_ids != 1 || request->descendants;
	survey->swapping = swap_is_in_use();
	if (scope->kind == SCOPE_CGROUP)
		return count_cgroup(survey, scope->cgroup);
	if (request->has_address)
		return count_address(survey, scope->ids[0], request->address);

	ret = survey->of_many ? check_processes(*scope, survey->error) : 0;
	for (size_t i = 0; !ret && i < scope->nr_ids; i++)
		ret = count_process(survey, scope->ids[i]);
	if (!ret && request->descendants)
		ret = count_descendants(survey, scope);
	return ret;
}

int where_find(const struct where_request *request,
	       const struct topology *topology, struct residency *residency,
	       struct error *error)
{
	struct survey survey = { topology, residency, .error = error };
	int ret = module_open(&survey.module, error);

	residency->page_size = (uint64_t)getpagesize();
	if (!ret && request->scope)
		ret = count_scope(request, &survey);
	else if (!ret)
		ret = count_named_file(request, &survey);
	residency_sort(residency);

	module_close(&survey.module);
	number_set_free(&survey.processes);
	number_set_free(&survey.pfns);
	hash_free(&survey.files, free);
	return ret;
}
