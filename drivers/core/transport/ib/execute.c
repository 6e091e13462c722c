// SPDX-License-Identifier: GPL-2.0
/*
 * Carrying out the request that a connected responder expects next. Packets and the
 * direct path both come here, so their checks, errors and completions are the same.
 */
#include "mem/mkey.h"
#include "transport/ib/dct.h"
#include "transport/ib/execute.h"

/* The RNR timer codes for a page fault run from 1.28 ms to 246 ms, each about thrice the last. */
#define FIRST_PAGING_DELAY	14
#define PAGING_DELAY_STEP	3
#define PAGING_DELAY_STEPS	5

void softhca_count_nak(struct softhca_device *dev, u8 syndrome, bool sent)
{
	u8 code = syndrome & SOFTHCA_SYNDROME_VALUE;

	if ((syndrome & SOFTHCA_SYNDROME_KIND) == IB_RNR_NAK)
		softhca_count(dev, sent ? SOFTHCA_SENT_RNR_NAKS : SOFTHCA_RECEIVED_RNR_NAKS);
	else if (syndrome >= IB_NAK_PSN_ERROR && syndrome <= IB_NAK_REMOTE_OPERATIONAL_ERROR)
		softhca_count(dev, code + (sent ? SOFTHCA_SENT_SEQUENCE_NAKS :
						  SOFTHCA_RECEIVED_SEQUENCE_NAKS));
}

static const char *request_name(const struct softhca_packet *packet)
{
	if (packet->flags & (SOFTHCA_SEND | SOFTHCA_WRITE))
		return packet->flags & SOFTHCA_SEND ? "a SEND" : "a WRITE";
	if (packet->flags & (SOFTHCA_READ | SOFTHCA_READ_RESPONSE))
		return "a READ";
	return packet->flags & SOFTHCA_ATOMIC ? "an atomic" : "a request";
}

/* Of a DCT, only one connection fails. Return: @nak. */
static u8 fail_responder(struct softhca_qp_priv *sqp, enum ib_wc_status recv_status, u8 nak)
{
	if (to_ibt(sqp)->dct)
		softhca_dct_fail(sqp, recv_status, nak);
	else
		softhca_fail_responder(sqp, recv_status);
	return nak;
}

static bool logs_rejection(struct softhca_qp_priv *sqp, bool denied)
{
	if (to_ibt(sqp)->dct)
		return __ratelimit(&to_ibt(sqp)->dct->log_limit);
	return softhca_qp_is_reliable(&sqp->qp) ||
	       softhca_is_first(sqp, denied ? SOFTHCA_SENT_ACCESS_NAKS : SOFTHCA_SENT_INVALID_NAKS);
}

/*
 * The request is at fault. UC only loses the message. A reliable QP fails, which the receive
 * in hand reports, or else an asynchronous event. Return: @nak, for the caller to send.
 */
u8 softhca_reject_request(struct softhca_qp_priv *sqp, const struct softhca_packet *packet, u8 nak,
			  const char *format, ...)
{
	bool reliable = softhca_qp_is_reliable(&sqp->qp);
	bool denied = nak == IB_NAK_REMOTE_ACCESS_ERROR;

	if (logs_rejection(sqp, denied))
		softhca_with_vaf(format, vaf,
				 softhca_log_qp(&sqp->qp, "%s %s from qp %u: %pV",
						reliable ? "refused" : "dropped",
						request_name(packet), sqp->attrs.dest_qp_num,
						&vaf));
	if (!reliable)
		return nak;
	if (sqp->rq.has_wqe)
		return fail_responder(sqp, denied ? IB_WC_LOC_ACCESS_ERR : IB_WC_REM_INV_REQ_ERR,
				      nak);
	if (!to_ibt(sqp)->dct)
		softhca_object_event(&sqp->qp.object,
				     denied ? IB_EVENT_QP_ACCESS_ERR : IB_EVENT_QP_REQ_ERR);
	return fail_responder(sqp, IB_WC_WR_FLUSH_ERR, nak);
}

