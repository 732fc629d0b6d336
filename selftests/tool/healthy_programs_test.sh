#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Real programs that are placed well raise no finding, on a machine that is set up
# as a stock server is. MEMNODE_SERVERS is the root that scripts/servers.sh prints.
# shellcheck disable=SC2317 # cases are found by name

# shellcheck source=selftests/lib/findings.sh
. "$(dirname "$0")/lib/findings.sh"

readonly ON_NODE_0=(numactl --cpunodebind=0 --membind=0)
readonly ON_NODE_1=(numactl --cpunodebind=1 --membind=1)

# Puts the servers on PATH, where an ordinary user can reach them.
need_servers()
{
	[[ -d ${MEMNODE_SERVERS-} ]] || skip "needs MEMNODE_SERVERS"
	chmod 755 .
	mkdir servers
	mount --bind "$MEMNODE_SERVERS" servers
	defer umount --lazy "$PWD/servers"
	PATH=$PWD/servers/usr/bin:$(echo "$PWD"/servers/usr/lib/postgresql/*/bin):$PATH
	LD_LIBRARY_PATH=$(echo "$PWD"/servers/usr/lib/*-linux-gnu)
	export LD_LIBRARY_PATH
}

# serve COMMAND...: until the case ends.
serve()
{
	"$@" &
	defer stop_server $!
}

stop_server()
{
	kill "$1"
	wait "$1"
}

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

test_redis_on_each_node()
{
	local node

	as_stock_server
	need_servers
	for node in 0 1; do
		serve numactl --cpunodebind=$node --membind=$node \
			redis-server --port 0 --unixsocket "$PWD/$node.socket" --save '' \
			--loglevel warning
	done
	for node in 0 1; do
		wait_until redis-cli -s $node.socket ping
	done
	# shellcheck disable=SC2016 # for the inner shell
	expect_healthy "$STAT" "$SAMPLED and .slab.summary.allocated.count >= 5000" -a -- sh -ec '
		load() {
			numactl --cpunodebind=$1 --membind=$1 redis-benchmark -s $1.socket \
				-q -c 4 -n $0 -r 100000 -d 2000 -t set,get >/dev/null
		}
		load 0 & load 1; wait $!' "$(scaled 500 1000)"
}

# It was installed from the other node, which has its files in the page cache.
test_postgresql_on_one_node()
{
	local as_owner=(setpriv --reuid=nobody --regid=nogroup --clear-groups)

	as_stock_server
	need_servers
	install -d -o nobody data
	export PGHOST=$PWD/data PGUSER=nobody PGDATABASE=postgres
	"${ON_NODE_0[@]}" "${as_owner[@]}" initdb --no-sync --no-locale --auth=trust data
	serve "${ON_NODE_1[@]}" "${as_owner[@]}" postgres -D data -k "$PGHOST" -h '' -c jit=off
	wait_until pg_isready
	cat >work.sql <<-'END'
		INSERT INTO item SELECT n, repeat('x', 200) FROM generate_series(1, 20) n;
		SELECT count(*), max(name) FROM item WHERE id = 7;
	END
	psql -c 'CREATE TABLE item (id int, name text)'
	expect_healthy "$STAT" "$SAMPLED and .pages.summary.allocated.count >= 1000" -a -- \
		"${ON_NODE_1[@]}" pgbench --no-vacuum --client=2 --transactions=100 -f work.sql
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
