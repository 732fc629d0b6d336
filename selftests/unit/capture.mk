# SPDX-License-Identifier: GPL-2.0
# The tests of captures.

CAPTURE_TESTS := $(patsubst %.c,$(O)/%,$(wildcard capture_*_test.c))

$(CAPTURE_TESTS): $(O)/machine.o $(O)/tape.o $(O)/fuzz_capture.o
$(CAPTURE_TESTS): HARNESS_CPPFLAGS += -DFIXTURES='"$(CURDIR)/capture"'

$(O)/tape.o: capture/tape.c | libraries
	@mkdir -p $(@D)
	$(COMPILE) $(SANITIZERS) -c -o $@ $<
