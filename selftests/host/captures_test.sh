#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# captures_test.sh INSTALLED KERNEL [CASE...]: lines, layout and diff, on captures
# of known workloads. With MEMNODE_LONG=1 a guest records them anew.
# shellcheck disable=SC2317 # cases are found by name

here=$(dirname "$(realpath "$0")")
# shellcheck source=selftests/lib/expect.sh
. "$here/../lib/expect.sh"

# Debian's 6.1 inlines the first in the second.
readonly FAULT='(do_anonymous_page|handle_pte_fault|__handle_mm_fault)'

# Links the captures into the case's directory.
with_captures()
{
	ln -s "$captures"/*.data .
}

test_a_default_report_is_one_page()
{
	local capture

	with_captures
	for capture in *.data; do
		COLUMNS=80 memnodectl report -i "$capture" -o out
		(($(wc -l <out) <= 50)) || fail "$capture has over 50 lines:"$'\n'"$(<out)"
	done
}

test_lines_as_text()
{
	with_captures
	COLUMNS=120 memnodectl lines -i sharing_gcc.data -o out --top 3
	expect_match out '6 sampled, 4 contended between nodes, 2 shared but only read'
	expect_match out '1\. False sharing at 0x[0-9a-f]+ of process [0-9]+: 200 samples, HITM 100 remote and 0 local'
	expect_match out "Home node 0, allocated by $FAULT for first_touch \(sharing.c:[0-9]+\)"
	expect_match out '^ +8 +100/0 +100/0 +no +global.stats.limit +read_limit sharing.c:[0-9]+$'
	expect_match out '3\. True sharing'
	expect_match out '1 more; see --top'
}

# The struct is a part of another, in both objects.
test_layout()
{
	with_captures
	memnodectl layout stats -i sharing_gcc.data -o out --json
	expect_json '.layout | [.type, .size, .count, .remote, .holes]' '["struct stats",16,400,200,[]]'
	expect_json '.layout.members | map([.name, .type, .offset, .size, .remote,
		(.nodes[] | [.cpu_node, .reads, .writes])])' \
		'[["hits","long int",0,8,0,[0,0,200]],["limit","long int",8,8,200,[1,200,0]]]'
	expect_json '.access.rows | map(select(.field == "stats.limit") | [.type, .offset, .count])' \
		'[["struct shared",8,200]]'
}

test_layout_as_text()
{
	with_captures
	memnodectl layout 'struct shared' -i sharing_clang.data -o out
	expect_match out 'Types: 100(\.0)?% of the 1,200 samples with an address, by route: global 600,'
	expect_match out 'struct shared: 4096 bytes in 64 cache lines, 4064 unused; 1,200 samples'
	expect_match out '^ +16 +48 +\(hole\)$'
	expect_match out '--- cache line 1, from offset 64 ---'
	expect_match out '^ +64 +8 +turn +long +0/200 +200/0 +50.0%$'
	expect_no_match out $'\e'
}

test_layout_opens_a_nested_struct()
{
	with_captures
	memnodectl layout shared -i sharing_gcc.data -o out
	expect_match out '^ +0 +8    hits +long int +0/200 +0%$'
	expect_match out '^ +8 +8    limit +long int +200/0 +100%$'
	memnodectl layout shared -i sharing_gcc.data -o out --json
	expect_json '.layout.members | map([.name, (.members[]? | [.name, .offset, .depth, .count])])' \
		'[["stats",["hits",0,1,200],["limit",8,1,200]],["turn"],["setting"]]'
}

test_heat()
{
	local command="memnodectl layout stats -i sharing_gcc.data"

	with_captures
	TERM=xterm script -qec "$command" /dev/null >out
	expect_match out $'\e\\[31m.* limit '
	TERM=xterm NO_COLOR=1 script -qec "$command" /dev/null >out
	expect_match out ' limit '
	expect_no_match out $'\e'
}

test_diff_gates_a_fix()
{
	local flags=(--pages --site "$PAGE_SITE" --fail-above 10)

	with_captures
	expect_status 0 memnodectl diff handoff.data local.data "${flags[@]}" --json
	expect_json '.pages.summary.cross_node | [.old.count, .new.count, .change]' '[2000,0,-100]'
	expect_status 3 memnodectl diff local.data handoff.data "${flags[@]}"
	expect_match err 'Cross-node frees by a consumer grew from 0% to 100%'
	expect_refusal 1 'recorded without stack; .*--by' memnodectl report -i local.data --by stack
}

test_diff_judges_the_fix_for_first_touch()
{
	local status='.findings[] | select(.kind == "first_touch").status'

	with_captures
	expect_status 0 memnodectl diff serial.data parallel.data --fail-above 10 --json
	expect_json "[($status), .access.shares.remote.trend]" '["cleared","fell"]'
	expect_json '.pages.shares | [.cross_node.new.count >= 2048, .handoff.new.count < 1000]' \
		'[true,true]'

	expect_status 3 memnodectl diff parallel.data serial.data --fail-above 10 --json
	expect_match err 'Remote samples grew'
	expect_json "$status" '"new"'

	expect_status 0 memnodectl diff serial.data interleaved.data --json
	expect_json "$status" '"remains"'
}

PATH=$(realpath "$1"):$PATH
captures=$here/captures
if is_long; then
	captures=$(mktemp -d)
	trap 'rm -rf "$captures"' EXIT
	"$here/record_captures.sh" "$1" "$2" "$captures" two || exit
fi
tap_run "${@:3}"
