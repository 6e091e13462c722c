/* SPDX-License-Identifier: GPL-2.0 */
/* Finding out what a trapped instruction meant to store. */
#ifndef SOFTHCA_DOORBELL_ARCH_DECODE_H
#define SOFTHCA_DOORBELL_ARCH_DECODE_H

#include <linux/types.h>

struct softhca_store;

/* User-mode Linux repeats a fault until a page is mapped, whatever the registers say. */
#if (defined(CONFIG_X86_64) && !defined(CONFIG_UML)) || \
	(defined(CONFIG_ARM64) && !defined(CONFIG_CPU_BIG_ENDIAN))
#define SOFTHCA_CAN_TRAP	1
#else
#define SOFTHCA_CAN_TRAP	0
#endif

/**
 * struct softhca_insn - a decoded store instruction
 * @value: the bytes that it stores, read as a little-endian number
 * @size: how many those are: 4 or 8
 * @length: of the instruction, in bytes
 * @writes_back: whether it also sets register @base to @new_base
 */
struct softhca_insn {
	u64 address;
	u64 value;
	u8 size;
	u8 length;
	bool writes_back;
	u8 base;
	u64 new_base;
};

#define SOFTHCA_X86_MAX_LENGTH	15
/* In the order of their encodings, RAX to R15, and then RIP. */
#define SOFTHCA_X86_RIP		16
#define SOFTHCA_X86_REGS	17

#define SOFTHCA_ARM64_LENGTH	4
/* X0 to X30, and then SP. */
#define SOFTHCA_ARM64_SP	31
#define SOFTHCA_ARM64_REGS	32

/* Pure functions. Return: false unless the @length bytes at @code begin with a plain store. */
bool softhca_decode_x86(const u8 *code, size_t length, const u64 *regs,
			struct softhca_insn *insn);
bool softhca_decode_arm64(const u8 *code, size_t length, const u64 *regs,
			  struct softhca_insn *insn);

/**
 * softhca_emulate_store() - step the current task past the store that has faulted
 * @address: of the fault, which must have come from user mode
 * @store: gets the size and the value
 *
 * Return: 0 if the instruction is a naturally aligned store to exactly @address by a
 * 64-bit task. Otherwise nothing changes; after -EAGAIN the task should fault again.
 */
int softhca_emulate_store(unsigned long address, struct softhca_store *store);

#endif
