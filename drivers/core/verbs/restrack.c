// SPDX-License-Identifier: GPL-2.0
/* What "rdma resource show qp -dd" adds about a QP. */
#include <net/netlink.h>
#include <rdma/restrack.h>

#include "queue/qp.h"

/* One word at a time, with no lock: the figures are of a QP that may be running. */
static int put_positions(struct sk_buff *msg, const struct softhca_qp_priv *sqp)
{
	const struct softhca_requester *requester = &sqp->requester;
	const struct softhca_responder *responder = &sqp->responder;
	const struct {
		const char *name;
		u32 value;
	} figures[] = {
		{ "unacked-psn", READ_ONCE(requester->unacked_psn) & SOFTHCA_PSN_MASK },
		{ "next-psn", READ_ONCE(requester->next_psn) & SOFTHCA_PSN_MASK },
		{ "expected-psn", READ_ONCE(responder->expected_psn) },
		{ "msn", READ_ONCE(responder->msn) & SOFTHCA_PSN_MASK },
		{ "window", READ_ONCE(requester->cwnd) },
		{ "sq-fetched", READ_ONCE(requester->tail) },
		{ "sq-sent", READ_ONCE(requester->cursor) },
		{ "sq-completed", READ_ONCE(requester->head) },
		{ "rq-completed", READ_ONCE(responder->completed) },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(figures); i++)
		if (rdma_nl_put_driver_u32(msg, figures[i].name, figures[i].value))
			return -EMSGSIZE;
	return 0;
}

static int softhca_fill_res_qp_entry(struct sk_buff *msg, struct ib_qp *ibqp)
{
	/* The RDMA core lists a QP until after its engine has gone. */
	struct softhca_qp_priv *sqp = softhca_qp_get(to_sdev(ibqp->device), ibqp->qp_num);
	struct nlattr *table;
	int err;

	if (!sqp)
		return 0;
	table = nla_nest_start_noflag(msg, RDMA_NLDEV_ATTR_DRIVER);
	err = table ? put_positions(msg, sqp) : -EMSGSIZE;
	softhca_qp_put(sqp);
	if (err)
		nla_nest_cancel(msg, table);
	else
		nla_nest_end(msg, table);
	return err;
}

const struct ib_device_ops softhca_restrack_ops = {
	.fill_res_qp_entry = softhca_fill_res_qp_entry,
};
