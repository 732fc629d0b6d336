// SPDX-License-Identifier: GPL-2.0
/* Takes memnode's family name, to stand for a module of another version. */
#include <linux/module.h>
#include <net/genetlink.h>

#include "../../uapi/memnode.h"

static struct genl_family family = {
	.name = MEMNODE_FAMILY_NAME,
	.version = MEMNODE_FAMILY_VERSION + 1,
	.module = THIS_MODULE,
};

module_param_named(version, family.version, uint, 0444);
MODULE_PARM_DESC(version, "The protocol version to announce");

static int __init impostor_init(void)
{
	return genl_register_family(&family);
}
module_init(impostor_init);

static void __exit impostor_exit(void)
{
	genl_unregister_family(&family);
}
module_exit(impostor_exit);

MODULE_DESCRIPTION("memnode test: a netlink family of another version");
MODULE_LICENSE("GPL");
