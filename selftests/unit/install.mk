# SPDX-License-Identifier: GPL-2.0
# The test of "make install" uses the tool that "make check" has built.

UNIT_TESTS += $(O)/install_test

$(O)/install_test: install.mk
	@mkdir -p $(@D)
	printf '#!/bin/sh\nTOOL_OUTPUT=%s exec %s "$$@"\n' \
		$(abspath $(O)/../tool) $(CURDIR)/install_test.sh >$@
	chmod +x $@
