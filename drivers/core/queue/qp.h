/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A QP's engine: its requester, its responder and the executor that runs them.
 *
 * Doorbells, packets, timers and verbs only ask for a pass. One pass runs at a time,
 * with softirqs off, and does a bounded amount of work. The only other way into a QP
 * is the direct link, on which a requester calls its peer's responder.
 *
 * The requester's lock comes before a responder's, of this QP or of its direct peer but
 * never both. Documentation/internals.md has the whole order.
 */
#ifndef SOFTHCA_QUEUE_QP_H
#define SOFTHCA_QUEUE_QP_H

#include <linux/kfifo.h>
#include <rdma/ib_hdrs.h>
#include <rdma/ib_pack.h>

#include "link/link.h"
#include "mem/mkey.h"
#include "proto/ib_hdr.h"

/* A pass of either half moves this many bytes, and counts anything smaller as one page. */
#define SOFTHCA_PASS_BYTES	SZ_256K
#define SOFTHCA_STEP_BYTES	SZ_4K
/*
 * Unacknowledged packets. The window halves on loss, and grows with progress. The
 * largest keeps a sender busy while its receiver waits a tick or two for a CPU.
 */
#define SOFTHCA_MIN_CWND	16
#define SOFTHCA_INITIAL_CWND	128
#define SOFTHCA_MAX_CWND	512
/*
 * A READ is asked for in segments of this many packets, so that the window paces
 * its responses too. They have fixed bounds: a retry must not reach past the
 * request that the responder may have seen.
 */
#define SOFTHCA_READ_SEGMENT	32
/* So many unsignalled requests for each signalled one make a stream. */
#define SOFTHCA_STREAM_RUN		16

struct softhca_qp_attrs {
	unsigned int access;
	u32 qkey;
	u32 dest_qpn;
	enum ib_mtu mtu;
	u16 pkey_index;
	u8 timeout;
	u8 retry_count;
	u8 rnr_retry;
	u8 min_rnr_timer;
	u8 max_rd_atomic;
	u8 max_dest_rd_atomic;
};

/* The private copy of a send request. Its SGEs or inline bytes follow it. */
struct softhca_send_wqe {
	struct softhca_send wr;
	bool started;
	u32 first_psn;
	u32 packets;
};

/* Packets are arriving beyond a missing one. */
struct softhca_seq_err {
	bool open;
	u32 first_beyond;
};

struct softhca_requester {
	spinlock_t lock;		/* all below, and the format's send queue */
	void *slots;
	u32 slot_size;
	u32 num_slots;
	/* RESET clears the rest. */

	/* Free-running: the oldest request, the one being sent, and the next to be fetched. */
	u32 head, cursor, tail;
	/* Also free-running: the oldest unacknowledged, the next to send, the first never sent. */
	u32 unacked_psn, next_psn, high_psn;
	u32 cwnd;
	u32 reads;			/* READ segments and atomics that await an answer */
	struct softhca_seq_err seq_err;
	u8 retries;
	u8 rnr_retries;
	bool rnr_waiting;
	bool draining;
	bool sqd_notify;
	bool last_failed;
	u8 unsignaled_run;			/* see softhca_is_streaming() */
	u32 received_before;		/* what the responder had taken at the last send */
	unsigned long ack_deadline;
	ktime_t rnr_since;
	ktime_t rnr_deadline;
};

/* A READ or an atomic that has been carried out, kept to answer its duplicates. */
struct softhca_resource {
	u32 psn: 24;
	u32 flags: 8;			/* SOFTHCA_READ, SOFTHCA_ATOMIC, or 0 while unused */
	u32 srqn;
	union {
		struct ib_sge source;
		u64 orig_data;
	};
};

struct softhca_responder {
	spinlock_t lock;		/* all below, the format's receive queue, qp.state */
	struct ib_sge *recv_sge;
	u32 max_recv_sge;
	struct softhca_resource *resources;
	u32 num_resources;
	/* RESET clears the rest. */
	u32 expected_psn;
	u32 msn;
	u32 completed;
	struct softhca_seq_err seq_err;
	bool established;

	/* The message being received: SOFTHCA_SEND, SOFTHCA_WRITE or 0. */
	u16 operation;
	u32 offset;
	struct ib_sge target;
	/* The receive that has been taken from its queue but has not completed. */
	bool has_recv;
	u32 recv_srqn;
	struct softhca_wqe recv;

	/* The READ being answered. */
	struct {
		bool active;
		bool replay;
		u32 psn;
		u32 offset;
		u32 srqn;
		struct ib_sge source;
	} read_resp;
	/* One ACK stands for all the requests of a pass. */
	bool ack_due;
	u32 ack_psn;
	/* These run freely: the READs and atomics that have been begun, and answered in full. */
	u32 resources_taken;
	u32 resources_freed;
};

