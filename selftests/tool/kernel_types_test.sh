#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Types of the kernel's memory: slab objects by BTF, variables by DWARF.
# shellcheck disable=SC2016,SC2317 # jq in quotes; cases are found by name

# shellcheck source=selftests/lib/types.sh
. "$(dirname "$0")/lib/types.sh"

# A command's prefix, for which no debug file is installed but those in ./debug.
readonly OWN_DEBUG_FILES=(unshare -m bash -c
	'mkdir -p debug && mount --bind debug /usr/lib/debug && exec "$@"' -)

# look_up_paths TIMES
look_up_paths()
{
	local path cpu

	path=$(printf 'd/%.0s' {1..200})
	mkdir -p "$path"
	for cpu in "$(cpu_of 0)" "$(cpu_of 1)"; do
		taskset -c "$cpu" bash -c 'for ((i = $1; i; i--)); do [[ -e $0 ]]; done' "$path" "$1" &
	done
	wait
}

expect_lack_of_btf()
{
	memnodectl stat --access=timer -F 1000 --by cache,type --json -o out -- \
		bash -c 'look_up_paths 400'
	expect_json '.access.rows | map(select(.cache == "dentry") | [.type, .type_cause]) | unique' \
		'[[null,"no_btf"]]'
	expect_status 1 memnodectl layout 'struct dentry' --access=timer -- true
	expect_match err "lacks CONFIG_DEBUG_INFO_BTF"
}

test_dentry_fields()
{
	need_two_nodes
	export -f look_up_paths cpu_of
	if [[ ! -e /sys/kernel/btf/vmlinux ]]; then
		expect_lack_of_btf
		return
	fi
	"${OWN_DEBUG_FILES[@]}" memnodectl layout 'struct dentry' --access=timer -F 3000 \
		--json -o out -- bash -c "look_up_paths $(scaled 1500 4000)"

	expect_json '.access.rows | map(select(.type == "struct dentry")) |
		[(map(.cpu_node) | unique), all(.field | test("^_*d_"))]' '[[0,1],true]'
	expect_json '.layout.members | map(select(.nodes | length == 2)) |
		any(.name // "" | test("^d_(flags|seq|hash|parent|name|inode)$"))' true
	expect_json '.layout.size' "$(</sys/kernel/slab/dentry/object_size)"
	expect_json '.access.summary.types | .routes.slab >= 20 and .resolved == (.routes | add) and
		.resolved + ([.unresolved[].count] | add) == .samples' true
}

# Samples the start of a variable of memnode_pmu.ko.
sample_variable()
{
	local address

	address=$(grep -m1 -E " $1"$'\t''\[memnode_pmu\]' /proc/kallsyms) || skip "needs KALLSYMS_ALL"
	"${OWN_DEBUG_FILES[@]}" memnodectl stat --access=pmu:memnode_pebs --by type,field \
		--json -o out -- inject "address=0x${address%% *}" "offset=$2" loads=5 >/dev/null
}

test_module_variable()
{
	local id file

	load_pmu
	readelf -S "$installed/memnode_pmu.ko" | grep -q debug_info || skip "needs DEBUG_INFO"
	id=$(readelf -n "$installed/memnode_pmu.ko" | sed -n 's/.*Build ID: //p')
	file=debug/.build-id/${id::2}/${id:2}.debug
	mkdir -p "${file%/*}"

	cp "$installed/memnode_exerciser.ko" "$file"
	sample_variable core 8
	expect_json '.access.rows | map([.type, .type_cause, .count])' '[[null,"wrong_debug_file",5]]'
	expect_json '.warnings | any(test("another build; install"))' true

	cp "$installed/memnode_pmu.ko" "$file"
	sample_variable core 8
	expect_json '.access.rows | map([.type, .field, .offset, .count])' '[["struct pmu","entry.prev",8,5]]'
}

without_kprobes
run_type_tests "$@"
