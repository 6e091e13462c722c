// SPDX-License-Identifier: GPL-2.0
/*
 * An interpreter for the x86-64 instructions of a copy loop: moves, integer arithmetic,
 * comparisons and direct jumps. An instruction either has its whole effect or none.
 */
#include <linux/align.h>
#include <linux/limits.h>

#include "doorbell/arch/interpret.h"
#include "doorbell/arch/x86.h"

#define PREFIX_16_BITS	0x66

/* Each operation has a row of eight opcodes below this one. */
#define OP_ALU_END	0x40
#define OP_ALU_ROW	GENMASK(5, 3)
#define OP_ALU_FORM	GENMASK(2, 0)
#define OP_MOVSXD	0x63
#define OP_JCC_SHORT	0x70
#define OP_ALU_BYTE	0x80
#define OP_ALU_IMM32	0x81
#define OP_ALU_IMM8	0x83
#define OP_TEST		0x85
#define OP_LOAD		0x8b
#define OP_LEA		0x8d
#define OP_NOP		0x90
#define OP_LOAD_IMM	0xb8
#define OP_JMP		0xe9
#define OP_JMP_SHORT	0xeb
#define OP_LONG_NOP	0x0f1f
#define OP_JCC		0x0f80
#define OP_FENCE	0x0fae
#define OP_MOVZX_BYTE	0x0fb6
#define OP_MOVZX_WORD	0x0fb7
#define OP_BSWAP	0x0fc8

#define MODRM_SFENCE	0xf8

enum { FORM_TO_RM = 1, FORM_TO_REG = 3, FORM_TO_RAX = 5 };
enum { ALU_ADD, ALU_OR, ALU_ADC, ALU_SBB, ALU_AND, ALU_SUB, ALU_XOR, ALU_CMP, ALU_TEST };

#define FLAG_CARRY	BIT(0)
#define FLAG_PARITY	BIT(2)
#define FLAG_ADJUST	BIT(4)
#define FLAG_ZERO	BIT(6)
#define FLAG_SIGN	BIT(7)
#define FLAG_OVERFLOW	BIT(11)
#define FLAGS_ARITHMETIC \
	(FLAG_CARRY | FLAG_PARITY | FLAG_ADJUST | FLAG_ZERO | FLAG_SIGN | FLAG_OVERFLOW)

/* Bit n says whether n has an even number of bits set. */
#define EVEN_NIBBLES	0x9669

/*
 * An instruction that has been read.
 * @size: of its operands, in bytes
 * @operation: the ModRM byte's middle field, where that extends the opcode
 * @reg: the register that the same field, or else the opcode, names
 * @rm: the other operand's register, unless it is @in_memory at @address
 */
struct instruction {
	u32 opcode;
	u8 size;
	u8 operation;
	u8 reg;
	u8 rm;
	bool has_rex;
	bool in_memory;
	u64 address;
	u64 immediate;
};

static __always_inline u8 read_operands(struct reader *reader, const u64 *regs,
					struct instruction *insn)
{
	u8 modrm = next_byte(reader);

	insn->operation = FIELD_GET(MODRM_REG, modrm);
	insn->reg = register_number(reader, insn->operation, REX_R);
	insn->in_memory = FIELD_GET(MODRM_MOD, modrm) != MOD_REGISTER;
	if (insn->in_memory)
		insn->address = read_address(reader, modrm, regs);
	else
		insn->rm = register_number(reader, FIELD_GET(MODRM_RM, modrm), REX_B);
	return modrm;
}

/* Return: its length, or 0 if it is unknown or cut short. */
static __always_inline size_t read_instruction(const u8 *code, size_t length, const u64 *regs,
					       struct instruction *insn)
{
	struct reader reader = { code, min_t(size_t, length, SOFTHCA_X86_MAX_LENGTH) };
	bool narrow = false;
	u8 modrm = 0;

	for (; reader.position < reader.length && code[reader.position] == PREFIX_16_BITS;
	     reader.position++)
		narrow = true;
	insn->opcode = read_opcode(&reader);
	insn->size = reader.rex & REX_W ? sizeof(u64) : sizeof(u32);
	insn->has_rex = reader.rex;
	if (narrow && insn->opcode != OP_NOP && insn->opcode != OP_LONG_NOP)
		return 0;

