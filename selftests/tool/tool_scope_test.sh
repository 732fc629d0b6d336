#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# memnodectl's scopes, also from and into containers. Each task allocates its
# own power of two, so that a total tells which of them were counted.
# shellcheck disable=SC2016 # the variables of inner shells

# shellcheck source=selftests/lib/tool.sh
. "$(dirname "$0")/lib/tool.sh"

expect_pages()
{
	expect_json '.pages.rows | known | total' "$1"
}

# hold_back FIFO COMMAND...: runs it in the background, as $held.
hold_back()
{
	mkfifo "$1"
	"${@:2}" <$BATCH &
	held=$!
	defer kill_jobs
}

# The command for "stat" that lets process $held go, and waits for its end.
release()
{
	echo ": >$1; while grep -qs '^State:.[^Z]' /proc/$held/status; do sleep 0.05; done"
}

test_a_command_and_its_children()
{
	local family='exercise pages=0 alloc=1; exec exercise alloc=2'

	measure --pages -- sh -c "$family"
	expect_pages 3
	measure --pages --no-children -- sh -c "$family"
	expect_pages 2
}

test_a_command_leaves_out_bystanders_unless_asked()
{
	hold_back first exercise pages=0 wait=first alloc=1
	measure --pages -- sh -c "$(release first); exercise pages=0 alloc=2"
	expect_pages 2

	hold_back second exercise pages=0 wait=second alloc=1
	measure --pages -a -- sh -c "$(release second); exercise pages=0 alloc=2"
	expect_pages 3
}

test_a_process_and_not_the_command()
{
	# On one node, as a cross-node free would bring the child's page in scope.
	local family='read -r line <$0; exercise pages=0 on=0 alloc=1; exec exercise on=0 alloc=2'

	hold_back first sh -c "$family" first
	measure --pages -p "$held" -- sh -c "$(release first); exercise pages=0 alloc=4"
	expect_pages 3

	hold_back second sh -c "$family" second
	measure --pages -p "$held" --no-children --by site,process -- sh -c "$(release second)"
	expect_json '.pages.rows | known | [total, (map(.pid) | unique)]' "[2,[$held]]"
}

