// SPDX-License-Identifier: GPL-2.0
/* All that depends on the architecture: a task's registers, and stepping it past stores. */
#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <softhca/doorbell.h>

#include "doorbell/arch/interpret.h"

#if SOFTHCA_CAN_TRAP

static int read_code(u8 *code, unsigned long address, size_t length)
{
	const void __user *from = (const void __user *)address;
	int err;

	if (!copy_from_user_nofault(code, from, length))
		return 0;
	/* The page has gone since the CPU read it. A writer may be waiting for this fault. */
	if (!mmap_read_trylock(current->mm))
		return -EAGAIN;
	err = fixup_user_fault(current->mm, address, 0, NULL) ?:
	      copy_from_user_nofault(code, from, length);
	mmap_read_unlock(current->mm);
	return err;
}

#ifdef CONFIG_X86_64

#define MAX_LENGTH	SOFTHCA_X86_MAX_LENGTH

/* How much of the code around a store is copied, for the rest of its loop. */
#define CODE_BEFORE	64
#define CODE_AFTER	160

#define PLACE(name)	offsetof(struct pt_regs, name)

/* In the order of their encodings. */
static const u8 register_places[SOFTHCA_X86_REGS] = {
	PLACE(ax), PLACE(cx), PLACE(dx), PLACE(bx), PLACE(sp), PLACE(bp), PLACE(si), PLACE(di),
	PLACE(r8), PLACE(r9), PLACE(r10), PLACE(r11), PLACE(r12), PLACE(r13), PLACE(r14),
	PLACE(r15), PLACE(ip),
};

static void get_registers(const struct pt_regs *regs, u64 *values)
{
	/* Each doorbell comes here, and an emulated CPU is slow at loops. */
#pragma GCC unroll 32
	for (int i = 0; i < SOFTHCA_X86_REGS; i++)
		values[i] = *(const unsigned long *)((const u8 *)regs + register_places[i]);
}

static void put_registers(struct pt_regs *regs, const u64 *values)
{
	for (int i = 0; i < SOFTHCA_X86_REGS; i++)
		*(unsigned long *)((u8 *)regs + register_places[i]) = values[i];
}

static bool decode_insn(struct pt_regs *regs, const u8 *code, size_t length,
			struct softhca_insn *insn)
{
	u64 values[SOFTHCA_X86_REGS];

	get_registers(regs, values);
	return user_64bit_mode(regs) && softhca_decode_x86(code, length, values, insn);
}

/* A string move would do, but an emulated CPU takes longer over it than over a whole run. */
static bool copy_words(u64 *to, u64 address, size_t length)
{
	const u64 __user *from = u64_to_user_ptr(address);

	if (!user_read_access_begin(from, length))
		return false;
	for (size_t i = 0; i < length / sizeof(*to); i++)
		unsafe_get_user(to[i], from + i, fault);
	user_read_access_end();
	return true;
fault:
	user_read_access_end();
	return false;
}

/* @line is a copy of the task's memory from @next up to @end, each word at its place in a line. */
struct running_task {
	struct softhca_x86_task task;
	u64 line[L1_CACHE_BYTES / sizeof(u64)];
	u64 next;
	u64 end;
};

/*
 * Opening user access costs more than reading the rest of the line. Only loads that ascend
 * are served from that copy, so memory is still read in the program's order.
 */
static bool load_from_task(struct softhca_x86_task *task, u64 address, unsigned int size,
			   u64 *value)
{
	struct running_task *run = container_of(task, struct running_task, task);
	u64 word = round_down(address, sizeof(u64));
	u64 *copy = &run->line[word % sizeof(run->line) / sizeof(u64)];

	if (word < run->next || word >= run->end) {
		run->end = size == sizeof(u64) ? round_up(word + 1, sizeof(run->line)) :
						 word + sizeof(u64);
		if (!copy_words(copy, word, run->end - word))
			return false;
	}
	run->next = word + sizeof(u64);
	*value = *copy >> (address - word) * BITS_PER_BYTE & GENMASK_ULL(size * BITS_PER_BYTE - 1, 0);
	return true;
}

