#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""timer_cost.py BUILD KERNEL: instructions for each sample of the timer.

The guest has one CPU, as idle ones would add cheap samples. So the figure
holds the interrupt, perf, the module and memnodectl's reading of the rows. With
every key each sample is a row, so that runs with memnodectl stopped too.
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
EVERY_KEY = ["--by", "symbol,line,mapping,site,process,thread,cgroup,op,size"]
STOP_TOOL = ["sh", "-c", 'kill -STOP $PPID; "$@"; kill -CONT $PPID', "sh"]
# The end of memnodectl's command line, and the target.
CASES = {
    "default": (["--"], TARGET),
    "every-key": ([*EVERY_KEY, "--", *STOP_TOOL], TARGET),
    "with-tool": ([*EVERY_KEY, "--"], None),
}
# A sample that finds no access stops early, and would flatter the figure.
LEAST_SHARE_OF_ACCESSES = 0.8


def guest_script():
    def line(*words):
        return shlex.join(map(str, words))

    yield line("cp", BUILD / "bench/stride", BUILD / "tool/memnodectl", "/tmp")
    yield line("insmod", BUILD / KERNEL / "memnode.ko", "access_rows=4096")
    # The first use of a library's page reads it from the host, which is no cost of sampling.
    yield line("/tmp/memnodectl", "stat", "--access=timer", "-o", "/dev/null", "--",
               *WORKLOAD[:2], "10000000") + " >/dev/null"
    yield line(*WORKLOAD) + " >" + line(OUT / "alone")
    for name, (arguments, _) in CASES.items():
        yield line("/tmp/memnodectl", "stat", "--access=timer", "--json", "-o",
                   OUT / f"{name}.json", *arguments, *WORKLOAD) + " >" + line(OUT / name)


def measure():
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir(parents=True)
    subprocess.run([HERE.parent / "guest/run", "--kernel", KERNEL, "--icount",
                    "--append", "maxcpus=1 numa_balancing=disable",
                    "--timeout", "900", "--out", OUT,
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
    target = CASES[name][1]
    if target and cost > target:
        misses.append("too costly")
    if (access["frequency"] != FREQUENCY or access["missed"]["throttled"] or
            not LEAST_SHARE_OF_ACCESSES * interrupts <= accesses <= interrupts + 1):
        misses.append("wrong number of samples")
    print(f"{name:10} {interrupts:10.0f} {accesses:8} {cost:8.0f} {target or '-':>8} ",
          "MISSED: " + "; ".join(misses) if misses else "met" if target else "-")
    return not misses


if len(sys.argv) != 3:
    sys.exit(__doc__)
BUILD, KERNEL = Path(sys.argv[1]).resolve(), sys.argv[2]
OUT = BUILD / "bench/timer"
measure()
print(f"\nInstructions for each timer sample on Linux {KERNEL}, at {FREQUENCY} Hz\n")
print("keys       interrupts accesses     cost   target  verdict")
sys.exit(not all([judge(name) for name in CASES]))
