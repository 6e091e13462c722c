// SPDX-License-Identifier: GPL-2.0
/* Management datagrams that pass through no QP: a switch's own, and every node's traps. */
#include "link/capture.h"
#include "link/ib/forward.h"
#include "link/ib/mad/agent.h"
#include "link/ib/mad/directed.h"
#include "link/ib/mad/switch.h"
#include "link/ib/txrx.h"

/* @packet says between which QPs, and with which keys. */
static struct sk_buff *alloc_mad_skb(const struct softhca_route *route,
				     struct softhca_packet *packet, const void *mad)
{
	struct sk_buff *skb;

	softhca_packet_set_opcode(packet, IB_OPCODE_UD_SEND_ONLY);
	packet->length = IB_MGMT_MAD_SIZE;
	skb = softhca_ib_alloc_skb(route, packet->src_qpn, packet->dest_qpn,
				   softhca_packet_size(packet));
	if (!skb)
		return NULL;
	memcpy(softhca_packet_build(packet, skb->data), mad, IB_MGMT_MAD_SIZE);
	softhca_ib_set_crc(skb);
	return skb;
}

static struct sk_buff *alloc_smp_skb(u16 slid, u16 dlid, u8 sl, const struct ib_smp *smp)
{
	struct softhca_route route = { .av.dlid = dlid, .av.sl = sl, .slid = slid };
	struct softhca_packet packet = { .pkey = IB_DEFAULT_PKEY_FULL };

	return alloc_mad_skb(&route, &packet, smp);
}

/* Out of @port, or if that is 0, by the switch's table. */
static void send_from_switch(struct softhca_ib_switch *sw, u8 port, struct sk_buff *skb)
{
	if (softhca_is_capturing())
		softhca_capture_packet(NULL, skb, SOFTHCA_PCAPNG_LRH, SOFTHCA_PCAPNG_OUTBOUND);
	if (port)
		softhca_ib_egress(&sw->ports[port], skb);
	else
		softhca_ib_ingress(&sw->ports[0], skb);
}

static void receive_smp(struct softhca_ib_port *arrival, const struct softhca_lrh *lrh,
			struct ib_smp *smp)
{
	struct softhca_ib_switch *sw = to_switch(arrival->node);
	struct softhca_ib_hop next;
	struct sk_buff *skb;
	unsigned long flags;
	bool goes_on;

	spin_lock_irqsave(&sw->lock, flags);
	goes_on = softhca_ib_switch_smp(arrival, be16_to_cpu(lrh->slid), smp, &next);
	spin_unlock_irqrestore(&sw->lock, flags);
	if (!goes_on)
		return;
	skb = alloc_smp_skb(next.port ? SOFTHCA_IB_PERMISSIVE : READ_ONCE(sw->node.lid), next.dlid,
			    FIELD_GET(SOFTHCA_LRH_SL, lrh->sl_next), smp);
	if (skb)
		send_from_switch(sw, next.port, skb);
}

/* Return: the switch's own P_Key for the packet's partition, or 0 if either key is wrong. */
static u16 check_keys(struct softhca_ib_node *node, const struct softhca_packet *packet)
{
	if (packet->qkey != IB_QP1_QKEY) {
		node->qkey_violations = softhca_ib_violations(node->qkey_violations, 1);
		return 0;
	}
	for (unsigned int i = 0; i < node->num_pkeys; i++)
		if (softhca_pkeys_match(packet->pkey, node->pkeys[i]))
			return node->pkeys[i];
	node->pkey_violations = softhca_ib_violations(node->pkey_violations, 1);
	return 0;
}

static void receive_gmp(struct softhca_ib_port *arrival, const struct softhca_lrh *lrh,
			const struct softhca_packet *request, struct ib_mad *mad)
{
	struct softhca_packet reply = { .src_qpn = 1, .dest_qpn = request->src_qpn,
					.qkey = IB_QP1_QKEY };
	struct softhca_ib_switch *sw = to_switch(arrival->node);
	const struct ib_grh *grh = softhca_lrh_grh(lrh);
	struct softhca_route route = {
		.av.dlid = be16_to_cpu(lrh->slid),
		.av.sl = FIELD_GET(SOFTHCA_LRH_SL, lrh->sl_next),
		.av.global = grh,
		.slid = be16_to_cpu(lrh->dlid),
	};
	struct sk_buff *skb;
	unsigned long flags;
	bool answered;

	if (!request->src_qpn || route.av.dlid >= SOFTHCA_IB_FIRST_MLID)
		return;
	spin_lock_irqsave(&sw->lock, flags);
	reply.pkey = check_keys(&sw->node, request);
	answered = reply.pkey && softhca_ib_switch_agent(arrival, mad);
	spin_unlock_irqrestore(&sw->lock, flags);
	if (!answered)
		return;
	if (grh) {
		route.av.dgid = grh->sgid;
		route.sgid = grh->dgid;
	}
	skb = alloc_mad_skb(&route, &reply, mad);
	if (skb)
		send_from_switch(sw, 0, skb);
}

/* @skb is for the switch itself. */
void softhca_ib_switch_receive(struct softhca_ib_port *arrival, struct sk_buff *skb)
{
	const struct softhca_lrh *lrh = softhca_ib_lrh(skb);
	size_t headers = softhca_ib_headers_size(softhca_lrh_grh(lrh));
	struct softhca_packet packet;
	const u8 *payload;
	union {
		struct ib_mad mad;
		struct ib_smp smp;
	} copy;

	payload = softhca_packet_parse(&packet, skb->data + headers,
				       skb->len - headers - SOFTHCA_IB_CRC_BYTES);
	if (!payload || packet.opcode != IB_OPCODE_UD_SEND_ONLY ||
	    packet.length != sizeof(copy) || !softhca_ib_crcs_match(lrh, skb->len)) {
		softhca_ib_discard(arrival, skb, SOFTHCA_IB_RECEIVE_ERRORS);
		return;
	}
	memcpy(&copy, payload, sizeof(copy));
	if (packet.dest_qpn == 0 && softhca_ib_is_smp(&copy.mad))
		receive_smp(arrival, lrh, &copy.smp);
	else if (packet.dest_qpn == 1 && !softhca_ib_is_smp(&copy.mad))
		receive_gmp(arrival, lrh, &packet, &copy.mad);
	consume_skb(skb);
}

/* Send the trap of @node, which is the switch's or one of its adapters', if it has one. */
void softhca_ib_send_trap(struct softhca_ib_switch *sw, struct softhca_ib_node *node)
{
	struct sk_buff *skb = NULL;
	struct ib_smp smp;

	spin_lock_irq(&sw->lock);
	if (node->ports->state != IB_PORT_DOWN && softhca_ib_build_trap(node, &smp))
		skb = alloc_smp_skb(node->lid, node->sm_lid, node->sm_sl, &smp);
	spin_unlock_irq(&sw->lock);
	if (!skb)
		return;
	if (node->tables)
		send_from_switch(sw, 0, skb);
	else
		softhca_ib_transmit(to_adapter(node)->dev, skb);
}
