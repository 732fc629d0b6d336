/* SPDX-License-Identifier: GPL-2.0 */
/*
 * memnode_pmu.ko stands in for memory sampling hardware. Its PMUs count
 * nothing; each sample is described through its device and arrives in an NMI.
 *
 * memnode_pebs		like Intel's "cpu", or with hybrid=1 like "cpu_core"
 * memnode_pebs_atom	with hybrid=1, like "cpu_atom"; it has the odd CPUs
 * memnode_ibs		like AMD's "ibs_op"
 *
 * aux_leader=1 makes memnode_pebs act like Sapphire Rapids. busy_cpus, which
 * may be changed later, is a mask of the CPUs that have no counter to give.
 */
#ifndef PMU_IOCTL_H
#define PMU_IOCTL_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define PMU_DEVICE_NAME "memnode_pmu"

#define PEBS_LOADS		0x01cd
#define PEBS_STORES		0x82d0
#define PEBS_ATOM_LOADS		0x05d0
#define PEBS_ATOM_STORES	0x06d0

/* The event that a sample goes to. */
enum pmu_channel {
	VIA_PEBS_LOADS,
	VIA_PEBS_STORES,
	VIA_IBS,
	NR_CHANNELS
};

struct pmu_sample {
	__u32 channel;
	__u32 count;
	/* The PERF_SAMPLE_ bits of the fields to leave unflagged. */
	__u64 omit;
	__u64 address;
	/* In the caller. 0 stands for the kernel code that the NMI interrupts. */
	__u64 ip;
	__u64 data_src;
	__u64 latency;
	__u64 period;
};

struct pmu_trap {
	struct pmu_sample sample;
	/* A kernel function, as "module:name", that no NMI handler calls. */
	char function[64];
};

/* Takes the samples on the caller's CPU. Returns how many found a counter. */
#define PMU_INJECT	_IOW('p', 1, struct pmu_sample)
/* Takes them instead whenever the calling thread enters the function. */
#define PMU_SET_TRAP	_IOW('p', 2, struct pmu_trap)
/* Ends that, and returns how many found a counter. */
#define PMU_END_TRAP	_IO('p', 3)
/* Returns the number of counters that run on the caller's CPU. */
#define PMU_COUNTERS	_IO('p', 4)

#endif
