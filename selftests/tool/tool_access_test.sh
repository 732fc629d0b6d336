#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "--access" finds the regions, nodes and files that a workload itself reports.
# shellcheck disable=SC2016,SC2317 # jq in quotes; cases are found by name

# shellcheck source=selftests/lib/tool.sh
. "$(dirname "$0")/lib/tool.sh"

readonly FOREVER=read=300000

# holds CONDITION: in jq, of "out". $regions has the workload's lines, "total"
# adds up rows, and within(N) keeps the rows whose address is in region N.
holds()
{
	[[ -e regions ]] || : >regions
	jq -e --slurpfile regions regions '
		def total: map(.count) | add // 0;
		def number: .[2:] | explode |
			reduce .[] as $c (0; . * 16 + $c - (if $c > 96 then 87 else 48 end));
		def within($n): map(select(.address and (.address | number) as $at |
			$at >= $regions[$n].start and $at < $regions[$n].end));
		def remote: map(select(.home != null and .home != .cpu_node));
		def reads: map(select(.symbol == "read_region"));
		'"$1" out >/dev/null
}

expect()
{
	holds "$1" || fail "not so: $1"$'\n'"$(cat regions)"$'\n'"$(
		jq -c 'del(.nodes, .pages, .slab, .access.rows), .access.rows[:12][]?' out)"
}

need_timer()
{
	[[ $HOSTTYPE == x86_64 ]] || skip "needs x86-64"
}

stop()
{
	kill "$1" 2>/dev/null
	wait "$1" || :
}

# serve STEP...: starts the reader as $server, until the case ends. It runs only
# while it is sampled: emulated CPUs take turns, so a busy one slows the rest.
serve()
{
	setsid reader "$@" >regions &
	server=$!
	defer end_server
	wait_until is_ready
	kill -STOP -- "-$server"
}

is_ready()
{
	local lines

	[[ -s regions ]] && mapfile -t lines <regions && [[ ! ${lines[-1]} ]]
}

end_server()
{
	kill -KILL -- "-$server"
	wait "$server" || :
}

# sample_server SECONDS FLAG...
sample_server()
{
	memnodectl stat -o out "${@:2}" -p "$server" -- \
		sh -c 'kill -CONT -$0; sleep $1; kill -STOP -$0' "$server" "$1"
}

# Lets the server run for an interval of "watch", once that has begun.
run_for_an_interval()
{
	[[ -s intervals ]] || return 0
	kill -CONT -- "-$server"
	nap 0.5
	kill -STOP -- "-$server"
}

# The last interval, with the rows of all.
gathered()
{
	[[ -s intervals ]] || return
	jq -s 'select(length > 0) | map(.access.rows[]) as $rows | last |
		.access.rows = $rows' intervals >out 2>/dev/null && holds "$1"
}

# watch_until CONDITION FLAG...: so that a slow machine only takes longer.
watch_until()
{
	local watcher end=$((SECONDS + 90))

	: >intervals
	memnodectl watch --json --interval 0.5 "${@:2}" >intervals &
	watcher=$!
	defer stop "$watcher"
	until run_for_an_interval && nap 0.25 && gathered "$1"; do
		if ((SECONDS > end)) || ! kill -0 "$watcher"; then
			expect "$1"
		fi
	done
	stop "$watcher"
}

# sample FLAG... -- STEP...: one report on a run of the reader.
sample()
{
	local flags=()

	while [[ $1 != -- ]]; do
		flags+=("$1")
		shift
	done
	memnodectl stat -o out "${flags[@]}" -- reader "${@:2}" >regions
}

enter_tmpfs()
{
	mkdir files
	mount -t tmpfs none files
	defer umount -l "$PWD/files"
}

test_hot_remote_region()
{
	local rows=.access.rows

	need_timer
	need_two_nodes
	# The debug kernel spends much of the reader's time in its own memory, on any node.
	! has_quarantine || rows+=' | map(select(.address))'
	serve on=0 home=1 anon weight=100 anon home=0 anon ready $FOREVER
	watch_until '.access.rows | total >= 1000' --access=timer --by page -p "$server"
	expect '.access | .source == "timer" and .frequency == 997'
	expect "$rows"' | remote | (within(1) | total) >= 0.95 * total and total >= 300'
	expect '.access.rows | within(2) | total >= 300 and remote == []'
	expect '.access.rows | within(1) | all(.home == 1 and .cpu_node == 0 and .pfn)'

	migratepages "$server" 1 0
	watch_until '.access.rows | within(1) | total >= 300' --access=timer --by page -p "$server"
	expect '.access.rows | within(0) + within(1) + within(2) | all(.home == 0)'
}

