/* SPDX-License-Identifier: GPL-2.0 */
/* Queue formats: how work requests leave a ring and completions enter one. */
#ifndef SOFTHCA_FORMAT_H
#define SOFTHCA_FORMAT_H

#include <softhca/objects.h>

#define SOFTHCA_MAX_SGE		64
#define SOFTHCA_MAX_INLINE	1024

/* Does nothing, and completes like any other request. */
#define SOFTHCA_WR_NOP		IB_WR_RESERVED1

/**
 * struct softhca_wqe - what send and receive requests share
 * @cookie: comes back as the completion's wr_id
 * @status: set it to fail a malformed request in its turn
 * @header_length: how much of @length is inline data that precedes the SGEs
 *
 * The core zeroes a request before each fetch. The other members describe its data,
 * and are set through softhca_wqe_add_sge() and softhca_wqe_add_inline().
 */
struct softhca_wqe {
	u64 cookie;
	enum ib_wc_status status;
	u16 num_sge;
	u16 max_sge;
	u16 max_inline;
	u16 header_length;
	bool is_inline;
	u64 length;
	union {
		struct ib_sge *sge;
		u8 *bytes;
	};
};

/* The DCT that a request of a DCI is for, and the key that it shows. */
struct softhca_destination {
	struct softhca_av av;
	u64 key;
	u32 qpn;
};

/**
 * struct softhca_send - a send work request
 * @flags: IB_SEND_FENCE, IB_SEND_SIGNALED, IB_SEND_SOLICITED
 * @continues_batch: one doorbell announced both it and the request before it
 * @pushed: the WQE shows that the provider also pushed it, which is only counted
 * @invalidates_sink: it is a kernel consumer's IB_WR_RDMA_READ_WITH_INV
 * @invalidate_rkey: for IB_WR_SEND_WITH_INV and IB_WR_LOCAL_INV
 * @srqn: the target's SRQ, on XRC
 * @remote.destination: on a DCI, zeroed room that the fetch hook fills in for any request but a
 *	local one; otherwise NULL
 *
 * The core checks the opcode against the QP type and the model, and everything
 * else that needs no knowledge of the format.
 */
struct softhca_send {
	struct softhca_wqe wqe;
	enum ib_wr_opcode opcode;
	unsigned int flags;
	bool continues_batch;
	bool pushed;
	bool invalidates_sink;
	union {
		__be32 imm_data;
		u32 invalidate_rkey;
	};
	u32 srqn;
	union {
		struct {
			u64 address;
			u32 rkey;
			u64 compare_add;
			u64 swap;
			struct softhca_destination *destination;
		} remote;
		struct {
			struct softhca_av av;
			u32 qpn;
			u32 qkey;
			u16 pkey_index;		/* QP1 only */
			bool has_ah;		/* set by softhca_ah_find() */
			u32 ah_id;
		} ud;
		struct {
			u64 address;
			u64 length;		/* 0 unbinds a window of type 1 */
			u32 rkey;		/* the window's new key */
			u32 mr_key;
			unsigned int access;	/* IB_ACCESS_REMOTE_* and IB_ZERO_BASED */
			enum ib_mw_type type;
		} bind;
		struct {
			u64 iova;
			u64 length;
			u32 key;
			unsigned int access;
		} reg;				/* kernel consumers only */
	};
};

/* Both fail the request, with IB_WC_LOC_QP_OP_ERR, when it outgrows the queue's caps. */
void softhca_wqe_add_sge(struct softhca_wqe *wqe, u64 address, u32 length, u32 lkey);
/* Return: where to put the bytes, or NULL. */
void *softhca_wqe_add_inline(struct softhca_wqe *wqe, u32 length);
/* Let SGEs follow the inline data, which is then a header. Together they must fit max_inline. */
void softhca_wqe_end_header(struct softhca_wqe *wqe);

/* It lies at the far end of the request's room, behind the SGEs. */
static inline u8 *softhca_wqe_header(const struct softhca_wqe *wqe)
{
	return wqe->bytes + wqe->max_inline - wqe->header_length;
}

/* Two ways for a fetch hook to find a datagram's destination. */
bool softhca_ah_find(const struct softhca_qp *qp, u32 id, struct softhca_send *wr);
bool softhca_read_registered(const struct softhca_qp *qp, u32 lkey, u64 address, void *to,
			     u32 length);

