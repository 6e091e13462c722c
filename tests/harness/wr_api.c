// SPDX-License-Identifier: GPL-2.0
/* Posting a chain of struct ibv_send_wr through ibv_wr_*(), so that each case tries both ways. */
#include "harness.h"

#define UD_OPERATIONS (IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM)
#define UC_OPERATIONS (UD_OPERATIONS | IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_BIND_MW | \
		       IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM | IBV_QP_EX_WITH_LOCAL_INV)
#define RC_OPERATIONS (UC_OPERATIONS | IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_SEND_WITH_INV | \
		       IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD)

/* The bit of each operation is the number of its opcode. */
static __u64 operations_of(enum ibv_qp_type type)
{
	if (type == IBV_QPT_RC || type == IBV_QPT_XRC_SEND || type == IBV_QPT_DRIVER)
		return RC_OPERATIONS;
	if (type == IBV_QPT_UC)
		return UC_OPERATIONS;
	return type == IBV_QPT_UD ? UD_OPERATIONS : 0;
}

void wr_api_request(const struct side *side, struct ibv_qp_init_attr_ex *init)
{
	bool wanted = settings.wr_api || init->qp_type == IBV_QPT_DRIVER;

	if (!wanted || !(side->features & F_WR_API) || !operations_of(init->qp_type))
		return;
	init->comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	init->send_ops_flags = operations_of(init->qp_type);
}

bool wr_api_can_post(struct ibv_qp *qp, const struct ibv_send_wr *wr)
{
	if (!settings.wr_api || !ibv_qp_to_qp_ex(qp))
		return false;
	for (; wr; wr = wr->next)
		if (!(operations_of(qp->qp_type) & 1ULL << wr->opcode))
			return false;
	return true;
}

/* Returns whether the operation takes data and a destination. */
static bool build_operation(struct ibv_qp_ex *qp, const struct ibv_send_wr *wr)
{
	switch (wr->opcode) {
	case IBV_WR_SEND:
		ibv_wr_send(qp);
		return true;
	case IBV_WR_SEND_WITH_IMM:
		ibv_wr_send_imm(qp, wr->imm_data);
		return true;
	case IBV_WR_SEND_WITH_INV:
		ibv_wr_send_inv(qp, wr->invalidate_rkey);
		return true;
	case IBV_WR_RDMA_WRITE:
		ibv_wr_rdma_write(qp, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
		return true;
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		ibv_wr_rdma_write_imm(qp, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr, wr->imm_data);
		return true;
	case IBV_WR_RDMA_READ:
		ibv_wr_rdma_read(qp, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
		return true;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
		ibv_wr_atomic_cmp_swp(qp, wr->wr.atomic.rkey, wr->wr.atomic.remote_addr,
				      wr->wr.atomic.compare_add, wr->wr.atomic.swap);
		return true;
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		ibv_wr_atomic_fetch_add(qp, wr->wr.atomic.rkey, wr->wr.atomic.remote_addr,
					wr->wr.atomic.compare_add);
		return true;
	case IBV_WR_BIND_MW:
		ibv_wr_bind_mw(qp, wr->bind_mw.mw, wr->bind_mw.rkey, &wr->bind_mw.bind_info);
		return false;
	case IBV_WR_LOCAL_INV:
		ibv_wr_local_inv(qp, wr->invalidate_rkey);
		return false;
	default:
		FAIL("ibv_wr_*() has no opcode %d", wr->opcode);
	}
}

static void set_data(struct ibv_qp_ex *qp, const struct ibv_send_wr *wr)
{
	const struct ibv_sge *list = wr->sg_list;
	struct ibv_data_buf pieces[wr->num_sge + 1];

	for (int i = 0; i < wr->num_sge; i++)
		pieces[i] = (struct ibv_data_buf){ (void *)(uintptr_t)list[i].addr, list[i].length };
	if (wr->send_flags & IBV_SEND_INLINE && wr->num_sge == 1)
		ibv_wr_set_inline_data(qp, pieces->addr, pieces->length);
	else if (wr->send_flags & IBV_SEND_INLINE)
		ibv_wr_set_inline_data_list(qp, wr->num_sge, pieces);
	else if (wr->num_sge == 1)
		ibv_wr_set_sge(qp, list->lkey, list->addr, list->length);
	else
		ibv_wr_set_sge_list(qp, wr->num_sge, list);
}

void wr_api_add(const struct end *end, const struct ibv_send_wr *wr)
{
	struct ibv_qp *plain = end->qp;
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(plain);

	for (; wr; wr = wr->next) {
		qp->wr_id = wr->wr_id;
		qp->wr_flags = wr->send_flags & ~IBV_SEND_INLINE;
		if (!build_operation(qp, wr))
			continue;
		if (plain->qp_type == IBV_QPT_UD)
			ibv_wr_set_ud_addr(qp, wr->wr.ud.ah, wr->wr.ud.remote_qpn,
					   wr->wr.ud.remote_qkey);
		else if (plain->qp_type == IBV_QPT_XRC_SEND)
			ibv_wr_set_xrc_srqn(qp, wr->qp_type.xrc.remote_srqn);
		else if (end->dci)
			dci_set_address(end);
		set_data(qp, wr);
	}
}

int wr_api_post(const struct end *end, const struct ibv_send_wr *wr)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(end->qp);

	ibv_wr_start(qp);
	wr_api_add(end, wr);
	return error_of(ibv_wr_complete(qp));
}
