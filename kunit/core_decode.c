// SPDX-License-Identifier: GPL-2.0
/* The store decoders, on known instructions and on mutations of them. */
#include "doorbell/arch/decode_arm64.c"
#include "doorbell/arch/decode_x86.c"
#include "seeded.h"

/* Registers differ in both halves, and the low halves of the odd ones are negative. */
#define R(n)		(0x0101010101010101ULL * ((n) + 1) + ((n) & 1 ? BIT_ULL(31) : 0))
#define LOW(n)		(R(n) & U32_MAX)
#define X86(bytes)	{ bytes, sizeof(bytes) - 1 }
#define A64(word)	{ { (word) & 255, (word) >> 8 & 255, (word) >> 16 & 255, (word) >> 24 }, 4 }

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, RIP = SOFTHCA_X86_RIP, SP = SOFTHCA_ARM64_SP };

typedef bool decoder_t(const u8 *code, size_t length, const u64 *regs, struct softhca_insn *insn);

/* A @size of zero means that it must be refused, and a @new_base that it writes back. */
struct example {
	const char *text;
	struct {
		u8 bytes[24];
		size_t length;
	} code;
	u8 size;
	u64 address;
	u64 value;
	u8 base;
	u64 new_base;
};

static const struct example x86_examples[] = {
	{ "mov %eax,(%rdx)", X86("\x89\x02"), 4, R(RDX), LOW(RAX) },
	{ "mov %rsi,0x10(%rdi)", X86("\x48\x89\x77\x10"), 8, R(RDI) + 16, R(RSI) },
	{ "mov %r9d,-4(%rbp)", X86("\x44\x89\x4d\xfc"), 4, R(RBP) - 4, LOW(9) },
	{ "mov %ecx,0x1c0(%r8)", X86("\x41\x89\x88\xc0\x01\0\0"), 4, R(8) + 0x1c0, LOW(RCX) },
	{ "mov %ecx,-0x1000(%rax)", X86("\x89\x88\0\xf0\xff\xff"), 4, R(RAX) - 0x1000, LOW(RCX) },
	{ "mov %eax,(%rsp)", X86("\x89\x04\x24"), 4, R(RSP), LOW(RAX) },
	{ "mov %eax,(%r12)", X86("\x41\x89\x04\x24"), 4, R(12), LOW(RAX) },
	{ "mov %eax,0(%r13)", X86("\x41\x89\x45\0"), 4, R(13), LOW(RAX) },
	{ "mov %edx,(%rax,%r12,4)", X86("\x42\x89\x14\xa0"), 4, R(RAX) + 4 * R(12), LOW(RDX) },
	{ "mov %r15,8(%r13,%rbx,8)", X86("\x4d\x89\x7c\xdd\x08"), 8, R(13) + 8 * R(RBX) + 8,
	  R(15) },
	{ "mov %eax,0x40(,%rcx,2)", X86("\x89\x04\x4d\x40\0\0\0"), 4, 2 * R(RCX) + 0x40, LOW(RAX) },
	{ "mov %eax,0x1000", X86("\x89\x04\x25\0\x10\0\0"), 4, 0x1000, LOW(RAX) },
	{ "rex.B mov %eax,0x1000", X86("\x41\x89\x04\x25\0\x10\0\0"), 4, 0x1000, LOW(RAX) },
	{ "mov %eax,0x20(%rip)", X86("\x89\x05\x20\0\0\0"), 4, R(RIP) + 6 + 0x20, LOW(RAX) },
	{ "movl $1,-8(%rip)", X86("\xc7\x05\xf8\xff\xff\xff\x01\0\0\0"), 4, R(RIP) + 10 - 8, 1 },
	{ "movl $0x80000001,4(%rax)", X86("\xc7\x40\x04\x01\0\0\x80"), 4, R(RAX) + 4, 0x80000001 },
	{ "movq $-2,(%rax)", X86("\x48\xc7\0\xfe\xff\xff\xff"), 8, R(RAX), -2ULL },
	{ "movbe %eax,0x14(%rdx)", X86("\x0f\x38\xf1\x42\x14"), 4, R(RDX) + 0x14, 0x01010101 },
	{ "movbe %ecx,(%rdx)", X86("\x0f\x38\xf1\x0a"), 4, R(RDX), 0x02020282 },
	{ "movbe %rcx,(%rdx)", X86("\x48\x0f\x38\xf1\x0a"), 8, R(RDX), 0x0202028202020202 },
	{ "movnti %rcx,(%rdx)", X86("\x48\x0f\xc3\x0a"), 8, R(RDX), R(RCX) },
	{ "cs cs mov %eax,(%rdx)", X86("\x2e\x2e\x89\x02"), 4, R(RDX), LOW(RAX) },
	{ "mov %eax,%edx", X86("\x89\xc2") },
	{ "mov (%rdx),%eax", X86("\x8b\x02") },
	{ "mov %al,(%rdx)", X86("\x88\x02") },
	{ "mov %ax,(%rdx)", X86("\x66\x89\x02") },
	{ "mov %eax,(%edx)", X86("\x67\x89\x02") },
	{ "mov %eax,%fs:(%rdx)", X86("\x64\x89\x02") },
	{ "lock add %eax,(%rdx)", X86("\xf0\x01\x02") },
	{ "xchg %eax,(%rdx)", X86("\x87\x02") },
	{ "crc32l (%rdx),%eax", X86("\xf2\x0f\x38\xf1\x02") },
	{ "movups %xmm0,(%rdx)", X86("\x0f\x11\x02") },
	{ "rep stos", X86("\xf3\xab") },
	{ "c7 with a register field", X86("\xc7\x08\0\0\0\0") },
	{ "sixteen bytes",
	  X86("\x2e\x2e\x2e\x2e\x2e\x2e\x2e\x2e\x2e\x2e\x2e\x2e\x2e\x2e\x89\x02") },
};

