/* SPDX-License-Identifier: GPL-2.0 */
/* What the cases that break a device, or misuse one, need beyond the conformance harness. */
#ifndef ROBUSTNESS_H
#define ROBUSTNESS_H

#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

#define AWAIT(condition)							\
	do {									\
		struct patience patience = {};					\
										\
		while (!(condition))						\
			if (!keep_waiting(&patience))				\
				FAIL("gave up waiting for %s", #condition);	\
	} while (0)

/* Files and commands: support/files.c */

__printf(2, 3) void file_write(const char *path, const char *format, ...);
/* The number that follows the first @label in a file, or in what a command prints. */
long long file_number(const char *path, const char *label);
__printf(2, 3) long long command_number(const char *label, const char *format, ...);

__printf(3, 4) void fault_set(const struct side *side, const char *name, const char *format, ...);
bool fault_reads(const struct side *side, const char *name, const char *text);
__u64 counter(const struct side *side, const char *name);

/* How far a counter has moved since watch(). */
struct watch {
	const struct side *side;
	const char *name;
	__u64 start;
};

struct watch watch(const struct side *side, const char *name);
__u64 moved(struct watch watched);

static inline bool one_device(void)
{
	return !strcmp(local->name, peer->name);
}

static inline bool side_is_gone(const struct side *side)
{
	return access(side->device->ibdev_path, F_OK);
}

/* Processes: support/process.c */

/* Runs @body in a process that opens the devices anew, and leaves all cleaning to the kernel. */
pid_t child_start(void (*body)(long arg), long arg);
/* Returns the signal that ended the child, or 0. Its failure or skip becomes ours. */
int child_wait(pid_t child);
void *shared_zalloc(size_t bytes);

/* Another process, whose checked transfers must all succeed between these two calls. */
void bystander_start(void);
void bystander_finish(void);

struct mapping {
	char *start;
	size_t length;
	bool writable;
	bool of_device;
	bool is_doorbell;
	bool is_stack;
};

/* The list ends with an empty entry, and lasts until the next call. */
const struct mapping *mappings(void);
/* Opens @local once more. Nothing has rung the doorbells of that context. */
struct mapping reopen_for_doorbell(void);
/* Has the kernel destroy an object without the provider's knowledge; returns an errno. */
int destroy_in_kernel(struct ibv_context *context, __u32 command, __u32 handle);

/* Traffic: support/load.c */

/* A connection that is kept full of WRITEs, with a receive waiting at the writer's end. */
struct load {
	struct pair pair;
	struct ibv_send_wr *write;
	unsigned int posted, completed;
};

struct load *load_new(void);
/* Posts and polls once. Returns false when a request fails or is refused. */
bool load_advance(struct load *load);
/* Checked SENDs, WRITEs and READs. */
void transfer_each(struct pair pair, size_t length);
/* Its requests time out after some milliseconds, and are sent @retries more times. */
struct pair hasty_pair(int retries);

/* The verbs that can be made to fail: support/verbs.c */

struct verb {
	const char *name;	/* as fail_verb takes it */
	unsigned int needs;
	/* Makes what the call needs. May be NULL. */
	void (*prepare)(void);
	/* Makes the call; returns an errno, or -1 if it failed without one. */
	int (*call)(void);
};

/* Calls @visit for each verb that @local has, and destroys what that made. */
void visit_verbs(void (*visit)(const struct verb *verb));

#endif
