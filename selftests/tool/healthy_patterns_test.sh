#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What looks like a fault in the counts, and is none, raises no finding.
# shellcheck disable=SC2016,SC2317 # for inner shells; cases are found by name

# shellcheck source=selftests/lib/findings.sh
. "$(dirname "$0")/lib/findings.sh"

readonly KSM=/sys/kernel/mm/ksm

# pin_daemon NAME NODE: until the case ends.
pin_daemon()
{
	local pid

	pid=$(pgrep -x "$1")
	defer taskset -p "$(taskset -p "$pid" | sed 's/.* //')" "$pid"
	taskset -pc "$(cpu_of "$2")" "$pid"
}

hasten_khugepaged()
{
	pin_daemon khugepaged 1
	set_setting $THP/khugepaged/scan_sleep_millisecs 100
}

test_exit()
{
	as_stock_server
	expect_healthy "$STAT" "$SAMPLED"' and marked("teardown") >= 4000' -- innocent exit
}

test_unmap_at_the_end()
{
	as_stock_server
	expect_healthy "$RECORD" "$SAMPLED"' and marked("teardown") >= 4000' -- innocent unmap
}

test_exec()
{
	as_stock_server
	expect_healthy stat 'marked("teardown") >= 4000' -- innocent exec
}

test_children_start_on_another_node()
{
	as_stock_server
	expect_healthy stat '.slab.summary.cross_node.count >= 1000' -- innocent fork
}

test_collapse()
{
	as_stock_server
	hasten_khugepaged
	expect_healthy "$RECORD" "$SAMPLED" -- innocent collapse
	memnodectl report -i capture --pages --by move_cause --json -o out
	expect_json '.pages.moves | map(select(.move_cause == "collapse")) | total >= 3000' true
}

test_ksm()
{
	as_stock_server
	[[ -d $KSM ]] || skip "needs KSM"
	pin_daemon ksmd 1
	set_setting $KSM/pages_to_scan 2000
	set_setting $KSM/run 1
	expect_healthy stat 'marked("reclaimed") >= 3000' -- innocent merge
}

test_rm_from_another_node()
{
	as_stock_server
	expect_healthy stat 'marked("evicted") >= 4000' -- sh -ec '
		numactl --cpunodebind=0 dd if=/dev/zero of=file bs=1M count=20
		numactl --cpunodebind=1 rm file'
}

test_drop_caches_from_another_node()
{
	as_stock_server
	truncate -s 64M image
	mkfs.ext4 -q -b 1024 image || skip "needs mkfs.ext4"
	mkdir disk
	modprobe -a loop ext4 || true
	mount -o loop image disk || skip "needs ext4 and loop devices"
	defer umount disk
	expect_healthy stat 'marked("evicted") >= 2000 and .slab.summary.cross_node.count >= 2000' \
		-- sh -ec '
		numactl --cpunodebind=0 dd if=/dev/zero of=disk/file bs=1M count=10 conv=fsync
		numactl --cpunodebind=1 sysctl vm.drop_caches=1'
}

# A binding away from the threads is a cause of its own, and raises nothing else.
test_mbind_and_interleave()
{
	local remote='.pages.summary.remote.count >= 2000 and .access.summary.remote.count >= 50'

	as_stock_server
	expect_healthy stat "$remote" -- innocent interleave
	under stat -- innocent bind
	expect_under stat "[.findings - (.findings | map(select(.kind == \"bound_away\"))), $remote]" \
		'[[],true]'
}

test_moved_there_and_back()
{
	as_stock_server
	expect_healthy stat '.pages.summary.moved.count >= 8000' -- innocent there_and_back
}

# The line is at home on one of the nodes, so the other's samples are remote.
test_one_thread()
{
	local pattern both_fields='.findings_unmeasured.false_sharing == null and
		([.access.rows[] | select(.field == "written" or .field == "read")] |
		 group_by(.field) | map(total >= 50)) == [true,true]'

	as_stock_server
	for pattern in one_thread hopping_thread; do
		expect_healthy stat "$both_fields" --by field -- innocent $pattern
	done
	under record -- innocent hopping_thread
	expect_under record '[.findings, .findings_unmeasured]' '[[],{}]'
	memnodectl lines -i capture --json -o out
	expect_json '[.lines.used_in_turn > 0, (.lines.rows[].accesses[] |
		select(.type == "struct neighbours"))]' '[true]'
}

# The tool's memory is remote and it is busy, on a machine where nothing else is.
test_observer()
{
	as_stock_server
	hasten_khugepaged
	numactl --cpunodebind=0 memnodectl record --interval 0.05 -o capture -a -- \
		sh -c 'sleep 1; taskset -apc $0 $PPID; sleep 2' "$(cpu_of 1)"
	memnodectl report -i capture --json -o out
	expect_json '[.findings, (.access.rows |
		map(select(.observer and .home == 0 and .cpu_node == 1)) | total >= 50)]' '[[],true]'
}

run_type_tests "$@"
