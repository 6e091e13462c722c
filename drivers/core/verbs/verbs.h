/* SPDX-License-Identifier: GPL-2.0 */
/* From the RDMA core's objects to ours, and what the files of verbs offer each other. */
#ifndef SOFTHCA_CORE_VERBS_H
#define SOFTHCA_CORE_VERBS_H

#include "base/device.h"
#include "base/trace.h"

struct softhca_engine;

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
	struct softhca_engine *engine;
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

static inline struct softhca_engine *to_engine(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct softhca_qp_handle, ibqp)->engine;
}

/* Say why a work request or a QP is about to fail. */
static inline void softhca_blame(const struct softhca_qp *qp, const char *reason)
{
	trace_softhca_error(qp->object.dev, qp->object.id, reason);
}

static inline enum ib_wc_status softhca_because(const struct softhca_qp *qp,
						enum ib_wc_status status, const char *reason)
{
	softhca_blame(qp, reason);
	return status;
}

static inline void softhca_set_state(struct softhca_qp *qp, enum ib_qp_state state)
{
	trace_softhca_qp_state(qp, state);
	WRITE_ONCE(qp->state, state);
}

int softhca_av_from_attr(const struct softhca_device *dev, const struct rdma_ah_attr *attr,
			 struct softhca_av *av);
void softhca_av_to_attr(struct softhca_device *dev, const struct softhca_av *av,
			struct rdma_ah_attr *attr);

bool softhca_cq_post(struct softhca_cq *cq, const struct softhca_wc *wc);
void softhca_cq_ring(struct softhca_cq *cq, const u64 *value);
void softhca_cq_purge(struct softhca_cq *cq, const struct softhca_qp *qp);

bool softhca_srq_take(struct softhca_srq *srq, struct softhca_wqe *wqe);
void softhca_srq_ring(struct softhca_srq *srq, u64 value);

void softhca_multicast_deliver(struct softhca_device *dev, const union ib_gid *group,
			       struct sk_buff *skb);
bool softhca_multicast_wanted(struct softhca_device *dev, const union ib_gid *group);

#endif
