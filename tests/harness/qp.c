// SPDX-License-Identifier: GPL-2.0
/* Making queues and connecting QPs. */
#include "harness.h"

/* 4.096 us << timeout: about 0.5 s, and 67 ms where loss is expected. */
#define ACK_TIMEOUT 17
#define LOSSY_ACK_TIMEOUT 14
#define RNR_TIMER_640_US 12

struct qp_options qp_defaults(enum ibv_qp_type type)
{
	return (struct qp_options){
		.type = type,
		.cap = { .max_send_wr = 32, .max_recv_wr = 32, .max_send_sge = 1,
			 .max_recv_sge = 1 },
		.access = IBV_ACCESS_REMOTE_WRITE |
			  (type == IBV_QPT_UC ? 0 : IBV_ACCESS_REMOTE_READ),
		.mtu = common_mtu(),
		.psn = random_below(1 << 24),
		.timeout = settings.lossy ? LOSSY_ACK_TIMEOUT : ACK_TIMEOUT,
		.retries = 7,
		.rnr_retries = RETRY_FOR_EVER,
		.rnr_timer = RNR_TIMER_640_US,
		.reads = 4,
	};
}

struct ibv_cq *cq_new(const struct side *side, int entries)
{
	return OWN(CQ, ibv_create_cq(side->context, entries, NULL, NULL, 0));
}

struct ibv_srq *srq_new(const struct side *side, __u32 depth, __u32 sges)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = depth, .max_sge = sges } };

	return OWN(SRQ, ibv_create_srq(side->pd, &init));
}

/* Some providers resolve the neighbour themselves, in the caller's namespace. */
struct ibv_ah *ah_new(const struct side *side, struct ibv_ah_attr attr)
{
	side_enter(side);
	return OWN(AH, ibv_create_ah(side->pd, &attr));
}

/* Twice the depth, because a provider may round a queue up. */
static struct ibv_cq *end_cq(struct end *end, size_t depth)
{
	int entries = smaller(2 * depth + 2, end->side->attr.max_cqe);

	return OWN(CQ, ibv_create_cq(end->side->context, entries, end, end->channel, 0));
}

struct end *end_new(struct side *side, const struct qp_options *options)
{
	struct end *end = zalloc(sizeof(*end));
	struct ibv_qp_cap cap = options->cap;
	struct ibv_qp_init_attr_ex init = {
		.qp_context = end,
		.qp_type = options->type,
		.cap = cap,
		.srq = options->srq,
		.sq_sig_all = options->signal_all,
		.comp_mask = IBV_QP_INIT_ATTR_PD |
			     (options->create_flags ? IBV_QP_INIT_ATTR_CREATE_FLAGS : 0),
		.pd = side->pd,
		.create_flags = options->create_flags,
	};

	end->side = side;
	end->options = *options;
	if (options->channel)
		end->channel = OWN(CHANNEL, ibv_create_comp_channel(side->context));
	if (options->one_cq) {
		end->send_cq = options->send_cq ?: end_cq(end, cap.max_send_wr + cap.max_recv_wr);
		end->recv_cq = end->send_cq;
	} else {
		end->send_cq = options->send_cq ?: end_cq(end, cap.max_send_wr);
		end->recv_cq = options->recv_cq ?: end_cq(end, cap.max_recv_wr);
	}
	init.send_cq = end->send_cq;
	init.recv_cq = end->recv_cq;
	wr_api_request(side, &init);
	/* With nothing but a PD, this is ibv_create_qp(). */
	end->qp = OWN(QP, ibv_create_qp_ex(side->context, &init));
	end->cap = init.cap;
	return end;
}

