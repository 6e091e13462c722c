/* SPDX-License-Identifier: GPL-2.0 */
/* All that a vendor module includes: it describes a model and registers link types. */
#ifndef SOFTHCA_SOFTHCA_H
#define SOFTHCA_SOFTHCA_H

#include <linux/module.h>
#include <rdma/rdma_netlink.h>
#include <softhca/counters.h>
#include <softhca/doorbell.h>
#include <softhca/format.h>
#include <softhca/log.h>
#include <softhca/ring.h>

/**
 * struct softhca_abi - the private halves of the uverbs commands
 *
 * Hooks may sleep, and are called for a process's objects only. A create hook
 * finds the object numbered, and its request checked against the model's limits.
 * It reads the request, attaches memory and writes the response. Every hook but
 * open, create_cq and create_qp is optional. Without resize_cq, create_srq or
 * create_ah, that verb is refused.
 *
 * When open, create_cq, create_srq or create_qp fails, the core logs a reason, except for
 * -EOPNOTSUPP. Only the hook knows which feature is missing, or that the request was a probe.
 *
 * @reg_mr: a non-zero *@tag says that the region holds a ring. It is then pinned
 *	writable, gets no usable key, and waits for softhca_mem_from_tagged_mr().
 * @resize_cq: attach cq->next_ring, and raise cq->next_entries if need be. To
 *	keep the ring, attach nothing; switch_ring is then not called.
 * @driver_qp_type: tells from a create_qp request of IB_QPT_DRIVER which SOFTHCA_QPT_* it is for.
 *	Without it, the adapter has no DC.
 * @modify_qp: sees a change that the core has found valid, before it is made
 * @create_ah: calls softhca_ah_publish(), if WQEs name their address by a number
 * @alloc_dm: offers dm->mem to mmap(); a model with a max_dm_size needs it
 * @query_context: adds to the answer for a process that imports the context
 * @ioctls: optional; objects, methods and attributes of the vendor's own. Only those of the
 *	model's ABI count.
 * @private_caps: the caps that create_qp leaves in the QP are the core's own limits, and the
 *	provider gets back those that it asked for
 */
struct softhca_abi {
	const struct softhca_format *format;
	const struct softhca_doorbell_layout *doorbells;
	const struct uapi_definition *ioctls;
	bool private_caps;

	int (*open)(struct softhca_context *ctx, struct ib_udata *udata);
	int (*query_context)(struct softhca_context *ctx, struct uverbs_attr_bundle *attrs);
	int (*query_device)(struct ib_udata *udata);
	int (*alloc_pd)(struct softhca_context *ctx, struct softhca_pd *pd,
			struct ib_udata *udata);
	int (*reg_mr)(struct softhca_context *ctx, struct ib_udata *udata, u64 *tag);
	int (*create_cq)(struct softhca_cq *cq, const struct ib_cq_init_attr *attr,
			 struct ib_udata *udata);
	int (*resize_cq)(struct softhca_cq *cq, struct ib_udata *udata);
	int (*create_srq)(struct softhca_srq *srq, struct ib_udata *udata);
	int (*driver_qp_type)(struct ib_udata *udata, enum ib_qp_type *type);
	int (*create_qp)(struct softhca_qp *qp, struct ib_udata *udata);
	int (*modify_qp)(struct softhca_qp *qp, const struct ib_qp_attr *attr, int mask,
			 struct ib_udata *udata);
	int (*create_ah)(struct softhca_context *ctx, struct softhca_ah *ah,
			 struct ib_udata *udata);
	int (*alloc_dm)(struct softhca_dm *dm, struct uverbs_attr_bundle *attrs);
};

/* Zero-extends a request of at least @required bytes, and ignores what follows @size. */
int softhca_udata_read(struct ib_udata *udata, void *request, size_t size, size_t required);
/* Truncates the response to the room that the provider left, at least @required bytes. */
int softhca_udata_write(struct ib_udata *udata, const void *response, size_t size,
			size_t required);
/* For a handler of the vendor's ioctls. Return: the caller's context, or an error pointer. */
struct softhca_context *softhca_ioctl_context(const struct uverbs_attr_bundle *attrs);
/* Give @ah a free id of its context, from @first to @last. */
int softhca_ah_publish(struct softhca_ah *ah, u32 first, u32 last);

/* Regions can be re-registered. */
#define SOFTHCA_MR_REREG	BIT(0)
/* Writable memory is always pinned for writing, so re-registration can add that right. */
#define SOFTHCA_MR_PIN_WRITABLE	BIT(1)
/* IB_ZERO_BASED is honoured on a region. Other drivers accept the flag and ignore it. */
#define SOFTHCA_MR_ZERO_BASED	BIT(2)
/* A region of no bytes is refused with EOPNOTSUPP. */
#define SOFTHCA_MR_NOT_EMPTY	BIT(3)

/**
 * struct softhca_limits - the limits that struct ib_device_attr has no room for
 * @first_qpn: QP numbers run from here (at least 2) to @last_qpn
 * @xrc_target_qpn_flag: a bit, above @last_qpn, that the numbers of XRC targets have set
 * @first_cqn: CQs, SRQs and PDs are numbered from these, for as many as are allowed
 * @max_xrc_srqn: XRC SRQs' numbers go no higher; 0 if they are like any other's
 * @max_ring_wr: where the provider rounds a depth up before it asks, the most
 *	that it may ask for; 0 means max_qp_wr
 * @max_ring_cqe: the most CQEs that such a provider may ask for; 0 means max_cqe
 * @qp_types: BIT(IB_QPT_*) of those that a process may create
 * @send_opcodes: BIT_ULL(IB_WR_*) of those that a process may post
 * @cq_flags: the IB_UVERBS_CQ_FLAGS_* that the create hook honours
 * @unadvertised_mw: how many windows an adapter has whose max_mw is 0
 * @mr_flags: SOFTHCA_MR_*
 * @srq_limit_below_depth: an SRQ's limit may not equal its max_wr
 * @srq_may_be_empty: a process may ask for an SRQ whose max_wr is 0
 * @read_sink_is_remote: on iWARP, a READ's own buffers need IB_ACCESS_REMOTE_WRITE
 *
 * A memory key is an index, from 2 to max_mr + 1, above a tag of eight bits.
 */
