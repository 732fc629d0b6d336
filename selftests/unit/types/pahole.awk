# SPDX-License-Identifier: GPL-2.0
# From pahole's output: each struct, its own members as "NAME OFFSET SIZE" in
# bits, and its size in bytes with the bits in holes and padding.

function number_after(label)
{
	if (!match($0, label ": [0-9]+"))
		return 0
	return substr($0, RSTART + length(label) + 2, RLENGTH - length(label) - 2)
}

function member_name(text)
{
	gsub(/ *__attribute__\(\([^;]*\)\)/, "", text)
	if (match(text, /\(\*+[A-Za-z0-9_]+/))
		text = substr(text, RSTART, RLENGTH)
	sub(/(\[[0-9]*\])*(:[0-9]+)?;.*/, "", text)
	return match(text, /[A-Za-z0-9_]+$/) ? substr(text, RSTART) : "-"
}

/^struct / { print $1, $2; used = 0 }
/^\t\/\* size: / { size = number_after("size") }
/^}/ { print "size", size, "unused", size * 8 - used }

/^\t[^\t].*; +\/\* +[0-9][0-9: ]+\*\/$/ {
	count = split(substr($0, index($0, "/*") + 2), place, /[: ]+/)
	offset = place[2] * 8
	bits = place[count - 1] * 8
	if (match($0, /:[0-9]+( __attribute__[^;]*)?;/)) {
		bits = substr($0, RSTART + 1) + 0
		offset += place[3]
	}
	used += bits
	print member_name($0), offset, bits
}
