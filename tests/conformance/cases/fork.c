// SPDX-License-Identifier: GPL-2.0
/* A context that is opened in one process and used in its child, as a daemon does. */
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

static void use_new_queues(void)
{
	size_t mark = owned_mark();
	struct pair pair = pair_new(IBV_QPT_RC);

	transfer(pair.a, pair.b, IBV_WR_SEND, 5000);
	/* By now a polled doorbell has been unmapped again, in whichever process has it. */
	usleep(30000);
	transfer(pair.b, pair.a, IBV_WR_RDMA_READ, 5000);
	release_since(mark);
}

static void use_in_child(long parent_has_rung)
{
	pid_t child;
	int status;

	if (parent_has_rung)
		use_new_queues();
	child = fork();
	CHECK(child >= 0);
	if (!child) {
		use_new_queues();
		_exit(0);
	}
	CHECK_EQ(waitpid(child, &status, 0), child);
	/* A child that fails a check leaves its reason in the verdict. */
	if (WIFEXITED(status) && WEXITSTATUS(status))
		_exit(WEXITSTATUS(status));
	CHECK_EQ(status, 0);
	use_new_queues();
}

TEST_WITH(fork, after_open, 0, use_in_child, false)
TEST_WITH(fork, after_traffic, 0, use_in_child, true)
