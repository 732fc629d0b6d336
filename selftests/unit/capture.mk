# SPDX-License-Identifier: GPL-2.0
# The tests of captures. "make CC=clang O=DIR fuzzer" leaves DIR/capture_fuzzer.

CAPTURE_TESTS := $(patsubst %.c,$(O)/%,$(wildcard capture_*_test.c))

$(CAPTURE_TESTS): $(O)/machine.o $(O)/tape.o
$(CAPTURE_TESTS): HARNESS_CPPFLAGS += -DFIXTURES='"$(CURDIR)/capture"'
$(O)/capture_damage_test: $(O)/fuzz.o

$(O)/tape.o $(O)/fuzz.o: $(O)/%.o: capture/%.c | libraries
	@mkdir -p $(@D)
	$(COMPILE) $(SANITIZERS) -c -o $@ $<

.PHONY: fuzzer
fuzzer: $(O)/capture_fuzzer
fuzzer: EXTRA_CFLAGS += -fsanitize=fuzzer-no-link

$(O)/capture_fuzzer: $(O)/fuzz.o $(O)/libmemnodectl.a
	$(CC) $(SANITIZERS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)
