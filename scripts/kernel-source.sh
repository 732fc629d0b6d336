#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# kernel-source.sh KERNEL [whole]: fetches the parts of the kernel's source tree
# that tests and lint use, unless they are cached, and prints the tree, for KSRC.

# shellcheck source=scripts/archive.sh
. "$(dirname "$0")/archive.sh"

wanted=(
	LICENSES
	scripts/{checkpatch.pl,const_structs.checkpatch,spelling.txt}
	tools/include
	'tools/testing/selftests/kselftest*'
	tools/testing/selftests/{lib.mk,run_kselftest.sh}
	'tools/*/ynl'
	'Documentation/netlink'
)

fetch()
{
	local dir=$1 name=linux-source-$series paths=("${wanted[@]}")

	# The netlink specs and their tools came with Linux 6.3.
	[[ $series != 6.1 ]] || paths=("${wanted[@]::${#wanted[@]}-2}")
	[[ ! $whole ]] || paths=('*')
	note "fetching $name into $home"
	archive_open "$suite" backports "$dir"
	archive_download "$name"
	archive_unpack "$apt_state/root"
	xz -dc -T0 "$apt_state/root/usr/src/$name.tar.xz" |
		tar -x -C "$dir" --strip-components=1 --no-same-owner \
			--wildcards "${paths[@]/#/$name/}"
	archive_close
}

[[ $# == 1 || ${2-} == whole ]] || die "usage: kernel-source.sh KERNEL [whole]"
series=$(series_of "$1")
whole=${2-}
suite=$(suite_of "$series")
home=$cache/source/$series${whole:+-whole}
cached "$home" fetch
echo "$home"
