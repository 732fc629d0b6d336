#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""record.py BUILD KERNEL [PART...]: whether record keeps up, and stays small.

The guest has one CPU and a clock that counts instructions, so it is a machine of
a billion instructions a second, however busy the host is. The part "large" has
128 CPUs on 16 nodes, and the host's clock.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
SCRIPTS = HERE.parent.parent / "scripts"
TRACKERS = ["pages", "slab", "access"]


def output_of(*command):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout.strip()


def numbers(name):
    return [float(word) for word in (OUT / name).read_text().split()]


def report(capture, *flags):
    return json.loads(output_of(BUILD / "tool/memnodectl", "report", "-i", OUT / capture,
                                "--json", *flags))


def overflow(document, trackers=TRACKERS):
    return sum(row["count"] for tracker in trackers
               for row in document[tracker]["rows"] if row.get("overflow"))


def worst_interval(capture):
    """How far an interval is from a second, in percent. The last one is cut short."""
    whole = report(capture, "--top", "0")
    time, lengths = whole["time"], []
    for _ in range(whole["capture"]["intervals"] - 1):
        interval = report(capture, "--top", "0", "--time", f"{time + 1e-6:.9f}")
        lengths.append(interval["seconds"])
        time = interval["time"] + interval["seconds"]
    return max(100 * abs(length - 1) for length in lengths)


# Each yields what was measured, the figure and its target.
def idle():
    began, ran_before, ended, ran = numbers("idle.clocks")
    yield "% of a CPU on an idle guest", 100 * (ran - ran_before) / (ended - began), 5


def threads():
    yield "counts in overflow rows, of two busy loops", overflow(report("threads")), 0


def compiling():
    began, shown = numbers("first-frame")
    yield "counts in overflow rows, beside four compilers", overflow(report("compile")), 0
    yield "% that an interval is off, beside them", worst_interval("compile"), 10
    yield "seconds to the screen's first interval, beside them", shown - began, 2


def memory():
    few, many = numbers("memory.kib")
    yield "MiB after 2,000 processes", few / 1024, None
    yield "% more after 20,000", 100 * many / few - 100, 10


def living():
    document = json.loads((OUT / "living").read_text())
    named = len(document["pages"]["rows"])
    yield "counts in overflow rows, under start", overflow(document, ["pages", "slab"]), 0
    yield "of its 5,000 living processes without a row", max(5000 - named, 0), 0


def large():
    yield "% that an interval is off, on 128 CPUs", worst_interval("large"), 10


PARTS = {"idle": idle, "threads": threads, "compile": compiling, "memory": memory,
         "living": living, "large": large}


def run_guest(parts, *options):
    busybox = Path(output_of(SCRIPTS / "kernel.sh", KERNEL)) / "initramfs/busybox"
    subprocess.run([HERE.parent / "guest/run", "--kernel", KERNEL, *options,
                    "--timeout", "1800", "--out", OUT,
                    "--", HERE / "record.sh", BUILD, KERNEL, busybox, *parts],
                   check=True)


def measure(parts):
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir(parents=True)
    if on_one_cpu := [part for part in parts if part != "large"]:
        run_guest(on_one_cpu, "--icount", "--append", "maxcpus=1")
    if "large" in parts:
        run_guest(["large"], "--topology", "large")


def judge(what, figure, target):
    """Prints a line, and returns whether the target is met."""
    met = target is None or figure <= target
    print(f"{figure:10.1f} {'-' if target is None else target:>6}  {what}"
          + ("" if met else "  MISSED"))
    return met


def main(parts):
    for part in set(parts).difference(PARTS):
        sys.exit(f"unknown part '{part}'; choose from {' '.join(PARTS)}")
    measure(parts)
    print(f"\nrecord on Linux {KERNEL}\n\n    figure target")
    return not all([judge(*line) for part in parts for line in PARTS[part]()])


if len(sys.argv) < 3:
    sys.exit(__doc__)
BUILD, KERNEL = Path(sys.argv[1]).resolve(), sys.argv[2]
OUT = BUILD / "bench/record"
sys.exit(main(sys.argv[3:] or list(PARTS)))
