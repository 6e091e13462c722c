// SPDX-License-Identifier: GPL-2.0
/*
 * The requester: starting requests, cutting them into segments, and taking READs' responses.
 * No ACK comes back, so a SEND or a WRITE has succeeded once its last segment has left the QP.
 */
#include "queue/late.h"
#include "transport/iwarp/direct.h"
#include "transport/iwarp/execute.h"
#include "transport/iwarp/requester.h"
#include "transport/iwarp/tx.h"

static bool must_wait(const struct softhca_qp_priv *sqp, const struct softhca_send *wr)
{
	u32 reads = to_iw(sqp)->requester.reads;

	if (softhca_late_holds_next(sqp))
		return true;
	if (wr->flags & IB_SEND_FENCE || wr->opcode == IB_WR_LOCAL_INV)
		return reads;
	return wr->opcode == IB_WR_RDMA_READ && reads && reads >= sqp->attrs.max_rd_atomic;
}

/* A response is a tagged message, which most adapters place as they would a peer's WRITE. */
static struct softhca_sgl data_of(const struct softhca_qp_priv *sqp, const struct softhca_iw_wqe *wqe)
{
	struct softhca_sgl data = softhca_wr_sgl(sqp, &wqe->base.wr, wqe->done);

	if (data.access && sqp->qp.object.model->limits.read_sink_is_remote)
		data.access |= IB_ACCESS_REMOTE_WRITE;
	return data;
}

/* The peer returns this name for the READ's buffers, and @wqe is then scattered as it says. */
static struct softhca_tagged sink_of(const struct softhca_iw_wqe *wqe)
{
	const struct softhca_wqe *list = &wqe->base.wr.wqe;

	return list->num_sge ? (struct softhca_tagged) { list->sge->addr + wqe->done, list->sge->lkey } :
			       (struct softhca_tagged) {};
}

static enum ib_wc_status start_wqe(struct softhca_qp_priv *sqp, struct softhca_iw_wqe *wqe)
{
	int max_sge_rd = sqp->qp.object.model->attrs.max_sge_rd;
	struct softhca_send *wr = &wqe->base.wr;
	struct softhca_sgl data = data_of(sqp, wqe);

	wqe->sent = softhca_execute_local(sqp, wr);
	if (wqe->sent)
		return wr->wqe.status;
	if (wr->opcode != IB_WR_RDMA_READ)
		return softhca_sgl_valid(&data) ? IB_WC_SUCCESS : softhca_send_key_error(sqp, wr, &data);
	if (!sqp->attrs.max_rd_atomic)
		return softhca_send_error(sqp, wr, IB_WC_LOC_QP_OP_ERR,
					  "its connection's initiator_depth, or the peer's responder_resources, is 0");
	if (wr->wqe.num_sge > max_sge_rd)
		return softhca_send_error(sqp, wr, IB_WC_LOC_QP_OP_ERR,
					  "it has %u entries, and max_sge_rd is %d",
					  wr->wqe.num_sge, max_sge_rd);
	return IB_WC_SUCCESS;
}

static enum softhca_rdmap_opcode opcode_of(const struct softhca_iw_wqe *wqe)
{
	bool solicited = wqe->base.wr.flags & IB_SEND_SOLICITED;

	switch (wqe->base.wr.opcode) {
	case IB_WR_RDMA_READ:
		return SOFTHCA_RDMAP_READ_REQUEST;
	case IB_WR_SEND:
		return solicited ? SOFTHCA_RDMAP_SEND_SE : SOFTHCA_RDMAP_SEND;
	case IB_WR_SEND_WITH_INV:
		return solicited ? SOFTHCA_RDMAP_SEND_SE_INVALIDATE : SOFTHCA_RDMAP_SEND_INVALIDATE;
	default:
		if (wqe->written)
			return solicited ? SOFTHCA_RDMAP_IMMEDIATE_SE : SOFTHCA_RDMAP_IMMEDIATE;
		return SOFTHCA_RDMAP_WRITE;
	}
}

