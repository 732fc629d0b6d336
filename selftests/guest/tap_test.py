#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Checks the TAP counter: a failure that it missed would pass unseen."""

import sys

import tap


def kselftest(body, verdict="ok", directive=""):
    """Wraps one program's output, with | for newlines, as the runner does."""
    lines = "".join(f"# {line}|" for line in body.split("|") if line)
    return (f"TAP version 13|1..1|# selftests: memnode: a_test|{lines}"
            f"{verdict} 1 selftests: memnode: a_test {directive}")


# name, output, exit status, and the expected passes, failures and skips
FIXTURES = [
    ("flat", "1..2|ok 1 a|not ok 2 b", 1, (1, 1, 0)),
    ("plan last", "ok 1 a|ok 2 b|1..2", 0, (2, 0, 0)),
    ("two programs", "1..1|ok 1 a|1..2|ok 1 b|ok 2 c", 0, (3, 0, 0)),
    ("two programs, plans last", "ok 1 a|1..1|ok 1 b|1..1", 0, (2, 0, 0)),
    ("first program cut short", "1..2|ok 1 a|1..1|ok 1 b", 0, (2, 1, 0)),
    ("no plan", "ok 1 a", 0, (1, 1, 0)),
    ("too many cases", "1..1|ok 1 a|ok 2 b", 0, (2, 1, 0)),
    ("no output", "", 0, (0, 1, 0)),
    ("bad status alone", "1..1|ok 1 a", 125, (1, 1, 0)),
    ("bail out", "1..1|ok 1 a|Bail out! no memory", 0, (1, 1, 0)),
    ("diagnostics", "1..1|# ok so far|#   OK  a|okay|ok 1 a", 0, (1, 0, 0)),
    ("indented", "1..1|  1..2|  ok 1 a|  ok 2 b|ok 1 both", 0, (2, 0, 0)),
    ("nested", kselftest("1..2|ok 1 a|ok 2 b"), 0, (2, 0, 0)),
    ("nested twice", kselftest("1..1|# 1..2|# ok 1 a|# ok 2 b|ok 1 both"),
     0, (2, 0, 0)),
    ("a failure counts once",
     kselftest("1..2|ok 1 a|not ok 2 b", "not ok", "# exit=1"), 1, (1, 1, 0)),
    ("a failure under a pass", kselftest("1..1|not ok 1 a"), 0, (0, 1, 0)),
    ("crash midway",
     kselftest("1..3|ok 1 a", "not ok", "# exit=139"), 0, (1, 1, 0)),
    ("timeout after the last case",
     kselftest("1..1|ok 1 a", "not ok", "# TIMEOUT 9 seconds"), 0, (1, 1, 0)),
    ("early exit", kselftest("1..2|ok 1 a"), 0, (1, 1, 0)),
    ("silent program", kselftest(""), 0, (0, 1, 0)),
    ("guest died", "1..2|# 1..2|# ok 1 a", 125, (1, 1, 0)),
    ("allowed skips",
     kselftest("1..2|ok 1 a # SKIP needs two nodes|ok 2 # SKIP needs two nodes"),
     0, (0, 0, 2)),
    ("other skip", kselftest("1..1|ok 1 a # SKIP no jq"), 0, (0, 1, 0)),
    ("name is no reason", "1..1|ok 1 needs two nodes # SKIP", 0, (0, 1, 0)),
    ("whole program skips",
     kselftest("1..0 # SKIP needs two nodes", "ok", "# SKIP"), 0, (0, 0, 1)),
    ("skip without a reason", kselftest("", "ok", "# SKIP"), 0, (0, 1, 0)),
]


def main():
    failed = False
    print(f"TAP version 13\n1..{len(FIXTURES)}")
    for number, (name, text, status, expected) in enumerate(FIXTURES, 1):
        tally = tap.count(text.replace("|", "\n"), status, "needs two nodes")
        if (tally.passed, len(tally.failures), tally.skipped) == expected:
            print(f"ok {number} {name}")
        else:
            print(f"# counted {tally}, expected {expected}")
            print(f"not ok {number} {name}")
            failed = True
    return failed


sys.exit(main())
