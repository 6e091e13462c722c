// SPDX-License-Identifier: GPL-2.0
/*
 * The x86-64 interpreter, against this machine's CPU, which is stepped through as many
 * instructions as the interpreter has run. The input is flags, registers and then code.
 */
#include <asm/page.h>

#include "doorbell/arch/interpret.h"
#include "fuzz.h"

/* Three pages, at an address that the sanitizer leaves free. */
#define CODE		0x40000000UL
#define DATA		(CODE + PAGE_SIZE)
#define WINDOW		(DATA + PAGE_SIZE)
#define WINDOW_LENGTH	512

#define ARITHMETIC_FLAGS	0x8d5
#define TRAP_FLAG		0x100

/* The C library's types, as far as they matter here. */
struct c_action {
	void (*handler)(int signal, void *info, void *context);
	u64 mask[16];
	int flags;
	void (*restorer)(void);
};

struct c_context {
	u64 before[5];
	u64 regs[SOFTHCA_X86_REGS];
	u64 flags;
	u64 between[14];
	u64 blocked;
};

int c_sigaction(int signal, const struct c_action *action, void *old) asm("sigaction");
void *mmap(void *address, size_t length, int protection, int flags, int fd, long offset);

#define C_SIGTRAP		5
#define C_SIGALRM		14
#define C_INFO_ON_OWN_STACK	0x08000004
#define C_READ_WRITE_EXECUTE	7
#define C_ANONYMOUS_PRIVATE	0x22

/* Where a signal's context keeps each register. */
static const u8 places[SOFTHCA_X86_REGS] = {
	13, 14, 12, 11, 15, 10, 9, 8, 0, 1, 2, 3, 4, 5, 6, 7, 16
};

static struct softhca_x86_task native;
static unsigned int steps_left;

/* A breakpoint puts @native in the harness's place, and its last step puts the harness back. */
static void on_trap(int signal, void *info, void *argument)
{
	struct c_context *context = argument;
	static struct c_context harness;

	if (!(context->flags & TRAP_FLAG)) {
		harness = *context;
		for (int i = 0; i < SOFTHCA_X86_REGS; i++)
			context->regs[places[i]] = native.regs[i];
		context->flags = (context->flags & ~ARITHMETIC_FLAGS) | native.flags | TRAP_FLAG;
		/* The fuzzer's timer would find no stack. */
		context->blocked |= BIT(C_SIGALRM - 1);
	} else if (!--steps_left) {
		for (int i = 0; i < SOFTHCA_X86_REGS; i++)
			native.regs[i] = context->regs[places[i]];
		native.flags = context->flags & ARITHMETIC_FLAGS;
		*context = harness;
	}
}

static void set_up(void)
{
	struct c_action action = { .handler = on_trap, .flags = C_INFO_ON_OWN_STACK };

	REQUIRE(mmap((void *)CODE, 3 * PAGE_SIZE, C_READ_WRITE_EXECUTE, C_ANONYMOUS_PRIVATE, -1, 0) ==
		(void *)CODE);
	REQUIRE(!c_sigaction(C_SIGTRAP, &action, NULL));
	for (size_t i = 0; i < PAGE_SIZE / sizeof(u64); i++)
		((u64 *)DATA)[i] = i % 4 ? 0x9e3779b97f4a7c15 * i : DATA + 8 * (i ^ 5);
}

static bool load(struct softhca_x86_task *task, u64 address, unsigned int size, u64 *value)
{
	REQUIRE(size && size <= sizeof(*value) && address % size == 0);
	if (address - DATA >= PAGE_SIZE)
		return false;
	*value = 0;
	memcpy(value, (void *)address, size);
	return true;
}

static u64 take_register(struct input *input)
{
	u8 byte = take(input, 1);

	switch (byte % 4) {
	case 0:
		return (s8)byte / 4;
	case 1:
		return DATA + byte / 4 * 8;
	case 2:
		return WINDOW + byte / 4 * 8;
	default:
		return take(input, 8);
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct softhca_burst burst = { .start = WINDOW, .length = WINDOW_LENGTH };
	struct softhca_x86_task task = { .code_address = CODE, .load = load };
	struct input input = { data, size };
	static u8 stored[PAGE_SIZE];
	static bool ready;

	if (!ready)
		set_up();
	ready = true;
	task.flags = take(&input, 2) & ARITHMETIC_FLAGS;
	for (int i = 0; i < SOFTHCA_X86_RIP; i++)
		task.regs[i] = take_register(&input);
	task.regs[SOFTHCA_X86_RIP] = CODE;
	task.code = input.data;
	task.code_length = min(input.size, PAGE_SIZE);
	native = task;

	steps_left = softhca_interpret_x86(&task, &burst);
	REQUIRE(steps_left <= SOFTHCA_BURST_STORES * SOFTHCA_BURST_GAP);
	memset(stored, 0x5a, PAGE_SIZE);
	for (unsigned int i = 0; i < burst.count; i++) {
		u64 value = burst.stores[i].value;

		REQUIRE(burst.stores[i].offset + burst.stores[i].size <= WINDOW_LENGTH);
		memcpy(stored + burst.stores[i].offset, &value, burst.stores[i].size);
	}

	memset((void *)WINDOW, 0x5a, PAGE_SIZE);
	memcpy((void *)CODE, task.code, task.code_length);
	if (steps_left)
		asm volatile("int3" : : : "memory");
	REQUIRE(!memcmp(native.regs, task.regs, sizeof(task.regs)));
	REQUIRE(native.flags == task.flags);
	REQUIRE(!memcmp(stored, (void *)WINDOW, PAGE_SIZE));
	return 0;
}