static const struct example arm64_examples[] = {
	{ "str w1, [x2]", A64(0xb9000041), 4, R(2), LOW(1) },
	{ "str x1, [x2, #32760]", A64(0xf93ffc41), 8, R(2) + 32760, R(1) },
	{ "str wzr, [sp, #20]", A64(0xb90017ff), 4, R(SP) + 20, 0 },
	{ "stur w3, [x4, #-4]", A64(0xb81fc083), 4, R(4) - 4, LOW(3) },
	{ "str x3, [x4, #-16]!", A64(0xf81f0c83), 8, R(4) - 16, R(3), 4, R(4) - 16 },
	{ "str w3, [x4], #4", A64(0xb8004483), 4, R(4), LOW(3), 4, R(4) + 4 },
	{ "str xzr, [sp, #-16]!", A64(0xf81f0fff), 8, R(SP) - 16, 0, SP, R(SP) - 16 },
	{ "str w0, [x2, x5]", A64(0xb8256840), 4, R(2) + R(5), LOW(0) },
	{ "str x0, [x2, x5, lsl #3]", A64(0xf8257840), 8, R(2) + 8 * R(5), R(0) },
	{ "str w0, [x2, w5, uxtw #2]", A64(0xb8255840), 4, R(2) + 4 * LOW(5), LOW(0) },
	{ "str w0, [x2, w5, sxtw]", A64(0xb825c840), 4, R(2) + LOW(5) - BIT_ULL(32), LOW(0) },
	{ "str w0, [x2, xzr]", A64(0xb83f6840), 4, R(2), LOW(0) },
	{ "stlr w30, [x0]", A64(0x889ffc1e), 4, R(0), LOW(30) },
	{ "stlr x1, [x0]", A64(0xc89ffc01), 8, R(0), R(1) },
	{ "stlur x1, [x0, #-8]", A64(0xd91f8001), 8, R(0) - 8, R(1) },
	{ "ldr w1, [x2]", A64(0xb9400041) },
	{ "strb w1, [x2]", A64(0x39000041) },
	{ "strh w1, [x2]", A64(0x79000041) },
	{ "str d1, [x2]", A64(0xfd000041) },
	{ "stp x0, x1, [x2]", A64(0xa9000440) },
	{ "stlxr w3, w1, [x0]", A64(0x8803fc01) },
	{ "swp w1, w2, [x0]", A64(0xb8218002) },
	{ "write-back to the source", A64(0xf8008484) },
	{ "a reserved extension", A64(0xb8250840) },
};

