// SPDX-License-Identifier: GPL-2.0
/*
 * Carrying out a peer's segments. The stream and the direct path both come here, so their checks,
 * errors and completions are the same. iWARP has no NAK: each fault terminates the connection.
 */
#include <linux/unaligned.h>

#include "transport/iwarp/execute.h"

static const char *message_name(enum softhca_rdmap_opcode opcode)
{
	switch (opcode) {
	case SOFTHCA_RDMAP_WRITE:
		return "a WRITE";
	case SOFTHCA_RDMAP_READ_REQUEST:
		return "a READ";
	case SOFTHCA_RDMAP_READ_RESPONSE:
		return "a READ's response";
	default:
		return softhca_rdmap_is_immediate(opcode) ? "an immediate" : "a SEND";
	}
}

static bool is_about_key(enum softhca_cause cause)
{
	return cause >> 8 == SOFTHCA_CAUSE_INVALID_STAG >> 8 ||
	       (cause >= SOFTHCA_CAUSE_TAGGED_INVALID_STAG && cause < SOFTHCA_CAUSE_TAGGED_VERSION);
}

/* The connection's job sends the Terminate. With no @seg, the caller has prepared that. */
static int terminate(struct softhca_qp_priv *sqp, const struct softhca_ddp_segment *seg,
		     enum softhca_cause cause, enum ib_wc_status recv_status)
{
	u8 header[SOFTHCA_DDP_MAX_HEADER];

	if (cause == SOFTHCA_CAUSE_LOCAL_CATASTROPHE) {
		softhca_terminate_build(&to_iw(sqp)->responder.terminate, cause, NULL, 0);
	} else if (seg) {
		softhca_ddp_build(seg, header);
		softhca_terminate_build(&to_iw(sqp)->responder.terminate, cause, header,
					softhca_ddp_header_size(seg->opcode) + seg->length);
	}
	softhca_object_event(&sqp->qp.object,
			     is_about_key(cause) ? IB_EVENT_QP_ACCESS_ERR : IB_EVENT_QP_FATAL);
	softhca_fail_responder(sqp, recv_status);
	return -EPROTO;
}

/* The peer is at fault. */
int softhca_iw_reject_segment(struct softhca_qp_priv *sqp, const struct softhca_ddp_segment *seg,
			      enum softhca_cause cause, const char *format, ...)
{
	softhca_with_vaf(format, vaf,
			 softhca_log_qp(&sqp->qp, "refused %s, which ends the connection: %pV",
					seg ? message_name(seg->opcode) : "a segment", &vaf));
	return terminate(sqp, seg, cause, IB_WC_WR_FLUSH_ERR);
}

/* DDP checks where a WRITE goes, and RDMAP all else. */
static int reject_key(struct softhca_qp_priv *sqp, const struct softhca_ddp_segment *seg,
		      const struct softhca_sgl *range)
{
	bool tagged = seg->opcode == SOFTHCA_RDMAP_WRITE;
	enum softhca_cause cause;

	switch (softhca_sgl_verdict(range)) {
	case SOFTHCA_MKEY_NO_RIGHT:
		cause = SOFTHCA_CAUSE_ACCESS_RIGHTS;
		break;
	case SOFTHCA_MKEY_OUT_OF_RANGE:
		cause = tagged ? SOFTHCA_CAUSE_TAGGED_BOUNDS : SOFTHCA_CAUSE_BOUNDS;
		break;
	case SOFTHCA_MKEY_OTHER_PD:
	case SOFTHCA_MKEY_OTHER_QP:
		cause = tagged ? SOFTHCA_CAUSE_TAGGED_FOREIGN_STAG : SOFTHCA_CAUSE_FOREIGN_STAG;
		break;
	default:
		cause = tagged ? SOFTHCA_CAUSE_TAGGED_INVALID_STAG : SOFTHCA_CAUSE_INVALID_STAG;
	}
	return softhca_iw_reject_segment(sqp, seg, cause, "%s", softhca_sgl_why(range));
}

