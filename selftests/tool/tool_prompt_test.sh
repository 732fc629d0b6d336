#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# memnodectl ends at once when asked to, and says why when it cannot start.
# shellcheck disable=SC2016 # the variables of inner shells

# shellcheck source=selftests/lib/tool.sh
. "$(dirname "$0")/lib/tool.sh"

# Generous for emulated CPUs, and far less than the commands' sleeps.
readonly PROMPT_SECONDS=30

has_ended()
{
	! kill -0 "$1" 2>/dev/null
}

# interrupt SIGNAL STATUS: ends the tool that was started in the background.
interrupt()
{
	local tool=$! start=$SECONDS status=0

	kill "-$1" $tool
	wait_until has_ended $tool
	((SECONDS - start < PROMPT_SECONDS)) || fail "it took $((SECONDS - start)) s"
	wait $tool || status=$?
	expect_equal "the exit status" $status "$2"
}

# The tool first sleeps in poll() once its window is open.
start_in_background()
{
	echo old >out
	memnodectl "$1" --pages --json -o out "${@:2}" <$BATCH &
	defer kill_jobs
	wait_until grep -q poll /proc/$!/wchan
}

test_the_commands_exit_status_is_passed_on()
{
	expect_status 42 memnodectl stat --pages -- sh -c 'exit 42'
	expect_match err "seconds of command 'sh'"
	expect_status 137 memnodectl stat --pages -- sh -c 'kill -KILL $$'
	expect_status 7 memnodectl watch --pages -- sh -c 'exit 7'
}

test_the_command_starts_as_if_from_the_shell()
{
	local look='grep ^Sig[BI] /proc/self/status; ls /proc/self/fd'

	expect_status 0 memnodectl stat --pages -o report -- sh -c "$look"
	expect_equal "its state" "$(<out)" "$(sh -c "$look")"
}

test_a_signal_brings_the_report_so_far()
{
	start_in_background stat
	exercise pages=0 alloc=5 <$BATCH
	interrupt INT 0
	expect_json '.pages.rows | known | total' 5

	start_in_background watch --interval 600
	exercise pages=0 alloc=6 <$BATCH
	interrupt TERM 0
	expect_json '.pages.rows | known | total' 6
	holds_are 0
}

test_a_stubborn_command_does_not_delay_it()
{
	start_in_background stat -- sh -c \
		'trap "" INT TERM; exercise pages=0 alloc=5; echo $$ >pid; exec sleep 600' 2>err
	wait_until test -s pid
	defer kill -KILL "$(<pid)"
	interrupt INT 130
	expect_json '.pages.rows | known | total' 5
	expect_match err "still running, as process $(<pid)"
}

# Large tables take emulated CPUs seconds to set up. On a machine that is too
# fast for that, the signal comes later and the status is the same. A signal
# waits for one node's tables, which take over ten times as long under KASAN.
test_a_signal_while_tracking_starts()
{
	local rows=1048576

	! has_quarantine || rows=131072
	set_parameter rows $rows
	memnodectl stat -o report -- sleep 600 &
	defer kill_jobs
	wait_until pgrep -P $!
	sleep 0.2
	interrupt INT 130
	holds_are 0
}

type_ctrl_c()
{
	wait_until test -e started
	printf '\003'
	wait_until test -e finished
}

test_ctrl_c_on_a_terminal()
{
	command -v script >/dev/null || skip "needs script"
	type_ctrl_c | {
		TERM=dumb expect_status 130 script -qec \
			"exec memnodectl stat --pages -- sh -c 'touch started; exec sleep 600'" /dev/null
		touch finished
	}
	expect_match out '^  Allocated '
	expect_no_match out $'\e'
}

test_a_duration_ends_the_command()
{
	measure --pages --duration 0.5 -- sleep 600
	expect_json ".seconds | . >= 0.5 and . < $PROMPT_SECONDS" true
}

