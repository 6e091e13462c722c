// SPDX-License-Identifier: GPL-2.0
/* Processes that come to harm, one that must not, and what they have mapped. */
#include <limits.h>
#include <rdma/ib_user_verbs.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "robustness.h"

#define MAX_MAPPINGS 512

pid_t child_start(void (*body)(long arg), long arg)
{
	pid_t child;

	fflush(stdout);
	child = fork();
	CHECK(child >= 0);
	if (child)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	MUST(setrlimit(RLIMIT_CORE, &(struct rlimit){}));
	side_open(peer);
	side_open(local);
	body(arg);
	fflush(stdout);
	_exit(0);
}

int child_wait(pid_t child)
{
	int status;

	CHECK_EQ(waitpid(child, &status, 0), child);
	if (WIFSIGNALED(status))
		return WTERMSIG(status);
	/* It has left its reason in the verdict. */
	if (WEXITSTATUS(status))
		_exit(WEXITSTATUS(status));
	return 0;
}

void *shared_zalloc(size_t bytes)
{
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	CHECK(memory != MAP_FAILED);
	return memory;
}

static struct {
	atomic_bool started, dismissed;
	pid_t pid;
} *bystander;

static void stand_by(long unused __attribute__((unused)))
{
	struct pair pair = pair_new(IBV_QPT_RC);

	while (!bystander->dismissed) {
		transfer_each(pair, 5000);
		bystander->started = true;
		usleep(5000);
	}
	transfer_each(pair, 5000);
	EXPECT_NO_EVENT(local);
	EXPECT_NO_EVENT(peer);
}

void bystander_start(void)
{
	bystander = shared_zalloc(sizeof(*bystander));
	bystander->pid = child_start(stand_by, 0);
	AWAIT(bystander->started);
}

void bystander_finish(void)
{
	bystander->dismissed = true;
	CHECK_EQ(child_wait(bystander->pid), 0);
}

const struct mapping *mappings(void)
{
	static struct mapping list[MAX_MAPPINGS + 1];
	FILE *smaps = MADE(fopen("/proc/self/smaps", "r"));
	unsigned long start, end;
	struct mapping *next = list;
	char line[PATH_MAX], rights[5];

	while (fgets(line, sizeof(line), smaps)) {
		if (sscanf(line, "%lx-%lx %4s", &start, &end, rights) == 3) {
			CHECK(next < list + MAX_MAPPINGS);
			*next++ = (struct mapping){
				.start = (char *)start,
				.length = end - start,
				.writable = rights[1] == 'w',
				.of_device = strstr(line, "/dev/infiniband/uverbs"),
				.is_stack = strstr(line, "[stack]"),
			};
		} else if (!strncmp(line, "VmFlags:", 8)) {
			next[-1].is_doorbell = next[-1].of_device && strstr(line, " pf");
		}
	}
	fclose(smaps);
	*next = (struct mapping){};
	return list;
}

struct mapping reopen_for_doorbell(void)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	char *known[MAX_MAPPINGS];
	size_t count = 0, i;

	for (const struct mapping *each = mappings(); each->length; each++)
		if (each->is_doorbell)
			known[count++] = each->start;
	side_open(local);
	/* Some providers map the doorbell with each queue that needs it. */
	end_new(local, &options);
	for (const struct mapping *each = mappings(); each->length; each++) {
		for (i = 0; i < count && known[i] != each->start; i++)
			;
		if (each->is_doorbell && i == count)
			return *each;
	}
	FAIL("opening %s mapped no doorbell", local->name);
}

int destroy_in_kernel(struct ibv_context *context, __u32 command, __u32 handle)
{
	struct ib_uverbs_destroy_cq_resp response;
	/* Destroying a CQ takes the same request as a QP, and has the longer response. */
	struct {
		struct ib_uverbs_cmd_hdr header;
		union {
			struct ib_uverbs_destroy_qp queue;
			struct ib_uverbs_dereg_mr region;
		};
	} request = { .queue = { (uintptr_t)&response, handle } };
	size_t size = sizeof(request);

	request.header.command = command;
	if (command == IB_USER_VERBS_CMD_DEREG_MR) {
		request.region.mr_handle = handle;
		size = sizeof(request.header) + sizeof(request.region);
	} else {
		request.header.out_words = sizeof(response) / 4;
	}
	request.header.in_words = size / 4;
	return write(context->cmd_fd, &request, size) < 0 ? errno : 0;
}
