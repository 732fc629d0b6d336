#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kernel's own netlink client, which knows only uapi/memnode.yaml.
# shellcheck disable=SC2016 # jq in quotes

# shellcheck source=selftests/lib/tool.sh
. "$(dirname "$0")/lib/tool.sh"

ynl()
{
	python3 -B "$client" --spec "$installed/lib/memnode.yaml" --no-schema --output-json "$@"
}

# The exerciser's live pages and 100-byte objects, as [site, home, count, bytes].
readonly JOIN='
	def by_id: map({key: (.id | tostring), value: .}) | from_entries;
	($frames[0] | by_id) as $frame | ($origins[0] | by_id) as $origin |
	def site: $frame[tostring] | if . and .flags % 2 == 1 then .parent | site else .name end;
	map(select(.kind == "live") | .site = ($origin[.origin | tostring].frame | site))'
readonly SUM='map(select(.site == "exerciser_alloc_pages" or
	(.site == "exerciser_cache_alloc" and .bytes == 100 * .count))) |
	group_by([.site, .home]) | map([.[0].site, .[0].home, (map(.count), map(.bytes) | add)])'

test_starts_tracking_and_dumps_the_same_numbers()
{
	local client

	need_two_nodes
	client=$(find "$installed/lib" -path '*/ynl/*' -name cli.py)
	[[ $client ]] || skip "needs the ynl of Linux 6.9 or later"
	ynl --multi hold '{"trackers": ["pages", "slab"], "keys": ["site"]}' --multi detach '{}'
	defer memnodectl stop

	exec 7<$BATCH 8<$BATCH 9<$BATCH
	exercise pages=0 alloc=70 free=20 <&7
	exercise pages=1 alloc=300 <&8
	exercise objects=1 alloc=900 free=100 <&9

	memnodectl stat --live --by site,cache --top all --json -o out
	jq -c ".pages.rows + .slab.rows | $SUM" out >ours
	ynl --dump row-get --json '{"standing": true, "all-live": true}' >rows
	ynl --dump origin-get --json '{"standing": true}' >origins
	ynl --dump frame-get --json '{"standing": true}' >frames
	jq -c --slurpfile origins origins --slurpfile frames frames "$JOIN | $SUM" rows >out

	expect_json 'map(.[1:3])' '[[0,50],[1,300],[1,800]]'
	expect_equal "what memnodectl shows" "$(<ours)" "$(<out)"
}

run_tool_tests "$@"
