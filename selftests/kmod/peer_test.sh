#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Pipes between real programs on two nodes: memnode must count the same
# cross-node pages as bpftrace, within 2%.

# shellcheck source=selftests/lib/tool.sh
. "$(dirname "$0")/lib/tool.sh"

readonly PIPE_SITE='pipe_(write|prefill)'
megabytes=8
[[ ${MEMNODE_LONG-} != 1 ]] || megabytes=64

start_peer()
{
	command -v bpftrace >/dev/null || skip "needs bpftrace"
	BPFTRACE_MAP_KEYS_MAX=500000 bpftrace "$installed/lib/crossed_pages.bt" >peer &
	peer=$!
	defer kill "$peer"
	wait_until grep -q '^attached' peer
}

# Each entry of the map is a stack, a frame to a line, and then "]: COUNT".
peer_pages()
{
	awk -v site="$PIPE_SITE" '
		/^@crossed/ { in_pipe = 0 }
		$1 ~ site { in_pipe = 1 }
		/^\]: / && in_pipe { sum += $2 }
		END { print sum + 0 }' peer
}

# compare FUNCTION: runs it while both tools watch the whole system.
compare()
{
	local ours theirs pages=$((megabytes * 1024 * 1024 / $(getconf PAGESIZE)))

	start_peer
	export -f "${1?}"
	export megabytes
	memnodectl stat --pages --cross-node -a --json -o out -- bash -c "$1"
	kill -INT "$peer"
	wait "$peer"

	theirs=$(peer_pages)
	ours=$(jq --arg site "$PIPE_SITE" \
		'[.pages.rows[] | select(.site // "" | test($site)).count] | add' out)
	report "$1: memnode $ours, bpftrace $theirs, of $pages pages through the pipe"
	# A pipe keeps a page for reuse now and then.
	((theirs > pages / 2)) || fail "bpftrace saw too few: $(tail -n 50 peer)"
	((ours * 100 >= theirs * 98 && ours * 100 <= theirs * 102)) ||
		fail "they differ by more than 2%"
}

dd_to_cat()
{
	numactl -N 0 dd if=/dev/zero bs=64k count=$((megabytes * 16)) status=none |
		numactl -N 1 cat >/dev/null
}

tar_to_tar()
{
	numactl -N 0 tar cf - -C source . | numactl -N 1 tar xf - -C copy
}

test_dd_to_cat()
{
	need_two_nodes
	compare dd_to_cat
}

test_tar_to_tar()
{
	need_two_nodes
	mkdir source copy
	head -c "${megabytes}M" /dev/zero | split -b 128k - source/
	compare tar_to_tar
}

run_tool_tests "$@"
