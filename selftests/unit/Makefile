# SPDX-License-Identifier: GPL-2.0
# make run [O=DIR] [KSRC=SOURCE] builds each *_test.c with the tool's objects,
# under ASan and UBSan, runs them and prints TAP. TESTS="NAME..." picks some.
#
# A *.mk file may give a rule for $(O)/NAME and append that to UNIT_TESTS.

O ?= ../../build/unit
override O := $(abspath $(O))

CFLAGS ?= -O1 -g
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all \
	-fno-omit-frame-pointer

.DEFAULT_GOAL := all
.PHONY: all run clean

include ../../tool/build.mk

ifneq ($(MAKECMDGOALS),clean)
ifndef KSRC
KSRC := $(shell $(TOP_DIR)/scripts/kernel-source.sh 6.12)
endif
endif
HARNESS_CPPFLAGS := -isystem $(KSRC)/tools/testing/selftests

UNIT_TESTS := $(patsubst %.c,$(O)/%,$(wildcard *_test.c))

-include $(wildcard *.mk)
include fuzz/rules.mk

$(LIBRARY_OBJECTS): COMPILE += $(SANITIZERS)

$(O)/libmemnodectl.a: $(LIBRARY_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(O)/%_test: %_test.c $(O)/libmemnodectl.a
	$(COMPILE) $(SANITIZERS) $(HARNESS_CPPFLAGS) $(LDFLAGS) -o $@ \
		$(filter %.c %.o,$^) $(O)/libmemnodectl.a $(TOOL_LIBS) -pthread

CHOSEN := $(sort $(if $(TESTS),$(TESTS:%=$(O)/%),$(UNIT_TESTS)))

all: $(CHOSEN)

run: all
	@../lib/run_programs $(CHOSEN)

clean:
	rm -rf $(O)
