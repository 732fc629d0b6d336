/* SPDX-License-Identifier: GPL-2.0 */
/* Giving up root. */
#ifndef SELFTESTS_CREDENTIALS_H
#define SELFTESTS_CREDENTIALS_H

#define NO_CAPABILITY (-1)

void become_nobody_with(int capability);

#endif
