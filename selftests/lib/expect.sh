# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Checks of memnodectl's output, in a guest or on the host. The tool leaves it in
# the files "out" and "err" of the case's directory.

# shellcheck source=selftests/lib/tap.sh
. "${BASH_SOURCE[0]%/*}/tap.sh"

# Each further category of a locale is one more file for every program to load.
unset "${!LC_@}" LANG COLUMNS
export LC_CTYPE=C.UTF-8

readonly PAGE_SITE=exerciser_alloc_pages

# gojq starts in a sixth of the time of jq 1.6. It sorts the keys of an object,
# so no check may depend on their order.
if hash gojq 2>/dev/null; then
	jq()
	{
		gojq "$@"
	}
fi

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
