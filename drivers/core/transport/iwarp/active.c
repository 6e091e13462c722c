// SPDX-License-Identifier: GPL-2.0
/* The initiator's half of the MPA handshake. It ends in exactly one CONNECT_REPLY. */
#include "transport/iwarp/active.h"
#include "transport/iwarp/direct.h"

/* @err is what reading a frame has ended in, at either end. */
const char *softhca_iw_handshake_error(int err)
{
	switch (err) {
	case -ECONNREFUSED:
		return "nothing listens there";
	case -ECONNRESET:
		/* This call also keeps iw_cm loaded for the connections that outlive their ids. */
		return iwcm_reject_msg(err);
	case -ESHUTDOWN:
	case -EPIPE:
		return "the peer has closed it";
	case -ETIMEDOUT:
		return "the peer's MPA frame has not come in time";
	case -EPROTO:
		return "the peer has sent what is no MPA frame of revision 1 or 2";
	case -EMSGSIZE:
		return "the peer has sent over 255 bytes of private data";
	case -EOPNOTSUPP:
		return "the peer wants MPA markers";
	case -ECONNABORTED:
		return "its QP has failed, or is being destroyed";
	case -EHOSTUNREACH:
	case -ENETUNREACH:
		return "nothing leads there";
	default:
		return softhca_errno_name(-err);
	}
}

static void send_request(struct softhca_iw_conn *conn, const struct iw_cm_conn_param *param)
{
	struct softhca_mpa_frame request = {
		.crc = true,
		.revision = 2,
		.enhanced = true,
		.peer_to_peer = true,
		.rtr = SOFTHCA_RTR_WRITE,
		.ird = conn->ird,
		.ord = conn->ord,
	};

	conn->offer = request;
	request.private_data = param->private_data;
	request.private_length = param->private_data_len;
	softhca_stream_put_frame(&conn->stream, &request);
}

int softhca_iw_connect(struct softhca_iw_qp *iw, struct iw_cm_id *cm_id,
		       const struct iw_cm_conn_param *param)
{
	struct softhca_iw_conn *conn = softhca_iw_conn_alloc(iw->sqp.qp.object.dev);
	struct softhca_stream *stream;
	struct socket *sock;
	int err;

	if (!conn)
		return -ENOMEM;
	stream = &conn->stream;
	softhca_address_set(&stream->local, &cm_id->local_addr);
	softhca_address_set(&stream->remote, &cm_id->m_remote_addr);
	sock = softhca_tcp_connect(softhca_iw_cm_net(cm_id), &stream->local, &stream->remote,
				   cm_id->tos);
	if (IS_ERR(sock)) {
		softhca_log_qp(&iw->sqp.qp, "cannot connect to %pISpc: %s", &stream->remote,
			       softhca_iw_handshake_error(PTR_ERR(sock)));
		kfree(conn);
		return PTR_ERR(sock);
	}
	kernel_getsockname(sock, &stream->local.any);
	softhca_iw_conn_start(conn, sock);
	softhca_iw_conn_set_depths(conn, param->ird, param->ord);
	err = softhca_iw_conn_attach(conn, iw, cm_id);
	if (err) {
		softhca_iw_conn_end(conn, true);
		return err;
	}
	send_request(conn, param);
	softhca_iw_offer_twin(conn);
	softhca_iw_conn_enter(conn, SOFTHCA_IW_AWAITS_REPLY);
	return 0;
}

/* An empty message is checked against no key. */
static void send_rtr(struct softhca_iw_conn *conn)
{
	struct softhca_ddp_segment seg = { SOFTHCA_RDMAP_WRITE, .last = true, .sink.stag = 1 };

	softhca_ddp_build(&seg, softhca_stream_room(&conn->stream, SOFTHCA_DDP_TAGGED_HEADER, true));
	softhca_stream_put_ulpdu(&conn->stream, SOFTHCA_DDP_TAGGED_HEADER);
	WRITE_ONCE(conn->iw->fpdus_sent, 1);
	WRITE_ONCE(conn->iw->was_impaired, conn->stream.corrupted);
}

static int refuse_reply(struct softhca_iw_conn *conn, enum softhca_cause cause)
{
	struct softhca_terminate terminate;

	softhca_iw_conn_log(conn, "has failed: the peer has %s", softhca_cause_name(cause));
	softhca_terminate_build(&terminate, cause, NULL, 0);
	softhca_iw_conn_send_terminate(conn, &terminate);
	return -EINVAL;
}

/* Return: the status of the event. */
static int take_reply(struct softhca_iw_conn *conn, const struct softhca_mpa_frame *reply)
{
	if (reply->rejected) {
		softhca_iw_conn_log(conn, "has been rejected by the peer");
		return -ECONNREFUSED;
	}
	if (reply->ord != SOFTHCA_MPA_ANY_DEPTH && reply->ord > conn->ird)
		return refuse_reply(conn, SOFTHCA_CAUSE_INSUFFICIENT_IRD);
	if (reply->peer_to_peer && !(reply->rtr & conn->offer.rtr))
		return refuse_reply(conn, SOFTHCA_CAUSE_NO_MATCHING_RTR);
	conn->ord = min_t(u32, conn->ord, reply->ird);
	/* It is counted before the QP can send anything by the direct path. */
	if (reply->peer_to_peer)
		send_rtr(conn);
	return softhca_iw_conn_establish(conn, true);
}

static int read_reply(struct softhca_iw_conn *conn, struct softhca_mpa_frame *reply)
{
	int err;

	if (READ_ONCE(conn->iw->dying) || READ_ONCE(conn->iw->sqp.qp.state) > IB_QPS_RTR)
		return -ECONNABORTED;
	softhca_stream_flush(&conn->stream);
	err = softhca_stream_read_frame(&conn->stream, true, reply);
	if (err == -EAGAIN && softhca_iw_conn_is_overdue(conn))
		return -ETIMEDOUT;
	if (err)
		return err;
	softhca_stream_take_frame(&conn->stream);
	/* A peer that answers before it has the request is not one. */
	if (!softhca_stream_is_flushed(&conn->stream))
		return -EPROTO;
	if (reply->private_length > U8_MAX)
		return -EMSGSIZE;
	return reply->markers && !reply->rejected ? -EOPNOTSUPP : 0;
}

bool softhca_iw_await_reply(struct softhca_iw_conn *conn)
{
	struct iw_cm_event event = { .event = IW_CM_EVENT_CONNECT_REPLY };
	struct softhca_mpa_frame reply;
	int err = read_reply(conn, &reply);

	if (err == -EAGAIN)
		return false;
	softhca_iw_withdraw_twin(conn);
	if (err) {
		softhca_iw_conn_log(conn, "has failed: %s", softhca_iw_handshake_error(err));
		event.status = err == -ESHUTDOWN || err == -EPIPE ? -ECONNRESET : err;
		/* Of all failures, only this one tells the program that the peer is unreachable. */
		if (err == -EHOSTUNREACH || err == -ENETUNREACH)
			event.status = -ETIMEDOUT;
		softhca_iw_conn_detach(conn, &event);
		softhca_iw_conn_end(conn, true);
		return false;
	}

	event.status = take_reply(conn, &reply);
	event.private_data = reply.private_length ? (void *)reply.private_data : NULL;
	event.private_data_len = reply.private_length;
	if (event.status)
		softhca_iw_conn_detach(conn, &event);
	else
		softhca_iw_conn_notify(conn, &event);
	softhca_iw_conn_enter(conn, event.status ? SOFTHCA_IW_LINGERING : SOFTHCA_IW_ESTABLISHED);
	return false;
}
