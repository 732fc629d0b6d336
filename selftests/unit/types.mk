# SPDX-License-Identifier: GPL-2.0
# The tests of data types compile x86-64 programs and read a guest kernel's BTF.

TYPES_TESTS := $(filter $(O)/types_%,$(UNIT_TESTS))

ifeq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
UNIT_TESTS := $(filter-out $(TYPES_TESTS),$(UNIT_TESTS))
endif

$(TYPES_TESTS): $(O)/symbols_probe.o
$(TYPES_TESTS): private COMPILE += -DFIXTURES='"$(CURDIR)/types"' -DBTF='"$(O)/types_btf"'
$(O)/types_kernel_test: | $(O)/types_btf

$(O)/types_btf: $(O)/x86_vmlinux
	objcopy -O binary --only-section=.BTF $< $@
