/* SPDX-License-Identifier: GPL-2.0 */
/* The address of a load that has overwritten a register of that address. */
#ifndef MN_X86_RECOVER_H
#define MN_X86_RECOVER_H

#include "x86_window.h"

bool mn_x86_recover(const struct mn_x86_state *state, const struct mn_x86_window *window,
		    const struct mn_x86_history *history, const struct mn_x86_insn *load,
		    u64 *address);

#endif
