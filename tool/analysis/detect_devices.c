// SPDX-License-Identifier: GPL-2.0
/* Finds busy devices whose users or interrupts are on another node. */
#include <sys/param.h>

#include "analysis/causes.h"

/* So much of the users' time, or of the interrupts, is away from the device. */
#define AWAY_PERCENT 80
#define MIN_INTERRUPTS 10 /* a card that is polled under load raises few */

/* Each operation passes a few cache lines between the nodes, beside its data. */
#define BYTES_PER_OPERATION (16ULL * CACHE_LINE_BYTES)

static bool is_away(const struct spread *spread, int node)
{
	const uint64_t total = spread_total(spread);

	return total && (double)(total - spread_on(spread, node)) * 100 >=
				(double)total * AWAY_PERCENT;
}

/* A managed interrupt follows whoever submits, so it tells nothing more. */
static bool has_stray_irqs(const struct device_state *device)
{
	struct spread taken = {};
	bool stray;

	for_each_item(irq, device->irqs, device->nr_irqs) {
		if (!irq->managed)
			spread_add(&taken, irq->node, irq->count);
	}
	stray = spread_total(&taken) >= MIN_INTERRUPTS &&
		is_away(&taken, device->node);
	spread_free(&taken);
	return stray;
}

static struct patient users_of(const struct causes *causes,
			       const struct device_state *device)
{
	struct patient users = patient_new(causes, NULL);

	for_each_item(pid, device->users, device->nr_users) {
		const struct process_state *process =
			placement_process(causes->placement, *pid);

		if (process && (!users.process ||
				process->cpu_time > users.process->cpu_time))
			users.process = process;
	}
	/* Its siblings may share memory with it, which would be left behind. */
	if (users.process)
		patient_add_family(&users);
	for_each_item(pid, device->users, device->nr_users)
		patient_add(&users, *pid);
	patient_measure(&users);
	return users;
}

static void report_device(struct causes *causes,
			  const struct device_state *device,
			  const struct patient *users, bool users_away)
{
	struct finding *finding = causes_add(causes, FINDING_REMOTE_DEVICE,
					     users->process);
	struct diagnosis *cause = &finding->cause;

	cause->device = device;
	cause->home = device->node;
	cause->node = spread_top(users_away ? &users->ran_on :
					      &device->interrupts);
	cause->users_away = users_away;
	finding->count = finding->total = device->operations;
	finding->bytes = device->bytes;
	/* Above the handoffs that its traffic causes. */
	finding->weight = MIN(
		1 + transfer_weight(device->bytes + device->operations *
							    BYTES_PER_OPERATION,
				    users->window),
		50);
	/* Interrupts are better near users that cannot move than near the device. */
	if (!users_away || cure_by_moving_threads(cause, users, device->node))
		cure_by_steering_irqs(cause, causes->placement);
}

void detect_remote_devices(struct causes *causes)
{
	const struct placement *placement = causes->placement;

	for_each_item(device, placement->devices, placement->nr_devices) {
		struct patient users = users_of(causes, device);
		const bool users_away = is_away(&users.ran_on, device->node);

		if (node_has_cpus(placement_node(placement, device->node)) &&
		    (users.process || !causes->report->facts->scoped) &&
		    (users_away || has_stray_irqs(device)))
			report_device(causes, device, &users, users_away);
		patient_free(&users);
	}
}
