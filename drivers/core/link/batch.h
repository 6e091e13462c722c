/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Packets that travel in one skb, which spares the network stack all but one of them. They have
 * consecutive PSNs, and are all requests or all responses for one QP. Each is a page fragment,
 * from its BTH to its ICRC, and the skb's data is empty. Every other packet is a linear skb.
 */
#ifndef SOFTHCA_LINK_BATCH_H
#define SOFTHCA_LINK_BATCH_H

#include "link/link.h"
#include "proto/ib_hdr.h"

static inline bool softhca_is_batch(const struct sk_buff *skb)
{
	return skb_is_nonlinear(skb);
}

/* These three take a single packet too. */
static inline u32 softhca_skb_packets(const struct sk_buff *skb)
{
	return softhca_is_batch(skb) ? skb_shinfo(skb)->nr_frags : 1;
}

static inline u8 *softhca_skb_bth(const struct sk_buff *skb, u32 index)
{
	return softhca_is_batch(skb) ? skb_frag_address(&skb_shinfo(skb)->frags[index]) : skb->data;
}

static inline void softhca_drop_all(struct softhca_device *dev, struct sk_buff *skb,
				    enum softhca_counter reason)
{
	softhca_count_many(dev, reason, softhca_skb_packets(skb) - 1);
	softhca_drop(dev, skb, reason);
}

/* With its ICRC. */
static inline u32 softhca_batch_size(const struct sk_buff *batch, u32 index)
{
	return skb_frag_size(&skb_shinfo(batch)->frags[index]);
}

/* In these, @size leaves the ICRC out. */
bool softhca_batch_takes(const struct sk_buff *skb, const struct softhca_packet *packet, u32 size);
u8 *softhca_batch_room(u32 size);
void softhca_batch_append(struct sk_buff *batch, u32 size);

u32 softhca_skb_footprint(const struct sk_buff *skb);
bool softhca_batch_is_sound(const struct sk_buff *skb);
void softhca_batch_exit(void);

#endif
