// SPDX-License-Identifier: GPL-2.0
/* The E810's completions, arming and CQ resizing. */
#include "irdma_fixture.h"
#include "../drivers/hw/irdma/cqe.c"

#define FOR_SEND	BIT_ULL(62)
#define CQE_OP(code)	((u64)(code) << 56)
#define AT(quantum)	((u64)(quantum) << 32)
#define FLUSH(minor)	(BIT_ULL(55) | 1 << 16 | (minor))
#define OUR_QP		(0x33ULL << 32)

static const struct softhca_mem *shadow_of(struct fixture *f)
{
	return &((struct irdma_cq *)f->cq.object.priv)->shadow;
}

static void expect_slot(struct fixture *f, u32 slot, u64 payload, u64 source, u64 header)
{
	KUNIT_EXPECT_EQ(f->test, irdma_word(&f->cq.ring, slot, 0), payload);
	KUNIT_EXPECT_EQ(f->test, irdma_word(&f->cq.ring, slot, 1), QP_CONTEXT);
	KUNIT_EXPECT_EQ(f->test, irdma_word(&f->cq.ring, slot, 2), source);
	KUNIT_EXPECT_EQ(f->test, irdma_word(&f->cq.ring, slot, 3), header);
}

static bool complete_receive(struct fixture *f, bool with_immediate)
{
	struct softhca_wc wc = fixture_wc(f, false, 0);

	wc.wire_opcode = with_immediate ? 0x05 : 0x04;
	wc.ib.wc_flags = with_immediate ? IB_WC_WITH_IMM : 0;
	wc.ib.ex.imm_data = cpu_to_be32(0x11223344);
	return irdma_write_cqe(&f->cq, &wc);
}

static void complete_send(struct fixture *f, u64 cookie, enum ib_wc_status status)
{
	struct softhca_wc wc = fixture_wc(f, true, cookie);

	wc.ib.status = status;
	KUNIT_ASSERT_TRUE(f->test, irdma_write_cqe(&f->cq, &wc));
}

static void send_echoes_its_wqe(struct kunit *test)
{
	struct fixture *f = irdma_fixture(test);

	irdma_qp_of(f)->sq.next = 2 * SQ_QUANTA + 9;
	PUT_SEND(f, 9, 0, 0, 0, VALID | SIGNALED | OPCODE(0x0d));
	KUNIT_ASSERT_TRUE(test, fixture_fetch_send(f));
	complete_send(f, f->wr.wqe.cookie, IB_WC_SUCCESS);
	expect_slot(f, 0, 0, OUR_QP, VALID | FOR_SEND | CQE_OP(0x0d) | AT(9));
}

static void receives_describe_their_message(struct kunit *test)
{
	struct fixture *f = irdma_fixture(test);
	struct softhca_wc wc = fixture_wc(f, false, RQ_QUANTA + RQ_STRIDE);

	wc.ib.byte_len = 0x7fffffff;
	wc.ib.wc_flags = IB_WC_WITH_INVALIDATE;
	wc.ib.ex.invalidate_rkey = 0x80000902;
	wc.solicited = true;
	wc.wire_opcode = 0x17;
	KUNIT_ASSERT_TRUE(test, irdma_write_cqe(&f->cq, &wc));
	expect_slot(f, 0, 0x7fffffff, OUR_QP | 0x80000902,
		    VALID | CQE_OP(0x17) | AT(RQ_STRIDE) | BIT_ULL(53) | BIT_ULL(54));

	wc = fixture_wc(f, false, 0);
	wc.ib.opcode = IB_WC_RECV_RDMA_WITH_IMM;
	wc.wire_opcode = 0x0b;
	wc.ib.wc_flags = IB_WC_WITH_IMM;
	KUNIT_ASSERT_TRUE(test, irdma_write_cqe(&f->cq, &wc));
	expect_slot(f, 1, 0, OUR_QP, VALID | CQE_OP(0x0b) | BIT_ULL(50));

	f->qp.type = IB_QPT_UD;
	wc = fixture_wc(f, false, 0);
	wc.ib.src_qp = 0xabcdef;
	wc.wire_opcode = 0x64;
	wc.ib.network_hdr_type = RDMA_NETWORK_IPV4;
	KUNIT_ASSERT_TRUE(test, irdma_write_cqe(&f->cq, &wc));
	expect_slot(f, 3, 0, OUR_QP | 0xabcdef, VALID | CQE_OP(0x24) | BIT_ULL(53));
}

static void errors_are_flushes_with_a_cause(struct kunit *test)
{
	static const enum ib_wc_status by_minor[] = {
		IB_WC_WR_FLUSH_ERR, IB_WC_LOC_PROT_ERR, IB_WC_REM_ACCESS_ERR, IB_WC_LOC_QP_OP_ERR,
		IB_WC_REM_OP_ERR, IB_WC_LOC_LEN_ERR, IB_WC_BAD_RESP_ERR, IB_WC_RETRY_EXC_ERR,
		IB_WC_MW_BIND_ERR, IB_WC_REM_INV_REQ_ERR, IB_WC_RNR_RETRY_EXC_ERR,
	};
	struct fixture *f = irdma_fixture(test);

	f->cq.entries = 32;
	for (u32 i = 0; i < ARRAY_SIZE(by_minor); i++) {
		complete_send(f, 0, by_minor[i]);
		expect_slot(f, i, 0, OUR_QP, VALID | FOR_SEND | FLUSH(i + 1));
	}
}

