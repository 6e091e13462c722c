// SPDX-License-Identifier: GPL-2.0
/*
 * Carrying out the request that a connected responder expects next. Packets and the
 * direct link both come here, so their checks, errors and completions are the same.
 */
#include "queue/qp.h"

void softhca_count_refusal(struct softhca_device *dev, u8 syndrome, bool sent)
{
	u8 code = syndrome & SOFTHCA_SYNDROME_VALUE;

	if ((syndrome & SOFTHCA_SYNDROME_KIND) == IB_RNR_NAK)
		softhca_count(dev, sent ? SOFTHCA_SENT_RNR_NAKS : SOFTHCA_RECEIVED_RNR_NAKS);
	else if (syndrome >= IB_NAK_PSN_ERROR && syndrome <= IB_NAK_REMOTE_OPERATIONAL_ERROR)
		softhca_count(dev, code + (sent ? SOFTHCA_SENT_SEQUENCE_NAKS :
						  SOFTHCA_RECEIVED_SEQUENCE_NAKS));
}

/*
 * The request is at fault. UC only loses the message. A reliable connection ends, which the
 * receive in hand reports if there is one, and an asynchronous event otherwise.
 */
u8 softhca_refuse(struct softhca_engine *engine, u8 nak, const char *reason)
{
	bool denied = nak == IB_NAK_REMOTE_ACCESS_ERROR;

	softhca_blame(&engine->qp, reason);
	if (!softhca_qp_is_reliable(&engine->qp))
		return nak;
	if (engine->responder.has_recv) {
		softhca_fail_responder(engine, denied ? IB_WC_LOC_ACCESS_ERR :
							IB_WC_REM_INV_REQ_ERR);
		return nak;
	}
	softhca_object_raise(&engine->qp.object,
			     denied ? IB_EVENT_QP_ACCESS_ERR : IB_EVENT_QP_REQ_ERR);
	softhca_fail_responder(engine, IB_WC_WR_FLUSH_ERR);
	return nak;
}

static u8 deny(struct softhca_engine *engine, const char *reason)
{
	return softhca_refuse(engine, IB_NAK_REMOTE_ACCESS_ERROR, reason);
}

static u8 reject(struct softhca_engine *engine, const char *reason)
{
	return softhca_refuse(engine, IB_NAK_INVALID_REQUEST, reason);
}

/* The receive in hand is at fault, and its completion tells of it. */
static u8 fail_receive(struct softhca_engine *engine, enum ib_wc_status status)
{
	softhca_fail_responder(engine, status);
	return status == IB_WC_LOC_LEN_ERR ? IB_NAK_INVALID_REQUEST :
					     IB_NAK_REMOTE_OPERATIONAL_ERROR;
}

static u8 not_ready(const struct softhca_engine *engine)
{
	return IB_RNR_NAK | engine->attrs.min_rnr_timer;
}

static void complete_message(const struct softhca_scope *scope,
			     const struct softhca_packet *packet)
{
	const struct softhca_engine *engine = scope->engine;
	struct softhca_wc wc = {
		.ib.opcode = packet->traits & SOFTHCA_SEND ? IB_WC_RECV : IB_WC_RECV_RDMA_WITH_IMM,
		.ib.byte_len = engine->responder.offset,
		.ib.ex.imm_data = packet->imm_data,
		.ib.src_qp = engine->attrs.dest_qpn,
		.ib.slid = engine->route.av.dlid,
		.ib.sl = engine->route.av.sl,
		.ib.pkey_index = engine->attrs.pkey_index,
		.solicited = packet->solicited,
		.wire_opcode = packet->opcode,
	};

	if (packet->traits & SOFTHCA_HAS_IMM)
		wc.ib.wc_flags = IB_WC_WITH_IMM;
	else if (packet->traits & SOFTHCA_HAS_IETH)
		wc.ib.wc_flags = IB_WC_WITH_INVALIDATE;
	else
		wc.ib.ex.imm_data = 0;
	softhca_complete_recv(scope, &wc);
}

static u8 execute_send(const struct softhca_scope *scope, const struct softhca_packet *packet,
		       const struct softhca_data *payload)
{
	struct softhca_engine *engine = scope->engine;
	struct softhca_responder *responder = &engine->responder;
	const struct softhca_wqe *recv = &responder->recv;
	struct softhca_data sink;

	if (!softhca_fetch_recv(scope))
		return not_ready(engine);
	if (recv->status != IB_WC_SUCCESS)
		return fail_receive(engine, recv->status);
	if ((u64)responder->offset + packet->length >
	    min_t(u64, recv->length, engine->qp.object.model->port.max_msg_size))
		return fail_receive(engine, softhca_because(&engine->qp, IB_WC_LOC_LEN_ERR,
							    "the receive is too short"));

	sink = softhca_wqe_data(&engine->qp, softhca_recv_pd(scope), recv, responder->offset,
				IB_ACCESS_LOCAL_WRITE);
	switch (softhca_copy(&sink, payload, packet->length)) {
	case SOFTHCA_BAD_SOURCE:
		return SOFTHCA_NOT_EXECUTED;
	case SOFTHCA_BAD_DESTINATION:
		return fail_receive(engine, IB_WC_LOC_PROT_ERR);
	case SOFTHCA_COPIED:
		break;
	}
	if (packet->traits & SOFTHCA_HAS_IETH &&
	    !softhca_key_invalidate(&engine->qp, scope->pd, packet->invalidate_rkey))
		return deny(engine, "this QP cannot invalidate that key");
	responder->offset += packet->length;
	if (packet->traits & SOFTHCA_LAST)
		complete_message(scope, packet);
	return SOFTHCA_SYNDROME_ACK;
}

