# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154 # run sets cpu and series
# The guests' NUMA layouts. Each topology_NAME adds to the arrays qemu and
# cmdline. CPUs 0 and 2 are on different nodes with memory in all but "one".

next_node=0
total_mib=0
slots=

# node CPUS MIB [OPTIONS]: adds the next node. CPUS may be empty and MIB may be 0.
node()
{
	local spec=node,nodeid=$next_node${1:+,cpus=$1}${3-} mib=$2

	if ((mib)); then
		mib=${node_mib:-$mib}
		qemu+=(-object "memory-backend-ram,id=m$next_node,size=${mib}M")
		spec+=,memdev=m$next_node
	fi
	qemu+=(-numa "$spec")
	next_node=$((next_node + 1))
	total_mib=$((total_mib + mib))
}

# Linux numbers nodes as it meets them in the firmware's list of sockets. A node
# with only an empty socket takes a number and is possible, but stays offline
# as long as no CPU number is set aside for that socket.
offline_nodes()
{
	local socket

	for socket in $(seq "$1" "$2"); do
		node "$socket" 0
	done
	cmdline+=(possible_cpus=4)
}

topology_one()
{
	qemu+=(-smp "4,sockets=4")
	node 0-3 2048
}

topology_two()
{
	qemu+=(-smp "4,sockets=4")
	node 0-1 1024
	node 2-3 1024
}

# Node 2 has a CPU and no memory; node 3 has memory and no CPU.
topology_odd()
{
	qemu+=(-smp "4,sockets=4")
	node 0-1 768
	node 2 768
	node 3 0
	node "" 512
}

# As "two", and node 2 has slow memory and no CPU.
topology_tiers()
{
	local from to spec

	qemu+=(-smp "4,sockets=4" -machine hmat=on)
	node 0-1 256
	node 2-3 256
	node "" 512 ,initiator=0
	for from in 0 1; do
		for to in 0 1 2; do
			spec=hmat-lb,initiator=$from,target=$to,hierarchy=memory,data-type=access
			qemu+=(-numa "$spec-latency,latency=$((to == 2 ? 400 : 100))"
			       -numa "$spec-bandwidth,bandwidth=$((to == 2 ? 10 : 40))G")
		done
	done
}

# As "two". Node 1 has a disk of zeros, and two network cards that reach only each other.
topology_devices()
{
	local card

	topology_two
	# These come last, or the guest's other devices would go on the new bus.
	extra_qemu+=(-device "pxb,id=far,bus=pci.0,bus_nr=4,numa_node=1")
	extra_qemu+=(-blockdev "null-co,node-name=zeros,size=$((1 << 40))")
	extra_qemu+=(-device "virtio-blk-pci,bus=far,addr=1,drive=zeros")
	for card in 2 3; do
		extra_qemu+=(-netdev "hubport,id=port$card,hubid=0")
		extra_qemu+=(-device "virtio-net-pci,bus=far,addr=$card,netdev=port$card,romfile=")
	done
}

# Nodes 0 and 33 are online.
topology_sparse()
{
	local socket

	qemu+=(-smp "2,sockets=36,maxcpus=36")
	node 0-1 1024
	offline_nodes 2 33
	node 34-35 1024
	# Linux 6.1 addresses up to 8 CPUs logically, and QEMU then loses the
	# interrupts of those beyond an empty socket.
	[[ $series != 6.1 ]] || cmdline+=(possible_cpus=9)
	for socket in 34 35; do
		qemu+=(-device "$cpu-x86_64-cpu,socket-id=$socket,core-id=0,thread-id=0")
	done
}

# Nodes 0 and 1 are online, of 32.
topology_possible()
{
	qemu+=(-smp "4,sockets=34,maxcpus=34")
	node 0-1 1024
	node 2-3 1024
	offline_nodes 4 33
}

# As "two", and node 2 is offline until the guest asks for its memory.
topology_hotplug()
{
	qemu+=(-smp "4,sockets=4")
	node 0-1 1024
	node 2-3 1024
	node "" 0
	qemu+=(-object "memory-backend-ram,id=spare,size=256M")
	dimm=pc-dimm,memdev=spare,node=2
	ports+=(dimm)
	slots=,slots=1,maxmem=$((total_mib + 1024))M
}

topology_eight()
{
	local n

	qemu+=(-smp "8,sockets=8")
	for n in {0..7}; do
		node "$n" 256
	done
}

topology_large()
{
	local n

	qemu+=(-smp "128,sockets=16,cores=8")
	for n in {0..15}; do
		node "$((8 * n))-$((8 * n + 7))" 512
	done
}
