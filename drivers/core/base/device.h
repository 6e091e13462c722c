/* SPDX-License-Identifier: GPL-2.0 */
/* One adapter, with its one port. */
#ifndef SOFTHCA_BASE_DEVICE_H
#define SOFTHCA_BASE_DEVICE_H

#include <linux/hashtable.h>
#include <linux/ratelimit.h>
#include <linux/siphash.h>
#include <softhca/counters.h>

#include "base/fault.h"
#include "base/object.h"

#define SOFTHCA_PORT			1
#define SOFTHCA_MAX_PKEYS		128
#define SOFTHCA_MAX_FAST_REG_PAGES	512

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
	const struct softhca_transport_ops *transport;
	const struct softhca_link_ops *link;
	void *link_state;
	struct net_device *netdev;
	struct softhca_pci_sysfs *parent;
	struct softhca_port port;
	struct softhca_counters __percpu *counters;
	struct rdma_stat_desc counter_names[SOFTHCA_COUNTERS + SOFTHCA_MAX_VENDOR_COUNTERS];
	refcount_t users;		/* the RDMA core, and each context */
	struct softhca_sched_group kernel_group;
	struct softhca_claims kernel_claims;
	atomic_t backlog_bytes;		/* of the packets that wait for its QPs */

	struct softhca_table pds;
	struct softhca_table keys;
	struct softhca_table cqs;
	struct softhca_table srqs;
	struct softhca_table qps;
	struct softhca_table dms;
	atomic_t dm_units;
	atomic_t user_ahs;
	atomic_t windows;
	struct softhca_mcast_table groups;
	struct softhca_faults faults;
	struct task_struct *remover;	/* is removing or moving it; only compared */

	/* For the log. */
	struct task_struct *last_refused;	/* only compared */
	struct ratelimit_state drop_limit;
	u32 last_drop;

	/* Under the lock of the list of devices. */
	struct list_head node;
	bool registered;
	bool unregistering;
	struct work_struct removal;
};

static inline u32 softhca_max_mw(const struct softhca_model *model)
{
	return model->attrs.max_mw ?: model->limits.unadvertised_mw;
}

static inline bool softhca_is_iwarp(const struct softhca_device *dev)
{
	return dev->ibdev.node_type == RDMA_NODE_RNIC;
}

static inline struct softhca_device *to_sdev(const struct ib_device *ibdev)
{
	return container_of(ibdev, struct softhca_device, ibdev);
}

/* Each user holds a reference to the struct device as well. */
static inline void softhca_device_put(struct softhca_device *dev)
{
	if (refcount_dec_and_test(&dev->users))
		free_percpu(dev->counters);
	put_device(&dev->ibdev.dev);
}

static inline struct softhca_sched_group *softhca_group_of(const struct softhca_object *object)
{
	return object->ctx ? &to_sctx(object->ctx)->group : &object->dev->kernel_group;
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

static inline struct softhca_pd *to_pd(struct ib_pd *ibpd)
{
	return ibpd ? container_of(ibpd, struct softhca_pd, ibpd) : NULL;
}

int softhca_match_word(const char *const *words, size_t count, const char *text);
void softhca_count_traffic(const struct softhca_device *dev, enum softhca_traffic direction,
			   const union ib_gid *peer, u32 dest_qpn, u32 packets, u32 bytes);
u64 softhca_counter_read(const struct softhca_device *dev, enum softhca_counter counter);

void softhca_port_set_active(struct softhca_device *dev, bool active);
void softhca_device_event(struct softhca_device *dev, enum ib_event_type type);

#endif
