# SPDX-License-Identifier: GPL-2.0
# The module's lock-free tables under ThreadSanitizer, since a guest's CPUs
# take turns. lockfree/kernel.h stands in for each kernel header they include.

LOCKFREE_HEADERS := $(patsubst %,$(O)/lockfree/linux/%.h,atomic bitops hash math64 string)

$(LOCKFREE_HEADERS):
	@mkdir -p $(@D)
	touch $@

$(O)/lockfree_%: lockfree/%.c $(TOP_DIR)/kmod/lib/%.c $(TOP_DIR)/kmod/lib/%.h \
		 $(wildcard lockfree/*.h) $(LOCKFREE_HEADERS)
	$(COMPILE) -fsanitize=thread $(HARNESS_CPPFLAGS) -I$(O)/lockfree -I$(TOP_DIR)/kmod \
		-include lockfree/kernel.h $(LDFLAGS) -o $@ $(filter %.c,$^) -pthread

UNIT_TESTS += $(O)/lockfree_table $(O)/lockfree_objects
