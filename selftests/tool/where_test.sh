#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# memnodectl where, against a workload that knows where its pages are.
# shellcheck disable=SC2154 # the workload sets the variables

# shellcheck source=selftests/lib/tool.sh
. "$(dirname "$0")/lib/tool.sh"

readonly NAME=$'seg \e[31m"\n\xff N1=7'
readonly SEGMENTS=(sysv second_sysv shared_anonymous memfd posix file huge_shared)
readonly PAGE=4096
# The nodes of a row or total, as [pages on node 0, pages on all others].
readonly SPLIT='[([.nodes[] | select(.home == 0)] | total), ([.nodes[] | select(.home > 0)] | total)]'

end_resident()
{
	kill "$pid"
	wait "$pid" || true
	wait_until test ! -e "/proc/$child/cwd"
}

# start_resident [PREFIX...]: its file is on a tmpfs that the case mounts.
start_resident()
{
	mkdir 'a mount'
	mount -t tmpfs none 'a mount'
	defer umount -l "$PWD/a mount"
	taskset -c 0 "$@" resident "a mount/$NAME" >facts &
	pid=$!
	wait_until grep -q ready facts
	# shellcheck source=/dev/null
	. ./facts
	defer end_resident
}

where()
{
	memnodectl where "$@" --json >out
}

# pair NEAR FAR: what $SPLIT must give.
pair()
{
	if [[ -d /sys/devices/system/node/node1 ]]; then
		echo "[$1,$2]"
	else
		echo "[$(($1 + $2)),0]"
	fi
}

