// SPDX-License-Identifier: GPL-2.0
/*
 * A batch as one UDP datagram, which the stack or a card cuts into RoCEv2 packets wherever it
 * cannot go on whole. That gives each packet the next IPv4 id, which its ICRC covers. So a
 * packet's id is the low half of its PSN, and GRO's batches can be cut up again too.
 */
#include <linux/moduleparam.h>
#include <linux/unaligned.h>
#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/udp.h>

#include "link/capture.h"
#include "link/path.h"
#include "link/roce/batch.h"
#include "link/roce/gid.h"
#include "link/roce/route.h"
#include "link/roce/tap.h"
#include "proto/batch.h"

enum batch_mode { BATCH_AUTO, BATCH_ALWAYS, BATCH_NEVER };

static const char *const mode_names[] = { "auto", "always", "never" };
static enum batch_mode batch_mode;
static siphash_key_t seal_key __read_mostly;

static int set_mode(const char *text, const struct kernel_param *param)
{
	int mode = softhca_match_word(mode_names, ARRAY_SIZE(mode_names), text);

	if (mode < 0)
		return mode;
	WRITE_ONCE(batch_mode, mode);
	return 0;
}

static int get_mode(char *text, const struct kernel_param *param)
{
	return sysfs_emit(text, "%s\n", mode_names[READ_ONCE(batch_mode)]);
}

static const struct kernel_param_ops mode_ops = { .set = set_mode, .get = get_mode };
module_param_cb(batch, &mode_ops, NULL, 0644);
MODULE_PARM_DESC(batch, "Send RoCE packets in batches: auto (default), always or never");

/*
 * A capture would show a batch as one datagram with a wrong ICRC, netem would drop it whole, and
 * a card might number its packets otherwise. So unless asked to, we send one only where the
 * whole way is known, and ends at a device of ours.
 */
bool softhca_roce_may_batch(const struct softhca_device *dev, const struct softhca_route *route)
{
	enum batch_mode mode = READ_ONCE(batch_mode);

	if (mode == BATCH_NEVER || !route->dst || softhca_is_capturing())
		return false;
	if (route->peer)
		return softhca_netdev_is_plain(dev_net(route->netdev)->loopback_dev) &&
		       !netif_is_l3_slave(route->netdev) &&
		       !(softhca_roce_has_packet_sockets(route->netdev) &&
			 softhca_roce_is_tapped(dev, route));
	return mode == BATCH_ALWAYS ||
	       (softhca_roce_find_across(route, softhca_path_is_plain) &&
		softhca_route_is_on_link(route->dst, route->netdev));
}

/*
 * The seal tells a receiver that this module has built the batch, and that its headers still say
 * what the ICRCs were computed for. It is kept where a socket's packet has its timestamp key,
 * which no wire carries. It is never 0.
 */
static u32 compute_seal(const struct sk_buff *skb)
{
	const struct udphdr *udp = softhca_roce_udp(skb);
	struct {
		union ib_gid sgid;
		union ib_gid dgid;
		u16 length;
		__be16 udp_length;
		__be16 port;
		__be16 id;
	} facts = {
		.length = skb->len,
		.udp_length = udp->len,
		.port = udp->source,
		.id = skb->protocol == htons(ETH_P_IP) ? ip_hdr(skb)->id : 0,
	};

	softhca_roce_read_gids(skb, &facts.sgid, &facts.dgid);
	return siphash(&facts, sizeof(facts), &seal_key) | 1;
}

