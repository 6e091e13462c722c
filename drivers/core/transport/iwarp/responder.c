// SPDX-License-Identifier: GPL-2.0
/*
 * The responder's side of a stream. READs are queued, so that reading goes on while their answers
 * wait for room. Two large READs in opposite directions would otherwise wait for each other.
 */
#include "transport/iwarp/execute.h"
#include "transport/iwarp/responder.h"
#include "transport/iwarp/tx.h"

static void queue_read(struct softhca_iw_conn *conn, const struct softhca_ddp_segment *seg)
{
	struct softhca_iw_responder *responder = &conn->iw->responder;
	struct softhca_qp_priv *sqp = &conn->iw->sqp;

	if (seg->msn != responder->read_msn + 1) {
		softhca_iw_reject_segment(sqp, seg, SOFTHCA_CAUSE_INVALID_MSN,
					  "its MSN is %u, and %u is next", seg->msn,
					  responder->read_msn + 1);
	} else if (conn->num_reads == conn->ird) {
		softhca_iw_reject_segment(sqp, seg, SOFTHCA_CAUSE_NO_BUFFER,
					  "all %u of this end's responder_resources are in use",
					  conn->ird);
	} else {
		conn->reads[(conn->first_read + conn->num_reads++) % conn->ird] =
			(struct softhca_iw_read) { seg->source, seg->sink, seg->read_size, seg->msn };
		responder->refuses_last_read = !softhca_iw_may_read(sqp, seg);
		responder->read_msn++;
		sqp->rq.msn++;
		softhca_count(sqp->qp.object.dev, SOFTHCA_RECEIVED_READS);
	}
}

/* It takes no receive. If the RTR message is a READ, it is answered like any other. */
static bool is_rtr(const struct softhca_iw_conn *conn, const struct softhca_ddp_segment *seg)
{
	if (seg->length || !seg->last)
		return false;
	if (seg->opcode == SOFTHCA_RDMAP_SEND)
		return conn->offer.rtr == SOFTHCA_RTR_SEND && seg->msn == 1;
	return seg->opcode == SOFTHCA_RDMAP_WRITE;
}

void softhca_iw_take_request(struct softhca_iw_conn *conn, const struct softhca_ddp_segment *seg,
			     const struct softhca_sgl *payload)
{
	struct softhca_iw_responder *responder = &conn->iw->responder;

	if (unlikely(responder->refuses_last_read))
		return;
	if (unlikely(conn->awaits_rtr) && is_rtr(conn, seg))
		responder->send_msn += seg->opcode == SOFTHCA_RDMAP_SEND;
	else if (seg->opcode == SOFTHCA_RDMAP_READ_REQUEST)
		queue_read(conn, seg);
	else
		softhca_iw_execute(&conn->iw->sqp, seg, payload);
}

/* Answer the oldest READ, as far as there is room. Its key is checked with each segment. */
enum softhca_iw_stop softhca_iw_respond(struct softhca_iw_conn *conn, struct softhca_pass *pass)
{
	u32 most = softhca_stream_max_ulpdu(&conn->stream) - SOFTHCA_DDP_TAGGED_HEADER;
	struct softhca_ddp_segment seg = { SOFTHCA_RDMAP_READ_RESPONSE };
	struct softhca_iw_read *read = &conn->reads[conn->first_read];

	do {
		struct softhca_ddp_segment request = {
			SOFTHCA_RDMAP_READ_REQUEST, .last = true, .msn = read->msn,
			.sink = read->sink, .source = read->source, .read_size = read->size,
		};
		struct softhca_sgl room = {};

		seg.sink = read->sink;
		seg.length = min(read->size, most);
		seg.last = seg.length == read->size;
		room.bytes = pass->budget > 0 ? softhca_iw_begin_segment(&conn->stream, &seg) : NULL;
		if (!room.bytes)
			return SOFTHCA_IW_NEEDS_ROOM;
		if (softhca_iw_read_source(&conn->iw->sqp, &request, &room, seg.length))
			return SOFTHCA_IW_IDLE;
		if (unlikely(conn->iw->responder.refuses_last_read) && conn->num_reads == 1) {
			softhca_iw_reject_segment(&conn->iw->sqp, &request, SOFTHCA_CAUSE_INVALID_STAG,
						  "rkey %#x did not allow it when it arrived",
						  read->source.stag);
			return SOFTHCA_IW_IDLE;
		}
		softhca_iw_end_segment(conn->iw, &conn->stream, pass, &seg);
		read->source.offset += seg.length;
		read->sink.offset += seg.length;
		read->size -= seg.length;
	} while (!seg.last);

	conn->first_read = (conn->first_read + 1) % conn->ird;
	conn->num_reads--;
	return SOFTHCA_IW_SENT_MESSAGE;
}