# Each region has rows, with the name in this list and the workload's own id.
expect_mappings()
{
	expect "$1"' as $names | (.access.rows | reads) as $rows |
		[$regions | to_entries[] | $names[.key] as $name | .value as $region |
		 $rows | map(select(.mapping == $name)) | any(.home == 1) and all(
			.dev == $region.dev and .inode == $region.inode and
			($region.kind == "copy" and $old or $region.generation == null or
			 .generation == $region.generation))] |
		length == ($names | length) and all'
}

readonly KINDS=(anon heap stack shmem sysv memfd file=files/shared copy=files/private)

mapping_names()
{
	echo "$1 as \$old | [\"[anon]\", \"[heap]\", \"[stack]\", \"[shmem]\",
		\"[SYSV00000000]\", \"/memfd:reader\", \"$PWD/files/shared\",
		\"$PWD/files/private\"]"
}

test_mappings_after_exit()
{
	need_timer
	need_two_nodes
	without_kprobes
	with_random_addresses
	enter_tmpfs
	sample --json --access=timer --by symbol,mapping -- on=0 home=1 "${KINDS[@]}" \
		read="$(scaled 700 2000)"
	expect_mappings "$(mapping_names false)"
}

# /proc has no generation, so it must come from the pages.
test_mappings_of_a_running_process()
{
	need_timer
	need_two_nodes
	without_kprobes
	with_random_addresses
	enter_tmpfs
	serve on=0 home=1 "${KINDS[@]}" ready $FOREVER
	rm files/shared
	sample_server "$(scaled 0.7 2)" --json --access=timer --by symbol,mapping
	expect_mappings "$(mapping_names true)"
}

test_huge_and_moved_mappings()
{
	local pool=/proc/sys/vm/nr_hugepages

	without_kprobes
	[[ -e $pool ]] || skip "needs hugetlb"
	defer write_file $pool "$(<$pool)"
	write_file $pool $(($(<$pool) + 4))
	enter_tmpfs
	sample --json --access=faults --by mapping,page -- hugetlb moved moved=files/a
	expect '.access.rows | within(0) | length == 1 and .[0].mapping == "[hugetlb]" and
		.[0].inode == $regions[0].inode'
	expect '.access.rows | within(1) | length >= 4 and all(.mapping == "[anon]")'
	expect '.access.rows | within(2) | length >= 4 and
		all((.mapping | endswith("/files/a")) and .generation == $regions[2].generation)'
}

