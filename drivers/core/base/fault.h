/* SPDX-License-Identifier: GPL-2.0 */
/* Fault injection. While a fault is off, it costs one test of a word. */
#ifndef SOFTHCA_BASE_FAULT_H
#define SOFTHCA_BASE_FAULT_H

#include <linux/prandom.h>
#include <linux/skbuff.h>
#include <softhca/counters.h>

#include "base/sched.h"
#include "base/strict.h"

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

#define SOFTHCA_NAMED_VERBS(X)						\
	X(SOFTHCA_VERB_OPEN_DEVICE, "open_device")			\
	X(SOFTHCA_VERB_ALLOC_PD, "alloc_pd")				\
	X(SOFTHCA_VERB_OPEN_XRCD, "open_xrcd")				\
	X(SOFTHCA_VERB_REG_MR, "reg_mr")				\
	X(SOFTHCA_VERB_REREG_MR, "rereg_mr")				\
	X(SOFTHCA_VERB_ALLOC_MR, "alloc_mr")				\
	X(SOFTHCA_VERB_ALLOC_MW, "alloc_mw")				\
	X(SOFTHCA_VERB_ALLOC_DM, "alloc_dm")				\
	X(SOFTHCA_VERB_CREATE_CQ, "create_cq")				\
	X(SOFTHCA_VERB_RESIZE_CQ, "resize_cq")				\
	X(SOFTHCA_VERB_CREATE_SRQ, "create_srq")			\
	X(SOFTHCA_VERB_MODIFY_SRQ, "modify_srq")			\
	X(SOFTHCA_VERB_CREATE_QP, "create_qp")				\
	X(SOFTHCA_VERB_MODIFY_QP, "modify_qp")				\
	X(SOFTHCA_VERB_QUERY_QP, "query_qp")				\
	X(SOFTHCA_VERB_CREATE_AH, "create_ah")				\
	X(SOFTHCA_VERB_ATTACH_MCAST, "attach_mcast")

enum softhca_verb { SOFTHCA_VERB_NONE, SOFTHCA_NAMED_VERBS(SOFTHCA_ENUMERATOR) SOFTHCA_VERBS };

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

	/* These are read and written with no lock. */
	enum softhca_strict strict;
	unsigned long ignored_rules;	/* BIT(enum softhca_rule_id) */
};

extern const char *const softhca_verb_names[SOFTHCA_VERBS];
extern const char *const softhca_errno_names[EDQUOT + 1];

static inline const char *softhca_errno_name(unsigned int number)
{
	return (number <= EDQUOT ? softhca_errno_names[number] : NULL) ?: "a rare errno";
}

enum ib_wc_status softhca_fault_take(struct softhca_device *dev, u32 qpn);
int softhca_fault_in_verb(struct ib_device *ibdev, enum softhca_verb verb);

#endif
