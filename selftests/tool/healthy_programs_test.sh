#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Real programs that are placed well raise no finding, on a machine that is set up
# as a stock server is. diagnose_servers_test.sh has PostgreSQL and Redis.
# shellcheck disable=SC2317 # cases are found by name

# shellcheck source=selftests/lib/findings.sh
. "$(dirname "$0")/lib/findings.sh"

readonly ON_NODE_0=(numactl --cpunodebind=0 --membind=0)
readonly ON_NODE_1=(numactl --cpunodebind=1 --membind=1)

# Only a tick that happens to find a CPU at work gives a sample, so a run may have
# none. Every run must be without findings, up to the first that has one.
test_idle_machine()
{
	local command samples runs

	as_stock_server
	for command in $BOTH; do
		for ((samples = runs = 0; !samples; runs++)); do
			((runs < 10)) || fail "$command took no sample in $runs runs"
			expect_healthy "$command" '.access.missed.idle > 0' --duration 2
			samples=$(jq .access.summary.samples.count out)
		done
	done
}

# The main thread frees what the other node's threads allocated.
test_openmp()
{
	as_stock_server
	command -v triad >/dev/null || skip "needs OpenMP"
	with_debug_files
	export OMP_PROC_BIND=true
	expect_healthy "$RECORD" "$SAMPLED and marked(\"teardown\") >= 5000" -- triad "$(scaled 1 2)"
}

# The compiler last ran on the other node, which has it in the page cache.
test_compile_on_one_node()
{
	local name

	as_stock_server
	hash make cc || skip "needs make and cc"
	for name in a b c; do
		printf '#include <stdio.h>\nint %s(int n) { return printf("%%d", n * n); }\n' \
			$name >$name.c
	done
	"${ON_NODE_0[@]}" make CFLAGS=-O2 a.o
	expect_healthy "$STAT" "$SAMPLED and .pages.summary.freed.count >= 2000" -- \
		"${ON_NODE_1[@]}" make -Bj2 CFLAGS=-O2 {a,b,c}.o
}

test_a_pipe_across_nodes_is_still_found()
{
	local command

	as_stock_server
	for command in $BOTH; do
		under "$command" -- sh -c 'numactl --cpunodebind=0 dd if=/dev/zero bs=64k count=1000 |
			numactl --cpunodebind=1 cat >/dev/null'
		expect_under "$command" '.findings[] | select(.kind == "page_handoff") |
			[.hedged, .count >= 10000, .largest.from.node, .largest.to.node]' \
			'[false,true,0,1]'
	done
}

test_a_consumer_that_unmaps_is_still_found()
{
	local command

	as_stock_server
	misplace endless_unmapping &
	defer kill_jobs
	for command in $BOTH; do
		under "$command" -p $! --duration 3
		expect_under "$command" '.findings[] | select(.kind == "page_handoff") |
			[.hedged, .largest.from.node, .largest.to.node]' '[false,0,1]'
		expect_json '.pages.rows[0].teardown' true
	done
}

run_type_tests "$@"