void softhca_run_ahead(struct softhca_burst *burst)
{
	u64 code[(CODE_BEFORE + CODE_AFTER) / sizeof(u64)];
	struct pt_regs *regs = task_pt_regs(current);
	/* Only the page that holds the store's last byte is known to be executable. */
	unsigned long last = round_down(regs->ip - 1, sizeof(u64));
	unsigned long before = min_t(size_t, offset_in_page(last), CODE_BEFORE);
	unsigned long after = min_t(size_t, PAGE_SIZE - offset_in_page(last), CODE_AFTER);
	struct running_task run;
	struct softhca_x86_task *task = &run.task;

	burst->count = 0;
	/* A debugger's single steps and hardware breakpoints need the CPU. */
	if (regs->flags & X86_EFLAGS_TF || current->ptrace)
		return;
	*task = (struct softhca_x86_task) {
		.flags = regs->flags,
		.code = (const u8 *)code,
		.code_address = last - before,
		.code_length = before + after,
		.load = load_from_task,
	};
	get_registers(regs, task->regs);
	run.next = 0;
	run.end = 0;
	pagefault_disable();
	if (copy_words(code, task->code_address, task->code_length))
		softhca_interpret_x86(task, burst);
	pagefault_enable();
	put_registers(regs, task->regs);
	regs->flags = task->flags;
}

static void step_over_insn(struct pt_regs *regs, const struct softhca_insn *insn)
{
	regs->ip += insn->length;
	regs->flags &= ~X86_EFLAGS_RF;

	/* The CPU has executed nothing, so a debugger's single step ends only if we say so. */
	if (regs->flags & X86_EFLAGS_TF) {
		struct kernel_siginfo info;

		clear_siginfo(&info);
		info.si_signo = SIGTRAP;
		info.si_code = TRAP_TRACE;
		info.si_addr = (void __user *)regs->ip;
		send_sig_info(SIGTRAP, &info, current);
	}
}

#else /* CONFIG_ARM64 */

#include <asm/debug-monitors.h>

#define MAX_LENGTH	SOFTHCA_ARM64_LENGTH

static bool decode_insn(struct pt_regs *regs, const u8 *code, size_t length,
			struct softhca_insn *insn)
{
	u64 values[SOFTHCA_ARM64_REGS];

	memcpy(values, regs->regs, sizeof(regs->regs));
	values[SOFTHCA_ARM64_SP] = regs->sp;
	return !compat_user_mode(regs) && softhca_decode_arm64(code, length, values, insn);
}

static void step_over_insn(struct pt_regs *regs, const struct softhca_insn *insn)
{
	if (insn->writes_back && insn->base == SOFTHCA_ARM64_SP)
		regs->sp = insn->new_base;
	else if (insn->writes_back)
		regs->regs[insn->base] = insn->new_base;
	regs->pc += insn->length;
	/* Like any instruction, it ends a debugger's single step and a branch's landing check. */
	regs->pstate &= ~(DBG_SPSR_SS | PSR_BTYPE_MASK);
}

#endif

/* The next page may not exist, so it is read only if this one does not hold a whole store. */
static int fetch_insn(struct pt_regs *regs, struct softhca_insn *insn)
{
	unsigned long ip = instruction_pointer(regs);
	size_t head = min_t(size_t, MAX_LENGTH, PAGE_SIZE - offset_in_page(ip));
	u8 code[MAX_LENGTH];
	int err;

	err = read_code(code, ip, head);
	if (err || decode_insn(regs, code, head, insn))
		return err;
	return read_code(code + head, ip + head, MAX_LENGTH - head) ?:
	       decode_insn(regs, code, MAX_LENGTH, insn) ? 0 : -EINVAL;
}

int softhca_emulate_store(unsigned long address, struct softhca_store *store)
{
	struct pt_regs *regs = task_pt_regs(current);
	struct softhca_insn insn;
	int err;

	err = fetch_insn(regs, &insn);
	if (err)
		return err;
	if (untagged_addr(insn.address) != address || !IS_ALIGNED(address, insn.size))
		return -EINVAL;

	store->size = insn.size;
	store->value = insn.value;
	step_over_insn(regs, &insn);
	return 0;
}

#else

int softhca_emulate_store(unsigned long address, struct softhca_store *store)
{
	return -EOPNOTSUPP;
}

#endif