struct softhca_qp_priv {
	struct softhca_qp qp;
	struct ib_xrcd *xrcd;
	bool ignores_own_multicast;
	struct mutex modify_lock;	/* one modify_qp at a time */
	/* Written under both halves' locks. */
	struct softhca_qp_attrs attrs;
	bool stopped;
	struct softhca_route route;
	struct softhca_requester requester;
	struct softhca_responder responder;

	struct softhca_job job;
	bool orphaned;
	u32 busy_passes;		/* those that found work */
	/* In ERR: when the QP last had work, and when it next looks for receives to flush. */
	ktime_t idle_since;
	ktime_t next_flush;
	bool abort_requested;
	/* Send doorbells wait here for the next pass, so that none waits for this one. */
	spinlock_t db_lock;	/* the writers; the reader has the requester's lock */
	DECLARE_KFIFO(db_fifo, u64, 64);
	struct sk_buff_head requests;
	struct sk_buff_head responses;
	struct timer_list timer;
	/* A clone of an unreliable packet, by which the QP sees when that has been consumed. */
	struct sk_buff *marker;
	ktime_t marker_sent;
};

/* Why a QP may have work. */
enum softhca_wake_reason {
	SOFTHCA_WAKE_DOORBELL,		/* a trapped store has named it */
	SOFTHCA_WAKE_POLLED_DOORBELL,	/* the poller has found a store that names it */
	SOFTHCA_WAKE_SWEEP,		/* the poller cannot tell whether one has */
	SOFTHCA_WAKE_VERB,		/* its state has been modified */
	SOFTHCA_WAKE_KERNEL_POST,
	SOFTHCA_WAKE_PACKET,
	SOFTHCA_WAKE_TIMEOUT,
	SOFTHCA_WAKE_ERROR,
};

struct softhca_pass {
	struct sk_buff_head output;	/* transmitted once the locks are dropped */
	int budget;
	bool progress;
	bool resolved;			/* the route, which then holds for the whole pass */
};

/* Where a request's rkey must belong, and where its receive comes from and completes. */
struct softhca_rx_target {
	struct softhca_qp_priv *sqp;
	const struct softhca_pd *pd;
	struct softhca_srq *srq;
	struct softhca_cq *cq;
};

/* The lkeys of a receive belong to the PD of the queue that it was posted to. */
static inline const struct softhca_pd *softhca_recv_pd(const struct softhca_rx_target *rx)
{
	return rx->srq ? rx->srq->pd : rx->pd;
}

static inline bool softhca_qp_is_management(const struct softhca_qp *qp)
{
	return qp->type == IB_QPT_SMI || qp->type == IB_QPT_GSI;
}

static inline bool softhca_qp_is_datagram(const struct softhca_qp *qp)
{
	return qp->type == IB_QPT_UD || softhca_qp_is_management(qp);
}

static inline bool softhca_qp_is_reliable(const struct softhca_qp *qp)
{
	return qp->type != IB_QPT_UC && !softhca_qp_is_datagram(qp);
}

static inline u8 softhca_service(const struct softhca_qp *qp)
{
	if (softhca_qp_is_datagram(qp))
		return IB_OPCODE_UD;
	if (qp->type == IB_QPT_UC)
		return IB_OPCODE_UC;
	return qp->type == IB_QPT_RC ? IB_OPCODE_RC : SOFTHCA_SERVICE_XRC;
}

static inline bool softhca_qp_receives(const struct softhca_qp *qp)
{
	enum ib_qp_state state = READ_ONCE(qp->state);

	return state >= IB_QPS_RTR && state != IB_QPS_ERR;
}

static inline u32 softhca_mtu_shift(const struct softhca_qp_priv *sqp)
{
	return 7 + sqp->attrs.mtu;
}

static inline u32 softhca_mtu(const struct softhca_qp_priv *sqp)
{
	return 1 << softhca_mtu_shift(sqp);
}

/* An empty message takes a packet too. */
static inline u32 softhca_packets_for(const struct softhca_qp_priv *sqp, u32 length)
{
	return length ? ((length - 1) >> softhca_mtu_shift(sqp)) + 1 : 1;
}

static inline u16 softhca_pkey(const struct softhca_qp_priv *sqp)
{
	return READ_ONCE(sqp->qp.object.dev->port.pkeys[sqp->attrs.pkey_index]);
}

/* The same partition, and at least one of them a full member. */
static inline bool softhca_pkeys_match(u16 a, u16 b)
{
	return a & 0x7fff && !((a ^ b) & 0x7fff) && (a | b) & 0x8000;
}

