// SPDX-License-Identifier: GPL-2.0
/* Two ways to compute crc32_le(), and two to compute crc32c(). */
#include <linux/cache.h>
#include <linux/unaligned.h>

#include "proto/crc32.h"

/* A word is folded into the five that follow it. */
#define REACH	5

softhca_crc32_fn *softhca_crc32_long __read_mostly = softhca_crc32_library;
softhca_crc32_fn *softhca_crc32c_long __read_mostly = softhca_crc32c_library;

u32 softhca_crc32_library(u32 crc, const u8 *bytes, size_t length)
{
	return crc32_le(crc, bytes, length);
}

u32 softhca_crc32c_library(u32 crc, const u8 *bytes, size_t length)
{
	return crc32c(crc, bytes, length);
}

/* The words from the present one on, as far as what has been folded changes them. */
struct carry {
	u64 word[REACH];
};

/* The carry is a ring, which starts at @at. With a constant there, it stays in registers. */
static __always_inline void flip(struct carry *carry, unsigned int at, u64 word,
				 unsigned int distance)
{
	carry->word[(at + distance / 64) % REACH] ^= word << distance % 64;
	carry->word[(at + distance / 64 + 1) % REACH] ^= word >> (64 - distance % 64);
}

/*
 * CRC-32's polynomial divides x^300 + x^155 + x^117 + x^89 + 1. So the CRC stays the same if a bit
 * is cleared, and those 145, 183, 211 and 300 places on are flipped. That of CRC-32C divides
 * x^209 + x^144 + x^54 + x^39 + x^14 + 1.
 */
static __always_inline void fold_word(struct carry *carry, const u8 *bytes, unsigned int at,
				      bool castagnoli)
{
	u64 word = get_unaligned_le64(bytes + at * sizeof(u64)) ^ carry->word[at];

	carry->word[at] = 0;
	flip(carry, at, word, castagnoli ? 65 : 145);
	flip(carry, at, word, castagnoli ? 155 : 183);
	flip(carry, at, word, castagnoli ? 170 : 211);
	flip(carry, at, word, castagnoli ? 195 : 300);
	if (castagnoli)
		flip(carry, at, word, 209);
}

/*
 * Folding each word leaves only the last few. That takes one load for a word, where tables take
 * nine, and loads are what an emulated CPU is slowest at. @length is at least SOFTHCA_CRC32_LONG.
 */
static __always_inline u32 fold(u32 crc, const u8 *bytes, size_t length, bool castagnoli)
{
	softhca_crc32_fn *finish = castagnoli ? softhca_crc32c_library : softhca_crc32_library;
	struct carry carry = { { crc } };
	__le64 rest[REACH];

	for (; length >= 2 * sizeof(rest); bytes += sizeof(rest), length -= sizeof(rest)) {
		fold_word(&carry, bytes, 0, castagnoli);
		fold_word(&carry, bytes, 1, castagnoli);
		fold_word(&carry, bytes, 2, castagnoli);
		fold_word(&carry, bytes, 3, castagnoli);
		fold_word(&carry, bytes, 4, castagnoli);
	}
	rest[0] = cpu_to_le64(get_unaligned_le64(bytes) ^ carry.word[0]);
	rest[1] = cpu_to_le64(get_unaligned_le64(bytes + 8) ^ carry.word[1]);
	rest[2] = cpu_to_le64(get_unaligned_le64(bytes + 16) ^ carry.word[2]);
	rest[3] = cpu_to_le64(get_unaligned_le64(bytes + 24) ^ carry.word[3]);
	rest[4] = cpu_to_le64(get_unaligned_le64(bytes + 32) ^ carry.word[4]);
	return finish(finish(0, (u8 *)rest, sizeof(rest)), bytes + sizeof(rest), length - sizeof(rest));
}

u32 softhca_crc32_folded(u32 crc, const u8 *bytes, size_t length)
{
	return fold(crc, bytes, length, false);
}

u32 softhca_crc32c_folded(u32 crc, const u8 *bytes, size_t length)
{
	return fold(crc, bytes, length, true);
}
