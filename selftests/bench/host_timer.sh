#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# host_timer.sh: tries the timer source's decoder on the host's own CPU.
# host_timer.sh DIR: only builds the program, in DIR. CC may include options.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../scripts/lib.sh"

if [[ $(uname -m) != x86_64 ]]; then
	note "skipped: the timer source is for x86-64"
	exit 0
fi

dir=${1:-$build/bench}
mkdir -p "$dir"
# shellcheck disable=SC2086 # a command with its options
${CC:-cc} -D_GNU_SOURCE -O2 -g -Wall -Wextra -Wno-missing-field-initializers \
	-I"$top/kmod" -I"$top/selftests/unit" \
	-isystem "$top/selftests/unit/x86_include" -o "$dir/host_timer" \
	"$top"/selftests/bench/host_timer*.c "$top"/kmod/access/x86/*.c
[[ $# != 0 ]] || exec "$dir/host_timer"
