// SPDX-License-Identifier: GPL-2.0
/* Unreliable datagrams, for UD QPs and the two management QPs. */
#include <rdma/ib_cache.h>
#include <rdma/ib_mad.h>

#include "transport/ib/tx.h"
#include "transport/ib/ud.h"

/* A request's Q_Key with this bit stands for the QP's own. */
#define CONTROLLED_QKEY	BIT(31)

static u32 port_mtu(const struct softhca_device *dev)
{
	return ib_mtu_enum_to_int(READ_ONCE(dev->port.mtu));
}

static enum ib_wc_status check_datagram(struct softhca_qp_priv *sqp, const struct softhca_send *wr)
{
	struct softhca_device *dev = sqp->qp.object.dev;

	if (wr->wqe.length > port_mtu(dev))
		return softhca_send_error(sqp, wr, IB_WC_LOC_LEN_ERR,
					  "it has %llu bytes, and a datagram at most the port's MTU, %u",
					  wr->wqe.length, port_mtu(dev));
	if (sqp->qp.type == IB_QPT_GSI && wr->ud.pkey_index >= dev->port.num_pkeys)
		return softhca_send_error(sqp, wr, IB_WC_LOC_QP_OP_ERR, "the port has no P_Key %u",
					  wr->ud.pkey_index);
	return IB_WC_SUCCESS;
}

/* Send @wr, or give it an error status. Return: false if it must wait for a page. */
bool softhca_send_datagram(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
			   struct softhca_send *wr)
{
	struct softhca_sgl payload = softhca_wr_sgl(sqp, wr, 0);
	struct softhca_device *dev = sqp->qp.object.dev;
	struct softhca_packet packet = {
		.solicited = wr->flags & IB_SEND_SOLICITED,
		.pkey = softhca_pkey(sqp),
		.dest_qpn = wr->ud.qpn & IB_QPN_MASK,
		.psn = to_ibt(sqp)->requester.next_psn,
		.length = wr->wqe.length,
		.qkey = wr->ud.qkey & CONTROLLED_QKEY ? sqp->attrs.qkey : wr->ud.qkey,
		.src_qpn = sqp->qp.object.id,
		.imm_data = wr->imm_data,
	};
	int err;

	wr->wqe.status = check_datagram(sqp, wr);
	if (wr->wqe.status != IB_WC_SUCCESS)
		return true;
	if (sqp->qp.type == IB_QPT_GSI)
		packet.pkey = READ_ONCE(dev->port.pkeys[wr->ud.pkey_index]);
	softhca_packet_set_opcode(&packet, wr->opcode == IB_WR_SEND ? IB_OPCODE_UD_SEND_ONLY :
					   IB_OPCODE_UD_SEND_ONLY_WITH_IMMEDIATE);
	if (memcmp(&to_ibt(sqp)->route.av, &wr->ud.av, sizeof(wr->ud.av)))
		softhca_route_set(&to_ibt(sqp)->route, &wr->ud.av);

	err = softhca_tx_packet(sqp, pass, &packet, &payload);
	if (err == -EFAULT && softhca_copy_faulted(&sqp->sq.fault, &payload, packet.length))
		return false;
	if (err == -EFAULT)
		wr->wqe.status = softhca_send_key_error(sqp, wr, &payload);
	/* The connection manager's QP must survive an address that has just gone. */
	if (err == -EINVAL && !softhca_qp_is_management(&sqp->qp))
		wr->wqe.status =
			softhca_send_error(sqp, wr, IB_WC_LOC_QP_OP_ERR,
					   "its address has is_global %d, and sgid_index %u; it needs a GRH, from a GID that the port has",
					   wr->ud.av.global, wr->ud.av.sgid_index);
	return true;
}

/* QP1 serves every partition of its port. Return: the P_Key's index, or -1. */
static int find_pkey(const struct softhca_qp_priv *sqp, u16 pkey)
{
	const struct softhca_port *port = &sqp->qp.object.dev->port;

	if (sqp->qp.type != IB_QPT_GSI)
		return sqp->attrs.pkey_index;
	for (int i = 0; i < port->num_pkeys; i++)
		if (softhca_pkeys_match(pkey, READ_ONCE(port->pkeys[i])))
			return i;
	return -1;
}

/* The buffer starts with room for the network header, whether or not there was one. */
static enum ib_wc_status store_datagram(const struct softhca_rx_target *rx, u32 length,
					const struct softhca_sgl *payload,
					struct softhca_rx_info *info)
{
	const struct softhca_wqe *recv = &rx->sqp->rq.wqe;
	struct softhca_sgl header = { .bytes = &info->header };
	struct softhca_sgl sink;

