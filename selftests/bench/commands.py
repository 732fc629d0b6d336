#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""commands.py BUILD KERNEL [NAME...]: what the default commands add to ordinary loads.

The guest has one CPU and a clock that counts instructions, so the scheduler's
statistics give the instructions of all tasks: the load, memnodectl and the
module's worker. NAME picks some of the commands or loads.
"""

import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
SCRIPTS = HERE.parent.parent / "scripts"
LOADS = ["redis", "hackbench", "files", "execs"]
# The most that each may add to each of LOADS, in percent. commands.sh runs them.
TARGETS = {
    "floor": [None] * 4,
    "start": [4, 7, 5, 10],
    "export": [4, 7, 5, 10],
    "watch": [15] * 4,
    "record": [35] * 4,
    "screen": [35] * 4,
}


def output_of(*command):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout.strip()


def measure(commands, loads):
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir(parents=True)
    busybox = Path(output_of(SCRIPTS / "kernel.sh", KERNEL)) / "initramfs/busybox"
    subprocess.run([HERE.parent / "guest/run", "--kernel", KERNEL, "--icount",
                    "--append", "maxcpus=1", "--timeout", "3600", "--out", OUT,
                    "--", HERE / "commands.sh", BUILD, KERNEL, output_of(SCRIPTS / "servers.sh"),
                    busybox, " ".join(loads), *commands], check=True)


def instructions(command, load):
    return int((OUT / f"{command}.{load}").read_text())


def judge(command, loads):
    """Prints a line, and returns whether its targets are met."""
    cells, missed = [], []
    for load in loads:
        added = 100 * instructions(command, load) / instructions("alone", load) - 100
        target = TARGETS[command][LOADS.index(load)]
        cells.append(f"{added:+.1f}%" + (f" ({target})" if target else ""))
        if target and added > target:
            missed.append(load)
    print(f"{command:8}", *(f"{cell:>14}" for cell in cells),
          " MISSED: " + ", ".join(missed) if missed else " met" if target else "")
    return not missed


def main(names):
    for name in set(names).difference(LOADS, TARGETS):
        sys.exit(f"unknown name '{name}'; choose from {' '.join([*TARGETS, *LOADS])}")
    commands = [command for command in TARGETS if command in names] or list(TARGETS)
    loads = [load for load in LOADS if load in names] or LOADS
    measure(commands, loads)
    print(f"\nInstructions that each command adds on Linux {KERNEL}, and its target\n")
    print(" " * 8, *(f"{load:>14}" for load in loads))
    print("alone   ", *(f"{instructions('alone', load) // 10**6:>6} million" for load in loads))
    return not all([judge(command, loads) for command in commands])


if len(sys.argv) < 3:
    sys.exit(__doc__)
BUILD, KERNEL = Path(sys.argv[1]).resolve(), sys.argv[2]
OUT = BUILD / "bench/commands"
sys.exit(main(sys.argv[3:]))