	switch (insn->opcode) {
	case 0 ... OP_ALU_END - 1:
		if (FIELD_GET(OP_ALU_FORM, insn->opcode) == FORM_TO_RAX)
			insn->immediate = next_s32(&reader);
		else
			modrm = read_operands(&reader, regs, insn);
		break;
	case OP_MOV:
	case OP_LOAD:
	case OP_MOVSXD:
	case OP_MOVZX_BYTE:
	case OP_MOVZX_WORD:
	case OP_LEA:
	case OP_TEST:
	case OP_LONG_NOP:
		modrm = read_operands(&reader, regs, insn);
		break;
	case OP_ALU_BYTE:
	case OP_ALU_IMM8:
		modrm = read_operands(&reader, regs, insn);
		fallthrough;
	case OP_JCC_SHORT ... OP_JCC_SHORT + 15:
	case OP_JMP_SHORT:
		insn->immediate = (s8)next_byte(&reader);
		break;
	case OP_ALU_IMM32:
	case OP_MOV_IMM:
		modrm = read_operands(&reader, regs, insn);
		fallthrough;
	case OP_JCC ... OP_JCC + 15:
	case OP_JMP:
		insn->immediate = next_s32(&reader);
		break;
	case OP_LOAD_IMM ... OP_LOAD_IMM + 7:
		insn->immediate = (u32)next_s32(&reader);
		if (insn->size == sizeof(u64))
			insn->immediate |= (u64)next_s32(&reader) << 32;
		fallthrough;
	case OP_BSWAP ... OP_BSWAP + 7:
		insn->reg = register_number(&reader, insn->opcode % 8, REX_B);
		break;
	case OP_NOP:
		/* With REX.B it is an exchange. */
		if (reader.rex)
			return 0;
		break;
	case OP_FENCE:
		if (next_byte(&reader) != MODRM_SFENCE)
			return 0;
		break;
	default:
		return 0;
	}
	if (is_rip_relative(modrm))
		insn->address += regs[SOFTHCA_X86_RIP] + reader.position;
	return reader.position <= reader.length ? reader.position : 0;
}

static __always_inline u64 low_bytes(u64 value, unsigned int size)
{
	return value & (U64_MAX >> (sizeof(value) - size) * BITS_PER_BYTE);
}

/* Writing the low half of a register clears the high one. */
static __always_inline void set_register(struct softhca_x86_task *task,
					 const struct instruction *insn, u8 number, u64 value)
{
	task->regs[number] = low_bytes(value, insn->size);
}

static __always_inline bool read_rm(struct softhca_x86_task *task, const struct instruction *insn,
				    unsigned int size, u64 *value)
{
	if (insn->in_memory)
		return IS_ALIGNED(insn->address, size) &&
		       task->load(task, insn->address, size, value);
	/* Without a REX prefix, byte registers 4 to 7 are AH, CH, DH and BH. */
	if (size == 1 && !insn->has_rex && insn->rm >= 4)
		*value = (u8)(task->regs[insn->rm - 4] >> BITS_PER_BYTE);
	else
		*value = low_bytes(task->regs[insn->rm], size);
	return true;
}

static __always_inline bool write_rm(struct softhca_x86_task *task, struct softhca_burst *burst,
				     const struct instruction *insn, u64 value)
{
	u64 offset = insn->address - burst->start;

	if (!insn->in_memory) {
		set_register(task, insn, insn->rm, value);
		return true;
	}
	if (offset >= burst->length || insn->size > burst->length - offset ||
	    !IS_ALIGNED(insn->address, insn->size))
		return false;
	burst->stores[burst->count].value = low_bytes(value, insn->size);
	burst->stores[burst->count].offset = offset;
	burst->stores[burst->count++].size = insn->size;
	return true;
}

/* Sets the flags. Return: the result. */
static __always_inline u64 calculate(u64 *flags, unsigned int operation, unsigned int size, u64 a,
				     u64 b)
{
	unsigned int top = size * BITS_PER_BYTE - 1;
	u64 result, carries = 0;

	switch (operation) {
	case ALU_ADD:
		result = a + b;
		carries = (a & b) | ((a | b) & ~result);
		break;
	case ALU_SUB:
	case ALU_CMP:
		result = a - b;
		carries = (~a & b) | ((~a | b) & result);
		break;
	case ALU_OR:
		result = a | b;
		break;
	case ALU_XOR:
		result = a ^ b;
		break;
	default:
		result = a & b;
	}
	/* Bit n of carries is the carry or borrow that leaves bit n. */
	*flags = (*flags & ~FLAGS_ARITHMETIC) |
		 (carries >> top & 1) * FLAG_CARRY |
		 (EVEN_NIBBLES >> ((result ^ result >> 4) & 15) & 1) * FLAG_PARITY |
		 (carries >> 3 & 1) * FLAG_ADJUST |
		 !low_bytes(result, size) * FLAG_ZERO |
		 (result >> top & 1) * FLAG_SIGN |
		 ((carries >> top ^ carries >> (top - 1)) & 1) * FLAG_OVERFLOW;
	return result;
}