static int transition_mask(enum ibv_qp_type type, enum ibv_qp_state state)
{
	bool reliable = type != IBV_QPT_UD && type != IBV_QPT_UC;
	int mask;

	switch (state) {
	case IBV_QPS_INIT:
		mask = IBV_QP_PKEY_INDEX | IBV_QP_PORT;
		return mask | (type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
	case IBV_QPS_RTR:
		if (type == IBV_QPT_UD)
			return 0;
		mask = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
		if (reliable && type != IBV_QPT_XRC_SEND)
			mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
		return mask;
	case IBV_QPS_RTS:
		mask = IBV_QP_SQ_PSN | (reliable ? IBV_QP_TIMEOUT : 0);
		if (reliable && type != IBV_QPT_XRC_RECV)
			mask |= IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
		return mask;
	default:
		return 0;
	}
}

int end_transition(const struct end *end, const struct end *remote, enum ibv_qp_state state,
		   struct ibv_qp_attr *attr)
{
	const struct qp_options *options = &end->options;

	*attr = (struct ibv_qp_attr){
		.qp_state = state,
		.port_num = PORT,
		.qkey = QKEY,
		.qp_access_flags = options->access,
		.ah_attr = side_path(end->side, remote->side),
		.path_mtu = options->mtu,
		.dest_qp_num = remote->qp->qp_num,
		.rq_psn = remote->options.psn,
		.sq_psn = options->psn,
		.max_dest_rd_atomic = smaller(options->reads, end->side->attr.max_qp_rd_atom),
		.max_rd_atomic = smaller(smaller(options->reads, remote->side->attr.max_qp_rd_atom),
					 end->side->attr.max_qp_init_rd_atom),
		.min_rnr_timer = options->rnr_timer,
		.timeout = options->timeout,
		.retry_cnt = options->retries,
		.rnr_retry = options->rnr_retries,
	};
	if (side_is_iwarp(end->side))
		return IBV_QP_STATE | IBV_QP_ACCESS_FLAGS | IBV_QP_PORT;
	return IBV_QP_STATE | transition_mask(options->type, state);
}

void end_advance(struct end *end, const struct end *remote, enum ibv_qp_state state)
{
	struct patience patience = {};
	struct ibv_qp_attr attr;
	int mask = end_transition(end, remote, state, &attr);
	int err;

	side_enter(end->side);
	/* The kernel allows neighbour resolution one second, which one lost packet uses up. */
	do {
		err = error_of(ibv_modify_qp(end->qp, &attr, mask));
	} while (settings.lossy && (err == ETIMEDOUT || err == EHOSTUNREACH) &&
		 patience.rounds < 10 && keep_waiting(&patience));
	if (err)
		FAIL("moving a QP of %s to state %d: %s", end->side->name, state, strerror(err));
}

void end_connect(struct end *end, const struct end *remote)
{
	end_advance(end, remote, IBV_QPS_INIT);
	end_advance(end, remote, IBV_QPS_RTR);
	end_advance(end, remote, IBV_QPS_RTS);
	if (end->options.type == IBV_QPT_UD) {
		end->ah = ah_new(end->side, side_path(end->side, remote->side));
		end->remote_qpn = remote->qp->qp_num;
	}
}

int end_set_state(struct end *end, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };

	return error_of(ibv_modify_qp(end->qp, &attr, IBV_QP_STATE));
}

enum ibv_qp_state end_state(const struct end *end)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	MUST(ibv_query_qp(end->qp, &attr, IBV_QP_STATE, &init));
	return attr.qp_state;
}

struct pair pair_join(struct end *a, struct end *b)
{
	if (side_is_iwarp(a->side)) {
		struct rdma_cm_id *listener = cm_listen(b->side, 0);

		cm_join(a, b, listener);
		release(listener);
	} else {
		end_connect(b, a);
		end_connect(a, b);
	}
	return (struct pair){ a, b };
}

struct pair pair_with(const struct qp_options *options)
{
	struct end *a = end_new(local, options);

	return pair_join(a, end_new(peer, options));
}

struct pair pair_new(enum ibv_qp_type type)
{
	struct qp_options options = qp_defaults(type);

	return pair_with(&options);
}
