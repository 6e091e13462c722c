// SPDX-License-Identifier: GPL-2.0
/* The sizes of the E810's rings, and its doorbells. */
#include "irdma_fixture.h"
#include "../drivers/hw/irdma/abi.c"
#include "../drivers/hw/irdma/doorbell.c"
#include "../drivers/hw/irdma/format.c"
#include "../drivers/hw/irdma/push.c"

static void strides_match_the_provider(struct kunit *test)
{
	static const u8 by_fragments[] = { 1, 1, 2, 2, 4, 4, 4, 4, 8, 8, 8, 8, 8, 8, 8 };

	for (u32 fragments = 0; fragments < ARRAY_SIZE(by_fragments); fragments++)
		for (u32 bytes = 0; bytes <= 101; bytes++)
			KUNIT_ASSERT_EQ(test, irdma_stride(fragments, bytes),
					max_t(u32, by_fragments[fragments],
					      bytes <= 8 ? 1 : bytes <= 39 ? 2 : 4));
}

static void depths_in_both_conventions(struct kunit *test)
{
	static const struct {
		bool raw;
		u32 sges, sends, receives;
		u32 sq_quanta, rq_quanta;	/* 0: refused */
		u32 granted_sends, granted_receives;
	} sizes[] = {
		{ true, 1, 0, 0, 512, 8, 127, 7 },
		{ true, 1, 127, 7, 512, 8, 127, 7 },
		{ true, 1, 128, 8, 1024, 16, 383, 15 },
		{ true, 13, 4063, 4095, 32768, 32768, 4063, 4095 },
		{ true, 13, 4064, 1 },
		{ true, 13, 1, 4096 },
		{ false, 1, 256, 8, 512, 8, 127, 7 },
		{ false, 13, 4096, 4096, 32768, 32768, 4063, 4095 },
		{ false, 13, 8192, 8 },
		{ false, 1, 128, 8 },
		{ false, 1, 300, 8 },
		{ false, 1, 256, 4 },
		{ false, 1, 256, 0 },
	};

	for (u32 i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct ib_qp_cap cap = {
			.max_send_wr = sizes[i].sends,
			.max_recv_wr = sizes[i].receives,
			.max_send_sge = sizes[i].sges,
			.max_recv_sge = sizes[i].sges,
		};
		struct irdma_context ictx = { .raw_depths = sizes[i].raw };
		struct irdma_qp iqp = {};

		KUNIT_ASSERT_EQ_MSG(test, irdma_size_queues(&iqp, &cap, &ictx),
				    sizes[i].sq_quanta ? 0 : -EINVAL, "row %u", i);
		if (!sizes[i].sq_quanta)
			continue;
		KUNIT_EXPECT_EQ(test, iqp.sq.quanta, sizes[i].sq_quanta);
		KUNIT_EXPECT_EQ(test, iqp.rq.quanta, sizes[i].rq_quanta);
		KUNIT_EXPECT_EQ(test, cap.max_send_wr, sizes[i].granted_sends);
		KUNIT_EXPECT_EQ(test, cap.max_recv_wr, sizes[i].granted_receives);
	}
}

static void only_the_send_register_rings(struct kunit *test)
{
	struct softhca_store store = { .offset = 0, .size = 4, .value = 0x3ffff };
	struct softhca_doorbell doorbell;

	KUNIT_ASSERT_TRUE(test, irdma_decode_doorbell(NULL, &store, &doorbell));
	KUNIT_EXPECT_EQ(test, doorbell.queue, SOFTHCA_QUEUE_SEND);
	KUNIT_EXPECT_EQ(test, doorbell.id, 0x3ffff);
	store.offset = 0x40;
	KUNIT_EXPECT_FALSE(test, irdma_decode_doorbell(NULL, &store, &doorbell));
}

static void random_doorbells(struct kunit *test)
{
	fixture_random_doorbells(irdma_fixture(test), &irdma_doorbells);
}

static struct kunit_case irdma_abi_cases[] = {
	KUNIT_CASE(strides_match_the_provider),
	KUNIT_CASE(depths_in_both_conventions),
	KUNIT_CASE(only_the_send_register_rings),
	KUNIT_CASE(random_doorbells),
	{}
};

static struct kunit_suite irdma_abi_suite = {
	.name = "irdma_abi",
	.test_cases = irdma_abi_cases,
};

kunit_test_suite(irdma_abi_suite);
