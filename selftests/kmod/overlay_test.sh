#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# memnodectl where on overlayfs, whose inodes have no pages of their own.

# shellcheck source=selftests/lib/tool.sh
. "$(dirname "$0")/lib/tool.sh"

# Each layer is a file system, with inode numbers of its own.
make_layers()
{
	local layer

	grep -qw overlay /proc/filesystems || modprobe -q overlay || skip "needs overlayfs"
	mkdir one two both
	for layer in one two; do
		mount -t tmpfs none $layer
		defer umount "$PWD/$layer"
	done
}

test_pages_are_those_of_the_layer()
{
	make_layers
	head -c $((5 * $(getconf PAGESIZE))) /dev/zero >two/file
	mount -t overlay -o lowerdir=one:two none both
	defer umount "$PWD/both"
	memnodectl where both/file --json >out
	expect_json '[.. | .nodes? // empty | total] | unique' '[5]'
}

test_a_number_that_two_files_have_is_refused()
{
	make_layers
	touch one/a two/b
	mount -t overlay -o lowerdir=one:two,xino=off none both
	defer umount "$PWD/both"
	expect_equal "the second inode" "$(stat -c %i both/b)" "$(stat -c %i both/a)"
	expect_refusal 1 "several files.*path" \
		memnodectl where --id "$(stat -c %Hd:%Ld both):$(stat -c %i both/a)"
}

test_hard_links_are_one_file()
{
	make_layers
	mkdir two/upper two/work
	head -c $((5 * $(getconf PAGESIZE))) /dev/zero >one/a
	ln one/a one/b
	mount -t overlay -o lowerdir=one,upperdir=two/upper,workdir=two/work,index=off,xino=on \
		none both
	defer umount "$PWD/both"
	cmp both/a both/b
	memnodectl where --id "$(stat -c %Hd:%Ld:%i both/a)" --json >out
	expect_json '[.. | .nodes? // empty | total] | unique' '[5]'
}

test_a_lease_is_not_broken()
{
	make_layers
	touch two/file
	mount -t overlay -o lowerdir=one:two none both
	defer umount "$PWD/both"
	python3 -BS -c 'import fcntl, os, sys
file = os.open("both/file", os.O_RDONLY)
fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
sys.exit(os.system("memnodectl where both/file >out") != 0 or
	 fcntl.fcntl(file, fcntl.F_GETLEASE) != fcntl.F_WRLCK)'
}

# A change of owner copies up only the metadata. The pages stay those of all who use the layer.
test_the_layers_file_must_be_ones_own_too()
{
	make_layers
	mkdir two/upper two/work
	head -c 1 /dev/zero >one/file
	mount -t overlay -o lowerdir=one,upperdir=two/upper,workdir=two/work,metacopy=on none both
	defer umount "$PWD/both"
	expect_refusal 1 'no permission to count' as_nobody +perfmon where both/file
	chown 65534 both/file
	expect_refusal 1 'no permission to count' as_nobody +perfmon where both/file
	echo >>both/file
	as_nobody +perfmon where both/file --json >out
	expect_json .total.count 1
}

# The kernel warns if it is asked for the real inode of such a file.
test_a_file_whose_data_is_missing_is_refused()
{
	make_layers
	truncate -s 4096 one/file
	python3 -BS -c 'import os
os.setxattr("one/file", "trusted.overlay.metacopy", b"")
os.setxattr("one/file", "trusted.overlay.redirect", b"/missing")'
	mount -t overlay -o lowerdir=one::two,metacopy=on none both ||
		skip "needs overlayfs with data-only layers"
	defer umount "$PWD/both"
	expect_refusal 1 "overlay cannot open" memnodectl where both/file
}

run_tool_tests "$@"
