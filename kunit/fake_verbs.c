// SPDX-License-Identifier: GPL-2.0
/* Kernel verbs on a fake device, each of which succeeds or ends the test. */
#include "fake.h"

KUNIT_DEFINE_ACTION_WRAPPER(dealloc_pd, ib_dealloc_pd, struct ib_pd *);
KUNIT_DEFINE_ACTION_WRAPPER(dereg_mr, ib_dereg_mr, struct ib_mr *);
KUNIT_DEFINE_ACTION_WRAPPER(destroy_cq, ib_destroy_cq, struct ib_cq *);
KUNIT_DEFINE_ACTION_WRAPPER(destroy_qp, ib_destroy_qp, struct ib_qp *);

void fake_defer(struct kunit *test, kunit_action_t *action, void *object)
{
	KUNIT_ASSERT_EQ(test, PTR_ERR_OR_ZERO(object), 0);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, action, object), 0);
}

struct ib_mr *fake_keep_mr(struct kunit *test, struct ib_mr *mr)
{
	fake_defer(test, dereg_mr, mr);
	return mr;
}

/* Windows have no kernel verbs, so this does what uverbs would. */
struct ib_mw *fake_mw_alloc(struct ib_pd *pd, enum ib_mw_type type)
{
	struct ib_mw *mw = rdma_zalloc_drv_obj(pd->device, ib_mw);
	int err;

	if (!mw)
		return ERR_PTR(-ENOMEM);
	mw->device = pd->device;
	mw->pd = pd;
	mw->type = type;
	err = pd->device->ops.alloc_mw(mw, NULL);
	if (err)
		kfree(mw);
	return err ? ERR_PTR(err) : mw;
}

void fake_mw_free(void *mw)
{
	((struct ib_mw *)mw)->device->ops.dealloc_mw(mw);
	kfree(mw);
}

void fake_ah_free(void *ah)
{
	rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
}

struct ib_pd *fake_pd_new(struct fake_device *device)
{
	struct ib_pd *pd = ib_alloc_pd(device->ibdev, 0);

	fake_defer(device->test, dealloc_pd, pd);
	return pd;
}

struct ib_cq *fake_cq_new(struct fake_device *device)
{
	struct ib_cq_init_attr attr = { .cqe = FAKE_DEPTH };
	struct ib_cq *cq = ib_create_cq(device->ibdev, NULL, NULL, NULL, &attr);

	fake_defer(device->test, destroy_cq, cq);
	return cq;
}

struct fake_qp *fake_qp_new(struct fake_device *device, enum ib_qp_type type)
{
	struct fake_qp *qp = kunit_kzalloc(device->test, sizeof(*qp), GFP_KERNEL);
	struct ib_qp_init_attr init = {
		.cap = { FAKE_DEPTH, FAKE_DEPTH, FAKE_SGES, FAKE_SGES, FAKE_INLINE },
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = type,
	};

	KUNIT_ASSERT_NOT_NULL(device->test, qp);
	qp->device = device;
	qp->send_cq = fake_cq_new(device);
	qp->recv_cq = fake_cq_new(device);
	init.send_cq = qp->send_cq;
	init.recv_cq = qp->recv_cq;
	qp->qp = ib_create_qp(device->pd, &init);
	fake_defer(device->test, destroy_qp, qp->qp);
	return qp;
}

u32 fake_register(struct fake_qp *qp, void *bytes, size_t length)
{
	struct kunit *test = qp->device->test;
	struct ib_reg_wr reg = { .wr.opcode = IB_WR_REG_MR, .access = FAKE_ALL_ACCESS };
	struct scatterlist sg;

	reg.mr = fake_keep_mr(test, ib_alloc_mr(qp->device->pd, IB_MR_TYPE_MEM_REG,
						PFN_UP(length) + 1));
	reg.key = reg.mr->rkey;
	sg_init_one(&sg, bytes, length);
	KUNIT_ASSERT_EQ(test, ib_dma_map_sg(reg.mr->device, &sg, 1, DMA_BIDIRECTIONAL), 1);
	KUNIT_ASSERT_EQ(test, ib_map_mr_sg(reg.mr, &sg, 1, NULL, PAGE_SIZE), 1);
	KUNIT_ASSERT_EQ(test, fake_execute(qp, &reg.wr), IB_WC_SUCCESS);
	return reg.key;
}

struct rdma_ah_attr fake_path(const struct fake_device *from, const struct fake_device *to)
{
	struct rdma_ah_attr path = { .type = RDMA_AH_ATTR_TYPE_ROCE, .port_num = 1 };
	union ib_gid gid = to->gid;

	rdma_ah_set_grh(&path, &gid, 0, from->gid_index, 64, 0);
	return path;
}

static void connect_one(struct fake_qp *qp, struct fake_qp *peer, enum ib_mtu mtu, u32 psn)
{
	static const int masks[][IB_QPS_RTS + 1] = {
		[IB_QPT_RC] = {
			0, IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS,
			IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
			IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER,
			IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
			IB_QP_MAX_QP_RD_ATOMIC,
		},
		[IB_QPT_UC] = {
			0, IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS,
			IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN, IB_QP_SQ_PSN,
		},
		[IB_QPT_UD] = { 0, IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_QKEY, 0, IB_QP_SQ_PSN },
	};
	struct ib_qp_attr attr = {
		.port_num = 1,
		.qp_access_flags = FAKE_ALL_ACCESS,
		.qkey = FAKE_QKEY,
		.ah_attr = fake_path(qp->device, peer->device),
		.path_mtu = mtu,
		.dest_qp_num = peer->qp->qp_num,
		.rq_psn = psn,
		.sq_psn = psn,
		.max_dest_rd_atomic = FAKE_RD_ATOMIC,
		.max_rd_atomic = FAKE_RD_ATOMIC,
		.min_rnr_timer = 8,
		/* 4 or 67 ms: with two CPUs, the host may stall the responder's alone. */
		.timeout = num_online_cpus() == 1 ? 10 : 14,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};

	for (attr.qp_state = IB_QPS_RESET; attr.qp_state <= IB_QPS_RTS; attr.qp_state++) {
		int mask = IB_QP_STATE | masks[qp->qp->qp_type][attr.qp_state];

		KUNIT_ASSERT_EQ(qp->device->test, ib_modify_qp(qp->qp, &attr, mask), 0);
	}
}

void fake_connect(struct fake_qp *a, struct fake_qp *b, enum ib_mtu mtu, u32 psn)
{
	connect_one(a, b, mtu, psn);
	connect_one(b, a, mtu, psn);
}

void fake_post(struct fake_qp *qp, const struct ib_send_wr *wr)
{
	KUNIT_ASSERT_EQ(qp->device->test, ib_post_send(qp->qp, wr, NULL), 0);
}

void fake_post_recv(struct fake_qp *qp, u64 id, struct ib_sge *list, int count)
{
	struct ib_recv_wr wr = { .wr_id = id, .sg_list = list, .num_sge = count };

	KUNIT_ASSERT_EQ(qp->device->test, ib_post_recv(qp->qp, &wr, NULL), 0);
}

struct ib_wc fake_await(struct kunit *test, struct ib_cq *cq)
{
	struct ib_wc wc;

	fake_wait_until(test, ib_poll_cq(cq, 1, &wc));
	return wc;
}

enum ib_wc_status fake_execute(struct fake_qp *qp, struct ib_send_wr *wr)
{
	wr->send_flags |= IB_SEND_SIGNALED;
	fake_post(qp, wr);
	return fake_await(qp->device->test, qp->send_cq).status;
}
