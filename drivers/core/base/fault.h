/* SPDX-License-Identifier: GPL-2.0 */
/* Fault injection. While a fault is off, it costs one test of a word. */
#ifndef SOFTHCA_BASE_FAULT_H
#define SOFTHCA_BASE_FAULT_H

#include <linux/prandom.h>
#include <linux/skbuff.h>
#include <rdma/ib_verbs.h>

#include "base/sched.h"

#define SOFTHCA_PPM		1000000
#define SOFTHCA_MAX_DELAY_US	1000000

struct softhca_device;

enum softhca_packet_fault {
	SOFTHCA_FAULT_DROP,
	SOFTHCA_FAULT_DUPLICATE,
	SOFTHCA_FAULT_REORDER,
	SOFTHCA_FAULT_CORRUPT,
	SOFTHCA_FAULT_DELAY,
	SOFTHCA_PACKET_FAULTS
};

enum softhca_verb {
	SOFTHCA_VERB_NONE,
	SOFTHCA_VERB_OPEN_DEVICE,
	SOFTHCA_VERB_ALLOC_PD,
	SOFTHCA_VERB_OPEN_XRCD,
	SOFTHCA_VERB_REG_MR,
	SOFTHCA_VERB_REREG_MR,
	SOFTHCA_VERB_ALLOC_MR,
	SOFTHCA_VERB_ALLOC_MW,
	SOFTHCA_VERB_CREATE_CQ,
	SOFTHCA_VERB_RESIZE_CQ,
	SOFTHCA_VERB_CREATE_SRQ,
	SOFTHCA_VERB_MODIFY_SRQ,
	SOFTHCA_VERB_CREATE_QP,
	SOFTHCA_VERB_MODIFY_QP,
	SOFTHCA_VERB_QUERY_QP,
	SOFTHCA_VERB_CREATE_AH,
	SOFTHCA_VERB_ATTACH_MCAST,
	SOFTHCA_VERBS
};

struct softhca_faults {
	spinlock_t lock;		/* all below; nests inside any other lock */
	bool impaired;
	bool port_down;
	bool fatal;
	/* Parts per million, but microseconds for the delay. */
	u32 packet[SOFTHCA_PACKET_FAULTS];
	u64 seed;
	struct rnd_state random;
	struct sk_buff_head delayed;	/* in order; each has its time in tstamp */
	struct sk_buff *reordered;	/* leaves after the next packet */
	struct softhca_job sender;

	u32 qpn;
	enum ib_wc_status qp_status;

	enum softhca_verb verb;
	u32 verb_countdown;
	int verb_errno;
};

extern const struct attribute_group softhca_faults_group;

void softhca_impair_init(struct softhca_device *dev);
void softhca_impair_stop(struct softhca_device *dev);
void softhca_impair_forget_netns(struct softhca_device *dev, const struct net *net);
void softhca_impair_transmit(struct softhca_device *dev, struct sk_buff *skb);
enum ib_wc_status __softhca_fault_in_qp(struct softhca_device *dev, u32 qpn);
void softhca_fault_forget_qp(struct softhca_device *dev, u32 qpn);
int softhca_fault_in_verb(struct ib_device *ibdev, enum softhca_verb verb);
void softhca_fault_fatal(struct softhca_device *dev);

#endif