static inline bool softhca_comes_from_peer(const struct softhca_qp_priv *sqp,
					   const union ib_gid *sgid, u16 slid)
{
	const struct softhca_av *av = &sqp->route.av;

	if (sqp->qp.object.dev->type->layer == IB_LINK_LAYER_INFINIBAND)
		return slid == av->dlid;
	return softhca_gid_equal(sgid, &av->dgid);
}

static inline struct softhca_resource *softhca_resource(const struct softhca_responder *responder,
							u32 count)
{
	return &responder->resources[count & (responder->num_resources - 1)];
}

static inline struct softhca_send_wqe *softhca_sq_wqe(const struct softhca_requester *requester,
						      u32 index)
{
	return requester->slots + (index & (requester->num_slots - 1)) * requester->slot_size;
}

/*
 * Whether the program seems to wait for nothing: it asks for few CQEs, and gets no messages.
 * Datagrams never count, since a program may free their addresses right after posting.
 */
static inline bool softhca_is_streaming(const struct softhca_qp_priv *sqp)
{
	return READ_ONCE(sqp->requester.unsignaled_run) >= SOFTHCA_STREAM_RUN &&
	       !softhca_qp_is_datagram(&sqp->qp);
}

static inline bool softhca_wr_is_atomic(const struct softhca_send *wr)
{
	return wr->opcode == IB_WR_ATOMIC_CMP_AND_SWP || wr->opcode == IB_WR_ATOMIC_FETCH_AND_ADD;
}

/* Whether its answer carries data, so that no ACK can stand in for it. */
static inline bool softhca_wr_reads(const struct softhca_send *wr)
{
	return wr->opcode == IB_WR_RDMA_READ || softhca_wr_is_atomic(wr);
}

static inline struct softhca_sgl softhca_wr_sgl(const struct softhca_qp_priv *sqp,
						const struct softhca_send *wr, u32 offset)
{
	return softhca_wqe_sgl(&sqp->qp, sqp->qp.pd, &wr->wqe, offset,
			       softhca_wr_reads(wr) ? IB_ACCESS_LOCAL_WRITE : 0);
}

static inline struct softhca_sgl softhca_remote_sgl(const struct softhca_rx_target *rx,
						    const struct ib_sge *range, u32 offset,
						    unsigned int access)
{
	return (struct softhca_sgl) {
		.sge = range,
		.num_sge = 1,
		.offset = offset,
		.access = access,
		.qp = &rx->sqp->qp,
		.pd = rx->pd,
	};
}

/*
 * Whether packet @psn, beyond a missing one, calls for asking again: it is the first
 * such, or the sender has come round to the same place and lost that packet once more.
 */
static inline bool softhca_seq_err_is_new(struct softhca_seq_err *seq_err, u32 psn)
{
	if (seq_err->open && softhca_psn_distance(psn, seq_err->first_beyond) > 0)
		return false;
	seq_err->open = true;
	seq_err->first_beyond = psn;
	return true;
}

static inline void softhca_pass_charge(struct softhca_pass *pass, u32 bytes)
{
	pass->budget -= max_t(u32, bytes, SOFTHCA_STEP_BYTES);
	pass->progress = true;
}

static inline struct softhca_qp_priv *softhca_qp_get(struct softhca_device *dev, u32 qpn)
{
	struct softhca_object *object = softhca_object_get(&dev->qps, qpn);

	return object ? container_of(object, struct softhca_qp_priv, qp.object) : NULL;
}

static inline void softhca_qp_put(struct softhca_qp_priv *sqp)
{
	softhca_object_put(&sqp->qp.object);
}

/* engine.c */
void softhca_qp_init(struct softhca_qp_priv *sqp);
int softhca_qp_alloc_wqes(struct softhca_qp_priv *sqp);
void softhca_qp_reset(struct softhca_qp_priv *sqp);
void softhca_qp_stop(struct softhca_qp_priv *sqp);
void softhca_qp_lock(struct softhca_qp_priv *sqp);
void softhca_qp_unlock(struct softhca_qp_priv *sqp);
void softhca_qp_schedule(struct softhca_qp_priv *sqp, enum softhca_wake_reason reason);
void softhca_qp_abort(struct softhca_qp_priv *sqp, const char *reason);
void softhca_visit_qps(struct softhca_device *dev, void (*visit)(struct softhca_qp_priv *sqp));

/* wire.c */
enum softhca_tx_result {
	SOFTHCA_TX_SENT,	/* or lost, which the transport must expect anyway */
	SOFTHCA_TX_BAD_ADDRESS,
	SOFTHCA_TX_BAD_DATA,
};

enum softhca_tx_result softhca_tx_packet(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
					 const struct softhca_packet *packet,
					 const struct softhca_sgl *payload);
