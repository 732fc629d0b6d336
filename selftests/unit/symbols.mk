# SPDX-License-Identifier: GPL-2.0
# These tests compile programs as they run, so they need to know the sources.

$(O)/symbols_probe.o: symbols/probe.c
	@mkdir -p $(@D)
	$(COMPILE) $(SANITIZERS) -DSELFTESTS='"$(TOP_DIR)/selftests"' -c -o $@ $<

$(filter $(O)/symbols_%,$(UNIT_TESTS)): $(O)/symbols_probe.o
