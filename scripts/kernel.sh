#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# kernel.sh KERNEL: fetches Debian's kernel unless it is cached, and prints a
# directory that holds:
#
#	release		what uname -r will print
#	vmlinuz		the image
#	build		the headers, for KDIR
#	root		the packages' files, for modprobe -d
#	initramfs	busybox, and the modules that mount the guest's root

# shellcheck source=scripts/archive.sh
. "$(dirname "$0")/archive.sh"

# The newest release with both headers and an image. Newer kernels split the
# image into linux-binary and linux-modules.
newest_release()
{
	local release="${series/./\\.}\\.[0-9]+(-[0-9]+|\\+deb[0-9.+]+)?-$flavour"

	archive cache search --names-only '^linux-' | cut -d' ' -f1 |
		sed -En "s/^linux-(headers|image)-($release)\$/\\2/p" |
		sort -V | uniq -d | tail -n 1
}

# Prints the packages among the dependencies of $1 that match $2.
parts_of()
{
	archive cache depends --important "$1" |
		awk -v want="^linux-($2)" '$2 ~ want { print $2 }'
}

download()
{
	local image=linux-image-$1 headers=linux-headers-$1 parts

	mapfile -t parts < <(parts_of "$headers" 'headers|kbuild|base-'
			     parts_of "$image" 'binary|modules')
	# Installing busybox on the host would rebuild the host's initramfs.
	archive_download "$image" "$headers" "${parts[@]}" busybox-static
}

# kbuild's programs have to run on the host.
replace_kbuild()
{
	local kbuild

	kbuild=$(parts_of "linux-headers-$2" kbuild)
	archive_close
	archive_open "$suite" backports "$1"
	archive_download "$kbuild"
	archive_unpack "$1/root"
}

# The headers name each other by their installed paths.
relocate_headers()
{
	sed -i "s|/usr/src/|$home/root/usr/src/|g" "$1/Makefile"
}

fill_initramfs()
{
	local dir=$1 release=$2 verb file name

	mkdir -p "$dir/initramfs/modules"
	cp "$dir/root/bin/busybox" "$dir/initramfs/"
	modprobe -C /dev/null -d "$dir/root" -S "$release" -a --show-depends \
		virtio_pci virtio_console 9pnet_virtio 9p | awk '!seen[$0]++' |
	while read -r verb file _; do
		[[ $verb == insmod ]] || continue
		name=$(basename "$file" .xz)
		xz -dcf "$file" >"$dir/initramfs/modules/$name"
		echo "$name"
	done >"$dir/initramfs/modules/order"
}

fetch()
{
	local dir=$1 release image

	archive_open "$suite" backports "$dir" "$architecture"
	release=$(newest_release)
	[[ $release ]] || die "Debian $suite has no Linux $series for $flavour"
	note "fetching Linux $release into $home"
	download "$release"
	archive_unpack "$dir/root"
	[[ $architecture == amd64 ]] || replace_kbuild "$dir" "$release"
	archive_close

	echo "$release" >"$dir/release"
	image=$(cd "$dir" && find root -type f -name 'vmlinuz*' -print -quit)
	ln -s "$image" "$dir/vmlinuz"
	ln -s "root/usr/src/linux-headers-$release" "$dir/build"
	relocate_headers "$dir/build"
	depmod -b "$dir/root" "$release"
	fill_initramfs "$dir" "$release"
}

[[ $# == 1 ]] || die "usage: kernel.sh KERNEL"
series=$(series_of "$1")
suite=$(suite_of "$1")
flavour=$(flavour_of "$1")
architecture=$(architecture_of "$1")
[[ $flavour != debug ]] || exec "$top/scripts/debug-kernel.sh" "$series"
home=$cache/kernel/$1
cached "$home" fetch
echo "$home"
