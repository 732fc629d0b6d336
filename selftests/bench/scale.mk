# SPDX-License-Identifier: GPL-2.0
# make -f scale.mk O=DIR, where DIR is the tool's.

CFLAGS ?= -O2 -g
.DEFAULT_GOAL := all

include ../../tool/build.mk

.PHONY: all
all: $(O)/scale $(O)/placement

$(O)/scale: scale.c ../unit/tool/machine.c $(LIBRARY_OBJECTS)
	$(COMPILE) -I../unit $(LDFLAGS) -o $@ $(filter %.c %.o,$^) $(TOOL_LIBS)

$(O)/placement: placement.c $(LIBRARY_OBJECTS)
	$(COMPILE) $(LDFLAGS) -o $@ $(filter %.c %.o,$^) $(TOOL_LIBS)
