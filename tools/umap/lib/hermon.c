// SPDX-License-Identifier: GPL-2.0
/* Hermon. A send WQE or a CQE is valid when its ownership bit matches the parity of the lap. */
#include "segments.h"

#define WQE_OWNER		0x80000000
#define INLINE_BLOCK		64
#define WQE_INDEX_SHIFT		8
#define BLUEFLAME_BLOCK		64
#define BLUEFLAME_BUFFER	256
#define CQE_IS_SEND		0x40
#define CQE_OPCODE_MASK		0x1f

enum cqe_opcode {
	CQE_WRITE_IMMEDIATE = 0x00,
	CQE_SEND_IMMEDIATE = 0x02,
	CQE_RESIZE = 0x16,
	CQE_ERROR = 0x1e,
};

struct control_segment {
	__be32 owner_opcode;
	__be32 fence_size;
	__be32 flags;
	__be32 immediate;
};

struct srq_link {
	__be16 reserved;
	__be16 next;
};

struct entry {
	__be32 qpn;
	__be32 immediate;
	__be32 datagram[3];
	__be32 length;
	__be16 wqe;
	uint8_t vendor_error;
	uint8_t syndrome;
	uint8_t reserved[3];
	uint8_t owner_opcode;
};

/* The ring arrives zeroed, which would read as a whole lap of requests. */
static void start_qp(struct umap_qp *qp)
{
	for (uint32_t slot = 0; slot < qp->sq.slots; slot++)
		publish(wqe_at(&qp->sq, slot), WQE_OWNER);
}

/* The page's two buffers take WQEs in turn, in whole blocks. */
static void push(struct umap_device *device, const void *wqe, size_t length)
{
	uint8_t *buffer;

	pthread_mutex_lock(&device->blueflame_lock);
	buffer = device->blueflame.bytes + device->blueflame_buffer;
	device->blueflame_buffer ^= BLUEFLAME_BUFFER;
	atomic_thread_fence(memory_order_release);
	for (size_t at = 0; at < roundup(length, BLUEFLAME_BLOCK); at += sizeof(uint64_t)) {
		uint64_t word;

		memcpy(&word, (const uint8_t *)wqe + at, sizeof(word));
		store_to_device(buffer + at, word);
	}
	pthread_mutex_unlock(&device->blueflame_lock);
}

/* A small inline WQE goes through BlueFlame in place of the doorbell, and names its own place. */
static void post_send(struct umap_qp *qp, const struct umap_send *send)
{
	struct umap_device *device = qp->object.device;
	struct work_queue *sq = &qp->sq;
	struct control_segment *control = wqe_at(sq, sq->posted);
	uint32_t size = write_send_segments(control, send, INLINE_BLOCK);
	bool pushes = device->blueflame.bytes && send->flags & UMAP_INLINE &&
		      size * WQE_UNIT <= BLUEFLAME_BUFFER;
	uint32_t index = pushes ? (uint16_t)sq->posted << WQE_INDEX_SHIFT : 0;
	uint32_t queue = sq->number << QUEUE_NUMBER_SHIFT;

	control->fence_size =
		htobe32((pushes ? queue : 0) | (send->flags & UMAP_FENCE ? WQE_FENCE : 0) | size);
	control->flags = htobe32(wqe_flags(send));
	control->immediate = htobe32(send->immediate);
	publish(&control->owner_opcode,
		(sq->posted & sq->slots ? WQE_OWNER : 0) | index | wqe_opcode(send));
	if (pushes)
		push(device, control, size * WQE_UNIT);
	else
		ring_doorbell(device, SEND_DOORBELL, 0, queue);
}

static void post_recv(struct umap_qp *qp, const struct umap_sge *sges, uint32_t count)
{
	post_by_record(&qp->rq, wqe_at(&qp->rq, qp->rq.posted), sges, count);
}

static void link_srq(struct work_queue *queue, uint32_t slot, uint32_t next)
{
	struct srq_link *link = wqe_at(queue, slot);

	link->next = htobe16(next);
}

static uint8_t valid_owner(const struct mapping *ring, uint32_t index)
{
	return index & ring->length / CQE_SIZE ? CQE_OWNER : 0;
}

static bool holds_cqe(const struct mapping *ring, uint32_t index)
{
	return cqe_owner(ring, index) == valid_owner(ring, index);
}

static void decode_cqe(const void *bytes, struct cqe *cqe)
{
	const struct entry *entry = bytes;
	uint8_t opcode = entry->owner_opcode & CQE_OPCODE_MASK;

	cqe->qpn = be32toh(entry->qpn) & MAX_24_BITS;
	cqe->wqe = be16toh(entry->wqe);
	cqe->is_send = entry->owner_opcode & CQE_IS_SEND;
	if (opcode == CQE_ERROR) {
		cqe->status = decode_syndrome(entry->syndrome);
	} else if (!cqe->is_send) {
		cqe->length = be32toh(entry->length);
		cqe->immediate = be32toh(entry->immediate);
		cqe->has_immediate = opcode == CQE_WRITE_IMMEDIATE || opcode == CQE_SEND_IMMEDIATE;
		cqe->opcode = opcode == CQE_WRITE_IMMEDIATE ? UMAP_RECV_WRITE : UMAP_RECV;
	}
}

static uint32_t slot_of(const struct work_queue *queue, uint32_t wqe)
{
	return wqe & (queue->slots - 1);
}

static void consume(struct umap_cq *cq, uint32_t count)
{
	cq->consumed += count;
	publish(cq->poll_record.words, cq->consumed & MAX_24_BITS);
}

static void arm(struct umap_cq *cq, enum umap_arm when)
{
	uint32_t request = arm_sequence(cq) << CQ_SEQUENCE_SHIFT |
			   arm_command(when) << CQ_COMMAND_SHIFT;
	uint32_t index = cq->consumed & MAX_24_BITS;

	publish(cq->arm_record.words, request | index);
	ring_doorbell(cq->object.device, CQ_DOORBELL, request | cq->data.mcq_cqnum, index);
}

/* The old ring ends with a marker. The CQEs before it move one index up, into its place. */
static void adopt_ring(struct umap_cq *cq, const struct mapping *old)
{
	for (uint32_t index = cq->consumed; holds_cqe(old, index); index++) {
		struct entry entry = *(struct entry *)cqe_at(old, index);

		if ((entry.owner_opcode & CQE_OPCODE_MASK) == CQE_RESIZE)
			break;
		entry.owner_opcode &= ~CQE_OWNER;
		entry.owner_opcode |= valid_owner(&cq->ring, index + 1);
		*(struct entry *)cqe_at(&cq->ring, index + 1) = entry;
	}
	consume(cq, 1);
}

const struct family hermon_family = {
	.id = MLNX_UMAP_FAMILY_HERMON,
	.start_qp = start_qp,
	.post_send = post_send,
	.post_recv = post_recv,
	.post_srq_recv = post_srq_by_record,
	.link_srq = link_srq,
	.holds_cqe = holds_cqe,
	.decode_cqe = decode_cqe,
	.slot_of = slot_of,
	.consume = consume,
	.arm = arm,
	.adopt_ring = adopt_ring,
};
