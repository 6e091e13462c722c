/* SPDX-License-Identifier: GPL-2.0 */
/* Random input that the module's "seed" parameter reproduces. */
#ifndef SOFTHCA_KUNIT_SEEDED_H
#define SOFTHCA_KUNIT_SEEDED_H

#include <kunit/test.h>
#include <linux/prandom.h>

extern unsigned long long seeded_seed;

static inline void seeded_init(struct kunit *test, struct rnd_state *random)
{
	kunit_info(test, "seed=%llu\n", seeded_seed);
	prandom_seed_state(random, seeded_seed);
}

static inline u32 seeded_below(struct rnd_state *random, u32 limit)
{
	return reciprocal_scale(prandom_u32_state(random), limit);
}

static inline bool seeded_one_in(struct rnd_state *random, u32 odds)
{
	return !seeded_below(random, odds);
}

/* Uniform bytes seldom pass a decoder's first check, so some fills favour plain values. */
static inline void seeded_fill(struct rnd_state *random, void *to, size_t length)
{
	static const u8 plain[16] = { 1, 2, 3, 4, 8, 0x10, 0x40, 0x80, 0xff };
	u32 odds = 1 << seeded_below(random, 4);
	u8 *bytes = to;

	prandom_bytes_state(random, to, length);
	for (size_t i = 0; i < length; i++)
		if (!seeded_one_in(random, odds))
			bytes[i] = plain[bytes[i] % ARRAY_SIZE(plain)];
}

static inline u64 seeded_u64(struct rnd_state *random)
{
	u64 value;

	seeded_fill(random, &value, sizeof(value));
	return value;
}

#endif