test_a_killed_tool_leaves_no_hold()
{
	start_in_background stat -- sh -c 'echo $$ >pid; exec sleep 600'
	wait_until test -s pid
	defer kill "$(<pid)"
	holds_are 1
	interrupt KILL 137
	wait_until holds_are 0
}

test_mistakes_start_nothing_and_keep_the_output()
{
	local stat=(memnodectl stat -o report)

	echo precious >report
	printf '#!/no/such/shell\n' >script
	expect_refusal 1 'command not found' "${stat[@]}" -- no-such-command
	expect_refusal 1 'Permission denied' "${stat[@]}" -- ./script
	chmod +x script
	expect_refusal 1 'interpreter is missing' "${stat[@]}" -- ./script
	expect_refusal 2 "'sight'.* site, .* reason" "${stat[@]}" --by sight -- touch ran
	expect_refusal 1 'no process 4194304' "${stat[@]}" -p 1,4194304 -- touch ran
	expect_refusal 1 'no thread 4194304' "${stat[@]}" -t 4194304 -- touch ran
	expect_refusal 1 'cgroup' "${stat[@]}" -G no/such -- touch ran
	expect_refusal 1 'no node 1023' "${stat[@]}" --node 1023 -- touch ran
	expect_refusal 1 'cannot write to no/such' memnodectl stat -o no/such -- touch ran
	expect_refusal 1 'interpreter' memnodectl stat -o new -- ./script
	expect_equal "the files" "$(echo *)" "err out report script"
	expect_equal "the old report" "$(<report)" precious
}

test_write_errors_are_reported()
{
	expect_refusal 1 '/dev/full: No space' memnodectl stat --pages -o /dev/full -- true
	expect_refusal 1 'No space' memnodectl watch --pages --interval 0.1 -o /dev/full
	expect_refusal 1 'standard output' sh -c 'exec memnodectl stat >&-'
}

test_without_privilege()
{
	local nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)

	# The directory that it was installed in may be root's alone.
	cp "$installed/memnodectl" .
	chmod 755 .
	expect_refusal 1 'as root, or give it CAP_PERFMON' "${nobody[@]}" ./memnodectl stat
	expect_refusal 1 'user namespace' unshare --map-root-user ./memnodectl stat
	expect_refusal 1 'neither CAP_PERFMON nor' \
		setpriv --bounding-set -perfmon,-sys_admin ./memnodectl stat
	expect_status 0 "${nobody[@]}" --inh-caps +perfmon --ambient-caps +perfmon \
		./memnodectl stat --pages -- true
}

test_with_too_few_descriptors()
{
	local limit

	# The dynamic linker needs one. The kernel's test runner leaves 3 and 4 open.
	for limit in 4 5 6; do
		expect_refusal 1 "too few file descriptors.*ulimit -n" \
			prlimit --nofile=$limit memnodectl stat -o report -- touch ran 3>&- 4>&-
	done
	[[ ! -e ran && ! -e report ]]
}

test_under_lockdown()
{
	load memnode_lockdown
	defer unload memnode_lockdown
	expect_refusal 1 'lockdown.*boot with' memnodectl stat -- true
}

test_without_the_right_module()
{
	unload memnode
	defer load memnode
	expect_refusal 1 'not loaded.*insmod' memnodectl stat -- true
	expect_status 1 memnodectl status
	expect_match out '^ +0 +[0-9.]+ .iB'
	expect_status 1 memnodectl status --json
	expect_json '[.module, .nodes[0].node, (.unavailable | test("not loaded"))]' '[null,0,true]'

	defer unload memnode_impostor
	load memnode_impostor version=0
	expect_refusal 1 'too old.*memnode.ko' memnodectl watch
	unload memnode_impostor
	load memnode_impostor version=2
	expect_refusal 1 'too new.*upgrade memnodectl' memnodectl watch
}

without_kprobes
run_tool_tests "$@"
