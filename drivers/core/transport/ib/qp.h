/* SPDX-License-Identifier: GPL-2.0 */
/* The InfiniBand transport, which RoCE uses too: its state for each QP. */
#ifndef SOFTHCA_TRANSPORT_IB_QP_H
#define SOFTHCA_TRANSPORT_IB_QP_H

#include <rdma/ib_hdrs.h>
#include <rdma/ib_pack.h>

#include "link/link.h"
#include "queue/paging.h"
#include "queue/report.h"
#include "queue/rq.h"
#include "queue/sq.h"

/*
 * The congestion window counts unacknowledged packets. It halves on loss, and grows with
 * progress. The largest keeps a sender busy while its receiver waits for a CPU.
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
/* A copy needs all of its pages at once. After so many faults, packets take them one by one. */
#define SOFTHCA_MAX_PAGING_NAKS	2
/* A wait that has no end gets an entry in the log after this long. */
#define SOFTHCA_LONG_WAIT_US	250000

struct softhca_ibt_wqe {
	struct softhca_send_wqe base;
	u32 first_psn;
	u32 packets;
};

/* Packets are arriving beyond a missing one. */
struct softhca_seq_err {
	bool open;
	u32 first_beyond;
};

/* It is under the send queue's lock. Its PSNs run freely, and are masked for the wire. */
struct softhca_requester {
	u32 unacked_psn;		/* the oldest that has not been acknowledged */
	u32 next_psn;			/* the next to be sent */
	u32 high_psn;			/* the first that has never been sent */
	u32 cwnd;
	u32 reads;			/* READ segments and atomics that await a response */
	struct softhca_seq_err seq_err;
	u8 retries;
	u8 rnr_retries;
	bool rnr_waiting;
	bool awaits_connection;		/* a DCI has sent a CONNECT, which has no answer yet */
	/* For strict=on. */
	bool rereads;			/* the next READ response is to be treated as lost */
	bool peer_audited;
	bool peer_lacks_reads;		/* its max_dest_rd_atomic, peer_reads, is too low */
	u8 peer_reads;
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

/* The READ that is being answered. */
struct softhca_read_resp {
	bool active;
	bool replay;
	u32 psn;
	u32 offset;
	u32 srqn;
	struct ib_sge source;
};

/* It is under the receive queue's lock. */
struct softhca_responder {
	u32 expected_psn;
	struct softhca_seq_err seq_err;
	bool established;
	u8 paging_naks;			/* for the request that is expected */
	/* The message being received: SOFTHCA_SEND, SOFTHCA_WRITE or 0. */
	u16 operation;
	u32 offset;
	struct ib_sge target;
	struct softhca_read_resp read_resp;
	/* One ACK stands for all the requests of a pass. */
	bool ack_due;
	u32 ack_psn;
	/* These run freely: the READs and atomics that have been begun, and answered in full. */
	u32 resources_taken;
	u32 resources_freed;
};

/* A clone of a packet, which stays shared until that has been consumed or has left the machine. */
struct softhca_marker {
	struct sk_buff *skb;
	ktime_t sent;
};

/* Received packets that wait for a pass. An skb may be a batch of them. */
struct softhca_backlog {
	struct sk_buff_head skbs;
	u32 packets;			/* under the lock of skbs */
};

struct softhca_ibt_qp {
	struct softhca_qp_priv sqp;
	struct softhca_route route;
	/* Each is NULL in any other type of QP. */
	struct softhca_dci *dci;
	struct softhca_dct *dct;
	struct softhca_requester requester;
	struct softhca_responder responder;
	struct softhca_resource *resources;
	u32 num_resources;
	struct softhca_backlog requests;
	struct softhca_backlog responses;
	union {
		struct timer_list ack_timer;
		/* For unreliable QPs: one packet in so many, and the last of the latest pass. */
		struct {
			struct softhca_marker pace;
			struct softhca_marker order;
			int order_cpu;
		};
	};
	struct softhca_dc_tag dc_tag;	/* of the present DC connection */
};

#define to_ibt(qp)	container_of(qp, struct softhca_ibt_qp, sqp)
#define to_ibt_wqe(wqe)	container_of(wqe, struct softhca_ibt_wqe, base)

extern const struct softhca_transport_ops softhca_ib_transport;

static inline u32 softhca_backlog_packets(const struct softhca_backlog *backlog)
{
	return READ_ONCE(backlog->packets);
}

static inline u8 softhca_service(const struct softhca_qp *qp)
{
	if (qp->type == IB_QPT_RC)
		return IB_OPCODE_RC;
	if (softhca_qp_is_datagram(qp))
		return IB_OPCODE_UD;
	if (qp->type == IB_QPT_UC)
		return IB_OPCODE_UC;
	return softhca_qp_is_dc(qp) ? SOFTHCA_SERVICE_DC : SOFTHCA_SERVICE_XRC;
}

/* XRC and DC have a type of QP for each end. */
static inline bool softhca_only_requests(const struct softhca_qp *qp)
{
	return qp->type == IB_QPT_XRC_INI || qp->type == SOFTHCA_QPT_DCI;
}

static inline bool softhca_only_responds(const struct softhca_qp *qp)
{
	return qp->type == IB_QPT_XRC_TGT || qp->type == SOFTHCA_QPT_DCT;
}

/* Make @packet one of the service of @sqp, and on DC, of its present connection. */
static inline void softhca_set_opcode(const struct softhca_qp_priv *sqp,
				      struct softhca_packet *packet, u8 operation)
{
	softhca_packet_set_opcode(packet, softhca_service(&sqp->qp) | operation);
	if (unlikely(packet->flags & SOFTHCA_HAS_DCETH)) {
		packet->src_qpn = sqp->qp.object.id;
		packet->dc_tag = to_ibt(sqp)->dc_tag;
	}
}

static inline u32 softhca_mtu_shift(const struct softhca_qp_priv *sqp)
{
	return 7 + sqp->attrs.path_mtu;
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

static inline bool softhca_is_from_peer(const struct softhca_qp_priv *sqp,
					const union ib_gid *sgid, u16 slid)
{
	return sqp->qp.object.dev->link->is_source(&to_ibt(sqp)->route.av, sgid, slid);
}

static inline struct softhca_resource *softhca_resource(const struct softhca_qp_priv *sqp,
							u32 count)
{
	return &to_ibt(sqp)->resources[count & (to_ibt(sqp)->num_resources - 1)];
}

/*
 * Packet @psn has arrived beyond a missing one. Return: whether that is news, as it is once for
 * each gap, and again when a PSN no higher than first_beyond shows that the sender went back.
 */
static inline bool softhca_seq_err_is_new(struct softhca_seq_err *seq_err, u32 psn)
{
	if (seq_err->open && softhca_psn_distance(psn, seq_err->first_beyond) > 0)
		return false;
	seq_err->open = true;
	seq_err->first_beyond = psn;
	return true;
}

#endif
