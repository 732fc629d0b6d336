# SPDX-License-Identifier: GPL-2.0
# The full screen, in tmux, on a made-up machine.

UNIT_TESTS += $(O)/screen_test

$(O)/made_up_watch: tool/made_up_watch.c $(O)/machine.o $(O)/libmemnodectl.a
	$(COMPILE) $(SANITIZERS) $(LDFLAGS) -o $@ $(filter %.c %.o,$^) \
		$(O)/libmemnodectl.a $(TOOL_LIBS)

$(O)/screen_test: screen_test.sh $(O)/made_up_watch
	printf '#!/bin/sh\nPATH="%s:$$PATH" exec "%s" "$$@"\n' $(O) $(abspath $<) >$@
	chmod +x $@
