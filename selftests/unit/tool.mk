# SPDX-License-Identifier: GPL-2.0
# The tool's tests share a made-up machine.

$(patsubst %.c,$(O)/%,$(wildcard tool_*_test.c)): $(O)/machine.o

$(O)/machine.o: tool/machine.c | libraries
	@mkdir -p $(@D)
	$(COMPILE) $(SANITIZERS) -c -o $@ $<
