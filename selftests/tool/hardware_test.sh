#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Sampling on real PEBS or IBS hardware, which no emulated guest has.

# shellcheck source=selftests/lib/tool.sh
. "$(dirname "$0")/lib/tool.sh"

readonly PMUS=/sys/bus/event_source/devices
readonly READS='.access.rows | map(select(.symbol // "" | startswith("read_strided")))'

# Judged without memnodectl, whose refusal on such a machine is a failure.
has_hardware()
{
	[[ -d $PMUS/ibs_op ]] ||
		{ compgen -G "$PMUS/cpu*/events/mem-loads" >/dev/null &&
			grep -qs '[1-9]' "$PMUS"/cpu*/caps/max_precise; }
}

# The buffer is larger than any cache. Sets $home.
sample_reads()
{
	taskset -c 0 memnodectl stat --access=hardware --json -o out "$@" -- \
		stride 1024 30000000 >facts
	read -r _ home <facts
	expect_json "[.access.source, ($READS | total >= 100)]" '["hardware",true]'
}

test_samples_land_in_the_buffer()
{
	sample_reads --by symbol,mapping
	expect_json "$READS | (map(select(.home == $home and .mapping == \"[anon]\")) | total) >=
		0.95 * total" true
	expect_json '.access.missed | [.counter_lost, .no_state]' '[0,0]'
}

test_loads_have_a_latency()
{
	sample_reads --by symbol --columns op,latency
	expect_json "$READS | max_by(.count).columns | [.op.Load >= 95, .latency.mean >= 30]" \
		'[true,true]'
}

test_memory_level_is_given_or_declared_missing()
{
	sample_reads --by symbol --columns memory
	expect_json "(.access.unavailable_columns.memory != null) or
		($READS | max_by(.count).columns.memory.RAM > 0)" true
}

# No kernel option can provide the hardware, so this skip is always allowed.
has_hardware || MEMNODE_NO_SKIP=0 skip_all "needs PEBS or IBS"
run_tool_tests "$@"
