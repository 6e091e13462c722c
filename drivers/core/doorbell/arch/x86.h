/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the parts of an x86-64 instruction. */
#ifndef SOFTHCA_DOORBELL_ARCH_X86_H
#define SOFTHCA_DOORBELL_ARCH_X86_H

#include <linux/bitfield.h>
#include <linux/bitops.h>
#include <linux/minmax.h>
#include <linux/swab.h>

#include "doorbell/arch/decode.h"

#define REX_MASK	0xf0
#define REX		0x40
#define REX_W		BIT(3)
#define REX_R		BIT(2)
#define REX_X		BIT(1)
#define REX_B		BIT(0)

#define OP_ESCAPE	0x0f
#define OP_ESCAPE_38	0x0f38
#define OP_MOV		0x89
#define OP_MOV_IMM	0xc7

#define MODRM_MOD	GENMASK(7, 6)
#define MODRM_REG	GENMASK(5, 3)
#define MODRM_RM	GENMASK(2, 0)
#define SIB_SCALE	GENMASK(7, 6)
#define SIB_INDEX	GENMASK(5, 3)
#define SIB_BASE	GENMASK(2, 0)

enum { MOD_PLAIN, MOD_DISP8, MOD_DISP32, MOD_REGISTER };

#define RM_SIB		4
#define INDEX_NONE	4
#define BASE_NONE	5	/* with MOD_PLAIN; without a SIB byte it means RIP */

/* Reads past @length give zeroes, so only the final position needs a check. */
struct reader {
	const u8 *code;
	size_t length;
	size_t position;
	u8 rex;
};

static __always_inline u8 next_byte(struct reader *reader)
{
	size_t position = reader->position++;

	return position < reader->length ? reader->code[position] : 0;
}

static __always_inline s32 next_s32(struct reader *reader)
{
	u32 value = 0;

	for (int shift = 0; shift < 32; shift += 8)
		value |= (u32)next_byte(reader) << shift;
	return value;
}

/* CS, SS, DS and ES mean nothing in 64-bit mode, and assemblers pad with them. */
static __always_inline bool is_padding(u8 byte)
{
	return byte == 0x2e || byte == 0x36 || byte == 0x3e || byte == 0x26;
}

static __always_inline u32 read_opcode(struct reader *reader)
{
	u32 opcode;

	do {
		opcode = next_byte(reader);
	} while (is_padding(opcode));

	if ((opcode & REX_MASK) == REX) {
		reader->rex = opcode;
		opcode = next_byte(reader);
	}
	while (opcode == OP_ESCAPE || opcode == OP_ESCAPE_38)
		opcode = opcode << 8 | next_byte(reader);
	return opcode;
}

static __always_inline unsigned int register_number(const struct reader *reader, u8 field,
						    u8 rex_bit)
{
	return reader->rex & rex_bit ? field + 8 : field;
}

static __always_inline bool is_rip_relative(u8 modrm)
{
	return FIELD_GET(MODRM_MOD, modrm) == MOD_PLAIN && FIELD_GET(MODRM_RM, modrm) == BASE_NONE;
}

/* Return: the address, but for RIP, which counts from the end of the instruction. */
static __always_inline u64 read_address(struct reader *reader, u8 modrm, const u64 *regs)
{
	u8 mod = FIELD_GET(MODRM_MOD, modrm);
	u8 base = FIELD_GET(MODRM_RM, modrm);
	u64 address = 0;

	if (base == RM_SIB) {
		u8 sib = next_byte(reader);
		unsigned int index = register_number(reader, FIELD_GET(SIB_INDEX, sib), REX_X);

		if (index != INDEX_NONE)
			address = regs[index] << FIELD_GET(SIB_SCALE, sib);
		base = FIELD_GET(SIB_BASE, sib);
	}
	if (mod == MOD_PLAIN && base == BASE_NONE)
		return address + next_s32(reader);

	address += regs[register_number(reader, base, REX_B)];
	if (mod == MOD_DISP8)
		address += (s8)next_byte(reader);
	else if (mod == MOD_DISP32)
		address += next_s32(reader);
	return address;
}

#endif