/* The next segment of a request, and its payload or, for a READ, its buffers. */
struct piece {
	struct softhca_ddp_segment seg;
	struct softhca_sgl data;
	__be64 immediate;
};

/* The segment has at most @room bytes, with its header. */
static void cut_piece(const struct softhca_qp_priv *sqp, const struct softhca_iw_wqe *wqe, u32 room,
		      struct piece *piece)
{
	const struct softhca_iw_requester *requester = &to_iw(sqp)->requester;
	const struct softhca_send *wr = &wqe->base.wr;
	struct softhca_tagged remote = { wr->remote.address + wqe->done, wr->remote.rkey };
	struct softhca_ddp_segment *seg = &piece->seg;
	u32 left = wr->wqe.length - wqe->done;

	*seg = (struct softhca_ddp_segment) {
		.opcode = opcode_of(wqe),
		.last = true,
		.msn = requester->send_msn + 1,
	};
	piece->data = data_of(sqp, wqe);
	if (seg->opcode == SOFTHCA_RDMAP_READ_REQUEST) {
		seg->msn = requester->read_msn + 1;
		seg->sink = sink_of(wqe);
		seg->source = remote;
		seg->read_size = left;
	} else if (wqe->written) {
		piece->immediate = cpu_to_be64(be32_to_cpu(wr->imm_data));
		piece->data = (struct softhca_sgl) { .bytes = &piece->immediate };
		seg->length = sizeof(piece->immediate);
	} else {
		seg->length = min(left, room - softhca_ddp_header_size(seg->opcode));
		seg->last = seg->length == left;
		seg->sink = remote;
		seg->mo = wqe->done;
		seg->invalidate_stag = wr->opcode == IB_WR_SEND_WITH_INV ? wr->invalidate_rkey : 0;
	}
}

static void mark_sent(struct softhca_qp_priv *sqp, struct softhca_iw_wqe *wqe,
		      const struct softhca_ddp_segment *seg)
{
	struct softhca_iw_requester *requester = &to_iw(sqp)->requester;

	if (!wqe->written)
		wqe->done += seg->length;
	if (!seg->last)
		return;
	if (seg->opcode == SOFTHCA_RDMAP_READ_REQUEST) {
		requester->read_msn++;
		requester->reads++;
		wqe->awaits_response = true;
	} else if (seg->opcode != SOFTHCA_RDMAP_WRITE) {
		requester->send_msn++;
	}
	if (wqe->base.wr.opcode == IB_WR_RDMA_WRITE_WITH_IMM && !wqe->written)
		wqe->written = true;
	else
		wqe->sent = true;
}

static void finish_read(struct softhca_qp_priv *sqp, struct softhca_iw_wqe *wqe)
{
	struct softhca_send *wr = &wqe->base.wr;

	if (wr->invalidates_sink && wr->wqe.num_sge &&
	    !softhca_mkey_invalidate(&sqp->qp, sqp->qp.pd, wr->wqe.sge->lkey))
		wr->wqe.status = softhca_send_error(sqp, wr, IB_WC_MW_BIND_ERR,
						    SOFTHCA_CANNOT_INVALIDATE, wr->wqe.sge->lkey);
}

static void fail_key(const struct softhca_qp_priv *sqp, struct softhca_iw_wqe *wqe,
		     const struct softhca_sgl *data)
{
	struct softhca_send *wr = &wqe->base.wr;

	wr->wqe.status = softhca_send_error(sqp, wr, IB_WC_LOC_PROT_ERR, "%s%s", softhca_sgl_why(data),
					    data->access & IB_ACCESS_REMOTE_WRITE ?
					    "; on iWARP, a READ's own buffer needs REMOTE_WRITE" : "");
}

/* Return: false if the stream must take the request after all. */
static bool send_directly(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
			  struct softhca_iw_wqe *wqe, struct softhca_iw_qp *peer)
{
	struct piece piece;
	u32 bytes;
	int err;

