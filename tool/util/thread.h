/* SPDX-License-Identifier: GPL-2.0 */
/* Threads that leave the signals to the main one. */
#ifndef MEMNODE_UTIL_THREAD_H
#define MEMNODE_UTIL_THREAD_H

#include <pthread.h>

/* Returns 0 or an errno value. */
int thread_start(pthread_t *thread, void *(*run)(void *data), void *data);

#endif
