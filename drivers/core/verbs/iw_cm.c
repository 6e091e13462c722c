// SPDX-License-Identifier: GPL-2.0
/* What the RDMA core's iWARP connection manager calls, and whose QPs it may have. */
#include "transport/iwarp/active.h"
#include "transport/iwarp/listen.h"
#include "transport/iwarp/passive.h"
#include "verbs/verbs.h"

/* The QP could go before iw_add_ref is called, which always follows, so this takes the reference. */
static struct ib_qp *softhca_iw_get_qp(struct ib_device *ibdev, int qpn)
{
	struct softhca_qp_priv *sqp = softhca_qp_get(to_sdev(ibdev), qpn);
	struct ib_qp *ibqp;

	if (!sqp)
		return NULL;
	ibqp = refcount_inc_not_zero(&to_iw(sqp)->cm_users) ? sqp->ibqp : NULL;
	softhca_qp_put(sqp);
	return ibqp;
}

static void softhca_iw_add_ref(struct ib_qp *ibqp)
{
}

static void softhca_iw_rem_ref(struct ib_qp *ibqp)
{
	softhca_iw_put(to_iw(to_sqp(ibqp)));
}

/*
 * A process can give rdma_cm any QP number, which nothing has checked. A kernel consumer has had
 * rdma_cm create its QP. Return: NULL, or the QP, which the connection manager is holding.
 */
static struct softhca_iw_qp *callers_qp(struct iw_cm_id *cm_id, const struct iw_cm_conn_param *param,
					const char *verb)
{
	struct softhca_device *dev = to_sdev(cm_id->device);
	struct softhca_qp_priv *sqp = softhca_qp_get(dev, param->qpn);
	bool is_own = false;

	if (sqp) {
		is_own = sqp->qp.object.ctx ? to_iw(sqp)->creator == current->mm :
					      softhca_rdma_cm_id(cm_id)->qp == sqp->ibqp;
		softhca_qp_put(sqp);
	}
	if (is_own)
		return to_iw(sqp);
	softhca_refuse(dev, verb, -EINVAL, "qp %u has not been created by this process", param->qpn);
	return NULL;
}

static int softhca_connect(struct iw_cm_id *cm_id, struct iw_cm_conn_param *param)
{
	struct softhca_iw_qp *iw = callers_qp(cm_id, param, "connect");

	return iw ? softhca_iw_connect(iw, cm_id, param) : -EINVAL;
}

static int softhca_accept(struct iw_cm_id *cm_id, struct iw_cm_conn_param *param)
{
	struct softhca_iw_qp *iw = callers_qp(cm_id, param, "accept");

	if (iw)
		return softhca_iw_accept(iw, cm_id, param);
	softhca_iw_reject(cm_id, NULL, 0);
	return -EINVAL;
}

const struct ib_device_ops softhca_iw_cm_ops = {
	.iw_accept = softhca_accept,
	.iw_add_ref = softhca_iw_add_ref,
	.iw_connect = softhca_connect,
	.iw_create_listen = softhca_iw_create_listen,
	.iw_destroy_listen = softhca_iw_destroy_listen,
	.iw_get_qp = softhca_iw_get_qp,
	.iw_reject = softhca_iw_reject,
	.iw_rem_ref = softhca_iw_rem_ref,
};
