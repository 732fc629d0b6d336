#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""timer_cost.py BUILD KERNEL: instructions for each sample of the timer.

The guest has one CPU, as idle ones would add cheap samples. So the figure
holds the interrupt, perf, the module and memnodectl's reading of the rows.
"""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
FREQUENCY = 997
TARGET = 10_000
WORKLOAD = ["/tmp/stride", "2", "100000000"]
OPTIONS = {
    "default": [],
    "every-key": ["--by", "symbol,line,mapping,site,process,thread,cgroup,op,size"],
}
# A sample that finds no access stops early, and would flatter the figure.
LEAST_SHARE_OF_ACCESSES = 0.8


def guest_script():
    def line(*words):
        return shlex.join(map(str, words))

    yield line("cp", BUILD / "bench/stride", BUILD / "tool/memnodectl", "/tmp")
    yield line("insmod", BUILD / KERNEL / "memnode.ko")
    yield line(*WORKLOAD) + " >" + line(OUT / "alone")
    for name, options in OPTIONS.items():
        yield line("/tmp/memnodectl", "stat", "--access=timer", *options, "--json",
                   "-o", OUT / f"{name}.json", "--", *WORKLOAD) + " >" + line(OUT / name)


def measure():
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir(parents=True)
    subprocess.run([HERE.parent / "guest/run", "--kernel", KERNEL, "--icount",
                    "--append", "maxcpus=1", "--timeout", "900", "--out", OUT,
                    "--", "sh", "-ec", "\n".join(guest_script())], check=True)


def instructions(name):
    return int((OUT / name).read_text().split()[0])


def judge(name):
    """Prints a line, and returns whether the target is met."""
    access = json.loads((OUT / f"{name}.json").read_text())["access"]
    interrupts = instructions(name) * FREQUENCY / 1e9
    cost = (instructions(name) - instructions("alone")) / interrupts
    accesses = sum(row["count"] for row in access["rows"]
                   if str(row["symbol"]).startswith("read_strided"))
    misses = []
    if cost > TARGET:
        misses.append("too costly")
    if (access["frequency"] != FREQUENCY or access["missed"]["throttled"] or
            not LEAST_SHARE_OF_ACCESSES * interrupts <= accesses <= interrupts + 1):
        misses.append("wrong number of samples")
    print(f"{name:10} {interrupts:10.0f} {accesses:8} {cost:8.0f} {TARGET:8} ",
          "MISSED: " + "; ".join(misses) if misses else "met")
    return not misses


if len(sys.argv) != 3:
    sys.exit(__doc__)
BUILD, KERNEL = Path(sys.argv[1]).resolve(), sys.argv[2]
OUT = BUILD / "bench/timer"
measure()
print(f"\nInstructions for each timer sample on Linux {KERNEL}, at {FREQUENCY} Hz\n")
print("keys       interrupts accesses     cost   target  verdict")
sys.exit(not all([judge(name) for name in OPTIONS]))
