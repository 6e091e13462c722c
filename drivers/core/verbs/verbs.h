/* SPDX-License-Identifier: GPL-2.0 */
/* From the RDMA core's objects to ours, and what the files of verbs offer each other. */
#ifndef SOFTHCA_VERBS_VERBS_H
#define SOFTHCA_VERBS_VERBS_H

#include "base/device.h"
#include "base/trace.h"

struct softhca_qp_priv;

struct softhca_cq_handle {
	struct ib_cq ibcq;
	struct softhca_cq *cq;
};

struct softhca_srq_handle {
	struct ib_srq ibsrq;
	struct softhca_srq *srq;
};

struct softhca_qp_handle {
	struct ib_qp ibqp;
	struct softhca_qp_priv *sqp;
};

static inline struct softhca_pd *to_pd(struct ib_pd *ibpd)
{
	return ibpd ? container_of(ibpd, struct softhca_pd, ibpd) : NULL;
}

static inline struct softhca_ah *to_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct softhca_ah, ibah);
}

static inline struct softhca_cq *to_cq(struct ib_cq *ibcq)
{
	return ibcq ? container_of(ibcq, struct softhca_cq_handle, ibcq)->cq : NULL;
}

static inline struct softhca_srq *to_srq(struct ib_srq *ibsrq)
{
	return ibsrq ? container_of(ibsrq, struct softhca_srq_handle, ibsrq)->srq : NULL;
}

static inline struct softhca_qp_priv *to_sqp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct softhca_qp_handle, ibqp)->sqp;
}

/* Say why a work request or a QP is about to fail. */
static inline void softhca_trace_error(const struct softhca_qp *qp, const char *reason)
{
	trace_softhca_error(qp->object.dev, qp->object.id, reason);
}

static inline enum ib_wc_status softhca_wc_error(const struct softhca_qp *qp,
						 enum ib_wc_status status, const char *reason)
{
	softhca_trace_error(qp, reason);
	return status;
}

static inline void softhca_qp_set_state(struct softhca_qp *qp, enum ib_qp_state state)
{
	trace_softhca_qp_state(qp, state);
	WRITE_ONCE(qp->state, state);
}

int softhca_av_from_attr(const struct softhca_device *dev, const struct rdma_ah_attr *attr,
			 struct softhca_av *av);
void softhca_av_to_attr(struct softhca_device *dev, const struct softhca_av *av,
			struct rdma_ah_attr *attr);

bool softhca_cq_post(struct softhca_cq *cq, const struct softhca_wc *wc);
void softhca_cq_doorbell(struct softhca_cq *cq, const u64 *value);
void softhca_cq_purge(struct softhca_cq *cq, const struct softhca_qp *qp);

bool softhca_srq_fetch(struct softhca_srq *srq, struct softhca_wqe *wqe);
void softhca_srq_doorbell(struct softhca_srq *srq, u64 value);

void softhca_mcast_deliver(struct softhca_device *dev, const union ib_gid *group,
			   struct sk_buff *skb);
bool softhca_mcast_is_joined(struct softhca_device *dev, const union ib_gid *group);

#endif
