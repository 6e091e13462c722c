// SPDX-License-Identifier: GPL-2.0
/*
 * A route to a link-local address names its device, so traffic between the ends
 * crosses the cable although they share a namespace.
 */
#include <kunit/resource.h>
#include <linux/etherdevice.h>
#include <linux/rtnetlink.h>
#include <linux/udp.h>
#include <linux/unaligned.h>
#include <net/addrconf.h>

#include "lossy_link.h"
#include "proto/icrc.h"
#include "proto/ib_hdr.h"

#define LINK_MTU	4200
#define OUTER_HEADERS	(ETH_HLEN + sizeof(struct ipv6hdr) + sizeof(struct udphdr))
#define LONGEST_HEADERS	40

static const u8 fault_percent[LINK_FAULTS] = {
	[LINK_DROP] = 5, [LINK_DUPLICATE] = 2, [LINK_REORDER] = 10, [LINK_CORRUPT] = 1,
};

static bool commits(struct lossy_link *link, enum link_fault fault)
{
	if (!link->lossy || seeded_below(&link->random, 100) >= fault_percent[fault])
		return false;
	link->committed[fault]++;
	return true;
}

static void launch(struct lossy_link *link, struct sk_buff *skb)
{
	if (!skb)
		return;
	skb_queue_tail(&link->in_flight, skb);
	tasklet_schedule(&link->arrival);
}

static void reseal(struct sk_buff *skb)
{
	u32 end = skb->len - SOFTHCA_ICRC_BYTES;

	put_unaligned_le32(softhca_icrc(SOFTHCA_NETWORK_IPV6_UDP, skb->data + ETH_HLEN,
					end - ETH_HLEN), skb->data + end);
}

static void forge(struct lossy_link *link, struct sk_buff *skb)
{
	u32 end = skb->len - SOFTHCA_ICRC_BYTES;
	u32 at = seeded_below(&link->random, min_t(u32, end - OUTER_HEADERS, LONGEST_HEADERS));

	/* The opcode decides what all the rest means. */
	if (seeded_one_in(&link->random, 4))
		skb->data[OUTER_HEADERS] = seeded_below(&link->random, 24);
	else
		skb->data[OUTER_HEADERS + at] ^= BIT(seeded_below(&link->random, 8));
	reseal(skb);
}

static void carry(struct lossy_link *link, struct sk_buff *skb)
{
	memcpy(link->last_bth, skb->data + OUTER_HEADERS, sizeof(link->last_bth));
	if (!link->packets++)
		link->first = skb_copy(skb, GFP_ATOMIC);
	if (link->forges && seeded_one_in(&link->random, 16))
		forge(link, skb);
	if (link->drop_next || commits(link, LINK_DROP)) {
		link->drop_next = false;
		consume_skb(skb);
		return;
	}
	if (commits(link, LINK_CORRUPT))
		skb->data[OUTER_HEADERS + seeded_below(&link->random, skb->len - OUTER_HEADERS)] ^=
			BIT(seeded_below(&link->random, 8));
	if (commits(link, LINK_DUPLICATE))
		launch(link, skb_copy(skb, GFP_ATOMIC));
	if (!link->held && commits(link, LINK_REORDER)) {
		link->held = skb;
		return;
	}
	launch(link, skb);
	launch(link, link->held);
	link->held = NULL;
}

static netdev_tx_t transmit(struct sk_buff *sent, struct net_device *from)
{
	struct lossy_link *link = *(struct lossy_link **)netdev_priv(from);
	struct sk_buff *skb = NULL;

	if (sent->len > OUTER_HEADERS && ipv6_hdr(sent)->nexthdr == IPPROTO_UDP)
		skb = skb_copy(sent, GFP_ATOMIC);
	consume_skb(sent);
	if (!skb)
		return NETDEV_TX_OK;

	skb_scrub_packet(skb, true);
	skb->ip_summed = CHECKSUM_NONE;
	skb->dev = link->ends[from == link->ends[0]];
	ether_addr_copy(skb->data, skb->dev->dev_addr);
	spin_lock(&link->lock);
	carry(link, skb);
	spin_unlock(&link->lock);
	return NETDEV_TX_OK;
}

/* One tasklet keeps the order, whichever CPUs have sent. */
static void arrive(struct tasklet_struct *arrival)
{
	struct lossy_link *link = from_tasklet(link, arrival, arrival);
	struct sk_buff *skb;

	while ((skb = skb_dequeue(&link->in_flight))) {
		skb->protocol = eth_type_trans(skb, skb->dev);
		netif_receive_skb(skb);
	}
}

void lossy_link_set(struct lossy_link *link, bool lossy)
{
	spin_lock_bh(&link->lock);
	link->lossy = lossy;
	launch(link, link->held);
	link->held = NULL;
	spin_unlock_bh(&link->lock);
}

u8 *lossy_link_first_bth(struct lossy_link *link)
{
	return link->first->data + OUTER_HEADERS;
}

void lossy_link_repeat_first(struct lossy_link *link)
{
	spin_lock_bh(&link->lock);
	reseal(link->first);
	launch(link, link->first);
	link->first = NULL;
	spin_unlock_bh(&link->lock);
}

static void set_up_end(struct net_device *netdev)
{
	static const struct net_device_ops ops = { .ndo_start_xmit = transmit };

	ether_setup(netdev);
	eth_hw_addr_random(netdev);
	netdev->netdev_ops = &ops;
	netdev->mtu = LINK_MTU;
	/* With no neighbour discovery, an address is usable at once. */
	netdev->flags |= IFF_NOARP;
	netdev->priv_flags |= IFF_NO_QUEUE;
}

static void remove_link(void *data)
{
	struct lossy_link *link = data;

	rtnl_lock();
	for (int i = 0; i < 2 && link->ends[i]; i++)
		dev_close(link->ends[i]);
	rtnl_unlock();
	lossy_link_set(link, false);
	tasklet_kill(&link->arrival);
	kfree_skb(link->first);
	for (int i = 0; i < 2 && link->ends[i]; i++) {
		unregister_netdev(link->ends[i]);
		free_netdev(link->ends[i]);
	}
}

static int add_end(struct lossy_link *link, int end)
{
	struct net_device *netdev =
		alloc_netdev(sizeof(link), "lossy%d", NET_NAME_ENUM, set_up_end);
	int err;

	if (!netdev)
		return -ENOMEM;
	*(struct lossy_link **)netdev_priv(netdev) = link;
	err = register_netdev(netdev);
	if (err) {
		free_netdev(netdev);
		return err;
	}
	link->ends[end] = netdev;
	link->addresses[end].s6_addr16[0] = htons(0xfe80);
	addrconf_addr_eui48(&link->addresses[end].s6_addr[8], netdev->dev_addr);
	return 0;
}

struct lossy_link *lossy_link_new(struct kunit *test)
{
	struct lossy_link *link = kunit_kzalloc(test, sizeof(*link), GFP_KERNEL);
	int err;

	KUNIT_ASSERT_NOT_NULL(test, link);
	skb_queue_head_init(&link->in_flight);
	tasklet_setup(&link->arrival, arrive);
	spin_lock_init(&link->lock);
	prandom_seed_state(&link->random, ~seeded_seed);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, remove_link, link), 0);
	KUNIT_ASSERT_EQ(test, add_end(link, 0) ?: add_end(link, 1), 0);

	rtnl_lock();
	err = dev_open(link->ends[0], NULL) ?: dev_open(link->ends[1], NULL);
	rtnl_unlock();
	KUNIT_ASSERT_EQ(test, err, 0);
	return link;
}
