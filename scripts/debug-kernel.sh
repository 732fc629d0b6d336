#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# debug-kernel.sh SERIES: builds the debug kernel unless it is cached, and prints
# a directory like that of kernel.sh. A change of its options builds it anew.

# shellcheck source=scripts/archive.sh
. "$(dirname "$0")/archive.sh"

# The last value that is given for each.
options()
{
	{ table selftests/config; table scripts/debug.config; } | tac | sort -t= -k1,1 -su
}

# Kconfig silently drops an option whose dependencies are not met.
check_options()
{
	local option

	for option in $(options); do
		case $option in
		*=n) ! grep -q "^${option%n}" "$1" ;;
		*) grep -qxF "$option" "$1" ;;
		esac || die "Linux $series did not accept $option; see $1"
	done
}

build_kernel()
{
	local dir=$1 source make

	"$top/scripts/packages.sh" debug
	source=$("$top/scripts/kernel-source.sh" "$series" whole)
	make=(submake -C "$source" O="$dir/build" LLVM=1)
	note "building the debug kernel in $home"
	"${make[@]}" tinyconfig >/dev/null
	options >>"$dir/build/.config"
	"${make[@]}" olddefconfig 2>/dev/null
	check_options "$dir/build/.config"
	"${make[@]}" KCFLAGS=-Wno-frame-larger-than bzImage modules
	find "$dir/build" \( -name '*.o' -o -name '.tmp_vmlinux*' \) -delete
}

fill()
{
	local dir=$1 release

	build_kernel "$dir"
	release=$(<"$dir/build/include/config/kernel.release")
	echo "$release" >"$dir/release"
	ln -s build/arch/x86/boot/bzImage "$dir/vmlinuz"

	archive_open "$(suite_of "$series")" plain "$dir"
	archive_download busybox-static
	archive_unpack "$dir/root"
	archive_close

	# All is built in, and modprobe has to know that.
	mkdir -p "$dir/root/lib/modules/$release" "$dir/initramfs/modules"
	cp "$dir"/build/modules.{builtin*,order} "$dir/root/lib/modules/$release/"
	depmod -b "$dir/root" "$release"
	cp "$dir/root/bin/busybox" "$dir/initramfs/"
	touch "$dir/initramfs/modules/order"
}

[[ $# == 1 ]] || die "usage: debug-kernel.sh SERIES"
series=$1
home=$cache/kernel/$series-debug-$(options | sha256sum | cut -c1-8)
cached "$home" fill
echo "$home"