	cut_piece(sqp, wqe, SOFTHCA_PASS_BYTES + softhca_ddp_header_size(opcode_of(wqe)), &piece);
	bytes = piece.seg.length ?: min_t(u32, piece.seg.read_size, SOFTHCA_PASS_BYTES);
	if (piece.seg.last)
		piece.seg.written_early = min_t(u32, wqe->base.written_early, bytes);
	err = softhca_iw_direct_request(sqp, peer, &piece.seg, &piece.data, bytes);
	if (err == -EAGAIN)
		return false;
	softhca_pass_charge(pass, bytes);
	if (err == -EFAULT) {
		fail_key(sqp, wqe, &piece.data);
	} else if (err || piece.seg.opcode != SOFTHCA_RDMAP_READ_REQUEST) {
		/* If the peer has refused it, this end hears of that from the Terminate. */
		mark_sent(sqp, wqe, &piece.seg);
	} else {
		wqe->done += bytes;
		wqe->sent = bytes == piece.seg.read_size;
		if (wqe->sent)
			finish_read(sqp, wqe);
	}
	return true;
}

static bool send_on_stream(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
			   struct softhca_iw_wqe *wqe, struct softhca_stream *stream)
{
	struct softhca_sgl room = {};
	struct piece piece;

	cut_piece(sqp, wqe, softhca_stream_max_ulpdu(stream), &piece);
	room.bytes = softhca_iw_begin_segment(stream, &piece.seg);
	if (!room.bytes)
		return false;
	if (softhca_copy(&room, &piece.data, piece.seg.length) != SOFTHCA_COPIED) {
		fail_key(sqp, wqe, &piece.data);
		return true;
	}
	softhca_iw_end_segment(to_iw(sqp), stream, pass, &piece.seg);
	if (!stream->dropped)
		mark_sent(sqp, wqe, &piece.seg);
	return true;
}

/* Requests complete in order, so those behind a READ wait for its response. */
static void complete_finished(struct softhca_qp_priv *sqp)
{
	struct softhca_send_wqe *oldest;

	while ((oldest = softhca_sq_oldest(sqp))) {
		if (oldest->wr.wqe.status != IB_WC_SUCCESS) {
			spin_lock(&sqp->rq.lock);
			if (softhca_iw_is_running(sqp))
				softhca_terminate_build(&to_iw(sqp)->responder.terminate,
							SOFTHCA_CAUSE_LOCAL_CATASTROPHE, NULL, 0);
			softhca_enter_error(sqp, oldest->wr.wqe.status);
			spin_unlock(&sqp->rq.lock);
			return;
		}
		if (!to_iw_wqe(oldest)->sent || to_iw_wqe(oldest)->awaits_response)
			return;
		softhca_complete_send(sqp, oldest);
	}
}

static bool may_speak(struct softhca_qp_priv *sqp, const struct softhca_iw_wqe *wqe)
{
	struct softhca_iw_requester *requester = &to_iw(sqp)->requester;

	if (likely(requester->may_send))
		return true;
	if (!requester->told_of_wait && !to_iw(sqp)->conn->offer.peer_to_peer)
		softhca_log_qp(&sqp->qp,
			       "%s #%u waits for the peer to send first, as MPA demands where the initiator has not asked for peer-to-peer set-up",
			       softhca_opcode_name(wqe->base.wr.opcode), wqe->base.number);
	requester->told_of_wait = true;
	return false;
}

/* Return: the request that has a segment to send now, or NULL. */
static struct softhca_iw_wqe *next_wqe(struct softhca_qp_priv *sqp, struct softhca_pass *pass)
{
	struct softhca_sq *sq = &sqp->sq;
	struct softhca_iw_wqe *wqe;

