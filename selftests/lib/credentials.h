/* SPDX-License-Identifier: GPL-2.0 */
/* Giving up root. */
#ifndef SELFTESTS_CREDENTIALS_H
#define SELFTESTS_CREDENTIALS_H

#include <sys/types.h>

#define NO_CAPABILITY (-1)
#define NOBODY 65534

void become_user_with(uid_t user, int capability);

static inline void become_nobody_with(int capability)
{
	become_user_with(NOBODY, capability);
}

#endif
