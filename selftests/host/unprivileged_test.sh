#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# unprivileged_test.sh INSTALLED KERNEL [CASE...]: diagnose answers on the host, as an
# ordinary user and so without the module.
# shellcheck disable=SC2317 # cases are found by name

# shellcheck source=selftests/lib/expect.sh
. "$(dirname "$(realpath "$0")")/../lib/expect.sh"

readonly MIB=1048576 BRIEFLY=(--duration 0.1)

# MIB PAGES GIB: fills that much memory, and that many pages 2 MiB apart, each of
# which needs a page table of its own. It maps the gibibytes, but leaves them.
readonly HOLDER='
import mmap, signal, sys
def fill(size, step):
    memory = mmap.mmap(-1, size + 1, mmap.MAP_PRIVATE)
    memory.madvise(mmap.MADV_NOHUGEPAGE)
    for offset in range(0, size, step):
        memory[offset] = 1
    return memory
held = fill(int(sys.argv[1]) << 20, mmap.PAGESIZE), fill(int(sys.argv[2]) << 21, 1 << 21)
unused = mmap.mmap(-1, (int(sys.argv[3]) << 30) + 1, mmap.MAP_PRIVATE, mmap.PROT_READ)
print("ready", flush=True)
signal.pause()'

as_user=()
((EUID)) || as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)

diagnose()
{
	"${as_user[@]}" "$bin/memnodectl" diagnose "$@"
}

# Sets $pid.
hold()
{
	[[ -e /proc/self/numa_maps ]] || skip "needs a kernel with NUMA"
	PATH=/usr/bin:$PATH "${as_user[@]}" python3 -c "$HOLDER" "$@" >ready &
	pid=$!
	defer kill $pid
	wait_until is_ready
}

is_ready()
{
	kill -0 "$pid" || fail "the workload has ended"
	[[ -s ready ]]
}

# expect_memory MIB PERCENT: the report has the workload's size, to within that.
expect_memory()
{
	local resident

	resident=$(awk '/^Rss:/ { print $2 * 1024 }' "/proc/$pid/smaps_rollup")
	((resident > $1 * MIB)) || fail "the workload has only $resident bytes"
	expect_json ".placement.groups | map(.memory | map(.bytes) | add |
		(. - $resident | fabs) * 100 <= $resident * $2)" '[true]'
}

test_a_process()
{
	hold 64 0 0
	expect_status 0 diagnose "${BRIEFLY[@]}" -p "$pid"
	expect_match out "^python3 \($pid\), [0-9.]+ seconds"
	expect_match out '^ +NODE +CPU TIME +MEMORY'
	expect_match out "module's samples would tell"
	expect_no_match out estimated

	expect_status 0 diagnose "${BRIEFLY[@]}" -p "$pid" --json
	expect_json '.placement | [.samples, (.processes | map(.pid))]' "[null,[$pid]]"
	expect_memory 64 1
}

test_a_large_process_is_probed()
{
	(($(getconf PAGESIZE) == 4096)) || skip "needs pages of 4 KiB"
	hold 128 1100 0
	expect_status 0 diagnose "${BRIEFLY[@]}" -p "$pid"
	expect_match out 'MEMORY is estimated'
	expect_status 0 diagnose "${BRIEFLY[@]}" -p "$pid" --json
	expect_memory 128 10
}

test_unused_address_space_does_not_spoil_the_probes()
{
	(($(getconf PAGESIZE) == 4096)) || skip "needs pages of 4 KiB"
	hold 128 1100 16384
	expect_status 0 diagnose "${BRIEFLY[@]}" -p "$pid" --json
	expect_memory 128 10
}

test_another_users_memory_is_unavailable()
{
	((${#as_user[@]})) || skip "needs root, to be another user"
	expect_status 0 diagnose "${BRIEFLY[@]}" -p $$ --no-children
	expect_match out 'unavailable: permission denied'
}

test_a_cgroup()
{
	local root path

	root=$(findmnt -n -f -t cgroup2 -o TARGET) || skip "needs cgroup v2"
	path=$(sed -n 's/^0:://p' /proc/self/cgroup)
	[[ -r $root$path/cgroup.procs ]] || skip "cannot read its own cgroup"
	hold 64 0 0
	expect_status 0 diagnose "${BRIEFLY[@]}" -G "$root$path" --json
	expect_json "any(.placement.processes[]; .pid == $pid)" true
}

test_a_command_keeps_its_status()
{
	expect_status 7 diagnose -- sh -c 'echo mine; exit 7'
	expect_equal "the command's output" "$(<out)" mine
	expect_match err '^ +NODE +CPU TIME +MEMORY'
}

test_the_whole_system_is_one_screen()
{
	expect_status 0 diagnose "${BRIEFLY[@]}"
	expect_match out '^ +NODE +CPU TIME +MEMORY'
	(($(wc -l <out) <= 40)) || fail "too long:"$'\n'"$(<out)"
}

# The user may not reach the build.
bin=$(mktemp -d)
trap 'rm -rf "$bin"' EXIT
chmod 755 "$bin"
cp "$1/memnodectl" "$bin"
tap_run "${@:3}"
