// SPDX-License-Identifier: GPL-2.0
/* Kernel types, from a guest kernel's BTF under a made-up root directory. */
#include <kselftest_harness.h>

#include "analysis/layout.h"
#include "resolve/types/slab_aliases.h"
#include "symbols/probe.h"
#include "resolve/types/resolver.h"
#include "util/alloc.h"

#define NR_COMPARED 100

static struct names names;
static struct type_resolver *resolver;

static void boot(void)
{
	scratch_enter();
	shell("mkdir -p sys/kernel/btf sys/kernel/slab/:0000192 && cd sys/kernel && "
	      "ln -s " BTF " btf/vmlinux && cd slab && "
	      "mkdir dentry filp inode_cache kmalloc-64 page && "
	      "ln -s :0000192 cred_jar && ln -s :0000192 other && "
	      "echo 192 >dentry/object_size && echo 4096 >page/object_size");
	resolver = type_resolver_new(".", NULL, &names.atoms);
}

/* A vmlinux whose build id is @id, for a kernel whose own is 0x01020304. */
static void install_vmlinux(const char *compiler, const char *id)
{
	shell("printf '\\4\\0\\0\\0\\4\\0\\0\\0\\3\\0\\0\\0GNU\\0\\1\\2\\3\\4' >sys/kernel/notes && "
	      "mkdir -p usr/lib/debug/boot && "
	      "%s -O2 -g -fcf-protection=none -static -nostdlib -Wl,-e,queue_tail,--build-id=%s "
	      "-o usr/lib/debug/boot/vmlinux-$(uname -r) " FIXTURES "/kernel.c",
	      compiler, id);
}

/* An access by queue_tail() to a slab object or, without @cache, to "queues". */
static struct typing resolve(const char *cache, uint64_t offset, uint32_t size)
{
	static uint64_t last_id;
	struct code code = { .symbol = "queue_tail", .in_kernel = true };
	struct access access;
	struct row row;

	row_init(&row, &access, &names);
	access.code = &code;
	access.size = number_value(size);
	access.datum = (struct datum){ cache ? NULL : "queues", NULL,
				       number_value(offset) };
	if (cache) {
		access.cache = names_entry(&names, NAME_CACHE, ++last_id);
		access.cache->name = atom_text(&names.atoms, cache);
	}
	slab_aliases_read("sys",
			  &(struct snapshot){ .rows = &row, .nr_rows = 1 },
			  &names);
	type_resolver_resolve(resolver, &access);
	return access.typing;
}

static struct type *find(const char *name)
{
	return type_resolver_find(resolver, &(struct snapshot){}, name);
}

static uint64_t offset_of(const char *name, const char *member)
{
	const struct type *type = must_exist(find(name));

	for (size_t i = 0; i < type->nr_members; i++) {
		if (type->members[i].name &&
		    !strcmp(type->members[i].name, member))
			return member_offset(&type->members[i]);
	}
	abort();
}

TEST(slab_objects_have_fields)
{
	uint64_t lockref;

	boot();
	lockref = offset_of("dentry", "d_lockref");
	EXPECT_STREQ("struct dentry", resolve("dentry", 0, 4).type);
	EXPECT_STREQ("d_flags", resolve("dentry", 0, 4).field);
	EXPECT_STREQ("d_lockref.count",
		     resolve("dentry", lockref + 4, 4).field);
	EXPECT_STREQ("d_lockref.lock_count",
		     resolve("dentry", lockref, 8).field);
	EXPECT_STREQ("struct file", resolve("filp", 0, 8).type);
}

