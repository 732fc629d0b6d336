#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Installs memnode as its users do, uses it and removes it. See ./run.

work=$(dirname "$0")
# shellcheck source=../lib/tap.sh
. "$work/tap.sh"

readonly UNIT=memnode-export.service TEXTFILES=/var/lib/prometheus/node-exporter
# What dpkg and DKMS keep for themselves, and the tests' own files.
readonly NOT_OURS='^(tmp/|var/(lib/dpkg|log|cache)/|var/lib/dkms/mok\.|var/lib/systemd/[a-z-]*$)'

list_written()
{
	find /run/written -mindepth 1 ! -type c ! -type d -printf '%P\n' \
		-o -type d -name '*memnode*' -printf '%P\n' | grep -Ev "$NOT_OURS" | sort
}

expect_nothing_left()
{
	list_written | diff before - || fail "those were left behind"
	! modprobe memnode || fail "modprobe still finds the module"
}

# dd fills pages on node 0, and cat frees them on node 1.
expect_cross_node_frees()
{
	modprobe memnode
	memnodectl watch --cross-node --json -o report -- sh -c \
		'taskset -c 0 dd if=/dev/zero bs=4k count=1000 | taskset -c 2 cat >/dev/null'
	expect_equal "the count of cross-node pipe pages" "$(jq -s '[.[].pages.rows[] |
		select(.site // "" | test("pipe_write")).count] | add >= 500' report)" true
	memnodectl watch --cross-node --count 1 >text
	expect_match text '^Pages$'
	modprobe -r memnode
}

test_packages()
{
	local version start

	dpkg -i "$work/dkms.deb"
	list_written >before
	start=$SECONDS
	dpkg -i "$work"/memnode{-dkms,ctl}_*.deb || {
		cat /var/lib/dkms/memnode/*/build/make.log
		fail "the packages did not install"
	}
	report "installing took $((SECONDS - start)) seconds"

	version=$(dpkg-query -W -f '${Version}' memnode-dkms)
	expect_equal "DKMS's status" "$(dkms status)" \
		"memnode/$version, $(uname -r), $(uname -m): installed"
	expect_equal "the module's version" "$(modinfo -F version memnode)" "$version"
	expect_equal "its signer" "$(modinfo -F signer memnode)" "DKMS module signing key"
	expect_equal "the tool's version" "$(memnodectl --version)" "memnodectl $version"
	expect_equal "the unit" "$(systemctl is-enabled $UNIT)" disabled
	[[ -s /usr/share/man/man8/memnodectl.8.gz && ! -d /sys/module/memnode ]]
	expect_cross_node_frees

	dpkg --purge memnodectl memnode-dkms
	expect_equal "DKMS's status" "$(dkms status)" ""
	expect_nothing_left
}

# The system's manager has to be process 1. Root's own applies the same sandbox.
start_systemd()
{
	export XDG_RUNTIME_DIR=/run/user/0 SYSTEMD_IGNORE_CHROOT=1
	mkdir -p /run/systemd/system $XDG_RUNTIME_DIR/systemd/user /sys/fs/cgroup/manager
	defer rm -r /run/systemd/system
	cp /usr/local/lib/systemd/system/$UNIT /lib/systemd/system/modprobe@.service \
		$XDG_RUNTIME_DIR/systemd/user
	mkdir $XDG_RUNTIME_DIR/systemd/user/service.d
	printf '[Service]\nStandardError=append:/run/units.log\n' \
		>$XDG_RUNTIME_DIR/systemd/user/service.d/log.conf
	sh -c 'echo $$ >/sys/fs/cgroup/manager/cgroup.procs &&
		exec /lib/systemd/systemd --user --log-target=kmsg --unit=paths.target' &
	defer kill -KILL $!
	defer sh -c 'dmesg | tail -n 20; cat /run/units.log'
	wait_until systemctl --user show-environment
	# Root's sandboxes look for these where the system's manager makes them.
	cp -a $XDG_RUNTIME_DIR/systemd/inaccessible /run/systemd
}

expect_the_unit_to_export()
{
	install -d -o nobody $TEXTFILES
	start_systemd
	systemctl --user start $UNIT
	wait_until test -s $TEXTFILES/memnode.prom
	setpriv --reuid nobody grep -q '^memnode_' $TEXTFILES/memnode.prom
	memnodectl stat --pages -G $UNIT --duration 0.1

	systemctl --user stop $UNIT
	expect_equal "its result" "$(systemctl --user show -P Result $UNIT)" success
	rmdir $TEXTFILES
	modprobe -r memnode
}

test_clone()
{
	list_written >before
	make -s -C "$work/clone" install
	expect_equal "the tool" "$(command -v memnodectl)" /usr/local/bin/memnodectl
	expect_cross_node_frees
	expect_the_unit_to_export
	make -s -C "$work/clone" uninstall
	expect_nothing_left
}

[[ -d /run/written ]] || skip_all "runs only under 'make check-packages'"
tap_run "$@"
