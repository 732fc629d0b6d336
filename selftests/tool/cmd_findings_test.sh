#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each finding has a workload that raises it and a healthy twin that does not,
# and its advice, taken from the report's own words, clears it in diff.
# shellcheck disable=SC2317 # cases are found by name

# shellcheck source=selftests/lib/types.sh
. "$(dirname "$0")/lib/types.sh"

readonly POOL=/sys/devices/system/node/node0/hugepages/hugepages-2048kB/nr_hugepages

# observe COMMAND...: records it with the case's "flags", and reports in "out".
observe()
{
	memnodectl record --exact "${flags[@]}" -o old -- "$@"
	memnodectl report -i old --json -o out
}

# expect_finding FILTER EXPECTED: of the finding of the case's "kind".
expect_finding()
{
	expect_json ".findings[] | select(.kind == \"$kind\") | $1" "$2"
}

# expect_cleared_by COMMAND...: in place of the one that was observed.
expect_cleared_by()
{
	memnodectl record --exact "${flags[@]}" -o new -- "$@"
	memnodectl diff --json -o out old new
	expect_finding .status '"cleared"'
}

# advice REGEX: the first match in the finding's advice.
advice()
{
	jq -r ".findings[] | select(.kind == \"$kind\").advice" out | grep -Eo -m1 "$1"
}

# begin KIND FLAG...: runs the healthy twin.
begin()
{
	need_two_nodes
	kind=$1
	flags=(--by site "${@:2}")
	memnodectl stat "${flags[@]}" --json -o out -- misplace "$kind" healthy
	expect_json "[.findings_unmeasured.$kind, (.findings[] | select(.kind == \"$kind\"))]" \
		'[null]'
}

expect_cleared_by_numactl()
{
	local prefix

	read -ra prefix < <(advice 'numactl --cpunodebind=[0-9]+')
	expect_cleared_by "${prefix[@]}" misplace "$kind"
}

test_page_handoff()
{
	begin page_handoff --pages
	observe misplace "$kind"
	expect_finding '[.count >= 6000, .count < 6300, .hedged]' '[true,true,false]'
	expect_finding '.largest | [.from.node, (.from.function | endswith("pipe_write")),
		.to.node]' '[0,true,1]'
	expect_cleared_by_numactl
}

# Unmapped once, so it is the samples that tell the consumer from a tidy exit.
test_one_handoff()
{
	local kind=page_handoff

	need_two_nodes
	without_balancing
	memnodectl stat --json -o out -- misplace one_handoff
	expect_finding '[.count >= 3000, .largest.from.node, .largest.to.node]' '[true,0,1]'
}

test_slab_handoff()
{
	begin slab_handoff --slab
	observe misplace "$kind"
	expect_finding '.largest | [.count >= 3000, .count <= 4000, .from.node, .to.node]' \
		'[true,true,0,1]'
	expect_cleared_by_numactl
}

test_slab_reuse()
{
	need_reuse
	local ratio

	begin slab_reuse --slab
	observe misplace "$kind"
	expect_finding '.largest | [.count >= 2000, .from.node, .to.node]' '[true,0,1]'

	ratio=$(advice '/sys/kernel/slab/[^/]+/remote_node_defrag_ratio')
	defer write_file "$ratio" "$(<"$ratio")"
	write_file "$ratio" 0
	expect_cleared_by misplace "$kind"
}

test_first_touch()
{
	without_balancing
	begin first_touch --access=timer --by symbol,user_site
	observe misplace "$kind"
	expect_finding '[.hedged, (.largest | .from.node, .from.function, .to.node, .to.function)]' \
		'[false,0,"touch_pages",1,"scan"]'
	expect_cleared_by_numactl
}

test_first_toucher_is_where_it_ran()
{
	local kind=first_touch

	need_two_nodes
	without_balancing
	memnodectl stat --json -o out -- misplace moved_away
	expect_finding '[.hedged, (.largest | .from.node, .home, .to.node)]' '[false,1,0,1]'
	expect_equal advice "$(advice 'migratepages PID . .')" "migratepages PID 0 1"
}

test_ping_pong()
{
	without_balancing
	begin ping_pong --pages
	observe misplace "$kind"
	expect_finding '[.count, .hedged]' '[6000,false]'
	expect_cleared_by_numactl
}

test_node_full()
{
	[[ -e $POOL ]] || skip "needs hugetlb pages of 2 MiB"
	begin node_full --pages
	defer write_file $POOL "$(<$POOL)"
	write_file $POOL 1000000
	observe misplace "$kind"
	expect_finding '[.hedged, .largest.from.node, .largest.to.node]' '[false,0,1]'
	expect_cleared_by_numactl
}

# Only the other node has a pool, and the twin asks for its pages.
test_unexplained_remote()
{
	local far_pool=${POOL/node0/node1}

	need_two_nodes
	[[ -e $far_pool ]] || skip "needs hugetlb pages of 2 MiB"
	defer write_file "$far_pool" "$(<"$far_pool")"
	write_file "$far_pool" 12
	begin unexplained_remote --pages
	expect_json '[.findings, .pages.summary.remote.reasons.requested >= 6000]' '[[],true]'
	observe misplace "$kind"
	expect_finding '[.largest.count, .hedged]' '[6144,true]'
	expect_cleared_by numactl --cpunodebind=1 misplace "$kind"
}

# The advice is to pad the struct, and that build is the healthy twin too.
test_false_sharing()
{
	local kind=false_sharing flags=(--access=timer --by field)

	need_two_nodes
	without_kprobes
	command -v sharing_gcc_5 >/dev/null || skip "needs gcc"
	observe sharing_gcc_5 run "$(cpu_of 0)" "$(cpu_of 1)"
	expect_finding '.largest | [.memory, .from.field, .from.function, .to.field, .to.function]' \
		'["struct shared","stats.hits","write_hits","stats.limit","read_limit"]'
	expect_equal advice "$(advice '^Give [^ ]+')" "Give stats.hits"
	expect_cleared_by sharing_gcc_5_padded run "$(cpu_of 0)" "$(cpu_of 1)"
}

test_text_opens_with_findings()
{
	need_two_nodes
	memnodectl stat --pages -o out -- misplace page_handoff
	sed -n 3,4p out >opening
	expect_match opening '^Findings$'
	expect_match opening '^  1\. Pages cross from producer to consumer$'
	expect_match out "Try: "
}

run_type_tests "$@"
