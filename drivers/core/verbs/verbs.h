/* SPDX-License-Identifier: GPL-2.0 */
/* From the RDMA core's objects to ours, and the tables of verbs. */
#ifndef SOFTHCA_VERBS_VERBS_H
#define SOFTHCA_VERBS_VERBS_H

#include <rdma/uverbs_ioctl.h>

#include "queue/kernel_format.h"

/* The RDMA core allocates and frees these handles. Our objects can outlive them. */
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

struct softhca_context_handle {
	struct ib_ucontext ibucontext;
	struct softhca_context *ctx;
};

static inline struct softhca_context *to_context(struct ib_ucontext *ibucontext)
{
	return container_of(ibucontext, struct softhca_context_handle, ibucontext)->ctx;
}

static inline struct softhca_context *softhca_context_of(struct ib_udata *udata)
{
	struct softhca_context_handle *handle =
		rdma_udata_to_drv_context(udata, struct softhca_context_handle, ibucontext);

	return handle ? handle->ctx : NULL;
}

static inline const struct softhca_abi *softhca_abi_of(const struct softhca_context *ctx)
{
	return ctx ? ctx->abi : &softhca_kernel_abi;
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

#define SOFTHCA_BAD_COMMAND	"this adapter does not take the provider's part of the command"

/* Gives the reason for a failed hook that has not given its own. */
#define softhca_refuse_for_hook(dev, verb, err, ...) \
	((err) == -EOPNOTSUPP ? -EOPNOTSUPP : softhca_refuse(dev, verb, err, __VA_ARGS__))

/* For the end of a refusal's reason. */
static inline const char *softhca_memlock_hint(int err)
{
	return err == -ENOMEM ? "; they count against the limit of 'ulimit -l'" : "";
}

extern const struct ib_device_ops softhca_ah_ops;
extern const struct ib_device_ops softhca_counter_ops;
extern const struct ib_device_ops softhca_cq_ops;
extern const struct ib_device_ops softhca_dm_ops;
extern const struct ib_device_ops softhca_iw_cm_ops;
extern const struct ib_device_ops softhca_mcast_ops;
extern const struct ib_device_ops softhca_mr_ops;
extern const struct ib_device_ops softhca_mw_ops;
extern const struct ib_device_ops softhca_pd_ops;
extern const struct ib_device_ops softhca_pma_ops;
extern const struct ib_device_ops softhca_post_ops;
extern const struct ib_device_ops softhca_qp_modify_ops;
extern const struct ib_device_ops softhca_qp_ops;
extern const struct ib_device_ops softhca_query_ops;
extern const struct ib_device_ops softhca_rereg_ops;
extern const struct ib_device_ops softhca_srq_ops;
extern const struct ib_device_ops softhca_ucontext_ops;
extern const struct ib_device_ops softhca_xrcd_ops;

#endif
