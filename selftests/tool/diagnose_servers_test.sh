#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# PostgreSQL and Redis: placed well, and misplaced before the module is loaded.
# MEMNODE_SERVERS is the root that scripts/servers.sh prints.
# shellcheck disable=SC2317 # cases are found by name

# shellcheck source=selftests/lib/incidents.sh
. "$(dirname "$0")/lib/incidents.sh"

readonly ON_NODE_1=(numactl --cpunodebind=1 --membind=1)
readonly AS_OWNER=(setpriv --reuid=nobody --regid=nogroup --clear-groups)

seconds=$(scaled 2 5)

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

# start_postgresql PREFIX...: until the case ends. The cases share its files, which
# the first one makes on node 0.
start_postgresql()
{
	local data=$tap_dir/data

	export PGHOST=$data PGUSER=nobody PGDATABASE=postgres
	if [[ ! -d $data ]]; then
		install -d -o nobody "$data"
		numactl --cpunodebind=0 --membind=0 "${AS_OWNER[@]}" \
			initdb --no-sync --no-locale --auth=trust "$data"
	fi
	launch "$@" "${AS_OWNER[@]}" postgres -D "$data" -k "$data" -h '' -c jit=off \
		-c shared_buffers=64MB -c fsync=off -c autovacuum=off \
		-c max_parallel_workers_per_gather=0
	wait_until pg_isready
}

# pages_on NODE REGEX PID...: of the mappings that match, by numa_maps.
pages_on()
{
	local pid files=()

	for pid in "${@:3}"; do
		files+=("/proc/$pid/numa_maps")
	done
	awk -v label="N$1" -v wanted="$2" '$0 ~ wanted {
		for (i = 1; i <= NF; i++)
			if (split($i, pair, "=") == 2 && pair[1] == label)
				sum += pair[2]
	} END { print sum + 0 }' "${files[@]}"
}

# expect_remote_share_to_fall REGEX: by the fix, which leaves no finding.
expect_remote_share_to_fall()
{
	local before

	before=$(sampled_remote_percent)
	run_fix "$1"
	diagnose
	expect_no_finding
	(($(sampled_remote_percent) * 2 < before)) ||
		fail "$before% was remote, and $(sampled_remote_percent)% is"
}

# It was installed from the other node, which has its files in the page cache.
test_postgresql_on_one_node()
{
	as_stock_server
	need_servers
	load_module
	start_postgresql "${ON_NODE_1[@]}"
	cat >work.sql <<-'END'
		INSERT INTO item SELECT n, repeat('x', 200) FROM generate_series(1, 20) n;
		SELECT count(*), max(name) FROM item WHERE id = 7;
	END
	psql -c 'CREATE TABLE item (id int, name text)'
	expect_healthy "$STAT" "$SAMPLED and .pages.summary.allocated.count >= 1000" -a -- \
		"${ON_NODE_1[@]}" pgbench --no-vacuum --client=2 --transactions=100 -f work.sql
}

has_backends()
{
	mapfile -t backends < <(pgrep -P "$postmaster" -f 'nobody postgres .local.')
	((${#backends[@]} == 2)) && (($(pages_on 0 /dev/zero "${backends[1]}") > 4000))
}

# The backend that read the table into the buffers has long gone.
test_postgresql_prewarmed_on_the_other_node()
{
	local postmaster backends

	begin_incident
	need_servers
	start_postgresql taskset -c 0,1
	postmaster=$pid
	psql -c 'CREATE EXTENSION pg_prewarm' \
		-c "CREATE UNLOGGED TABLE stock AS
			SELECT n, repeat('x', 400) AS name FROM generate_series(1, 50000) n" \
		-c "SELECT pg_prewarm('stock')"
	taskset -a -p -c 2,3 "$postmaster"
	echo "SELECT count(*) FROM stock WHERE name LIKE '%y%'" >work.sql
	launch taskset -c 2,3 pgbench --no-vacuum --client=2 --time=1000 -f work.sql
	wait_until has_backends

	pid=$postmaster
	diagnose
	expect_cause left_behind "postgres .$pid and [0-9]+ more. runs on node 1.*the shared buffers.* lies on node 0"
	expect_report '.findings | map([.pid, .comm])' "[[$pid,\"postgres\"]]"
	expect_remote_share_to_fall "^for p in $pid .*; do migratepages .p 0 1; done$"
	expect_equal "the buffers on node 0" "$(pages_on 0 /dev/zero "${backends[@]}")" 0
}

test_redis_on_each_node()
{
	local node

	as_stock_server
	need_servers
	load_module
	for node in 0 1; do
		launch numactl --cpunodebind=$node --membind=$node \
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

# It is filled on node 0, and then runs on node 1.
move_redis()
{
	local redis

	need_servers
	launch taskset -c 0 redis-server --port 0 --unixsocket "$PWD/socket" --save '' \
		--loglevel warning --enable-debug-command yes
	redis=$pid
	wait_until redis-cli -s socket ping
	redis-cli -s socket debug populate 6000 key 10000
	taskset -a -p -c 2 "$redis"
	launch taskset -c 3 redis-cli -s socket -r -1 eval \
		"for n = 0, 5999 do redis.call('bitpos', 'key:' .. n, 1, 100) end" 0 >/dev/null
	pid=$redis
}

test_redis_moved_without_balancing()
{
	begin_incident
	move_redis
	diagnose
	expect_cause left_behind "redis-server .$pid. runs on node 1.* lies on node 0"
	expect_remote_share_to_fall "^migratepages $pid 0 1$"
	expect_equal "its pages on node 0" "$(pages_on 0 anon= "$pid")" 0
}

balancing_has_begun()
{
	(($(pages_on 1 anon= "$pid") > 500))
}

# Balancing takes a few seconds over so little. At this pace it takes 40, so that
# it can be seen at work, as on a large server.
test_redis_moved_with_balancing()
{
	local scans=/sys/kernel/debug/sched/numa_balancing

	[[ -d $scans ]] || skip "needs debugfs"
	begin_incident
	set_setting $scans/scan_size_mb 1
	set_setting $scans/scan_period_min_ms 40000
	set_setting $scans/scan_period_max_ms 40000
	move_redis
	write_file "$BALANCING" 1
	wait_until balancing_has_begun
	diagnose
	expect_cause left_behind "NUMA balancing has just moved"
	expect_report '[.placement.balancing, .findings[0].advice]' \
		'["converging","Move the rest to node 1, or wait."]'
	expect_remote_share_to_fall "^migratepages $pid 0 1$"
}

run_incidents "$@"
