#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Prints a thousand functions that allocate, and a table of them, for sites.c.

numbers=$(seq -w 0 999)
for number in $numbers; do
	echo "static noinline void *exerciser_site_$number(const struct batch *batch)"
	echo "{ return take(batch); }"
done
echo "static void *(*const numbered_sites[])(const struct batch *batch) = {"
for number in $numbers; do
	echo "exerciser_site_$number,"
done
echo "};"
