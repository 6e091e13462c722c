/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_PROTO_CRC32_H
#define SOFTHCA_PROTO_CRC32_H

#include <linux/crc32.h>
#include <linux/crc32c.h>

typedef u32 softhca_crc32_fn(u32 crc, const u8 *bytes, size_t length);

/* Below this, nothing beats the library. */
#define SOFTHCA_CRC32_LONG	128

/* base/crc_choice.c sets each to whichever is fastest here. */
extern softhca_crc32_fn *softhca_crc32_long, *softhca_crc32c_long;

u32 softhca_crc32_library(u32 crc, const u8 *bytes, size_t length);
u32 softhca_crc32_folded(u32 crc, const u8 *bytes, size_t length);
u32 softhca_crc32c_library(u32 crc, const u8 *bytes, size_t length);
u32 softhca_crc32c_folded(u32 crc, const u8 *bytes, size_t length);

/* The same as crc32_le(). */
static inline u32 softhca_crc32(u32 crc, const u8 *bytes, size_t length)
{
	return length < SOFTHCA_CRC32_LONG ? crc32_le(crc, bytes, length) :
					     READ_ONCE(softhca_crc32_long)(crc, bytes, length);
}

/* The same as crc32c(). */
static inline u32 softhca_crc32c(u32 crc, const u8 *bytes, size_t length)
{
	return length < SOFTHCA_CRC32_LONG ? crc32c(crc, bytes, length) :
					     READ_ONCE(softhca_crc32c_long)(crc, bytes, length);
}

#endif
