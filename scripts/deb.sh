#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Builds the Debian packages into BUILD/deb. dpkg-buildpackage cleans its tree
# and writes beside it, so it gets a copy.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

readonly SOURCES=(COPYING Documentation Kbuild Makefile VERSION contrib debian
		  dkms.conf kmod scripts tool uapi)

"$top/scripts/packages.sh" tool deb
out=$build/deb
rm -rf "$out"
mkdir -p "$out/memnode"
cd "$top"
cp -r "${SOURCES[@]}" "$out/memnode"

cd "$out/memnode"
note "building; the log is $out/build.log"
env -u MAKEFLAGS -u MAKELEVEL -u BUILD \
	dpkg-buildpackage --build=binary --no-sign >../build.log 2>&1 || {
	tail -n 20 ../build.log >&2
	die "dpkg-buildpackage failed"
}
rm -rf "$out/memnode"
ls "$out"/*.deb