/* The rkey of @range has been refused. */
u8 softhca_reject_key(struct softhca_qp_priv *sqp, const struct softhca_packet *packet,
		      const struct softhca_sgl *range)
{
	return softhca_reject_request(sqp, packet, IB_NAK_REMOTE_ACCESS_ERROR, "%s",
				      softhca_sgl_why(range));
}

static u8 reject_right(struct softhca_qp_priv *sqp, const struct softhca_packet *packet,
		       const char *right)
{
	return softhca_reject_invalid(sqp, packet,
				      "this QP's qp_access_flags %#x lack IBV_ACCESS_%s",
				      sqp->attrs.qp_access_flags, right);
}

/* The receive in hand is at fault, and its completion tells of it. */
static u8 fail_receive(struct softhca_qp_priv *sqp, enum ib_wc_status status)
{
	return fail_responder(sqp, status, status == IB_WC_LOC_LEN_ERR ?
			      IB_NAK_INVALID_REQUEST : IB_NAK_REMOTE_OPERATIONAL_ERROR);
}

static u8 fail_short_receive(struct softhca_qp_priv *sqp, const struct softhca_packet *packet)
{
	softhca_recv_error(sqp, IB_WC_LOC_LEN_ERR,
			   "it has room for %llu bytes, and the message from qp %u has %s%llu",
			   sqp->rq.wqe.length, sqp->attrs.dest_qp_num,
			   packet->flags & SOFTHCA_LAST ? "" : "over ",
			   (u64)to_ibt(sqp)->responder.offset + packet->length);
	return fail_receive(sqp, IB_WC_LOC_LEN_ERR);
}

static u8 not_ready(const struct softhca_rx_target *rx, const struct softhca_packet *packet)
{
	softhca_note_no_receive(rx, rx->sqp->attrs.dest_qp_num, packet->length);
	return IB_RNR_NAK | rx->sqp->attrs.min_rnr_timer;
}

/* A card asks for the request again too. The delay grows, since software may be much slower. */
u8 softhca_paging_nak(struct softhca_qp_priv *sqp)
{
	struct softhca_responder *responder = &to_ibt(sqp)->responder;
	u8 code = FIRST_PAGING_DELAY + PAGING_DELAY_STEP * responder->paging_naks;

	responder->paging_naks += responder->paging_naks < PAGING_DELAY_STEPS;
	return IB_RNR_NAK | code;
}

/* A copy of @length bytes through the rkey of @range has failed. */
static u8 fail_range(struct softhca_qp_priv *sqp, const struct softhca_packet *packet,
		     const struct softhca_sgl *range, u32 length)
{
	return softhca_copy_faulted(sqp->rq.fault, range, length) ?
	       softhca_paging_nak(sqp) : softhca_reject_key(sqp, packet, range);
}

static void complete_message(const struct softhca_rx_target *rx,
			     const struct softhca_packet *packet)
{
	const struct softhca_qp_priv *sqp = rx->sqp;
	struct softhca_wc wc = {
		.ib.opcode = packet->flags & SOFTHCA_SEND ? IB_WC_RECV : IB_WC_RECV_RDMA_WITH_IMM,
		.ib.byte_len = to_ibt(sqp)->responder.offset,
		.ib.ex.imm_data = packet->imm_data,
		.ib.src_qp = sqp->attrs.dest_qp_num,
		.ib.slid = to_ibt(sqp)->route.av.dlid,
		.ib.sl = to_ibt(sqp)->route.av.sl,
		.ib.pkey_index = sqp->attrs.pkey_index,
		.solicited = packet->solicited,
		.wire_opcode = packet->opcode,
	};

	if (packet->flags & SOFTHCA_HAS_IMM)
		wc.ib.wc_flags = IB_WC_WITH_IMM;
	else if (packet->flags & SOFTHCA_HAS_IETH)
		wc.ib.wc_flags = IB_WC_WITH_INVALIDATE;
	else
		wc.ib.ex.imm_data = 0;
	softhca_complete_recv(rx, &wc);
}

