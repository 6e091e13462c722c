// SPDX-License-Identifier: GPL-2.0
/*
 * Packets on cables and in the switch. It cuts through and has one data lane, so it
 * changes nothing in a packet, and both CRCs are checked where the packet ends.
 */
#include "link/ib/forward.h"
#include "link/ib/mad/switch.h"
#include "link/ib/trunk.h"
#include "link/ib/txrx.h"

#define LEAST_OVERHEAD	(sizeof(struct softhca_lrh) + SOFTHCA_BTH_BYTES + SOFTHCA_ICRC_BYTES)

/* @words is the first of a run of three counters. */
static void count_on_port(struct softhca_ib_port *port, enum softhca_ib_counter words,
			  bool multicast, u32 packets, u64 bytes)
{
	atomic64_add(bytes / 4, &port->counters[words]);
	atomic64_add(packets, &port->counters[words + 1 + multicast]);
}

static void count_packet(struct softhca_ib_port *port, enum softhca_ib_counter words,
			 const struct sk_buff *skb)
{
	count_on_port(port, words, softhca_ib_is_multicast(be16_to_cpu(softhca_ib_lrh(skb)->dlid)),
		      1, skb->len - SOFTHCA_VCRC_BYTES);
}

/* SMPs need only a link, and data needs @state. */
static bool port_carries(const struct softhca_ib_port *port, const struct sk_buff *skb,
			 enum ib_port_state state)
{
	return READ_ONCE(port->state) >=
	       (softhca_lrh_is_management(softhca_ib_lrh(skb)) ? IB_PORT_INIT : state);
}

/* Return: the port that the table names, or NULL. */
static struct softhca_ib_port *look_up_dlid(struct softhca_ib_switch *sw, u16 dlid)
{
	if (!dlid || dlid > READ_ONCE(sw->tables.top_lid))
		return NULL;
	return softhca_ib_find_port(&sw->node, READ_ONCE(sw->tables.unicast[dlid]));
}

static void replicate_multicast(struct softhca_ib_port *arrival, struct sk_buff *skb, u16 group)
{
	struct softhca_ib_switch *sw = to_switch(arrival->node);
	const u16 *masks = sw->tables.multicast[group];
	struct sk_buff *copy;

	for (unsigned int number = 1; number <= SOFTHCA_IB_SWITCH_PORTS; number++) {
		if (number == arrival->number ||
		    !(READ_ONCE(masks[number / SOFTHCA_IB_MASK_BITS]) &
		      BIT(number % SOFTHCA_IB_MASK_BITS)))
			continue;
		copy = skb_clone(skb, GFP_ATOMIC | __GFP_NOWARN);
		if (copy)
			softhca_ib_egress(&sw->ports[number], copy);
		else
			softhca_ib_count(&sw->ports[number], SOFTHCA_IB_SEND_DISCARDS);
	}
	consume_skb(skb);
}

static void relay_packet(struct softhca_ib_port *arrival, struct sk_buff *skb)
{
	struct softhca_ib_switch *sw = to_switch(arrival->node);
	bool management = softhca_lrh_is_management(softhca_ib_lrh(skb));
	u16 dlid = be16_to_cpu(softhca_ib_lrh(skb)->dlid);
	struct softhca_ib_port *out;

	if (!management && dlid >= SOFTHCA_IB_FIRST_MLID &&
	    dlid < SOFTHCA_IB_FIRST_MLID + SOFTHCA_IB_MLIDS) {
		replicate_multicast(arrival, skb, dlid - SOFTHCA_IB_FIRST_MLID);
		return;
	}
	out = management && dlid == SOFTHCA_IB_PERMISSIVE ? &sw->ports[0] : look_up_dlid(sw, dlid);
	if (!out || out == arrival) {
		softhca_ib_discard(arrival, skb, SOFTHCA_IB_RELAY_ERRORS);
	} else if (out->number) {
		softhca_ib_egress(out, skb);
	} else {
		count_packet(out, SOFTHCA_IB_SENT_WORDS, skb);
		softhca_ib_switch_receive(arrival, skb);
	}
}

/* @skb is well formed. What a switch's own agents send arrives by its port 0. */
void softhca_ib_ingress(struct softhca_ib_port *port, struct sk_buff *skb)
{
	if (!port_carries(port, skb, IB_PORT_ARMED)) {
		kfree_skb(skb);
		return;
	}
	count_packet(port, SOFTHCA_IB_RECEIVED_WORDS, skb);
	if (port->node->tables)
		relay_packet(port, skb);
	else
		softhca_ib_adapter_receive(to_adapter(port->node), skb);
}

void softhca_ib_egress(struct softhca_ib_port *port, struct sk_buff *skb)
{
	struct softhca_ib_port *peer = rcu_dereference(port->peer);
	bool fits = softhca_ib_fits(port, skb);

	if (!fits && peer && !peer->node->tables)
		softhca_count(to_adapter(peer->node)->dev, SOFTHCA_DROPPED_OVER_MTU);
	if (!fits || !port_carries(port, skb, IB_PORT_ACTIVE) ||
	    (!peer && !softhca_ib_is_trunk(port))) {
		softhca_ib_discard(port, skb, SOFTHCA_IB_SEND_DISCARDS);
		return;
	}
	count_packet(port, SOFTHCA_IB_SENT_WORDS, skb);
	if (peer)
		softhca_ib_ingress(peer, skb);
	else
		softhca_ib_trunk_send(port, skb);
}

static bool is_active(const struct softhca_ib_port *port)
{
	return READ_ONCE(port->state) == IB_PORT_ACTIVE;
}

/* Return: the adapter of this host that would get a packet of any size for @dlid, or NULL. */
struct softhca_ib_adapter *softhca_ib_reach(struct softhca_ib_adapter *from, u16 dlid)
{
	struct softhca_ib_port *out, *end;

	if (softhca_ib_has_lid(&from->node, dlid))
		return from;
	out = look_up_dlid(from->sw, dlid);
	if (!out || !is_active(out) || !is_active(rcu_dereference(from->port.peer)))
		return NULL;
	end = rcu_dereference(out->peer);
	if (!end || !softhca_ib_has_lid(end->node, dlid))
		return NULL;
	/* A manager may have lowered either cable's MTU. */
	if (READ_ONCE(from->port.mtu) < from->port.mtu_cap || READ_ONCE(out->mtu) < end->mtu_cap)
		return NULL;
	return to_adapter(end->node);
}

/* The direct path has stood in for packets. Each counts with an LRH, a BTH and an ICRC. */
void softhca_ib_count_direct(struct softhca_device *from, struct softhca_device *to, u32 packets,
			     u32 bytes)
{
	struct softhca_ib_adapter *source = from->link_state, *sink = to->link_state;
	struct softhca_ib_port *entry = rcu_dereference_bh(source->port.peer);
	struct softhca_ib_port *exit = rcu_dereference_bh(sink->port.peer);
	u64 size = ALIGN((u64)bytes, 4) + (u64)packets * LEAST_OVERHEAD;

	if (source == sink)
		return;
	count_on_port(&source->port, SOFTHCA_IB_SENT_WORDS, false, packets, size);
	count_on_port(entry, SOFTHCA_IB_RECEIVED_WORDS, false, packets, size);
	count_on_port(exit, SOFTHCA_IB_SENT_WORDS, false, packets, size);
	count_on_port(&sink->port, SOFTHCA_IB_RECEIVED_WORDS, false, packets, size);
}
