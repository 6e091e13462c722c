// SPDX-License-Identifier: GPL-2.0
/* The responder's half of the MPA handshake. */
#include "transport/iwarp/active.h"
#include "transport/iwarp/direct.h"
#include "transport/iwarp/listen.h"
#include "transport/iwarp/passive.h"

#define ANNOUNCE_RETRY_MS	10

/*
 * The connection manager may drop a request unanswered, or answer one that has timed out. So it
 * gets only a number, and whoever takes that out of here owns the connection.
 */
static DEFINE_XARRAY_ALLOC1(announced);

static bool claim_own(struct softhca_iw_conn *conn)
{
	return xa_cmpxchg(&announced, conn->number, conn, NULL, 0) == conn;
}

static struct softhca_iw_conn *claim(const struct iw_cm_id *cm_id)
{
	return xa_erase(&announced, (uintptr_t)cm_id->provider_data);
}

static void send_reply(struct softhca_iw_conn *conn, bool rejected, const void *private_data,
		       u8 length)
{
	struct softhca_mpa_frame reply = conn->offer;

	reply.is_reply = true;
	reply.markers = false;
	reply.crc = true;
	reply.rejected = rejected;
	/* A depth that the initiator has left open is left open in return. */
	reply.ird = conn->offer.ord == SOFTHCA_MPA_ANY_DEPTH ? SOFTHCA_MPA_ANY_DEPTH : conn->ird;
	reply.ord = conn->offer.ird == SOFTHCA_MPA_ANY_DEPTH ? SOFTHCA_MPA_ANY_DEPTH : conn->ord;
	reply.private_data = private_data;
	reply.private_length = length;
	softhca_stream_take_frame(&conn->stream);
	softhca_stream_put_frame(&conn->stream, &reply);
}

static void reject(struct softhca_iw_conn *conn, const void *private_data, u8 length)
{
	send_reply(conn, true, private_data, length);
	softhca_iw_conn_enter(conn, SOFTHCA_IW_LINGERING);
}

/* Of the initiator's RTR messages, a WRITE costs least. It is also our offer if there is none. */
static u8 choose_rtr(const struct softhca_mpa_frame *request)
{
	if (!request->peer_to_peer)
		return 0;
	if (!request->rtr || request->rtr & SOFTHCA_RTR_WRITE)
		return SOFTHCA_RTR_WRITE;
	return request->rtr & SOFTHCA_RTR_READ ?: SOFTHCA_RTR_SEND;
}

/* Return: 0 if the connection is no longer the job's, or an errno. */
static int announce(struct softhca_iw_conn *conn, const struct softhca_mpa_frame *request)
{
	struct iw_cm_event event = {
		.event = IW_CM_EVENT_CONNECT_REQUEST,
		.private_data = request->private_length ? (void *)request->private_data : NULL,
		.private_data_len = request->private_length,
	};
	static u32 next_number;
	int err;

	/* The event has the depths that would match the initiator's, under each other's names. */
	softhca_iw_conn_set_depths(conn, request->ord, request->ird);
	softhca_iw_conn_describe(conn, &event);
	swap(event.ird, event.ord);
	softhca_iw_mark_local(conn);

	if (xa_alloc_cyclic(&announced, &conn->number, conn, xa_limit_32b, &next_number,
			    GFP_KERNEL) < 0)
		return -ENOMEM;
	event.provider_data = (void *)(uintptr_t)conn->number;
	conn->phase = SOFTHCA_IW_ANNOUNCED;
	softhca_stream_wake_at(&conn->stream, conn->deadline);
	err = softhca_iw_listener_announce(conn->listener, conn->stream.dev, &event);
	if (err) {
		xa_erase(&announced, conn->number);
		conn->phase = SOFTHCA_IW_AWAITS_REQUEST;
	}
	return err;
}

static int take_request(struct softhca_iw_conn *conn)
{
	struct softhca_mpa_frame request;
	int err = softhca_stream_read_frame(&conn->stream, false, &request);

	if (err)
		return err;
	conn->offer = request;
	conn->offer.rtr = choose_rtr(&request);
	if (request.markers)
		return -EOPNOTSUPP;
	return request.private_length > U8_MAX ? -EMSGSIZE : announce(conn, &request);
}

bool softhca_iw_await_request(struct softhca_iw_conn *conn)
{
	int err = take_request(conn);

	/* A wake for the device's removal may have been spent on this turn. */
	if (!err)
		return true;
	/* The connection manager has as many events as the listener's backlog. */
	if (err == -ENOMEM)
		softhca_stream_wake_at(&conn->stream, ktime_add_ms(ktime_get(), ANNOUNCE_RETRY_MS));
	if (err == -EAGAIN || err == -ENOMEM) {
		if (!softhca_iw_conn_is_overdue(conn))
			return false;
		err = -ETIMEDOUT;
	}
	softhca_iw_conn_log(conn, "is refused: %s", softhca_iw_handshake_error(err));
	if (conn->offer.revision)
		reject(conn, NULL, 0);
	else
		softhca_iw_conn_end(conn, true);
	return false;
}

bool softhca_iw_await_answer(struct softhca_iw_conn *conn)
{
	if (!softhca_iw_conn_is_overdue(conn) || !claim_own(conn))
		return false;
	softhca_iw_conn_log(conn, "has failed: its listener has neither accepted nor rejected it");
	softhca_iw_conn_end(conn, true);
	return false;
}

/* If this fails the connection manager forgets the request, so the peer must be told here. */
int softhca_iw_accept(struct softhca_iw_qp *iw, struct iw_cm_id *cm_id,
		      const struct iw_cm_conn_param *param)
{
	struct iw_cm_event event = { .event = IW_CM_EVENT_ESTABLISHED };
	struct softhca_iw_conn *conn = claim(cm_id);
	int err;

	if (!conn) {
		softhca_log_qp(&iw->sqp.qp, "cannot accept a request that is over %u s old",
			       SOFTHCA_IW_PATIENCE_MS / (u32)MSEC_PER_SEC);
		return -ECONNRESET;
	}
	softhca_iw_conn_set_depths(conn, max_t(u32, param->ird, conn->offer.rtr == SOFTHCA_RTR_READ),
				   min_t(u32, param->ord, conn->offer.ird));
	err = softhca_iw_conn_attach(conn, iw, cm_id) ?: softhca_iw_conn_establish(conn, false);
	if (err) {
		if (conn->iw)
			softhca_iw_conn_detach(conn, NULL);
		reject(conn, NULL, 0);
		return err;
	}
	softhca_iw_listener_release(conn->listener);
	conn->listener = NULL;
	softhca_iw_pair(conn);
	send_reply(conn, false, param->private_data, param->private_data_len);
	softhca_iw_conn_notify(conn, &event);
	softhca_iw_conn_enter(conn, SOFTHCA_IW_ESTABLISHED);
	return 0;
}

int softhca_iw_reject(struct iw_cm_id *cm_id, const void *private_data, u8 length)
{
	struct softhca_iw_conn *conn = claim(cm_id);

	if (conn)
		reject(conn, private_data, length);
	return 0;
}
