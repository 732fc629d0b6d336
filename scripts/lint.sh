#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# lint.sh [CHECK...]: runs the checks that are named, or all but "reformat".

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

# "builds" and "analyses" name these groups. The second may run beside the tests.
readonly BUILDS=(kbuild sparse warnings layers)
readonly ANALYSES=(checkpatch format tidy shellcheck python javascript spec docs)
readonly CHECKS=("${BUILDS[@]}" "${ANALYSES[@]}")
# For the checks that need only one kernel.
readonly SERIES=6.12
readonly KERNEL_C='^(kmod/|uapi/|selftests/modules/|selftests/bench/memnode_).*\.[ch]$'
# For each function. The default takes ten times as long.
readonly ANALYZER_NODES=20000
readonly MODULE_DIRS=". selftests/modules selftests/bench"

# Not from git, so that a release's tarball can be checked too.
files()
{
	find .ci Documentation contrib debian kmod scripts selftests tool uapi -type f \
		! -name '*.mod.c' "$@" | sort
}

user_c()
{
	files -name '*.[ch]' | grep -Ev "$KERNEL_C"
}

# Any for_each macro reuses an argument, and an out-of-tree module has versions.
check_checkpatch()
{
	local source

	source=$(scripts/kernel-source.sh $SERIES)
	files | grep -E "$KERNEL_C" | xargs -P "$(nproc)" -n 4 \
		perl "$source/scripts/checkpatch.pl" --no-tree --strict --quiet \
		--terse --no-summary --show-types \
		--ignore MACRO_ARG_REUSE,LINUX_VERSION_CODE --file
}

# Fails on any warning that the build prints about our own files. The builds here
# and below are in the directories of "make check", which then need not repeat them.
build_modules()
{
	local series=$1 dir=$build/$1 kernel status=0

	kernel=$(scripts/kernel.sh "$series") || return
	# An object that is up to date would hide its warnings.
	[[ $2 != W=1 ]] || rm -rf "$dir/src"
	mkdir -p "$dir"
	# shellcheck disable=SC2086 # a list
	scripts/toolchain.sh "$series" scripts/kbuild.sh "$kernel/build" "$dir" \
		$MODULE_DIRS "${@:2}" >"$dir/log" 2>&1 || status=$?
	if ((status)); then
		cat "$dir/log"
		return 1
	fi
	! grep -Ei '(warning|error):' "$dir/log" | grep -Fv "$cache/kernel/"
}

check_kbuild()
{
	local series status=0

	# shellcheck disable=SC2086 # a list
	scripts/fetch.sh ${KERNELS:-$SERIES}
	for series in ${KERNELS:-$SERIES}; do
		build_modules "$series" W=1 || status=1
	done
	return $status
}

check_sparse()
{
	build_modules $SERIES C=2 W=1
	! grep 'not checking' "$build/$SERIES/log"
}

check_format()
{
	user_c | xargs clang-format --dry-run -Werror
}

check_reformat()
{
	user_c | xargs clang-format -i
}

# Builds all user-space C with warnings as errors. bear records how, so that
# clang-tidy sees each file as its own Makefile compiles it.
check_warnings()
{
	local dir=$build/lint/user cc="${CC:-cc} -Wall -Wextra -Werror" kernel source
	local record=(bear --append --output "$dir/recorded.json" --)
	local make=(env -u MAKEFLAGS make -s -k -j"$(nproc)" CC="$cc") status=0

	kernel=$(scripts/kernel.sh $SERIES)
	source=$(scripts/kernel-source.sh $SERIES)
	rm -rf "$dir" "$build"/{tool,unit,selftests,"$SERIES"/selftests}
	mkdir -p "$dir"
	"${record[@]}" "${make[@]}" -C tool O="$build/tool" || status=1
	"${record[@]}" "${make[@]}" -C selftests/unit O="$build/unit" all fuzz-objects ||
		status=1
	"${record[@]}" "${make[@]}" -C selftests programs OUTPUT="$build/selftests" \
		PROGRAM_OUTPUT="$build/$SERIES/selftests" KDIR="$kernel/build" KSRC="$source" || status=1
	# shellcheck disable=SC2086 # a command with its options
	"${record[@]}" $cc -D_GNU_SOURCE -O2 -c -o "$dir/churn.o" \
		selftests/bench/churn.c || status=1
	"${record[@]}" "${make[@]}" -C selftests/bench -f scale.mk O="$build/tool" || status=1
	CC=$cc "${record[@]}" selftests/bench/host_timer.sh "$dir" || status=1
	return $status
}

check_tidy()
{
	local dir=$build/lint/user

	[[ -e $dir/recorded.json && ! $(files -newer "$dir/recorded.json") ]] || check_warnings
	# The unit tests compile some files again, and some of the module's.
	jq 'map(select(.file | test("(?<!/selftests)/kmod/") | not)) | unique_by(.file)' \
		"$dir/recorded.json" >"$dir/compile_commands.json"
	jq -r '.[].file' "$dir/compile_commands.json" |
		xargs -d '\n' -P "$(nproc)" -n 1 clang-tidy --quiet -p "$dir" \
			--extra-arg={-w,-fno-caret-diagnostics} \
			--extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes=$ANALYZER_NODES}
}

check_layers()
{
	submake modules-for KERNEL=$SERIES
	submake -C tool O="$build/tool"
	scripts/layers.py kmod "$build/$SERIES/src/kmod"
	scripts/layers.py tool "$build/tool"
}

check_shellcheck()
{
	files -exec grep -Eqm 1 '^(#!.*/(ba)?sh|# shellcheck shell=)' {} \; -print |
		xargs -P "$(nproc)" -n 20 shellcheck --external-sources --source-path=SCRIPTDIR:selftests/lib
}

check_python()
{
	files -name '*.py' | xargs pyflakes3
}

# As the one script that the page has. Only Debian's node has that path built in.
check_javascript()
{
	cat tool/output/html/page/*.js | NODE_PATH=/usr/share/nodejs eslint --stdin \
		--no-eslintrc --config tool/output/html/page/eslint.json --format unix
}

check_spec()
{
	selftests/spec_check.py "$(scripts/kernel-source.sh $SERIES)"
}

check_docs()
{
	sphinx-build -q -W --keep-going -E Documentation "$build/html"
	rst2html --halt=warning README.rst >/dev/null
	rst2html --halt=warning CHANGELOG.rst >/dev/null
}

cd "$top"
case $* in
'') set -- "${CHECKS[@]}" ;;
builds) set -- "${BUILDS[@]}" ;;
analyses) set -- "${ANALYSES[@]}" ;;
esac
for check; do
	[[ $(type -t "check_$check") == function ]] ||
		die "unknown check '$check'; choose from ${CHECKS[*]}"
done
case $* in
docs) scripts/packages.sh docs ;;
reformat) scripts/packages.sh format ;;
*) scripts/packages.sh module guest tool tests format lint docs ;;
esac

failed=()
set +e
for check; do
	note "$check"
	# Inside a condition, the check would run on past its errors.
	(set -e; "check_$check")
	status=$?
	[[ $status == 0 ]] || failed+=("$check")
done
[[ ${#failed[@]} == 0 ]] || die "failed: ${failed[*]}"