void softhca_transmit(struct softhca_device *dev, struct sk_buff *skb);
bool softhca_must_pause(struct softhca_qp_priv *sqp, struct softhca_pass *pass);
struct sk_buff *softhca_backlog_take(struct softhca_qp_priv *sqp, struct sk_buff_head *backlog);
u32 softhca_freed_on_arrival(const struct sk_buff *skb);
void softhca_drop_packets(struct softhca_qp_priv *sqp);
void softhca_deliver(struct softhca_device *dev, u32 qpn, struct sk_buff *skb);
bool softhca_rx_would_accept(const struct softhca_qp_priv *sqp, const struct sk_buff *skb);
bool softhca_rx_accept(struct softhca_qp_priv *sqp, const struct sk_buff *skb,
		       struct softhca_packet *packet, struct softhca_sgl *payload,
		       struct softhca_rx_info *info);

/* fetch.c */
void softhca_sq_doorbell(struct softhca_qp_priv *sqp, u64 doorbell);
void softhca_sq_drain_doorbells(struct softhca_qp_priv *sqp);
bool softhca_fetch_send(struct softhca_qp_priv *sqp);
bool softhca_fetch_recv(const struct softhca_rx_target *rx);
bool softhca_rx_target_get_xrc(struct softhca_rx_target *rx, struct softhca_qp_priv *sqp, u32 srqn);

static inline bool softhca_rx_target_get(struct softhca_rx_target *rx, struct softhca_qp_priv *sqp,
					 u32 srqn)
{
	struct softhca_qp *qp = &sqp->qp;

	if (qp->type == IB_QPT_XRC_TGT)
		return softhca_rx_target_get_xrc(rx, sqp, srqn);
	*rx = (struct softhca_rx_target) { sqp, qp->pd, qp->srq, qp->recv_cq };
	return true;
}

static inline void softhca_rx_target_put(const struct softhca_rx_target *rx)
{
	if (rx->sqp->qp.type == IB_QPT_XRC_TGT)
		softhca_object_put(&rx->srq->object);
}

/* complete.c */
void softhca_complete_send(struct softhca_qp_priv *sqp, const struct softhca_send *wr);
void softhca_complete_recv(const struct softhca_rx_target *rx, struct softhca_wc *wc);
void softhca_flush_sends(struct softhca_qp_priv *sqp, enum ib_wc_status first);
void softhca_flush_receives(struct softhca_qp_priv *sqp, enum ib_wc_status first);
void softhca_fail_requester(struct softhca_qp_priv *sqp, enum ib_wc_status status);
void softhca_fail_responder(struct softhca_qp_priv *sqp, enum ib_wc_status recv_status);
void softhca_enter_error(struct softhca_qp_priv *sqp, enum ib_wc_status send_status);
void softhca_purge_completions(struct softhca_qp *qp);

/* requester.c */
void softhca_requester_start(struct softhca_qp_priv *sqp, u32 psn);
void softhca_requester_run(struct softhca_qp_priv *sqp, struct softhca_pass *pass);

/* acknowledge.c */
void softhca_complete_acked(struct softhca_qp_priv *sqp);
void softhca_packets_acked(struct softhca_qp_priv *sqp, u32 packets);
void softhca_handle_nak(struct softhca_qp_priv *sqp, u8 syndrome);
void softhca_handle_responses(struct softhca_qp_priv *sqp, struct softhca_pass *pass);
void softhca_restart_ack_timer(struct softhca_qp_priv *sqp);
void softhca_check_timers(struct softhca_qp_priv *sqp);
void softhca_arm_timers(struct softhca_qp_priv *sqp);

/* execute.c: returns a syndrome, or this if the requester's own memory failed. */
#define SOFTHCA_NOT_EXECUTED	0xff

u8 softhca_execute(struct softhca_qp_priv *sqp, struct softhca_packet *packet,
		   const struct softhca_sgl *data);
u8 softhca_responder_error(struct softhca_qp_priv *sqp, u8 nak, const char *reason);
void softhca_count_nak(struct softhca_device *dev, u8 syndrome, bool sent);
bool softhca_continues_read(const struct softhca_qp_priv *sqp,
			    const struct softhca_packet *packet);

/* responder.c */
void softhca_receive_unreliable(struct softhca_qp_priv *sqp, const struct sk_buff *skb);
void softhca_responder_run(struct softhca_qp_priv *sqp, struct softhca_pass *pass);

/* datagram.c */
void softhca_send_datagram(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
			   struct softhca_send *wr);
void softhca_receive_datagram(struct softhca_qp_priv *sqp, const struct softhca_packet *packet,
			      const struct softhca_sgl *payload, struct softhca_rx_info *info);

#endif
