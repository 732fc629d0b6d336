# SPDX-License-Identifier: GPL-2.0
# The top Makefile's install and uninstall targets.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/memnode
UNITDIR ?= $(PREFIX)/lib/systemd/system
COMPLETIONDIR ?= $(DATADIR)/bash-completion/completions

RST2MAN ?= rst2man
DEPMOD ?= PATH="$$PATH:/usr/sbin:/sbin" depmod

# modprobe and DKMS look in these places only, whatever PREFIX is.
KRELEASE ?= $(or $(shell cut -s -d\" -f2 $(KDIR)/include/generated/utsrelease.h \
	2>/dev/null),$(shell uname -r))
MODULEDIR = /lib/modules/$(KRELEASE)/updates
DKMSDIR = /usr/src/memnode-$(file <VERSION)

INSTALL_DATA = install -D -m 644
UNIT = memnode-export.service
RULESDIR = $(DATADIR)/memnode/prometheus
RULES = $(filter-out %test.yml,$(wildcard contrib/prometheus/*.yml))
MANUAL_DIRS = guide reference dev images
MANUAL = Documentation/index.rst $(wildcard $(MANUAL_DIRS:%=Documentation/%/*))
MODULE_SOURCES = $(filter-out %.mod.c,$(wildcard kmod/*.[ch] kmod/*/*.[ch] kmod/*/*/*.[ch]))

.PHONY: man install install-module install-tool install-dkms \
	uninstall uninstall-module uninstall-tool uninstall-dkms

# tbl garbles a boxed table that crosses a page, even on a terminal.
PLAIN_TABLES = /^\.TS$$/,/^\.TE$$/ { /^_$$/d; /^[a-z ]*;$$/d; \
	/^[|l ]*l|\?\.$$/ { y/|/ /; s/ *\.$$/x./; }; }

man: $(TOOL_OUTPUT)/memnodectl.8

$(TOOL_OUTPUT)/memnodectl.8: Documentation/reference/memnodectl.rst VERSION
	$(if $(shell command -v $(RST2MAN)),,$(error the man page needs $(RST2MAN); \
		install python3-docutils or set RST2MAN))
	@mkdir -p $(@D)
	sed 's/^:Manual section:.*/&\n:Manual group: System Administration\n:Version: memnode $(file <VERSION)/' $< | \
		$(RST2MAN) --halt=warning >$@.part
	sed -i '$(PLAIN_TABLES)' $@.part
	mv $@.part $@

install: install-module install-tool
uninstall: uninstall-module uninstall-tool

# Under DESTDIR, depmod is left to whoever installs the result.
install-module: module
	$(INSTALL_DATA) -t "$(DESTDIR)$(MODULEDIR)" memnode.ko
	$(if $(DESTDIR),,$(DEPMOD) $(KRELEASE))

uninstall-module:
	rm -f "$(DESTDIR)$(MODULEDIR)/memnode.ko"
	$(if $(DESTDIR),,[ ! -d /lib/modules/$(KRELEASE) ] || $(DEPMOD) $(KRELEASE))

install-tool: tool man
	install -D -t "$(DESTDIR)$(BINDIR)" $(TOOL_OUTPUT)/memnodectl
	$(INSTALL_DATA) -t "$(DESTDIR)$(MANDIR)/man8" $(TOOL_OUTPUT)/memnodectl.8
	$(INSTALL_DATA) -t "$(DESTDIR)$(DOCDIR)" Documentation/index.rst
	for dir in $(MANUAL_DIRS); do \
		$(INSTALL_DATA) -t "$(DESTDIR)$(DOCDIR)/$$dir" Documentation/$$dir/* || exit; \
	done
	$(INSTALL_DATA) -t "$(DESTDIR)$(COMPLETIONDIR)" contrib/bash-completion/memnodectl
	$(if $(RULES),$(INSTALL_DATA) -t "$(DESTDIR)$(RULESDIR)" $(RULES))
	sed 's|@BINDIR@|$(BINDIR)|' contrib/systemd/$(UNIT).in | \
		$(INSTALL_DATA) /dev/stdin "$(DESTDIR)$(UNITDIR)/$(UNIT)"

# DOCDIR may be a directory that others use too.
uninstall-tool:
	rm -f "$(DESTDIR)$(BINDIR)/memnodectl" "$(DESTDIR)$(MANDIR)/man8/memnodectl.8" \
		"$(DESTDIR)$(COMPLETIONDIR)/memnodectl" "$(DESTDIR)$(UNITDIR)/$(UNIT)"
	@rm -f $(patsubst Documentation/%,"$(DESTDIR)$(DOCDIR)/%",$(MANUAL)) \
		$(patsubst contrib/prometheus/%,"$(DESTDIR)$(RULESDIR)/%",$(RULES))
	@for dir in $(MANUAL_DIRS:%="$(DESTDIR)$(DOCDIR)/%") "$(DESTDIR)$(DOCDIR)" \
		"$(DESTDIR)$(RULESDIR)" "$(DESTDIR)$(DATADIR)/memnode"; do \
		[ ! -d "$$dir" ] || rmdir --ignore-fail-on-non-empty "$$dir"; \
	done

# Kbuild compiles all of kmod/, so no file of an earlier install may stay.
install-dkms: uninstall-dkms
	$(INSTALL_DATA) -t "$(DESTDIR)$(DKMSDIR)" dkms.conf Kbuild VERSION
	$(INSTALL_DATA) -t "$(DESTDIR)$(DKMSDIR)/uapi" uapi/memnode.h
	@for file in $(MODULE_SOURCES); do \
		$(INSTALL_DATA) "$$file" "$(DESTDIR)$(DKMSDIR)/$$file" || exit; \
	done

uninstall-dkms:
	rm -rf "$(DESTDIR)$(DKMSDIR)"
