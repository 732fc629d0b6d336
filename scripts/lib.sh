# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Shared by the scripts: the checkout, the cache and messages.

set -euo pipefail
shopt -s inherit_errexit

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
cache=${MEMNODE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/memnode}
cache=$(realpath -m "$cache")
# shellcheck disable=SC2034 # the scripts use it
build=$(realpath -m "${BUILD:-$top/build}")
PATH=$PATH:/usr/sbin:/sbin

note()
{
	echo "${0##*/}: $*" >&2
}

die()
{
	note "$@"
	exit 1
}

# A quiet, parallel make that takes no options from the make above it.
submake()
{
	env -u MAKEFLAGS -u MAKELEVEL make -s -j"$(nproc)" "$@"
}

# Prints the lines of a table file that are neither comments nor empty.
table()
{
	grep -Ev '^[[:space:]]*(#|$)' "$top/$1"
}

# A kernel is named SERIES or SERIES-FLAVOUR, as in 6.12, 6.12-debug and 6.1-arm64.
series_of()
{
	echo "${1%%-*}"
}

flavour_of()
{
	[[ $1 == *-* ]] && echo "${1#*-}" || echo amd64
}

# Debian's name for the kernel's architecture.
architecture_of()
{
	[[ $1 == *-arm64* ]] && echo arm64 || echo amd64
}

# cached DIR FUNCTION...: unless DIR exists, FUNCTION fills the directory given
# as its last argument. DIR appears whole or not at all, and is made once
# however many callers want it.
cached()
{
	local dir=$1

	shift
	[[ ! -d $dir ]] || return 0
	mkdir -p "${dir%/*}"
	(
		flock 9
		[[ ! -d $dir ]] || exit 0
		rm -rf "$dir.part"
		mkdir "$dir.part"
		"$@" "$dir.part" >&2
		mv "$dir.part" "$dir"
	) 9>"$dir.lock"
}
