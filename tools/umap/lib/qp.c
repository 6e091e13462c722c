// SPDX-License-Identifier: GPL-2.0
/* Creating and destroying queue pairs. */
#include <sys/random.h>

#include <rdma/ib_user_ioctl_verbs.h>

#include "library.h"

static void release_qp(struct object *object)
{
	struct umap_qp *qp = (struct umap_qp *)object;

	cq_detach(qp->attr.send_cq, qp);
	cq_detach(qp->attr.recv_cq, qp);
	if (qp->attr.srq)
		qp->attr.srq->qps--;
	release_work_queue(&qp->sq);
	release_work_queue(&qp->rq);
	unmap(&qp->rings);
}

static void describe_queues(struct umap_qp *qp, const struct ib_uverbs_create_qp_resp *caps)
{
	const struct mlnx_umap_qp_data_out_s *data = &qp->data;

	qp->attr.max_sends = caps->max_send_wr;
	qp->attr.max_send_sges = caps->max_send_sge;
	qp->attr.max_inline = caps->max_inline_data;
	qp->attr.max_recvs = caps->max_recv_wr;
	qp->attr.max_recv_sges = caps->max_recv_sge;
	qp->sq = (struct work_queue) {
		.number = data->mqp_qpnum,
		.address = data->mqp_sq_desc_addr,
		.slots = data->mqp_sq_numwqe,
		.stride = data->mqp_sq_wqesz,
		.depth = caps->max_send_wr,
		.max_sges = caps->max_send_sge,
	};
	qp->rq = (struct work_queue) {
		.number = data->mqp_qpnum,
		.address = data->mqp_rq_desc_addr,
		.slots = data->mqp_rq_numwqe,
		.stride = data->mqp_rq_wqesz,
		.depth = caps->max_recv_wr,
		.max_sges = caps->max_recv_sge,
	};
}

/* No ring may be empty, so a capacity of 0 becomes 1. */
static int create_in_kernel(struct umap_qp *qp)
{
	const struct umap_qp_attr *attr = &qp->attr;
	struct ib_uverbs_create_qp request = {
		.user_handle = (uintptr_t)qp,
		.pd_handle = qp->object.device->pd_handle,
		.send_cq_handle = attr->send_cq->object.handle,
		.recv_cq_handle = attr->recv_cq->object.handle,
		.srq_handle = attr->srq ? attr->srq->object.handle : 0,
		.max_send_wr = MAX(attr->max_sends, 1),
		.max_recv_wr = attr->srq ? 0 : MAX(attr->max_recvs, 1),
		.max_send_sge = MAX(attr->max_send_sges, 1),
		.max_recv_sge = attr->srq ? 0 : MAX(attr->max_recv_sges, 1),
		.max_inline_data = attr->max_inline,
		.qp_type = IB_UVERBS_QPT_RC,
		.is_srq = !!attr->srq,
	};
	struct {
		struct ib_uverbs_create_qp_resp verbs;
		struct mlnx_umap_qp_data_out_s umap;
	} reply;
	int err = COMMAND(qp->object.device, CREATE_QP, &request, &reply);

	qp->object.handle = reply.verbs.qp_handle;
	qp->data = reply.umap;
	describe_queues(qp, &reply.verbs);
	return err;
}

static int map_qp(struct umap_qp *qp)
{
	const struct mlnx_umap_qp_data_out_s *data = &qp->data;
	const struct umap_device *device = qp->object.device;

	return map(device, &qp->rings, data->mqp_mapoffset, data->mqp_maplen) ?:
	       map_record(device, &qp->sq.record, data->mqp_sdbr_mapoffset, data->mqp_sdbr_maplen,
			  data->mqp_sdbr_offset) ?:
	       map_record(device, &qp->rq.record, data->mqp_rdbr_mapoffset, data->mqp_rdbr_maplen,
			  data->mqp_rdbr_offset);
}

static int start_qp(struct umap_qp *qp)
{
	const struct family *family = qp->object.device->family;

	if (getrandom(&qp->psn, sizeof(qp->psn), GRND_INSECURE) < 0)
		return -errno;
	qp->psn &= MAX_24_BITS;
	qp->sq.wqes = qp->rings.bytes + qp->data.mqp_sq_off;
	qp->rq.wqes = qp->rings.bytes + qp->data.mqp_rq_off;
	if (family->start_qp)
		family->start_qp(qp);
	return start_work_queue(&qp->sq) ?: start_work_queue(&qp->rq) ?:
	       cq_attach(qp->attr.send_cq, qp) ?: cq_attach(qp->attr.recv_cq, qp) ?:
	       enter_init(qp);
}

static bool attr_is_valid(const struct umap_device *device, const struct umap_qp_attr *attr)
{
	return attr->send_cq && attr->send_cq->object.device == device &&
	       attr->recv_cq && attr->recv_cq->object.device == device &&
	       (!attr->srq || attr->srq->object.device == device) &&
	       attr->gid_index <= UINT8_MAX && IS_ZERO(attr->reserved);
}

struct umap_qp *umap_create_qp(struct umap_device *device, struct umap_qp_attr *attr)
{
	struct umap_qp *qp;
	int err;

	if (!attr_is_valid(device, attr))
		return no_object(-EINVAL);
	qp = new_object(device, sizeof(*qp), release_qp);
	if (!qp)
		return NULL;
	qp->attr = *attr;
	if (attr->srq)
		attr->srq->qps++;

	err = create_in_kernel(qp);
	if (err) {
		free_object(&qp->object);
		return no_object(err);
	}
	err = map_qp(qp) ?: start_qp(qp);
	if (err) {
		umap_destroy_qp(qp);
		return no_object(err);
	}
	*attr = qp->attr;
	return qp;
}

int umap_destroy_qp(struct umap_qp *qp)
{
	struct ib_uverbs_destroy_qp request = { .qp_handle = qp->object.handle };
	struct ib_uverbs_destroy_qp_resp reply;
	int err = COMMAND(qp->object.device, DESTROY_QP, &request, &reply);

	if (!is_destroyed(err))
		return result_of(err);
	free_object(&qp->object);
	return 0;
}

void *umap_qp_context(const struct umap_qp *qp)
{
	return qp->attr.context;
}

const struct mlnx_umap_qp_data_out_s *umap_qp_data(const struct umap_qp *qp)
{
	return &qp->data;
}
