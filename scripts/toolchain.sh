#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# toolchain.sh KERNEL COMMAND...: runs COMMAND with the compiler and C library
# that the kernel's headers need. Where those are another Debian release's,
# that release's /usr replaces the host's in a private mount namespace, so
# every other path keeps its meaning.

# shellcheck source=scripts/archive.sh
. "$(dirname "$0")/archive.sh"

fetch()
{
	local dir=$1

	note "fetching Debian $suite's compiler into $root"
	archive_open "$suite" plain "$dir"
	archive get -qq --download-only install \
		'?essential' gcc libc6-dev make mawk pahole kmod libelf-dev
	archive_unpack "$dir"
	archive_close
	# No maintainer script ran to make these.
	ln -sf mawk "$dir/usr/bin/awk"
	ln -sf gcc "$dir/usr/bin/cc"
	mkdir -p "$dir"/usr/{src,local}
}

[[ $# -ge 2 ]] || die "usage: toolchain.sh KERNEL COMMAND..."
suite=$(suite_of "$1")
case $(flavour_of "$1") in
debug) exec env LLVM=1 "${@:2}" ;;
arm64*) exec env ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu- "${@:2}" ;;
esac
shift
[[ $suite != "$(host_suite)" ]] || exec "$@"

root=$cache/toolchain/$suite
cached "$root" fetch
unshare=(unshare --mount)
[[ $EUID == 0 ]] || unshare+=(--map-root-user)
# A checkout may be under /usr/src or /usr/local.
# shellcheck disable=SC2016 # the inner shell expands it
exec "${unshare[@]}" sh -ec '
	mount --rbind /usr/src "$0/usr/src"
	mount --rbind /usr/local "$0/usr/local"
	mount --rbind "$0/usr" /usr
	exec /usr/bin/env PATH=/usr/bin:/usr/sbin LC_ALL=C "$@"' "$root" "$@"
