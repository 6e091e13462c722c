// SPDX-License-Identifier: GPL-2.0
/* The x86-64 stores that compilers choose for a doorbell: MOV, MOVBE and MOVNTI. */
#include "doorbell/arch/x86.h"

#define OP_MOVNTI	0x0fc3
#define OP_MOVBE	0x0f38f1

bool softhca_decode_x86(const u8 *code, size_t length, const u64 *regs, struct softhca_insn *insn)
{
	struct reader reader = { code, min_t(size_t, length, SOFTHCA_X86_MAX_LENGTH) };
	u32 opcode = read_opcode(&reader);
	u8 modrm = next_byte(&reader);
	u8 reg = FIELD_GET(MODRM_REG, modrm);
	u64 value = regs[register_number(&reader, reg, REX_R)];
	bool wide = reader.rex & REX_W;
	u64 address;

	if (FIELD_GET(MODRM_MOD, modrm) == MOD_REGISTER)
		return false;
	address = read_address(&reader, modrm, regs);

	switch (opcode) {
	case OP_MOV:
	case OP_MOVNTI:
		break;
	case OP_MOVBE:
		value = wide ? swab64(value) : swab32((u32)value);
		break;
	case OP_MOV_IMM:
		if (reg)
			return false;
		value = next_s32(&reader);
		break;
	default:
		return false;
	}
	if (reader.position > reader.length)
		return false;
	if (is_rip_relative(modrm))
		address += regs[SOFTHCA_X86_RIP] + reader.position;

	*insn = (struct softhca_insn) {
		.address = address,
		.value = wide ? value : (u32)value,
		.size = wide ? 8 : 4,
		.length = reader.position,
	};
	return true;
}
