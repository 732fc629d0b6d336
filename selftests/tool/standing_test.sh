#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# start, stop, --live, and tracking from load.
# shellcheck disable=SC2016 # jq in quotes

# shellcheck source=selftests/lib/tool.sh
. "$(dirname "$0")/lib/tool.sh"

live()
{
	memnodectl stat --live --json -o out "$@"
}

expect_totals()
{
	standing_totals >out
	expect_json '.pages.known | [.allocated, .freed]' "$1"
}

test_start_and_stop()
{
	expect_refusal 1 'nothing to stop' memnodectl stop
	start
	memnodectl status --json >out
	expect_json '.module | [.holds, .started.trackers, (.started.keys | index("cgroup") > 0)]' \
		'[1,["pages","slab"],true]'
	expect_status 0 memnodectl start
	expect_refusal 1 "already started with --pages --slab --by .*memnodectl stop" \
		memnodectl start --by stack

	memnodectl stop
	memnodectl status --json >out
	expect_json '.module | [.holds, .started, .memory.total_bytes]' '[0,null,0]'
}

test_clients_leave_its_counters_alone()
{
	start --pages
	exercise pages=0 alloc=10 <$BATCH
	measure --pages -- memnodectl watch --pages --json -o inner -- exercise pages=0 alloc=5 free=2
	expect_json '.pages.rows | known | map(.count)' '[3,2]'
	jq -s '{ rows: map(.pages.rows[]) }' inner >out
	expect_json '.rows | known | map(select(.free_node != null)) | total' 2
	expect_totals '[15,15]'
}

test_a_restart_beside_a_client_begins_at_zero()
{
	defer memnodectl stop
	measure --pages -a -- sh -ec 'memnodectl start --pages; exercise pages=0 alloc=7 free=7
		memnodectl stop; memnodectl start --pages; exercise alloc=2'
	expect_json '.pages.rows | known | total' 9
	expect_totals '[2,2]'
}

test_live_by_home_and_owner()
{
	need_two_nodes
	make_cgroup memnode
	start --exact
	exec 7<$BATCH 8<$BATCH
	"${IN_CGROUP[@]}" memnode exercise pages=1 on=0 name=keeper alloc=3000 free=500 <&7
	exercise pages=0 on=0 name=other alloc=40 <&8

	live --pages --site $PAGE_SITE
	expect_json '.pages.rows | map([.count, .home, .free_node, .comm, .cgroup == "/memnode"])' \
		'[[2500,1,null,"keeper",true],[40,0,null,"other",false]]'
	expect_json '.pages.live | map([.home, .count, .used_bytes > .bytes])' '[[0,40,true],[1,2500,true]]'

	live -G memnode --by site
	expect_json '[(.pages.rows | known | total), has("slab"), has("access")]' '[2500,true,false]'

	memnodectl stat --live --pages --site $PAGE_SITE >out
	expect_match out '^ +1 +9\.[78] MiB .* [0-9.]+%$'
	expect_match out '^ +2,500 .* keeper +/memnode$'
}

test_live_of_a_unit_that_has_restarted()
{
	start --pages
	make_cgroup memnode
	exec 7<$BATCH 8<$BATCH 9<$BATCH
	"${IN_CGROUP[@]}" memnode exercise pages=0 alloc=9 <&7
	rmdir /sys/fs/cgroup/memnode
	mkdir /sys/fs/cgroup/memnode
	"${IN_CGROUP[@]}" memnode exercise pages=0 alloc=20 <&8
	exercise pages=0 alloc=100 <&9
	live -G memnode/ --by site
	expect_json '.pages.rows | known | total' 29
}

test_live_of_a_running_process()
{
	start --pages
	mkfifo go
	exercise pages=0 alloc=6 <$BATCH
	sh -c 'exercise pages=0 alloc=25 wait=go; :' <$BATCH &
	defer kill_jobs
	wait_until sh -c "memnodectl stat --live -p $! --by site | grep -q ' 25 .*$PAGE_SITE'"
	live -p $! --no-children --by site
	expect_json '.pages.rows | known' '[]'
	: >go
	wait
}

test_live_of_what_was_not_collected()
{
	start --pages --by site
	expect_refusal 1 "cgroup was not collected.*start --by site,cgroup" \
		memnodectl stat --live --by cgroup
	expect_refusal 1 "slab was not started" memnodectl stat --live --slab
}

test_from_a_pid_namespace()
{
	start --pages
	expect_refusal 1 'pid namespace' unshare --pid --fork memnodectl stop
	holds_are 1
}

test_only_its_starter_stops_it()
{
	start --pages
	expect_refusal 1 'another user started.*CAP_SYS_ADMIN' as_nobody +perfmon stop
	holds_are 1
}

test_from_load()
{
	unload memnode
	defer load memnode
	defer unload memnode
	! load memnode track=pages,slob || fail "an unknown tracker was accepted"
	! load memnode track=pages by=site,owner || fail "an unknown key was accepted"

	load memnode track=pages by=site,thread
	exec 7<$BATCH
	exercise pages=0 alloc=12 <&7
	live --by site,thread
	expect_json '[(.pages.rows | known | map([.count, .tid > 0])), has("slab")]' '[[[12,true]],false]'
	rmmod memnode
}

without_kprobes
run_tool_tests "$@"
