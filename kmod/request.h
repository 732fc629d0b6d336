/* SPDX-License-Identifier: GPL-2.0 */
/* From the attributes of HOLD and SAMPLE to checked requests. */
#ifndef MN_REQUEST_H
#define MN_REQUEST_H

#include <net/genetlink.h>

#include "hold.h"
#include "source.h"

extern const struct nla_policy mn_hold_policy[MEMNODE_A_NOTIFY + 1];
extern const struct nla_policy mn_sample_policy[MEMNODE_A_EVENT + 1];

/* Both fill in a zeroed request. @ids has room for MEMNODE_MAX_SCOPE_IDS. */
int mn_check_pid_namespace(struct netlink_ext_ack *extack);
int mn_parse_hold(const struct genl_info *info, struct mn_hold_request *request, u32 *ids);
int mn_parse_sample(const struct genl_info *info, struct mn_source_request *request);

#endif
