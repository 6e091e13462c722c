// SPDX-License-Identifier: GPL-2.0
/* The A64 stores that compilers choose for a doorbell: STR, STUR, STLR and STLUR. */
#include <linux/bitfield.h>
#include <linux/bitops.h>
#include <linux/string.h>
#include <asm/byteorder.h>

#include "doorbell/arch/decode.h"

#define INSN_WIDE		BIT(30)
#define INSN_IMM12		GENMASK(21, 10)
#define INSN_IMM9		GENMASK(20, 12)
#define INSN_RM			GENMASK(20, 16)
#define INSN_EXTEND		GENMASK(15, 13)
#define INSN_SHIFTED		BIT(12)
#define INSN_RN			GENMASK(9, 5)
#define INSN_RT			GENMASK(4, 0)

/* Each is what remains of an instruction without its size and its operands. */
#define OP_STR_SCALED		0xb9000000
#define OP_STUR			0xb8000000
#define OP_STR_POST_INDEX	0xb8000400
#define OP_STR_PRE_INDEX	0xb8000c00
#define OP_STR_REGISTER		0xb8200800
#define OP_STLR			0x889ffc00
#define OP_STLUR		0x99000000

enum { EXTEND_UXTW = 2, EXTEND_LSL = 3, EXTEND_SXTW = 6, EXTEND_SXTX = 7 };

/* Anywhere but as a base, the stack pointer's number means zero. */
static u64 operand(const u64 *regs, unsigned int number)
{
	return number == SOFTHCA_ARM64_SP ? 0 : regs[number];
}

static bool register_offset(u32 word, const u64 *regs, u8 size, u64 *offset)
{
	u64 index = operand(regs, FIELD_GET(INSN_RM, word));

	switch (FIELD_GET(INSN_EXTEND, word)) {
	case EXTEND_UXTW:
		index = (u32)index;
		break;
	case EXTEND_SXTW:
		index = (s32)index;
		break;
	case EXTEND_LSL:
	case EXTEND_SXTX:
		break;
	default:
		return false;
	}
	*offset = word & INSN_SHIFTED ? index * size : index;
	return true;
}

static bool decode_address(u32 word, const u64 *regs, struct softhca_insn *insn)
{
	u32 opcode = word & ~(INSN_WIDE | INSN_RN | INSN_RT);
	u64 offset = sign_extend64(FIELD_GET(INSN_IMM9, word), 8);
	u64 base = regs[insn->base];

	switch (opcode & ~INSN_IMM9) {
	case OP_STUR:
	case OP_STLUR:
		break;
	case OP_STR_PRE_INDEX:
		insn->writes_back = true;
		insn->new_base = base + offset;
		break;
	case OP_STR_POST_INDEX:
		insn->writes_back = true;
		insn->new_base = base + offset;
		offset = 0;
		break;
	case OP_STR_REGISTER:
		if (!register_offset(word, regs, insn->size, &offset))
			return false;
		break;
	default:
		if (opcode == OP_STLR)
			offset = 0;
		else if ((opcode & ~INSN_IMM12) == OP_STR_SCALED)
			offset = FIELD_GET(INSN_IMM12, word) * insn->size;
		else
			return false;
	}
	insn->address = base + offset;
	return true;
}

bool softhca_decode_arm64(const u8 *code, size_t length, const u64 *regs,
			  struct softhca_insn *insn)
{
	unsigned int source;
	__le32 raw;
	u32 word;

	if (length < SOFTHCA_ARM64_LENGTH)
		return false;
	memcpy(&raw, code, sizeof(raw));
	word = le32_to_cpu(raw);
	source = FIELD_GET(INSN_RT, word);

	*insn = (struct softhca_insn) {
		.value = word & INSN_WIDE ? operand(regs, source) : (u32)operand(regs, source),
		.size = word & INSN_WIDE ? 8 : 4,
		.length = SOFTHCA_ARM64_LENGTH,
		.base = FIELD_GET(INSN_RN, word),
	};
	if (!decode_address(word, regs, insn))
		return false;
	/* The architecture does not say what is stored if the source is also written back. */
	return !insn->writes_back || source != insn->base || source == SOFTHCA_ARM64_SP;
}