TEST(caches_without_a_single_type_have_none)
{
	boot();
	EXPECT_EQ(CAUSE_MERGED_CACHE, resolve("cred_jar", 0, 8).cause);
	EXPECT_EQ(CAUSE_KMALLOC_CACHE, resolve("kmalloc-64", 0, 8).cause);
	EXPECT_EQ(CAUSE_OUTSIDE_TYPE, resolve("dentry", 192, 8).cause);
	/* It has the name of a struct, but not its size. */
	EXPECT_EQ(CAUSE_UNKNOWN_CACHE, resolve("page", 0, 8).cause);
	EXPECT_EQ(CAUSE_UNKNOWN_CACHE, resolve("destroyed", 0, 8).cause);
	EXPECT_EQ(CAUSE_NO_KERNEL_DEBUG_INFO, resolve(NULL, 0, 8).cause);
}

TEST(missing_btf_is_the_cause)
{
	boot();
	shell("rm sys/kernel/btf/vmlinux");
	EXPECT_EQ(CAUSE_NO_BTF, resolve("dentry", 0, 4).cause);
}

TEST(debug_file_types_variables_and_kmalloc_objects)
{
	struct typing typing;

	boot();
	install_vmlinux("gcc", "0x01020304");
	typing = resolve(NULL, 32, 8);
	EXPECT_EQ(ROUTE_GLOBAL, typing.route);
	ASSERT_NE(NULL, typing.field);
	EXPECT_STREQ("head", typing.field);
	EXPECT_STREQ("queues", typing.variable);

	typing = resolve("kmalloc-64", 8, 8);
	EXPECT_EQ(ROUTE_INSTRUCTION, typing.route);
	ASSERT_NE(NULL, typing.field);
	EXPECT_STREQ("tail", typing.field);
	EXPECT_STREQ("kernel.c", basename(typing.file));
}

/* clang emits no .debug_aranges. */
TEST(kernel_built_with_clang_has_source_lines)
{
	struct typing typing;

	boot();
	install_vmlinux("clang", "0x01020304");
	typing = resolve("kmalloc-64", 8, 8);
	ASSERT_NE(NULL, typing.file);
	EXPECT_STREQ("kernel.c", basename(typing.file));
	EXPECT_NE(0, typing.line);
}

TEST(debug_file_of_another_kernel_is_refused)
{
	boot();
	install_vmlinux("gcc", "0x01020305");
	EXPECT_EQ(CAUSE_WRONG_DEBUG_FILE, resolve(NULL, 0, 8).cause);
	EXPECT_NE(NULL, strstr(resolve(NULL, 0, 8).problem, "/boot/vmlinux-"));
	EXPECT_STREQ("d_flags", resolve("dentry", 0, 4).field);
}

/* In the form of types/pahole.awk. */
static void print_layout(FILE *file, const char *name)
{
	struct layout *layout = layout_new(must_exist(find(name)));

	fprintf(file, "%s\n", name);
	for (size_t i = 0; i < layout->nr_entries; i++) {
		const struct layout_entry *entry = &layout->entries[i];

		if (entry->member && !entry->depth)
			fprintf(file, "%s %lu %lu\n",
				entry->member->name ? entry->member->name : "-",
				entry->bit_offset, entry->bit_size);
	}
	fprintf(file, "size %lu unused %lu\n", layout->type->size,
		layout->hole_bits);
	layout_free(layout);
}

TEST(layouts_match_pahole)
{
	size_t count = 0;
	FILE *list, *ours;
	char name[256];

	boot();
	shell("pahole -F btf -C \"$(xargs <" FIXTURES
	      "/structs | tr ' ' ,)\" " BTF " | awk -f " FIXTURES
	      "/pahole.awk >theirs && "
	      "grep '^struct ' theirs >list");
	list = must_exist(fopen("list", "r"));
	ours = must_exist(fopen("ours", "w"));
	for (; fgets(name, sizeof(name), list); count++) {
		name[strcspn(name, "\n")] = '\0';
		print_layout(ours, name);
	}
	fclose(list);
	fclose(ours);
	EXPECT_LE(NR_COMPARED, count);
	shell("diff theirs ours");
}

TEST_HARNESS_MAIN
