# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# TAP for test scripts. Each function named test_* is a case, and tap_run runs
# them in the order of the file. A case runs under "set -e" in a subshell, in
# an empty directory; what it prints is shown only if it fails.
#
# Starting a program takes an emulated CPU 30 ms or more, so these helpers use
# the shell's builtins where they can.

readonly KSFT_SKIP=4

fail()
{
	echo "$*" >&2
	exit 1
}

# Ends the case as skipped, or with MEMNODE_NO_SKIP=1 as failed.
skip()
{
	[[ ${MEMNODE_NO_SKIP-} != 1 ]] || fail "skips are not allowed: $*"
	echo "$*" >"$tap_skipped"
	exit 0
}

# The same for the whole script, before tap_run.
skip_all()
{
	echo "TAP version 13"
	if [[ ${MEMNODE_NO_SKIP-} == 1 ]]; then
		echo "Bail out! skips are not allowed: $*"
		exit 1
	fi
	echo "1..0 # SKIP $*"
	exit $KSFT_SKIP
}

# Prints a comment that is shown even if the case passes.
report()
{
	echo "# $*" >&"$tap_output"
}

# defer COMMAND...: runs it when the case ends, the latest first.
defer()
{
	local command

	printf -v command '%q ' "$@"
	tap_deferred="$command; $tap_deferred"
}

# expect_equal WHAT ACTUAL EXPECTED
expect_equal()
{
	[[ $2 == "$3" ]] || fail "$1 is '$2', not '$3'"
}

# expect_match FILE REGEX
expect_match()
{
	grep -Eqa -- "$2" "$1" || fail "no line matches /$2/ in:"$'\n'"$(cat -v "$1")"
}

expect_no_match()
{
	! grep -Ea -- "$2" "$1" || fail "those lines of $1 match /$2/"
}

# Whether this is "make check-long".
is_long()
{
	[[ ${MEMNODE_LONG-} == 1 ]]
}

# scaled QUICK FULL: prints the size for this run.
scaled()
{
	if is_long; then
		echo "$2"
	else
		echo "$1"
	fi
}

# nap SECONDS: as sleep(1). Nothing ever writes to the FIFO.
nap()
{
	read -rt "$1" <>"$tap_dir/silence" || true
}

# wait_until COMMAND...: retries for up to 400 seconds.
wait_until()
{
	local start=$SECONDS

	until "$@"; do
		((SECONDS - start < 400)) || fail "timed out waiting for: $*"
		# Emulated CPUs take turns, so asking often would slow a long job down.
		nap "$(((SECONDS - start) / 10)).05"
	done
}

# tap_case FUNCTION DIRECTORY
tap_case()
(
	tap_deferred=:
	trap 'set +e; trap - ERR; eval "$tap_deferred"' EXIT
	trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: status $? from: $BASH_COMMAND" >&2' ERR
	set -eE
	cd "$2"
	"$1"
)

# tap_run [NAME...]: runs those cases, without their "test_", or else all.
tap_run()
{
	local names=("$@") directories name number=0 status=0 result

	(($#)) || mapfile -t names < <(sed -n 's/^test_\([a-z0-9_]*\)()$/\1/p' "$0")
	tap_dir=$(mktemp -d)
	chmod 755 "$tap_dir"
	mkfifo "$tap_dir/silence"
	directories=("${!names[@]}")
	directories=("${directories[@]/#/$tap_dir/}")
	mkdir -m 700 "${directories[@]}"
	exec {tap_output}>&1
	echo "TAP version 13"
	echo "1..${#names[@]}"
	for name in "${names[@]}"; do
		number=$((number + 1))
		tap_skipped=$tap_dir/skipped.$number
		# Not in a condition, where "set -e" would have no effect.
		tap_case "test_$name" "${directories[number - 1]}" >"$tap_dir/log" 2>&1 </dev/null
		result=$?
		if ((result)); then
			cat -v "$tap_dir/log" | sed 's/^/#  > /'
			echo "not ok $number $name"
			status=1
		elif [[ -e $tap_skipped ]]; then
			echo "ok $number $name # SKIP $(<"$tap_skipped")"
		else
			echo "ok $number $name"
		fi
	done
	rm -rf "$tap_dir"
	return $status
}
