/* SPDX-License-Identifier: GPL-2.0 */
/* Where a transport plugs in. A link type chooses one in device/device.c. */
#ifndef SOFTHCA_QUEUE_TRANSPORT_H
#define SOFTHCA_QUEUE_TRANSPORT_H

#include <linux/skbuff.h>
#include <softhca/objects.h>

/* Each queue may move this many bytes in a pass. Anything smaller counts as one page. */
#define SOFTHCA_PASS_BYTES	SZ_256K
#define SOFTHCA_STEP_BYTES	SZ_4K

struct softhca_qp_priv;
struct softhca_sgl;

/* One bounded turn of a QP's requester and responder, with softirqs off. */
struct softhca_pass {
	struct sk_buff_head output;	/* transmitted once the locks are dropped */
	int budget;
	bool progress;
	bool resolved;			/* the transport has checked its route in this pass */
};

/**
 * struct softhca_transport_ops - a transport, which carries out work requests
 * @qp_size: of a QP, which starts with &struct softhca_qp_priv
 * @wqe_size: of a fetched send request, which starts with &struct softhca_send_wqe
 * @init_qp: is followed by @release_qp even if it fails
 * @run_requester: called with the send queue locked; uses queue/sq.h
 * @store_early: calls softhca_store_relaxed() for the peer if a copy can reach that now, and
 *	returns whether the data is stored. The send queue is locked.
 * @fill_res: adds to "rdma resource show qp -dd"; returns 0 or -EMSGSIZE
 *
 * A transport on a stream makes its connections itself, and has these:
 *
 * @disconnect_qp: the RDMA core is about to free its half of the QP; may sleep
 * @next_state: where a request for the state @wanted leads; never back to RESET
 *
 * One of packets has the rest:
 *
 * @reserve_reads: optional; makes room for a max_dest_rd_atomic of @reads, and may sleep
 * @modify_qp: takes up the attributes that the queues do not keep, with both queues locked
 * @query_qp: reports those attributes, with both queues locked
 * @reset_qp: forgets the connection, with both queues locked
 * @forget_route: drops what the QP holds of its device's link layer, with both queues locked
 * @run_responder: called with the receive queue locked; uses queue/rq.h
 * @has_requests: whether the responder has work; called with no lock
 * @has_bulk_traffic: whether the QP has enough in flight to gain by another CPU; no lock
 * @transmit: sends what a pass has put out
 * @receive: takes a packet from the link layer, under RCU with softirqs off. @skb runs
 *	from the BTH up to the ICRC, or is a batch. @group is NULL unless it is a multicast packet.
 */
struct softhca_transport_ops {
	size_t qp_size;
	size_t wqe_size;

	int (*init_qp)(struct softhca_qp_priv *sqp);
	void (*release_qp)(struct softhca_qp_priv *sqp);
	void (*run_requester)(struct softhca_qp_priv *sqp, struct softhca_pass *pass);
	bool (*store_early)(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
			    const struct ib_sge *range, const struct softhca_sgl *data);
	int (*fill_res)(struct sk_buff *msg, const struct softhca_qp_priv *sqp);

	void (*disconnect_qp)(struct softhca_qp_priv *sqp);
	enum ib_qp_state (*next_state)(enum ib_qp_state now, enum ib_qp_state wanted);

	int (*reserve_reads)(struct softhca_qp_priv *sqp, u32 reads);
	void (*modify_qp)(struct softhca_qp_priv *sqp, const struct ib_qp_attr *attr, int mask);
	void (*query_qp)(struct softhca_qp_priv *sqp, struct ib_qp_attr *attr);
	void (*reset_qp)(struct softhca_qp_priv *sqp);
	void (*forget_route)(struct softhca_qp_priv *sqp);
	void (*run_responder)(struct softhca_qp_priv *sqp, struct softhca_pass *pass);
	bool (*has_requests)(const struct softhca_qp_priv *sqp);
	bool (*has_bulk_traffic)(const struct softhca_qp_priv *sqp);
	void (*transmit)(struct softhca_device *dev, struct sk_buff *skb);
	void (*receive)(struct softhca_device *dev, struct sk_buff *skb, const union ib_gid *group);
};

static inline void softhca_pass_charge(struct softhca_pass *pass, u32 bytes)
{
	pass->budget -= max_t(u32, bytes, SOFTHCA_STEP_BYTES);
	pass->progress = true;
}

#endif
