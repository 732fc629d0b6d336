#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# servers.sh: unpacks Debian's Redis and PostgreSQL with their libraries, unless
# they are cached, and prints their root. Installing them would start them.

# shellcheck source=scripts/archive.sh
. "$(dirname "$0")/archive.sh"

# The C library must match the host's loader. The others are large, and serve
# only the packages' scripts and PostgreSQL's JIT.
readonly NOT_NEEDED='^lib(c6|c-|llvm|z3|perl|json-perl)'

fetch()
{
	local packages

	note "fetching Redis and PostgreSQL into $home"
	archive_open "$(host_suite)" plain "$1"
	mapfile -t packages < <(archive get --simulate install redis-server postgresql |
		awk '$1 == "Inst" && $2 ~ /^(lib|redis|postgresql-(client-)?[0-9])/ { print $2 }' |
		grep -Ev "$NOT_NEEDED")
	archive_download "${packages[@]}"
	archive_unpack "$1"
	archive_close
}

home=$cache/servers
cached "$home" fetch
echo "$home"