# expect_rows KIND NAME...: the workload's regions are rows of that kind.
expect_rows()
{
	local name starts='' expected=''

	for name in "${@:2}"; do
		local -n region=$name
		starts+=,\"${region[0]}\"
		expected+=,[$(pair "${region[1]}" "${region[2]}")]
	done
	expect_json "[(${starts#,}) as \$start | .rows |
		map(select(.kind == \"$1\" and .start == \$start) | $SPLIT)]" "[${expected#,}]"
}

# expect_segments_once: by their sizes, which all differ.
expect_segments_once()
{
	local name expected=''

	for name in "${SEGMENTS[@]}"; do
		local -n segment=$name
		expected+=$(pair "${segment[1]}" "${segment[2]}"),
	done
	expect_json "[.rows[] | select(.kind == \"whole\" and .count > 0 and
		(.mapping | test(\"deleted|a mount\"))) | $SPLIT] | sort ==
		([${expected%,}] | sort)" true
}

snapshot()
{
	sed 's/ \(active\|mapmax\)=[0-9]*//g' "/proc/$pid/numa_maps"
	cut -d' ' -f10,12 "/proc/$pid/stat"
	stat -c %b "a mount/$NAME"
}

test_process()
{
	start_resident
	where -p "$pid"
	expect_rows private anonymous protected copies huge_private
	expect_rows whole sysv second_sysv shared_anonymous
	expect_segments_once
	expect_json '[.total.count == (.rows | total), .total.bytes / .total.count,
		.total.count == (.total.nodes | total), .warnings]' "[true,$PAGE,true,[]]"

	memnodectl where -p "$pid" >out
	expect_match out "^ +30 .* private +${anonymous[0]#0x} +\\[anon\\]"
	expect_match out '^ +11 .* whole .* \[SYSV00000000\]$'
	expect_match out '^ +25 .* whole .* \[shmem\]$'
	expect_no_match out 'SWAPPED|deleted'
	awk '/ (private|whole|mapped) / { gsub(",", "", $1); print $1 }' out | sort -cnrs
	expect_no_match out $'\e'
	iconv -f UTF-8 -t UTF-8 out >/dev/null
}

# expect_page ADDRESS STATE HOME PAGES_OF_ITS_MAPPING
expect_page()
{
	local start

	printf -v start %#x $(($1 / PAGE * PAGE))
	where -p "$pid" "$(printf %#x $(($1)))"
	expect_json '[(.page | .address, .state, .home), (.rows | total)]' "[\"$start\",\"$2\",$3,$4]"
}

test_address()
{
	need_two_nodes
	start_resident
	expect_page $((anonymous + 10 * PAGE - 1)) present 0 30
	expect_page $((anonymous + 10 * PAGE)) present 1 30
	expect_page $((anonymous + 30 * PAGE)) absent null 30
	expect_page $((anonymous + 63 * PAGE)) no_home null 30
	expect_page $((protected + 3 * PAGE)) present 1 7
	expect_page $((huge_private + 300 * PAGE)) present 1 512
	expect_page $((sysv + 7 * PAGE)) absent null 11
	memnodectl where -p "$pid" "${huge_shared[0]}" >out
	expect_match out "The page at ${huge_shared[0]} is on node 1"
}

test_file_and_id()
{
	local name

	start_resident
	where "a mount/$NAME"
	expect_json "[(.total | $SPLIT), (.rows[] | \"\(.dev):\(.inode):\(.generation)\")]" \
		"[$(pair 14 15),\"${file[3]}\"]"
	for name in file posix memfd huge_shared; do
		local -n segment=$name
		where --id "${segment[3]}"
		expect_json ".total | $SPLIT" "$(pair "${segment[1]}" "${segment[2]}")"
	done
	memnodectl where --id "${file[3]%:*}" >out
	expect_match out "id is ${file[3]}\\."
	expect_match out '^ +all +29 '
	expect_refusal 1 "has generation ${file[3]##*:}, not 1:" \
		memnodectl where --id "${file[3]%:*}:1"
}

test_id_in_another_mount_namespace()
{
	# shellcheck disable=SC2016 # for the inner shell
	start_resident unshare -m sh -c 'mount -t tmpfs none "a mount" && exec "$@"' sh
	where --id "${file[3]}"
	expect_json .total.count 29
}

readonly PRIVATE_ON_FAR='[.rows[] | select(.kind == "private") | .nodes[] | select(.home == 1)] | total'
# Pages of stack and of libc's data that the workload may copy while bound to that node.
readonly STRAY=3

test_cgroup_counts_shared_pages_once()
{
	need_two_nodes
	make_cgroup where
	make_cgroup where/below
	start_resident "${IN_CGROUP[@]}" where
	write_file /sys/fs/cgroup/where/below/cgroup.procs "$child"

	where -G where
	expect_segments_once
	expect_json "($PRIVATE_ON_FAR) - $((anonymous[2] + protected[2] + copies[2] +
		huge_private[2] + rewritten)) | . >= 0 and . <= $STRAY" true
	expect_json '[([.rows[].pid | values] | sort), .warnings]' "[[$pid,$child],[]]"
	where -G where/below
	expect_json '[.rows[].pid | values]' "[$child]"
}

test_children()
{
	local both

	start_resident
	where -p "$pid,$child"
	both=$(jq -c '[.rows[] | [.pid, .name, .count]]' out)
	where -p "$pid" --children
	expect_segments_once
	expect_json '[.rows[] | [.pid, .name, .count]]' "$both"
	expect_json .target "\"process $pid and its descendants\""
	where -p "$pid"
	expect_json '[.rows[].pid | values] | unique' "[$pid]"
	where -p "$child" --children
	expect_json '[.rows[].pid | values]' "[$child]"
}

start_swap()
{
	modprobe -q zram || skip "needs zram"
	defer modprobe -r zram
	write_file /sys/block/zram0/disksize 64M
	mkswap -q /dev/zram0
	swapon /dev/zram0
	defer swapoff /dev/zram0
}

readonly PRIVATE_PAGES="[.rows[] | select(.kind == \"private\") | .count + .swapped_bytes / $PAGE] | add"

# Swapping must change no sum of resident and swapped pages.
test_swap()
{
	local private

	start_swap
	write_file /sys/fs/cgroup/cgroup.subtree_control +memory
	make_cgroup where
	start_resident "${IN_CGROUP[@]}" where
	wait_until grep -q 'State:.S' "/proc/$child/status"
	where -p "$pid" --children
	expect_json .total.swapped_bytes 0
	private=$(jq "$PRIVATE_PAGES" out)

	# This fails, as there is less to reclaim.
	echo 64M 2>/dev/null >/sys/fs/cgroup/where/memory.reclaim || true
	where -p "$pid"
	expect_json "[(\"$anonymous\", \"$sysv\", \"$shared_anonymous\") as \$start | .rows[] |
		select(.start == \$start) | [.count + .swapped_bytes / $PAGE, .swapped_bytes > 0]]" \
		'[[30,true],[11,true],[25,true]]'
	expect_json '.total.swapped_bytes == ([.rows[].swapped_bytes] | add)' true
	where -p "$pid" --children
	expect_json "$PRIVATE_PAGES" "$private"
	where "a mount/$NAME"
	expect_json ".total | [.count + .swapped_bytes / $PAGE, .swapped_bytes > 0]" '[29,true]'
	where --id "${file[3]}"
	expect_json .total.swapped_bytes null

	memnodectl where -p "$pid" >out
	expect_match out ' SWAPPED +KIND '
	expect_match out '^ +swap +[1-9]'
}

