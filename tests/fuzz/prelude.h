/* SPDX-License-Identifier: GPL-2.0 */
/* Precedes every file: what User-mode Linux's headers cannot do in an ordinary process. */

/* They would look for the current task at the bottom of the stack. */
#define __ASM_GENERIC_CURRENT_H
#define current	fuzz_task
extern struct task_struct *fuzz_task;
