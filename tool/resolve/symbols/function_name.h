/* SPDX-License-Identifier: GPL-2.0 */
/* From a symbol to the name that the programmer wrote. */
#ifndef MEMNODE_RESOLVE_SYMBOLS_FUNCTION_NAME_H
#define MEMNODE_RESOLVE_SYMBOLS_FUNCTION_NAME_H

/* Demangled, without parameters, version or compiler suffix. Free it. */
char *function_name_from_symbol(const char *symbol);

#endif
