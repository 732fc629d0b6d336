#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What needs x86-64 works there, and elsewhere says so.

# shellcheck source=selftests/lib/tool.sh
. "$(dirname "$0")/lib/tool.sh"

is_x86()
{
	[[ $HOSTTYPE == x86_64 ]]
}

test_timer_source()
{
	if is_x86; then
		memnodectl stat --access=timer --json -o out -- true
		expect_json .access.source '"timer"'
		return
	fi
	expect_status 1 memnodectl stat --access=timer -- true
	expect_match err "needs x86-64; use --access=faults"
	memnodectl status >out
	expect_match out "timer.*needs x86-64"
	memnodectl stat --access --json -o out -- true
	expect_json .access.source '"faults"'
}

test_callers_of_libc()
{
	local warned=true

	! is_x86 || warned=false
	memnodectl stat --pages --by user_site --json -o out -- true
	expect_json '.warnings | any(test("on x86-64 only"))' $warned
}

test_bytes_follow_the_page_size()
{
	measure --pages --by site -- exercise pages=0 alloc=10 free=10
	expect_json '.pages.rows | known | map(.bytes)' "[$((10 * $(getconf PAGESIZE)))]"
}

without_kprobes
run_tool_tests "$@"
