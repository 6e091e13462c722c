// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps an emulated guest alive while its kernel patches its own code. It is
 * built for the throw-away guests only, and is never installed.
 *
 * To change an instruction, Linux puts an int3 over its first byte, writes the
 * rest, and then replaces the int3. QEMU discards its translation of a byte
 * when that byte is written, but before 8.1 it misses a translation that
 * another CPU's thread is still making. That one keeps the int3 for good, and
 * the kernel dies of a breakpoint that is not in its memory.
 */

#include <linux/kdebug.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <asm/text-patching.h>

static unsigned int repairs;
module_param(repairs, uint, 0444);
MODULE_PARM_DESC(repairs, "How many stale translations have been discarded");

/*
 * Stores the byte that is already there, which makes QEMU translate it again.
 * The store is atomic, so it cannot undo a patch that another CPU is making.
 * text_poke() takes a mutex, and write_cr0() refuses to clear this bit.
 */
static __always_inline void qemu_int3_retranslate(u8 *code)
{
	unsigned long cr0 = native_read_cr0();

	asm volatile("mov %1, %%cr0; lock orb $0, %0; mov %2, %%cr0"
		     : "+m" (*code) : "r" (cr0 & ~X86_CR0_WP), "r" (cr0) : "cc", "memory");
}

static int qemu_int3_notify(struct notifier_block *block, unsigned long event, void *data)
{
	struct pt_regs *regs = ((struct die_args *)data)->regs;
	u8 *code;

	if (event != DIE_INT3 || user_mode(regs))
		return NOTIFY_DONE;

	code = (u8 *)regs->ip - INT3_INSN_SIZE;
	if (READ_ONCE(*code) == INT3_INSN_OPCODE)
		return NOTIFY_DONE;

	qemu_int3_retranslate(code);
	regs->ip -= INT3_INSN_SIZE;
	repairs++;
	return NOTIFY_STOP;
}
NOKPROBE_SYMBOL(qemu_int3_notify);

static struct notifier_block qemu_int3_notifier = {
	.notifier_call = qemu_int3_notify,
};

static int __init qemu_int3_init(void)
{
	return register_die_notifier(&qemu_int3_notifier);
}
module_init(qemu_int3_init);

static void __exit qemu_int3_exit(void)
{
	unregister_die_notifier(&qemu_int3_notifier);
}
module_exit(qemu_int3_exit);

MODULE_DESCRIPTION("Discards QEMU's stale translations of patched kernel code");
MODULE_LICENSE("GPL");
