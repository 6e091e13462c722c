/* SPDX-License-Identifier: GPL-2.0 */
/* What the conformance cases expect of one adapter and its provider. */
#ifndef HARNESS_PROFILE_H
#define HARNESS_PROFILE_H

#include <linux/types.h>

/* Beyond RC SEND, WRITE and READ, which every device has. */
enum feature {
	F_UC		= 0x0001,
	F_UD		= 0x0002,
	F_MULTICAST	= 0x0004,
	F_SRQ		= 0x0008,
	F_XRC		= 0x0010,
	F_ATOMIC	= 0x0020,
	F_MW_TYPE1	= 0x0040,
	F_MW_TYPE2	= 0x0080,
	F_REREG		= 0x0100,
	F_CQ_RESIZE	= 0x0200,
	F_CQ_EX		= 0x0400,
	F_TIMESTAMP	= 0x0800,
	F_SRQ_RESIZE	= 0x1000,
	F_SEND_INV	= 0x2000,
	F_BLOCK_SELF	= 0x4000,
	F_CQ_MODERATION	= 0x8000,
	F_WR_API	= 0x10000,
	F_ODP		= 0x20000,
	F_DM		= 0x40000,
	F_DC		= 0x80000,
	F_SEND_IMM	= 0x100000,
	F_WRITE_IMM	= 0x200000,
	/* ibv_modify_qp() connects a QP, and gives it PSNs, a path MTU, timers and rights. */
	F_BY_HAND	= 0x400000,
	/* A request waits for its acknowledgement, and so for a receive, and learns of a refusal. */
	F_ACKS		= 0x800000,
	F_IWARP		= 0x1000000,
};

/* What every adapter has unless it speaks iWARP, so that no profile lists it. */
#define IB_TRANSPORT_FEATURES (F_SEND_IMM | F_WRITE_IMM | F_BY_HAND | F_ACKS)

/* Faults of a stock provider that show on the card too. */
enum bug {
	/* A WRITE with immediate may complete as IBV_WC_RECV. */
	BUG_WRITE_IMM_AS_RECV		= 0x00001,
	/* The extended CQ gives receives the wrong opcode; which, depends on the release. */
	BUG_EX_RECV_OPCODE		= 0x00002,
	/* An error lands on the oldest send that no CQE has named, even one that succeeded. */
	BUG_ERROR_ON_OLDEST		= 0x00004,
	/* A receive without SGEs inherits the buffer of the receive before it. */
	BUG_EMPTY_RECV_INHERITS		= 0x00008,
	/* Running out of RNR retries may be reported as IBV_WC_FATAL_ERR. */
	BUG_RNR_AS_FATAL		= 0x00010,
	/* Posting to a QP in ERR is refused. */
	BUG_NO_POST_IN_ERR		= 0x00020,
	/* Flush completions may lack qp_num. */
	BUG_FLUSH_WITHOUT_QP_NUM	= 0x00040,
	/* A failed SRQ receive is never reported. */
	BUG_SRQ_ERROR_LOST		= 0x00080,
	/* RESET is reached only from ERR. */
	BUG_RESET_ONLY_FROM_ERR		= 0x00100,
	/* Re-arming a CQ takes effect at the next poll. */
	BUG_ARM_DEFERRED		= 0x00200,
	/* IBV_WC_WITH_INV never appears. */
	BUG_NO_INV_FLAG			= 0x00400,
	/* Posting does not hold receives to the depth that creation returned. */
	BUG_RECV_DEPTH_UNCHECKED	= 0x00800,
	/* Posting does not hold sends to the depth that creation returned. */
	BUG_SEND_DEPTH_UNCHECKED	= 0x01000,
	/* A refusal may leave errno unset. */
	BUG_ERRNO_UNSET			= 0x02000,
	/* IBV_SEND_INLINE is ignored on UD. */
	BUG_NO_UD_INLINE		= 0x04000,
	/* The device sees a ring's size but not its depth, so cannot hold it to max_qp_wr. */
	BUG_DEPTH_HIDDEN		= 0x08000,
	/* A flush takes in unsignalled sends that had succeeded. */
	BUG_FLUSHES_SUCCESSES		= 0x10000,
	/* Every address handle of a context names the destination of its first. */
	BUG_ONE_AH			= 0x20000,
	/* ibv_wr_*() on a full queue fails, but first overwrites the request before. */
	BUG_WR_OVERFLOW_OVERWRITES	= 0x40000,
	/* Not the provider but the device: a responder that fails raises no event. */
	BUG_SILENT_RESPONDER		= 0x80000,
	/* A late ACK between the responses to a READ completes it, with data missing. */
	BUG_LATE_ACK_ENDS_READ		= 0x100000,
	/* A READ of no bytes is not answered when it is sent again. */
	BUG_EMPTY_READ_ONCE		= 0x200000,
	/* Unless it is fenced, a request may complete before a READ that was posted earlier. */
	BUG_OVERTAKES_READS		= 0x400000,
};

