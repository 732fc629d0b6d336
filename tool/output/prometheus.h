/* SPDX-License-Identifier: GPL-2.0 */
/* Metrics in Prometheus's text format. */
#ifndef MEMNODE_OUTPUT_PROMETHEUS_H
#define MEMNODE_OUTPUT_PROMETHEUS_H

#include <stdio.h>

#include "analysis/metrics.h"

/* @source is that of the accesses, or NULL if it is not known. */
void prometheus_write(FILE *file, const struct metrics *metrics,
		      const struct status *status, const char *source);

#endif
