// SPDX-License-Identifier: GPL-2.0
/* Links between switches, over Ethernet. Documentation/infiniband.md has the framing. */
#include <linux/etherdevice.h>

#include "link/capture.h"
#include "link/ib/forward.h"
#include "link/ib/trunk.h"

#define TRUNK_ETHERTYPE	ETH_P_802_EX1
#define TRUNK_MAGIC	0x73494231	/* "sIB1" */
#define SILENCE_LIMIT	(10 * HZ)
/* A packet has no time to live, and wrong tables could otherwise keep it circling. */
#define MAX_CROSSINGS	8

enum frame_kind {
	FRAME_HELLO = 1,
	FRAME_LINK,
	FRAME_DATA,
};

struct frame_header {
	__be32 magic;
	u8 kind;
	u8 crossings;
	__be16 reserved;
	__be64 from;
	__be64 to;
	union {
		struct {
			__be32 nonce;
			__be32 echo;
		} link;
		struct {
			__be16 id;
			__be16 length;
			__be16 offset;
			__be16 size;
		} data;
	};
};

static_assert(sizeof(struct frame_header) == 32 && sizeof(struct frame_header) < ETH_MIN_MTU);

static struct softhca_ib_port *port_of(struct softhca_ib_switch *sw,
				       const struct softhca_ib_trunk *trunk)
{
	return &sw->ports[SOFTHCA_IB_SWITCH_PORTS - (trunk - sw->trunks)];
}

static struct softhca_ib_trunk *trunk_of(const struct softhca_ib_port *port)
{
	return &to_switch(port->node)->trunks[SOFTHCA_IB_SWITCH_PORTS - port->number];
}

#define for_each_trunk(trunk, sw) \
	for (trunk = (sw)->trunks; trunk < (sw)->trunks + SOFTHCA_IB_TRUNKS; trunk++)

bool softhca_ib_is_trunk(const struct softhca_ib_port *port)
{
	return port->number > SOFTHCA_IB_SWITCH_PORTS - SOFTHCA_IB_TRUNKS &&
	       READ_ONCE(trunk_of(port)->guid);
}

static bool is_on_segment(const struct softhca_ib_switch *sw)
{
	return READ_ONCE(sw->trunking) && netif_running(sw->netdev) && netif_carrier_ok(sw->netdev);
}

static bool send_frame(struct softhca_ib_switch *sw, const u8 *address,
		       struct frame_header *header, const void *data, size_t size)
{
	struct net_device *netdev = sw->netdev;
	unsigned int headroom = LL_RESERVED_SPACE(netdev);
	struct sk_buff *skb;
	int status;

	if (!is_on_segment(sw))
		return false;
	skb = alloc_skb(headroom + sizeof(*header) + size + netdev->needed_tailroom,
			GFP_ATOMIC | __GFP_NOWARN);
	if (!skb)
		return false;
	header->magic = cpu_to_be32(TRUNK_MAGIC);
	header->from = sw->node.guids[0];
	skb_reserve(skb, headroom);
	skb_reset_network_header(skb);
	skb_put_data(skb, header, sizeof(*header));
	if (size)
		skb_put_data(skb, data, size);
	skb->dev = netdev;
	skb->protocol = htons(TRUNK_ETHERTYPE);
	if (dev_hard_header(skb, netdev, TRUNK_ETHERTYPE, address, NULL, skb->len) < 0) {
		kfree_skb(skb);
		return false;
	}
	status = dev_queue_xmit(skb);
	return !net_xmit_eval(status);
}

/* In pieces, so that a port's MTU does not depend on the netdev's. */
void softhca_ib_trunk_send(struct softhca_ib_port *port, struct sk_buff *skb)
{
	struct softhca_ib_switch *sw = to_switch(port->node);
	struct softhca_ib_trunk *trunk = trunk_of(port);
	struct frame_header header = {
		.kind = FRAME_DATA,
		.crossings = SOFTHCA_IB_CB(skb)->trunks_crossed + 1,
		.to = READ_ONCE(trunk->guid),
		.data.id = cpu_to_be16(atomic_inc_return(&trunk->last_id)),
		.data.length = cpu_to_be16(skb->len),
	};
	unsigned int room = max_t(u32, READ_ONCE(sw->netdev->mtu), ETH_MIN_MTU) - sizeof(header);
	unsigned int offset, size;

	for (offset = 0; offset < skb->len; offset += size) {
		size = min(skb->len - offset, room);
		header.data.offset = cpu_to_be16(offset);
		header.data.size = cpu_to_be16(size);
		if (!send_frame(sw, trunk->address, &header, skb->data + offset, size)) {
			softhca_ib_discard(port, skb, SOFTHCA_IB_SEND_DISCARDS);
			return;
		}
	}
	consume_skb(skb);
}

