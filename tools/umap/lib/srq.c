// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues and their free lists. */
#include "library.h"

#define SRQ_ATTR_LIMIT	(1 << 1)

static void release_srq(struct object *object)
{
	struct umap_srq *srq = (struct umap_srq *)object;

	release_work_queue(&srq->queue);
	unmap(&srq->ring);
	free(srq->next);
}

static int create_in_kernel(struct umap_srq *srq, const struct umap_srq_attr *attr)
{
	const struct umap_device *device = srq->object.device;
	struct ib_uverbs_create_srq request = {
		.user_handle = (uintptr_t)srq,
		.pd_handle = device->pd_handle,
		.max_wr = attr->max_recvs,
		.max_sge = MAX(attr->max_sges, 1),
	};
	struct {
		struct ib_uverbs_create_srq_resp verbs;
		struct mlnx_umap_srq_data_out_s umap;
	} reply;
	int err = COMMAND(device, CREATE_SRQ, &request, &reply);

	srq->object.handle = reply.verbs.srq_handle;
	srq->data = reply.umap;
	srq->queue = (struct work_queue) {
		.number = reply.umap.msrq_srqnum,
		.address = reply.umap.msrq_desc_addr,
		.slots = reply.umap.msrq_numwqe,
		.stride = reply.umap.msrq_wqesz,
		.depth = reply.verbs.max_wr,
		.max_sges = reply.verbs.max_sge,
	};
	return err;
}

static int map_srq(struct umap_srq *srq)
{
	const struct mlnx_umap_srq_data_out_s *data = &srq->data;
	const struct umap_device *device = srq->object.device;

	return map(device, &srq->ring, data->msrq_mapoffset, data->msrq_maplen) ?:
	       map_record(device, &srq->queue.record, data->msrq_rdbr_mapoffset,
			  data->msrq_rdbr_maplen, data->msrq_rdbr_offset);
}

static void append_free_slot(struct umap_srq *srq, uint32_t slot)
{
	srq->object.device->family->link_srq(&srq->queue, srq->tail, slot);
	srq->next[srq->tail] = slot;
	srq->tail = slot;
}

static int start_srq(struct umap_srq *srq)
{
	const struct family *family = srq->object.device->family;

	srq->next = calloc(srq->queue.slots, sizeof(*srq->next));
	if (!srq->next)
		return -ENOMEM;
	srq->queue.wqes = srq->ring.bytes;
	for (uint32_t slot = 1; slot < srq->queue.slots; slot++)
		append_free_slot(srq, slot);
	if (family->start_srq)
		family->start_srq(srq);
	return start_work_queue(&srq->queue);
}

struct umap_srq *umap_create_srq(struct umap_device *device, struct umap_srq_attr *attr)
{
	struct umap_srq *srq;
	int err;

	if (!IS_ZERO(attr->reserved))
		return no_object(-EINVAL);
	srq = new_object(device, sizeof(*srq), release_srq);
	if (!srq)
		return NULL;
	err = create_in_kernel(srq, attr);
	if (err) {
		free_object(&srq->object);
		return no_object(err);
	}
	err = map_srq(srq) ?: start_srq(srq);
	if (err) {
		umap_destroy_srq(srq);
		return no_object(err);
	}
	attr->max_recvs = srq->queue.depth;
	attr->max_sges = srq->queue.max_sges;
	return srq;
}

int umap_destroy_srq(struct umap_srq *srq)
{
	struct ib_uverbs_destroy_srq request = { .srq_handle = srq->object.handle };
	struct ib_uverbs_destroy_srq_resp reply;
	int err = srq->qps ? -EBUSY : COMMAND(srq->object.device, DESTROY_SRQ, &request, &reply);

	if (!is_destroyed(err))
		return result_of(err);
	free_object(&srq->object);
	return 0;
}

int umap_arm_srq(struct umap_srq *srq, uint32_t limit)
{
	struct ib_uverbs_modify_srq request = {
		.srq_handle = srq->object.handle,
		.attr_mask = SRQ_ATTR_LIMIT,
		.srq_limit = limit,
	};

	return result_of(COMMAND_WITHOUT_REPLY(srq->object.device, MODIFY_SRQ, &request));
}

/* Return: the id of the receive that was in @slot. */
uint64_t srq_retire(struct umap_srq *srq, uint32_t slot)
{
	uint64_t id;

	pthread_mutex_lock(&srq->queue.lock);
	id = srq->queue.requests[slot].id;
	append_free_slot(srq, slot);
	pthread_mutex_unlock(&srq->queue.lock);
	return id;
}

const struct mlnx_umap_srq_data_out_s *umap_srq_data(const struct umap_srq *srq)
{
	return &srq->data;
}