static __always_inline bool execute_arithmetic(struct softhca_x86_task *task,
					       const struct instruction *insn)
{
	unsigned int size = insn->opcode == OP_ALU_BYTE ? 1 : insn->size;
	unsigned int operation = insn->operation;
	u64 a, b = insn->immediate, result;
	bool to_reg = false, writes;

	if (insn->opcode == OP_TEST) {
		operation = ALU_TEST;
		b = task->regs[insn->reg];
	} else if (insn->opcode < OP_ALU_END) {
		u8 form = FIELD_GET(OP_ALU_FORM, insn->opcode);

		operation = FIELD_GET(OP_ALU_ROW, insn->opcode);
		to_reg = form == FORM_TO_REG;
		if (to_reg || form == FORM_TO_RM)
			b = task->regs[insn->reg];
		else if (form != FORM_TO_RAX)
			return false;
	}
	writes = operation != ALU_CMP && operation != ALU_TEST;
	if (operation == ALU_ADC || operation == ALU_SBB ||
	    (writes && !to_reg && (insn->in_memory || size == 1)) || !read_rm(task, insn, size, &a))
		return false;

	if (to_reg)
		swap(a, b);
	result = calculate(&task->flags, operation, size, a, b);
	if (writes)
		set_register(task, insn, to_reg ? insn->reg : insn->rm, result);
	return true;
}

/* An opcode's bits 3 to 1 choose a condition, and bit 0 negates it. */
static bool condition_holds(u64 flags, u32 opcode)
{
	static const u16 tested[] = {
		FLAG_OVERFLOW, FLAG_CARRY, FLAG_ZERO, FLAG_CARRY | FLAG_ZERO, FLAG_SIGN,
		FLAG_PARITY, 0, FLAG_ZERO,
	};
	unsigned int condition = opcode >> 1 & 7;
	bool is_less = !(flags & FLAG_SIGN) != !(flags & FLAG_OVERFLOW);

	return ((flags & tested[condition]) || (condition >= 6 && is_less)) != (opcode & 1);
}

/* Return: false if nothing has been done. RIP is the caller's, but for the distance of a jump. */
static __always_inline bool execute(struct softhca_x86_task *task, struct softhca_burst *burst,
				    const struct instruction *insn)
{
	u64 value;

	switch (insn->opcode) {
	case OP_MOV:
		return write_rm(task, burst, insn, task->regs[insn->reg]);
	case OP_MOV_IMM:
		return !insn->operation && write_rm(task, burst, insn, insn->immediate);
	case OP_LOAD:
		if (!read_rm(task, insn, insn->size, &value))
			return false;
		break;
	case OP_MOVZX_BYTE:
	case OP_MOVZX_WORD:
		if (!read_rm(task, insn, insn->opcode == OP_MOVZX_BYTE ? 1 : 2, &value))
			return false;
		break;
	case OP_MOVSXD:
		if (!read_rm(task, insn, sizeof(s32), &value))
			return false;
		value = (s32)value;
		break;
	case OP_LOAD_IMM ... OP_LOAD_IMM + 7:
		value = insn->immediate;
		break;
	case OP_LEA:
		if (!insn->in_memory)
			return false;
		value = insn->address;
		break;
	case OP_BSWAP ... OP_BSWAP + 7:
		value = task->regs[insn->reg];
		value = insn->size == sizeof(u64) ? swab64(value) : swab32((u32)value);
		break;
	case OP_JCC_SHORT ... OP_JCC_SHORT + 15:
	case OP_JCC ... OP_JCC + 15:
		if (!condition_holds(task->flags, insn->opcode))
			return true;
		fallthrough;
	case OP_JMP_SHORT:
	case OP_JMP:
		task->regs[SOFTHCA_X86_RIP] += insn->immediate;
		return true;
	case OP_NOP:
	case OP_LONG_NOP:
	/* The fault has drained the CPU's earlier stores, and ours are kept in order. */
	case OP_FENCE:
		return true;
	default:
		return execute_arithmetic(task, insn);
	}
	set_register(task, insn, insn->reg, value);
	return true;
}

unsigned int softhca_interpret_x86(struct softhca_x86_task *task, struct softhca_burst *burst)
{
	unsigned int done, limit = SOFTHCA_BURST_GAP;

	burst->count = 0;
	for (done = 0; done < limit && burst->count < SOFTHCA_BURST_STORES; done++) {
		u64 at = task->regs[SOFTHCA_X86_RIP] - task->code_address;
		unsigned int stores = burst->count;
		struct instruction insn = {};
		size_t length;

		if (at >= task->code_length)
			break;
		length = read_instruction(task->code + at, task->code_length - at, task->regs,
					  &insn);
		if (!length || !execute(task, burst, &insn))
			break;
		task->regs[SOFTHCA_X86_RIP] += length;
		if (burst->count != stores)
			limit = done + 1 + SOFTHCA_BURST_GAP;
	}
	return done;
}
