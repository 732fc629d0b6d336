# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Unpacks Debian packages into directories. apt runs on a private state, so
# this needs no privilege and leaves the host's packages and sources alone.

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

host_suite()
{
	sed -n 's/^VERSION_CODENAME=//p' /etc/os-release
}

# suite_of KERNEL: the Debian release to take that kernel from.
suite_of()
{
	local series suites host

	host=$(host_suite)
	while read -r series suites; do
		[[ $series == "$(series_of "$1")" ]] || continue
		[[ " $suites " != *" $host "* ]] || suites=$host
		echo "${suites%% *}"
		return
	done < <(table scripts/kernels.txt)
	die "unknown kernel '$1'; choose from" \
		"$(table scripts/kernels.txt | cut -f1 | xargs)"
}

# host_mirror LABEL SUITE: where the host's apt gets that archive. Labels are
# known only after an update, and container images delete its results.
host_mirror()
{
	# shellcheck disable=SC2016 # apt expands it
	local list=(apt-get indextargets --format '$(REPO_URI)' 'Component: main')

	{
		"${list[@]}" "Label: $1"
		! grep -qx ID=debian /etc/os-release ||
			"${list[@]}" --no-release-info "Release: $2"
	} | sed -n 1p
}

archive_sources()
{
	local deb="deb [arch=$3 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
	local suite=$1 host main security

	host=$(host_suite)
	main=${MEMNODE_MIRROR:-$(host_mirror Debian "$host")}
	security=${MEMNODE_SECURITY_MIRROR:-$(host_mirror Debian-Security "$host-security")}
	[[ $main ]] ||
		die "apt knows no Debian mirror; set MEMNODE_MIRROR"
	echo "$deb $main $suite main"
	[[ ! $security ]] || echo "$deb $security $suite-security main"
	[[ $2 != backports ]] || echo "$deb $main $suite-backports main"
}

# archive_open SUITE backports|plain DIR [ARCHITECTURE]: sets up the state in DIR/.apt.
archive_open()
{
	local architecture=${4:-amd64}

	apt_state=$3/.apt
	command -v apt-get >/dev/null ||
		die "fetching Debian's kernels needs apt-get and dpkg-deb"
	mkdir -p "$apt_state"/{lists,archives}/partial "$apt_state/empty"
	archive_sources "$1" "$2" "$architecture" >"$apt_state/sources.list"
	touch "$apt_state/status"
	# The host's proxy settings apply, but not its hooks.
	cat >"$apt_state/apt.conf" <<-END
		#clear APT::Update;
		#clear APT::Default-Release;
		#clear DPkg;
		#clear APT::Architectures;
		APT::Architecture "$architecture";
		APT::Install-Recommends "false";
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Acquire::Retries "3";
		Dir::Cache "$apt_state";
		Dir::Cache::pkgcache "pkgcache.bin";
		Dir::Etc::Preferences "$apt_state/empty/none";
		Dir::Etc::PreferencesParts "$apt_state/empty";
		Dir::Etc::SourceList "$apt_state/sources.list";
		Dir::Etc::SourceParts "$apt_state/empty";
		Dir::State "$apt_state";
		Dir::State::status "$apt_state/status";
	END
	archive get -qq update
}

archive_close()
{
	rm -rf "$apt_state"
}

# archive get|cache ARG...
archive()
{
	"apt-$1" -c "$apt_state/apt.conf" "${@:2}"
}

archive_download()
{
	(cd "$apt_state/archives" && archive get -qq download "$@")
}

# archive_unpack DIR: unpacks all that was downloaded, with /usr merged.
archive_unpack()
{
	local name deb

	for name in bin sbin lib lib64; do
		mkdir -p "$1/usr/$name"
		ln -sfn "usr/$name" "$1/$name"
	done
	for deb in "$apt_state"/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" |
			tar -x -C "$1" --keep-directory-symlink --no-same-owner
		rm "$deb"
	done
}