static int execute_write(const struct softhca_rx_target *rx, const struct softhca_ddp_segment *seg,
			 const struct softhca_sgl *payload)
{
	struct ib_sge range = { seg->sink.offset, seg->length, seg->sink.stag };
	struct softhca_sgl sink = softhca_remote_sgl(rx, &range, 0, IB_ACCESS_REMOTE_WRITE);
	struct softhca_iw_responder *responder = &to_iw(rx->sqp)->responder;

	switch (softhca_copy(&sink, payload, seg->length - seg->written_early)) {
	case SOFTHCA_BAD_SOURCE:
		return -EFAULT;
	case SOFTHCA_BAD_DESTINATION:
		return reject_key(rx->sqp, seg, &sink);
	case SOFTHCA_COPIED:
		break;
	}
	responder->write_length = seg->length + (responder->in_write ? responder->write_length : 0);
	responder->in_write = !seg->last;
	if (seg->last) {
		rx->sqp->rq.msn++;
		softhca_count(rx->sqp->qp.object.dev, SOFTHCA_RECEIVED_WRITES);
	}
	return 0;
}

/* Have a sound receive in hand for the message that @seg belongs to. */
static int take_receive(const struct softhca_rx_target *rx, const struct softhca_ddp_segment *seg)
{
	struct softhca_qp_priv *sqp = rx->sqp;
	const struct softhca_iw_responder *responder = &to_iw(sqp)->responder;

	if (seg->msn != responder->send_msn + 1)
		return softhca_iw_reject_segment(sqp, seg, SOFTHCA_CAUSE_INVALID_MSN,
						 "its MSN is %u, and %u is next", seg->msn,
						 responder->send_msn + 1);
	if (seg->mo != responder->offset)
		return softhca_iw_reject_segment(sqp, seg, SOFTHCA_CAUSE_INVALID_MO,
						 "its offset is %u, and %u is next", seg->mo,
						 responder->offset);
	if (!softhca_fetch_recv(rx)) {
		const char *queue = rx->srq ? "SRQ" : "receive queue";

		softhca_misuse(sqp, SOFTHCA_RULE_NO_RECEIVE,
			       "receive #%u: a message of %u bytes found the %s empty",
			       sqp->rq.completed + 1, seg->length, queue);
		return softhca_iw_reject_segment(sqp, seg, SOFTHCA_CAUSE_NO_BUFFER,
						 "the %s is empty, and iWARP has no RNR retry", queue);
	}
	if (sqp->rq.wqe.status != IB_WC_SUCCESS)
		return terminate(sqp, seg, SOFTHCA_CAUSE_LOCAL_CATASTROPHE, sqp->rq.wqe.status);
	return 0;
}

static void complete_message(const struct softhca_rx_target *rx, struct softhca_wc *wc)
{
	struct softhca_iw_responder *responder = &to_iw(rx->sqp)->responder;

	responder->send_msn++;
	responder->offset = 0;
	rx->sqp->rq.msn++;
	softhca_complete_recv(rx, wc);
}

static int finish_send(const struct softhca_rx_target *rx, const struct softhca_ddp_segment *seg)
{
	struct softhca_wc wc = {
		.ib.opcode = IB_WC_RECV,
		.ib.byte_len = seg->mo + seg->length,
		.solicited = seg->opcode >= SOFTHCA_RDMAP_SEND_SE,
	};

	if (seg->opcode == SOFTHCA_RDMAP_SEND_INVALIDATE ||
	    seg->opcode == SOFTHCA_RDMAP_SEND_SE_INVALIDATE) {
		if (!softhca_mkey_invalidate(&rx->sqp->qp, rx->pd, seg->invalidate_stag))
			return softhca_iw_reject_segment(rx->sqp, seg,
							 SOFTHCA_CAUSE_CANNOT_INVALIDATE,
							 SOFTHCA_CANNOT_INVALIDATE,
							 seg->invalidate_stag);
		wc.ib.wc_flags = IB_WC_WITH_INVALIDATE;
		wc.ib.ex.invalidate_rkey = seg->invalidate_stag;
	}
	complete_message(rx, &wc);
	return 0;
}

