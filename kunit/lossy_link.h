/* SPDX-License-Identifier: GPL-2.0 */
/* Two Ethernet devices joined by a cable that mistreats packets on purpose. */
#ifndef SOFTHCA_KUNIT_LOSSY_LINK_H
#define SOFTHCA_KUNIT_LOSSY_LINK_H

#include <linux/netdevice.h>

#include "seeded.h"

enum link_fault { LINK_DROP, LINK_DUPLICATE, LINK_REORDER, LINK_CORRUPT, LINK_FAULTS };

/**
 * struct lossy_link - both directions of the cable
 * @addresses: each end's link-local address
 * @forges: some packets get false headers, under a true ICRC
 * @first: a copy of the first packet, for lossy_link_repeat_first()
 * @drop_next: the next packet is lost
 * @last_bth: of the latest packet
 * @packets: how many RoCE packets have been sent
 * @committed: how often each fault has happened
 * @held: a packet that the next one will overtake
 */
struct lossy_link {
	struct net_device *ends[2];
	struct in6_addr addresses[2];
	struct sk_buff_head in_flight;
	struct tasklet_struct arrival;
	spinlock_t lock;		/* all below */
	bool lossy;
	bool forges;
	struct sk_buff *first;
	bool drop_next;
	u8 last_bth[12];
	struct rnd_state random;
	u32 packets;
	u32 committed[LINK_FAULTS];
	struct sk_buff *held;
};

/* It starts faultless, with both ends up, and lasts until the test ends. */
struct lossy_link *lossy_link_new(struct kunit *test);
void lossy_link_set(struct lossy_link *link, bool lossy);
/* The copy of the first packet may be changed before it is repeated. */
u8 *lossy_link_first_bth(struct lossy_link *link);
void lossy_link_repeat_first(struct lossy_link *link);

#endif
