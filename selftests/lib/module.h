/* SPDX-License-Identifier: GPL-2.0 */
/* Loading the modules that are installed beside the test, named without .ko. */
#ifndef SELFTESTS_MODULE_H
#define SELFTESTS_MODULE_H

#include "client.h"

void module_load(const char *name, const char *parameters);
/* These two return 0 or a negative errno. */
int module_try_load(const char *name, const char *parameters);
int module_try_unload(const char *name);
/* Waits for the module's users to go. It need not be loaded. */
void module_unload(const char *name);
/* Loads the modules up to a NULL afresh, and unloads them at exit. */
void modules_load_until_exit(const char *const *names);

/* Sets a parameter of memnode.ko, for when tracking next starts. */
void memnode_set(const char *parameter, unsigned int value);
/* Loads memnode.ko afresh, which restores its parameters. */
void memnode_reload(void);
/* Asks on a socket of its own. */
void memnode_status(struct status *status);
/* Waits for the number of holds, and with none for the memory to be freed. */
bool memnode_settles_at(uint32_t holds);

#endif