# The kernel reports neither mremap() nor munmap(). The plain heap comes first, as
# perf on Linux 6.1 does not name a heap that has been split.
test_memory_where_another_mapping_was()
{
	without_kprobes
	enter_tmpfs
	sample --json --access=faults --by symbol,mapping,page -- heap onto=files/a \
		into=files/b blank=files/c onto-heap moved-copy=files/d copy=files/e
	expect '[range(7) as $n | .access.rows | within($n) |
		map(select(.symbol // "" | endswith("_region")).mapping) | unique[]] ==
		["[heap]", "[anon]", "[anon]", "[anon]", "[anon]", "'"$PWD"'/files/d",
		 "'"$PWD"'/files/e"]'
}

test_faults_are_first_touches()
{
	need_two_nodes
	without_kprobes
	sample --json --access=faults --by symbol,line --remote -- on=0 home=1 memfd read=300
	expect ".access.rows | within(0) | total == $((256 * 1024 / $(getconf PAGESIZE))) and
		all(.symbol == \"fill_region\" and .home == 1 and .page_offset == 0)"
	expect '.access.rows | remote == .'
	expect '.access | .frequency == null and (.meaning | test("not traffic"))'
}

test_recycled_user_pool()
{
	need_timer
	need_two_nodes
	without_balancing
	sample --json --access=timer --cross-node --by symbol,site,user_site,process -- \
		on=0 anon on=1 read="$(scaled 400 1000)"
	expect 'has("pages") or has("slab") | not'
	expect '.access.rows | reads | total >= 50 and (max_by(.count) |
		.home == 0 and .cpu_node == 1 and .comm == "reader" and
		.user_site == "fill_region" and (.site | test("anon|handle_(pte|mm)_fault")) and
		(.untracked | not))'
}

test_recycled_slab_object()
{
	need_timer
	need_two_nodes
	enter_tmpfs
	sample --json --access=timer -F 4000 --cache dentry --by cache,site -- \
		on=0 create=files/a on=1 lookup="$(scaled 800 2500)"
	expect '.access.rows | all(.cache == "dentry") and
		any(.cpu_node == 1 and .site == "__d_alloc")'
}

test_already_running()
{
	need_timer
	need_two_nodes
	unload memnode
	serve on=0 home=1 shmem fork ready $FOREVER
	load memnode

	watch_until '.access.rows | reads | total >= 50' --cross-node
	expect '.pages.rows and .slab.rows and (.access.rows | remote == .)'

	watch_until '.access.rows | reads | total >= 50' --cross-node -p "$server" \
		--by symbol,site,mapping,page
	expect '.access.rows | reads | within(0) | total >= 45 and all(.site == null and
		.untracked and .mapping == "[shmem]" and .home == 1 and .pfn)'
	expect '.access.summary | .resident_bytes >= 256 * 1024 and .tracked_bytes < 128 * 1024'

	sample_server "$(scaled 0.5 1)" --access --by site -v
	expect_match out '0 +1 +b +allocated before tracking$'
	expect_match out 'Memory: about .* resident; .* tracked'
}

test_no_pmu()
{
	need_timer
	without_kprobes
	memnodectl status --json >out
	holds '.access.sources[0].available | not' || skip "needs a machine without a PMU"
	expect '.access.sources | (.[0].reason | length > 0) and .[1].available and .[2].available'

	expect_status 1 memnodectl stat --access=hardware --json -o report -- touch ran
	[[ ! -e ran ]] || fail "the command ran"
	expect_match err 'unavailable: .*PMU.*--access=timer'
	mv report out
	expect '.access | .rows == null and .summary == null and (.unavailable | test("timer"))'

	expect_status 0 memnodectl stat --pages --access=pmu:absent --duration 0.1
	expect_match out '^  Allocated '
	expect_match out 'Unavailable: there is no PMU absent'
	expect_no_match out 'Samples'

	sample --json --access --columns op,dtlb,latency -- anon read=500
	expect '.access | .source == "timer" and (.passed_over | test("PMU")) and
		(.unavailable_columns | keys == ["dtlb", "latency"]) and
		(.rows | reads[0].columns == { op: { Load: 100 }, dtlb: null, latency: null })'
}

test_frequency_limit()
{
	local limit=/proc/sys/kernel/perf_event_max_sample_rate

	need_timer
	without_kprobes
	defer write_file $limit "$(<$limit)"
	write_file $limit 500
	expect_refusal 1 'perf_event_max_sample_rate, which is 500' memnodectl stat -F 501 -- true
	sample --json --access=timer -- anon
	expect '.access.frequency == 500'
}

# Each page has a row of its own, and there are many more than a CPU has room for.
test_draining_keeps_rows()
{
	need_timer
	without_kprobes
	set_parameter access_rows 256
	sample --json --access=timer -F 250 --by line -- anon anon anon anon read=4000
	expect '.access | (.rows | length) > 256 and
		(.rows | map(select(.overflow)) | total) <= 0.05 * .summary.samples.count and
		(.rows | total) == .summary.samples.count'
}

test_hostile_file_name()
{
	without_kprobes
	enter_tmpfs
	mkdir $'files/a"\n\e[2J<'
	sample --json --access=faults --by mapping -- $'file=files/a"\n\e[2J</script>\xff'
	expect '.access.rows | any(.inode == $regions[0].inode and
		(.mapping | endswith("/a\"\n\u001b[2J</script>\\xff")))'
	COLUMNS=200 sample --access=faults --by mapping -- $'file=files/b\n\e[2J\xff'
	expect_match out '/b\\x0a\\x1b\[2J\\xff'
	expect_no_match out $'\e'
}

test_pfn_needs_privilege()
{
	without_kprobes
	command -v setpriv >/dev/null || skip "needs setpriv"
	setpriv --bounding-set=-sys_admin memnodectl stat --json -o out --access=faults \
		--by page -- reader memfd >regions
	expect '(.access.rows | all(.pfn == null) and (within(0) | length >= 4)) and
		any(.warnings[]; test("CAP_SYS_ADMIN"))'
}

# There are descriptors enough for the module, but not for perf's rings.
test_default_view_without_names()
{
	need_timer
	without_kprobes
	(ulimit -n 24 && sample --json -- anon read=500)
	expect '.pages.rows and (.access.rows | total > 0 and reads == []) and
		any(.warnings[]; test("ulimit -n"))'
}

run_tool_tests "$@"
