# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For scripts that test findings under the default settings.

# shellcheck source=selftests/lib/types.sh
. "$(dirname "${BASH_SOURCE[0]}")/types.sh"

readonly THP=/sys/kernel/mm/transparent_hugepage

# For expect_healthy: both commands, and samples enough to judge the accesses.
# shellcheck disable=SC2034 # for the scripts
readonly BOTH='stat record' SAMPLED='.findings_unmeasured.first_touch == null'

# set_setting FILE VALUE: until the case ends. FILE may list the choices.
set_setting()
{
	defer write_file "$1" "$(sed 's/.*\[\(.*\)\].*/\1/' "$1")"
	write_file "$1" "$2"
}

as_stock_server()
{
	need_two_nodes
	[[ -e /proc/sys/kernel/numa_balancing && -d $THP ]] ||
		skip "needs NUMA balancing and THP"
	set_setting /proc/sys/kernel/numa_balancing 1
	set_setting $THP/enabled always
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
	echo "Under $1:"
	jq -r '.findings[].text' out
}

# expect_healthy COMMANDS CONDITION ARGUMENT...: none of COMMANDS has a finding.
# CONDITION is for jq, and shows that the run measured what could have raised one.
expect_healthy()
{
	local command

	for command in $1; do
		under "$command" "${@:3}"
		expect_json "def marked(mark): .pages.rows |
				map(select(.[mark] and .free_node != .alloc_node)) | total;
			[.findings, $2]" '[[],true]'
	done
}
