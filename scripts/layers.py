#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""layers.py DIR [OBJECTS]: lists the includes and symbols that point up.

DIR/layers names the layers, lowest first, one to a line. A layer is a list of
folders or files, and a file belongs to the longest entry that matches it.
OBJECTS has an object for each C file of DIR that was built, at the same path.
Without it, only the includes are checked.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)


def read_layers(top):
    """Returns the height of each entry."""
    lines = (top / "layers").read_text().splitlines()
    return {Path(entry): height for height, line in enumerate(lines)
            for entry in line.partition("#")[0].split()}


def height_of(file, layers):
    for entry in (file, *file.parents):
        if entry in layers:
            return layers[entry]
    sys.exit(f"{file} is in no layer; add it to the file 'layers'")


def includes(top, files):
    """Yields (user, what it names, provider), as does symbols()."""
    for file in sorted(files):
        for name in INCLUDE.findall((top / file).read_text()):
            for folder in (file.parent, Path()):
                header = Path(os.path.normpath(folder / name))
                if header in files:
                    yield file, f'#include "{name}"', header
                    break


def symbols(objects, files):
    sources = {str(objects / file.with_suffix(".o")): file
               for file in sorted(files) if file.suffix == ".c"}
    built = [name for name in sources if os.path.exists(name)]
    if not built:
        sys.exit(f"{objects} has no objects; build them first")
    listing = subprocess.run(["nm", "--portability", "--print-file-name", "--extern-only",
                              *built], check=True, stdout=subprocess.PIPE, text=True)
    providers, uses = {}, []
    for line in listing.stdout.splitlines():
        name, _, rest = line.rpartition(": ")
        symbol, kind = rest.split()[:2]
        if kind in "Uvw":
            uses.append((sources[name], symbol))
        else:
            providers[symbol] = sources[name]
    for file, symbol in uses:
        if symbol in providers:
            yield file, symbol, providers[symbol]


def main(top, objects=None):
    layers = read_layers(top)
    files = {file.relative_to(top) for file in top.rglob("*.[ch]")}
    heights = {file: height_of(file, layers) for file in files}
    edges = [*includes(top, files), *(symbols(objects, files) if objects else ())]
    upward = [edge for edge in edges if heights[edge[0]] < heights[edge[2]]]
    for user, what, provider in upward:
        print(f"{top / user}: {what} points up, to {top / provider}")
    return bool(upward)


if len(sys.argv) not in (2, 3):
    sys.exit(__doc__)
sys.exit(main(*map(Path, sys.argv[1:])))
