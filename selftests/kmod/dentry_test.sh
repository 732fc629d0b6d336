#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Node 1 leaves its dentry slabs half empty, and node 0 then creates files.
# SLUB fills those holes, so node 0 gets remote dentries that nobody asked for.

# shellcheck source=selftests/lib/tool.sh
. "$(dirname "$0")/lib/tool.sh"

readonly RATIO=/sys/kernel/slab/dentry/remote_node_defrag_ratio
readonly OLD_FILES=4000 NEW_FILES=2000
# The command looks up a few other names, such as those of its libraries.
readonly OTHER_DENTRIES=30

leave_holes()
{
	local files

	mapfile -t files < <(seq -f old/%g $OLD_FILES)
	mkdir old
	numactl -N 1 touch "${files[@]}"
	seq -f old/%g 1 2 $OLD_FILES | numactl -N 1 xargs rm
	# Destroying the exerciser's cache waits for all RCU callbacks.
	exercise objects=0 <$BATCH
}

# Earlier work has left holes on node 0 too, which would be filled first.
use_up_local_holes()
{
	local total active

	read -r _ active total _ < <(grep '^dentry ' /proc/slabinfo)
	mkdir filler
	seq -f filler/%g $((total - active + 500)) | numactl -N 0 xargs touch
}

# Each open() reuses one object of these caches. If that happens to be remote, so
# are all of them, and their rows outrank those of the holes.
keep_open_files_local()
{
	local cache ratio

	for cache in /sys/kernel/slab/{names_cache,filp,lsm_file_cache}; do
		[[ -d $cache ]] || continue
		ratio=$cache/remote_node_defrag_ratio
		defer write_file "$ratio" "$(<"$ratio")"
		write_file "$ratio" 0
		write_file "$cache/shrink" 1
	done
}

# Sets "real" from the dentries' own pages, and "reported" from memnode.
run_recipe()
{
	local files

	mapfile -t files < <(seq -f new/%g $NEW_FILES)
	mkdir new
	use_up_local_holes
	leave_holes
	numactl -N 0 memnodectl stat --slab --remote --json -o out -- touch "${files[@]}"
	real=$(dentry_homes "${files[@]}" | grep -cx 1 || true)
	reported=$(jq '[.slab.rows[] | select(.cache == "dentry" and .home == 1 and
		.alloc_node == 0 and .free_node == null).count] | add // 0' out)

	report "ratio $(<$RATIO): $real of $NEW_FILES dentries are remote; memnode says $reported"
	((reported >= real && reported <= real + OTHER_DENTRIES)) ||
		fail "memnode does not agree with the pages"
}

test_remote_dentries_are_among_the_top_rows()
{
	need_two_nodes
	need_reuse
	keep_open_files_local
	run_recipe
	((real > NEW_FILES / 2)) || fail "the recipe made few remote dentries"
	expect_json '.slab.rows[:5] | any(.cache == "dentry" and .site == "__d_alloc" and
		.home == 1 and .alloc_node == 0)' true
	expect_json ".slab.summary | .remote.reasons.accident >= $real" true
}

test_they_fall_with_the_defrag_ratio_at_0()
{
	need_two_nodes
	defer write_file $RATIO "$(<$RATIO)"
	write_file $RATIO 0
	run_recipe
	((reported < NEW_FILES / 4)) || fail "they did not fall"
}

run_tool_tests "$@"
