// SPDX-License-Identifier: GPL-2.0
/* A queue pair's attributes and its state machine, and the verbs that read them. */
#include <net/netlink.h>
#include <rdma/restrack.h>

#include "doorbell/poll.h"
#include "queue/late.h"
#include "queue/lookahead.h"
#include "queue/schedule.h"
#include "verbs/qp_check.h"
#include "verbs/verbs.h"

#define UNSUPPORTED_ATTRS	(~IB_QP_ATTR_STANDARD_BITS | IB_QP_ALT_PATH | IB_QP_CAP)
/* No real driver checks a timer code or a retry count, so each is cut to its field. */
#define TIMER_CODE_MASK		GENMASK(4, 0)
#define RETRY_COUNT_MASK	GENMASK(2, 0)

static void store_attributes(struct softhca_qp_priv *sqp, const struct ib_qp_attr *attr, int mask)
{
	struct ib_qp_attr *to = &sqp->attrs;

	if (mask & IB_QP_ACCESS_FLAGS)
		to->qp_access_flags = attr->qp_access_flags;
	if (mask & IB_QP_PKEY_INDEX)
		to->pkey_index = attr->pkey_index;
	if (mask & IB_QP_QKEY)
		to->qkey = attr->qkey;
	if (mask & IB_QP_PATH_MTU)
		to->path_mtu = attr->path_mtu;
	if (mask & IB_QP_DEST_QPN)
		to->dest_qp_num = attr->dest_qp_num;
	if (mask & IB_QP_TIMEOUT)
		to->timeout = attr->timeout & TIMER_CODE_MASK;
	if (mask & IB_QP_RETRY_CNT)
		to->retry_cnt = attr->retry_cnt & RETRY_COUNT_MASK;
	if (mask & IB_QP_RNR_RETRY)
		to->rnr_retry = attr->rnr_retry & RETRY_COUNT_MASK;
	if (mask & IB_QP_MIN_RNR_TIMER)
		to->min_rnr_timer = attr->min_rnr_timer & TIMER_CODE_MASK;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		to->max_rd_atomic = attr->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		to->max_dest_rd_atomic = attr->max_dest_rd_atomic;
	if (sqp->transport->modify_qp)
		sqp->transport->modify_qp(sqp, attr, mask);
}

static void change_state(struct softhca_qp_priv *sqp, enum ib_qp_state next, bool notify)
{
	enum ib_qp_state was = sqp->qp.state;

	if (next == IB_QPS_ERR) {
		sqp->owner_failed_it |= was < IB_QPS_SQE;
		softhca_late_abandon(sqp, "moved to ERR");
		softhca_enter_error(sqp, IB_WC_WR_FLUSH_ERR);
		return;
	}
	if (next == IB_QPS_SQD && was == IB_QPS_RTS) {
		sqp->sq.draining = true;
		sqp->sq.sqd_notify = notify;
	}
	sqp->qp.was_reset |= next == IB_QPS_RESET && was != IB_QPS_RESET;
	softhca_qp_set_state(sqp, next);
	if (was == IB_QPS_RESET && next == IB_QPS_INIT)
		softhca_audit_early_receives(sqp);
}

/* An adapter may start with its highest depth, so only the one that is used gets room. */
static int reserve_reads(struct softhca_qp_priv *sqp, const struct ib_qp_attr *attr, int mask,
			 enum ib_qp_state next)
{
	if (next < IB_QPS_RTR || next == IB_QPS_ERR || !sqp->transport->reserve_reads)
		return 0;
	if (!(mask & IB_QP_MAX_DEST_RD_ATOMIC))
		attr = &sqp->attrs;
	return sqp->transport->reserve_reads(sqp, attr->max_dest_rd_atomic);
}

static int modify_locked(struct softhca_qp_priv *sqp, struct softhca_qp_change *change,
			 struct ib_udata *udata)
{
	struct softhca_qp *qp = &sqp->qp;
	const struct softhca_abi *abi = softhca_abi_of(qp->object.ctx);
	const struct ib_qp_attr *attr = &change->attr;
	enum ib_qp_state now = READ_ONCE(qp->state);
	enum ib_qp_state next = change->mask & IB_QP_STATE ? attr->qp_state : now;
	int mask, err;

	err = softhca_check_qp_change(qp, change, now, next);
	mask = change->mask;
	if (!err)
		err = reserve_reads(sqp, attr, mask, next);
	if (err)
		return err;
	err = abi->modify_qp && udata ? abi->modify_qp(qp, attr, mask, udata) : 0;
	if (err)
		return softhca_refuse_modify_qp(qp, err, SOFTHCA_BAD_COMMAND);

