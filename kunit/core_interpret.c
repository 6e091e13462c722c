// SPDX-License-Identifier: GPL-2.0
/* The x86-64 interpreter: a copy loop, single instructions, and where it must stop. */
#include <kunit/test.h>

#include "doorbell/arch/interpret_x86.c"

#define CODE		0x1000
#define DATA		0x2000
#define WINDOW		0x3000
#define LENGTH		512
#define X86(bytes)	((struct code) { bytes, sizeof(bytes) - 1 })

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, RIP = SOFTHCA_X86_RIP };

struct code {
	const char *bytes;
	size_t length;
};

struct machine {
	struct softhca_x86_task task;
	struct softhca_burst burst;
};

/* Each byte of the data is the low byte of its address. */
static bool load_data(struct softhca_x86_task *task, u64 address, unsigned int size, u64 *value)
{
	for (*value = 0; size--;)
		*value = *value << 8 | (u8)(address + size);
	return address - DATA < LENGTH;
}

static struct machine *machine_new(struct kunit *test, struct code code)
{
	struct machine *m = kunit_kzalloc(test, sizeof(*m), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, m);
	m->task = (struct softhca_x86_task) {
		.regs = { [RAX] = 0x8000000080001234, [RCX] = 1, [RSI] = DATA, [RDI] = WINDOW,
			  [RIP] = CODE },
		.code = (const u8 *)code.bytes, .code_address = CODE, .code_length = code.length,
		.load = load_data,
	};
	m->burst.start = WINDOW;
	m->burst.length = LENGTH;
	return m;
}

static unsigned int run(struct machine *m)
{
	return softhca_interpret_x86(&m->task, &m->burst);
}

/* Copies words from RSI to RDI, until RSI is RDX. */
#define COPY_LOOP \
	X86("\x48\x8b\x0e\x48\x89\x0f\x48\x83\xc6\x08\x48\x83\xc7\x08\x48\x39\xd6\x75\xed\x0f\xae\xf8\xc3")

static void a_copy_loop_runs_up_to_its_return(struct kunit *test)
{
	struct machine *m = machine_new(test, COPY_LOOP);

	m->task.regs[RDX] = DATA + 128;
	KUNIT_EXPECT_EQ(test, run(m), 16 * 6 + 1);
	KUNIT_EXPECT_EQ(test, m->task.regs[RIP], CODE + m->task.code_length - 1);
	KUNIT_ASSERT_EQ(test, m->burst.count, 16);
	for (int i = 0; i < 16; i++) {
		KUNIT_EXPECT_EQ(test, (u16)m->burst.stores[i].offset, 8 * i);
		KUNIT_EXPECT_EQ(test, (u64)m->burst.stores[i].value,
				0x0706050403020100 + 0x0808080808080808 * i);
	}
}

static void every_run_is_bounded(struct kunit *test)
{
	struct machine *m = machine_new(test, COPY_LOOP);

	run(m);
	KUNIT_EXPECT_EQ(test, m->burst.count, SOFTHCA_BURST_STORES);
	m = machine_new(test, X86("\xeb\xfe"));
	KUNIT_EXPECT_EQ(test, run(m), SOFTHCA_BURST_GAP);
	KUNIT_EXPECT_EQ(test, m->task.regs[RIP], CODE);
}

static void instructions_have_their_effects(struct kunit *test)
{
	const struct {
		const char *text;
		struct code code;
		u64 rax;
		u64 flags;
	} examples[] = {
		{ "mov %eax,%eax", X86("\x89\xc0"), 0x80001234 },
		{ "mov 4(%rsi),%eax", X86("\x8b\x46\x04"), 0x07060504 },
		{ "mov $-2,%rax", X86("\x48\xc7\xc0\xfe\xff\xff\xff"), -2ULL },
		{ "movabs", X86("\x48\xb8\x01\0\0\0\0\0\0\x02"), 0x0200000000000001 },
		{ "movzbl %ah,%eax", X86("\x0f\xb6\xc4"), 0x12 },
		{ "movzbl %spl,%eax", X86("\x40\x0f\xb6\xc4"), 0 },
		{ "movzwl 2(%rsi),%eax", X86("\x0f\xb7\x46\x02"), 0x0302 },
		{ "movslq %eax,%rax", X86("\x48\x63\xc0"), 0xffffffff80001234 },
		{ "lea 8(%rdi,%rcx,8),%rax", X86("\x48\x8d\x44\xcf\x08"), WINDOW + 16 },
		{ "lea 1(%rip),%rax", X86("\x48\x8d\x05\x01\0\0\0"), CODE + 8 },
		{ "bswap %eax", X86("\x0f\xc8"), 0x34120080 },
		{ "add %eax,%eax", X86("\x01\xc0"), 0x2468, FLAG_CARRY | FLAG_OVERFLOW },
		{ "xor %eax,%eax", X86("\x31\xc0"), 0, FLAG_ZERO | FLAG_PARITY },
		{ "sub $0x35,%eax", X86("\x83\xe8\x35"), 0x800011ff,
		  FLAG_SIGN | FLAG_ADJUST | FLAG_PARITY },
		{ "cmpb $2,1(%rsi)", X86("\x80\x7e\x01\x02"), 0x8000000080001234,
		  FLAG_CARRY | FLAG_SIGN | FLAG_ADJUST | FLAG_PARITY },
		{ "cs nopw 0(%rax)", X86("\x66\x2e\x0f\x1f\x40\0"), 0x8000000080001234 },
	};

	for (int i = 0; i < ARRAY_SIZE(examples); i++) {
		struct machine *m = machine_new(test, examples[i].code);
		const char *text = examples[i].text;

		KUNIT_EXPECT_EQ_MSG(test, run(m), 1, "%s", text);
		KUNIT_EXPECT_EQ_MSG(test, m->task.regs[RIP], CODE + m->task.code_length, "%s", text);
		KUNIT_EXPECT_EQ_MSG(test, m->task.regs[RAX], examples[i].rax, "%s", text);
		KUNIT_EXPECT_EQ_MSG(test, m->task.flags, examples[i].flags, "%s", text);
		m = machine_new(test, examples[i].code);
		m->task.code_length--;
		KUNIT_EXPECT_EQ_MSG(test, run(m), 0, "%s, cut short", text);
	}
}