/* Pieces come in order, or their packet is lost. Return: the packet, once it is whole. */
static struct sk_buff *reassemble_packet(struct softhca_ib_assembly *assembly,
					 const struct frame_header *header,
					 const struct sk_buff *frame)
{
	u16 length = be16_to_cpu(header->data.length), offset = be16_to_cpu(header->data.offset);
	u16 size = be16_to_cpu(header->data.size);
	struct sk_buff *skb;

	if (!offset) {
		kfree_skb(assembly->skb);
		assembly->skb = alloc_skb(length, GFP_ATOMIC | __GFP_NOWARN);
		assembly->id = header->data.id;
		assembly->length = header->data.length;
	}
	skb = assembly->skb;
	if (!skb || assembly->id != header->data.id || assembly->length != header->data.length ||
	    skb->len != offset ||
	    skb_copy_bits(frame, sizeof(*header), skb_tail_pointer(skb), size))
		return NULL;
	skb_put(skb, size);
	if (skb->len < length)
		return NULL;
	assembly->skb = NULL;
	return skb;
}

static void receive_data(struct softhca_ib_port *port, const struct frame_header *header,
			 const struct sk_buff *frame)
{
	unsigned int slot = be16_to_cpu(header->data.id) % SOFTHCA_IB_ASSEMBLIES;
	u16 length = be16_to_cpu(header->data.length);
	struct softhca_ib_trunk *trunk = trunk_of(port);
	struct sk_buff *skb;

	if (length > SOFTHCA_IB_MAX_PACKET || header->crossings > MAX_CROSSINGS ||
	    be16_to_cpu(header->data.offset) + be16_to_cpu(header->data.size) > length) {
		softhca_ib_count(port, SOFTHCA_IB_RECEIVE_ERRORS);
		return;
	}
	spin_lock(&trunk->assembly_lock);
	skb = reassemble_packet(&trunk->assemblies[slot], header, frame);
	spin_unlock(&trunk->assembly_lock);
	if (!skb)
		return;
	skb_reset_network_header(skb);
	SOFTHCA_IB_CB(skb)->trunks_crossed = header->crossings;
	if (softhca_is_capturing() && !softhca_ib_is_local_switch(header->from))
		softhca_capture_packet(NULL, skb, SOFTHCA_PCAPNG_LRH, SOFTHCA_PCAPNG_INBOUND);
	if (softhca_ib_is_well_formed(softhca_ib_lrh(skb), skb->len))
		softhca_ib_ingress(port, skb);
	else
		softhca_ib_discard(port, skb, SOFTHCA_IB_RECEIVE_ERRORS);
}

static void new_nonce(struct softhca_ib_trunk *trunk)
{
	trunk->nonce = get_random_u32() ?: 1;
	trunk->far_nonce = 0;
}

/* If the manager has taken this end down, a new nonce takes the other down too. */
void softhca_ib_trunk_went_down(struct softhca_ib_port *port)
{
	if (!port->present)
		return;
	port->present = false;
	new_nonce(trunk_of(port));
}

static void send_link(struct softhca_ib_switch *sw, struct softhca_ib_trunk *trunk)
{
	struct frame_header header = { .kind = FRAME_LINK };
	unsigned long flags;

	spin_lock_irqsave(&sw->lock, flags);
	header.to = trunk->guid;
	header.link.nonce = cpu_to_be32(port_of(sw, trunk)->disabled ? 0 : trunk->nonce);
	header.link.echo = cpu_to_be32(trunk->far_nonce);
	spin_unlock_irqrestore(&sw->lock, flags);
	if (header.to)
		send_frame(sw, trunk->address, &header, NULL, 0);
}

/* The link is up while each end echoes the other's nonce. Return: whether anything changed. */
static bool negotiate_trunk(struct softhca_ib_port *port, u32 nonce, u32 echo)
{
	struct softhca_ib_trunk *trunk = trunk_of(port);
	bool agreed = nonce && echo == trunk->nonce && !port->disabled;

	if (nonce == trunk->far_nonce && agreed == port->present)
		return false;
	trunk->far_nonce = nonce;
	softhca_ib_set_present(port, false);
	softhca_ib_set_present(port, agreed);
	return true;
}

