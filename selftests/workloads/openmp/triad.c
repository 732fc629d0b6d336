// SPDX-License-Identifier: GPL-2.0
/*
 * triad SECONDS: an OpenMP loop over arrays that each thread touched first where
 * it goes on to use them. The main thread frees them, as in most such programs.
 */
#include <err.h>
#include <stdlib.h>
#include <time.h>

#define ELEMENTS (3L << 20)

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double *new_array(double value)
{
	double *array = malloc(ELEMENTS * sizeof(*array));

	if (!array)
		err(1, "malloc");
#pragma omp parallel for schedule(static)
	for (long i = 0; i < ELEMENTS; i++)
		array[i] = value;
	return array;
}

int main(int argc, char **argv)
{
	double *sum, *base, *step, end;

	if (argc != 2)
		errx(2, "usage: triad SECONDS");
	sum = new_array(0);
	base = new_array(1);
	step = new_array(2);

	end = now() + strtod(argv[1], NULL);
	do {
#pragma omp parallel for schedule(static)
		for (long i = 0; i < ELEMENTS; i++)
			sum[i] = base[i] + 3 * step[i];
	} while (now() < end);

	if (sum[ELEMENTS - 1] != 7)
		errx(1, "the sum is wrong");
	free(sum);
	free(base);
	free(step);
	return 0;
}
