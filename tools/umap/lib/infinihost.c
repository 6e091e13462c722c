// SPDX-License-Identifier: GPL-2.0
/*
 * Tavor and Arbel. A WQE's opcode and size are in the link of the WQE before it, and
 * again in its doorbell. Each WQE here has a doorbell of its own, so each one that
 * fails also has its own CQE.
 */
#include "segments.h"

#define LINK_DOORBELL		0x80
#define LINK_ADDRESS_MASK	(~0x3fU)
#define DOORBELL_FENCE		0x20

#define TAVOR_RECV_DOORBELL	0x18
#define ARBEL_COUNT_SHIFT	24
#define ARBEL_COUNTER_SHIFT	8
#define ARBEL_RECORD_TYPE_SHIFT	5
#define ARBEL_SEQUENCE_SHIFT	3

#define CQE_IS_SEND		0x80

enum tavor_cq_command { TAVOR_CONSUMED = 1, TAVOR_ARM_ANY, TAVOR_ARM_SOLICITED };
enum arbel_record_type { RECORD_POLL = 1, RECORD_ARM, RECORD_SQ, RECORD_RQ, RECORD_SRQ };

/* That of a receive is the opcode of the message's last packet. */
enum cqe_opcode {
	CQE_SEND_LAST_IMMEDIATE = 0x03,
	CQE_SEND_ONLY_IMMEDIATE = 0x05,
	CQE_WRITE_LAST_IMMEDIATE = 0x09,
	CQE_WRITE_ONLY_IMMEDIATE = 0x0b,
	CQE_RECV_ERROR = 0xfe,
	CQE_SEND_ERROR = 0xff,
};

struct header {
	__be32 next_address_opcode;
	__be32 next_size;
	__be32 flags;
	__be32 immediate;
};

struct entry {
	__be32 qpn;
	__be32 datagram[3];
	union {
		__be32 immediate;
		uint8_t syndrome;
	};
	__be32 length;
	__be32 wqe;
	uint8_t opcode;
	uint8_t is_send;
	uint8_t reserved;
	uint8_t owner;
};

static uint32_t address_of(const struct work_queue *queue, uint32_t index)
{
	return queue->address + (index & (queue->slots - 1)) * queue->stride;
}

static uint32_t slot_of(const struct work_queue *queue, uint32_t wqe)
{
	return ((wqe & LINK_ADDRESS_MASK) - queue->address) / queue->stride & (queue->slots - 1);
}

static void set_link(struct work_queue *queue, uint32_t from, uint32_t address_opcode,
		     uint32_t size)
{
	struct header *header = wqe_at(queue, from);

	header->next_address_opcode = htobe32(address_opcode);
	publish(&header->next_size, size);
}

/* Writes the next WQE, but for its own link. Return: its size. */
static uint32_t write_send(struct work_queue *sq, const struct umap_send *send)
{
	struct header *header = wqe_at(sq, sq->posted);
	uint32_t size = write_send_segments(header, send, sq->stride);

	header->flags = htobe32(wqe_flags(send));
	header->immediate = htobe32(send->immediate);
	set_link(sq, sq->posted - 1, address_of(sq, sq->posted) | wqe_opcode(send),
		 LINK_DOORBELL | (send->flags & UMAP_FENCE ? WQE_FENCE : 0) | size);
	return size;
}

/* @place is what the family puts above the fence and the opcode. */
static void ring_send(struct umap_qp *qp, const struct umap_send *send, uint32_t place,
		      uint32_t size)
{
	ring_doorbell(qp->object.device, SEND_DOORBELL,
		      place | (send->flags & UMAP_FENCE ? DOORBELL_FENCE : 0) | wqe_opcode(send),
		      qp->sq.number << QUEUE_NUMBER_SHIFT | size);
}

static void link_srq(struct work_queue *queue, uint32_t slot, uint32_t next)
{
	set_link(queue, slot, address_of(queue, next), 0);
}

