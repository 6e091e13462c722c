// SPDX-License-Identifier: GPL-2.0
/* One bounded turn of an established connection: receiving, sending, and finding that it ends. */
#include <linux/unaligned.h>

#include "transport/iwarp/direct.h"
#include "transport/iwarp/exchange.h"
#include "transport/iwarp/execute.h"
#include "transport/iwarp/responder.h"
#include "transport/iwarp/tx.h"

#define FPDUS_PER_TURN	128

/* A READ's key is checked in its turn, so a READ that has been refused is the oldest request. */
static enum ib_wc_status blame_oldest(const struct softhca_qp_priv *sqp, const u8 *payload, u32 length)
{
	const struct softhca_send_wqe *oldest = softhca_sq_oldest(sqp);

	return oldest && to_iw_wqe(oldest)->awaits_response &&
	       softhca_terminate_denies_read(payload, length) ? IB_WC_REM_ACCESS_ERR :
								IB_WC_WR_FLUSH_ERR;
}

static void take_terminate(struct softhca_iw_conn *conn, const u8 *payload, u32 length)
{
	u16 cause = length >= sizeof(__be32) ? get_unaligned_be16(payload) : U16_MAX;
	struct softhca_qp_priv *sqp = &conn->iw->sqp;

	softhca_count(conn->stream.dev, SOFTHCA_RECEIVED_TERMINATES);
	softhca_iw_conn_log(conn, "has been terminated by the peer, for %s (layer %u, type %u, code %u)",
			    softhca_cause_name(cause), cause >> 12, cause >> 8 & 0xf, cause & 0xff);
	softhca_qp_lock(sqp);
	if (softhca_iw_is_running(sqp)) {
		softhca_object_event(&sqp->qp.object, IB_EVENT_QP_FATAL);
		softhca_enter_error(sqp, blame_oldest(sqp, payload, length));
	}
	softhca_qp_unlock(sqp);
}

/* With a wrong CRC there is no @ulpdu that could be quoted. */
static void refuse_ulpdu(struct softhca_iw_conn *conn, enum softhca_cause cause, const u8 *ulpdu,
			 u32 length)
{
	struct softhca_qp_priv *sqp = &conn->iw->sqp;

	softhca_count(conn->stream.dev, ulpdu ? SOFTHCA_DROPPED_MALFORMED : SOFTHCA_ICRC_ERRORS);
	spin_lock_bh(&sqp->rq.lock);
	if (softhca_iw_is_running(sqp)) {
		softhca_terminate_build(&conn->iw->responder.terminate, cause, ulpdu, length);
		softhca_iw_reject_segment(sqp, NULL, cause, "it has %s", softhca_cause_name(cause));
	}
	spin_unlock_bh(&sqp->rq.lock);
}

static void take_ulpdu(struct softhca_iw_conn *conn, const u8 *ulpdu, u32 length)
{
	struct softhca_qp_priv *sqp = &conn->iw->sqp;
	struct softhca_ddp_segment seg;
	struct softhca_sgl payload = {};
	enum softhca_cause cause;

	if (!softhca_ddp_parse(ulpdu, length, &seg, &cause))
		return refuse_ulpdu(conn, cause, ulpdu, length);
	payload.bytes = (void *)ulpdu + length - seg.length;
	softhca_iw_count(conn->stream.dev, &conn->stream, SOFTHCA_IN, 1, seg.length);

	if (seg.opcode == SOFTHCA_RDMAP_TERMINATE) {
		take_terminate(conn, payload.bytes, seg.length);
	} else if (seg.opcode == SOFTHCA_RDMAP_READ_RESPONSE) {
		spin_lock_bh(&sqp->sq.lock);
		if (softhca_iw_is_running(sqp))
			softhca_iw_take_response(sqp, &seg, &payload);
		spin_unlock_bh(&sqp->sq.lock);
	} else {
		spin_lock_bh(&sqp->rq.lock);
		if (softhca_iw_is_running(sqp))
			softhca_iw_take_request(conn, &seg, &payload);
		spin_unlock_bh(&sqp->rq.lock);
	}
}

/* Return: as softhca_stream_read() does. */
static int receive(struct softhca_iw_conn *conn)
{
	int err = softhca_stream_read(&conn->stream);
	struct softhca_iw_qp *iw = conn->iw;
	bool is_trusted;
	u32 count;

	if (err)
		return err;
	is_trusted = softhca_iw_is_from_twin(conn);
	for (count = 0; count < FPDUS_PER_TURN && softhca_iw_is_running(&iw->sqp); count++) {
		const u8 *ulpdu;
		int length = softhca_stream_take_ulpdu(&conn->stream, is_trusted, &ulpdu);

		if (length == -EAGAIN)
			break;
		if (length < 0)
			refuse_ulpdu(conn, SOFTHCA_CAUSE_CRC, NULL, 0);
		else
			take_ulpdu(conn, ulpdu, length);
		conn->awaits_rtr = false;
	}
	if (count) {
		WRITE_ONCE(iw->requester.may_send, true);
		softhca_iw_note_received(iw, count);
	}
	return 0;
}

static enum softhca_iw_stop send_message(struct softhca_iw_conn *conn, struct softhca_pass *pass)
{
	struct softhca_qp_priv *sqp = &conn->iw->sqp;
	enum softhca_iw_stop stop = SOFTHCA_IW_IDLE;

	if (!conn->responding) {
		spin_lock_bh(&sqp->sq.lock);
		stop = softhca_iw_request(sqp, pass, &conn->stream);
		spin_unlock_bh(&sqp->sq.lock);
	} else if (conn->num_reads) {
		spin_lock_bh(&sqp->rq.lock);
		if (softhca_iw_is_running(sqp))
			stop = softhca_iw_respond(conn, pass);
		spin_unlock_bh(&sqp->rq.lock);
	}
	return stop;
}

