#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# record.sh BUILD KERNEL BUSYBOX PART...: the guest's part of record.py. Each part
# leaves its captures and figures in $OUT.
# shellcheck disable=SC2317,SC2016 # functions are found by name; busybox expands
set -eu

build=$1 kernel=$2 busybox=$3
source=$(cd "$(dirname "$0")/../../tool" && pwd)
shift 3

start_recording()
{
	./memnodectl record -o "results/$1" 2>"results/$1.errors" &
	tool=$!
	until [[ -s results/$1 ]]; do sleep 0.2; done
}

stop_recording()
{
	kill "$tool"
	wait "$tool"
}

# The nanoseconds that the machine has been up, and that the tool has run.
read_clocks()
{
	local task ran all=0 up

	for task in /proc/"$tool"/task/*; do
		read -r ran _ <"$task/schedstat"
		all=$((all + ran))
	done
	read -r up _ </proc/uptime
	echo "${up/./}0000000 $all"
}

part_idle()
{
	start_recording idle
	sleep 5
	read_clocks >results/idle.clocks
	sleep 10
	read_clocks >>results/idle.clocks
	stop_recording
}

part_threads()
{
	./memnodectl record -o results/threads -- \
		sh -c 'for i in 1 2; do timeout 2 ./stride 2 1000000000000 & done; wait'
}

# The emulator cannot serve 128 timers at the usual frequency.
part_large()
{
	./memnodectl record -F 10 --duration 8 -o results/large
}

compile_until_told()
{
	until [[ -e enough ]]; do
		cc -O2 -g -I. -c -o "$1.o" util/hash.c
	done
}

wait_for_frame()
{
	local began=$SECONDS

	until [[ -s frames && $(<frames) == *"$1"* ]]; do
		((SECONDS - began < 60))
		sleep 0.1
	done
}

# The seconds from when tracking has begun until the screen shows an interval.
time_first_frame()
{
	local began

	tmux -S terminal new-session -d -x 120 -y 40 'exec ./memnodectl watch' \; \
		pipe-pane 'cat >/tmp/frames'
	wait_for_frame 'memnode:'
	began=$EPOCHREALTIME
	wait_for_frame ' nodes'
	echo "$began $EPOCHREALTIME" >results/first-frame
	tmux -S terminal kill-server
}

part_compile()
{
	local job jobs=()

	cp -r "$source/util" .
	cc -I. -c util/hash.c
	start_recording compile
	for job in 1 2 3 4; do
		compile_until_told $job &
		jobs+=($!)
	done
	sleep 4
	stop_recording
	cp results/* "$OUT"
	time_first_frame
	touch enough
	wait "${jobs[@]}"
}

# The most KiB that the tool has had, after so many more processes.
run_processes()
{
	./busybox sh -c 'for i in $(seq $0); do ./busybox true; done' "$1"
	sleep 2
	awk '/^VmHWM/ { print $2 }' "/proc/$tool/status" >>results/memory.kib
}

part_memory()
{
	start_recording memory
	run_processes 2000
	run_processes 18000
	stop_recording
	rm results/memory
}

part_living()
{
	./memnodectl start
	./busybox sh -c 'for i in $(seq 5000); do ./busybox sleep 1000 & done
		./memnodectl stat --live --by process --top all --json -o results/living
		kill $(jobs -p)'
	./memnodectl stop
}

cd /tmp
cp -L "$busybox" "$build/bench/stride" "$build/tool/memnodectl" .
mkdir results
insmod "$build/$kernel/memnode.ko"
for part; do
	echo "measuring $part" >&2
	"part_$part"
	cp results/* "$OUT"
done
