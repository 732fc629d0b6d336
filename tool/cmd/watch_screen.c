// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "cmd/aside.h"
#include "cmd/print.h"
#include "cmd/signals.h"
#include "cmd/watch_screen.h"
#include "output/tui/terminal.h"
#include "output/tui/tui.h"

/* How soon it is noticed that the job is in the foreground again. */
#define TICK (250 * NSEC_PER_MSEC)
#define NOTABLE_LAG (500 * NSEC_PER_MSEC)

enum ending {
	ENDING_NONE,
	ENDING_BY_USER,
	ENDING_BY_COLLECTOR,
	ENDING_BY_RUN, /* --duration is over, or the command has exited */
};

struct show {
	struct session *session;
	struct collector collector;
	struct collected *interval; /* on the screen */
	struct tui tui;
};

/* What the user asked for, while the query asks for everything. */
static struct key_list chosen_keys;
static uint32_t chosen_columns;

static int screen_fd(const struct options *options)
{
	return options->command ? STDERR_FILENO : STDOUT_FILENO;
}

bool watch_screen_fits(const struct options *options)
{
	return prints_text(options) && !options->output &&
	       !options->query.live && !options->bandwidth &&
	       terminal_is_capable(STDIN_FILENO, screen_fd(options));
}

static void take_interval(struct show *show)
{
	struct collected *interval = collector_take(&show->collector);

	if (!interval)
		return;
	tui_show(&show->tui, interval->report);
	collected_free(show->interval);
	show->interval = interval;
}

static void wait_for_news(struct show *show)
{
	struct pollfd fds[] = {
		{ .fd = terminal_input_fd(), .events = POLLIN },
		{ .fd = show->collector.news, .events = POLLIN },
		{ .fd = aside_fd(), .events = POLLIN },
	};

	signals_poll(fds, ARRAY_SIZE(fds),
		     MIN(monotonic_now() + TICK, show->session->end));
	if (fds[0].revents & (POLLHUP | POLLERR))
		show->tui.quit = true;
	if (fds[2].revents)
		aside_read();
}

static enum ending step(struct show *show)
{
	struct tui *tui = &show->tui;
	bool done = collector_is_done(&show->collector);

	if (terminal_follow_job())
		tui_handle_keys(tui);
	if (tui->quit || signals_stop())
		return ENDING_BY_USER;
	if (done)
		return ENDING_BY_COLLECTOR;
	if (!session_wait(show->session, 0))
		return ENDING_BY_RUN;

	if (!tui_is_holding(tui))
		take_interval(show);
	tui_set_busy(tui, collector_lag(&show->collector) > NOTABLE_LAG);
	tui_draw(tui);
	wait_for_news(show);
	return ENDING_NONE;
}

/* A run that ends by itself leaves its last interval behind, as text. */
static int print_last(struct show *show, enum ending ending)
{
	struct session *session = show->session;
	struct collected *last;

	if (ending == ENDING_BY_USER)
		return 0;
	if (ending == ENDING_BY_RUN)
		last = collector_read(&show->collector, &session->error);
	else
		last = collector_take(&show->collector);
	if (!last)
		return -1;

	report_print(session->output.stream, last->report, session->options,
		     true);
	collected_free(last);
	return output_flush(&session->output, &session->error);
}

int watch_screen_show(struct session *session,
		      const struct interval_source *source)
{
	const struct options *options = session->options;
	struct show show = { .session = session,
			     .collector = { *source, .session = session } };
	enum ending ending = ENDING_NONE;
	int ret;

	if (collector_start(&show.collector, &session->error))
		return -1;
	ret = terminal_open(&session->error);
	tui_init(&show.tui, &options->query, &session->facts,
		 options->top_given ? options->query.top : ALL_ROWS);
	while (!ret && !ending)
		ending = step(&show);

	/* First, since the thread may be in the middle of a long read. */
	terminal_close();
	aside_end();
	ret |= collector_stop(&show.collector, &session->error);
	if (!ret)
		ret = print_last(&show, ending);
	collected_free(collector_take(&show.collector));
	tui_free(&show.tui);
	collected_free(show.interval);
	return ret;
}

static int read_live(void *live, struct snapshot *snapshot, struct error *error)
{
	return live_next(live, snapshot, error);
}

static void update_live(void *live)
{
	live_update(live);
}

static int measure(struct session *session)
{
	struct live *live = &session->live;
	struct query *query = &session->options->query;

	query->by = chosen_keys;
	query->columns = chosen_columns;
	query->moves_by_process = !chosen_keys.nr_keys;
	return watch_screen_show(session, &(struct interval_source){
						  read_live, live_fd(live),
						  update_live, live });
}

int watch_screen_begin(const struct options *options, struct error *error)
{
	if (terminal_claim(STDIN_FILENO, screen_fd(options), error))
		return -1;
	return aside_begin(error);
}

int watch_screen_run(struct options *options, size_t text_rows)
{
	struct query *query = &options->query;
	struct error error;
	int status;

	if (watch_screen_begin(options, &error)) {
		complain("%s", error.text);
		return EXIT_FAILURE;
	}

	chosen_keys = query->by;
	chosen_columns = query->columns;
	for (const struct key *key = all_keys; key->name; key++)
		key_list_add(&query->by, key);
	query->columns = ALL_ASPECTS;

	status = session_run(options, text_rows, measure);
	aside_end();
	return status;
}