/* The send queue and the answers to READs take turns. Return: whether there is more to do now. */
static bool send(struct softhca_iw_conn *conn)
{
	struct softhca_pass pass = { .budget = SOFTHCA_PASS_BYTES };
	struct softhca_stream *stream = &conn->stream;
	enum softhca_iw_stop stop = SOFTHCA_IW_IDLE;

	if (!softhca_stream_flush(stream) || stream->shut_down || !READ_ONCE(stream->dev->port.active))
		return false;
	for (unsigned int idle = 0; idle < 2; conn->responding = !conn->responding) {
		stop = send_message(conn, &pass);
		if (stop == SOFTHCA_IW_NEEDS_ROOM)
			break;
		idle = stop == SOFTHCA_IW_IDLE ? idle + 1 : 0;
	}
	if (unlikely(stream->corrupted))
		WRITE_ONCE(conn->iw->was_impaired, true);
	return softhca_stream_flush(stream) && stop == SOFTHCA_IW_NEEDS_ROOM;
}

static bool has_sends(struct softhca_qp_priv *sqp)
{
	bool any;

	spin_lock_bh(&sqp->sq.lock);
	/* The QP's own pass may have stopped short of the ring's end. It then runs again. */
	any = !softhca_iw_is_running(sqp) || sqp->sq.completed != sqp->sq.fetched ||
	      softhca_fetch_send(sqp);
	spin_unlock_bh(&sqp->sq.lock);
	return any;
}

/* The FIN follows all that has been posted, and the QP is flushed when the peer's comes back. */
static void close_if_drained(struct softhca_iw_conn *conn)
{
	if (!conn->stream.shut_down && !conn->num_reads && softhca_stream_is_flushed(&conn->stream) &&
	    !has_sends(&conn->iw->sqp))
		softhca_stream_shut_down(&conn->stream);
}

/* Return: whether the peer owes its RTR message or its FIN, and nothing has moved for too long. */
static bool is_stalled(struct softhca_iw_conn *conn, bool is_closing)
{
	if (is_closing || conn->awaits_rtr)
		return softhca_iw_conn_is_stalled(conn, READ_ONCE(conn->iw->sqp.busy_passes));
	conn->deadline = 0;
	return false;
}

static const char *reason_for(int err)
{
	switch (err) {
	case -ECONNRESET:
		return "the peer has reset it, as it does when its QP fails or is destroyed";
	case -EPIPE:
		return "the peer has closed it within a segment";
	case -ETIMEDOUT:
		return "the peer has not answered in time";
	case -ECOMM:
		return "injected through drop_ppm";
	default:
		return softhca_errno_name(-err);
	}
}

/* @err is -ESHUTDOWN for a graceful close, -ECONNABORTED if the QP has ended it, or TCP's. */
static void disconnect(struct softhca_iw_conn *conn, int err)
{
	struct iw_cm_event event = { .event = IW_CM_EVENT_CLOSE };
	struct softhca_qp_priv *sqp = &conn->iw->sqp;
	bool is_orderly = err == -ESHUTDOWN || err == -ECONNABORTED;
	struct softhca_terminate terminate;

	softhca_qp_lock(sqp);
	/* A QP that is being destroyed writes no CQE. */
	if (sqp->qp.state != IB_QPS_ERR && !conn->iw->dying) {
		sqp->owner_failed_it = is_orderly;
		if (!is_orderly)
			softhca_iw_conn_log(conn, "has ended: %s", reason_for(err));
		if (!is_orderly && err != -ECONNRESET)
			softhca_object_event(&sqp->qp.object, IB_EVENT_QP_FATAL);
		softhca_enter_error(sqp, IB_WC_WR_FLUSH_ERR);
	}
	terminate = conn->iw->responder.terminate;
	softhca_qp_unlock(sqp);

	if (terminate.length && !conn->stream.shut_down && conn->iw->requester.may_send)
		softhca_iw_conn_send_terminate(conn, &terminate);
	softhca_iw_conn_detach(conn, &event);
	/* A card has delivered what it has completed, so a reset must not take that back. */
	if (is_orderly && (err == -ESHUTDOWN || !softhca_stream_is_acknowledged(&conn->stream)))
		softhca_iw_conn_enter(conn, SOFTHCA_IW_LINGERING);
	else
		softhca_iw_conn_end(conn, true);
}

static bool is_aborted(const struct softhca_iw_qp *iw)
{
	return READ_ONCE(iw->dying) || !softhca_iw_is_running(&iw->sqp);
}

bool softhca_iw_exchange(struct softhca_iw_conn *conn)
{
	struct softhca_iw_qp *iw = conn->iw;
	/* The state is read first, so that what was posted before the close is found. */
	bool is_closing = READ_ONCE(iw->sqp.qp.state) == IB_QPS_SQD;
	int err = is_aborted(iw) ? -ECONNABORTED : receive(conn);
	bool has_more = (!err || err == -EAGAIN) && send(conn);

	if (is_closing && !has_more)
		close_if_drained(conn);
	if (is_aborted(iw))
		err = -ECONNABORTED;
	else if (conn->stream.dropped)
		err = -ECOMM;
	else if (is_stalled(conn, is_closing))
		err = -ETIMEDOUT;
	if (err && err != -EAGAIN) {
		disconnect(conn, err);
		return false;
	}
	softhca_stream_shrink(&conn->stream);
	return has_more || !err;
}
