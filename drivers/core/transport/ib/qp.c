// SPDX-License-Identifier: GPL-2.0
/* The InfiniBand transport's table of operations, and the life of its state in a QP. */
#include <rdma/restrack.h>

#include "queue/ah.h"
#include "queue/schedule.h"
#include "transport/ib/dci.h"
#include "transport/ib/dct.h"
#include "transport/ib/direct.h"
#include "transport/ib/requester.h"
#include "transport/ib/resources.h"
#include "transport/ib/responder.h"
#include "transport/ib/rx.h"
#include "transport/ib/tx.h"

#define BULK_PACKETS	8

static void softhca_ack_timer_expired(struct timer_list *timer)
{
	struct softhca_qp_priv *sqp = &container_of(timer, struct softhca_ibt_qp, ack_timer)->sqp;

	if (!READ_ONCE(sqp->orphaned))
		softhca_qp_schedule(sqp, SOFTHCA_WAKE_TIMEOUT);
}

static int softhca_ibt_init_qp(struct softhca_qp_priv *sqp)
{
	struct softhca_ibt_qp *ibt = to_ibt(sqp);

	skb_queue_head_init(&ibt->requests.skbs);
	skb_queue_head_init(&ibt->responses.skbs);
	if (softhca_qp_is_reliable(&sqp->qp))
		timer_setup(&ibt->ack_timer, softhca_ack_timer_expired, 0);
	if (softhca_resources_init(sqp))
		return -ENOMEM;
	if (sqp->qp.type == SOFTHCA_QPT_DCI)
		return softhca_dci_init(sqp);
	return sqp->qp.type == SOFTHCA_QPT_DCT ? softhca_dct_init(sqp) : 0;
}

static void softhca_ibt_forget_route(struct softhca_qp_priv *sqp)
{
	softhca_route_forget(&to_ibt(sqp)->route);
}

static void softhca_ibt_release_qp(struct softhca_qp_priv *sqp)
{
	if (softhca_qp_is_reliable(&sqp->qp)) {
		timer_delete_sync(&to_ibt(sqp)->ack_timer);
	} else {
		kfree_skb(to_ibt(sqp)->pace.skb);
		kfree_skb(to_ibt(sqp)->order.skb);
	}
	if (to_ibt(sqp)->dci)
		softhca_dci_release(sqp);
	if (to_ibt(sqp)->dct)
		softhca_dct_release(sqp);
	softhca_ibt_forget_route(sqp);
	softhca_drop_packets(sqp);
	kfree(to_ibt(sqp)->resources);
}

static void softhca_ibt_modify_qp(struct softhca_qp_priv *sqp, const struct ib_qp_attr *attr,
				  int mask)
{
	struct softhca_requester *requester = &to_ibt(sqp)->requester;

	if (mask & IB_QP_RQ_PSN)
		to_ibt(sqp)->responder.expected_psn = attr->rq_psn & SOFTHCA_PSN_MASK;
	if (mask & IB_QP_SQ_PSN) {
		requester->unacked_psn = attr->sq_psn & SOFTHCA_PSN_MASK;
		requester->next_psn = requester->unacked_psn;
		requester->high_psn = requester->unacked_psn;
		requester->cwnd = SOFTHCA_INITIAL_CWND;
	}
	/* A DCI's address vector says nothing that its requests do not. */
	if (mask & IB_QP_AV && !to_ibt(sqp)->dci) {
		softhca_ibt_forget_route(sqp);
		softhca_av_from_attr(&to_ibt(sqp)->route.av, &attr->ah_attr);
		if (to_ibt(sqp)->dct)
			softhca_av_from_attr(&to_ibt(sqp)->dct->av, &attr->ah_attr);
	}
}

