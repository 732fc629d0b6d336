#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# overlay.sh KERNEL COMMAND...: in a guest, runs COMMAND on a root that can be
# written to, and in which KERNEL seems installed with its headers. All that
# has been written is in /run/written.

set -eu

readonly root=/run/overlay/root

mount_root()
{
	local dir

	mkdir -p /run/overlay/{root,upper,work}
	modprobe overlay
	mount -t overlay overlay $root \
		-o lowerdir=/,upperdir=/run/overlay/upper,workdir=/run/overlay/work
	for dir in dev proc sys; do
		mount --rbind /$dir $root/$dir
	done
	mount -t tmpfs -o mode=755 tmpfs $root/run
	mkdir $root/run/written
	mount --bind /run/overlay/upper $root/run/written
}

# Without its own modules, which would take depmod minutes to read.
install_kernel()
{
	local release modules

	release=$(uname -r)
	modules=$root/lib/modules/$release
	rm -rf ${root:?}/lib/modules ${root:?}/boot/* $root/var/lib/dkms
	mkdir -p "$modules"
	ln -s "$1/build" "$modules/build"
	ln -s "$1/vmlinuz" "$root/boot/vmlinuz-$release"
	cp "$1/root/lib/modules/$release"/modules.{order,builtin,builtin.modinfo} "$modules"
	depmod -b $root
}

[[ -d /run/guest ]] || { echo "overlay.sh: this runs in a guest only" >&2; exit 1; }
mount_root
install_kernel "$1"
# A container's image may tell dpkg to drop manuals; indexing them is slow.
rm -f $root/etc/dpkg/dpkg.cfg.d/* $root/var/lib/man-db/auto-update

# Not chroot, whose root is no place to make mount namespaces from.
# shellcheck disable=SC2016 # the inner shell expands it
PATH=/usr/local/bin:/usr/sbin:/usr/bin exec unshare --mount sh -ec \
	'cd "$0"; pivot_root . mnt; cd /; exec "$@"' $root "${@:2}"
