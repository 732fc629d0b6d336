#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The incidents that need the topology "tiers", or "devices".
# shellcheck disable=SC2317 # cases are found by name

# shellcheck source=selftests/lib/incidents.sh
. "$(dirname "$0")/lib/incidents.sh"

# Another job pushes the sleeping server's memory down, and the server then wakes.
test_slow_tier()
{
	local tiers=(/sys/devices/virtual/memory_tiering/memory_tier*) server

	((${#tiers[@]} > 1)) || skip "needs a slower tier"
	begin_incident
	set_setting /sys/kernel/mm/numa/demotion_enabled 1
	launch_server server -t 0 -c 0 -w sleep
	server=$pid
	launch_server numactl --cpunodebind=0 --membind=0 server -w sleep -s 256
	stop_launched "$pid"
	pid=$server paused=$server

	kill -USR2 "$pid"
	diagnose
	expect_cause slow_tier "lies on node 2, which is slower"
	# Its libraries may be cached on node 1.
	expect_fix_cures "^migratepages $pid (1-)?2 0$"
}

test_cold_memory_on_the_slow_tier_is_no_finding()
{
	[[ -d $NODES/node2 ]] || skip "needs a slower tier"
	begin_incident
	launch_server server -t 2 -c 0 -w neglect
	migratepages "$pid" 1 2
	diagnose
	expect_no_finding
	expect_report '.placement.groups[0].memory | map(select(.home == 2).bytes >= 32 * 1048576)' '[true]'
}

need_devices()
{
	modprobe -a virtio_blk virtio_net || true
	[[ -b /dev/vda && -d /sys/class/net/eth1 ]] || skip "needs devices on a node"
}

test_remote_disk()
{
	need_devices
	begin_incident
	launch taskset -c 0 dd if=/dev/vda of=/dev/null bs=4k iflag=direct
	diagnose
	expect_cause remote_device "vda is attached to node 1.*dd .$pid. uses it from node 0"
	expect_report '.placement.devices[0].interrupts | map(.cpu_node)' '[0]'
	run_fix "^taskset -a -p -c 2-3 $pid"
	diagnose
	# That is the twin too: the disk is as busy, and all is on its node.
	expect_report '[.findings, (.placement.devices[0].interrupts | map(.cpu_node))]' '[[],[1]]'
}

# The guest's two cards are joined to each other, and to nothing else.
send_packets()
{
	exec dd if=/dev/zero bs=10000 >/dev/udp/192.0.2.2/9
}

# steer CARD CPU
steer()
{
	local irq

	for irq in "/sys/class/net/$1/device/../msi_irqs"/*; do
		write_file "/proc/irq/${irq##*/}/smp_affinity_list" "$2"
	done
}

test_remote_interrupts()
{
	local seconds=1.5

	need_devices
	begin_incident
	ip -batch - <<-END
		link set eth0 up
		link set eth1 up
		address replace 192.0.2.1/24 dev eth0
		neighbour replace 192.0.2.2 lladdr $(</sys/class/net/eth1/address) dev eth0
	END
	steer eth1 0
	steer eth0 3
	launch send_packets
	taskset -p -c 2 "$pid"
	diagnose
	expect_cause remote_device "eth1 is attached to node 1.* of its interrupts land on other nodes"
	run_fix '^for i in .*echo 2-3 > /proc/irq'
	diagnose
	expect_report '[.findings, (.placement.devices | map(.interrupts[].cpu_node) | unique)]' '[[],[1]]'

	# The interrupts, and the tool, must leave the sender a CPU of node 1.
	steer eth1 3
	taskset -p -c 1 $BASHPID
	taskset -p -c 0 "$pid"
	diagnose
	expect_cause remote_device "uses it from node 0"
	run_fix "^taskset -a -p -c 2-3 $pid"
	diagnose
	expect_report .findings '[]'
}

without_kprobes
run_incidents "$@"