static struct softhca_ib_trunk *find_trunk(struct softhca_ib_switch *sw, __be64 guid)
{
	struct softhca_ib_trunk *trunk;

	for_each_trunk(trunk, sw)
		if (READ_ONCE(trunk->guid) == guid &&
		    !rcu_access_pointer(port_of(sw, trunk)->peer))
			return trunk;
	return NULL;
}

static void receive_control(struct softhca_ib_switch *sw, const struct frame_header *header,
			    const u8 *address)
{
	struct softhca_ib_trunk *trunk;
	unsigned long flags;
	bool news = false;

	spin_lock_irqsave(&sw->lock, flags);
	trunk = find_trunk(sw, header->from) ?: find_trunk(sw, 0);
	if (trunk) {
		memcpy(trunk->address, address, ETH_ALEN);
		WRITE_ONCE(trunk->heard, jiffies);
		news = !trunk->guid;
		if (news)
			new_nonce(trunk);
		WRITE_ONCE(trunk->guid, header->from);
		if (header->kind == FRAME_LINK)
			news |= negotiate_trunk(port_of(sw, trunk), be32_to_cpu(header->link.nonce),
						be32_to_cpu(header->link.echo));
	}
	spin_unlock_irqrestore(&sw->lock, flags);
	if (news)
		send_link(sw, trunk);
}

static void receive_frame(struct softhca_ib_switch *sw, const struct sk_buff *frame)
{
	struct softhca_ib_trunk *trunk;
	struct frame_header header;

	if (skb_copy_bits(frame, 0, &header, sizeof(header)) ||
	    header.magic != cpu_to_be32(TRUNK_MAGIC) ||
	    !header.from || header.from == sw->node.guids[0] ||
	    header.to != (header.kind == FRAME_HELLO ? 0 : sw->node.guids[0]))
		return;
	if (header.kind == FRAME_HELLO || header.kind == FRAME_LINK) {
		receive_control(sw, &header, eth_hdr(frame)->h_source);
	} else if (header.kind == FRAME_DATA) {
		trunk = find_trunk(sw, header.from);
		if (!trunk)
			return;
		WRITE_ONCE(trunk->heard, jiffies);
		receive_data(port_of(sw, trunk), &header, frame);
	}
}

/* Frames of a VLAN above the netdev come here too, and belong to another subnet. */
static int softhca_ib_trunk_receive(struct sk_buff *frame, struct net_device *netdev,
				    struct packet_type *type, struct net_device *original)
{
	struct softhca_ib_switch *sw = container_of(type, struct softhca_ib_switch, frames);

	if (READ_ONCE(sw->trunking) && netdev == sw->netdev && frame->pkt_type != PACKET_OTHERHOST)
		receive_frame(sw, frame);
	consume_skb(frame);
	return NET_RX_SUCCESS;
}

void softhca_ib_trunks_keepalive(struct softhca_ib_switch *sw)
{
	struct frame_header hello = { .kind = FRAME_HELLO };
	struct softhca_ib_trunk *trunk;

	for_each_trunk(trunk, sw) {
		if (!READ_ONCE(trunk->guid))
			continue;
		spin_lock_irq(&sw->lock);
		if (!is_on_segment(sw) || time_is_before_jiffies(trunk->heard + SILENCE_LIMIT)) {
			softhca_ib_set_present(port_of(sw, trunk), false);
			WRITE_ONCE(trunk->guid, 0);
		}
		spin_unlock_irq(&sw->lock);
		send_link(sw, trunk);
	}
	send_frame(sw, sw->netdev->broadcast, &hello, NULL, 0);
}

void softhca_ib_trunks_start(struct softhca_ib_switch *sw)
{
	struct softhca_ib_trunk *trunk;

	for_each_trunk(trunk, sw)
		spin_lock_init(&trunk->assembly_lock);
	sw->frames.type = htons(TRUNK_ETHERTYPE);
	sw->frames.dev = sw->netdev;
	sw->frames.func = softhca_ib_trunk_receive;
	dev_add_pack(&sw->frames);
}

/* Frames no longer arrive. The other switches are told, and need not wait for the silence. */
void softhca_ib_trunks_stop(struct softhca_ib_switch *sw)
{
	struct softhca_ib_trunk *trunk;
	unsigned int slot;

	for_each_trunk(trunk, sw) {
		trunk->nonce = 0;
		send_link(sw, trunk);
		for (slot = 0; slot < SOFTHCA_IB_ASSEMBLIES; slot++)
			kfree_skb(trunk->assemblies[slot].skb);
	}
}
