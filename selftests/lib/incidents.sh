# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For scripts that set up an incident, diagnose it, and run the fix as printed.
# The module is loaded after the set-up; with MEMNODE_STARTED=1, "memnodectl
# start" comes before it instead. CPUs 0-1 are on node 0, and CPUs 2-3 on node 1.

# shellcheck source=selftests/lib/findings.sh
. "${BASH_SOURCE[0]%/*}/findings.sh"

readonly NODES=/sys/devices/system/node

# How long to watch. A case may set it.
seconds=$(scaled 0.7 2)

# Balancing would cure most incidents within seconds, before they could be seen.
begin_incident()
{
	need_two_nodes
	without_balancing
	if [[ ${MEMNODE_STARTED-} == 1 ]]; then
		load_module
		start --by site,user_site,process
	else
		unload memnode
	fi
}

load_module()
{
	[[ -d /sys/module/memnode ]] || load memnode "${module_parameters[@]}"
}

# launch COMMAND...: until the case ends, or stop_launched. Sets "pid".
launch()
{
	"$@" &
	pid=$!
	defer stop_launched $pid
}

stop_launched()
{
	kill "$1" 2>/dev/null || true
	kill -CONT "$1" 2>/dev/null || true
	wait "$1" 2>/dev/null || true
}

# launch_server [PREFIX...] server OPTION...: returns once it has its memory. Emulated
# CPUs take turns, so it is then paused except while it is looked at.
launch_server()
{
	rm -f ready
	launch "$@"
	wait_until has_written ready
	paused=$pid
	kill -STOP $pid
}

# with_server_running COMMAND...
with_server_running()
{
	[[ ${paused-} != "$pid" ]] || kill -CONT "$pid"
	"$@"
	[[ ${paused-} != "$pid" ]] || kill -STOP "$pid"
}

has_written()
{
	[[ -e $1 ]] && return
	[[ -d /proc/$pid ]] || fail "the server has ended"
	return 1
}

# The percentage of the server's memory that is remote, by its own account.
remote_percent()
{
	rm -f remote
	kill -USR1 "$pid"
	with_server_running wait_until has_written remote
	echo "$(<remote)"
}

# diagnose [SCOPE...]: by default of "pid". Leaves the report in "out".
diagnose()
{
	load_module
	(($#)) || set -- -p "$pid"
	with_server_running memnodectl diagnose --duration "$seconds" --json -o out "$@"
}

# expect_report FILTER EXPECTED: as expect_json, and a failure shows what was found.
expect_report()
{
	(expect_json "$@" 2>&1 | head -n 3 >&2; ((PIPESTATUS[0] == 0))) ||
		fail "$(jq -c '(.findings[] | [.kind, .weight, .text, .advice, .fix]),
			(.placement | .groups, .events, .devices)' out)"
}

# expect_cause KIND [REGEX]: the first finding is that, is sure, and says so.
expect_cause()
{
	expect_report ".findings[0] | [.kind, .hedged, (.text | test(\"${2-}\"))]" \
		"[\"$1\",false,true]"
}

# The samples show that there was something to judge.
expect_no_finding()
{
	expect_report '[.findings, .placement.samples.count >= 100]' '[[],true]'
}

# expect_twin_healthy [PREFIX...] server OPTION...: in place of the present one.
expect_twin_healthy()
{
	[[ ! ${pid-} ]] || stop_launched "$pid"
	launch_server "$@"
	diagnose
	expect_no_finding
}

# run_fix REGEX: the first finding's, which must match.
run_fix()
{
	jq -r '.findings[0] | .fix // "# \(.text) \(.advice)"' out >fix
	expect_match fix "$1"
	flock . sh fix
}

# expect_fix_cures REGEX: all of the server's memory is then local, and all is well.
expect_fix_cures()
{
	local before after

	before=$(remote_percent)
	run_fix "$1"
	after=$(remote_percent)
	((after < before && after <= 2)) || fail "$before% was remote, and now $after% is"
	diagnose
	expect_no_finding
}

# The percentage of the report's samples with an address that were remote.
sampled_remote_percent()
{
	jq '.access.summary | 100 * .remote.count / .samples.count | floor' out
}

# set_pool NODE PAGES: both nodes' pools are emptied when the case ends.
set_pool()
{
	local file=hugepages/hugepages-2048kB/nr_hugepages

	[[ -e $NODES/node0/$file ]] || skip "needs hugetlb pages of 2 MiB"
	defer write_file /proc/sys/vm/nr_hugepages 0
	# In a subshell: the kernel stops growing a pool at a signal, such as a server's SIGCHLD.
	(write_file "$NODES/node$1/$file" "$2")
}

# free_mib NODE: with its page cache.
free_mib()
{
	local label kib=0

	for label in MemFree ' Active.file.' 'Inactive.file.'; do
		[[ $(<"$NODES/node$1/meminfo") =~ $label:\ *([0-9]+) ]]
		kib=$((kib + BASH_REMATCH[1]))
	done
	echo $((kib / 1024))
}

# make_cpuset NAME CPUS NODES: a cgroup, for IN_CGROUP.
make_cpuset()
{
	make_cgroup "$1"
	write_file /sys/fs/cgroup/cgroup.subtree_control +cpuset
	write_file "/sys/fs/cgroup/$1/cpuset.cpus" "$2"
	write_file "/sys/fs/cgroup/$1/cpuset.mems" "$3"
}

# An ext4 file system on "disk". Its files are holes, so only their cache takes memory.
make_disk()
{
	modprobe brd rd_nr=1 rd_size=$((2 << 20)) || skip "needs brd"
	modprobe ext4 || skip "needs ext4"
	mkfs.ext4 -qF -O ^has_journal -E nodiscard -N 64 /dev/ram0
	mkdir disk
	mount -o noinit_itable /dev/ram0 disk
	defer umount disk
}

# cache_file CPU MIB PATH: makes it, and reads it on that CPU.
cache_file()
{
	truncate -s "$2M" "$3"
	taskset -c "$1" dd if="$3" of=/dev/null bs=1M status=none
}

# Without the exerciser, which would keep the module from being unloaded.
run_incidents()
{
	((EUID == 0)) || skip_all "needs root"
	[[ -x $installed/memnodectl ]] || skip_all "needs memnodectl"
	hash jq migratepages || skip_all "needs jq and numactl"

	tap_deferred='unload memnode'
	trap 'eval "$tap_deferred"' EXIT
	hasten_guest
	unload memnode_exerciser && unload memnode || exit
	tap_run "$@"
}
