# SPDX-License-Identifier: GPL-2.0
# make [O=DIR] leaves memnodectl here, or in DIR.

O ?= .
# make would drop the "./" from targets, which then match no rule.
override O := $(abspath $(O))
CFLAGS ?= -O2 -g

.DEFAULT_GOAL := all
.PHONY: all clean

include build.mk

OBJECTS := $(O)/cmd/main.o $(LIBRARY_OBJECTS)

all: $(O)/memnodectl

$(O)/memnodectl: $(OBJECTS)
	$(CC) $(CFLAGS) $(EXTRA_CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS) $(LDLIBS)

clean:
	rm -f $(O)/memnodectl $(OBJECTS) $(OBJECTS:.o=.d) $(PAGE_ARRAYS)
