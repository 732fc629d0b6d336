#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The same incidents have the same causes if "memnodectl start" came before them.

MEMNODE_STARTED=1 exec "$(dirname "$0")/diagnose_test.sh" "$@"
