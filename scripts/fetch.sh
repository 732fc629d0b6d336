#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# fetch.sh KERNEL...: fills the cache for these kernels, side by side.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

fetch()
{
	"$top/scripts/kernel.sh" "$1"
	"$top/scripts/kernel-source.sh" "$1"
	"$top/scripts/toolchain.sh" "$1" true
}

pids=()
for kernel; do
	fetch "$kernel" >/dev/null &
	pids+=($!)
done
status=0
for pid in "${pids[@]}"; do
	wait "$pid" || status=1
done
exit $status
