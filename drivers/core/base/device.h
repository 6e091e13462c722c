/* SPDX-License-Identifier: GPL-2.0 */
/* One adapter, with its one port. */
#ifndef SOFTHCA_BASE_DEVICE_H
#define SOFTHCA_BASE_DEVICE_H

#include <linux/hashtable.h>
#include <linux/siphash.h>
#include <softhca/counters.h>

#include "base/fault.h"
#include "base/object.h"
#include "base/sched.h"

#define SOFTHCA_PORT			1
#define SOFTHCA_MAX_PKEYS		128
#define SOFTHCA_MAX_FAST_REG_PAGES	512

struct softhca_link_ops;
struct softhca_pci_sysfs;

/* The link keeps these current; the transport reads them without a lock. */
struct softhca_port {
	bool active;
	enum ib_mtu mtu;
	enum ib_mtu netdev_mtu;		/* on Ethernet; it may be more than the adapter's */
	u16 num_pkeys;
	u16 pkeys[SOFTHCA_MAX_PKEYS];
};

struct softhca_mcast_table {
	struct mutex lock;	/* all below; readers of members use RCU */
	DECLARE_HASHTABLE(members, 8);
	hsiphash_key_t hash_key;
	struct xarray users;	/* how many memberships each has, by uid */
	u32 num_groups;
	u32 num_attachments;
};

struct softhca_counters {
	u64 value[SOFTHCA_ALL_COUNTERS];
};

struct softhca_device {
	struct ib_device ibdev;
	const struct softhca_link_type *type;
	const struct softhca_model *model;
	const struct softhca_link_ops *link;
	void *link_state;
	struct net_device *netdev;
	struct softhca_pci_sysfs *parent;
	struct softhca_port port;
	struct softhca_counters __percpu *counters;
	struct rdma_stat_desc counter_names[SOFTHCA_COUNTERS + SOFTHCA_MAX_VENDOR_COUNTERS];
	refcount_t users;		/* the RDMA core, and each context */
	struct softhca_sched_group kernel_group;
	atomic_t backlog_bytes;		/* of the packets that wait for its QPs */

	struct softhca_table pds;
	struct softhca_table keys;
	struct softhca_table cqs;
	struct softhca_table srqs;
	struct softhca_table qps;
	atomic_t user_ahs;
	atomic_t windows;
	struct softhca_mcast_table groups;
	struct softhca_faults faults;
	bool leaving;

	/* Under the lock of the list of devices. */
	struct list_head node;
	bool registered;
	bool unregistering;
	struct work_struct removal;
};

extern struct workqueue_struct *softhca_event_wq;
extern struct workqueue_struct *softhca_removal_wq;

int softhca_devices_init(void);
void softhca_devices_exit(void);

static inline u32 softhca_max_mw(const struct softhca_model *model)
{
	return model->attrs.max_mw ?: model->limits.unadvertised_mw;
}

static inline struct softhca_device *to_sdev(const struct ib_device *ibdev)
{
	return container_of(ibdev, struct softhca_device, ibdev);
}

static inline void softhca_device_get(struct softhca_device *dev)
{
	refcount_inc(&dev->users);
	get_device(&dev->ibdev.dev);
}

static inline void softhca_device_put(struct softhca_device *dev)
{
	if (refcount_dec_and_test(&dev->users))
		free_percpu(dev->counters);
	put_device(&dev->ibdev.dev);
}

static inline struct softhca_sched_group *softhca_group_of(const struct softhca_object *object)
{
	return object->ctx ? object->ctx->group : &object->dev->kernel_group;
}

static inline void softhca_count_many(const struct softhca_device *dev,
				      enum softhca_counter counter, u64 amount)
{
	this_cpu_add(dev->counters->value[counter], amount);
}

static inline void softhca_count(const struct softhca_device *dev, enum softhca_counter counter)
{
	softhca_count_many(dev, counter, 1);
}

void softhca_count_traffic(const struct softhca_device *dev, enum softhca_traffic direction,
			   const union ib_gid *peer, u32 dest_qpn, u32 packets, u32 bytes);
u64 softhca_counter_read(const struct softhca_device *dev, enum softhca_counter counter);

/* Whether the RDMA core is destroying what consumers have left, to remove or move the device. */
static inline bool softhca_device_leaving(const struct softhca_device *dev)
{
	return READ_ONCE(dev->leaving);
}

/* Return: the status that the request which @qpn is starting must have. */
static inline enum ib_wc_status softhca_fault_in_qp(struct softhca_device *dev, u32 qpn)
{
	if (likely(READ_ONCE(dev->faults.qp_status) == IB_WC_SUCCESS))
		return IB_WC_SUCCESS;
	return __softhca_fault_in_qp(dev, qpn);
}

static inline bool softhca_port_forced_down(const struct softhca_device *dev)
{
	return READ_ONCE(dev->faults.port_down);
}

void softhca_port_set_active(struct softhca_device *dev, bool active);
void softhca_device_event(struct softhca_device *dev, enum ib_event_type type);

/* Each file of verbs offers its own. */
extern const struct ib_device_ops softhca_ah_ops;
extern const struct ib_device_ops softhca_ucontext_ops;
extern const struct ib_device_ops softhca_counter_ops;
extern const struct ib_device_ops softhca_cq_ops;
extern const struct ib_device_ops softhca_query_ops;
extern const struct ib_device_ops softhca_post_ops;
extern const struct ib_device_ops softhca_mr_ops;
extern const struct ib_device_ops softhca_mcast_ops;
extern const struct ib_device_ops softhca_pd_ops;
extern const struct ib_device_ops softhca_pma_ops;
extern const struct ib_device_ops softhca_port_ops;
extern const struct ib_device_ops softhca_qp_modify_ops;
extern const struct ib_device_ops softhca_qp_ops;
extern const struct ib_device_ops softhca_rereg_ops;
extern const struct ib_device_ops softhca_restrack_ops;
extern const struct ib_device_ops softhca_srq_ops;
extern const struct ib_device_ops softhca_mw_ops;
extern const struct ib_device_ops softhca_xrcd_ops;

#endif
