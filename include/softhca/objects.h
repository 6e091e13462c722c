/* SPDX-License-Identifier: GPL-2.0 */
/* The verbs objects, as far as a vendor module sees them. */
#ifndef SOFTHCA_OBJECTS_H
#define SOFTHCA_OBJECTS_H

#include <rdma/ib_verbs.h>
#include <softhca/mem.h>

struct softhca_abi;
struct softhca_context;
struct softhca_device;
struct softhca_format;
struct softhca_model;

/**
 * struct softhca_object - what contexts, CQs, QPs and SRQs have in common
 * @id: the CQ, QP or SRQ number
 * @ctx: the process's context, or NULL for a kernel consumer's object
 * @dev: the device, which is opaque
 * @model: the adapter
 * @format: that of its rings
 * @priv: the vendor's zeroed state, of the size that its format asks for
 */
struct softhca_object {
	u32 id;
	struct softhca_context *ctx;
	struct softhca_device *dev;
	const struct softhca_model *model;
	const struct softhca_format *format;
	void *priv;
};

/**
 * struct softhca_context - one open of the device
 * @object: owns what the open hook attaches
 * @is_infiniband: whether the port's link layer is InfiniBand
 * @abi: starts as the model's; the open hook may choose another
 * @traps_doorbells: every store to a SOFTHCA_PAGE_PREFER_TRAP page reaches a doorbell hook
 * @pushes: the provider is to be offered the adapter's push mode
 * @forbids_fork: for the open hook to set; no other process may map or inherit its memory
 */
struct softhca_context {
	struct softhca_object object;
	bool is_infiniband;
	const struct softhca_abi *abi;
	bool traps_doorbells;
	bool pushes;
	bool forbids_fork;
};

/* @on_demand: it has had a region whose pages are not pinned */
struct softhca_pd {
	struct ib_pd ibpd;
	u32 id;
	bool on_demand;
	const struct softhca_context *ctx;
};

/**
 * struct softhca_av - a destination, by value
 * @global: whether @dgid, @sgid_index and the other GRH fields are set
 */
struct softhca_av {
	union ib_gid dgid;
	u32 flow_label;
	u16 dlid;
	u8 sl;
	u8 path_bits;
	u8 sgid_index;
	u8 hop_limit;
	u8 traffic_class;
	bool global;
};

/* @dmac: on Ethernet, the neighbour that the RDMA core found as a process made the handle */
struct softhca_ah {
	struct ib_ah ibah;
	u32 id;
	struct softhca_context *ctx;
	struct softhca_av av;
	u8 dmac[ETH_ALEN];
};

/* Device memory is handed out in multiples of this many bytes. */
#define SOFTHCA_DM_UNIT	64

/* A piece of device memory. Its number is below max_dm_size / SOFTHCA_DM_UNIT. */
struct softhca_dm {
	struct softhca_object object;
	struct softhca_mem mem;
	struct ib_dm ibdm;
	u32 units;
};

/* Which completions raise the next event. Each includes the one before it. */
enum softhca_arm {
	SOFTHCA_ARM_NONE,
	SOFTHCA_ARM_SOLICITED,
	SOFTHCA_ARM_ANY,
};

/**
 * struct softhca_cq - a completion queue
 * @entries: the size that the consumer is told; the create hook may raise it
 * @notifies: whether anyone listens for completion events
 * @ring: where the create hook attaches the ring
 * @next_ring: where the resize hook attaches the ring that will replace it
 * @next_entries: the size that the resize hook was asked for, which it may raise
 * @arm: the strongest request since the last event; raise it with softhca_cq_arm()
 */
struct softhca_cq {
	struct softhca_object object;
	u32 entries;
	bool notifies;
	struct softhca_mem ring;
	struct softhca_mem next_ring;
	u32 next_entries;
	enum softhca_arm arm;
};

/**
 * struct softhca_srq - a shared receive queue
 * @max_wr: as requested; the create hook may raise it
 * @max_sge: as requested; the create hook may raise it
 * @xrc_cq: the CQ of an XRC SRQ, or NULL for a plain one
 */
struct softhca_srq {
	struct softhca_object object;
	u32 max_wr;
	u32 max_sge;
	struct softhca_pd *pd;
	struct softhca_cq *xrc_cq;
};

/*
 * The Dynamically Connected service, whose QPs are IB_QPT_DRIVER to the RDMA core. An initiator
 * sends reliably to the target that each request names. A target receives from any, by an SRQ.
 */
#define SOFTHCA_QPT_DCI	IB_QPT_RESERVED1
#define SOFTHCA_QPT_DCT	IB_QPT_RESERVED2

/**
 * struct softhca_qp - a queue pair
 * @cap: as requested; the create hook may change it, and the consumer is usually told
 * @signal_all: the core applies it, so formats need not
 * @state: steady in the modify hook only
 * @was_reset: it has gone back to RESET from another state
 * @is_audited: it is made under strict=on, so the core gains by seeing each receive posted
 * @access_key: for the create hook of a DCT to set; a DCI must know it
 *
 * An XRC target has no queues, and no hook is called to create or run it. A DCT has none either,
 * but it is created by the hook, and its format must find no send in it.
 */
struct softhca_qp {
	struct softhca_object object;
	enum ib_qp_type type;
	struct ib_qp_cap cap;
	bool signal_all;
	enum ib_qp_state state;
	bool was_reset;
	bool is_audited;
	struct softhca_pd *pd;
	struct softhca_cq *send_cq;
	struct softhca_cq *recv_cq;
	struct softhca_srq *srq;
	u64 access_key;
};

static inline bool softhca_qp_is_dc(const struct softhca_qp *qp)
{
	return qp->type == SOFTHCA_QPT_DCI || qp->type == SOFTHCA_QPT_DCT;
}

static inline bool softhca_qp_has_rq(const struct softhca_qp *qp)
{
	return !qp->srq && qp->type != IB_QPT_XRC_INI && qp->type != IB_QPT_XRC_TGT &&
	       qp->type != SOFTHCA_QPT_DCI;
}

#endif
