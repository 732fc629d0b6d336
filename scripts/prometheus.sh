#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# prometheus.sh: unpacks Debian's Prometheus, promtool and node_exporter, unless
# they are cached, and prints their directory. Installing them would start them.

# shellcheck source=scripts/archive.sh
. "$(dirname "$0")/archive.sh"

fetch()
{
	note "fetching Prometheus into $home"
	archive_open "$(host_suite)" plain "$1"
	archive_download prometheus prometheus-node-exporter
	# From Debian 13 on, promtool is a package of its own.
	! archive cache show promtool >/dev/null 2>&1 || archive_download promtool
	archive_unpack "$1"
	archive_close
}

home=$cache/prometheus
cached "$home" fetch
echo "$home/usr/bin"