static bool holds_cqe(const struct mapping *ring, uint32_t index)
{
	return !cqe_owner(ring, index);
}

static void decode_cqe(const void *bytes, struct cqe *cqe)
{
	const struct entry *entry = bytes;

	cqe->qpn = be32toh(entry->qpn) & MAX_24_BITS;
	cqe->wqe = be32toh(entry->wqe);
	if (entry->opcode == CQE_SEND_ERROR || entry->opcode == CQE_RECV_ERROR) {
		cqe->is_send = entry->opcode == CQE_SEND_ERROR;
		cqe->status = decode_syndrome(entry->syndrome);
		return;
	}
	cqe->is_send = entry->is_send & CQE_IS_SEND;
	if (cqe->is_send)
		return;

	cqe->length = be32toh(entry->length);
	cqe->immediate = be32toh(entry->immediate);
	if (entry->opcode == CQE_WRITE_LAST_IMMEDIATE || entry->opcode == CQE_WRITE_ONLY_IMMEDIATE)
		cqe->opcode = UMAP_RECV_WRITE;
	cqe->has_immediate = cqe->opcode == UMAP_RECV_WRITE ||
			     entry->opcode == CQE_SEND_LAST_IMMEDIATE ||
			     entry->opcode == CQE_SEND_ONLY_IMMEDIATE;
}

static void free_cqes(struct umap_cq *cq, uint32_t count)
{
	while (count--)
		cqe_at(&cq->ring, cq->consumed++)[CQE_LAST_BYTE] = CQE_OWNER;
}

/* The kernel has moved the CQEs to the start of the new ring, and zeroed Arbel's record. */
static void adopt_ring(struct umap_cq *cq, const struct mapping *old)
{
	cq->consumed = 0;
}

/* Tavor follows links until one is empty. */
static void tavor_post_send(struct umap_qp *qp, const struct umap_send *send)
{
	struct work_queue *sq = &qp->sq;

	set_link(sq, sq->posted, 0, 0);
	ring_send(qp, send, address_of(sq, sq->posted), write_send(sq, send));
}

/* An SRQ's WQEs have no @size. */
static void tavor_ring_recv(const struct umap_device *device, const struct work_queue *queue,
			    uint32_t index, uint32_t size)
{
	ring_doorbell(device, TAVOR_RECV_DOORBELL, address_of(queue, index) | size,
		      queue->number << QUEUE_NUMBER_SHIFT | 1);
}

static void tavor_post_recv(struct umap_qp *qp, const struct umap_sge *sges, uint32_t count)
{
	struct work_queue *rq = &qp->rq;
	uint32_t size = 1 + write_scatter_list(wqe_at(rq, rq->posted) + WQE_UNIT, 0, sges, count);

	set_link(rq, rq->posted - 1, address_of(rq, rq->posted), LINK_DOORBELL | size);
	tavor_ring_recv(qp->object.device, rq, rq->posted, size);
}

static void tavor_post_srq_recv(struct umap_srq *srq, uint32_t slot, const struct umap_sge *sges,
				uint32_t count)
{
	write_scatter_list(wqe_at(&srq->queue, slot) + WQE_UNIT, srq->queue.max_sges, sges, count);
	tavor_ring_recv(srq->object.device, &srq->queue, slot, 0);
}

static void tavor_ring_cq(struct umap_cq *cq, enum tavor_cq_command command, uint32_t parameter)
{
	ring_doorbell(cq->object.device, CQ_DOORBELL,
		      command << CQ_COMMAND_SHIFT | cq->data.mcq_cqnum, parameter);
}

static void tavor_consume(struct umap_cq *cq, uint32_t count)
{
	free_cqes(cq, count);
	tavor_ring_cq(cq, TAVOR_CONSUMED, count - 1);
}

static void tavor_arm(struct umap_cq *cq, enum umap_arm when)
{
	tavor_ring_cq(cq, when == UMAP_ARM_ANY ? TAVOR_ARM_ANY : TAVOR_ARM_SOLICITED, UINT32_MAX);
}

