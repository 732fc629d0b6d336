/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a capture from memory, under the names that libFuzzer looks for. */
#ifndef UNIT_CAPTURE_FUZZ_H
#define UNIT_CAPTURE_FUZZ_H

#include <stddef.h>
#include <stdint.h>

/* Reads @data as a capture, and shows it in every view. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Changes the records of one chunk, and makes its checksums right again. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size,
			       unsigned int seed);

/* libFuzzer's own. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* How many inputs got as far as a report. */
extern unsigned long fuzz_reports;

#endif
