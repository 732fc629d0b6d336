#!/bin/bash -e
# SPDX-License-Identifier: GPL-2.0
# html_captures.sh INSTALLED COMM CGROUP FILE: in a guest with eight nodes,
# records the workloads whose numbers html_test.py knows.

PATH=$1:$PATH
for module in memnode memnode_exerciser memnode_pmu; do
	insmod "$1/$module.ko"
done
mkdir -p "/sys/fs/cgroup/$3"
echo $$ >"/sys/fs/cgroup/$3/cgroup.procs"
cd /tmp

# shellcheck disable=SC2016 # for the inner shell
memnodectl record --pages --slab --access=faults --interval 0.2 -o "$OUT/pages.data" \
	--by stack,free_stack,process,cgroup,mapping,page -- sh -c '
	exercise "name=$0" pages=5 on=2 alloc=900 on=7 free=600 on=2 free=100
	reader on=1 home=3 "file=$1" >/dev/null' "$2" "$4" </dev/memnode_exerciser
memnodectl record --access=pmu:memnode_pebs -o "$OUT/structs.data" -- \
	sharing_gcc_5 inject 0 6
# The C library is in the page cache of other nodes, and nothing else is remote.
numactl --cpunodebind 4 memnodectl record --pages --access=faults --by process \
	-o "$OUT/accesses.data" -- true
memnodectl record --pages --by stack,free_stack -o "$OUT/exit.data" -- \
	reader on=1 anon on=6 >/dev/null

while :; do /bin/true; done &
memnodectl record --pages --slab --access=faults --by process --interval 0.05 --count 12 \
	-o "$OUT/steps.data"
kill $!
