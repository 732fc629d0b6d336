// SPDX-License-Identifier: GPL-2.0
/* -G with a container's id, in a hierarchy and in a capture. */
#include "capture/tape.h"
#include "os/cgroup.h"
#include "tool/harness.h"
#include "tool/sysfs_root.h"

#define SHORT_ID "3f2a9c1d7b4e"
#define TAIL "00112233445566778899aabbccddeeff0123456789abcdef012"
#define ID SHORT_ID TAIL "3"
#define TWIN SHORT_ID TAIL "4"

#define POD_SLICE \
	"/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod1_2.slice"

static const char *const layouts[] = {
	"/docker/" ID,
	"/system.slice/docker-" ID ".scope",
	"/machine.slice/libpod-" ID ".scope",
	"/libpod_parent/libpod-" ID,
	"/user.slice/user-7.slice/user@7.service/user.slice/libpod-" ID
	".scope",
	"/system.slice/web.service/libpod-payload-" ID,
	"/system.slice/nerdctl-" ID ".scope",
	"/kubepods/burstable/pod1-2/" ID,
	"/kubepods/pod1-2/crio-" ID,
	POD_SLICE "/cri-containerd-" ID ".scope",
	POD_SLICE "/crio-" ID ".scope",
	"/system.slice/containerd.service/kubepods-pod1_2.slice:cri-containerd:" ID,
};

/* These have the id in their names too. */
#define BYSTANDERS                                                      \
	"libpod-conmon-" ID ".scope crio-conmon-" ID " " ID ".service " \
	"var-lib-docker-containers-" ID "-mounts-shm.mount 0" ID

TEST(what_is_an_id)
{
	EXPECT_STREQ(SHORT_ID, container_id(SHORT_ID));
	EXPECT_STREQ(ID, container_id("containerd://" ID));
	EXPECT_NULL(container_id("3f2a9c1d7b4"));
	EXPECT_NULL(container_id(ID "0"));
	EXPECT_NULL(container_id(SHORT_ID ".service"));
}

TEST(each_runtimes_layout)
{
	make_root("mkdir " BYSTANDERS);
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		char *inner = xformat("%s/docker/" ID, layouts[i]);
		char *script = xformat("rm -rf in && mkdir -p in%s", inner);
		struct strings paths = {};

		in_root(script);
		container_find_cgroups(root, SHORT_ID, &paths);
		ASSERT_EQ(1, paths.count);
		EXPECT_STREQ(layouts[i], paths.items[0] + strlen("/in"));
		EXPECT_EQ(strlen(layouts[i]), container_in_path(inner, ID));
		EXPECT_EQ(0, container_in_path(inner, TWIN));
		strings_free(&paths);
		free(script);
		free(inner);
	}
	remove_root();
}

static void allocate_in(struct machine *m, const char *name, uint64_t count)
{
	uint64_t top = DESCRIBE(m, CGROUP_GET, STR(NAME, ""));
	uint64_t outer = DESCRIBE(m, CGROUP_GET, STR(NAME, name),
				  U64(PARENT, top));
	uint64_t inner = DESCRIBE(m, CGROUP_GET, STR(NAME, "container"),
				  U64(PARENT, outer));
	uint64_t owner = DESCRIBE(m, OWNER_GET, U32(PID, 1), STR(NAME, "init"),
				  U64(CGROUP, inner));
	uint64_t origin = DESCRIBE(m, ORIGIN_GET, U64(OWNER, owner));

	ROW(m, ALLOC, .count = count, .origin = origin);
}

CASE(in_a_capture)
{
	struct tape tape;

	tape_start(&tape, m, "memnode.data");
	allocate_in(m, "libpod-" ID ".scope", 1);
	allocate_in(m, "libpod-conmon-" ID ".scope", 2);
	allocate_in(m, TWIN, 4);
	allocate_in(m, "docker-abcdefabcdef" TAIL "0.scope", 8);
	allocate_in(m, "111111111111", 16);
	tape_interval(&tape);
	tape_finish(&tape);

	RUN("report --json -G " ID);
	EXPECT_JSON("/pages/summary/allocated/count", "1");
	RUN("report --json -G ABCDEFabcdef");
	EXPECT_JSON("/pages/summary/allocated/count", "8");
	RUN("report --json -G 111111111111");
	EXPECT_JSON("/pages/summary/allocated/count", "16");
	EXPECT_REFUSAL(1, "report -G " SHORT_ID, "2 containers have an id");
	EXPECT_REFUSAL(1, "report -G 222222222222", "nothing of a container");
	EXPECT_REFUSAL(1, "diff -G 222222222222 memnode.data memnode.data",
		       "nothing of a container");
}

TEST_HARNESS_MAIN