static int execute_send(const struct softhca_rx_target *rx, const struct softhca_ddp_segment *seg,
			const struct softhca_sgl *payload)
{
	struct softhca_qp_priv *sqp = rx->sqp;
	const struct softhca_wqe *recv = &sqp->rq.wqe;
	u64 end = (u64)seg->mo + seg->length;
	struct softhca_sgl sink;
	int err = take_receive(rx, seg);

	if (err)
		return err;
	if (end > min_t(u64, recv->length, sqp->qp.object.model->port.max_msg_size)) {
		softhca_recv_error(sqp, IB_WC_LOC_LEN_ERR,
				   "it has room for %llu bytes, and the message has %s%llu",
				   recv->length, seg->last ? "" : "over ", end);
		return terminate(sqp, seg, SOFTHCA_CAUSE_TOO_LONG, IB_WC_LOC_LEN_ERR);
	}
	sink = softhca_wqe_sgl(&sqp->qp, softhca_recv_pd(rx), recv, seg->mo, IB_ACCESS_LOCAL_WRITE);
	switch (softhca_copy(&sink, payload, seg->length)) {
	case SOFTHCA_BAD_SOURCE:
		return -EFAULT;
	case SOFTHCA_BAD_DESTINATION:
		return terminate(sqp, seg, SOFTHCA_CAUSE_LOCAL_CATASTROPHE,
				 softhca_recv_key_error(sqp, &sink));
	case SOFTHCA_COPIED:
		break;
	}
	to_iw(sqp)->responder.offset = end;
	return seg->last ? finish_send(rx, seg) : 0;
}

/* Verbs has only the low half of the value, and reports it with the WRITE that came before. */
static int execute_immediate(struct softhca_rx_target *rx, const struct softhca_ddp_segment *seg,
			     const struct softhca_sgl *payload)
{
	struct softhca_qp_priv *sqp = rx->sqp;
	struct softhca_wc wc = {
		.ib.opcode = IB_WC_RECV_RDMA_WITH_IMM,
		.ib.byte_len = to_iw(sqp)->responder.write_length,
		.ib.wc_flags = IB_WC_WITH_IMM,
		.ib.ex.imm_data = cpu_to_be32(get_unaligned_be64(payload->bytes)),
		.solicited = seg->opcode == SOFTHCA_RDMAP_IMMEDIATE_SE,
	};
	int err;

	if (!(sqp->qp.object.model->limits.send_opcodes & BIT_ULL(IB_WR_RDMA_WRITE_WITH_IMM)))
		return softhca_iw_reject_segment(sqp, seg, SOFTHCA_CAUSE_UNEXPECTED_OPCODE,
						 "this adapter has no immediate data");
	rx->stores_nothing = true;
	err = take_receive(rx, seg);
	if (err)
		return err;
	to_iw(sqp)->responder.write_length = 0;
	complete_message(rx, &wc);
	return 0;
}

/* @seg is a WRITE, a SEND or an immediate. */
int softhca_iw_execute(struct softhca_qp_priv *sqp, const struct softhca_ddp_segment *seg,
		       const struct softhca_sgl *payload)
{
	struct softhca_rx_target rx;

	lockdep_assert_held(&sqp->rq.lock);

	softhca_rx_target_get(&rx, sqp, 0);
	if (seg->opcode == SOFTHCA_RDMAP_WRITE)
		return execute_write(&rx, seg, payload);
	if (softhca_rdmap_is_immediate(seg->opcode))
		return execute_immediate(&rx, seg, payload);
	return execute_send(&rx, seg, payload);
}

static struct softhca_sgl source_of(struct softhca_qp_priv *sqp,
				    const struct softhca_ddp_segment *request, struct ib_sge *range)
{
	struct softhca_rx_target rx = { sqp, sqp->qp.pd };

	*range = (struct ib_sge) { request->source.offset, request->read_size, request->source.stag };
	return softhca_remote_sgl(&rx, range, 0, IB_ACCESS_REMOTE_READ);
}

bool softhca_iw_may_read(struct softhca_qp_priv *sqp, const struct softhca_ddp_segment *request)
{
	struct ib_sge range;
	struct softhca_sgl source = source_of(sqp, request, &range);

	return !range.length || softhca_sgl_valid(&source);
}

/* Copy the first @length bytes of what @request asks for. The key must cover all of that. */
int softhca_iw_read_source(struct softhca_qp_priv *sqp, const struct softhca_ddp_segment *request,
			   const struct softhca_sgl *sink, u32 length)
{
	struct ib_sge range;
	struct softhca_sgl source = source_of(sqp, request, &range);

	lockdep_assert_held(&sqp->rq.lock);

	switch (softhca_copy(sink, &source, length)) {
	case SOFTHCA_BAD_SOURCE:
		return reject_key(sqp, request, &source);
	case SOFTHCA_BAD_DESTINATION:
		return -EFAULT;
	default:
		return 0;
	}
}
