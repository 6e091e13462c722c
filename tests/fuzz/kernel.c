// SPDX-License-Identifier: GPL-2.0
/* The kernel functions that fuzzed code calls. A call to any other one crashes. */
#include <linux/crc32.h>
#include <linux/crc32c.h>
#include <linux/sched.h>
#include <linux/timekeeping.h>

#include "fuzz.h"

static struct task_struct only_task;
struct task_struct *fuzz_task = &only_task;

pid_t __task_pid_nr_ns(struct task_struct *task, enum pid_type type, struct pid_namespace *ns)
{
	return 1;
}

int __cond_resched(void)
{
	return 0;
}

/* Not a CRC, but it reads the same bytes. */
u32 crc32_le(u32 crc, const u8 *bytes, size_t length)
{
	while (length--)
		crc += *bytes++;
	return crc;
}

u32 crc32c(u32 crc, const void *bytes, unsigned int length)
{
	return crc32_le(crc, bytes, length);
}

ktime_t ktime_get(void)
{
	return 0;
}

ktime_t ktime_get_with_offset(enum tk_offsets offset)
{
	return 0;
}
