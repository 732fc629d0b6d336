/* SPDX-License-Identifier: GPL-2.0 */
/* Random requests, from nearly right to nonsense. A seed fixes their order. */
#ifndef SELFTESTS_GARBLE_H
#define SELFTESTS_GARBLE_H

#include "client.h"

void garble_seed(unsigned int seed);
/* Begins the next request on @client, and returns its command. */
uint8_t garble_begin(struct client *client);

#endif