	for (;; sq->sending++) {
		complete_finished(sqp);
		if (!softhca_iw_is_running(sqp) || pass->budget <= 0 ||
		    (sq->sending == sq->fetched && !softhca_fetch_send(sqp)))
			return NULL;
		wqe = to_iw_wqe(softhca_sq_wqe(sqp, sq->sending));
		if (!wqe->base.started) {
			if (must_wait(sqp, &wqe->base.wr))
				return NULL;
			if (unlikely(wqe->base.late))
				softhca_late_start(sqp, pass, &wqe->base);
			if (wqe->base.wr.wqe.status == IB_WC_SUCCESS)
				wqe->base.wr.wqe.status = start_wqe(sqp, wqe);
			wqe->base.started = true;
			pass->progress = true;
			if (wqe->sent)
				softhca_pass_charge(pass, 0);
		}
		/* A failed request holds up the rest until it is the oldest, and can be reported. */
		if (wqe->base.wr.wqe.status != IB_WC_SUCCESS) {
			complete_finished(sqp);
			return NULL;
		}
		if (!wqe->sent)
			return may_speak(sqp, wqe) ? wqe : NULL;
	}
}

/* Run requests until one has gone on @stream. A QP's own pass has none, and stops before that. */
enum softhca_iw_stop softhca_iw_request(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
					struct softhca_stream *stream)
{
	struct softhca_iw_wqe *wqe;

	lockdep_assert_held(&sqp->sq.lock);

	while ((wqe = next_wqe(sqp, pass))) {
		struct softhca_iw_qp *peer = wqe->base.overlaps ? NULL : softhca_iw_direct_peer(sqp);
		bool is_read = wqe->base.wr.opcode == IB_WR_RDMA_READ;

		if (peer && softhca_iw_is_drained(sqp, peer, is_read)) {
			if (send_directly(sqp, pass, wqe, peer))
				continue;
		} else if (peer && !wqe->done) {
			/* A copy must not overtake the stream, which would never run dry otherwise. */
			return SOFTHCA_IW_IDLE;
		}
		if (!stream || !send_on_stream(sqp, pass, wqe, stream))
			return SOFTHCA_IW_NEEDS_ROOM;
		if (wqe->sent) {
			complete_finished(sqp);
			return SOFTHCA_IW_SENT_MESSAGE;
		}
	}
	return stream && pass->budget <= 0 ? SOFTHCA_IW_NEEDS_ROOM : SOFTHCA_IW_IDLE;
}

static void reject_response(struct softhca_qp_priv *sqp, const struct softhca_ddp_segment *seg,
			    enum softhca_cause cause, const char *why)
{
	spin_lock(&sqp->rq.lock);
	if (softhca_iw_is_running(sqp))
		softhca_iw_reject_segment(sqp, seg, cause, "%s", why);
	spin_unlock(&sqp->rq.lock);
}

/* Responses come in order, and all that was before their READ has completed. */
void softhca_iw_take_response(struct softhca_qp_priv *sqp, const struct softhca_ddp_segment *seg,
			      const struct softhca_sgl *payload)
{
	struct softhca_send_wqe *oldest = softhca_sq_oldest(sqp);
	struct softhca_iw_wqe *wqe = oldest ? to_iw_wqe(oldest) : NULL;
	struct softhca_tagged expected;
	struct softhca_sgl sink;
	u32 left;

	lockdep_assert_held(&sqp->sq.lock);

	if (!wqe || !wqe->awaits_response)
		return reject_response(sqp, seg, SOFTHCA_CAUSE_UNEXPECTED_OPCODE,
				       "no READ is outstanding");
	expected = sink_of(wqe);
	left = oldest->wr.wqe.length - wqe->done;
	if (seg->length && seg->sink.stag != expected.stag)
		return reject_response(sqp, seg, SOFTHCA_CAUSE_TAGGED_INVALID_STAG,
				       "it names another key than the READ has");
	if (seg->length > left || (seg->last && seg->length < left) ||
	    (seg->length && seg->sink.offset != expected.offset))
		return reject_response(sqp, seg, SOFTHCA_CAUSE_TAGGED_BOUNDS,
				       "it is not the next part of what the READ has asked for");

	sink = data_of(sqp, wqe);
	if (softhca_copy(&sink, payload, seg->length) != SOFTHCA_COPIED) {
		fail_key(sqp, wqe, &sink);
	} else if (seg->last) {
		wqe->awaits_response = false;
		to_iw(sqp)->requester.reads--;
		finish_read(sqp, wqe);
	}
	wqe->done += seg->length;
	complete_finished(sqp);
}
