// SPDX-License-Identifier: GPL-2.0
/* Styles, keys and drawing through ncursesw, with job control and signals. */
#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

#include "output/tui/terminal.h"
#include "util/alloc.h"
#include "util/text.h"

#define ESCAPE_DELAY_MSEC 50
#define CONTROL(letter) ((letter)&0x1f)
#define OWN (-1) /* the terminal's own colour */

struct look {
	short foreground, background;
	attr_t attributes;
};

/* With 256 colours, with 8, and with none. */
/* clang-format off */
static const struct {
	struct look rich, basic;
	attr_t plain;
} styles[NR_STYLES] = {
	[STYLE_PLAIN] =		{ { OWN, OWN, 0 }, { OWN, OWN, 0 }, 0 },
	[STYLE_BOLD] =		{ { OWN, OWN, A_BOLD }, { OWN, OWN, A_BOLD }, A_BOLD },
	[STYLE_DIM] =		{ { 244, OWN, 0 }, { OWN, OWN, 0 }, 0 },
	[STYLE_TITLE] =		{ { 231, 24, A_BOLD }, { COLOR_WHITE, COLOR_BLUE, A_BOLD }, A_REVERSE },
	[STYLE_HEADINGS] =	{ { 252, 238, 0 }, { OWN, OWN, A_REVERSE }, A_UNDERLINE },
	[STYLE_SORTED] =	{ { 231, 31, A_BOLD }, { COLOR_BLACK, COLOR_CYAN, 0 }, A_BOLD | A_UNDERLINE },
	[STYLE_SELECTED] =	{ { 16, 152, 0 }, { COLOR_BLACK, COLOR_CYAN, 0 }, A_REVERSE },
	[STYLE_SELECTED_CROSSING] =
				{ { 160, 152, A_BOLD }, { COLOR_RED, COLOR_CYAN, 0 }, A_REVERSE | A_BOLD },
	[STYLE_KEY] =		{ { 38, OWN, A_BOLD }, { COLOR_CYAN, OWN, A_BOLD }, A_BOLD },
	[STYLE_CROSSING] =	{ { 202, OWN, A_BOLD }, { COLOR_RED, OWN, A_BOLD }, A_BOLD },
	[STYLE_ALERT] =		{ { 172, OWN, A_BOLD }, { COLOR_YELLOW, OWN, A_BOLD }, A_BOLD },
	[STYLE_GOOD] =		{ { 35, OWN, 0 }, { COLOR_GREEN, OWN, 0 }, 0 },
	[STYLE_EMPTY_CELL] =	{ { 243, 236, 0 }, { OWN, OWN, 0 }, 0 },
	[STYLE_LOCAL_CELL] =	{ { 110, 236, 0 }, { COLOR_CYAN, OWN, 0 }, 0 },
				{ { 253, 23, 0 }, { COLOR_CYAN, OWN, A_BOLD }, 0 },
				{ { 231, 24, 0 }, { COLOR_WHITE, COLOR_BLUE, 0 }, 0 },
				{ { 231, 25, 0 }, { COLOR_WHITE, COLOR_BLUE, A_BOLD }, 0 },
	[STYLE_CROSS_CELL] =	{ { 222, 236, 0 }, { COLOR_YELLOW, OWN, 0 }, 0 },
				{ { 231, 94, 0 }, { COLOR_YELLOW, OWN, A_BOLD }, A_BOLD },
				{ { 16, 208, 0 }, { COLOR_BLACK, COLOR_YELLOW, 0 }, A_REVERSE },
				{ { 231, 160, A_BOLD }, { COLOR_WHITE, COLOR_RED, A_BOLD }, A_REVERSE | A_BOLD },
};
/* clang-format on */

/* SIGINT and SIGTERM end the run in order; see signals.h. */
static const int fatal_signals[] = {
	SIGHUP,	 SIGQUIT, SIGILL,  SIGABRT, SIGBUS,  SIGFPE,
	SIGUSR1, SIGSEGV, SIGUSR2, SIGALRM, SIGXCPU, SIGXFSZ,
};
static struct sigaction old_actions[NSIG];

static FILE *input, *output;
static SCREEN *curses;
static attr_t attributes[NR_STYLES];
static volatile sig_atomic_t shown, suspend_asked;

/* How a signal handler restores the terminal, as it cannot call endwin(). */
static struct {
	int fd;
	struct termios modes;
	char *codes;
	size_t length;
} rescue;

/* Job control applies only to the controlling terminal; any other is ours. */
static bool is_foreground(int fd)
{
	pid_t group = tcgetpgrp(fd);

	return group < 0 || group == getpgrp();
}

bool terminal_is_capable(int input_fd, int output_fd)
{
	bool capable;
	int problem;

	if (!isatty(input_fd) || !isatty(output_fd) ||
	    !is_foreground(input_fd) ||
	    setupterm(NULL, output_fd, &problem) != OK)
		return false;
	capable = cursor_address;
	del_curterm(cur_term);
	return capable;
}

static FILE *copy_stream(int fd, const char *mode)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	return copy < 0 ? NULL : must_exist(fdopen(copy, mode));
}

int terminal_claim(int input_fd, int output_fd, struct error *error)
{
	input = copy_stream(input_fd, "r");
	output = input ? copy_stream(output_fd, "w") : NULL;
	if (!output)
		return error_system(error, errno,
				    "cannot take over the terminal");
	return 0;
}

static void on_fatal_signal(int number)
{
	if (shown && write(rescue.fd, rescue.codes, rescue.length) >= 0)
		tcsetattr(rescue.fd, TCSANOW, &rescue.modes);
	shown = false;
	sigaction(number, &old_actions[number], NULL);
	raise(number);
}

