#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# check.sh SERIES...: installs the kselftests for each kernel as a kernel's CI
# would, then runs them and the unit tests.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

install_kselftests()
{
	local kernel source

	kernel=$("$top/scripts/kernel.sh" "$1")
	source=$("$top/scripts/kernel-source.sh" "$1")
	note "building for Linux $(<"$kernel/release")"
	submake -C "$top/selftests" install KDIR="$kernel/build" KSRC="$source" \
		INSTALL_PATH="$build/$1/kselftest" OUTPUT="$build/$1/selftests" \
		MODULE_OUTPUT="$build/$1" TOOL_OUTPUT="$build/tool" \
		KBUILD_WRAPPER="$top/scripts/toolchain.sh $1" KBUILD_OPTIONS=W=1
}

[[ $# != 0 ]] || die "usage: check.sh SERIES..."
"$top/scripts/packages.sh" module guest tool tests
"$top/scripts/fetch.sh" "$@"
for series; do
	install_kselftests "$series"
done
rm -rf "$build/check"
note "testing; the logs are in $build/check"
exec "$top/selftests/guest/check.py" "$build" "$@"
