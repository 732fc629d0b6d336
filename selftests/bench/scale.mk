# SPDX-License-Identifier: GPL-2.0
# make -f scale.mk O=DIR, where DIR is the tool's.

CFLAGS ?= -O2 -g
.DEFAULT_GOAL := all

include ../../tool/build.mk

.PHONY: all
all: $(O)/scale $(O)/placement $(O)/objects

$(O)/scale: scale.c ../unit/tool/machine.c $(LIBRARY_OBJECTS)
	$(COMPILE) -I../unit $(LDFLAGS) -o $@ $(filter %.c %.o,$^) $(TOOL_LIBS)

$(O)/placement: placement.c $(LIBRARY_OBJECTS)
	$(COMPILE) $(LDFLAGS) -o $@ $(filter %.c %.o,$^) $(TOOL_LIBS)

# As in the unit tests, kernel.h stands in for each kernel header.
KERNEL_HEADERS := $(patsubst %,$(O)/kernel/linux/%.h,atomic bitops hash math64)

$(KERNEL_HEADERS):
	@mkdir -p $(@D)
	touch $@

$(O)/objects: objects.c ../../kmod/lib/objects.c ../../kmod/lib/objects.h $(KERNEL_HEADERS)
	$(COMPILE) -I$(O)/kernel -I../../kmod -include ../unit/lockfree/kernel.h $(LDFLAGS) \
		-o $@ $(filter %.c,$^)
