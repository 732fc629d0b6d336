#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# memnodectl's reports, against allocations whose numbers are known.
# shellcheck disable=SC2016 # the variables of jq and of inner shells

# shellcheck source=selftests/lib/tool.sh
. "$(dirname "$0")/lib/tool.sh"

# On node 0, at home on node 1: 30 are freed on node 1, 20 on node 0, 50 live.
readonly STEPS=(on=0 alloc=100 on=1 free=30 on=0 free=20)
readonly NODES='map([.alloc_node, .home, .free_node, .count])'

test_status()
{
	local nodes=(/sys/devices/system/node/node[0-9]*)

	expect_status 0 memnodectl status --json
	expect_json '[(.nodes | length), .module.holds, .module.memory.record_bytes]' \
		"[${#nodes[@]},0,0]"
	expect_json '[.module.version == .version, .module.parameters.rows]' \
		"[true,$(</sys/module/memnode/parameters/rows)]"
	expect_json '[.pages, .slab | any(.paths[]; .coverage == "seen")]' '[true,true]'

	expect_status 0 memnodectl stat --pages -o /dev/null -- memnodectl status --json
	expect_json '.module | [.holds, .memory.record_bytes > 0]' '[1,true]'

	expect_status 0 memnodectl
	expect_match out 'Holds +0 of [0-9]+, so it is idle'
	expect_no_match out '.{81}'
}

test_pages()
{
	need_two_nodes
	measure --pages --site $PAGE_SITE -- exercise pages=1 "${STEPS[@]}"
	expect_json ".pages.rows | $NODES" '[[0,1,null,50],[0,1,1,30],[0,1,0,20]]'
	expect_json '.pages.rows[0] | [.bytes, .module]' \
		"[$((50 * $(getconf PAGESIZE))),\"memnode_exerciser\"]"
	expect_json '.pages.summary | [.allocated, .remote, .freed, .cross_node, .live | .count]' \
		'[100,100,50,30,50]'
	expect_json '[.schema, .pages.summary.remote.reasons.requested, has("slab")]' '[1,100,false]'
}

test_slab()
{
	need_two_nodes
	measure --cache memnode_exerciser -- exercise objects=1 "${STEPS[@]}"
	expect_json ".slab.rows | $NODES" '[[0,1,null,50],[0,1,1,30],[0,1,0,20]]'
	expect_json '.slab.rows[0] | [.cache, .merged_with, .site, .bytes_requested, .bytes >= 5000]' \
		'["memnode_exerciser",[],"exerciser_cache_alloc",5000,true]'
}

# Debian's kernels have no such copies, so the exerciser makes their namesakes.
test_copies_of_a_kmalloc_cache_are_one()
{
	without_kprobes
	measure --slab --site exerciser_cache_alloc --cache "*-100" -- sh -ec "for name; do
			exercise cache=kmalloc-\$name objects=0 alloc=10 free=10 <$BATCH
		done" - rnd-01-100 rnd-15-100 part-07-100 rnd-1-100
	expect_json '.slab.rows | group_by(.cache) | map([.[0].cache, total])' \
		'[["kmalloc-100",30],["kmalloc-rnd-1-100",10]]'
	measure --cache kmalloc-rnd-02-100 -- exercise cache=kmalloc-rnd-02-100 objects=0 alloc=5
	expect_json '.slab.rows | map([.cache, .count])' '[["kmalloc-100",5]]'
}

# Debian's kernels merge lsm_file_cache with one of ACPI's, which is made first.
test_a_merged_cache_has_the_name_that_its_site_means()
{
	memnodectl record --exact --slab -o capture -- cat /proc/version
	memnodectl report -i capture --json >out
	expect_json '.slab.rows | map(select(.site == "__anon_vma_prepare") | .merged_as // .cache) | unique' \
		'["anon_vma","anon_vma_chain"]'
	[[ -e /sys/kernel/slab/lsm_file_cache ]] || return 0
	expect_json '.slab.rows | map(select(.site == "security_file_alloc") | .merged_as // .cache) | unique' \
		'["lsm_file_cache"]'
}

test_frees_through_rcu_are_labelled()
{
	# Closing the batch waits for RCU.
	measure --cache memnode_exerciser -- \
		sh -c "exercise objects=0 alloc=40 rcu_free=25 <$BATCH"
	expect_json '.slab.rows | [(map(select(.deferred)) | total), total]' '[25,40]'
}

test_every_key()
{
	local keys=site,free_site,user_site,stack,free_stack,process,thread

	need_two_nodes
	keys+=,free_process,cgroup,context,free_context,order,gfp,migratetype,cache,reason
	measure --pages --cross-node --module memnode-exerciser --site $PAGE_SITE \
		--by $keys -- exercise pages=1 "${STEPS[@]}"
	expect_json '.pages.rows[] | [.count, .free_site, .comm, .free_comm, .context, .free_context]' \
		'[30,"exerciser_free_pages","exercise","exercise","task","task"]'
	expect_json '.pages.rows[] | [.order, .migratetype, .cache, .reason, .cgroup]' \
		"[0,\"unmovable\",null,\"requested\",\"$(sed -n 's/^0:://p' /proc/self/cgroup)\"]"
	expect_json '.time as $time | .pages.rows[] | [.pid == .tid, .pid == .free_pid,
		.start_time <= $time and .start_time > $time - 30,
		(.gfp | test("__GFP_THISNODE")), (.user_dso | test("/exercise$|/libc")),
		(.site as $site | any(.stack[]; . == $site)),
		(.free_site as $site | any(.free_stack[]; . == $site))] | all' true
}

