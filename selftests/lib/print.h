/* SPDX-License-Identifier: GPL-2.0 */
/* Rows as TAP comments, to explain a failure. */
#ifndef SELFTESTS_PRINT_H
#define SELFTESTS_PRINT_H

#include "session.h"

void print_row(const struct row *row);
void print_window(const struct session *session);

#endif
