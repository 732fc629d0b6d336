// SPDX-License-Identifier: GPL-2.0
#include <algorithm>

#include "job.h"

namespace store
{
struct Arena {
	struct job *job;

	__attribute__((noinline)) void clear();
	template <typename T> __attribute__((noinline)) void fill(T value);
};

void Arena::clear()
{
	for (size_t at = 0; at < job->size; at += job->page_size)
		TOUCH_AS(job, "store::Arena::clear", job->memory[at] = 0);
}

/* The stores are inlined from several levels of standard headers. */
template <typename T> void Arena::fill(T value)
{
	const char *name = "store::Arena::fill<long>";
	T *first = reinterpret_cast<T *>(job->memory);

	TOUCH_AS(job, name, std::fill_n(first, job->size / sizeof(T), value));
}
} // namespace store

void touch_in_method(struct job *job)
{
	store::Arena{ job }.clear();
}

void touch_in_template(struct job *job)
{
	store::Arena{ job }.fill<long>(job->input);
}