/**
 * struct softhca_wc - a work completion
 * @ib: as a kernel consumer would see it; wr_id is the request's cookie, and
 *	byte_len is set for sends too
 * @qp: whose it is
 * @srq: where the receive came from, or NULL
 * @is_send: which queue it is for
 * @solicited: whether the message asked for an event
 * @send_opcode: the request's opcode, for sends
 * @wire_opcode: the last packet's opcode, for successful receives; 0 on iWARP
 */
struct softhca_wc {
	struct ib_wc ib;
	const struct softhca_qp *qp;
	const struct softhca_srq *srq;
	bool is_send;
	bool solicited;
	enum ib_wr_opcode send_opcode;
	u8 wire_opcode;
};

/**
 * enum softhca_flush - what one error CQE stands for; the provider makes up the rest
 * @SOFTHCA_FLUSH_WQE: one request
 * @SOFTHCA_FLUSH_BATCH: a send, and those after it that have continues_batch set
 * @SOFTHCA_FLUSH_QUEUE: all that is posted to its queue. It has the cookie of the oldest
 *	request, and is written with the queue held, after the others have been fetched.
 *	Later posts get another one.
 */
enum softhca_flush {
	SOFTHCA_FLUSH_WQE,
	SOFTHCA_FLUSH_BATCH,
	SOFTHCA_FLUSH_QUEUE,
};

/**
 * struct softhca_format - one adapter's rings
 *
 * Hooks never sleep, lock or allocate. The core serialises those of one send
 * queue, one receive queue, one SRQ and one CQ, but not one group against
 * another. It fetches nothing from a QP in RESET.
 *
 * A doorbell hook gets the value of a decoded doorbell, and is optional. Those of a QP
 * return false for one that the provider cannot have sent, which fails the QP. A fetch
 * hook returns false if the queue is empty, and otherwise consumes one request. Many
 * requests may be fetched before the first completes, so a CQE goes by the cookie alone.
 *
 * @context_size: bytes of vendor state in each kind of object
 * @flush: how many CQEs flush a queue
 * @rings_on_heap: the provider reuses a destroyed queue's memory. Once the device has been
 *	removed, only a doorbell shows that a QP is still there to be flushed.
 * @sq_push: optional; takes the value of a pushed doorbell. No queue is held.
 * @reset: optional; the QP has moved to RESET; called with both of its queues held
 * @srq_posted: how many requests the SRQ holds, for the limit event
 * @write_cqe: returns false if the CQ is full
 * @cq_doorbell: passes a request for an event that is only in the doorbell to softhca_cq_arm()
 * @armed: optional; the request for an event that memory holds, read after a full
 *	barrier. The core keeps the strongest one until it raises an event.
 * @disarm: optional; an event is being raised
 * @cq_empty: whether every CQE has been consumed. If it is given, arming a CQ
 *	that holds a CQE which no event has covered raises one at once.
 * @switch_ring: move from cq->ring to cq->next_ring, or return an errno. The
 *	core then makes next_ring and next_entries current.
 * @purge_cq: optional; @qp is being reset or destroyed, so remove its CQEs.
 *	It is for kernel consumers: no card takes a CQE back from a process.
 */
struct softhca_format {
	size_t context_size;
	size_t cq_size;
	size_t qp_size;
	size_t srq_size;
	enum softhca_flush flush;
	bool rings_on_heap;

	bool (*sq_doorbell)(struct softhca_qp *qp, u64 value);
	void (*sq_push)(struct softhca_qp *qp, u64 value);
	bool (*fetch_send)(struct softhca_qp *qp, struct softhca_send *wr);
	bool (*rq_doorbell)(struct softhca_qp *qp, u64 value);
	bool (*fetch_recv)(struct softhca_qp *qp, struct softhca_wqe *wqe);
	void (*reset)(struct softhca_qp *qp);

	void (*srq_doorbell)(struct softhca_srq *srq, u64 value);
	bool (*fetch_srq)(struct softhca_srq *srq, struct softhca_wqe *wqe);
	u32 (*srq_posted)(struct softhca_srq *srq);

	void (*cq_doorbell)(struct softhca_cq *cq, u64 value);
	bool (*write_cqe)(struct softhca_cq *cq, const struct softhca_wc *wc);
	enum softhca_arm (*armed)(struct softhca_cq *cq);
	void (*disarm)(struct softhca_cq *cq);
	bool (*cq_empty)(struct softhca_cq *cq);
	int (*switch_ring)(struct softhca_cq *cq);
	void (*purge_cq)(struct softhca_cq *cq, const struct softhca_qp *qp);
};

#endif