/* Segmentation insists on a UDP checksum, which the ICRC leaves out. */
static void ask_for_segmentation(struct sk_buff *batch)
{
	u32 length = batch->data_len + sizeof(struct udphdr);
	struct skb_shared_info *shared = skb_shinfo(batch);
	struct udphdr *udp = softhca_roce_udp(batch);

	shared->gso_type = SKB_GSO_UDP_L4;
	shared->gso_size = softhca_batch_size(batch, 0);
	shared->gso_segs = shared->nr_frags;
	batch->ip_summed = CHECKSUM_PARTIAL;
	batch->csum_start = (u8 *)udp - batch->head;
	batch->csum_offset = offsetof(struct udphdr, check);
	if (batch->protocol == htons(ETH_P_IP))
		udp->check = ~udp_v4_check(length, ip_hdr(batch)->saddr, ip_hdr(batch)->daddr, 0);
	else
		udp->check = ~udp_v6_check(length, &ipv6_hdr(batch)->saddr,
					   &ipv6_hdr(batch)->daddr, 0);
}

/* Give each packet its ICRC, and @batch its headers, at which it then starts. */
void softhca_roce_seal_batch(struct sk_buff *batch)
{
	enum softhca_network network = softhca_roce_network(batch);
	u16 id = softhca_bth_psn(softhca_skb_bth(batch, 0));
	u32 count = softhca_skb_packets(batch);
	u8 *headers = skb_push(batch, network);

	for (u32 i = 0; i < count; i++) {
		u32 end = softhca_batch_size(batch, i) - SOFTHCA_ICRC_BYTES;
		u8 *bth = softhca_skb_bth(batch, i);

		softhca_batch_set_headers(network, headers, id + i, end + SOFTHCA_ICRC_BYTES);
		put_unaligned_le32(softhca_icrc_apart(network, headers, bth, end), bth + end);
	}
	softhca_batch_set_headers(network, headers, id, batch->data_len);
	if (count > 1)
		ask_for_segmentation(batch);
	skb_shinfo(batch)->tskey = compute_seal(batch);
}

/*
 * Return: whether @skb is as we sealed it, so that its ICRCs need no check. A firewall that
 * writes to a payload first copies it out of the fragments, and netem spoils only the headers.
 */
bool softhca_roce_is_own_batch(const struct sk_buff *skb)
{
	return skb_headlen(skb) == softhca_roce_network(skb) &&
	       skb_shinfo(skb)->tskey == compute_seal(skb) && softhca_batch_is_sound(skb);
}

/*
 * @skb is any batch whose shape softhca_batch_count() accepts, and has more than @index packets.
 * Return: a linear copy of that one, as a wire would carry it, or NULL.
 */
struct sk_buff *softhca_roce_extract(const struct sk_buff *skb, u32 stride, u32 index)
{
	enum softhca_network network = softhca_roce_network(skb);
	u32 offset = network + index * stride, size = min(stride, skb->len - offset);
	unsigned int headroom = LL_RESERVED_SPACE(skb->dev);
	u8 first[SOFTHCA_BTH_BYTES], *headers;
	struct sk_buff *packet;
	u16 id = 0;

	packet = alloc_skb(headroom + network + size, GFP_ATOMIC | __GFP_NOWARN);
	if (!packet)
		return NULL;
	skb_reserve(packet, headroom);
	skb_reset_network_header(packet);
	skb_set_transport_header(packet, network - sizeof(struct udphdr));
	headers = skb_put_data(packet, skb->data, network);
	if (skb_copy_bits(skb, network, first, sizeof(first)) ||
	    skb_copy_bits(skb, offset, skb_put(packet, size), size)) {
		kfree_skb(packet);
		return NULL;
	}
	packet->protocol = skb->protocol;
	packet->dev = skb->dev;
	skb_copy_hash(packet, skb);

	if (network == SOFTHCA_NETWORK_IPV4_UDP)
		id = ntohs(ip_hdr(skb)->id) + softhca_bth_psn(headers + network) -
		     softhca_bth_psn(first);
	softhca_batch_set_headers(network, headers, id, size);
	softhca_roce_udp(packet)->check = 0;
	if (network == SOFTHCA_NETWORK_IPV4_UDP)
		ip_send_check(ip_hdr(packet));
	return packet;
}

void softhca_roce_batch_init(void)
{
	get_random_bytes(&seal_key, sizeof(seal_key));
}