static void the_rest_is_left_to_the_cpu(struct kunit *test)
{
	const struct {
		const char *text;
		struct code code;
	} examples[] = {
		{ "mov %eax,(%rsi), which is no doorbell", X86("\x89\x06") },
		{ "mov %eax,-4(%rdi)", X86("\x89\x47\xfc") },
		{ "mov %eax,512(%rdi)", X86("\x89\x87\0\x02\0\0") },
		{ "mov %rax,4(%rdi), which is not aligned", X86("\x48\x89\x47\x04") },
		{ "mov %ax,(%rdi)", X86("\x66\x89\x07") },
		{ "mov (%rdi),%eax, which faults", X86("\x8b\x07") },
		{ "cmp (%rdi),%eax, which faults", X86("\x3b\x07") },
		{ "mov %fs:(%rsi),%eax", X86("\x64\x8b\x06") },
		{ "add %eax,(%rsi)", X86("\x01\x06") },
		{ "adc %ecx,%eax", X86("\x11\xc8") },
		{ "xchg %r8d,%eax", X86("\x41\x90") },
		{ "movups %xmm0,(%rdi)", X86("\x0f\x11\x07") },
		{ "jmp *%rax", X86("\xff\xe0") },
		{ "syscall", X86("\x0f\x05") },
	};

	for (int i = 0; i < ARRAY_SIZE(examples); i++) {
		struct machine *m = machine_new(test, examples[i].code);
		struct softhca_x86_task before = m->task;

		KUNIT_EXPECT_EQ_MSG(test, run(m), 0, "%s", examples[i].text);
		KUNIT_EXPECT_EQ(test, m->burst.count, 0);
		KUNIT_EXPECT_EQ(test, memcmp(&m->task, &before, sizeof(before)), 0);
	}
}

static void jumps_follow_a_comparison(struct kunit *test)
{
	static const s64 values[] = { S64_MIN, -1, 0, 1, S64_MAX };

	for (int i = 0; i < ARRAY_SIZE(values) * ARRAY_SIZE(values); i++) {
		s64 a = values[i / ARRAY_SIZE(values)], b = values[i % ARRAY_SIZE(values)];
		u64 flags = 0;

		calculate(&flags, ALU_CMP, sizeof(a), a, b);
		KUNIT_EXPECT_EQ(test, condition_holds(flags, 0x72), (u64)a < (u64)b);
		KUNIT_EXPECT_EQ(test, condition_holds(flags, 0x75), a != b);
		KUNIT_EXPECT_EQ(test, condition_holds(flags, 0x77), (u64)a > (u64)b);
		KUNIT_EXPECT_EQ(test, condition_holds(flags, 0x7c), a < b);
		KUNIT_EXPECT_EQ(test, condition_holds(flags, 0x7f), a > b);
	}
}

static struct kunit_case interpret_cases[] = {
	KUNIT_CASE(a_copy_loop_runs_up_to_its_return),
	KUNIT_CASE(every_run_is_bounded),
	KUNIT_CASE(instructions_have_their_effects),
	KUNIT_CASE(the_rest_is_left_to_the_cpu),
	KUNIT_CASE(jumps_follow_a_comparison),
	{}
};

static struct kunit_suite interpret_suite = {
	.name = "softhca_interpret",
	.test_cases = interpret_cases,
};

kunit_test_suite(interpret_suite);
