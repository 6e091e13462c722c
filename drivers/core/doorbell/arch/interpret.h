/* SPDX-License-Identifier: GPL-2.0 */
/* Running ahead of a task, so that a burst of stores to a doorbell page costs one fault. */
#ifndef SOFTHCA_DOORBELL_ARCH_INTERPRET_H
#define SOFTHCA_DOORBELL_ARCH_INTERPRET_H

#include "doorbell/arch/decode.h"

#if SOFTHCA_CAN_TRAP && defined(CONFIG_X86_64)
#define SOFTHCA_CAN_RUN_AHEAD	1
#else
#define SOFTHCA_CAN_RUN_AHEAD	0
#endif

/* The longest push is 36 stores, and no copy loop has this many instructions between two. */
#define SOFTHCA_BURST_STORES	40
#define SOFTHCA_BURST_GAP	16

/**
 * struct softhca_burst - the stores that a run has made, in their order
 * @start: the first address that it may store to
 * @length: how many bytes from there; at most a page
 * @count: of @stores, whose offsets count from @start
 */
struct softhca_burst {
	u64 start;
	u32 length;
	unsigned int count;
	struct {
		u64 value;
		u16 offset;
		u8 size;
	} __packed stores[SOFTHCA_BURST_STORES];
};

/**
 * struct softhca_x86_task - what the interpreter sees of a task
 * @flags: RFLAGS, of which it changes only the six arithmetic bits
 * @code: a copy of the @code_length bytes at @code_address; it runs nothing else
 * @load: reads 1, 2, 4 or 8 naturally aligned bytes, or returns false
 */
struct softhca_x86_task {
	u64 regs[SOFTHCA_X86_REGS];
	u64 flags;
	const u8 *code;
	u64 code_address;
	size_t code_length;
	bool (*load)(struct softhca_x86_task *task, u64 address, unsigned int size, u64 *value);
};

/*
 * Run @task up to the first instruction that is unknown, would fault or stores outside @burst.
 * Wherever it stops, the task is as the CPU would have left it. Return: how many have run.
 */
unsigned int softhca_interpret_x86(struct softhca_x86_task *task, struct softhca_burst *burst);

/* Do that to the current task, which has just been stepped past a store. It may do nothing. */
void softhca_run_ahead(struct softhca_burst *burst);

#endif
