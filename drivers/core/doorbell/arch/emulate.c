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

/* In the order of their encodings. */
#define X86_REGISTERS(X)								\
	X(0, ax) X(1, cx) X(2, dx) X(3, bx) X(4, sp) X(5, bp) X(6, si) X(7, di) X(8, r8) \
	X(9, r9) X(10, r10) X(11, r11) X(12, r12) X(13, r13) X(14, r14) X(15, r15)	\
	X(SOFTHCA_X86_RIP, ip)
#define GET_REGISTER(number, name)	[number] = regs->name,
#define PUT_REGISTER(number, name)	regs->name = task.regs[number];

/* How much of the code around a store is copied, for the rest of its loop. */
#define CODE_BEFORE	64
#define CODE_AFTER	160

static bool decode_insn(struct pt_regs *regs, const u8 *code, size_t length,
			struct softhca_insn *insn)
{
	const u64 values[SOFTHCA_X86_REGS] = { X86_REGISTERS(GET_REGISTER) };

	return user_64bit_mode(regs) && softhca_decode_x86(code, length, values, insn);
}

static bool load_from_task(u64 address, unsigned int size, u64 *value)
{
	const void __user *from = u64_to_user_ptr(address);

	switch (size) {
	case sizeof(u8):
		return !get_user(*value, (const u8 __user *)from);
	case sizeof(u16):
		return !get_user(*value, (const u16 __user *)from);
	case sizeof(u32):
		return !get_user(*value, (const u32 __user *)from);
	default:
		return !get_user(*value, (const u64 __user *)from);
	}
}

/* A string move would do, but an emulated CPU takes longer over it than over the whole run. */
static bool copy_code(u64 *to, const u64 __user *from, size_t length)
{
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

void softhca_run_ahead(struct softhca_burst *burst)
{
	u64 code[(CODE_BEFORE + CODE_AFTER) / sizeof(u64)];
	struct pt_regs *regs = task_pt_regs(current);
	/* Only the page that holds the store's last byte is known to be executable. */
	unsigned long last = round_down(regs->ip - 1, sizeof(u64));
	unsigned long before = min(offset_in_page(last), (unsigned long)CODE_BEFORE);
	unsigned long after = min(PAGE_SIZE - offset_in_page(last), (unsigned long)CODE_AFTER);
	struct softhca_x86_task task = {
		.regs = { X86_REGISTERS(GET_REGISTER) },
		.flags = regs->flags,
		.code = (const u8 *)code,
		.code_address = last - before,
		.code_length = before + after,
		.load = load_from_task,
	};

	burst->count = 0;
	/* A debugger's single steps and hardware breakpoints need the CPU. */
	if (regs->flags & X86_EFLAGS_TF || current->ptrace)
		return;
	pagefault_disable();
	if (copy_code(code, u64_to_user_ptr(task.code_address), task.code_length))
		softhca_interpret_x86(&task, burst);
	pagefault_enable();
	X86_REGISTERS(PUT_REGISTER)
	regs->flags = task.flags;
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