/* Where a card or its kernel driver departs from what the others do. */
enum quirk {
	/* A QP has every right, and a READ depth of 0 stands for the greatest. */
	Q_QP_ALWAYS_OPEN	= 0x0001,
	/* A QP that has gone back to RESET cannot leave it. */
	Q_RESET_IS_FINAL	= 0x0002,
	/* READ depths are rounded up to a power of two. */
	Q_ROUNDS_READ_DEPTHS	= 0x0004,
	/* A max_rd_atomic of 0 allows one READ. */
	Q_DEPTH_0_IS_1		= 0x0008,
	Q_LOWERS_PATH_MTU	= 0x0010,
	Q_NO_MTU_256		= 0x0020,
	Q_UC_IS_EINVAL		= 0x0040,
	Q_SRQ_LIMIT_BELOW_DEPTH	= 0x0080,
	Q_ZERO_BASED_MR		= 0x0100,
	Q_NO_EMPTY_MR		= 0x0200,
	/* Re-registration cannot give write access to a region that had none. */
	Q_REREG_ADDS_NO_WRITE	= 0x0400,
	/* A READ with one SGE of 0 bytes fails. */
	Q_NO_EMPTY_READ_SGE	= 0x0800,
	/* IBV_DEVICE_MEM_MGT_EXTENSIONS is clear. */
	Q_NO_MEM_MGT		= 0x1000,
	/* An address handle serves the QPs of any PD. */
	Q_AH_OF_ANY_PD		= 0x2000,
	/* On Ethernet, a datagram's wc.sl is 2 if it came by IPv4, and 1 by IPv6. */
	Q_SL_IS_IP_VERSION	= 0x4000,
	/* A READ's own buffer needs REMOTE_WRITE, as the response is a tagged message. */
	Q_READ_SINK_IS_REMOTE	= 0x8000,
};

/* Advertised values. A field left at zero is not compared. */
struct limits {
	__u64 max_mr_size;
	__u32 max_msg_sz;
	int max_qp;
	int max_qp_wr;
	int max_sge;
	int max_sge_rd;
	int max_cq;
	int max_cqe;
	int max_mr;
	int max_pd;
	int max_qp_rd_atom;
	int max_qp_init_rd_atom;
	int max_srq;
	int max_srq_wr;
	int max_srq_sge;
	int max_mcast_qp_attach;
	int max_inline;		/* on an RC QP with one SGE */
	int max_mtu;		/* in bytes */
	int gid_tbl_len;
	int max_cq_period;
};

/* Cases, named by a glob, that cannot pass on this adapter. */
struct exemption {
	const char *cases;
	const char *reason;
};

#define ANY_PART 0xffffffff

struct profile {
	const char *name;
	const char *provider;		/* if it is not called @name */
	__u32 vendor_id;
	__u32 part_id;
	const char *node_desc;		/* a word that the node description holds */
	int ethernet_lid;		/* the LID that a RoCE port reports */
	unsigned int features;
	/* Features that the provider offers only from rdma-core @late_release on. */
	unsigned int late_features;
	int late_release;
	unsigned int bugs;
	unsigned int quirks;
	int send_sges;			/* if a send may have more than max_sge */
	int recv_sges;			/* if a receive may have more than max_sge */
	int recv_depth;			/* if a receive queue may be deeper than max_qp_wr */
	int cq_slots;			/* if every CQ has this many, whatever its size */
	struct limits limits;
	const struct exemption *exemptions;	/* ends with an empty entry */
	struct profile *next;
};

void profile_register(struct profile *profile);

#define REGISTER_PROFILE(profile)					\
	static void __attribute__((constructor)) register_profile(void)	\
	{								\
		profile_register(&(profile));				\
	}

#endif
