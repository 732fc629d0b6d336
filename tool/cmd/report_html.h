/* SPDX-License-Identifier: GPL-2.0 */
/* report --html, which needs more of a capture than its query does. */
#ifndef MEMNODE_CMD_REPORT_HTML_H
#define MEMNODE_CMD_REPORT_HTML_H

#include "cmd/options.h"

/* Returns the exit status. */
int report_html(struct options *options);

#endif
