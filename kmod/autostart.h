/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MN_AUTOSTART_H
#define MN_AUTOSTART_H

int mn_autostart_init(void);

#endif
