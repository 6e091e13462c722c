// SPDX-License-Identifier: GPL-2.0
/* A connection's life: its phases, its tie to a QP, and its end. */
#include <linux/sched/mm.h>

#include "queue/schedule.h"
#include "transport/iwarp/active.h"
#include "transport/iwarp/direct.h"
#include "transport/iwarp/exchange.h"
#include "transport/iwarp/listen.h"
#include "transport/iwarp/passive.h"

static void softhca_iw_conn_reap(struct work_struct *work)
{
	struct softhca_iw_conn *conn = container_of(work, struct softhca_iw_conn, reaper);

	softhca_stream_release(&conn->stream);
	if (conn->listener)
		softhca_iw_listener_release(conn->listener);
	kfree(conn->reads);
	kfree_rcu(conn, rcu);
}

/* Until it has been started, kfree() frees it. */
struct softhca_iw_conn *softhca_iw_conn_alloc(struct softhca_device *dev)
{
	struct softhca_iw_conn *conn = kzalloc(sizeof(*conn), GFP_KERNEL_ACCOUNT);

	if (!conn)
		return NULL;
	softhca_stream_init(&conn->stream, dev);
	INIT_WORK(&conn->reaper, softhca_iw_conn_reap);
	/* The job does nothing in this phase, so its owner can finish with it first. */
	conn->phase = SOFTHCA_IW_ENDED;
	return conn;
}

/* The job takes the connection over with the phase, so only the job may use it afterwards. */
void softhca_iw_conn_enter(struct softhca_iw_conn *conn, enum softhca_iw_phase phase)
{
	WRITE_ONCE(conn->deadline, phase == SOFTHCA_IW_ESTABLISHED ? 0 :
				   ktime_add_ms(ktime_get(), SOFTHCA_IW_PATIENCE_MS));
	rcu_read_lock();
	/* Pairs with the acquire in softhca_iw_conn_turn(). */
	smp_store_release(&conn->phase, phase);
	softhca_iw_conn_wake(conn);
	rcu_read_unlock();
}

/* If it is not, the job runs again by the deadline. */
bool softhca_iw_conn_is_overdue(struct softhca_iw_conn *conn)
{
	ktime_t deadline = READ_ONCE(conn->deadline);

	if (!ktime_before(ktime_get(), deadline) || softhca_stream_is_doomed(&conn->stream))
		return true;
	softhca_stream_wake_at(&conn->stream, deadline);
	return false;
}

/* For a close, which may take any time while it moves. @work counts what the stream does not show. */
bool softhca_iw_conn_is_stalled(struct softhca_iw_conn *conn, u32 work)
{
	u32 progress = softhca_stream_progress(&conn->stream) + work;
	ktime_t now = ktime_get();

	if (!conn->deadline || progress != conn->progress)
		conn->deadline = ktime_add_ms(now, SOFTHCA_IW_PATIENCE_MS);
	conn->progress = progress;
	/* No event tells of an acknowledgement. */
	if (!softhca_stream_is_acknowledged(&conn->stream))
		softhca_stream_wake_at(&conn->stream, ktime_add_ms(now, MSEC_PER_SEC));
	return softhca_iw_conn_is_overdue(conn);
}

/* It has no QP. A job cannot wait for its own end, so a work item frees it. */
void softhca_iw_conn_end(struct softhca_iw_conn *conn, bool reset)
{
	WRITE_ONCE(conn->phase, SOFTHCA_IW_ENDED);
	if (reset)
		sock_no_linger(conn->stream.socket.sock->sk);
	queue_work(softhca_wq[SOFTHCA_WQ_EVENT], &conn->reaper);
}

void softhca_iw_conn_log(const struct softhca_iw_conn *conn, const char *format, ...)
{
	struct softhca_log_subject subject = { conn->stream.dev, .qpn = SOFTHCA_LOG_NO_QP };

	if (conn->iw)
		subject = softhca_qp_subject(&conn->iw->sqp.qp);
	/* Any host can open connections, and must not displace all other entries. */
	else if (!__ratelimit(&conn->stream.dev->drop_limit))
		return;
	softhca_with_vaf(format, vaf, softhca_log(&subject, "the connection with %pISpc %pV",
						  &conn->stream.remote, &vaf));
}

/* Closing at once would answer the peer's next segment with a reset, and lose what is unsent. */
static bool linger(struct softhca_iw_conn *conn)
{
	struct softhca_stream *stream = &conn->stream;
	int err;

	softhca_stream_flush(stream);
	if (softhca_stream_is_flushed(stream))
		softhca_stream_shut_down(stream);
	err = softhca_stream_discard(stream);
	if (err == -ESHUTDOWN && !stream->shut_down)
		err = -EAGAIN;
	if (err && err != -EAGAIN)
		softhca_iw_conn_end(conn, false);
	else if (softhca_iw_conn_is_stalled(conn, 0))
		softhca_iw_conn_end(conn, true);
	return !err;
}

static bool softhca_iw_conn_turn(struct softhca_job *job)
{
	static bool (*const turns[])(struct softhca_iw_conn *conn) = {
		[SOFTHCA_IW_AWAITS_REPLY] = softhca_iw_await_reply,
		[SOFTHCA_IW_AWAITS_REQUEST] = softhca_iw_await_request,
		[SOFTHCA_IW_ANNOUNCED] = softhca_iw_await_answer,
		[SOFTHCA_IW_ESTABLISHED] = softhca_iw_exchange,
		[SOFTHCA_IW_LINGERING] = linger,
	};
	struct softhca_iw_conn *conn = container_of(job, typeof(*conn), stream.socket.job);
	/* Pairs with the release in softhca_iw_conn_enter(). */
	enum softhca_iw_phase phase = smp_load_acquire(&conn->phase);
	/* Reclaim may be waiting for this worker. */
	unsigned int flags = memalloc_noio_save();
	bool more = phase != SOFTHCA_IW_ENDED && turns[phase](conn);

	memalloc_noio_restore(flags);
	return more;
}

