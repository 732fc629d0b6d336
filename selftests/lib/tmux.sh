# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For cases that drive a terminal. Each has its own tmux server, whose one pane
# runs an interactive shell, and looks at it through the file "screen".

export LC_ALL=C.UTF-8
unset TMUX NO_COLOR COLUMNS LINES

term()
{
	tmux -u -f /dev/null -S "$PWD/socket" "$@"
}

# open_terminal COLUMNS LINES
open_terminal()
{
	command -v tmux >/dev/null || skip "needs tmux"
	term new-session -d -x "$1" -y "$2" \
		env TERM=tmux-256color PS1='$ ' HISTFILE= bash --norc --noprofile
	defer term kill-server
	term set-option status off
	resize "$1" "$2"
}

resize()
{
	term resize-window -x "$1" -y "$2"
}

# Has the shell run a line, and leave its exit status in the file "status".
type_line()
{
	rm -f status
	term send-keys -l "$1; echo \$? >status"
	term send-keys Enter
}

press()
{
	term send-keys "$@"
}

shows()
{
	term capture-pane -p >screen
	grep -Eq -- "$1" screen
}

# see REGEX...: waits for each in turn.
see()
{
	local pattern

	for pattern; do
		(wait_until shows "$pattern") || fail "the screen:"$'\n'"$(cat screen)"
	done
}

hides()
{
	! shows "$1"
}

pane_is()
{
	[[ $(term display-message -p "$1") == "$2" ]]
}

# The status of the line that was typed last.
expect_exit()
{
	(wait_until test -s status) || fail "it still runs:"$'\n'"$(term capture-pane -p)"
	[[ $(<status) == "$1" ]] ||
		fail "status $(<status), not $1:"$'\n'"$(term capture-pane -p -S -200)"
}

# The shell's screen, with a cursor and ordinary arrow keys.
expect_restored()
{
	wait_until pane_is '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}' '0 1 0'
}