static u8 execute_write(const struct softhca_scope *scope, const struct softhca_packet *packet,
			const struct softhca_data *payload)
{
	struct softhca_engine *engine = scope->engine;
	struct softhca_responder *responder = &engine->responder;
	struct softhca_data sink;
	u32 left;

	if (packet->traits & SOFTHCA_FIRST)
		responder->target = (struct ib_sge) { packet->address, packet->dma_length,
						      packet->rkey };
	left = responder->target.length - responder->offset;
	if (packet->traits & SOFTHCA_LAST ? packet->length != left : packet->length >= left)
		return reject(engine, "the packets do not add up to the WRITE's length");
	if (!(engine->attrs.access & IB_ACCESS_REMOTE_WRITE))
		return reject(engine, "this QP does not allow remote writes");

	/* The key is checked for the whole message with each piece, and never for an empty one. */
	sink = softhca_remote_data(scope, &responder->target, responder->offset,
				   IB_ACCESS_REMOTE_WRITE);
	if (packet->traits & SOFTHCA_HAS_IMM) {
		/* On a wire, an earlier packet would meet the key before any took a receive. */
		if (packet->length > softhca_mtu(engine) && !softhca_data_valid(&sink))
			return deny(engine, "the WRITE's key was refused");
		if (!softhca_fetch_recv(scope))
			return not_ready(engine);
		if (responder->recv.status != IB_WC_SUCCESS)
			return fail_receive(engine, responder->recv.status);
	}
	switch (softhca_copy(&sink, payload, packet->length)) {
	case SOFTHCA_BAD_SOURCE:
		return SOFTHCA_NOT_EXECUTED;
	case SOFTHCA_BAD_DESTINATION:
		return deny(engine, "the WRITE's key was refused");
	case SOFTHCA_COPIED:
		break;
	}
	responder->offset += packet->length;
	if (packet->traits & SOFTHCA_HAS_IMM)
		complete_message(scope, packet);
	return SOFTHCA_SYNDROME_ACK;
}

static struct softhca_resource *take_resource(struct softhca_engine *engine,
					      const struct softhca_packet *packet)
{
	struct softhca_responder *responder = &engine->responder;
	struct softhca_resource *resource =
		softhca_resource(responder, responder->resources_taken++);

	resource->psn = packet->psn;
	resource->traits = packet->traits & (SOFTHCA_READ | SOFTHCA_ATOMIC);
	resource->srqn = packet->srqn;
	return resource;
}

static u8 execute_atomic(const struct softhca_scope *scope, struct softhca_packet *packet)
{
	bool is_swap = (packet->opcode & ~SOFTHCA_SERVICE_MASK) == IB_OPCODE_COMPARE_SWAP;
	struct ib_sge word = { packet->address, sizeof(u64), packet->rkey };
	struct softhca_data target = softhca_remote_data(scope, &word, 0, IB_ACCESS_REMOTE_ATOMIC);
	struct softhca_engine *engine = scope->engine;

	if (engine->qp.object.model->attrs.atomic_cap == IB_ATOMIC_NONE ||
	    !(engine->attrs.access & IB_ACCESS_REMOTE_ATOMIC))
		return reject(engine, "this QP does not allow atomics");
	if (!IS_ALIGNED(packet->address, sizeof(u64)))
		return reject(engine, "the atomic's address is unaligned");
	if (!softhca_atomic(&target, is_swap, packet->compare, packet->swap_add, &packet->original))
		return deny(engine, "the atomic's key was refused");

	take_resource(engine, packet)->original = packet->original;
	engine->responder.resources_freed = engine->responder.resources_taken;
	return SOFTHCA_SYNDROME_ACK;
}

/* Whether @packet is the next segment of the last READ, which then holds the same resource. */
bool softhca_continues_read(const struct softhca_engine *engine,
			    const struct softhca_packet *packet)
{
	const struct softhca_responder *responder = &engine->responder;
	const struct softhca_resource *last =
		softhca_resource(responder, responder->resources_taken - 1);
	u32 length = last->source.length;

	return packet->traits & last->traits & SOFTHCA_READ && length &&
	       IS_ALIGNED(length, SOFTHCA_READ_SEGMENT * softhca_mtu(engine)) &&
	       packet->psn == ((last->psn + softhca_packets_for(engine, length)) & SOFTHCA_PSN_MASK) &&
	       packet->rkey == last->source.lkey && packet->srqn == last->srqn &&
	       packet->address == last->source.addr + length &&
	       (u64)length + packet->dma_length <= engine->qp.object.model->port.max_msg_size;
}

