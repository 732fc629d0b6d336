/* SPDX-License-Identifier: GPL-2.0 */
/* Names a sample: steps out of libc, and says what stood in the way. */
#ifndef MEMNODE_RESOLVE_SYMBOLS_LOCATOR_H
#define MEMNODE_RESOLVE_SYMBOLS_LOCATOR_H

#include "resolve/symbols/address_spaces.h"
#include "resolve/symbols/user.h"

struct locator;

struct locator *locator_new(const struct address_spaces *spaces);
void locator_free(struct locator *locator);

/* The strings in @location belong to @locator. */
void locator_resolve(struct locator *locator, const struct user_sample *sample,
		     struct user_location *location);

#endif
