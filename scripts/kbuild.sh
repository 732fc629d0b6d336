#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# kbuild.sh KDIR OUT DIR... [VARIABLE=VALUE...]: builds the modules of each DIR
# of the checkout and leaves them in OUT. Before Linux 6.13 kbuild writes beside
# the sources, so it works on a tree of links in OUT/src.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

link_sources()
{
	mkdir -p "$out/src"
	find "$out/src" -xtype l -delete
	cd "$top"
	find Kbuild kmod uapi selftests -type f \
		\( -name '*.[chS]' -o -name 'Kbuild*' -o -name '*.sh' \) \
		! -name '*.mod.c' -printf '%h %f\n' |
	while read -r dir file; do
		[[ ! $out/src/$dir/$file -ef $dir/$file ]] || continue
		mkdir -p "$out/src/$dir"
		ln -sf "$top/$dir/$file" "$out/src/$dir/"
	done
}

build_modules()
{
	local dir

	dir=$(realpath "$out/src/$1")
	submake -C "$kdir" M="$dir" "${variables[@]}" modules
	cp -pu "$dir"/*.ko "$out/"
}

[[ $# -ge 3 ]] || die "usage: kbuild.sh KDIR OUT DIR... [VARIABLE=VALUE...]"
kdir=$(realpath "$1")
out=$(realpath -m "$2")
dirs=()
variables=()
for arg in "${@:3}"; do
	case $arg in
	*=*) variables+=("$arg") ;;
	*) dirs+=("$arg") ;;
	esac
done

mkdir -p "$out"
exec 9>"$out/.lock"
flock 9
link_sources
for dir in "${dirs[@]}"; do
	build_modules "$dir"
done
