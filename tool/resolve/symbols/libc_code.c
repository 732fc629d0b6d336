// SPDX-License-Identifier: GPL-2.0
#include "resolve/symbols/libc_code.h"

#include <fnmatch.h>
#include <string.h>

#include "resolve/symbols/elf_file.h"
#include "util/macros.h"

static const char *const libc_sonames[] = {
	"libc.so*",  "libc.musl-*", "libpthread.so*",
	"ld-linux*", "ld-musl-*",   "linux-vdso.so*",
};

/* In a static program, these are known by name: they touch their caller's memory. */
static const char *const leaves[] = {
	"bcopy",    "bzero",	"getrandom", "madvise", "memchr",  "memcmp",
	"memcpy",   "memmove",	"mempcpy",   "memset",	"mlock",   "mlockall",
	"mmap",	    "mmap64",	"mremap",    "pread",	"pread64", "preadv",
	"pwrite",   "pwrite64", "pwritev",   "read",	"readv",   "recv",
	"recvfrom", "recvmsg",	"send",	     "sendmsg", "sendto",  "stpcpy",
	"stpncpy",  "strcat",	"strchr",    "strcmp",	"strcpy",  "strlen",
	"strncpy",  "syscall",	"wmemset",   "write",	"writev",
};

static bool is_libc_soname(const char *soname)
{
	for (size_t i = 0; soname && i < ARRAY_SIZE(libc_sonames); i++)
		if (!fnmatch(libc_sonames[i], soname, 0))
			return true;
	return false;
}

enum libc_share libc_share_of(Elf *elf)
{
	Elf_Scn *section = elf_section_by_type(elf, SHT_DYNAMIC);
	Elf_Data *data = elf_getdata(section, NULL);
	enum libc_share share = LIBC_LINKED_IN;
	GElf_Shdr header;
	GElf_Dyn entry;

	if (!data || !gelf_getshdr(section, &header))
		return share;
	for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
		if (entry.d_tag == DT_NEEDED)
			share = LIBC_NONE;
		if (entry.d_tag == DT_SONAME &&
		    is_libc_soname(
			    elf_strptr(elf, header.sh_link, entry.d_un.d_val)))
			return LIBC_ALL;
	}
	return share;
}

/* Variants such as __memset_avx2_unaligned have names reserved to libc. */
static bool is_leaf(const char *symbol)
{
	bool reserved = !strncmp(symbol, "__", 2);
	const char *stem = reserved ? symbol + 2 : symbol;
	size_t length = reserved ? strcspn(stem, "_") : strlen(stem);

	for (size_t i = 0; i < ARRAY_SIZE(leaves); i++)
		if (strlen(leaves[i]) == length &&
		    !strncmp(stem, leaves[i], length))
			return true;
	return false;
}

bool libc_owns(enum libc_share share, const char *symbol)
{
	return share == LIBC_ALL ||
	       (share == LIBC_LINKED_IN && symbol && is_leaf(symbol));
}
