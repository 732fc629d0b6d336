#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# packages.sh PURPOSE...: installs what is missing of packages.txt.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

# Installing any of these writes to /boot, or has a trigger do so.
readonly BOOT_PACKAGES='linux-(image|binary|modules|headers)|initramfs|dracut|grub|dkms|busybox|udev'

packages_for()
{
	local purpose

	for purpose; do
		table scripts/packages.txt | sed -n "s/^$purpose\\s//p" | grep . ||
			die "scripts/packages.txt has no purpose '$purpose'"
	done | xargs -n 1 | sort -u
}

missing()
{
	comm -23 <(printf '%s\n' "$@") \
		<(dpkg-query -W -f '${db:Status-Status} ${Package}\n' |
		  sed -n 's/^installed //p' | sort -u)
}

as_root()
{
	if [[ $EUID == 0 ]]; then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		die "run as root: apt-get install --no-install-recommends ${wanted[*]}"
	fi
}

install_wanted()
{
	local apt=(apt-get -qq -y --no-install-recommends --no-remove
		   -o DPkg::Lock::Timeout=300) steps risky

	note "installing ${wanted[*]}"
	# One broken third-party source should not stop us.
	as_root "${apt[@]}" update || true
	steps=$("${apt[@]}" --simulate install "${wanted[@]}")
	risky=$(awk -v boot="^($BOOT_PACKAGES)" \
		'$1 == "Inst" && $2 ~ boot { printf " %s", $2 }' <<<"$steps")
	[[ ! $risky ]] ||
		die "that could change this machine's boot files, by installing$risky"
	as_root env DEBIAN_FRONTEND=noninteractive \
		"${apt[@]}" install "${wanted[@]}" >/dev/null
}

[[ $# != 0 ]] || die "usage: packages.sh PURPOSE..."
list=$(packages_for "$@")
mapfile -t wanted <<<"$list"
if ! grep -qsx ID=debian /etc/os-release; then
	note "not Debian, so install your equivalents of: ${wanted[*]}"
	exit 0
fi
mapfile -t wanted < <(missing "${wanted[@]}")
[[ ${#wanted[@]} == 0 ]] || install_wanted