/* On the direct link the data goes to @sink now. With none, the responder replies later. */
static u8 execute_read(const struct softhca_scope *scope, const struct softhca_packet *packet,
		       const struct softhca_data *sink)
{
	struct ib_sge range = { packet->address, packet->read_left, packet->rkey };
	struct softhca_data source = softhca_remote_data(scope, &range, 0, IB_ACCESS_REMOTE_READ);
	struct softhca_engine *engine = scope->engine;
	struct softhca_responder *responder = &engine->responder;

	if (!(engine->attrs.access & IB_ACCESS_REMOTE_READ))
		return reject(engine, "this QP does not allow remote reads");
	switch (sink ? softhca_copy(sink, &source, packet->dma_length) : SOFTHCA_COPIED) {
	case SOFTHCA_BAD_SOURCE:
		return deny(engine, "the READ's key was refused");
	case SOFTHCA_BAD_DESTINATION:
		return SOFTHCA_NOT_EXECUTED;
	case SOFTHCA_COPIED:
		break;
	}

	if (softhca_continues_read(engine, packet)) {
		softhca_resource(responder, responder->resources_taken - 1)->source.length +=
			packet->dma_length;
	} else {
		range.length = packet->dma_length;
		take_resource(engine, packet)->source = range;
	}
	if (sink)
		responder->resources_freed = responder->resources_taken;
	return SOFTHCA_SYNDROME_ACK;
}

static u8 execute_in_scope(const struct softhca_scope *scope, struct softhca_packet *packet,
			   const struct softhca_data *data)
{
	struct softhca_engine *engine = scope->engine;
	struct softhca_responder *responder = &engine->responder;
	u16 continues = packet->traits & SOFTHCA_FIRST ? 0 :
			packet->traits & (SOFTHCA_SEND | SOFTHCA_WRITE);

	if (continues != responder->operation ||
	    (packet->traits & SOFTHCA_HAS_RETH &&
	     packet->dma_length > engine->qp.object.model->port.max_msg_size) ||
	    (scope->srq && responder->has_recv && scope->srq->object.id != responder->recv_srqn))
		return reject(engine, "the packet does not continue its message, or is too long");
	if (!continues)
		responder->offset = 0;

	if (packet->traits & SOFTHCA_SEND)
		return execute_send(scope, packet, data);
	if (packet->traits & SOFTHCA_WRITE)
		return execute_write(scope, packet, data);
	if (!engine->attrs.max_dest_rd_atomic)
		return reject(engine, "max_dest_rd_atomic is 0");
	if (packet->traits & SOFTHCA_ATOMIC)
		return execute_atomic(scope, packet);
	return execute_read(scope, packet, data);
}

static void advance(struct softhca_engine *engine, const struct softhca_packet *packet)
{
	struct softhca_responder *responder = &engine->responder;
	u32 length = packet->traits & SOFTHCA_READ ? packet->dma_length : packet->length;

	responder->expected_psn = (packet->psn + softhca_packets_for(engine, length)) &
				  SOFTHCA_PSN_MASK;
	responder->gap.open = false;
	responder->operation = packet->traits & (SOFTHCA_SEND | SOFTHCA_WRITE);
	if (packet->traits & SOFTHCA_LAST) {
		responder->operation = 0;
		responder->msn++;
		if (packet->traits & (SOFTHCA_WRITE | SOFTHCA_READ))
			softhca_count(engine->qp.object.dev, packet->traits & SOFTHCA_WRITE ?
				      SOFTHCA_RECEIVED_WRITES : SOFTHCA_RECEIVED_READS);
	}
}

/* @data is the payload or, for a READ on the direct link, where the answer goes. */
u8 softhca_execute(struct softhca_engine *engine, struct softhca_packet *packet,
		   const struct softhca_data *data)
{
	struct softhca_responder *responder = &engine->responder;
	struct softhca_scope scope;
	u8 syndrome;

	lockdep_assert_held(&responder->lock);

	if (engine->qp.state == IB_QPS_RTR && !responder->established)
		softhca_object_raise(&engine->qp.object, IB_EVENT_COMM_EST);
	responder->established = true;

	if (softhca_scope_open(&scope, engine, packet->srqn)) {
		syndrome = execute_in_scope(&scope, packet, data);
		softhca_scope_close(&scope);
	} else {
		syndrome = reject(engine, "the XRC domain has no such SRQ");
	}

	if (syndrome == SOFTHCA_SYNDROME_ACK) {
		advance(engine, packet);
	} else if (syndrome != SOFTHCA_NOT_EXECUTED && !softhca_qp_is_reliable(&engine->qp)) {
		softhca_count(engine->qp.object.dev, SOFTHCA_DROPPED_UNDELIVERABLE);
		responder->operation = 0;
	}
	return syndrome;
}
