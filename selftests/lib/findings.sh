# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For scripts that test findings under the default settings.

# shellcheck source=selftests/lib/types.sh
. "${BASH_SOURCE[0]%/*}/types.sh"

readonly THP=/sys/kernel/mm/transparent_hugepage

# For expect_healthy. A costly workload runs under the one command that is named,
# and under both in "make check-long".
# shellcheck disable=SC2034 # for the scripts
{
	readonly BOTH='stat record'
	STAT=$(scaled stat "$BOTH")
	RECORD=$(scaled record "$BOTH")
	# There were samples enough to judge the accesses.
	readonly SAMPLED='.findings_unmeasured.first_touch == null'
}

as_stock_server()
{
	need_two_nodes
	[[ -e $BALANCING && $(<"$BALANCING") == 1 && -d $THP && $(<$THP/enabled) == *'[always]'* ]] ||
		skip "needs NUMA balancing on, and THP always"
}

# under stat|record ARGUMENT...: leaves the report in "out".
under()
{
	if [[ $1 == stat ]]; then
		memnodectl stat --json -o out "${@:2}"
	else
		memnodectl record -o capture "${@:2}"
		memnodectl report -i capture --json -o out
	fi
}

# expect_under COMMAND FILTER EXPECTED: as expect_json, and a failure lists the findings.
expect_under()
{
	(expect_json "${@:2}") || fail "Under $1:"$'\n'"$(jq -r '.findings[].text' out)"
}

# expect_healthy COMMANDS CONDITION ARGUMENT...: none of COMMANDS has a finding.
# CONDITION is for jq, and shows that the run measured what could have raised one.
expect_healthy()
{
	local command

	for command in $1; do
		under "$command" "${@:3}"
		expect_under "$command" "def marked(mark): .pages.rows |
				map(select(.[mark] and .free_node != .alloc_node)) | total;
			[.findings, $2]" '[[],true]'
	done
}
