// SPDX-License-Identifier: GPL-2.0
/* Spoiling the packets that a device sends. They all pass through one ordered queue. */
#include "link/impair.h"

#define MAX_DELAYED	4096
#define BATCH		64
/* How long a reordered packet waits for another to overtake it. */
#define REORDER_US	1000
/* Every packet's last bytes are covered by its ICRC, or are a CRC. */
#define CORRUPTED_BYTES	8

static void release_reordered(struct softhca_faults *faults)
{
	if (faults->reordered)
		__skb_queue_tail(&faults->delayed, faults->reordered);
	faults->reordered = NULL;
}

/* Take the next packet if it is due, and otherwise set the timer for it. */
static struct sk_buff *dequeue_due(struct softhca_faults *faults)
{
	struct sk_buff *skb = skb_peek(&faults->delayed);
	ktime_t due;

	if (!skb && !faults->reordered)
		return NULL;
	due = skb ? skb->tstamp : ktime_add_us(faults->reordered->tstamp, REORDER_US);
	if (ktime_before(ktime_get(), due)) {
		softhca_job_queue_at(&faults->sender, due);
		return NULL;
	}
	if (!skb)
		release_reordered(faults);
	return __skb_dequeue(&faults->delayed);
}

static bool softhca_impair_pass(struct softhca_job *sender)
{
	struct softhca_device *dev = container_of(sender, struct softhca_device, faults.sender);
	struct net_device *netdev;
	struct sk_buff *skb;
	unsigned int i;

	for (i = 0; i < BATCH; i++) {
		spin_lock_irq(&dev->faults.lock);
		skb = dequeue_due(&dev->faults);
		spin_unlock_irq(&dev->faults.lock);
		if (!skb)
			break;
		netdev = skb->dev;
		skb->tstamp = 0;
		dev->link->transmit(dev, skb);
		dev_put(netdev);
	}
	return i == BATCH;
}

/* Every packet draws the same count of numbers, so one setting does not shift another's. */
unsigned long softhca_impair_draw(struct softhca_faults *faults, u32 *bit)
{
	unsigned long hits = 0;

	spin_lock_irq(&faults->lock);
	for (unsigned int fault = 0; fault < SOFTHCA_FAULT_DELAY; fault++)
		if (reciprocal_scale(prandom_u32_state(&faults->random), SOFTHCA_PPM) <
		    faults->packet[fault])
			hits |= BIT(fault);
	*bit = prandom_u32_state(&faults->random) % (CORRUPTED_BYTES * BITS_PER_BYTE);
	spin_unlock_irq(&faults->lock);
	return hits;
}

static void queue_delayed(struct softhca_device *dev, struct sk_buff *skb, bool reorder)
{
	struct softhca_faults *faults = &dev->faults;
	bool full;

	spin_lock_irq(&faults->lock);
	full = skb_queue_len(&faults->delayed) >= MAX_DELAYED;
	if (!full) {
		/* A queued packet keeps its netdev for the delay at most. */
		dev_hold(skb->dev);
		skb->tstamp = ktime_add_us(ktime_get(), faults->packet[SOFTHCA_FAULT_DELAY]);
		if (faults->packet[SOFTHCA_FAULT_DELAY])
			softhca_count(dev, SOFTHCA_INJECTED_DELAYS);
		if (reorder && !faults->reordered) {
			softhca_count(dev, SOFTHCA_INJECTED_REORDERS);
			faults->reordered = skb;
		} else {
			__skb_queue_tail(&faults->delayed, skb);
			release_reordered(faults);
		}
	}
	spin_unlock_irq(&faults->lock);
	if (full)
		softhca_drop(dev, skb, SOFTHCA_DROPPED_BACKLOG);
}

void softhca_impair_transmit(struct softhca_device *dev, struct sk_buff *skb)
{
	struct sk_buff *copy = NULL;
	unsigned long hits;
	u32 bit;

	hits = softhca_impair_draw(&dev->faults, &bit);
	if (hits & BIT(SOFTHCA_FAULT_DROP)) {
		softhca_drop(dev, skb, SOFTHCA_INJECTED_DROPS);
		return;
	}
	if (hits & BIT(SOFTHCA_FAULT_DUPLICATE))
		copy = skb_copy(skb, GFP_ATOMIC | __GFP_NOWARN);
	if (hits & BIT(SOFTHCA_FAULT_CORRUPT)) {
		skb->data[skb->len - 1 - bit / BITS_PER_BYTE] ^= BIT(bit % BITS_PER_BYTE);
		softhca_count(dev, SOFTHCA_INJECTED_CORRUPTIONS);
	}
	queue_delayed(dev, skb, hits & BIT(SOFTHCA_FAULT_REORDER));
	if (copy) {
		softhca_count(dev, SOFTHCA_INJECTED_DUPLICATES);
		queue_delayed(dev, copy, false);
	}
	softhca_job_queue_softirq(&dev->faults.sender);
}

static bool is_stranded(const struct sk_buff *skb, const struct net *net)
{
	return !net || (skb_dst(skb) && skb_dst(skb)->ops == &net->ipv6.ip6_dst_ops);
}

/* Drop the waiting packets whose routes point into @net, or all of them if that is NULL. */
void softhca_impair_forget_netns(struct softhca_device *dev, const struct net *net)
{
	struct softhca_faults *faults = &dev->faults;
	struct sk_buff_head stranded;
	struct sk_buff *skb, *next;

	__skb_queue_head_init(&stranded);
	spin_lock_irq(&faults->lock);
	if (faults->reordered && is_stranded(faults->reordered, net))
		release_reordered(faults);
	skb_queue_walk_safe(&faults->delayed, skb, next) {
		if (is_stranded(skb, net)) {
			__skb_unlink(skb, &faults->delayed);
			__skb_queue_tail(&stranded, skb);
		}
	}
	spin_unlock_irq(&faults->lock);
	while ((skb = __skb_dequeue(&stranded))) {
		struct net_device *netdev = skb->dev;

		kfree_skb(skb);
		dev_put(netdev);
	}
}

void softhca_impair_init(struct softhca_device *dev)
{
	struct softhca_faults *faults = &dev->faults;

	spin_lock_init(&faults->lock);
	prandom_seed_state(&faults->random, faults->seed);
	__skb_queue_head_init(&faults->delayed);
	softhca_job_init(&faults->sender, &dev->kernel_group, softhca_impair_pass);
}

/* The device has no QP left to send more. */
void softhca_impair_stop(struct softhca_device *dev)
{
	softhca_impair_forget_netns(dev, NULL);
	softhca_job_stop(&dev->faults.sender);
}
