#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The commands that run long keep to a ceiling on cost, and say when they sample.
# shellcheck disable=SC2317 # cases are found by name

# shellcheck source=selftests/lib/tool.sh
. "$(dirname "$0")/lib/tool.sh"

readonly OBJECTS='.slab.rows | map(select(.site == "exerciser_cache_alloc" and
	.cache == "memnode_exerciser"))'
readonly NEAR_ALL='total | . > 16000 and . < 24000'

test_start_samples_and_says_so()
{
	start
	exec 3<$BATCH
	exercise objects=0 on=0 alloc=20000 <&3
	memnodectl stat --live --slab --by site,cache --json -o out
	expect_json "$OBJECTS | [($NEAR_ALL), all(.estimated)]" '[true,true]'
	expect_json '.warnings' '[]'
	memnodectl status --json -o out
	expect_json '.module.started | [.overhead == 1, .recorded_share < 50]' '[true,true]'
	memnodectl status >out
	expect_match out 'Sampled +[0-9.]+% of the objects'
	memnodectl export >out
	expect_match out '^memnode_recorded_ratio 0\.[0-4]'
	expect_match out '^memnode_slab_estimated 1$'
}

test_stat_is_exact_beside_it()
{
	start
	measure --slab --by site,cache -- exercise objects=0 on=0 alloc=20000
	expect_json "$OBJECTS | [total, any(.estimated)]" '[20000,false]'
}

test_exact_lifts_it()
{
	start --exact
	exec 3<$BATCH
	exercise objects=0 on=0 alloc=20000 <&3
	memnodectl stat --live --slab --by site,cache --json -o out
	expect_json "$OBJECTS | [total, any(.estimated)]" '[20000,false]'
	memnodectl export >out
	expect_match out '^memnode_recorded_ratio 1\.0+$'
	expect_status 1 memnodectl start
	expect_match err 'already started with .*--exact'
}

test_a_capture_has_exact_sites_and_estimated_stacks()
{
	memnodectl record --pages -o capture -- exercise pages=0 on=0 alloc=20000 <$BATCH
	memnodectl report -i capture --by site,process --json -o out
	expect_json '.pages.rows | known | [total, any(.estimated)]' '[20000,false]'
	memnodectl report -i capture --by site,stack --json -o out
	expect_json ".pages.rows | known | [($NEAR_ALL), any(.estimated), all(.stack | length > 1)]" \
		'[true,true,true]'
}

run_tool_tests "$@"