has_two_threads()
{
	threads=("/proc/$held/task"/*)
	threads=("${threads[@]##*/}")
	((${#threads[@]} == 2))
}

test_a_thread()
{
	local threads tid

	hold_back first exercise pages=0 thread=1 wait=first alloc=1
	wait_until has_two_threads
	tid=$((threads[0] + threads[1] - held))
	expect_refusal 1 "thread of process $held; use -t" memnodectl stat -p $tid
	measure --pages -t $tid --by site,thread -- sh -c "$(release first)"
	expect_json '.pages.rows | known | map([.count, .tid])' "[[1,$tid]]"

	# On one node, as it is the first thread that frees the page.
	hold_back second exercise pages=0 on=0 thread=1 wait=second alloc=1
	wait_until has_two_threads
	measure --pages -t "$held" -- sh -c "$(release second)"
	expect_pages 0
}

test_a_cgroup_by_any_of_its_names()
{
	local name

	make_cgroup memnode
	make_cgroup memnode/inner
	for name in memnode /memnode /sys/fs/cgroup/memnode/; do
		measure --pages -G $name --by site,cgroup -- \
			sh -c 'exercise pages=0 alloc=1; "$@"' - \
			"${IN_CGROUP[@]}" memnode/inner exercise alloc=2
		expect_json '.pages.rows | known | map([.count, .cgroup])' '[[2,"/memnode/inner"]]'
	done
}

test_a_container_is_seen_by_the_hosts_names()
{
	make_cgroup memnode
	measure --pages --by site,process,cgroup -- "${IN_CGROUP[@]}" memnode \
		unshare --pid --net --cgroup --fork exercise pages=0 alloc=5
	expect_json '.pages.rows | known | map([.count, .pid > 1, .cgroup])' '[[5,true,"/memnode"]]'
}

# The hierarchy "v1" with the group "job", until the case ends.
make_v1_group()
{
	mkdir v1
	mount -t cgroup -o none,name=memnode none v1 || skip "needs cgroup v1"
	defer umount "$PWD/v1"
	mkdir v1/job
	defer rmdir "$PWD/v1/job"
}

readonly IN_V1=(sh -c 'echo $$ >v1/job/cgroup.procs && exec "$@"' -)
readonly CGROUPS='.pages.rows | known | map([.count, .cgroup, (.cgroup_problem | values | test("v1"))])'

test_workloads_only_in_cgroup_v1()
{
	local name

	make_v1_group
	[[ -z $(find /sys/fs/cgroup -mindepth 1 -type d) ]] || skip "cgroup v2 is in use"
	measure --pages --by site,cgroup -- "${IN_V1[@]}" exercise pages=0 alloc=5
	expect_json "$CGROUPS" '[[5,null,true]]'
	expect_json '.warnings | map(test("only in cgroup v1"))' '[true]'

	memnodectl record --pages -o capture -- "${IN_V1[@]}" exercise pages=0 alloc=5 <$BATCH
	memnodectl report -i capture --json --by site,cgroup >out
	expect_json "$CGROUPS" '[[5,null,true]]'
	memnodectl report -i capture --by cgroup >out 2>&1
	expect_match out '\[cgroup v1\]'
	expect_match out 'only in cgroup v1'
	memnodectl export --pages -o metrics -- "${IN_V1[@]}" exercise pages=0 alloc=5 <$BATCH 2>err
	expect_match err 'warning: .*only in cgroup v1'
	expect_no_match metrics 'cgroup="/"'

	for name in job /job "$PWD/v1/job"; do
		expect_refusal 1 "only in cgroup v1.*$PWD/v1/job/cgroup.procs" memnodectl stat -G "$name"
	done
	expect_refusal 1 'only in cgroup v1' memnodectl where -G nginx.service

	start --pages
	unshare --mount sh -ec 'umount /sys/fs/cgroup; memnodectl export >metrics 2>err'
	expect_match err 'warning: .*only in cgroup v1'
}

test_cgroup_v1_beside_v2()
{
	make_v1_group
	make_cgroup memnode
	hold_back both "${IN_V1[@]}" "${IN_CGROUP[@]}" memnode exercise wait=both
	wait_until grep -q . /sys/fs/cgroup/memnode/cgroup.procs
	measure --pages --by site,cgroup -- exercise pages=0 alloc=5
	expect_json "$CGROUPS" '[[5,"/"]]'

	echo "$held" >/sys/fs/cgroup/cgroup.procs
	measure --pages --by site,cgroup -- sh -c 'exercise pages=0 alloc=5; "$@"' - \
		"${IN_CGROUP[@]}" memnode exercise alloc=2
	expect_json "$CGROUPS" '[[5,null,true],[2,"/memnode"]]'
	expect_refusal 1 'there is no cgroup' memnodectl stat -G absent
	sh -c "$(release both)"
	wait "$held"
}

test_from_a_network_or_pid_namespace()
{
	expect_refusal 1 'network namespace' unshare --net memnodectl stat -- touch ran
	expect_refusal 1 'pid namespace.*run it in the host' unshare --pid --fork memnodectl stat -- touch ran
	expect_refusal 1 'pid namespace.*run it in the host' unshare --pid --fork memnodectl stat -p $$
	[[ ! -e ran ]]
}

test_from_a_cgroup_namespace()
{
	local inside=("${IN_CGROUP[@]}" memnode unshare --cgroup --mount sh -c
		'mount -t cgroup2 none mount && exec "$@"' -)

	make_cgroup memnode
	mkdir mount
	expect_refusal 1 'cgroup namespace' "${inside[@]}" memnodectl stat -G /
	"${inside[@]}" memnodectl stat --pages --json -o out -G "$PWD/mount" --by site,cgroup -- \
		exercise pages=0 alloc=5 <$BATCH
	expect_json '.pages.rows | known | map([.count, .cgroup])' '[[5,"/memnode"]]'
}

without_kprobes
run_tool_tests "$@"
