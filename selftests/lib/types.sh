# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For scripts that test data types.

# shellcheck source=selftests/lib/tool.sh
. "${BASH_SOURCE[0]%/*}/tool.sh"

# The first CPU of a node.
cpu_of()
{
	local cpus

	cpus=$(<"/sys/devices/system/node/node$1/cpulist")
	echo "${cpus%%[-,]*}"
}

# Until the case ends.
load_pmu()
{
	[[ ! -d /sys/module/memnode_pmu ]] || return 0
	load memnode_pmu
	defer unload memnode_pmu
}

run_type_tests()
{
	[[ $HOSTTYPE == x86_64 ]] || skip_all "needs x86-64"
	run_tool_tests "$@"
}
