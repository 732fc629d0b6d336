# SPDX-License-Identifier: GPL-2.0
"""Counts the cases in TAP output, nested as kselftest or as KTAP nests it."""

import re
from dataclasses import dataclass, field

LINE = re.compile(r"((?:# ?| )*)(.*)")
PLAN = re.compile(r"1\.\.(\d+)\s*(?:#\s*(?:SKIP\S*)?\s*(.*))?$", re.I)
RESULT = re.compile(r"(not )?ok (\d+)\b(?: - )?(.*)")
SKIP = re.compile(r"#\s*SKIP\S*\s*(.*)", re.I)
VERSION = re.compile(r"K?TAP version \d+$")


@dataclass
class Failure:
    what: str
    diagnostics: list  # the lines before it


@dataclass
class Tally:
    passed: int = 0
    skipped: int = 0
    failures: list = field(default_factory=list)

    def add(self, other):
        self.passed += other.passed
        self.skipped += other.skipped
        self.failures += other.failures

    def __str__(self):
        return (f"{self.passed} passed, {len(self.failures)} failed, "
                f"{self.skipped} skipped")


@dataclass
class Stream:
    """A plan and its results, at one depth."""
    failures_before: int
    planned: int = None
    seen: int = 0


class Counter:
    def __init__(self, allowed_skip):
        self.allowed_skip = allowed_skip
        self.tally = Tally()
        self.streams = {}
        self.diagnostics = []

    def fail(self, what):
        self.tally.failures.append(Failure(what, self.diagnostics[-60:]))
        self.diagnostics = []

    def skip(self, line, reason):
        if self.allowed_skip and re.search(self.allowed_skip, reason):
            self.tally.skipped += 1
        else:
            self.fail(f"unexpected skip: {line}")

    def stream(self, depth):
        return self.streams.setdefault(depth, Stream(len(self.tally.failures)))

    def close(self, depth, where):
        """Ends the streams at depth and below; returns the outermost."""
        stream = None
        for key in sorted(self.streams, reverse=True):
            if key < depth:
                break
            stream = self.streams.pop(key)
            if stream.planned is None:
                self.fail(f"no plan: {where}")
            elif stream.planned != stream.seen:
                self.fail(f"ran {stream.seen} of {stream.planned} cases: {where}")
                # The streams around it broke off for the same reason.
                self.streams = {k: v for k, v in self.streams.items() if k < depth}
                break
        return stream

    def plan(self, depth, line, count, reason):
        if self.stream(depth).planned is not None:
            self.close(depth, f"before {line}")
        self.stream(depth).planned = count
        if count == 0:
            self.skip(line, reason or "")

    def result(self, depth, line, failed, number, name):
        inner = self.close(depth + 1, name.strip())
        if number == 1 and self.stream(depth).seen:
            self.close(depth, f"before {line}")
        self.stream(depth).seen += 1
        skip = SKIP.search(name)
        if inner:
            # Its cases are counted; add only a failure that they do not explain.
            if failed and len(self.tally.failures) == inner.failures_before:
                self.fail(line)
        elif failed:
            self.fail(line)
        elif skip:
            self.skip(line, skip[1])
        elif name.startswith(" selftests: "):
            self.fail(f"no cases: {line}")
        else:
            self.tally.passed += 1
        self.diagnostics = []

    def feed(self, line):
        prefix, text = LINE.match(line).groups()
        depth = len(prefix)
        if VERSION.match(text):
            self.close(depth, f"before {line}")
            self.stream(depth)
        elif match := PLAN.match(text):
            self.plan(depth, line, int(match[1]), match[2])
        elif match := RESULT.match(text):
            self.result(depth, line, bool(match[1]), int(match[2]), match[3])
        elif text.startswith("Bail out!"):
            self.fail(line)
        else:
            self.diagnostics.append(line)


def count(text, status=0, allowed_skip=None):
    """Tallies the output of a command that ended with that exit status."""
    counter = Counter(allowed_skip)
    for line in text.splitlines():
        counter.feed(line)
    counter.close(0, "at the end of the output")
    tally = counter.tally
    if not tally.failures:
        if status:
            counter.fail(f"exit status {status}")
        elif not tally.passed and not tally.skipped:
            counter.fail("no cases")
    return tally