/* The caller goes on to softhca_iw_conn_enter() or to softhca_iw_conn_end(). */
void softhca_iw_conn_start(struct softhca_iw_conn *conn, struct socket *sock)
{
	softhca_stream_start(&conn->stream, sock, softhca_iw_conn_turn);
}

/* The connection's IRD is settled, and the connection manager has a reference to @iw. */
int softhca_iw_conn_attach(struct softhca_iw_conn *conn, struct softhca_iw_qp *iw,
			   struct iw_cm_id *cm_id)
{
	enum ib_qp_state state;
	bool is_free;

	conn->reads = kcalloc(conn->ird, sizeof(*conn->reads), GFP_KERNEL_ACCOUNT);
	if (!conn->reads)
		return -ENOMEM;
	softhca_qp_lock(&iw->sqp);
	state = iw->sqp.qp.state;
	is_free = !iw->conn && !iw->dying && state <= IB_QPS_RTR;
	if (is_free)
		iw->conn = conn;
	softhca_qp_unlock(&iw->sqp);
	if (!is_free) {
		softhca_log_qp(&iw->sqp.qp, "cannot be connected: it is in %s, or has a connection",
			       softhca_state_name(state));
		return -EINVAL;
	}
	refcount_inc(&iw->cm_users);
	conn->iw = iw;
	cm_id->add_ref(cm_id);
	conn->cm_id = cm_id;
	return 0;
}

/* Move the QP to RTS. Return: 0, or -ECONNABORTED if it has failed meanwhile. */
int softhca_iw_conn_establish(struct softhca_iw_conn *conn, bool is_active)
{
	struct softhca_qp_priv *sqp = &conn->iw->sqp;
	bool usable;

	softhca_qp_lock(sqp);
	usable = sqp->qp.state <= IB_QPS_RTR;
	if (usable) {
		/* The drivers give a connected QP both rights, whatever it has asked for. */
		sqp->attrs.qp_access_flags |= IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE;
		sqp->attrs.max_rd_atomic = conn->ord;
		sqp->attrs.max_dest_rd_atomic = conn->ird;
		sqp->attrs.path_mtu = READ_ONCE(conn->stream.dev->port.mtu);
		conn->iw->requester.may_send = is_active;
		conn->awaits_rtr = !is_active && conn->offer.rtr;
		softhca_qp_set_state(sqp, IB_QPS_RTS);
	}
	softhca_qp_unlock(sqp);
	return usable ? 0 : -ECONNABORTED;
}

/* Let go of the QP, and of the connection manager's id after its @last_event, if it gets one. */
void softhca_iw_conn_detach(struct softhca_iw_conn *conn, struct iw_cm_event *last_event)
{
	struct softhca_iw_qp *iw = conn->iw;

	softhca_iw_unpair(iw);
	softhca_qp_lock(&iw->sqp);
	iw->conn = NULL;
	softhca_qp_unlock(&iw->sqp);
	/* A pass starts watching for receives that are posted from now on. */
	softhca_qp_schedule(&iw->sqp, SOFTHCA_WAKE_ERROR);

	if (last_event)
		softhca_iw_conn_notify(conn, last_event);
	conn->cm_id->rem_ref(conn->cm_id);
	conn->cm_id = NULL;
	conn->iw = NULL;
	softhca_iw_put(iw);
}

void softhca_iw_conn_describe(const struct softhca_iw_conn *conn, struct iw_cm_event *event)
{
	memcpy(&event->local_addr, &conn->stream.local, sizeof(conn->stream.local));
	memcpy(&event->remote_addr, &conn->stream.remote, sizeof(conn->stream.remote));
	event->ird = conn->ird;
	event->ord = conn->ord;
}

/* The id waits for each event without a limit, and only the copy of private data can fail. */
void softhca_iw_conn_notify(const struct softhca_iw_conn *conn, struct iw_cm_event *event)
{
	softhca_iw_conn_describe(conn, event);
	while (conn->cm_id->event_handler(conn->cm_id, event) && event->private_data_len) {
		softhca_iw_conn_log(conn, "has lost its private data, for want of memory");
		event->private_data = NULL;
		event->private_data_len = 0;
	}
}

void softhca_iw_conn_send_terminate(struct softhca_iw_conn *conn,
				    const struct softhca_terminate *terminate)
{
	struct softhca_ddp_segment seg = { SOFTHCA_RDMAP_TERMINATE, .last = true, .msn = 1 };
	u32 length = SOFTHCA_DDP_UNTAGGED_HEADER + terminate->length;
	u8 *ulpdu = softhca_stream_room(&conn->stream, length, true);

	BUILD_BUG_ON(ALIGN(SOFTHCA_FPDU_OVERHEAD + SOFTHCA_DDP_UNTAGGED_HEADER +
			   sizeof(terminate->bytes), 4) > SOFTHCA_STREAM_RESERVE);
	softhca_ddp_build(&seg, ulpdu);
	memcpy(ulpdu + SOFTHCA_DDP_UNTAGGED_HEADER, terminate->bytes, terminate->length);
	softhca_stream_put_ulpdu(&conn->stream, length);
	softhca_count(conn->stream.dev, SOFTHCA_SENT_TERMINATES);
}
