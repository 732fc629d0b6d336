#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# sqlite.sh: builds the SQLite shell from Debian's source with -O2 -g, unless it
# is cached, and prints the program's path.

# shellcheck source=scripts/archive.sh
. "$(dirname "$0")/archive.sh"

fetch()
{
	local dir=$1 source

	note "building SQLite in $home"
	archive_open "$(host_suite)" plain "$dir"
	sed -i 's/^deb /deb-src /' "$apt_state/sources.list"
	archive get -qq update
	source=$apt_state/source
	mkdir "$source"
	(
		cd "$source"
		archive get -qq source --download-only sqlite3
		tar -xf sqlite3_*.orig.tar.* --strip-components=1 --no-same-owner
		./configure --quiet --disable-tcl
		submake sqlite3.c shell.c >/dev/null
		gcc -O2 -g -w -o "$dir/sqlite3" shell.c sqlite3.c -lm
	)
	archive_close
}

home=$cache/sqlite
cached "$home" fetch
echo "$home/sqlite3"
