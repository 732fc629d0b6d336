#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# prometheus_test.sh INSTALLED KERNEL [CASE...]: a guest exports as two machines, and
# Debian's node_exporter and Prometheus, on loopback, carry their numbers to a query.

here=$(dirname "$(realpath "$0")")
# shellcheck source=../lib/tap.sh
. "$here/../lib/tap.sh"

# The second is a path of two components, with bytes that need escapes.
readonly CGROUPS=(web.service $'</script>"\\\e[2J\xff\xe2\x82')
readonly PAGES=(3000 1700)

# export_as_machine NUMBER standing|interval [PARAMETER...]: runs the workload beside
# an exporter, on a new module. With "standing", the workload is over by then.
export_as_machine()
{
	local cgroup=/sys/fs/cgroup/${CGROUPS[$1]} export=(memnodectl export -o "$OUT/$1/memnode.prom")
	local work=(exercise pages=0 on=0 "alloc=${PAGES[$1]}" on=1 "free=${PAGES[$1]}")

	insmod "$installed/memnode.ko" "${@:3}"
	mkdir -p "$cgroup" "$OUT/$1"
	# shellcheck disable=SC2016 # for the inner shell
	work=(sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$cgroup" "${work[@]}")
	if [[ $2 == standing ]]; then
		memnodectl start --exact
		"${work[@]}"
		"${export[@]}"
	else
		"${export[@]}" --pages --slab --access=faults --interval 0.5 -a -- "${work[@]}"
	fi </dev/memnode_exerciser
	rmmod memnode
}

in_guest()
{
	set -e
	insmod "$installed/memnode_exerciser.ko"
	# Without its kprobes, the module has gaps to export.
	export_as_machine 0 standing no_hooks=1
	export_as_machine 1 interval
}

find_address()
{
	address=$(ss -Hltnp | awk -v pid="pid=$1," 'index($0, pid) { print $4 }')
	[[ $address ]]
}

stop_server()
{
	kill "$1"
	wait "$1"
}

# serve PROGRAM ARGUMENT...: sets $address, on a port that the kernel chose.
serve()
{
	"$@" --web.listen-address=127.0.0.1:0 --log.level=warn &
	defer stop_server $!
	wait_until find_address $!
}

# query EXPRESSION FILTER: the instances' results in order, through jq.
query()
{
	promtool query instant -o json "http://$address" "$1" |
		jq -c "sort_by(.metric.guest) | map($2)"
}

both_are_scraped()
{
	[[ $(query memnode_info .metric.guest) == '["0","1"]' ]]
}

test_the_rules_pass_their_tests()
{
	promtool check rules "$rules"/{alerts,queries}.yml
	promtool test rules "$rules/rules_test.yml"
}

test_both_exports_are_valid()
{
	"$here/../guest/run" --kernel "$kernel" --timeout 300 --out "$files" -- \
		"$here/prometheus_test.sh" "$installed" --in-guest
	promtool check metrics <"$files/0/memnode.prom"
	promtool check metrics <"$files/1/memnode.prom"
	iconv -f UTF-8 -t UTF-8 "$files/1/memnode.prom" >/dev/null
	expect_no_match "$files/1/memnode.prom" $'\e'
}

test_the_rules_and_the_manual_name_real_metrics()
{
	local name

	grep -ohP '(?<![:\w])memnode_[a-z_]+[a-z]\b' "$rules"/{alerts,queries}.yml \
		"$here/../../Documentation/reference/metrics.rst" | grep -vx memnode_exerciser | sort -u >names
	[[ -s names ]]
	while read -r name; do
		grep -q "^# TYPE $name " "$files"/[01]/memnode.prom || fail "nothing exports $name"
	done <names
}

test_one_query_has_both_workloads()
{
	local guest targets=()

	for guest in 0 1; do
		serve prometheus-node-exporter --collector.disable-defaults \
			--collector.textfile --collector.textfile.directory="$files/$guest"
		targets+=("{targets: ['$address'], labels: {guest: '$guest'}}")
	done
	cat >prometheus.yml <<-END
		global: {scrape_interval: 1s}
		rule_files: ['$rules/alerts.yml', '$rules/queries.yml']
		scrape_configs:
		- {job_name: node, static_configs: [${targets[0]}, ${targets[1]}]}
	END
	serve prometheus --config.file=prometheus.yml --storage.tsdb.path=data
	wait_until both_are_scraped

	expect_equal "scrape errors" "$(query node_textfile_scrape_error '.value[1]')" '["0","0"]'
	expect_equal "cross-node pages" \
		"$(query 'memnode_site_pages_freed_total{site="exerciser_alloc_pages",cross_node="true"}' '.value[1]')" \
		"[\"${PAGES[0]}\",\"${PAGES[1]}\"]"
	# A process also has pages of its own, which it frees where it exits.
	expect_equal "their cgroups" \
		"$(query 'memnode_cgroup_pages_freed_total{cgroup!="/",cross_node="true"}
			- on (guest) group_left memnode_site_pages_freed_total{site="exerciser_alloc_pages",cross_node="true"}
			>= 0 < 1000' .metric.cgroup)" \
		'["/web.service","/</script>\"\\\\x1b[2J\\xff\\xe2\\x82"]'
}

installed=$(realpath "$1")
kernel=$2
shift 2
PATH=$installed:$PATH
if [[ $kernel == --in-guest ]]; then
	in_guest
	exit
fi

PATH=$("$here/../../scripts/prometheus.sh"):$PATH || exit
rules=$(realpath "$here/../../contrib/prometheus")
files=$(mktemp -d)
trap 'rm -rf "$files"' EXIT
tap_run "$@"
