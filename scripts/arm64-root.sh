#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# arm64-root.sh: fetches Debian for arm64 unless it is cached, and prints its
# root. That is both the cross-compiler's sysroot and the guest's /usr.

# shellcheck source=scripts/archive.sh
. "$(dirname "$0")/archive.sh"

packages()
{
	table scripts/packages.txt | sed -En 's/^(tool|arm64-root)\s//p' | xargs -n 1 |
		grep -Evx 'make|gcc|pkg-config'
}

# The linker would follow these out of the root.
make_links_relative()
{
	local link

	find "$1/usr/lib" -type l -lname '/*' | while read -r link; do
		ln -sfnr "$1$(readlink "$link")" "$link"
	done
}

fetch()
{
	local dir=$1 wanted

	note "fetching Debian for arm64 into $root"
	mapfile -t wanted < <(packages)
	archive_open "$(host_suite)" plain "$dir" arm64
	archive get -qq --download-only install '?essential' "${wanted[@]}"
	archive_unpack "$dir"
	archive_close
	make_links_relative "$dir"
	ln -sf mawk "$dir/usr/bin/awk"
	cat >"$dir/pkg-config" <<-END
		#!/bin/sh
		export PKG_CONFIG_SYSROOT_DIR='$root'
		export PKG_CONFIG_LIBDIR='$root/usr/lib/aarch64-linux-gnu/pkgconfig:$root/usr/share/pkgconfig'
		exec pkg-config "\$@"
	END
	chmod 755 "$dir/pkg-config"
}

root=$cache/root/arm64
cached "$root" fetch
echo "$root"
