// SPDX-License-Identifier: GPL-2.0
/* Judging requests and finding them a slot. Once that is done, a family cannot fail. */
#include "library.h"

#define MESSAGE_FLAGS	(UMAP_IMMEDIATE | UMAP_SOLICITED | UMAP_INLINE)
#define COMMON_FLAGS	(UMAP_SIGNALED | UMAP_FENCE)

int start_work_queue(struct work_queue *queue)
{
	pthread_mutex_init(&queue->lock, NULL);
	queue->requests = calloc(MAX(queue->slots, 1), sizeof(*queue->requests));
	return queue->requests ? 0 : -ENOMEM;
}

void release_work_queue(struct work_queue *queue)
{
	unmap(&queue->record.page);
	free(queue->requests);
}

/* The top bit of a length would mark inline data. */
static int check_list(const struct work_queue *queue, const struct umap_sge *sges, uint32_t count)
{
	if (count > queue->max_sges)
		return -EINVAL;
	for (uint32_t i = 0; i < count; i++)
		if (sges[i].length > INT32_MAX)
			return -EINVAL;
	return 0;
}

static uint64_t length_of(const struct umap_send *send)
{
	uint64_t length = 0;

	for (uint32_t i = 0; i < send->num_sges; i++)
		length += send->sges[i].length;
	return length;
}

static int check_send(const struct umap_qp *qp, const struct umap_send *send, uint64_t length)
{
	bool is_message = send->opcode == UMAP_SEND || send->opcode == UMAP_WRITE;

	if (send->opcode > UMAP_FETCH_ADD || !IS_ZERO(send->reserved) ||
	    send->flags & ~(COMMON_FLAGS | (is_message ? MESSAGE_FLAGS : 0)))
		return -EINVAL;
	if (is_atomic(send) && (send->num_sges != 1 || length != sizeof(uint64_t)))
		return -EINVAL;
	if (!qp->takes_sends)
		return -ENOTCONN;
	if (send->flags & UMAP_INLINE)
		return length > qp->attr.max_inline ? -EMSGSIZE : 0;
	return check_list(&qp->sq, send->sges, send->num_sges);
}

static int claim_slot(struct work_queue *queue, struct request request)
{
	uint32_t retired = atomic_load_explicit(&queue->retired, memory_order_acquire);

	if (queue->posted - retired >= queue->depth)
		return -EAGAIN;
	queue->requests[queue->posted & (queue->slots - 1)] = request;
	return 0;
}

int umap_post_send(struct umap_qp *qp, const struct umap_send *send)
{
	uint64_t length = length_of(send);
	int err = check_send(qp, send, length);

	if (err)
		return result_of(err);
	pthread_mutex_lock(&qp->sq.lock);
	err = claim_slot(&qp->sq, (struct request) { send->id, length, send->opcode });
	if (!err) {
		qp->object.device->family->post_send(qp, send);
		qp->sq.posted++;
	}
	pthread_mutex_unlock(&qp->sq.lock);
	return result_of(err);
}

int umap_post_recv(struct umap_qp *qp, uint64_t id, const struct umap_sge *sges, uint32_t num_sges)
{
	int err = qp->attr.srq ? -EINVAL : check_list(&qp->rq, sges, num_sges);

	if (err)
		return result_of(err);
	pthread_mutex_lock(&qp->rq.lock);
	err = claim_slot(&qp->rq, (struct request) { .id = id });
	if (!err) {
		qp->object.device->family->post_recv(qp, sges, num_sges);
		qp->rq.posted++;
	}
	pthread_mutex_unlock(&qp->rq.lock);
	return result_of(err);
}

int umap_post_srq_recv(struct umap_srq *srq, uint64_t id, const struct umap_sge *sges,
		       uint32_t num_sges)
{
	struct work_queue *queue = &srq->queue;
	int err = check_list(queue, sges, num_sges);

	if (err)
		return result_of(err);
	pthread_mutex_lock(&queue->lock);
	if (srq->head == srq->tail) {
		err = -EAGAIN;
	} else {
		queue->requests[srq->head].id = id;
		srq->object.device->family->post_srq_recv(srq, srq->head, sges, num_sges);
		queue->posted++;
		srq->head = srq->next[srq->head];
	}
	pthread_mutex_unlock(&queue->lock);
	return result_of(err);
}
