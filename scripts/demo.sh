#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# demo.sh SERIES: in a guest, watches a pipe between two nodes, and then diagnoses
# and cures a program whose memory was left behind.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

show()
{
	echo "# $1"
	eval "$1"
}

in_guest()
{
	cd "$build"
	PATH=$build/tool:$PATH
	show "insmod $1/memnode.ko"
	show "taskset -c 0 dd if=/dev/zero bs=64k | taskset -c 2 cat >/dev/null &"
	show "memnodectl watch --cross-node --interval 2 --count 2"
	show "kill %1"

	echo
	show "sysctl kernel.numa_balancing=0"
	show "taskset -c 0 dd if=/dev/zero of=/dev/null bs=100M &"
	show "sleep 2; taskset -p -c 2 $!"
	show "memnodectl diagnose -p $! --duration 2 | tee /tmp/diagnosis"
	echo
	show "$(sed -n 's/^ *Fix: //p' /tmp/diagnosis | grep -m1 .)"
	show "memnodectl diagnose -p $! --duration 2"
}

[[ $# != 0 ]] || die "usage: demo.sh SERIES"
if [[ $1 == --in-guest ]]; then
	in_guest "$2"
	exit
fi

"$top/scripts/packages.sh" module guest tool demo
submake -C "$top" modules-for KERNEL="$1" BUILD="$build" MODULE_DIRS=.
submake -C "$top/tool" O="$build/tool"
note "booting Linux $1 with CPUs 0-1 on node 0 and CPUs 2-3 on node 1"
exec "$top/selftests/guest/run" --kernel "$1" -- \
	env BUILD="$build" "$top/scripts/demo.sh" --in-guest "$1"
