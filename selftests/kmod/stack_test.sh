#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Remembered stacks against the kernel's own unwinder.

# shellcheck source=selftests/lib/tool.sh
. "$(dirname "$0")/lib/tool.sh"

readonly COUNTS=/sys/module/memnode_stack_check/parameters
readonly TRACING=/sys/kernel/tracing

start_checking()
{
	load memnode_stack_check
	defer unload memnode_stack_check
}

# expect_agreement COUNT LEAST: none was wrong, and COUNT shows that the load ran.
expect_agreement()
{
	report "$(cd $COUNTS && grep . task_hits interrupt_hits unwound wrong | xargs)"
	expect_equal "the number of wrong stacks" "$(<$COUNTS/wrong)" 0
	(($(<"$COUNTS/$1") >= $2)) || fail "$1 is under $2"
}

# Faults from user and kernel mode, system calls, fork, exec, exit, files, RCU.
busy_work()
{
	local i

	for ((i = 0; i < $1; i++)); do
		mkdir "dir$i"
		touch "dir$i"/{1..40}
		dd if=/dev/zero bs=256k count=4 status=none | cat >"dir$i/data"
		rm -r "dir$i"
	done
}

datagrams()
{
	local i

	for ((i = 0; i < $1; i++)); do
		echo "$i" 2>/dev/null >/dev/udp/127.0.0.1/9 || :
	done
}

test_mixed_load()
{
	local rounds=2

	[[ ${MEMNODE_LONG-} != 1 ]] || rounds=20
	start_checking
	datagrams $((100 * rounds)) &
	busy_work $rounds
	wait
	expect_agreement task_hits 5000
	(($(<$COUNTS/interrupt_hits) >= 100)) || fail "hardly any interrupt was checked"
	(($(<$COUNTS/task_hits) > $(<$COUNTS/unwound))) || fail "the stack cache hardly works"
}

# In Debian's kernels, udp_sendmsg() realigns its stack.
test_realigned_frame_is_remembered()
{
	local before

	start_checking
	datagrams 100
	before=$(<$COUNTS/unwound)
	datagrams 500
	(($(<$COUNTS/unwound) - before < 500)) || fail "each datagram was unwound"
	expect_agreement task_hits 500
}

test_stale_return_address_in_a_variable_frame()
{
	local i

	start_checking
	for i in {1..50}; do
		echo "$i" >$COUNTS/decoy
	done
	expect_agreement task_hits 100
}

test_return_address_replaced_by_a_tracer()
{
	[[ -e $TRACING/kprobe_events ]] || skip "needs kprobe events in $TRACING"
	start_checking
	busy_work 1
	echo 'r:memnode/fault handle_mm_fault' >>$TRACING/kprobe_events
	defer sh -c "echo -:memnode/fault >>$TRACING/kprobe_events"
	write_file $TRACING/events/memnode/enable 1
	defer write_file $TRACING/events/memnode/enable 0
	busy_work 1
	expect_agreement unwound 500
}

((EUID == 0)) || skip_all "needs root"
[[ $(uname -m) == x86_64 ]] || skip_all "stacks are remembered on x86-64 only"
tap_run "$@"
