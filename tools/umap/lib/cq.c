// SPDX-License-Identifier: GPL-2.0
/* Completion queues: their life, their size and their events. */
#include <unistd.h>

#include "library.h"

static void release_cq(struct object *object)
{
	struct umap_cq *cq = (struct umap_cq *)object;

	unmap(&cq->ring);
	unmap(&cq->poll_record.page);
	unmap(&cq->arm_record.page);
	if (cq->event_fd >= 0)
		close(cq->event_fd);
}

static int open_channel(struct umap_cq *cq)
{
	struct ib_uverbs_create_comp_channel request = {};
	struct ib_uverbs_create_comp_channel_resp reply;
	int err = COMMAND(cq->object.device, CREATE_COMP_CHANNEL, &request, &reply);

	if (err)
		return err;
	cq->event_fd = reply.fd;
	return make_nonblocking(cq->event_fd);
}

static int create_in_kernel(struct umap_cq *cq, uint32_t entries)
{
	struct ib_uverbs_create_cq request = {
		.user_handle = (uintptr_t)cq,
		.cqe = entries,
		.comp_channel = cq->event_fd,
	};
	struct {
		struct ib_uverbs_create_cq_resp verbs;
		struct mlnx_umap_cq_data_out_s umap;
	} reply;
	int err = COMMAND(cq->object.device, CREATE_CQ, &request, &reply);

	cq->object.handle = reply.verbs.cq_handle;
	cq->data = reply.umap;
	return err;
}

static int map_cq(struct umap_cq *cq)
{
	const struct mlnx_umap_cq_data_out_s *data = &cq->data;
	const struct umap_device *device = cq->object.device;

	return map(device, &cq->ring, data->mcq_mapoffset, data->mcq_maplen) ?:
	       map_record(device, &cq->poll_record, data->mcq_polldbr_mapoffset,
			  data->mcq_polldbr_maplen, data->mcq_polldbr_offset) ?:
	       map_record(device, &cq->arm_record, data->mcq_armdbr_mapoffset,
			  data->mcq_armdbr_maplen, data->mcq_armdbr_offset);
}

struct umap_cq *umap_create_cq(struct umap_device *device, uint32_t entries, unsigned int flags)
{
	struct umap_cq *cq;
	int err;

	if (flags & ~UMAP_CQ_EVENTS)
		return no_object(-EINVAL);
	cq = new_object(device, sizeof(*cq), release_cq);
	if (!cq)
		return NULL;
	cq->event_fd = -1;
	pthread_mutex_init(&cq->lock, NULL);

	err = (flags & UMAP_CQ_EVENTS ? open_channel(cq) : 0) ?: create_in_kernel(cq, entries);
	if (err) {
		free_object(&cq->object);
		return no_object(err);
	}
	err = map_cq(cq);
	if (err) {
		umap_destroy_cq(cq);
		return no_object(err);
	}
	if (device->family->start_cq)
		device->family->start_cq(cq);
	return cq;
}

int umap_destroy_cq(struct umap_cq *cq)
{
	struct ib_uverbs_destroy_cq request = { .cq_handle = cq->object.handle };
	struct ib_uverbs_destroy_cq_resp reply;
	int err = cq->qps ? -EBUSY : COMMAND(cq->object.device, DESTROY_CQ, &request, &reply);

	if (!is_destroyed(err))
		return result_of(err);
	free_object(&cq->object);
	return 0;
}

/* The new ring has the old one's offset, which names it once the command has succeeded. */
static int resize_locked(struct umap_cq *cq, uint32_t entries)
{
	struct ib_uverbs_resize_cq request = { .cq_handle = cq->object.handle, .cqe = entries };
	const struct umap_device *device = cq->object.device;
	struct mapping old = cq->ring;
	struct {
		struct ib_uverbs_resize_cq_resp verbs;
		struct mlnx_umap_cq_data_out_s umap;
	} reply;
	int err = COMMAND(device, RESIZE_CQ, &request, &reply);

	if (err)
		return err;
	cq->data = reply.umap;
	cq->ring = (struct mapping) {};
	err = map(device, &cq->ring, cq->data.mcq_mapoffset, cq->data.mcq_maplen);
	if (!err)
		device->family->adopt_ring(cq, &old);
	unmap(&old);
	return err;
}

int umap_resize_cq(struct umap_cq *cq, uint32_t entries)
{
	int err;

	pthread_mutex_lock(&cq->lock);
	err = cq->ring.bytes ? resize_locked(cq, entries) : -EIO;
	pthread_mutex_unlock(&cq->lock);
	return result_of(err);
}

int umap_arm_cq(struct umap_cq *cq, enum umap_arm when)
{
	if (cq->event_fd < 0 || (when != UMAP_ARM_ANY && when != UMAP_ARM_SOLICITED))
		return result_of(-EINVAL);
	pthread_mutex_lock(&cq->lock);
	cq->object.device->family->arm(cq, when);
	pthread_mutex_unlock(&cq->lock);
	/* Either the adapter sees the request, or our next poll sees its CQE. */
	atomic_thread_fence(memory_order_seq_cst);
	return 0;
}

/* A request made before the count has advanced is void, so whoever took the event arms again. */
int umap_wait_cq(struct umap_cq *cq, int timeout_ms)
{
	struct ib_uverbs_comp_event_desc event;
	int taken;

	if (cq->event_fd < 0)
		return result_of(-EINVAL);
	taken = read_event(cq->event_fd, &event, sizeof(event), timeout_ms);
	if (taken > 0)
		cq->events++;
	return taken;
}

int umap_cq_fd(const struct umap_cq *cq)
{
	return cq->event_fd < 0 ? result_of(-EINVAL) : cq->event_fd;
}

const struct mlnx_umap_cq_data_out_s *umap_cq_data(const struct umap_cq *cq)
{
	return &cq->data;
}
