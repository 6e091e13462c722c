// SPDX-License-Identifier: GPL-2.0
/* All that depends on the architecture: a task's registers, and stepping it past a store. */
#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <softhca/doorbell.h>

#include "doorbell/arch/decode.h"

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

static bool decode_insn(struct pt_regs *regs, const u8 *code, size_t length,
			struct softhca_insn *insn)
{
	const u64 values[SOFTHCA_X86_REGS] = {
		regs->ax, regs->cx, regs->dx, regs->bx, regs->sp, regs->bp, regs->si, regs->di,
		regs->r8, regs->r9, regs->r10, regs->r11, regs->r12, regs->r13, regs->r14,
		regs->r15, regs->ip,
	};

	return user_64bit_mode(regs) && softhca_decode_x86(code, length, values, insn);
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
