// SPDX-License-Identifier: GPL-2.0
/* The PMU that behaves like AMD's IBS op. */
#include "pmu.h"

#define IBS_L3_MISS_ONLY	BIT_ULL(16)
#define IBS_COUNT_OPS		BIT_ULL(19)

PMU_FORMAT_ATTR(l3missonly, "config:16");
PMU_FORMAT_ATTR(cnt_ctl, "config:19");

static struct attribute *formats[] = {
	&format_attr_l3missonly.attr,
	&format_attr_cnt_ctl.attr,
	NULL
};

static const struct attribute_group format_group = {
	.name = "format",
	.attrs = formats,
};

static const struct attribute_group *groups[] = { &format_group, NULL };

static int ibs_event_init(struct perf_event *event)
{
	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if (event->attr.config & ~(IBS_L3_MISS_ONLY | IBS_COUNT_OPS) ||
	    !is_sampling_event(event))
		return -EINVAL;
	event->hw.config = VIA_IBS;
	return 0;
}

static struct pmu ibs = {
	.event_init = ibs_event_init,
	.attr_groups = groups,
	.capabilities = PERF_PMU_CAP_NO_EXCLUDE,
};

int ibs_register(void)
{
	return counters_register(&ibs, "memnode_ibs");
}

void ibs_unregister(void)
{
	perf_pmu_unregister(&ibs);
}
