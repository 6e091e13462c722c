// SPDX-License-Identifier: GPL-2.0
/* Runs one case in a child process, under a timeout, and prints its TAP line. */
#include <error.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

#define SPARE_SECONDS 30
#define KILL_SECONDS 10
#define OUTPUT_LINES 20

static bool is_exempt(const struct side *side, const struct test_case *test)
{
	const struct exemption *exemption = side->profile->exemptions;

	for (; exemption && exemption->cases; exemption++) {
		if (!case_matches(test->name, exemption->cases))
			continue;
		snprintf(verdict->reason, sizeof(verdict->reason), "%s: %s", side->profile->name,
			 exemption->reason);
		return true;
	}
	return false;
}

static noreturn void run_child(const struct test_case *test, bool reversed, int output)
{
	struct side *first = local;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* Providers print to both streams, which would spoil the TAP. */
	dup2(output, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
	if (reversed) {
		local = peer;
		peer = first;
	}
	side_open(peer);
	side_open(local);
	if (test->plain)
		test->plain();
	else
		test->with_arg(test->arg);
	step("tearing down");
	release_since(0);
	fflush(stdout);
	_exit(0);
}

/* SIGCHLD is blocked, so it stays pending if the child is quicker than we are. */
static bool reap(pid_t child, const sigset_t *sigchld, int seconds, int *status)
{
	struct timespec timeout = { .tv_sec = seconds };

	while (waitpid(child, status, WNOHANG) != child)
		if (sigtimedwait(sigchld, NULL, &timeout) < 0 && errno == EAGAIN)
			return false;
	return true;
}

/* Returns the exit code of the case, with the reason in the verdict unless that is 0. */
static int run_forked(const struct test_case *test, bool reversed, int output)
{
	int seconds = 2 * wait_seconds() + SPARE_SECONDS;
	sigset_t sigchld;
	pid_t child;
	int status;

	sigemptyset(&sigchld);
	sigaddset(&sigchld, SIGCHLD);
	sigprocmask(SIG_BLOCK, &sigchld, NULL);
	fflush(stdout);
	child = fork();
	if (child < 0)
		error(2, errno, "fork");
	if (!child)
		run_child(test, reversed, output);

	if (!reap(child, &sigchld, seconds, &status)) {
		kill(child, SIGKILL);
		snprintf(verdict->reason, sizeof(verdict->reason), "%s after %d s",
			 reap(child, &sigchld, KILL_SECONDS, &status) ? "killed" : "unkillable",
			 seconds);
		return 1;
	}
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	snprintf(verdict->reason, sizeof(verdict->reason), "%s", strsignal(WTERMSIG(status)));
	return 1;
}

static void show_output(FILE *output)
{
	char line[200];

	rewind(output);
	for (int i = 0; i < OUTPUT_LINES && fgets(line, sizeof(line), output); i++)
		printf("#   | %.*s\n", (int)strcspn(line, "\n"), line);
}

bool case_run(const struct test_case *test, int number, bool reversed)
{
	FILE *output = fdopen(memfd_create("output", 0), "r");
	__u64 start = now_us();
	bool failed;
	int code;

	if (!verdict)
		verdict = mmap(NULL, sizeof(*verdict), PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (!output || verdict == MAP_FAILED)
		error(2, errno, "cannot prepare a case");
	memset(verdict, 0, sizeof(*verdict));
	settings.patient = settings.lossy || (test->needs & ON_REQUEST);

	if (is_exempt(local, test) || is_exempt(peer, test))
		code = EXIT_SKIPPED;
	else
		code = run_forked(test, reversed, fileno(output));
	failed = code && code != EXIT_SKIPPED;

	printf("%s %d - %s%s", failed ? "not ok" : "ok", number, test->name,
	       reversed ? " (reversed)" : "");
	if (code == EXIT_SKIPPED)
		printf(" # SKIP %s", verdict->reason);
	else if (settings.verbose)
		printf(" # %llu ms", (now_us() - start) / 1000);
	putchar('\n');
	if (failed)
		printf("#   %s\n", verdict->reason);
	if (failed && *verdict->step)
		printf("#   during: %s\n", verdict->step);
	if (failed || settings.verbose)
		show_output(output);
	fclose(output);
	return !failed;
}