struct softhca_limits {
	u32 first_qpn;
	u32 last_qpn;
	u32 xrc_target_qpn_flag;
	u32 first_cqn;
	u32 first_srqn;
	u32 first_pdn;
	u32 max_xrc_srqn;
	u32 max_ring_wr;
	u32 max_ring_cqe;
	u32 max_inline;
	u32 qp_types;
	u64 send_opcodes;
	u32 cq_flags;
	u32 unadvertised_mw;
	u32 mr_flags;
	bool srq_limit_below_depth;
	bool srq_may_be_empty;
	bool read_sink_is_remote;
};

/**
 * struct softhca_port_model - the adapter's one port
 * @ethernet_lid: the LID that it reports on Ethernet, where LIDs mean nothing
 * @pma_counters: what its counters/ directory holds on Ethernet
 * @pkeys: the length of its P_Key table on InfiniBand
 * @blank_attribute: a vendor's own subnet management attribute, which managers ask this
 *	adapter for, and which it answers with zeroes; or 0
 */
struct softhca_port_model {
	enum ib_mtu max_mtu;
	u32 max_msg_size;
	u16 gids;
	u16 pkeys;
	u16 blank_attribute;
	u16 ethernet_lid;
	enum softhca_pma_counters pma_counters;
	enum ib_port_width width;
	enum ib_port_speed speed;
};

/**
 * struct softhca_qp_change - a modify_qp request, which a model may adjust
 * @attr: the values, not yet checked against any limit
 * @mask: which of them count; the state machine has accepted it
 * @active_mtu: the port's
 */
struct softhca_qp_change {
	struct ib_qp_attr attr;
	int mask;
	enum ib_mtu active_mtu;
};

/**
 * struct softhca_model - one adapter
 * @name: for node_desc, such as "Acme X100"
 * @hca_type: the sysfs file of that name; so are @board_id and @fw_version
 * @pci_driver: optional; the driver that binds the card, which device/driver names in sysfs
 * @pcie_generation: of the card's bus link, which has @pcie_lanes; 0 if it is not PCIe
 * @attrs: what query_device reports and the core enforces. The core adds the
 *	GUID and the page sizes. Zero max_srq, max_mw, max_mcast_grp, max_dm_size,
 *	atomic_cap, cq_caps or odp_caps turns that feature off, and kernel consumers get fast
 *	registration only with IB_DEVICE_MEM_MGT_EXTENSIONS.
 * @counters: the real driver's files in hw_counters/, of which there are @num_counters
 * @adjust_qp: optional; alters @change as the real driver does, or refuses it with
 *	softhca_refuse_modify_qp(). It is called for kernel consumers too, so it must not use
 *	qp->object.priv.
 */
struct softhca_model {
	const char *name;
	const char *hca_type;
	const char *board_id;
	const char *fw_version;
	enum rdma_driver_id driver_id;
	u32 abi_version;
	u16 pci_vendor;
	u16 pci_device;
	const char *pci_driver;
	u8 pcie_generation;
	u8 pcie_lanes;
	struct ib_device_attr attrs;
	struct softhca_limits limits;
	struct softhca_port_model port;
	const struct softhca_vendor_counter *counters;
	unsigned int num_counters;
	int (*adjust_qp)(const struct softhca_qp *qp, struct softhca_qp_change *change);
	const struct softhca_abi *abi;
};

/* A protocol is a transport and the link layer that carries it. */
enum softhca_protocol {
	SOFTHCA_ROCE_V2,
	SOFTHCA_INFINIBAND,
	SOFTHCA_IWARP,
};

/* One type of "rdma link add". Define it with SOFTHCA_LINK_TYPE(). */
struct softhca_link_type {
	struct rdma_link_ops ops;
	const struct softhca_model *model;
	enum softhca_protocol protocol;
};

int softhca_newlink(const struct softhca_link_type *type, const char *name,
		    struct net_device *netdev);
int softhca_register_types(struct softhca_link_type *const *types);
void softhca_unregister_types(struct softhca_link_type *const *types);

/* newlink is not told its type, so each type needs a function of its own. */
#define SOFTHCA_LINK_TYPE(variable, type_name, type_model, type_protocol)	\
	static struct softhca_link_type variable;				\
	static int variable##_newlink(const char *name, struct net_device *dev)	\
	{									\
		return softhca_newlink(&(variable), name, dev);			\
	}									\
	static struct softhca_link_type variable = {				\
		.ops = { .type = type_name, .newlink = variable##_newlink },	\
		.model = (type_model),						\
		.protocol = (type_protocol),					\
	};									\
	MODULE_ALIAS_RDMA_LINK(type_name)

#define module_softhca_types(...)						\
	static struct softhca_link_type *const link_types[] = { __VA_ARGS__, NULL }; \
	static int __init link_types_init(void)					\
	{									\
		return softhca_register_types(link_types);			\
	}									\
	static void __exit link_types_exit(void)				\
	{									\
		softhca_unregister_types(link_types);				\
	}									\
	module_init(link_types_init);						\
	module_exit(link_types_exit)

#endif
