// SPDX-License-Identifier: GPL-2.0
/* Making DC QPs through mlx5dv. try_send() and transfer() then take a DCI as any other end. */
#include <infiniband/mlx5dv.h>

#include "harness.h"

struct qp_options dc_defaults(void)
{
	struct qp_options options = qp_defaults(IBV_QPT_DRIVER);

	options.cap.max_recv_wr = 0;
	options.cap.max_recv_sge = 0;
	options.access |= IBV_ACCESS_REMOTE_ATOMIC;
	return options;
}

struct ibv_qp *dc_try_create(const struct end *end, bool target)
{
	struct ibv_qp_init_attr_ex init = {
		.qp_type = IBV_QPT_DRIVER,
		.send_cq = end->send_cq,
		.recv_cq = end->recv_cq,
		.srq = end->options.srq,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = end->side->pd,
	};
	struct mlx5dv_qp_init_attr dc = {
		.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_DC,
		.dc_init_attr.dc_type = target ? MLX5DV_DCTYPE_DCT : MLX5DV_DCTYPE_DCI,
	};

	if (target) {
		dc.dc_init_attr.dct_access_key = end->dc_key;
	} else {
		init.cap = end->options.cap;
		wr_api_request(end->side, &init);
	}
	return PROVIDER(mlx5dv_create_qp)(end->side->context, &init, &dc);
}

struct end *dc_end_new(struct side *side, const struct qp_options *options, bool target)
{
	struct end *end = zalloc(sizeof(*end));

	end->side = side;
	end->options = *options;
	if (target) {
		end->options.srq = options->srq ?: srq_new(side, 32, 1);
		end->dc_key = random_below(1ULL << 31) << 33 | random_below(1ULL << 31);
	}
	end->send_cq = options->send_cq ?: cq_new(side, 64);
	end->recv_cq = options->recv_cq ?: end->send_cq;
	end->qp = OWN(QP, dc_try_create(end, target));
	end->cap = options->cap;
	if (!target)
		end->dci = PROVIDER(mlx5dv_qp_ex_from_ibv_qp_ex)(ibv_qp_to_qp_ex(end->qp));
	return end;
}

int dc_transition(const struct end *end, enum ibv_qp_state state, struct ibv_qp_attr *attr)
{
	int mask = end_transition(end, end, state, attr);

	if (state == IBV_QPS_INIT)
		return end->dci ? mask & ~IBV_QP_ACCESS_FLAGS : mask;
	if (state == IBV_QPS_RTR)
		return IBV_QP_STATE | IBV_QP_PATH_MTU |
		       (end->dci ? 0 : IBV_QP_AV | IBV_QP_MIN_RNR_TIMER);
	return mask;
}

void dc_start(struct end *end)
{
	enum ibv_qp_state last = end->dci ? IBV_QPS_RTS : IBV_QPS_RTR;
	struct ibv_qp_attr attr;

	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= last; state++)
		MUST(ibv_modify_qp(end->qp, &attr, dc_transition(end, state, &attr)));
}

struct end *dct_new(struct side *side, const struct qp_options *options)
{
	struct end *dct = dc_end_new(side, options, true);

	dc_start(dct);
	return dct;
}

struct end *dci_new(struct side *side, const struct qp_options *options, const struct end *dct)
{
	struct end *dci = dc_end_new(side, options, false);

	dc_start(dci);
	dci_aim(dci, dct);
	return dci;
}

void dci_aim(struct end *dci, const struct end *dct)
{
	dci->ah = ah_new(dci->side, side_path(dci->side, dct->side));
	dci->remote_qpn = dct->qp->qp_num;
	dci->dc_key = dct->dc_key;
}

struct pair dc_pair_with(const struct qp_options *options)
{
	struct end *dct = dct_new(peer, options);

	return (struct pair){ dci_new(local, options, dct), dct };
}

struct pair dc_pair_new(void)
{
	struct qp_options options = dc_defaults();

	return dc_pair_with(&options);
}

void dci_set_address(const struct end *dci)
{
	mlx5dv_wr_set_dc_addr(dci->dci, dci->ah, dci->remote_qpn, dci->dc_key);
}
