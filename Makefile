# SPDX-License-Identifier: GPL-2.0

KDIR ?= /lib/modules/$(shell uname -r)/build
BUILD ?= build
KERNEL ?= 6.12
KERNELS ?= $(if $(filter arm64,$(ARCH)),6.1 6.12-arm64-16k,6.12)
BOOTS ?= 200
FUZZ_SECONDS ?= 1200
TOOL_OUTPUT ?= tool

MAKEFLAGS += --no-print-directory
export BUILD

MODULE_DIRS = $(dir $(wildcard Kbuild selftests/modules/Kbuild))

# With ARCH=arm64, a series alone means its arm64 kernel.
CHECKED = $(strip $(foreach kernel,$(KERNELS), \
	$(kernel)$(if $(findstring -,$(kernel)),,$(addprefix -,$(filter arm64,$(ARCH))))))

.PHONY: all module tool modules-for quick check check-long check-debug check-boots \
	fuzz demo bench lint format docs deb check-packages clean help

all: module tool

module:
	$(if $(wildcard $(KDIR)/Makefile),,$(error no kernel headers in $(KDIR); \
		install linux-headers-$(shell uname -r) or set KDIR))
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

tool:
	$(MAKE) -C tool O=$(abspath $(TOOL_OUTPUT))

include scripts/install.mk

deb:
	@scripts/deb.sh

modules-for:
	@kernel=$$(scripts/kernel.sh $(KERNEL)) && \
	scripts/toolchain.sh $(KERNEL) scripts/kbuild.sh "$$kernel/build" \
		$(BUILD)/$(KERNEL) $(MODULE_DIRS) W=$(or $(W),1)

quick:
	@MEMNODE_QUICK=1 scripts/check.sh $(KERNEL)

check:
	@scripts/check.sh $(CHECKED)

check-long:
	@MEMNODE_LONG=1 scripts/check.sh $(CHECKED)

check-debug:
	@scripts/check.sh 6.12-debug

check-boots:
	@selftests/stress/boots $(KERNEL) $(BOOTS)

fuzz:
	@selftests/unit/fuzz/run $(FUZZ_SECONDS) $(ONLY)

check-packages:
	@selftests/packages/run $(KERNEL) $(ONLY)

demo:
	@scripts/demo.sh $(KERNEL)

bench:
	@selftests/bench/run $(KERNEL)

lint:
	@scripts/lint.sh $(ONLY)

format:
	@scripts/lint.sh reformat

docs:
	@scripts/lint.sh docs
	@echo "The manual is in $(BUILD)/html."

# Not kbuild's own target, which needs KDIR. A BUILD that is merely in the
# environment may be someone else's.
clean:
	rm -rf $(if $(filter command,$(origin BUILD)),$(BUILD),build) .tmp_*
	rm -f memnode.ko Module.symvers modules.order tool/memnodectl.8*
	rm -f $(foreach dir,. kmod kmod/* kmod/*/*,$(wildcard $(addprefix $(dir)/,*.o *.mod *.mod.c .*.o .*.cmd .*.d)))
	$(MAKE) -C tool clean

help:
	@echo 'make [KDIR=DIR]          memnode.ko and tool/memnodectl'
	@echo 'make module, make tool   one of the two'
	@echo 'make install, uninstall  both, with PREFIX, DESTDIR and KDIR'
	@echo 'make install-module, install-tool, install-dkms, and uninstall-...'
	@echo 'make deb                 Debian packages, in BUILD/deb'
	@echo 'make demo                show memnode in a two-node guest'
	@echo "make quick               unit tests, and the module's core on one kernel"
	@echo 'make check               unit tests, and kselftests in guests'
	@echo '    KERNELS=6.12         on these kernels, of 6.1, 6.12 and 7.3'
	@echo '    ONLY="NAME..."       only these test programs, or "unit"'
	@echo '    ARCH=arm64           cross-built, in arm64 guests'
	@echo 'make check-long          the same at full size'
	@echo 'make check-debug         the kselftests under KASAN, lockdep and more'
	@echo 'make check-boots         start and stop under load, in each of BOOTS guests'
	@echo 'make fuzz [ONLY=...]     each parser for FUZZ_SECONDS, by default 1200'
	@echo 'make check-packages      install and remove the packages in a guest'
	@echo 'make bench [ONLY=...]    the cost per page, beside bpftrace and perf'
	@echo 'make lint [ONLY=...]     style checks and static analysis'
	@echo 'make format              reformat the user-space C'
	@echo 'make docs                the manual, as HTML'
	@echo 'make modules-for         the modules for a guest, in BUILD/KERNEL'
	@echo '    KERNEL=6.12          for this kernel; quick, demo and bench take it too'
	@echo 'make clean               remove all that was built'
	@echo 'BUILD=DIR names the directory for test builds, by default build.'