test_text()
{
	need_two_nodes
	without_kprobes
	expect_status 0 memnodectl stat -v --cross-node --site $PAGE_SITE -- \
		exercise pages=1 "${STEPS[@]}" <$BATCH
	expect_equal "standard output" "$(<out)" ""
	expect_match err '^ +0 +20 +30 +0 +100$'
	expect_match err 'remote +100 .* 100 requested; see --remote'
	expect_match err "^ +30 .* 0 +1 +1 +exerciser_alloc"
	expect_match err '^Slab objects$'
	expect_no_match err '.{81}'

	COLUMNS=50 expect_status 0 memnodectl stat --by process,gfp -- ls /
	expect_no_match err '.{51}'
}

test_watch_counts_each_event_once()
{
	local step='exercise alloc=10 free=4; sleep 0.3'

	without_kprobes
	memnodectl watch --pages --json -o lines --interval 0.2 --site $PAGE_SITE -- \
		sh -c "exercise pages=0; $step; $step; $step" <$BATCH
	jq -s . lines >out
	expect_json length "$(wc -l <lines)"
	expect_json 'map(.pages.summary) | [(map(.allocated) | total), (map(.freed) | total),
		(map(select(.allocated.count > 0)) | length >= 2)]' '[30,12,true]'
	expect_json '[range(1; length) as $i | .[$i - 1].time + .[$i - 1].seconds - .[$i].time
		| fabs < 1e-6] | all' true
}

# A pipe that is full holds up the reports, as loading DWARF would.
test_windows_close_while_the_reports_wait()
{
	local tool

	without_kprobes
	defer kill_jobs
	mkfifo pipe
	exec 8<>pipe
	dd if=/dev/zero of=pipe bs=4096 oflag=nonblock status=none 2>/dev/null || true
	memnodectl watch --pages --json --interval 0.1 --count 5 -- \
		sh -c 'touch started; exec sleep 600' >/dev/null 2>pipe &
	tool=$!

	# The thread that reads the module ends after the last window.
	wait_until test -e started
	wait_until grep -qx $'Threads:\t1' /proc/$tool/status
	grep -m1 '^now at' /proc/timer_list | tr -dc 0-9 >released
	exec 9<pipe 8<&-
	tr -d '\0' <&9 | grep '^{' | jq -s . >out
	wait $tool
	expect_json "map(.time + .seconds < $(<released) / 1e9)" '[true,true,true,true,true]'
}

test_only_the_tool_gets_more_descriptors()
{
	without_kprobes
	expect_status 0 prlimit --nofile=24:1024 memnodectl stat --pages --by user_site -o report -- \
		sh -c 'ulimit -n'
	expect_equal "the command's limit" "$(<out)" 24
}

test_watch_ends()
{
	without_kprobes
	expect_status 0 memnodectl watch --interval 0.1 --count 3
	expect_equal blocks "$(grep -c ' seconds of the whole system$' out)" 3

	set -o pipefail
	timeout 60 memnodectl watch --interval 0.1 2>err | head -1 >out
	expect_equal "standard error" "$(<err)" ""
	holds_are 0
}

test_moves_name_their_owner()
{
	local move='x=$(head -c 1M /dev/zero | tr "\0" x); migratepages $$ 0 1; :'

	need_two_nodes
	command -v migratepages >/dev/null || skip "needs migratepages"
	measure --pages --by process -- numactl --cpunodebind 0 sh -c "$move"
	expect_json '.pages.moves | map(select(.comm == "sh" and .from == 0 and .to == 1))
		| map(.bytes) | add >= 1048576' true

	expect_status 0 memnodectl stat --pages -- numactl --cpunodebind 0 sh -c "$move"
	expect_match err '^Moved pages$'
	expect_match err ' 0 +1 +[0-9]+ +sh '
}

test_a_full_table_warns_and_keeps_its_totals()
{
	local steps=(sites=0 alloc=1000 free=1000)

	without_kprobes
	set_parameter rows 64
	set_parameter scope_rows 64
	measure --pages --site 'exerciser_site_*' -- exercise "${steps[@]}"
	expect_json '.pages | [(.rows | total >= 1000), any(.rows[]; .overflow), .missed.table_full > 0]' \
		'[true,true,true]'
	expect_json '.warnings | any(test("parameters/scope_rows"))' true

	expect_status 0 memnodectl stat --pages -a -- exercise "${steps[@]}" <$BATCH
	expect_match err '\[overflow\]'
	expect_match err '/sys/module/memnode/parameters/rows'
}

test_hostile_names_stay_text()
{
	local comm=$'"\n\e[2J\xff\xe2\x82' cgroup=$'</script>\e"\xc3'
	local flags=(--pages --site "$PAGE_SITE" --by 'process,cgroup')
	local command=("${IN_CGROUP[@]}" "$cgroup" exercise "name=$comm" pages=0 alloc=7)

	without_kprobes
	make_cgroup '<'
	make_cgroup "$cgroup"
	measure "${flags[@]}" -- "${command[@]}"
	iconv -f UTF-8 -t UTF-8 out >/dev/null
	expect_no_match out $'\e|</'
	expect_json '.pages.rows[] | [.count, .comm, .cgroup]' \
		'[7,"\"\n\u001b[2J\\xff\\xe2\\x82","/</script>\u001b\"\\xc3"]'

	expect_status 0 memnodectl stat "${flags[@]}" -G "$cgroup" -- "${command[@]}" <$BATCH
	iconv -f UTF-8 -t ASCII err >/dev/null
	expect_no_match err $'\e'
	expect_match err '"\\x0a\\x1b\[2J\\xff'
}

run_tool_tests "$@"
