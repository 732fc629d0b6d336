// SPDX-License-Identifier: GPL-2.0
/*
 * A stage for workloads/user_site that stops at the first touch and prints what
 * the module would have seen there, so that no module or privilege is needed.
 */
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "job.h"

#define SYSTEM_CALL_WORDS 16

static const struct job *current_job;

static void report_and_wait(int signal, siginfo_t *info, void *context)
{
	const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	const uint64_t *stack = (const uint64_t *)registers[REG_RSP];
	int words = signal == SIGALRM ? SYSTEM_CALL_WORDS : 1;
	sigset_t all;

	(void)info;
	/* The timer is for a touch that blocks, not for a wait before it. */
	if (signal == SIGALRM &&
	    (!current_job->function || registers[REG_RAX] != -EINTR))
		return;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	printf("%s %s\t%d %llx", current_job->function, current_job->file,
	       current_job->line, registers[REG_RIP]);
	for (int i = 0; i < words; i++)
		printf(" %lx", stack[i]);
	putchar('\n');
	fflush(stdout);
	getchar();
	_exit(0);
}

void stage_prepare(struct job *job)
{
	const struct itimerval often = { { 0, 5000 }, { 0, 5000 } };
	const struct sigaction action = {
		.sa_sigaction = report_and_wait,
		.sa_flags = SA_SIGINFO,
	};

	current_job = job;
	job->page_size = getpagesize();
	job->size = 4 * job->page_size;
	job->input = STDIN_FILENO;
	job->memory = mmap(NULL, job->size, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (job->memory == MAP_FAILED || sigaction(SIGSEGV, &action, NULL) ||
	    sigaction(SIGALRM, &action, NULL) ||
	    setitimer(ITIMER_REAL, &often, NULL))
		err(1, "cannot set the trap");
}

void stage_finish(const struct job *job)
{
	errx(1, "%s did not touch its memory", job->function);
}
