// SPDX-License-Identifier: GPL-2.0
/* From CQEs to completions. */
#include <search.h>

#include "library.h"

#define POLL_BATCH	32

static int compare_numbers(const void *a, const void *b)
{
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

	return (left > right) - (left < right);
}

static struct umap_qp *find_qp(struct umap_cq *cq, uint32_t qpn)
{
	char **number = tfind(&qpn, &cq->qps, compare_numbers);

	return number ? (struct umap_qp *)(*number - offsetof(struct umap_qp, data.mqp_qpnum)) : NULL;
}

/* A completion also retires the requests before it, which asked for none. */
static struct request retire(const struct family *family, struct work_queue *queue, uint32_t wqe)
{
	uint32_t slot = family->slot_of(queue, wqe), retired = queue->retired;
	struct request request = queue->requests[slot];

	retired += ((slot - retired) & (queue->slots - 1)) + 1;
	atomic_store_explicit(&queue->retired, retired, memory_order_release);
	return request;
}

static void complete(struct umap_qp *qp, const struct cqe *cqe, struct umap_completion *completion)
{
	const struct family *family = qp->object.device->family;
	struct umap_srq *srq = qp->attr.srq;
	struct request request;

	if (cqe->is_send)
		request = retire(family, &qp->sq, cqe->wqe);
	else if (srq)
		request.id = srq_retire(srq, family->slot_of(&srq->queue, cqe->wqe));
	else
		request = retire(family, &qp->rq, cqe->wqe);

	*completion = (struct umap_completion) {
		.id = request.id,
		.qp = qp,
		.status = cqe->status,
		.opcode = cqe->is_send ? request.opcode : cqe->opcode,
	};
	if (cqe->status != UMAP_SUCCESS)
		return;
	completion->length = cqe->is_send ? request.length : cqe->length;
	if (cqe->has_immediate) {
		completion->flags = UMAP_IMMEDIATE;
		completion->immediate = cqe->immediate;
	}
}

static void decode(const struct umap_cq *cq, uint32_t index, struct cqe *cqe)
{
	*cqe = (struct cqe) { .opcode = UMAP_RECV };
	cq->object.device->family->decode_cqe(cqe_at(&cq->ring, index), cqe);
}

/* Return: how many CQEs are waiting, up to @limit. */
static uint32_t count_cqes(const struct umap_cq *cq, uint32_t limit)
{
	const struct family *family = cq->object.device->family;
	uint32_t count = 0;

	limit = MIN(limit, cq->data.mcq_numcqe - 1);
	while (count < limit && family->holds_cqe(&cq->ring, cq->consumed + count))
		count++;
	return count;
}

/* The CQEs go back before their WQEs do, or another thread's post could overflow the CQ. */
static int poll_locked(struct umap_cq *cq, struct umap_completion *completions, int wanted)
{
	struct cqe cqes[POLL_BATCH];
	uint32_t count;
	int taken = 0;

	while ((count = count_cqes(cq, MIN(wanted - taken, POLL_BATCH)))) {
		for (uint32_t i = 0; i < count; i++)
			decode(cq, cq->consumed + i, &cqes[i]);
		cq->object.device->family->consume(cq, count);

		for (uint32_t i = 0; i < count; i++) {
			struct umap_qp *qp = find_qp(cq, cqes[i].qpn);

			if (qp)
				complete(qp, &cqes[i], &completions[taken++]);
		}
	}
	return taken;
}

int umap_poll_cq(struct umap_cq *cq, struct umap_completion *completions, int count)
{
	int taken;

	if (count < 0)
		return result_of(-EINVAL);
	pthread_mutex_lock(&cq->lock);
	taken = cq->ring.bytes ? poll_locked(cq, completions, count) : result_of(-EIO);
	pthread_mutex_unlock(&cq->lock);
	return taken;
}

/* Ownership belongs to the slot, and so stays. */
static void move_cqe(const struct mapping *ring, uint32_t to, uint32_t from)
{
	uint8_t *target = cqe_at(ring, to), owner = cqe_owner(ring, to);

	memmove(target, cqe_at(ring, from), CQE_SIZE);
	target[CQE_LAST_BYTE] = (target[CQE_LAST_BYTE] & ~CQE_OWNER) | owner;
}

/* Drops the CQEs of @qp. The others move up to the newest, which leaves the gap at our end. */
static void purge(struct umap_cq *cq, struct umap_qp *qp)
{
	uint32_t from = count_cqes(cq, UINT32_MAX), to = from;
	struct umap_completion dropped;
	struct cqe cqe;

	while (from--) {
		decode(cq, cq->consumed + from, &cqe);
		if (cqe.qpn != qp->data.mqp_qpnum)
			move_cqe(&cq->ring, cq->consumed + --to, cq->consumed + from);
		else
			complete(qp, &cqe, &dropped);
	}
	if (to)
		cq->object.device->family->consume(cq, to);
}

int cq_attach(struct umap_cq *cq, struct umap_qp *qp)
{
	void *node;

	pthread_mutex_lock(&cq->lock);
	node = tsearch(&qp->data.mqp_qpnum, &cq->qps, compare_numbers);
	pthread_mutex_unlock(&cq->lock);
	return node ? 0 : -ENOMEM;
}

void cq_detach(struct umap_cq *cq, struct umap_qp *qp)
{
	pthread_mutex_lock(&cq->lock);
	if (tdelete(&qp->data.mqp_qpnum, &cq->qps, compare_numbers) && cq->ring.bytes)
		purge(cq, qp);
	pthread_mutex_unlock(&cq->lock);
}

const char *umap_status_string(enum umap_status status)
{
	static const char *const strings[] = {
		[UMAP_SUCCESS] = "success",
		[UMAP_LOCAL_LENGTH_ERROR] = "the message is too long",
		[UMAP_LOCAL_OPERATION_ERROR] = "the request is malformed",
		[UMAP_LOCAL_PROTECTION_ERROR] = "a buffer is outside its region or its rights",
		[UMAP_FLUSHED] = "flushed, because the QP has failed",
		[UMAP_BAD_RESPONSE] = "the peer's response is wrong",
		[UMAP_LOCAL_ACCESS_ERROR] = "the peer's WRITE was refused",
		[UMAP_REMOTE_INVALID_REQUEST] = "the peer finds the request invalid",
		[UMAP_REMOTE_ACCESS_ERROR] = "the peer refuses access",
		[UMAP_REMOTE_OPERATION_ERROR] = "the peer could not carry out the request",
		[UMAP_RETRIES_EXCEEDED] = "the peer does not answer",
		[UMAP_RNR_RETRIES_EXCEEDED] = "the peer has posted no receive",
	};

	return status < ARRAY_SIZE(strings) && strings[status] ? strings[status] : "general error";
}