static void softhca_ibt_query_qp(struct softhca_qp_priv *sqp, struct ib_qp_attr *attr)
{
	/* The peer of a DC QP changes all the time, and is none of its attributes. */
	if (softhca_qp_is_dc(&sqp->qp))
		attr->dest_qp_num = 0;
	if (to_ibt(sqp)->dct) {
		softhca_av_to_attr(sqp->qp.object.dev, &to_ibt(sqp)->dct->av, &attr->ah_attr);
		return;
	}
	attr->rq_psn = to_ibt(sqp)->responder.expected_psn;
	attr->sq_psn = to_ibt(sqp)->requester.high_psn & SOFTHCA_PSN_MASK;
	if (!softhca_qp_is_datagram(&sqp->qp) && !to_ibt(sqp)->dci)
		softhca_av_to_attr(sqp->qp.object.dev, &to_ibt(sqp)->route.av, &attr->ah_attr);
}

static void softhca_ibt_reset_qp(struct softhca_qp_priv *sqp)
{
	struct softhca_ibt_qp *ibt = to_ibt(sqp);

	memset(&ibt->requester, 0, sizeof(ibt->requester));
	memset(&ibt->responder, 0, sizeof(ibt->responder));
	memset(ibt->resources, 0, ibt->num_resources * sizeof(*ibt->resources));
	if (ibt->dci)
		ibt->dci->must_leave = true;
	else
		softhca_route_set(&ibt->route, &(struct softhca_av){});
	softhca_drop_packets(sqp);
}

/* Only passes start and continue a READ response, so this needs no lock. */
static bool softhca_ibt_has_requests(const struct softhca_qp_priv *sqp)
{
	return softhca_backlog_packets(&to_ibt(sqp)->requests) ||
	       READ_ONCE(to_ibt(sqp)->responder.read_resp.active);
}

static bool softhca_ibt_has_bulk_traffic(const struct softhca_qp_priv *sqp)
{
	const struct softhca_requester *requester = &to_ibt(sqp)->requester;

	return softhca_backlog_packets(&to_ibt(sqp)->requests) > BULK_PACKETS ||
	       READ_ONCE(requester->high_psn) - READ_ONCE(requester->unacked_psn) > BULK_PACKETS;
}

/* The QP may be running, so the figures need not agree with each other. */
static int softhca_ibt_fill_res(struct sk_buff *msg, const struct softhca_qp_priv *sqp)
{
	const struct softhca_requester *requester = &to_ibt(sqp)->requester;
	const struct softhca_responder *responder = &to_ibt(sqp)->responder;
	const struct {
		const char *name;
		u32 value;
	} figures[] = {
		{ "unacked-psn", READ_ONCE(requester->unacked_psn) & SOFTHCA_PSN_MASK },
		{ "next-psn", READ_ONCE(requester->next_psn) & SOFTHCA_PSN_MASK },
		{ "expected-psn", READ_ONCE(responder->expected_psn) },
		{ "msn", READ_ONCE(sqp->rq.msn) & SOFTHCA_PSN_MASK },
		{ "window", READ_ONCE(requester->cwnd) },
		{ "sq-fetched", READ_ONCE(sqp->sq.fetched) },
		{ "sq-sent", READ_ONCE(sqp->sq.sending) },
		{ "sq-completed", READ_ONCE(sqp->sq.completed) },
		{ "rq-completed", READ_ONCE(sqp->rq.completed) },
	};

	for (int i = 0; i < ARRAY_SIZE(figures); i++)
		if (rdma_nl_put_driver_u32(msg, figures[i].name, figures[i].value))
			return -EMSGSIZE;
	return 0;
}

const struct softhca_transport_ops softhca_ib_transport = {
	.qp_size = sizeof(struct softhca_ibt_qp),
	.wqe_size = sizeof(struct softhca_ibt_wqe),
	.init_qp = softhca_ibt_init_qp,
	.release_qp = softhca_ibt_release_qp,
	.reserve_reads = softhca_resources_reserve,
	.modify_qp = softhca_ibt_modify_qp,
	.query_qp = softhca_ibt_query_qp,
	.reset_qp = softhca_ibt_reset_qp,
	.forget_route = softhca_ibt_forget_route,
	.run_requester = softhca_requester_run,
	.run_responder = softhca_responder_run,
	.has_requests = softhca_ibt_has_requests,
	.has_bulk_traffic = softhca_ibt_has_bulk_traffic,
	.store_early = softhca_direct_store_early,
	.transmit = softhca_transmit,
	.receive = softhca_receive,
	.fill_res = softhca_ibt_fill_res,
};
