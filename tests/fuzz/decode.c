// SPDX-License-Identifier: GPL-2.0
/* Both store decoders. The input is an instruction. */
#include "doorbell/arch/decode.h"
#include "fuzz.h"

static void check(typeof(softhca_decode_x86) decode, size_t count, const u8 *code, size_t length)
{
	u64 *regs = calloc(count, sizeof(*regs));
	struct softhca_insn insn, exact;

	for (size_t i = 0; i < count; i++)
		regs[i] = 0x9e3779b97f4a7c15 * (i + 1);

	if (decode(code, length, regs, &insn)) {
		REQUIRE(insn.length && insn.length <= length);
		REQUIRE(insn.size == 8 || (insn.size == 4 && insn.value <= U32_MAX));
		REQUIRE(!insn.writes_back || insn.base < count);
		REQUIRE(!decode(code, insn.length - 1, regs, &exact));
		REQUIRE(decode(code, insn.length, regs, &exact));
		REQUIRE(exact.address == insn.address && exact.value == insn.value);
	}
	free(regs);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	check(softhca_decode_x86, SOFTHCA_X86_REGS, data, size);
	check(softhca_decode_arm64, SOFTHCA_ARM64_REGS, data, size);
	return 0;
}
