// SPDX-License-Identifier: GPL-2.0
/* Unreliable datagrams, for UD QPs and the two management QPs. */
#include <rdma/ib_cache.h>
#include <rdma/ib_mad.h>

#include "queue/qp.h"

/* A request's Q_Key with this bit stands for the QP's own. */
#define CONTROLLED_QKEY	BIT(31)

static u32 port_mtu(const struct softhca_device *dev)
{
	return ib_mtu_enum_to_int(READ_ONCE(dev->port.mtu));
}

static enum ib_wc_status send(struct softhca_engine *engine, struct softhca_pass *pass,
			      const struct softhca_send *wr)
{
	struct softhca_data payload = softhca_wr_data(engine, wr, 0);
	struct softhca_device *dev = engine->qp.object.dev;
	struct softhca_packet packet = {
		.solicited = wr->flags & IB_SEND_SOLICITED,
		.pkey = softhca_pkey(engine),
		.dest_qpn = wr->ud.qpn & IB_QPN_MASK,
		.psn = engine->requester.next_psn,
		.length = wr->wqe.length,
		.qkey = wr->ud.qkey & CONTROLLED_QKEY ? engine->attrs.qkey : wr->ud.qkey,
		.src_qpn = engine->qp.object.id,
		.imm_data = wr->imm_data,
	};

	if (wr->wqe.length > port_mtu(dev))
		return softhca_because(&engine->qp, IB_WC_LOC_LEN_ERR,
				       "the datagram exceeds the port's MTU");
	if (engine->qp.type == IB_QPT_GSI) {
		if (wr->ud.pkey_index >= dev->port.num_pkeys)
			return softhca_because(&engine->qp, IB_WC_LOC_QP_OP_ERR, "no such P_Key");
		packet.pkey = READ_ONCE(dev->port.pkeys[wr->ud.pkey_index]);
	}
	softhca_packet_set_opcode(&packet, wr->opcode == IB_WR_SEND ? IB_OPCODE_UD_SEND_ONLY :
					   IB_OPCODE_UD_SEND_ONLY_WITH_IMMEDIATE);
	if (memcmp(&engine->route.av, &wr->ud.av, sizeof(wr->ud.av)))
		softhca_route_set(&engine->route, &wr->ud.av);

	switch (softhca_emit(engine, pass, &packet, &payload)) {
	case SOFTHCA_EMIT_BAD_ADDRESS:
		/* The connection manager's QP must survive an address that has just gone. */
		if (softhca_qp_is_management(&engine->qp))
			return IB_WC_SUCCESS;
		return softhca_because(&engine->qp, IB_WC_LOC_QP_OP_ERR,
				       "the address lacks a GRH or names no source GID");
	case SOFTHCA_EMIT_BAD_DATA:
		return IB_WC_LOC_PROT_ERR;
	default:
		return IB_WC_SUCCESS;
	}
}

void softhca_send_datagram(struct softhca_engine *engine, struct softhca_pass *pass,
			   struct softhca_send *wr)
{
	wr->wqe.status = send(engine, pass, wr);
}

/* QP1 serves every partition of its port. Return: the P_Key's index, or -1. */
static int find_pkey(const struct softhca_engine *engine, u16 pkey)
{
	const struct softhca_port *port = &engine->qp.object.dev->port;
	int i;

	if (engine->qp.type != IB_QPT_GSI)
		return engine->attrs.pkey_index;
	for (i = 0; i < port->num_pkeys; i++)
		if (softhca_pkeys_match(pkey, READ_ONCE(port->pkeys[i])))
			return i;
	return -1;
}

