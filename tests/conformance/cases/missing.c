// SPDX-License-Identifier: GPL-2.0
/* What an adapter lacks is refused, with the errno that programs look for. */
#include <fcntl.h>

#include "harness.h"

/* Whether the profile knows that the device lacks @feature, whatever the provider's release. */
static bool lacks(enum feature feature)
{
	const struct profile *profile = local->profile;

	if (!profile->vendor_id)
		skip("this adapter has no profile");
	step("%s", feature_name(feature));
	return !((profile->features | profile->late_features) & feature);
}

static void expect_unsupported(int err)
{
	if (err || !has_bug(local, BUG_ERRNO_UNSET))
		CHECK_EQ(err, EOPNOTSUPP);
}

static int qp_refusal(enum ibv_qp_type type)
{
	struct ibv_cq *cq = cq_new(local, 8);
	struct ibv_qp_init_attr init = {
		.send_cq = cq, .recv_cq = cq, .cap = { 4, 4, 1, 1, 0 }, .qp_type = type
	};

	return REFUSAL(ibv_create_qp(local->pd, &init));
}

TEST(missing, transports, 0)
{
	struct ibv_xrcd_init_attr xrcd = {
		IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, -1, O_CREAT
	};

	if (has_quirk(local, Q_UC_IS_EINVAL))
		CHECK_EQ(qp_refusal(IBV_QPT_UC), EINVAL);
	else if (lacks(F_UC))
		expect_unsupported(qp_refusal(IBV_QPT_UC));
	if (lacks(F_UD))
		expect_unsupported(qp_refusal(IBV_QPT_UD));
	if (lacks(F_XRC))
		expect_unsupported(REFUSAL(ibv_open_xrcd(local->context, &xrcd)));
	step("raw packets");
	expect_unsupported(qp_refusal(IBV_QPT_RAW_PACKET));
}

TEST(missing, queues, 0)
{
	struct ibv_srq_init_attr srq = { .attr = { .max_wr = 4, .max_sge = 1 } };
	struct ibv_cq_init_attr_ex cq_ex = { .cqe = 8 };
	struct ibv_srq_attr deeper = { .max_wr = 100 };
	struct ibv_cq *cq = cq_new(local, 8);
	struct ibv_wq_init_attr wq = {
		.wq_type = IBV_WQT_RQ, .max_wr = 4, .max_sge = 1, .pd = local->pd, .cq = cq
	};

	if (lacks(F_SRQ))
		expect_unsupported(REFUSAL(ibv_create_srq(local->pd, &srq)));
	else if (lacks(F_SRQ_RESIZE))
		CHECK_EQ(error_of(ibv_modify_srq(srq_new(local, 4, 1), &deeper, IBV_SRQ_MAX_WR)),
			 EINVAL);
	if (lacks(F_CQ_RESIZE))
		expect_unsupported(error_of(ibv_resize_cq(cq, 1000)));
	if (lacks(F_CQ_EX))
		expect_unsupported(REFUSAL(ibv_create_cq_ex(local->context, &cq_ex)));
	step("receive work queues");
	expect_unsupported(REFUSAL(ibv_create_wq(local->context, &wq)));
}

TEST(missing, memory, 0)
{
	struct buffer *buffer = buffer_new(local, 100);
	struct ibv_alloc_dm_attr dm = { .length = 64 };
	struct ibv_device_attr_ex attr;

	if (lacks(F_MW_TYPE1))
		expect_unsupported(REFUSAL(ibv_alloc_mw(local->pd, IBV_MW_TYPE_1)));
	if (lacks(F_MW_TYPE2))
		expect_unsupported(REFUSAL(ibv_alloc_mw(local->pd, IBV_MW_TYPE_2)));
	if (lacks(F_REREG))
		expect_unsupported(REFUSAL(!ibv_rereg_mr(buffer->mr, IBV_REREG_MR_CHANGE_ACCESS,
							 NULL, NULL, 0, IBV_ACCESS_LOCAL_WRITE)));
	step("device memory");
	if (lacks(F_DM))
		expect_unsupported(REFUSAL(ibv_alloc_dm(local->context, &dm)));
	step("paging on demand");
	MUST(ibv_query_device_ex(local->context, NULL, &attr));
	if (local->profile->node_desc)
		CHECK_EQ(!attr.odp_caps.general_caps, !(local->features & F_ODP));
	if (!attr.odp_caps.general_caps)
		CHECK(!ibv_reg_mr(local->pd, buffer->data, buffer->size,
				  ACCESS_RW | IBV_ACCESS_ON_DEMAND));
}

static bool lacks_multicast(void)
{
	return !(local->features & F_MULTICAST);
}

TEST(missing, multicast, F_UD, .applies = lacks_multicast)
{
	struct qp_options options = qp_defaults(IBV_QPT_UD);
	union ibv_gid group = { .raw = { 0xff, 0x12, [15] = 1 } };
	struct end *end;

	end = end_new(local, &options);
	end_connect(end, end);
	expect_unsupported(error_of(ibv_attach_mcast(end->qp, &group, 0xc001)));
}

static bool lacks_atomics(void)
{
	return !(local->features & F_ATOMIC);
}

TEST(missing, atomics, 0, .applies = lacks_atomics)
{
	struct buffer *near = buffer_new(local, 8), *far = buffer_new(peer, 8);

	expect_rejected(pair_new(IBV_QPT_RC).a,
			wr_atomic(IBV_WR_ATOMIC_CMP_AND_SWP, 1, buffer_sge(near, 0, 8), far, 0));
	CHECK_UNTOUCHED(near);
}

static void immediate_is_rejected(long opcode)
{
	struct buffer *near = buffer_filled(local, 8, 1), *far = buffer_new(peer, 8);
	struct pair pair = pair_new(IBV_QPT_RC);

	POST_RECV(pair.b, 1, buffer_sge(far, 0, 8));
	expect_rejected(pair.a, wr_rdma(opcode, 1, buffer_sge(near, 0, 8), far, 0));
	settle();
	CHECK_UNTOUCHED(far);
}

static bool lacks_send_imm(void)
{
	return !(local->features & F_SEND_IMM);
}

static bool lacks_write_imm(void)
{
	return !(local->features & F_WRITE_IMM);
}

TEST_WITH(missing, send_imm, 0, immediate_is_rejected, IBV_WR_SEND_WITH_IMM,
	  .applies = lacks_send_imm)
TEST_WITH(missing, write_imm, 0, immediate_is_rejected, IBV_WR_RDMA_WRITE_WITH_IMM,
	  .applies = lacks_write_imm)

/* Only a connection takes an iWARP QP to RTS. */
TEST(missing, connecting_by_hand, F_IWARP)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct end *end = end_new(local, &options);

	cm_prepare(end, peer);
	CHECK_EQ(end_set_state(end, IBV_QPS_RTS), EINVAL);
	CHECK(end_state(end) != IBV_QPS_RTS);
}
