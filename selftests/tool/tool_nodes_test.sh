#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# memnodectl on whatever nodes this machine has: one, sparse ids, and nodes
# without memory or CPUs.

# shellcheck source=selftests/lib/tool.sh
. "$(dirname "$0")/lib/tool.sh"

readonly SYSFS=/sys/devices/system/node

# nodes_that STATE: expands a list such as "0-2,33" to a line for each node.
nodes_that()
{
	local range

	for range in $(tr , ' ' <"$SYSFS/$1"); do
		seq "${range%-*}" "${range#*-}"
	done
}

as_array()
{
	echo "[$(paste -sd,)]"
}

test_status_marks_the_nodes()
{
	expect_status 0 memnodectl status --json
	expect_json '.nodes | map(.node)' "$(nodes_that online | as_array)"
	expect_json '.nodes | map(select(.memoryless | not).node)' \
		"$(nodes_that has_memory | as_array)"
	expect_json '.nodes | map(select(.cpuless | not).node)' "$(nodes_that has_cpu | as_array)"
}

# From every node with CPUs, to every node with memory, a different number.
plan_traffic()
{
	local node home cpu count=0 unavoidable

	for node in $(nodes_that has_cpu); do
		cpu=$(grep -o '^[0-9]*' "$SYSFS/node$node/cpulist")
		unavoidable=true
		! nodes_that has_memory | grep -qx "$node" || unavoidable=null
		for home in $(nodes_that has_memory); do
			count=$((count + 1))
			echo "taskset -c $cpu exercise pages=$home alloc=$count free=$count" \
				"<$BATCH" >>traffic
			echo "[$count,$node,$home,$node,$unavoidable]" >>rows
		done
	done
}

test_every_pair_of_nodes()
{
	local last

	plan_traffic
	measure --pages --site $PAGE_SITE -- sh -e traffic
	expect_json '.pages.rows | map([.count, .alloc_node, .home, .free_node, .unavoidable])
		| sort' "$(as_array <rows)"

	last=$(nodes_that online | tail -1)
	measure --pages --site $PAGE_SITE --node "$last" -- sh -e traffic
	expect_json '.pages.rows | map(.count) | sort' \
		"$(jq -sc "map(select(.[1] == $last or .[2] == $last)[0])" rows)"
}

test_text_explains_the_nodes()
{
	local nodes node

	plan_traffic
	expect_status 0 memnodectl stat --pages -- sh -e traffic
	expect_no_match err '.{81}'

	mapfile -t nodes < <(nodes_that online)
	if ((${#nodes[@]} == 1)); then
		expect_match err 'nothing can cross'
	else
		expect_match err "^  alloc node$(printf ' +%d' "${nodes[@]}")"
	fi
	for node in $(nodes_that has_cpu | grep -vxFf <(nodes_that has_memory)); do
		expect_match err "^Node $node has no memory"
		expect_match err ' u unavoidable'
	done
}

without_kprobes
run_tool_tests "$@"