/* The second word of an Arbel record says whose it is. */
static uint32_t record_tag(uint32_t number, enum arbel_record_type type)
{
	return number << QUEUE_NUMBER_SHIFT | type << ARBEL_RECORD_TYPE_SHIFT;
}

static void arbel_start_cq(struct umap_cq *cq)
{
	publish(&cq->poll_record.words[1], record_tag(cq->data.mcq_cqnum, RECORD_POLL));
	publish(&cq->arm_record.words[1], record_tag(cq->data.mcq_cqnum, RECORD_ARM));
}

static void arbel_start_qp(struct umap_qp *qp)
{
	struct work_queue *rq = &qp->rq;

	publish(&qp->sq.record.words[1], record_tag(qp->sq.number, RECORD_SQ));
	if (!rq->slots)
		return;
	publish(&rq->record.words[1], record_tag(rq->number, RECORD_RQ));
	for (uint32_t slot = 0; slot < rq->slots; slot++)
		set_link(rq, slot, address_of(rq, slot + 1), 1 + rq->max_sges);
}

static void arbel_start_srq(struct umap_srq *srq)
{
	publish(&srq->queue.record.words[1], record_tag(srq->queue.number, RECORD_SRQ));
}

/* The slot's own link stays: the adapter may not have read it yet, for the oldest WQE. */
static void arbel_post_send(struct umap_qp *qp, const struct umap_send *send)
{
	struct work_queue *sq = &qp->sq;
	uint32_t size = write_send(sq, send), counter = sq->posted & WQE_COUNTER_MASK;

	publish(sq->record.words, (counter + 1) & WQE_COUNTER_MASK);
	ring_send(qp, send, 1 << ARBEL_COUNT_SHIFT | counter << ARBEL_COUNTER_SHIFT, size);
}

static void arbel_post_recv(struct umap_qp *qp, const struct umap_sge *sges, uint32_t count)
{
	post_by_record(&qp->rq, wqe_at(&qp->rq, qp->rq.posted) + WQE_UNIT, sges, count);
}

static void arbel_consume(struct umap_cq *cq, uint32_t count)
{
	free_cqes(cq, count);
	publish(cq->poll_record.words, cq->consumed);
}

static void arbel_arm(struct umap_cq *cq, enum umap_arm when)
{
	uint32_t sequence = arm_sequence(cq), command = arm_command(when);
	uint32_t cqn = cq->data.mcq_cqnum;

	publish(&cq->arm_record.words[0], cq->consumed);
	publish(&cq->arm_record.words[1],
		record_tag(cqn, RECORD_ARM) | sequence << ARBEL_SEQUENCE_SHIFT | command);
	ring_doorbell(cq->object.device, CQ_DOORBELL,
		      sequence << CQ_SEQUENCE_SHIFT | command << CQ_COMMAND_SHIFT | cqn,
		      cq->consumed);
}

#define INFINIHOST_COMMON		\
	.link_srq = link_srq,		\
	.holds_cqe = holds_cqe,		\
	.decode_cqe = decode_cqe,	\
	.slot_of = slot_of,		\
	.adopt_ring = adopt_ring

const struct family tavor_family = {
	.id = MLNX_UMAP_FAMILY_TAVOR,
	.post_send = tavor_post_send,
	.post_recv = tavor_post_recv,
	.post_srq_recv = tavor_post_srq_recv,
	.consume = tavor_consume,
	.arm = tavor_arm,
	INFINIHOST_COMMON,
};

const struct family arbel_family = {
	.id = MLNX_UMAP_FAMILY_ARBEL,
	.start_cq = arbel_start_cq,
	.start_qp = arbel_start_qp,
	.start_srq = arbel_start_srq,
	.post_send = arbel_post_send,
	.post_recv = arbel_post_recv,
	.post_srq_recv = post_srq_by_record,
	.consume = arbel_consume,
	.arm = arbel_arm,
	INFINIHOST_COMMON,
};