static int execute_send(const struct softhca_rx_target *rx, const struct softhca_packet *packet,
		       const struct softhca_sgl *payload)
{
	struct softhca_qp_priv *sqp = rx->sqp;
	struct softhca_responder *responder = &to_ibt(sqp)->responder;
	const struct softhca_wqe *recv = &sqp->rq.wqe;
	struct softhca_sgl sink;

	if (!softhca_fetch_recv(rx))
		return not_ready(rx, packet);
	if (recv->status != IB_WC_SUCCESS)
		return fail_receive(sqp, recv->status);
	if ((u64)responder->offset + packet->length >
	    min_t(u64, recv->length, sqp->qp.object.model->port.max_msg_size))
		return fail_short_receive(sqp, packet);

	sink = softhca_wqe_sgl(&sqp->qp, softhca_recv_pd(rx), recv, responder->offset,
			       IB_ACCESS_LOCAL_WRITE);
	switch (softhca_copy(&sink, payload, packet->length)) {
	case SOFTHCA_BAD_SOURCE:
		return -EFAULT;
	case SOFTHCA_BAD_DESTINATION:
		if (softhca_recv_faulted(sqp, &sink, packet->length))
			return softhca_paging_nak(sqp);
		return fail_receive(sqp, softhca_recv_key_error(sqp, &sink));
	case SOFTHCA_COPIED:
		break;
	}
	if (packet->flags & SOFTHCA_HAS_IETH &&
	    !softhca_mkey_invalidate(&sqp->qp, rx->pd, packet->invalidate_rkey))
		return softhca_reject_request(sqp, packet, IB_NAK_REMOTE_ACCESS_ERROR,
					      SOFTHCA_CANNOT_INVALIDATE, packet->invalidate_rkey);
	responder->offset += packet->length;
	if (packet->flags & SOFTHCA_LAST)
		complete_message(rx, packet);
	return SOFTHCA_SYNDROME_ACK;
}

static int execute_write(const struct softhca_rx_target *rx, const struct softhca_packet *packet,
			const struct softhca_sgl *payload)
{
	struct softhca_qp_priv *sqp = rx->sqp;
	struct softhca_responder *responder = &to_ibt(sqp)->responder;
	struct softhca_sgl sink;
	u32 left;

	if (packet->flags & SOFTHCA_FIRST)
		responder->target = (struct ib_sge) { packet->address, packet->dma_length,
						      packet->rkey };
	left = responder->target.length - responder->offset;
	if (packet->flags & SOFTHCA_LAST ? packet->length != left : packet->length >= left)
		return softhca_reject_invalid(sqp, packet, "its packets do not add up to %u bytes",
					      responder->target.length);
	if (!(sqp->attrs.qp_access_flags & IB_ACCESS_REMOTE_WRITE))
		return reject_right(sqp, packet, "REMOTE_WRITE");

	/* The key is checked for the whole message with each piece, and never for an empty one. */
	sink = softhca_remote_sgl(rx, &responder->target, responder->offset,
				  IB_ACCESS_REMOTE_WRITE);
	if (packet->flags & SOFTHCA_HAS_IMM) {
		struct softhca_rx_target notice = *rx;

		notice.stores_nothing = true;
		/* On a wire, an earlier packet would meet the key before any took a receive. */
		if (packet->length > softhca_mtu(sqp) && !softhca_sgl_valid(&sink))
			return softhca_reject_key(sqp, packet, &sink);
		if (!softhca_fetch_recv(&notice))
			return not_ready(rx, packet);
		if (sqp->rq.wqe.status != IB_WC_SUCCESS)
			return fail_receive(sqp, sqp->rq.wqe.status);
	}
	switch (softhca_copy(&sink, payload, packet->length - packet->written_early)) {
	case SOFTHCA_BAD_SOURCE:
		return -EFAULT;
	case SOFTHCA_BAD_DESTINATION:
		return fail_range(sqp, packet, &sink, packet->length);
	case SOFTHCA_COPIED:
		break;
	}
	responder->offset += packet->length;
	if (packet->flags & SOFTHCA_HAS_IMM)
		complete_message(rx, packet);
	return SOFTHCA_SYNDROME_ACK;
}

static struct softhca_resource *take_resource(struct softhca_qp_priv *sqp,
					      const struct softhca_packet *packet)
{
	struct softhca_responder *responder = &to_ibt(sqp)->responder;
	struct softhca_resource *resource = softhca_resource(sqp, responder->resources_taken++);

	resource->psn = packet->psn;
	resource->flags = packet->flags & (SOFTHCA_READ | SOFTHCA_ATOMIC);
	resource->srqn = packet->srqn;
	return resource;
}