static void fill_registers(u64 *regs)
{
	for (int i = 0; i < SOFTHCA_ARM64_REGS; i++)
		regs[i] = R(i);
}

static void check_example(struct kunit *test, decoder_t *decode)
{
	const struct example *example = test->param_value;
	u64 regs[SOFTHCA_ARM64_REGS];
	struct softhca_insn insn;

	fill_registers(regs);
	for (size_t length = 0; length < example->code.length; length++)
		KUNIT_EXPECT_FALSE(test, decode(example->code.bytes, length, regs, &insn));

	KUNIT_ASSERT_EQ(test, decode(example->code.bytes, example->code.length, regs, &insn),
			!!example->size);
	if (!example->size)
		return;
	KUNIT_EXPECT_EQ(test, insn.address, example->address);
	KUNIT_EXPECT_EQ(test, insn.value, example->value);
	KUNIT_EXPECT_EQ(test, insn.size, example->size);
	KUNIT_EXPECT_EQ(test, insn.length, example->code.length);
	KUNIT_ASSERT_EQ(test, insn.writes_back, !!example->new_base);
	if (insn.writes_back) {
		KUNIT_EXPECT_EQ(test, insn.base, example->base);
		KUNIT_EXPECT_EQ(test, insn.new_base, example->new_base);
	}
}

/* What follows an instruction must not change its meaning. */
static void check_mutants(struct kunit *test, decoder_t *decode, const struct example *examples,
			  size_t count)
{
	struct softhca_insn insn, exact;
	u64 regs[SOFTHCA_ARM64_REGS];
	struct rnd_state random;
	u32 stores = 0;

	seeded_init(test, &random);
	fill_registers(regs);
	for (int i = 0; i < 100000; i++) {
		struct example mutant = examples[seeded_below(&random, count)];

		seeded_fill(&random, mutant.code.bytes + mutant.code.length,
			    sizeof(mutant.code.bytes) - mutant.code.length);
		mutant.code.bytes[seeded_below(&random, mutant.code.length)] = seeded_u64(&random);
		if (!decode(mutant.code.bytes, sizeof(mutant.code.bytes), regs, &insn))
			continue;
		stores++;
		KUNIT_ASSERT_LE(test, insn.length, SOFTHCA_X86_MAX_LENGTH);
		KUNIT_ASSERT_TRUE(test,
				  insn.size == 8 || (insn.size == 4 && insn.value <= U32_MAX));
		KUNIT_ASSERT_FALSE(test, decode(mutant.code.bytes, insn.length - 1, regs, &exact));
		KUNIT_ASSERT_TRUE(test, decode(mutant.code.bytes, insn.length, regs, &exact));
		KUNIT_ASSERT_EQ(test, exact.address, insn.address);
		KUNIT_ASSERT_EQ(test, exact.value, insn.value);
	}
	KUNIT_EXPECT_GT(test, stores, 1000);
}

KUNIT_ARRAY_PARAM_DESC(x86, x86_examples, text);
KUNIT_ARRAY_PARAM_DESC(arm64, arm64_examples, text);

static void x86_instructions(struct kunit *test)
{
	check_example(test, softhca_decode_x86);
}

static void arm64_instructions(struct kunit *test)
{
	check_example(test, softhca_decode_arm64);
}

static void x86_random_bytes(struct kunit *test)
{
	check_mutants(test, softhca_decode_x86, x86_examples, ARRAY_SIZE(x86_examples));
}

static void arm64_random_bytes(struct kunit *test)
{
	check_mutants(test, softhca_decode_arm64, arm64_examples, ARRAY_SIZE(arm64_examples));
}

static struct kunit_case decode_cases[] = {
	KUNIT_CASE_PARAM(x86_instructions, x86_gen_params),
	KUNIT_CASE_PARAM(arm64_instructions, arm64_gen_params),
	KUNIT_CASE(x86_random_bytes),
	KUNIT_CASE(arm64_random_bytes),
	{}
};

static struct kunit_suite decode_suite = {
	.name = "softhca_decode",
	.test_cases = decode_cases,
};

kunit_test_suite(decode_suite);
