/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An iWARP connection. It belongs to its stream's job, and so needs no lock, except that a
 * request which has been announced belongs to whoever claims it.
 */
#ifndef SOFTHCA_TRANSPORT_IWARP_CONN_H
#define SOFTHCA_TRANSPORT_IWARP_CONN_H

#include <rdma/iw_cm.h>
#include <rdma/rdma_cm.h>

#include "link/iwarp/stream.h"
#include "transport/iwarp/qp.h"

/* Each step of a handshake or of a close may take so long. */
#define SOFTHCA_IW_PATIENCE_MS	10000

enum softhca_iw_phase {
	SOFTHCA_IW_AWAITS_REPLY,
	SOFTHCA_IW_AWAITS_REQUEST,
	SOFTHCA_IW_ANNOUNCED,		/* its listener has yet to accept or to reject it */
	SOFTHCA_IW_ESTABLISHED,
	SOFTHCA_IW_LINGERING,		/* it has no QP, and delivers what that has completed */
	SOFTHCA_IW_ENDED,
};

/* A READ of the peer's. It advances as it is answered. */
struct softhca_iw_read {
	struct softhca_tagged source;
	struct softhca_tagged sink;
	u32 size;
	u32 msn;
};

/**
 * struct softhca_iw_conn - a connection, from its handshake to its close
 * @deadline: of this phase; while it is established, 0 or that of the RTR message or of a close
 * @progress: as it was when that deadline was last put off
 * @iw: its QP, which it keeps as it does @cm_id
 * @listener: the one that it has come by, and counts against until a program accepts it
 * @number: by which the connection manager names an announced request
 * @offer: the initiator's frame, without private data
 * @twin_node: lets the passive end find it, while it awaits a reply
 * @reads: a ring of @ird, of which @num_reads from @first_read on wait for their answers
 * @responding: it is the turn of those answers, and not of the send queue
 */
struct softhca_iw_conn {
	struct softhca_stream stream;
	enum softhca_iw_phase phase;
	ktime_t deadline;
	u32 progress;
	struct softhca_iw_qp *iw;
	struct iw_cm_id *cm_id;
	struct softhca_iw_listener *listener;
	u32 number;
	struct softhca_mpa_frame offer;
	struct hlist_node twin_node;

	struct softhca_iw_read *reads;
	u8 ird;
	u8 ord;
	u8 first_read;
	u8 num_reads;
	bool awaits_rtr;
	bool responding;

	struct work_struct reaper;
	struct rcu_head rcu;
};

static inline void softhca_iw_conn_wake(struct softhca_iw_conn *conn)
{
	softhca_job_queue(&conn->stream.socket.job);
}

/*
 * An iw_cm_id names no namespace. But rdma_cm is its only user, and gives as its context a
 * structure that starts with its own id.
 */
static inline const struct rdma_cm_id *softhca_rdma_cm_id(const struct iw_cm_id *cm_id)
{
	return cm_id->context;
}

static inline struct net *softhca_iw_cm_net(const struct iw_cm_id *cm_id)
{
	return softhca_rdma_cm_id(cm_id)->route.addr.dev_addr.net;
}

/* The drivers cut both depths down to the adapter's. */
static inline void softhca_iw_conn_set_depths(struct softhca_iw_conn *conn, u32 ird, u32 ord)
{
	const struct ib_device_attr *attrs = &conn->stream.dev->model->attrs;

	conn->ird = min_t(u32, ird, attrs->max_qp_rd_atom);
	conn->ord = min_t(u32, ord, attrs->max_qp_init_rd_atom);
}

struct softhca_iw_conn *softhca_iw_conn_alloc(struct softhca_device *dev);
void softhca_iw_conn_start(struct softhca_iw_conn *conn, struct socket *sock);
void softhca_iw_conn_enter(struct softhca_iw_conn *conn, enum softhca_iw_phase phase);
bool softhca_iw_conn_is_overdue(struct softhca_iw_conn *conn);
bool softhca_iw_conn_is_stalled(struct softhca_iw_conn *conn, u32 work);
void softhca_iw_conn_end(struct softhca_iw_conn *conn, bool reset);
__printf(2, 3) void softhca_iw_conn_log(const struct softhca_iw_conn *conn, const char *format, ...);

int softhca_iw_conn_attach(struct softhca_iw_conn *conn, struct softhca_iw_qp *iw,
			   struct iw_cm_id *cm_id);
int softhca_iw_conn_establish(struct softhca_iw_conn *conn, bool is_active);
void softhca_iw_conn_detach(struct softhca_iw_conn *conn, struct iw_cm_event *last_event);
void softhca_iw_conn_describe(const struct softhca_iw_conn *conn, struct iw_cm_event *event);
void softhca_iw_conn_notify(const struct softhca_iw_conn *conn, struct iw_cm_event *event);
void softhca_iw_conn_send_terminate(struct softhca_iw_conn *conn,
				    const struct softhca_terminate *terminate);

#endif