static u8 execute_atomic(const struct softhca_rx_target *rx, struct softhca_packet *packet)
{
	bool is_swap = softhca_packet_operation(packet) == IB_OPCODE_COMPARE_SWAP;
	struct ib_sge word = { packet->address, sizeof(u64), packet->rkey };
	struct softhca_sgl target = softhca_remote_sgl(rx, &word, 0, IB_ACCESS_REMOTE_ATOMIC);
	struct softhca_qp_priv *sqp = rx->sqp;
	int err;

	if (sqp->qp.object.model->attrs.atomic_cap == IB_ATOMIC_NONE)
		return softhca_reject_invalid(sqp, packet, "this adapter has no atomics");
	if (!(sqp->attrs.qp_access_flags & IB_ACCESS_REMOTE_ATOMIC))
		return reject_right(sqp, packet, "REMOTE_ATOMIC");
	if (!IS_ALIGNED(packet->address, sizeof(u64)))
		return softhca_reject_invalid(sqp, packet, "its address %#llx is no multiple of 8",
					      packet->address);
	err = softhca_atomic(&target, is_swap, packet->compare, packet->swap_add,
			     &packet->orig_data);
	if (err == -EFAULT)
		return fail_range(sqp, packet, &target, sizeof(u64));
	if (err)
		return softhca_reject_request(sqp, packet, IB_NAK_REMOTE_ACCESS_ERROR,
					      "rkey %#x maps %#llx to memory that is not aligned",
					      packet->rkey, packet->address);

	softhca_count(sqp->qp.object.dev, SOFTHCA_RECEIVED_ATOMICS);
	take_resource(sqp, packet)->orig_data = packet->orig_data;
	to_ibt(sqp)->responder.resources_freed = to_ibt(sqp)->responder.resources_taken;
	return SOFTHCA_SYNDROME_ACK;
}

/* Whether @packet is the next segment of the last READ, which then holds the same resource. */
bool softhca_continues_read(const struct softhca_qp_priv *sqp,
			    const struct softhca_packet *packet)
{
	const struct softhca_responder *responder = &to_ibt(sqp)->responder;
	const struct softhca_resource *last = softhca_resource(sqp, responder->resources_taken - 1);
	u32 length = last->source.length;

	return packet->flags & last->flags & SOFTHCA_READ && length &&
	       IS_ALIGNED(length, SOFTHCA_READ_SEGMENT * softhca_mtu(sqp)) &&
	       packet->psn == ((last->psn + softhca_packets_for(sqp, length)) & SOFTHCA_PSN_MASK) &&
	       packet->rkey == last->source.lkey && packet->srqn == last->srqn &&
	       packet->address == last->source.addr + length &&
	       (u64)length + packet->dma_length <= sqp->qp.object.model->port.max_msg_size;
}

/* On the direct path the data goes to @sink now. With none, the responder replies later. */
static int execute_read(const struct softhca_rx_target *rx, const struct softhca_packet *packet,
		       const struct softhca_sgl *sink)
{
	struct ib_sge range = { packet->address, packet->read_left, packet->rkey };
	struct softhca_sgl source = softhca_remote_sgl(rx, &range, 0, IB_ACCESS_REMOTE_READ);
	struct softhca_qp_priv *sqp = rx->sqp;
	struct softhca_responder *responder = &to_ibt(sqp)->responder;

	if (!(sqp->attrs.qp_access_flags & IB_ACCESS_REMOTE_READ))
		return reject_right(sqp, packet, "REMOTE_READ");
	switch (sink ? softhca_copy(sink, &source, packet->dma_length) : SOFTHCA_COPIED) {
	case SOFTHCA_BAD_SOURCE:
		return fail_range(sqp, packet, &source, packet->dma_length);
	case SOFTHCA_BAD_DESTINATION:
		return -EFAULT;
	case SOFTHCA_COPIED:
		break;
	}

	if (softhca_continues_read(sqp, packet)) {
		softhca_resource(sqp, responder->resources_taken - 1)->source.length +=
			packet->dma_length;
	} else {
		range.length = packet->dma_length;
		take_resource(sqp, packet)->source = range;
	}
	if (sink)
		responder->resources_freed = responder->resources_taken;
	return SOFTHCA_SYNDROME_ACK;
}

