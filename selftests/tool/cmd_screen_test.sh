#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The full screen on the real module. unit/screen_test.sh tries every key.
# shellcheck disable=SC2317 # cases are found by name

# shellcheck source=selftests/lib/types.sh
. "$(dirname "$0")/lib/types.sh"
# shellcheck source=selftests/lib/tmux.sh
. "$(dirname "$0")/lib/tmux.sh"

test_a_pipe_between_nodes()
{
	need_two_nodes
	cat >job <<-END
	echo started
	taskset -c $(cpu_of 0) dd if=/dev/zero bs=64k | taskset -c $(cpu_of 1) cat >/dev/null &
	trap 'kill \$!; exit 3' TERM
	wait
	END
	open_terminal 100 50
	type_line 'memnodectl watch --pages --cross-node -- sh job'
	see "memnode: command 'sh'" 'Pages cross from producer to consumer' \
		' 0 +0 +1 +(anon_)?pipe_write'
	press Enter
	see 'Allocated by +Freed by' 'vfs_write' 'vfs_read'
	press End
	see 'dd +[0-9]+ +cat'
	press q q
	expect_exit 0
	expect_restored
	see '^started$'
	holds_are 0
}

test_a_refusal_needs_no_screen()
{
	open_terminal 100 100
	type_line 'memnodectl watch --node 999'
	expect_exit 1
	see '^memnodectl: there is no node 999'
	type_line 'clear; TERM=dumb memnodectl watch --pages --count 1 --interval 0.1'
	expect_exit 0
	see 'seconds of the whole system'
}

run_tool_tests "$@"
