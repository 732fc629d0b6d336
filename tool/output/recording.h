/* SPDX-License-Identifier: GPL-2.0 */
/* What a report says of the capture that it was read from. */
#ifndef MEMNODE_OUTPUT_RECORDING_H
#define MEMNODE_OUTPUT_RECORDING_H

#include "model/recording.h"

struct json_object;

/* Returns a new string, such as "on db1, Linux 6.12, at 2026-01-31 09:00:00 UTC". */
char *recording_describe(const struct recording *recording);

struct json_object *json_recording(const struct recording *recording);

#endif
