// SPDX-License-Identifier: GPL-2.0
/* Keeps a bounded number of samples, by halving them whenever they fill the log. */
#include "model/sample_log.h"

#include "util/alloc.h"

#define FIRST_CAPACITY 4096

void sample_log_add(struct sample_log *log, const struct logged_sample *entry)
{
	if (log->offered++ & (sample_log_weight(log) - 1))
		return;
	if (log->count == MAX_LOGGED_SAMPLES) {
		log->count /= 2;
		for (size_t i = 0; i < log->count; i++)
			log->entries[i] = log->entries[2 * i];
		log->halvings++;
	}
	if (log->count == log->capacity) {
		log->capacity = log->capacity ? 2 * log->capacity :
						FIRST_CAPACITY;
		log->entries = must_exist(reallocarray(
			log->entries, log->capacity, sizeof(*entry)));
	}
	log->entries[log->count++] = *entry;
}

void sample_log_free(struct sample_log *log)
{
	free(log->entries);
	*log = (struct sample_log){};
}