	if (recv->status != IB_WC_SUCCESS)
		return recv->status;
	if (recv->length < sizeof(info->header) + length)
		return softhca_recv_error(rx->sqp, IB_WC_LOC_LEN_ERR,
					  "it has room for %llu bytes, and the datagram needs %u and 40 for a GRH",
					  recv->length, length);
	sink = softhca_wqe_sgl(&rx->sqp->qp, softhca_recv_pd(rx), recv, 0, IB_ACCESS_LOCAL_WRITE);
	if (info->wc_flags & IB_WC_GRH &&
	    softhca_copy(&sink, &header, sizeof(info->header)) != SOFTHCA_COPIED)
		return softhca_recv_key_error(rx->sqp, &sink);
	sink.offset = sizeof(info->header);
	return softhca_copy(&sink, payload, length) == SOFTHCA_COPIED ?
	       IB_WC_SUCCESS : softhca_recv_key_error(rx->sqp, &sink);
}

static void complete_datagram(const struct softhca_rx_target *rx,
			      const struct softhca_packet *packet,
			      const struct softhca_rx_info *info, u16 pkey_index)
{
	struct softhca_wc wc = {
		.ib.opcode = IB_WC_RECV,
		.ib.byte_len = sizeof(info->header) + packet->length,
		.ib.ex.imm_data = packet->imm_data,
		.ib.src_qp = packet->src_qpn,
		.ib.slid = info->slid,
		.ib.wc_flags = info->wc_flags,
		.ib.pkey_index = pkey_index,
		.ib.sl = info->sl,
		.ib.dlid_path_bits = info->path_bits,
		.ib.vlan_id = info->vlan_id,
		.ib.network_hdr_type = info->network_type,
		.solicited = packet->solicited,
		.wire_opcode = packet->opcode,
	};

	if (packet->flags & SOFTHCA_HAS_IMM)
		wc.ib.wc_flags |= IB_WC_WITH_IMM;
	softhca_complete_recv(rx, &wc);
}

/* Other devices have QPs of the same number, so the source address must be ours too. */
static bool is_own_multicast(const struct softhca_qp *qp, const struct softhca_packet *packet,
			     const struct softhca_rx_info *info)
{
	const struct ib_gid_attr *source;

	if (packet->dest_qpn != IB_MULTICAST_QPN || packet->src_qpn != qp->object.id)
		return false;
	source = rdma_find_gid_by_port(&qp->object.dev->ibdev, &info->sgid,
				       ib_network_to_gid_type(info->network_type), SOFTHCA_PORT,
				       NULL);
	if (IS_ERR(source))
		return false;
	rdma_put_gid_attr(source);
	return true;
}

void softhca_receive_datagram(struct softhca_qp_priv *sqp, const struct softhca_packet *packet,
			      const struct softhca_sgl *payload, struct softhca_rx_info *info)
{
	const struct softhca_qp *qp = &sqp->qp;
	struct softhca_device *dev = qp->object.dev;
	u32 qkey = qp->type == IB_QPT_GSI ? IB_QP1_QKEY : sqp->attrs.qkey;
	int pkey_index = find_pkey(sqp, packet->pkey);
	struct softhca_rx_target rx;
	enum ib_wc_status status;

	if (sqp->ignores_own_multicast && is_own_multicast(qp, packet, info))
		return;
	if (pkey_index < 0) {
		softhca_qp_drop(sqp, SOFTHCA_DROPPED_BAD_PKEY, "the port lacks its P_Key %#x",
				packet->pkey);
		return;
	}
	if (qp->type != IB_QPT_SMI && packet->qkey != qkey) {
		softhca_qp_drop(sqp, SOFTHCA_DROPPED_BAD_QKEY,
				"it has Q_Key %#x, from qp %u, and this QP has %#x", packet->qkey,
				packet->src_qpn, qkey);
		return;
	}
	/* Anyone can send one, so a datagram that no receive need have room for fails nothing. */
	if (packet->length > port_mtu(dev) ||
	    (softhca_qp_is_management(qp) && packet->length != IB_MGMT_MAD_SIZE)) {
		softhca_qp_drop(sqp, SOFTHCA_DROPPED_UNDELIVERABLE,
				"its %u bytes exceed the port's MTU of %u, or are not a MAD",
				packet->length, port_mtu(dev));
		return;
	}
	softhca_rx_target_get(&rx, sqp, 0);
	if (!softhca_fetch_recv(&rx)) {
		softhca_count(dev, SOFTHCA_DROPPED_UNDELIVERABLE);
		softhca_note_no_receive(&rx, packet->src_qpn, packet->length);
		return;
	}

	status = store_datagram(&rx, packet->length, payload, info);
	if (status == IB_WC_SUCCESS)
		complete_datagram(&rx, packet, info, pkey_index);
	else
		softhca_fail_responder(sqp, status);
}