	softhca_qp_lock(sqp);
	if (sqp->transport->next_state) {
		next = mask & IB_QP_STATE ? sqp->transport->next_state(qp->state, next) : qp->state;
	} else if (qp->state != now && next != IB_QPS_RESET && next != IB_QPS_ERR) {
		/* A pass has failed the QP meanwhile, and only RESET and ERR lead on from there. */
		softhca_qp_unlock(sqp);
		return softhca_refuse_modify_qp(qp, -EINVAL, "the QP has just failed");
	}
	store_attributes(sqp, attr, mask);
	if (!sqp->transport->next_state || next != qp->state)
		change_state(sqp, next,
			     mask & IB_QP_EN_SQD_ASYNC_NOTIFY && attr->en_sqd_async_notify);
	softhca_qp_unlock(sqp);
	return 0;
}

static int modify(struct softhca_qp_priv *sqp, const struct ib_qp_attr *attr, int mask,
		  struct ib_udata *udata)
{
	struct softhca_qp_change change = { *attr, mask, READ_ONCE(sqp->qp.object.dev->port.mtu) };
	int err;

	if (mask & UNSUPPORTED_ATTRS)
		return softhca_refuse_modify_qp(&sqp->qp, -EOPNOTSUPP,
						"attr_mask has %#x: an alternate path, new caps or a rate limit",
						(int)(mask & UNSUPPORTED_ATTRS));

	/* What was posted under the old state is fetched under it, even if it is polled for. */
	softhca_qp_schedule(sqp, SOFTHCA_WAKE_SYNC);
	mutex_lock(&sqp->modify_lock);
	err = modify_locked(sqp, &change, udata);
	mutex_unlock(&sqp->modify_lock);
	if (sqp->qp.object.ctx && mask & IB_QP_SQ_PSN)
		softhca_poller_forget_slots(sqp->qp.object.ctx);
	softhca_qp_schedule(sqp, SOFTHCA_WAKE_VERB);
	return err;
}

static int softhca_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			     struct ib_udata *udata)
{
	/* iWARP's connection manager closes a QP without holding it, so its owner may be destroying it. */
	struct softhca_qp_priv *sqp = softhca_qp_get(to_sdev(ibqp->device), ibqp->qp_num);
	int err;

	if (!sqp)
		return -EINVAL;
	err = softhca_fault_in_verb(ibqp->device, SOFTHCA_VERB_MODIFY_QP) ?:
	      modify(sqp, attr, mask, udata);
	softhca_qp_put(sqp);
	return err;
}

static int softhca_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			    struct ib_qp_init_attr *init)
{
	struct softhca_qp_priv *sqp = to_sqp(ibqp);
	int err = softhca_fault_in_verb(ibqp->device, SOFTHCA_VERB_QUERY_QP);

	if (err)
		return err;
	softhca_qp_lock(sqp);
	*attr = sqp->attrs;
	attr->qp_state = sqp->qp.state;
	attr->cur_qp_state = sqp->qp.state;
	attr->sq_draining = sqp->qp.state == IB_QPS_SQD && sqp->sq.draining;
	if (sqp->transport->query_qp)
		sqp->transport->query_qp(sqp, attr);
	softhca_qp_unlock(sqp);
	attr->port_num = SOFTHCA_PORT;
	attr->cap = sqp->qp.cap;

	*init = (struct ib_qp_init_attr) {
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = sqp->qp.cap,
		.sq_sig_type = sqp->qp.signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.port_num = SOFTHCA_PORT,
	};
	return 0;
}

/* This is what "rdma resource show qp -dd" adds about a QP. */
static int softhca_fill_res_qp_entry(struct sk_buff *msg, struct ib_qp *ibqp)
{
	/* The RDMA core lists a QP until after our half of it has gone. */
	struct softhca_qp_priv *sqp = softhca_qp_get(to_sdev(ibqp->device), ibqp->qp_num);
	struct nlattr *table;
	int err;

	if (!sqp)
		return 0;
	table = nla_nest_start_noflag(msg, RDMA_NLDEV_ATTR_DRIVER);
	err = table ? sqp->transport->fill_res(msg, sqp) : -EMSGSIZE;
	softhca_qp_put(sqp);
	if (err)
		nla_nest_cancel(msg, table);
	else
		nla_nest_end(msg, table);
	return err;
}

const struct ib_device_ops softhca_qp_modify_ops = {
	.fill_res_qp_entry = softhca_fill_res_qp_entry,
	.modify_qp = softhca_modify_qp,
	.query_qp = softhca_query_qp,
};
