#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# record, report and diff, against known workloads and against stat.
# shellcheck disable=SC2016,SC2317 # jq in quotes; cases are found by name

# shellcheck source=selftests/lib/types.sh
. "$(dirname "$0")/lib/types.sh"

readonly INTERVAL=0.5
readonly NODES='map([.alloc_node, .home, .free_node, .count])'
readonly ALLOCATION_KEYS=site,stack,user_site,process,thread,cgroup,context,order,gfp,\
migratetype,cache,reason,free_site,free_stack,free_process,free_context

# show ARGUMENT...: "report" as JSON.
show()
{
	memnodectl report --json -o out "$@" 2>err || fail "$(cat err)"
}

# CLOCK_MONOTONIC, in seconds.
now()
{
	local time

	time=$(grep -m1 '^now at' /proc/timer_list)
	time=${time//[^0-9]/}
	echo "${time::-9}.${time: -9}"
}

# Whether the capture has an interval that ends after that time.
has_reached()
{
	memnodectl report --time "$1," --top 0 -o /dev/null 2>/dev/null
}

# Prints a time, once the interval that it lies in is in the capture.
pass_interval()
{
	local time

	time=$(now)
	# Asking too early would fill the capture with the asker's allocations.
	nap $INTERVAL
	wait_until has_reached "$time"
	echo "$time"
}

# in_test COMMAND...: runs it in the cgroup "test".
in_test()
{
	"${IN_CGROUP[@]}" test "$@"
}

test_report_equals_stat()
{
	local pages objects first second keys=$ALLOCATION_KEYS

	need_two_nodes
	make_cgroup test
	defer kill_jobs
	exec {pages}<"$BATCH" {objects}<"$BATCH"
	mkfifo end

	# What was tracked before the two began is none of their business.
	memnodectl stat --pages -o /dev/null &
	wait_until holds_are 1
	exercise pages=0 alloc=7 <"$BATCH"
	exec 9<"$BATCH"
	exercise pages=0 alloc=9 <&9

	memnodectl stat -a --pages --slab --module memnode_exerciser --by "$keys" \
		--json -o stat.json -- \
		memnodectl record --exact -a --pages --slab --interval $INTERVAL -- cat end &
	wait_until test -s memnode.data
	in_test exercise pages=1 on=0 alloc=100 <&"$pages"
	in_test exercise objects=1 on=0 alloc=60 <&"$objects"
	first=$(pass_interval)
	exercise on=1 free=30 on=0 free=20 <&"$pages"
	exercise on=1 free=10 <&"$objects"
	second=$(now)
	: >end
	wait $!

	show --module memnode_exerciser --by "$keys"
	expect_json ".pages.rows | known | $NODES" \
		'[[0,1,null,50],[0,1,1,30],[0,1,0,20]]'
	expect_json '[.capture.intervals > 1, .capture.kernel, .capture.cut_short]' \
		"[true,\"$(uname -r)\",false]"
	expect_json '[.pages, .slab | .rows, .summary]' \
		"$(jq -c '[.pages, .slab | .rows, .summary]' stat.json)"

	show --cache memnode_exerciser -G test
	expect_json ".slab.rows | $NODES" '[[0,1,null,50],[0,1,1,10]]'
	show --pages --site "$PAGE_SITE" --time ",$first"
	expect_json '.pages.summary.allocated.count' 100
	show --pages --site "$PAGE_SITE" --time "$first,$second"
	expect_json '.pages.summary.cross_node.count' 30
	expect_refusal 1 'recorded without --access, which the key symbol needs' \
		memnodectl report --by symbol
}

test_file_by_id_equals_stat()
{
	local id flags=(--by 'page,mapping,symbol,op,process')

	need_two_nodes
	without_kprobes
	make_cgroup test
	memnodectl stat --access=faults -G test "${flags[@]}" --json -o stat.json -- \
		memnodectl record --exact --access=faults -G test --interval 0.2 -- \
		"${IN_CGROUP[@]}" test reader on=0 home=1 file=data read=10 >regions
	id=$(jq -r '"\(.dev):\(.inode)"' regions)

	show --id "$id" "${flags[@]}"
	expect_json '.access.rows | [(map([.cpu_node, .home]) | unique), total >= 64]' \
		'[[[0,1]],true]'
	expect_json .access.rows "$(jq -c --arg id "$id" \
		'.access.rows | map(select("\(.dev):\(.inode)" == $id))' stat.json)"
	show --id "$id:$(($(jq .generation regions) ^ 1))"
	expect_json .access.rows '[]'
}

test_types_are_read_without_root_or_the_program()
{
	local anyone=(setpriv --reuid=65534 --regid=65534 --clear-groups ./memnodectl)

	need_two_nodes
	without_kprobes
	[[ -x $installed/sharing_gcc_5 && $HOSTTYPE == x86_64 ]] || skip "needs gcc and x86-64"
	load_pmu
	cp "$installed/sharing_gcc_5" sharing
	memnodectl layout shared --access=pmu:memnode_pebs --json -o live.json -- \
		memnodectl record --exact --access=pmu:memnode_pebs -- \
		./sharing inject "$(cpu_of 0)" "$(cpu_of 1)"
	rm sharing
	cp "$installed/memnodectl" .
	chmod 755 .

	expect_refusal 1 'no permission to read memnode.data' "${anyone[@]}" report
	chmod 644 memnode.data
	expect_status 0 "${anyone[@]}" layout shared -i memnode.data --json
	expect_json '.layout | [.type, .count > 0]' '["struct shared",true]'
	expect_json .layout "$(jq -c .layout live.json)"
	expect_status 0 "${anyone[@]}" lines -i memnode.data --json
	expect_json '.lines.rows | map([.sharing, (.accesses | map(.field) | unique)]) | unique' \
		'[["false",["stats.hits","stats.limit"]],["true",["turn"]]]'
}

test_the_file_is_private_and_the_old_one_is_kept()
{
	local record=(memnodectl record --pages --by site)

	without_kprobes
	umask 0
	echo precious >memnode.data
	expect_status 1 "${record[@]}" -- ./absent
	expect_equal files "$(echo memnode*)" memnode.data
	expect_status 7 "${record[@]}" -- sh -c 'exit 7'
	expect_match err 'wrote memnode.data'
	expect_equal "the old file" "$(<memnode.data.old)" precious
	expect_equal mode "$(stat -c %a memnode.data)" 600

	ln -s memnode.data.old link
	expect_refusal 1 'symbolic link' "${record[@]}" -o link --count 1
	expect_refusal 1 'would overwrite the capture' memnodectl report -o memnode.data
	"${record[@]}" -o - --interval 0.01 --count 3 | show -i -
	expect_json .capture.intervals 3
}

# make_small_disk SIZE: in the directory "small", until the case ends.
make_small_disk()
{
	mkdir small
	mount -t tmpfs -o "size=$1" tmpfs small
	defer umount small
}

test_a_full_disk_leaves_the_complete_intervals()
{
	without_kprobes
	make_small_disk 8k
	expect_refusal 1 'No space left.*can be read' \
		memnodectl record --pages --by site --interval 0.01 -o small/capture
	show -i small/capture
	expect_json '[.capture.cut_short, .capture.intervals > 0, (.warnings[0] | test("cut short"))]' \
		'[true,true,true]'
}

test_a_full_disk_costs_no_good_file()
{
	local record=(memnodectl record --pages --by site --interval 0.01 --count 1) name

	without_kprobes
	make_small_disk 1m
	"${record[@]}" -o small/capture
	"${record[@]}" -o small/capture
	echo precious | tee small/report >small/linked
	ln -s linked small/link
	cp -a small before
	cp /dev/zero small/filler || true

	for name in capture capture new; do
		expect_refusal 1 'No space left on device$' "${record[@]}" -o small/$name
	done
	for name in report new; do
		expect_refusal 1 'No space left' memnodectl stat --pages -o small/$name -- true
		expect_refusal 1 'No space left' memnodectl status -o small/$name
	done
	# This one is written in place, and needs more than its one page.
	expect_refusal 1 'No space left' memnodectl report -i small/capture --html -o small/link
	expect_refusal 1 'No space left' memnodectl export --duration 0.01 -o small/report
	diff -r -x filler before small
}

test_a_run_that_is_killed_costs_no_good_file()
{
	local run=(--pages --by site -o) signal

	without_kprobes
	mkdir files
	echo precious | tee files/capture files/capture.old >files/report
	printf '#!/absent\n' >script
	chmod +x script
	cp -a files before
	for signal in HUP KILL; do
		expect_status $((128 + $(kill -l $signal))) \
			memnodectl record --interval 999 "${run[@]}" files/capture -- \
			sh -c "kill -$signal \$PPID"
		expect_status $((128 + $(kill -l $signal))) \
			memnodectl stat "${run[@]}" files/report -- sh -c "kill -$signal \$PPID"
	done
	expect_refusal 1 'interpreter is missing' memnodectl record "${run[@]}" files/capture -- ./script
	diff -r before files
}

run_tool_tests "$@"
