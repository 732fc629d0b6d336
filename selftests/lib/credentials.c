// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "credentials.h"
#include "util.h"

void become_user_with(uid_t user, int capability)
{
	struct __user_cap_header_struct header = {
		.version = _LINUX_CAPABILITY_VERSION_3
	};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (capability != NO_CAPABILITY) {
		sets[CAP_TO_INDEX(capability)].permitted =
			CAP_TO_MASK(capability);
		sets[CAP_TO_INDEX(capability)].effective =
			CAP_TO_MASK(capability);
	}
	MUST(prctl(PR_SET_KEEPCAPS, 1));
	MUST(setresuid(user, user, user));
	MUST(syscall(SYS_capset, &header, sets));
}
