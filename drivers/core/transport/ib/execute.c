// SPDX-License-Identifier: GPL-2.0
/*
 * Carrying out the request that a connected responder expects next. Packets and the
 * direct path both come here, so their checks, errors and completions are the same.
 */
#include "mem/mkey.h"
#include "transport/ib/execute.h"

void softhca_count_nak(struct softhca_device *dev, u8 syndrome, bool sent)
{
	u8 code = syndrome & SOFTHCA_SYNDROME_VALUE;

	if ((syndrome & SOFTHCA_SYNDROME_KIND) == IB_RNR_NAK)
		softhca_count(dev, sent ? SOFTHCA_SENT_RNR_NAKS : SOFTHCA_RECEIVED_RNR_NAKS);
	else if (syndrome >= IB_NAK_PSN_ERROR && syndrome <= IB_NAK_REMOTE_OPERATIONAL_ERROR)
		softhca_count(dev, code + (sent ? SOFTHCA_SENT_SEQUENCE_NAKS :
						  SOFTHCA_RECEIVED_SEQUENCE_NAKS));
}

/*
 * The request is at fault. UC only loses the message. A reliable QP fails, which the receive
 * in hand reports, or else an asynchronous event. Return: @nak, for the caller to send.
 */
u8 softhca_reject_request(struct softhca_qp_priv *sqp, u8 nak, const char *reason)
{
	bool denied = nak == IB_NAK_REMOTE_ACCESS_ERROR;

	softhca_trace_error(&sqp->qp, reason);
	if (!softhca_qp_is_reliable(&sqp->qp))
		return nak;
	if (sqp->rq.has_wqe) {
		softhca_fail_responder(sqp, denied ? IB_WC_LOC_ACCESS_ERR : IB_WC_REM_INV_REQ_ERR);
		return nak;
	}
	softhca_object_event(&sqp->qp.object,
			     denied ? IB_EVENT_QP_ACCESS_ERR : IB_EVENT_QP_REQ_ERR);
	softhca_fail_responder(sqp, IB_WC_WR_FLUSH_ERR);
	return nak;
}

static u8 reject_access(struct softhca_qp_priv *sqp, const char *reason)
{
	return softhca_reject_request(sqp, IB_NAK_REMOTE_ACCESS_ERROR, reason);
}

static u8 reject_invalid(struct softhca_qp_priv *sqp, const char *reason)
{
	return softhca_reject_request(sqp, IB_NAK_INVALID_REQUEST, reason);
}

/* The receive in hand is at fault, and its completion tells of it. */
static u8 fail_receive(struct softhca_qp_priv *sqp, enum ib_wc_status status)
{
	softhca_fail_responder(sqp, status);
	return status == IB_WC_LOC_LEN_ERR ? IB_NAK_INVALID_REQUEST :
					     IB_NAK_REMOTE_OPERATIONAL_ERROR;
}

static u8 rnr_syndrome(const struct softhca_qp_priv *sqp)
{
	return IB_RNR_NAK | sqp->attrs.min_rnr_timer;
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
		return rnr_syndrome(sqp);
	if (recv->status != IB_WC_SUCCESS)
		return fail_receive(sqp, recv->status);
	if ((u64)responder->offset + packet->length >
	    min_t(u64, recv->length, sqp->qp.object.model->port.max_msg_size))
		return fail_receive(sqp, softhca_wc_error(&sqp->qp, IB_WC_LOC_LEN_ERR,
							  "the receive is too short"));

	sink = softhca_wqe_sgl(&sqp->qp, softhca_recv_pd(rx), recv, responder->offset,
			       IB_ACCESS_LOCAL_WRITE);
	switch (softhca_copy(&sink, payload, packet->length)) {
	case SOFTHCA_BAD_SOURCE:
		return -EFAULT;
	case SOFTHCA_BAD_DESTINATION:
		return fail_receive(sqp, IB_WC_LOC_PROT_ERR);
	case SOFTHCA_COPIED:
		break;
	}
	if (packet->flags & SOFTHCA_HAS_IETH &&
	    !softhca_mkey_invalidate(&sqp->qp, rx->pd, packet->invalidate_rkey))
		return reject_access(sqp, "this QP cannot invalidate that key");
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
		return reject_invalid(sqp, "the packets do not add up to the WRITE's length");
	if (!(sqp->attrs.qp_access_flags & IB_ACCESS_REMOTE_WRITE))
		return reject_invalid(sqp, "this QP does not allow remote writes");

	/* The key is checked for the whole message with each piece, and never for an empty one. */
	sink = softhca_remote_sgl(rx, &responder->target, responder->offset,
				  IB_ACCESS_REMOTE_WRITE);
	if (packet->flags & SOFTHCA_HAS_IMM) {
		/* On a wire, an earlier packet would meet the key before any took a receive. */
		if (packet->length > softhca_mtu(sqp) && !softhca_sgl_valid(&sink))
			return reject_access(sqp, "the WRITE's key was refused");
		if (!softhca_fetch_recv(rx))
			return rnr_syndrome(sqp);
		if (sqp->rq.wqe.status != IB_WC_SUCCESS)
			return fail_receive(sqp, sqp->rq.wqe.status);
	}
	switch (softhca_copy(&sink, payload, packet->length)) {
	case SOFTHCA_BAD_SOURCE:
		return -EFAULT;
	case SOFTHCA_BAD_DESTINATION:
		return reject_access(sqp, "the WRITE's key was refused");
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
	bool is_swap = (packet->opcode & ~SOFTHCA_SERVICE_MASK) == IB_OPCODE_COMPARE_SWAP;
	struct ib_sge word = { packet->address, sizeof(u64), packet->rkey };
	struct softhca_sgl target = softhca_remote_sgl(rx, &word, 0, IB_ACCESS_REMOTE_ATOMIC);
	struct softhca_qp_priv *sqp = rx->sqp;

	if (sqp->qp.object.model->attrs.atomic_cap == IB_ATOMIC_NONE ||
	    !(sqp->attrs.qp_access_flags & IB_ACCESS_REMOTE_ATOMIC))
		return reject_invalid(sqp, "this QP does not allow atomics");
	if (!IS_ALIGNED(packet->address, sizeof(u64)))
		return reject_invalid(sqp, "the atomic's address is unaligned");
	if (!softhca_atomic(&target, is_swap, packet->compare, packet->swap_add,
			    &packet->orig_data))
		return reject_access(sqp, "the atomic's key was refused");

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
		return reject_invalid(sqp, "this QP does not allow remote reads");
	switch (sink ? softhca_copy(sink, &source, packet->dma_length) : SOFTHCA_COPIED) {
	case SOFTHCA_BAD_SOURCE:
		return reject_access(sqp, "the READ's key was refused");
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
		return reject_invalid(sqp, "the packet is out of its message, or too long");
	if (!continues)
		responder->offset = 0;

	if (packet->flags & SOFTHCA_SEND)
		return execute_send(rx, packet, data);
	if (packet->flags & SOFTHCA_WRITE)
		return execute_write(rx, packet, data);
	if (!sqp->attrs.max_dest_rd_atomic)
		return reject_invalid(sqp, "max_dest_rd_atomic is 0");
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
		syndrome = reject_invalid(sqp, "the XRC domain has no such SRQ");
	}

	if (syndrome == SOFTHCA_SYNDROME_ACK) {
		advance_psn(sqp, packet);
	} else if (syndrome >= 0 && !softhca_qp_is_reliable(&sqp->qp)) {
		softhca_count(sqp->qp.object.dev, SOFTHCA_DROPPED_UNDELIVERABLE);
		responder->operation = 0;
	}
	return syndrome;
}