static void on_suspend(int number)
{
	(void)number;
	suspend_asked = true;
}

/* It only ends the wait for a key; follow_size() does the rest. */
static void on_resize(int number)
{
	(void)number;
}

static void handle(int number, void (*handler)(int))
{
	const struct sigaction action = { .sa_handler = handler,
					  .sa_flags = SA_RESTART };

	sigaction(number, NULL, &old_actions[number]);
	if (old_actions[number].sa_handler != SIG_IGN)
		sigaction(number, &action, NULL);
}

static int add_rescue_code(int byte)
{
	*array_push(rescue.codes, rescue.length) = (char)byte;
	return byte;
}

static void prepare_rescue(void)
{
	const char *const codes[] = { exit_attribute_mode, cursor_normal,
				      keypad_local, exit_ca_mode };

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		if (codes[i])
			tputs(codes[i], 1, add_rescue_code);
	}
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		handle(fatal_signals[i], on_fatal_signal);
	atexit(terminal_close);
}

static void choose_styles(void)
{
	const char *no_color = getenv("NO_COLOR");
	bool coloured = !(no_color && no_color[0]) && has_colors() &&
			start_color() == OK && use_default_colors() == OK;

	for (int i = 0; i < NR_STYLES; i++) {
		const struct look *look = COLORS >= 256 ? &styles[i].rich :
							  &styles[i].basic;
		short pair = (short)(i + 1);

		attributes[i] = styles[i].plain;
		if (coloured &&
		    init_pair(pair, look->foreground, look->background) == OK)
			attributes[i] = COLOR_PAIR(pair) | look->attributes;
	}
}

int terminal_open(struct error *error)
{
	rescue.fd = fileno(output);
	tcgetattr(rescue.fd, &rescue.modes);

	/* Before ncurses can install its own, which does not expect "bg". */
	handle(SIGTSTP, on_suspend);
	handle(SIGWINCH, on_resize);
	curses = newterm(NULL, output, input);
	if (!curses)
		return error_set(
			error,
			"cannot use this terminal; '-o -' gives plain text");

	prepare_rescue();
	shown = true;
	cbreak();
	noecho();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MSEC);
	curs_set(0);
	choose_styles();
	return 0;
}

static void leave(void)
{
	if (shown)
		endwin();
	shown = false;
}

void terminal_close(void)
{
	leave();
	sigaction(SIGTSTP, &old_actions[SIGTSTP], NULL);
}

/* Polls the size, as a background job gets no SIGWINCH. */
static void follow_size(void)
{
	struct winsize size;

	if (ioctl(rescue.fd, TIOCGWINSZ, &size) || !size.ws_row ||
	    !is_term_resized(size.ws_row, size.ws_col))
		return;
	resizeterm(size.ws_row, size.ws_col);
	clearok(curscr, true);
}

bool terminal_follow_job(void)
{
	if (suspend_asked) {
		suspend_asked = false;
		terminal_close();
		raise(SIGTSTP);
		handle(SIGTSTP, on_suspend);
	}
	if (!shown && is_foreground(fileno(input))) {
		shown = true;
		refresh();
	}
	if (shown)
		follow_size();
	return shown;
}

int terminal_input_fd(void)
{
	return shown ? fileno(input) : -1;
}

static uint32_t special_key(wint_t code)
{
	static const struct {
		wint_t code;
		enum press press;
	} keys[] = {
		{ KEY_UP, PRESS_UP },
		{ KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },
		{ KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP },
		{ KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },
		{ KEY_END, PRESS_END },
		{ KEY_BTAB, PRESS_BACK_TAB },
		{ KEY_ENTER, PRESS_ENTER },
		{ KEY_BACKSPACE, PRESS_BACKSPACE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (keys[i].code == code)
			return keys[i].press;
	}
	return PRESS_OTHER;
}

uint32_t terminal_key(void)
{
	wint_t code;
	int kind = get_wch(&code);

	if (kind == ERR)
		return PRESS_NONE;
	if (kind == KEY_CODE_YES)
		return special_key(code);
	if (code == CONTROL('L'))
		clearok(curscr, true);
	if (code == CONTROL('H'))
		return PRESS_BACKSPACE;
	return code ?: PRESS_OTHER;
}

int terminal_width(void)
{
	return COLS;
}

int terminal_height(void)
{
	return LINES;
}

bool terminal_is_unicode(void)
{
	return !strcmp(nl_langinfo(CODESET), "UTF-8");
}

bool terminal_begin_frame(void)
{
	if (shown)
		erase();
	return shown;
}

void terminal_end_frame(void)
{
	refresh();
}

static void put_within(int y, int x, int width, enum style style,
		       const char *text)
{
	width = MIN(width, COLS - x);
	if (width <= 0)
		return;
	attrset(attributes[style]);
	mvaddnstr(y, x, text, (int)text_prefix(text, (size_t)width));
}

int terminal_put(int y, int x, enum style style, const char *text)
{
	put_within(y, x, COLS, style, text);
	return x + (int)text_width(text);
}

void terminal_fill(int y, int x, int width, enum style style)
{
	attrset(attributes[style]);
	if (width > 0 && x < COLS)
		mvhline(y, x, ' ' | attributes[style], width);
}

void terminal_left(int y, int x, int width, enum style style, const char *text)
{
	terminal_fill(y, x, width, style);
	put_within(y, x, width, style, text);
}

void terminal_right(int y, int x, int width, enum style style, const char *text)
{
	int pad = MAX(width - (int)text_width(text), 0);

	terminal_fill(y, x, width, style);
	put_within(y, x + pad, width - pad, style, text);
}
