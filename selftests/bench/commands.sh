#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# commands.sh BUILD KERNEL SERVERS BUSYBOX LOADS COMMAND...: the guest's part of
# commands.py. Writes the instructions of each load to $OUT/COMMAND.LOAD.
# shellcheck disable=SC2317,SC2016 # functions are found by name; busybox expands
set -eu

build=$1 kernel=$2 servers=$3 busybox=$4 loads=$5
shift 5

load_redis()
{
	./redis-benchmark -p 7000 -n 30000 -c 10 -t set -r 10000 -q
}

load_hackbench()
{
	./hackbench -g 1 -f 10 -l 1500
}

load_files()
{
	./busybox sh -c 'for i in 1 2 3 4; do ./busybox cp -r tree copy; ./busybox rm -r copy; done'
}

load_execs()
{
	./busybox sh -c 'for i in $(seq 800); do ./busybox true; done'
}

# Sets "ran" to the nanoseconds, and so the instructions, that tasks have run.
read_clock()
{
	local name

	while read -r name _ _ _ _ _ _ ran _; do
		[[ $name != cpu0 ]] || break
	done </proc/schedstat
}

run_loads()
{
	local load before

	for load in $loads; do
		read_clock
		before=$ran
		"load_$load" >/dev/null
		read_clock
		echo $((ran - before)) >"results/$1.$load"
	done
}

# beside NAME ARGUMENT...: the loads, once memnodectl has had time to start.
beside()
{
	./memnodectl "${@:2}" -o "$1.out" 2>"results/$1.errors" &
	sleep 5
	run_loads "$1"
	kill $!
	wait $!
}

under_floor()
{
	insmod "$build/bench/$kernel/memnode_empty.ko" \
		tracepoints=mm_page_alloc,mm_page_free,kmalloc,kmem_cache_alloc,kfree,kmem_cache_free
	run_loads floor
	rmmod memnode_empty
}

under_start()
{
	./memnodectl start
	run_loads start
	./memnodectl stop
}

under_export()
{
	beside export export --interval 15
}

under_watch()
{
	beside watch watch --cross-node
}

under_record()
{
	beside record record
}

# tmux stands for the terminal, and its work counts too.
under_screen()
{
	tmux -S terminal new-session -d -x 120 -y 40 './memnodectl watch; touch ended'
	sleep 5
	run_loads screen
	tmux -S terminal capture-pane -p >results/screen.txt
	tmux -S terminal send-keys q
	until [[ -e ended ]]; do sleep 0.2; done
}

# While they are timed, the programs must not wait for the host's files.
cd /tmp
cp -L "$servers"/usr/bin/redis-{server,benchmark} /usr/bin/hackbench "$busybox" \
	"$build/tool/memnodectl" .
mkdir results tree tree/{1..20}
touch tree/{1..20}/{1..200}
LD_LIBRARY_PATH=$(echo "$servers"/usr/lib/*-linux-gnu)
export LD_LIBRARY_PATH
ip link set lo up
./redis-server --save '' --port 7000 >/dev/null &
until (: </dev/tcp/127.0.0.1/7000) 2>/dev/null; do sleep 0.5; done
insmod "$build/$kernel/memnode.ko"

run_loads warm-up
run_loads alone
for command; do
	echo "measuring $command" >&2
	"under_$command"
done
cp results/* "$OUT"