/* The buffer starts with room for the network header, whether or not there was one. */
static enum ib_wc_status store(const struct softhca_scope *scope, u32 length,
			       const struct softhca_data *payload, struct softhca_origin *origin)
{
	const struct softhca_wqe *recv = &scope->engine->responder.recv;
	struct softhca_data header = { .bytes = &origin->header };
	struct softhca_data sink;

	if (recv->status != IB_WC_SUCCESS)
		return recv->status;
	if (recv->length < sizeof(origin->header) + length)
		return softhca_because(&scope->engine->qp, IB_WC_LOC_LEN_ERR,
				       "the receive is too short for the datagram and its GRH");
	sink = softhca_wqe_data(&scope->engine->qp, softhca_recv_pd(scope), recv, 0,
				IB_ACCESS_LOCAL_WRITE);
	if (origin->wc_flags & IB_WC_GRH &&
	    softhca_copy(&sink, &header, sizeof(origin->header)) != SOFTHCA_COPIED)
		return IB_WC_LOC_PROT_ERR;
	sink.offset = sizeof(origin->header);
	return softhca_copy(&sink, payload, length) == SOFTHCA_COPIED ?
	       IB_WC_SUCCESS : IB_WC_LOC_PROT_ERR;
}

static void complete_datagram(const struct softhca_scope *scope,
			      const struct softhca_packet *packet,
			      const struct softhca_origin *origin, u16 pkey_index)
{
	struct softhca_wc wc = {
		.ib.opcode = IB_WC_RECV,
		.ib.byte_len = sizeof(origin->header) + packet->length,
		.ib.ex.imm_data = packet->imm_data,
		.ib.src_qp = packet->src_qpn,
		.ib.slid = origin->slid,
		.ib.wc_flags = origin->wc_flags,
		.ib.pkey_index = pkey_index,
		.ib.sl = origin->sl,
		.ib.dlid_path_bits = origin->path_bits,
		.ib.vlan_id = origin->vlan_id,
		.ib.network_hdr_type = origin->network_type,
		.solicited = packet->solicited,
		.wire_opcode = packet->opcode,
	};

	if (packet->traits & SOFTHCA_HAS_IMM)
		wc.ib.wc_flags |= IB_WC_WITH_IMM;
	softhca_complete_recv(scope, &wc);
}

/* Other devices have QPs of the same number, so the source address must be ours too. */
static bool is_own_multicast(const struct softhca_qp *qp, const struct softhca_packet *packet,
			     const struct softhca_origin *origin)
{
	const struct ib_gid_attr *source;

	if (packet->dest_qpn != IB_MULTICAST_QPN || packet->src_qpn != qp->object.id)
		return false;
	source = rdma_find_gid_by_port(&qp->object.dev->ibdev, &origin->sgid,
				       ib_network_to_gid_type(origin->network_type), SOFTHCA_PORT,
				       NULL);
	if (IS_ERR(source))
		return false;
	rdma_put_gid_attr(source);
	return true;
}

void softhca_receive_datagram(struct softhca_engine *engine, const struct softhca_packet *packet,
			      const struct softhca_data *payload, struct softhca_origin *origin)
{
	const struct softhca_qp *qp = &engine->qp;
	struct softhca_device *dev = qp->object.dev;
	int pkey_index = find_pkey(engine, packet->pkey);
	struct softhca_scope scope;
	enum ib_wc_status status;

	if (engine->ignores_own_multicast && is_own_multicast(qp, packet, origin))
		return;
	if (pkey_index < 0) {
		softhca_count(dev, SOFTHCA_DROPPED_BAD_PKEY);
		return;
	}
	if (qp->type != IB_QPT_SMI &&
	    packet->qkey != (qp->type == IB_QPT_GSI ? IB_QP1_QKEY : engine->attrs.qkey)) {
		softhca_count(dev, SOFTHCA_DROPPED_BAD_QKEY);
		return;
	}
	softhca_scope_open(&scope, engine, 0);
	/* Anyone can send one, so a datagram that no receive need have room for fails nothing. */
	if (packet->length > port_mtu(dev) ||
	    (softhca_qp_is_management(qp) && packet->length != IB_MGMT_MAD_SIZE) ||
	    !softhca_fetch_recv(&scope)) {
		softhca_count(dev, SOFTHCA_DROPPED_UNDELIVERABLE);
		return;
	}

	status = store(&scope, packet->length, payload, origin);
	if (status == IB_WC_SUCCESS)
		complete_datagram(&scope, packet, origin, pkey_index);
	else
		softhca_fail_responder(engine, status);
}