static int execute_on_target(const struct softhca_rx_target *rx, struct softhca_packet *packet,
			    const struct softhca_sgl *data)
{
	struct softhca_qp_priv *sqp = rx->sqp;
	struct softhca_responder *responder = &to_ibt(sqp)->responder;
	u16 continues = packet->flags & SOFTHCA_FIRST ? 0 :
			packet->flags & (SOFTHCA_SEND | SOFTHCA_WRITE);

	if (continues != responder->operation ||
	    (packet->flags & SOFTHCA_HAS_RETH &&
	     packet->dma_length > sqp->qp.object.model->port.max_msg_size) ||
	    (rx->srq && sqp->rq.has_wqe && rx->srq->object.id != sqp->rq.srqn))
		return softhca_reject_invalid(sqp, packet,
					      "opcode %#x is out of its message, or that is too long",
					      packet->opcode);
	if (!continues)
		responder->offset = 0;

	if (packet->flags & SOFTHCA_SEND)
		return execute_send(rx, packet, data);
	if (packet->flags & SOFTHCA_WRITE)
		return execute_write(rx, packet, data);
	if (!sqp->attrs.max_dest_rd_atomic)
		return softhca_reject_invalid(sqp, packet, "this QP's max_dest_rd_atomic is 0");
	if (packet->flags & SOFTHCA_ATOMIC)
		return execute_atomic(rx, packet);
	return execute_read(rx, packet, data);
}

static void advance_psn(struct softhca_qp_priv *sqp, const struct softhca_packet *packet)
{
	struct softhca_responder *responder = &to_ibt(sqp)->responder;
	u32 length = packet->flags & SOFTHCA_READ ? packet->dma_length : packet->length;

	responder->expected_psn = (packet->psn + softhca_packets_for(sqp, length)) &
				  SOFTHCA_PSN_MASK;
	responder->seq_err.open = false;
	responder->paging_naks = 0;
	responder->operation = packet->flags & (SOFTHCA_SEND | SOFTHCA_WRITE);
	if (packet->flags & SOFTHCA_LAST) {
		responder->operation = 0;
		sqp->rq.msn++;
		if (packet->flags & (SOFTHCA_WRITE | SOFTHCA_READ))
			softhca_count(sqp->qp.object.dev, packet->flags & SOFTHCA_WRITE ?
				      SOFTHCA_RECEIVED_WRITES : SOFTHCA_RECEIVED_READS);
	}
}

/*
 * @data is the payload or, for a READ on the direct path, where the answer goes.
 * Return: the AETH syndrome, or -EFAULT if a key of @data was refused and nothing was done.
 */
int softhca_execute(struct softhca_qp_priv *sqp, struct softhca_packet *packet,
		   const struct softhca_sgl *data)
{
	struct softhca_responder *responder = &to_ibt(sqp)->responder;
	struct softhca_rx_target rx;
	int syndrome;

	lockdep_assert_held(&sqp->rq.lock);

	if (sqp->qp.state == IB_QPS_RTR && !responder->established)
		softhca_object_event(&sqp->qp.object, IB_EVENT_COMM_EST);
	responder->established = true;

	if (softhca_rx_target_get(&rx, sqp, packet->srqn)) {
		syndrome = execute_on_target(&rx, packet, data);
		softhca_rx_target_put(&rx);
	} else {
		syndrome = softhca_reject_invalid(sqp, packet, "the XRC domain has no SRQ %u",
						  packet->srqn);
	}

	if (syndrome == SOFTHCA_SYNDROME_ACK) {
		advance_psn(sqp, packet);
	} else if (syndrome >= 0 && !softhca_qp_is_reliable(&sqp->qp)) {
		softhca_count(sqp->qp.object.dev, SOFTHCA_DROPPED_UNDELIVERABLE);
		responder->operation = 0;
	}
	return syndrome;
}