static void immediate_straddles_the_end(struct kunit *test)
{
	struct fixture *f = irdma_fixture(test);

	for (u32 i = 0; i < CQ_SLOTS - 1; i++)
		KUNIT_ASSERT_TRUE(test, complete_receive(f, false));
	softhca_mem_store_le64(shadow_of(f), 0, CQ_SLOTS - 1);
	KUNIT_ASSERT_TRUE(test, complete_receive(f, true));
	expect_slot(f, CQ_SLOTS - 1, 0, OUR_QP, VALID | CQE_OP(0x05) | BIT_ULL(50));
	KUNIT_EXPECT_EQ(test, irdma_word(&f->cq.ring, 0, 0), 0x11223344);
	KUNIT_EXPECT_EQ(test, irdma_word(&f->cq.ring, 0, 3), BIT_ULL(62));

	KUNIT_ASSERT_TRUE(test, complete_receive(f, false));
	expect_slot(f, 1, 0, OUR_QP, CQE_OP(0x04));
}

static void full_ring_is_not_overwritten(struct kunit *test)
{
	struct fixture *f = irdma_fixture(test);

	KUNIT_ASSERT_TRUE(test, complete_receive(f, true));
	KUNIT_ASSERT_TRUE(test, complete_receive(f, true));
	KUNIT_EXPECT_FALSE(test, complete_receive(f, true));
	KUNIT_EXPECT_TRUE(test, complete_receive(f, false));
	KUNIT_EXPECT_FALSE(test, complete_receive(f, false));
	KUNIT_EXPECT_EQ(test, irdma_word(&f->cq.ring, CQ_SLOTS - 1, 3), 0);

	softhca_mem_store_le64(shadow_of(f), 0, CQ_SLOTS);
	KUNIT_EXPECT_FALSE(test, complete_receive(f, false));
	softhca_mem_store_le64(shadow_of(f), 0, 2);
	KUNIT_EXPECT_TRUE(test, complete_receive(f, true));
}

static void arming(struct kunit *test)
{
	struct fixture *f = irdma_fixture(test);

	KUNIT_EXPECT_EQ(test, irdma_armed(&f->cq), SOFTHCA_ARM_NONE);
	softhca_mem_store_le64(shadow_of(f), 32, 0x18005);
	KUNIT_EXPECT_EQ(test, irdma_armed(&f->cq), SOFTHCA_ARM_SOLICITED);
	softhca_mem_store_le64(shadow_of(f), 32, 0x2c005);
	KUNIT_EXPECT_EQ(test, irdma_armed(&f->cq), SOFTHCA_ARM_ANY);
	irdma_disarm(&f->cq);
	KUNIT_EXPECT_EQ(test, irdma_armed(&f->cq), SOFTHCA_ARM_NONE);
	KUNIT_EXPECT_EQ(test, softhca_mem_load_le64(shadow_of(f), 32), 0x20005);
}

static void old_head_does_not_count_after_resize(struct kunit *test)
{
	struct fixture *f = irdma_fixture(test);

	for (u32 i = 0; i < 4; i++)
		KUNIT_ASSERT_TRUE(test, complete_receive(f, false));
	f->cq.next_entries = 4;
	KUNIT_EXPECT_EQ(test, irdma_switch_ring(&f->cq), -EINVAL);
	softhca_mem_store_le64(shadow_of(f), 0, 2);
	KUNIT_ASSERT_EQ(test, irdma_switch_ring(&f->cq), 0);
	f->cq.entries = 4;
	softhca_mem_fill(&f->cq.ring, 0, 0, SZ_4K);

	for (u32 i = 0; i < 3; i++)
		KUNIT_EXPECT_TRUE(test, complete_receive(f, false));
	expect_slot(f, 0, 0, OUR_QP, VALID | CQE_OP(0x04));
	KUNIT_EXPECT_FALSE(test, complete_receive(f, false));
	softhca_mem_store_le64(shadow_of(f), 32, 1);
	KUNIT_EXPECT_TRUE(test, complete_receive(f, true));
}

static struct kunit_case irdma_cqe_cases[] = {
	KUNIT_CASE(send_echoes_its_wqe),
	KUNIT_CASE(receives_describe_their_message),
	KUNIT_CASE(errors_are_flushes_with_a_cause),
	KUNIT_CASE(immediate_straddles_the_end),
	KUNIT_CASE(full_ring_is_not_overwritten),
	KUNIT_CASE(arming),
	KUNIT_CASE(old_head_does_not_count_after_resize),
	{}
};

static struct kunit_suite irdma_cqe_suite = {
	.name = "irdma_cqe",
	.test_cases = irdma_cqe_cases,
};

kunit_test_suite(irdma_cqe_suite);
