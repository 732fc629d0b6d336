# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For scripts that test memnodectl. The tool leaves its output in the files
# "out" and "err" of the case's directory.

installed=$(dirname "$(realpath "$0")")
# shellcheck source=tap.sh
. "$installed/lib/tap.sh"

PATH=$installed:$PATH
export LC_ALL=C.UTF-8
unset COLUMNS

# shellcheck disable=SC2034 # for the scripts
readonly BATCH=/dev/memnode_exerciser PAGE_SITE=exerciser_alloc_pages

load()
{
	insmod "$installed/$1.ko" "${@:2}"
}

unload()
{
	[[ ! -d /sys/module/$1 ]] || rmmod "$1"
}

# Runs the cases, with the module and the exerciser loaded.
run_tool_tests()
{
	((EUID == 0)) || skip_all "needs root"
	[[ -x $installed/memnodectl ]] || skip_all "needs memnodectl"
	command -v jq >/dev/null || skip_all "needs jq"

	trap 'unload memnode_exerciser; unload memnode' EXIT
	unload memnode_exerciser && unload memnode &&
		load memnode && load memnode_exerciser || exit
	tap_run "$@"
}

need_two_nodes()
{
	local node

	for node in /sys/devices/system/node/node{0,1}; do
		if ! grep -qs '[0-9]' "$node/cpulist" ||
			! grep -qs 'MemTotal: *[1-9]' "$node/meminfo"; then
			skip "needs two nodes"
		fi
	done
}

# KASAN holds freed objects back.
has_quarantine()
{
	grep -qw kasan_quarantine_put /proc/kallsyms
}

need_reuse()
{
	! has_quarantine || skip "needs prompt reuse of objects"
}

# expect_status STATUS COMMAND...
expect_status()
{
	local status=0

	"${@:2}" >out 2>err || status=$?
	[[ $status == "$1" ]] ||
		fail "status $status, not $1, from: ${*:2}"$'\n'"$(cat err)"
}

# expect_refusal STATUS REGEX COMMAND...: one line, and no report.
expect_refusal()
{
	expect_status "$1" "${@:3}"
	expect_match err "^memnodectl: .*($2)"
	[[ $(<err) != *$'\n'* && ! -s out ]] || fail "more than one line: $(cat out err)"
}

# measure ARGUMENT...: "stat" as JSON. Its input is a new batch.
measure()
{
	memnodectl stat --json -o out "$@" <$BATCH
}

# start FLAG...: the standing hold, until the case ends.
start()
{
	memnodectl start "$@"
	defer memnodectl stop
}

# expect_json FILTER EXPECTED: compares compact JSON. In FILTER, "known" keeps
# the rows of the exerciser's pages, and "total" adds up counts.
expect_json()
{
	local actual

	actual=$(jq -c "def known: map(select(.site == \"$PAGE_SITE\"));
		def total: map(.count) | add // 0; $1" out)
	[[ $actual == "$2" ]] ||
		fail "$1"$'\n'"is  $actual"$'\n'"not $2"$'\n'"in  $(head -c 3000 out)"
}

# set_parameter NAME VALUE: until the case ends.
set_parameter()
{
	local file=/sys/module/memnode/parameters/$1

	defer write_file "$file" "$(<"$file")"
	write_file "$file" "$2"
}

write_file()
{
	echo "$2" >"$1"
}

# make_cgroup PATH: until the case ends.
make_cgroup()
{
	[[ -e /sys/fs/cgroup/cgroup.procs ]] || skip "needs cgroup2 on /sys/fs/cgroup"
	mkdir "/sys/fs/cgroup/$1"
	defer rmdir "/sys/fs/cgroup/$1"
}

# A command's prefix, to be followed by the cgroup's path and the command.
# shellcheck disable=SC2016,SC2034 # for the inner shell; for the scripts
readonly IN_CGROUP=(sh -c 'echo $$ >"/sys/fs/cgroup/$0/cgroup.procs" && exec "$@"')

# as_nobody CAPABILITIES ARGUMENT...: memnodectl with only those, such as +perfmon.
as_nobody()
{
	cp "$installed/memnodectl" .
	chmod 755 .
	setpriv --reuid=65534 --regid=65534 --clear-groups --inh-caps="$1" --ambient-caps="$1" \
		./memnodectl "${@:2}"
}

# Ends what the case left in the background.
kill_jobs()
{
	jobs -pr | xargs -r kill -KILL
}

holds_are()
{
	[[ $(memnodectl status --json) == *"\"holds\":$1,"* ]]
}
