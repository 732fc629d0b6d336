#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# x86_vmlinux.sh SERIES: prints the ELF file inside a guest kernel's image.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../scripts/lib.sh"

# field OFFSET BYTES: a number of the boot protocol's header.
field()
{
	od -An -j "$(($1))" -N "$2" -t "u$2" "$image"
}

[[ $# == 1 ]] || die "usage: x86_vmlinux.sh SERIES"
image=$("$top/scripts/kernel.sh" "$1")/vmlinuz
start=$((($(field 0x1f1 1) + 1) * 512 + $(field 0x248 4)))
# The payload's last four bytes are its unpacked size. zstd also unpacks xz.
dd if="$image" bs=1M iflag=skip_bytes,count_bytes skip="$start" \
	count="$(($(field 0x24c 4) - 4))" status=none | zstd -dc
