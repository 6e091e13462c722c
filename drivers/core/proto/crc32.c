// SPDX-License-Identifier: GPL-2.0
/* Two ways to compute crc32_le(). */
#include <linux/cache.h>
#include <linux/unaligned.h>

#include "proto/crc32.h"

/* A word is folded into the five that follow it. */
#define REACH	5

softhca_crc32_fn *softhca_crc32_long __read_mostly = softhca_crc32_library;

u32 softhca_crc32_library(u32 crc, const u8 *bytes, size_t length)
{
	return crc32_le(crc, bytes, length);
}

/* The words from the present one on, as far as what has been folded changes them. */
struct carry {
	u64 word[REACH];
};

/* The carry is a ring, which starts at @at. With a constant there, it stays in registers. */
static __always_inline void fold_word(struct carry *carry, const u8 *bytes, unsigned int at)
{
	u64 word = get_unaligned_le64(bytes + at * sizeof(u64)) ^ carry->word[at];

	carry->word[(at + 2) % REACH] ^= word << 17 ^ word << 55;
	carry->word[(at + 3) % REACH] ^= word >> 47 ^ word >> 9 ^ word << 19;
	carry->word[(at + 4) % REACH] ^= word >> 45 ^ word << 44;
	carry->word[at] = word >> 20;
}

/*
 * The CRC's polynomial divides x^300 + x^155 + x^117 + x^89 + 1. So the CRC stays the same if a
 * bit is cleared, and those 145, 183, 211 and 300 places on are flipped. Doing so for each word
 * leaves only the last few. That takes one load for a word, where tables take nine, and loads
 * are what an emulated CPU is slowest at. @length is at least SOFTHCA_CRC32_LONG.
 */
u32 softhca_crc32_folded(u32 crc, const u8 *bytes, size_t length)
{
	struct carry carry = { { crc } };
	__le64 rest[REACH];

	for (; length >= 2 * sizeof(rest); bytes += sizeof(rest), length -= sizeof(rest)) {
		fold_word(&carry, bytes, 0);
		fold_word(&carry, bytes, 1);
		fold_word(&carry, bytes, 2);
		fold_word(&carry, bytes, 3);
		fold_word(&carry, bytes, 4);
	}
	rest[0] = cpu_to_le64(get_unaligned_le64(bytes) ^ carry.word[0]);
	rest[1] = cpu_to_le64(get_unaligned_le64(bytes + 8) ^ carry.word[1]);
	rest[2] = cpu_to_le64(get_unaligned_le64(bytes + 16) ^ carry.word[2]);
	rest[3] = cpu_to_le64(get_unaligned_le64(bytes + 24) ^ carry.word[3]);
	rest[4] = cpu_to_le64(get_unaligned_le64(bytes + 32) ^ carry.word[4]);
	return crc32_le(crc32_le(0, (u8 *)rest, sizeof(rest)), bytes + sizeof(rest),
			length - sizeof(rest));
}