test_says_what_it_cannot_know()
{
	start_resident
	setpriv --bounding-set -sys_admin memnodectl where -p "$pid,$child" --json >out
	expect_json '.warnings | any(test("since a fork"))' true
	setpriv --bounding-set -sys_admin,-checkpoint_restore \
		memnodectl where -p "$pid" "${sysv[0]}" --json >out
	expect_json '[.rows[] | .kind, .count] + [.warnings[] | test("map_files")]' '["mapped",1,true]'
}

test_files_of_other_users()
{
	start_resident
	chmod 644 "a mount/$NAME"
	expect_refusal 1 'no permission to count.*mincore' as_nobody +perfmon where "a mount/$NAME"
	expect_refusal 1 'no permission to count.*mincore' as_nobody +perfmon where --id "${file[3]}"
	expect_refusal 1 'no permission to count.*mincore' as_nobody +perfmon where --id "${memfd[3]}"
	as_nobody +perfmon,+fowner where --id "${file[3]}" --json >out
	expect_json .total.count 29

	as_nobody +perfmon,+sys_ptrace,+checkpoint_restore,+dac_read_search \
		where -p "$pid" --json >out
	expect_json '[.rows[] | select(.mapping // "" | test("a mount|libc")) | .kind] |
		[any(. == "mapped"), any(. == "whole")]' '[true,false]'
	expect_json '.warnings | any(test("CAP_FOWNER"))' true
}

test_nothing_is_faulted_in_or_moved()
{
	start_resident
	wait_until grep -q 'State:.S' "/proc/$pid/status"
	snapshot >before
	where -p "$pid"
	where -p "$pid,$child"
	where -p "$pid" "$(printf %#x $((file + 40 * PAGE)))"
	where -p "$pid" "$(printf %#x $((anonymous + 40 * PAGE)))"
	where "a mount/$NAME"
	snapshot | diff before -
}

test_refusals()
{
	mkfifo fifo
	expect_refusal 1 "'fifo' is a FIFO" memnodectl where fifo
	expect_refusal 1 "'.' is a directory" memnodectl where .
	expect_refusal 1 'cannot open' memnodectl where "$NAME"
	expect_refusal 1 'no process 4194304' memnodectl where -p 4194304
	expect_refusal 1 'no process 4194304' memnodectl where -p 1,4194304
	expect_refusal 1 'kernel thread' memnodectl where -p 2
	expect_refusal 1 'nothing mapped at 0x10$' memnodectl where -p 1 0x10
	expect_refusal 1 'nothing mapped at 0x1a$' memnodectl where -p 1 1a
	expect_refusal 1 'no process 4194304; an address needs 0x' memnodectl where -p 1 4194304
	expect_refusal 1 'no cgroup' memnodectl where -G absent
	expect_refusal 1 'no file system of device 4000:1' memnodectl where --id 4000:1:1
	expect_refusal 1 'no inode 4000000000' \
		memnodectl where --id "$(stat -c %Hd:%Ld /dev/shm):4000000000"
	expect_refusal 1 CAP_PERFMON setpriv --bounding-set -sys_admin,-perfmon memnodectl where err
}

run_tool_tests "$@"
