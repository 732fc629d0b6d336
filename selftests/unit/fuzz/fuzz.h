/* SPDX-License-Identifier: GPL-2.0 */
/* What a fuzzer is made of, under the names that libFuzzer looks for. */
#ifndef UNIT_FUZZ_H
#define UNIT_FUZZ_H

#include <stddef.h>
#include <stdint.h>

/* Aborts on a wrong result. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* For captures: changes the records of one chunk, and mends its checksums. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size,
			       unsigned int seed);

/* libFuzzer's own. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* How many captures got as far as a report. */
extern unsigned long fuzz_reports;

#endif
