#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage_test.sh INSTALLED KERNEL [CASE...]: what memnodectl refuses before it
# looks for the module.
# shellcheck disable=SC2317 # cases are found by name

# shellcheck source=selftests/lib/expect.sh
. "$(dirname "$(realpath "$0")")/../lib/expect.sh"

test_start_and_live()
{
	expect_refusal 2 'no key symbol' memnodectl start --by symbol
	expect_refusal 2 'no option --id' memnodectl start --id 1:2:3
	expect_refusal 2 'runs no command' memnodectl start -- true
	expect_refusal 2 'ldlat is for accesses' memnodectl start --ldlat 9
	expect_refusal 2 "neither frees nor accesses" memnodectl stat --live --cross-node
}

test_export()
{
	expect_refusal 2 'cgroup, cache and site only' memnodectl export --by process
	expect_refusal 2 'at most 10000' memnodectl export --top all
	expect_refusal 2 'needs --interval' memnodectl export -p 1
	expect_refusal 2 'F is for accesses' memnodectl export -F 9 --interval 1
}

test_bandwidth()
{
	expect_refusal 2 'needs a command, -p, -t or -G' memnodectl stat --bandwidth --by thread
	expect_refusal 2 'use text or --json' memnodectl stat --bandwidth --csv
}

test_layout_and_lines()
{
	expect_refusal 2 'layout needs TYPE' memnodectl layout -- true
	expect_refusal 2 'no option --by' memnodectl layout dentry --by site
	expect_refusal 2 'no option --remote' memnodectl lines --remote
}

test_where()
{
	expect_refusal 2 'takes one of' memnodectl where
	expect_refusal 2 'of one process' memnodectl where -p 1,2 0x10
	expect_refusal 2 'not an address' memnodectl where -p 1 0x
	expect_refusal 2 'children goes with -p' memnodectl where -G a --children
	expect_refusal 2 'children goes with -p' memnodectl where -p 1 0x10 --children
	expect_refusal 2 'in decimal' memnodectl where --id 0:1:2:
}

test_commands_and_help()
{
	expect_refusal 2 'not a command' memnodectl stats
	expect_refusal 1 'standard output' sh -c 'exec memnodectl --help >/dev/full'
}

PATH=$(realpath "$1"):$PATH
tap_run "${@:3}"
