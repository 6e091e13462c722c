// SPDX-License-Identifier: GPL-2.0
/*
 * Adding and removing devices.
 *
 * A device borrows a real driver's id, so the RDMA core's helpers that go by id
 * are off limits: ib_device_set_netdev() would show our devices to that driver's
 * notifiers, and ib_unregister_driver() would remove its adapters. So we keep a list.
 */
#include <linux/if_arp.h>
#include <linux/rtnetlink.h>

#include "base/pci_sysfs.h"
#include "device/device.h"
#include "device/fault_sysfs.h"
#include "link/impair.h"
#include "transport/ib/qp.h"
#include "transport/iwarp/qp.h"
#include "verbs/odp.h"
#include "verbs/orphan.h"
#include "verbs/verbs.h"

/* A link type names its transport and its link layer through this table. */
static const struct {
	const struct softhca_transport_ops *transport;
	const struct softhca_link_ops *link;
} protocols[] = {
	[SOFTHCA_ROCE_V2] = { &softhca_ib_transport, &softhca_roce_link_ops },
	[SOFTHCA_INFINIBAND] = { &softhca_ib_transport, &softhca_ib_link_ops },
	[SOFTHCA_IWARP] = { &softhca_iwarp_transport, &softhca_iwarp_link_ops },
};

static LIST_HEAD(devices);
static DEFINE_MUTEX(devices_lock);	/* nests inside RTNL */
static DECLARE_WAIT_QUEUE_HEAD(unregister_wait);

static void softhca_remove_device(struct work_struct *work)
{
	struct softhca_device *dev = container_of(work, struct softhca_device, removal);

	/* Does nothing if "rdma link del" came first. */
	ib_unregister_device(&dev->ibdev);
	put_device(&dev->ibdev.dev);
}

static void queue_unregister(struct softhca_device *dev)
{
	lockdep_assert_held(&devices_lock);

	dev->unregistering = true;
	if (!dev->registered)
		return;
	dev->registered = false;
	get_device(&dev->ibdev.dev);
	queue_work(softhca_wq[SOFTHCA_WQ_REMOVE], &dev->removal);
}

static int softhca_netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct net_device *netdev = netdev_notifier_info_to_dev(info);
	struct softhca_device *dev;

	mutex_lock(&devices_lock);
	list_for_each_entry(dev, &devices, node) {
		if (dev->netdev != netdev || dev->unregistering)
			continue;
		/* A netdev that only moves to another namespace stays registered. */
		if (netdev->reg_state != NETREG_REGISTERED)
			queue_unregister(dev);
		else if (dev->registered)
			dev->link->netdev_changed(dev, event);
	}
	mutex_unlock(&devices_lock);
	return NOTIFY_DONE;
}

static struct notifier_block netdev_notifier = { .notifier_call = softhca_netdev_event };

/* Also called when a device arrives in another namespace. */
static int softhca_client_add(struct ib_device *ibdev)
{
	struct softhca_device *dev;

	if (ibdev->ops.owner != THIS_MODULE)
		return -EOPNOTSUPP;
	dev = to_sdev(ibdev);
	/* No event can be raised during a move, so the RDMA core must read the port again. */
	if (dev->remover)
		softhca_device_event(dev, READ_ONCE(dev->port.active) ? IB_EVENT_PORT_ACTIVE :
									IB_EVENT_PORT_ERR);
	WRITE_ONCE(dev->remover, NULL);
	return 0;
}

static void softhca_client_remove(struct ib_device *ibdev, void *unused)
{
	WRITE_ONCE(to_sdev(ibdev)->remover, current);
}

/* The newest client is told first, so this one knows before uverbs destroys anything. */
static struct ib_client device_client = {
	.name = "softhca",
	.add = softhca_client_add,
	.remove = softhca_client_remove,
};

int softhca_devices_init(void)
{
	int err = ib_register_client(&device_client);

	if (err)
		return err;
	err = register_netdevice_notifier(&netdev_notifier);
	if (err)
		ib_unregister_client(&device_client);
	return err;
}

void softhca_devices_exit(void)
{
	unregister_netdevice_notifier(&netdev_notifier);
	ib_unregister_client(&device_client);
}

/* The RDMA core calls this for a device in any state from init_device() onwards. */
static void softhca_dealloc_driver(struct ib_device *ibdev)
{
	struct softhca_device *dev = to_sdev(ibdev);

	mutex_lock(&devices_lock);
	dev->registered = false;
	dev->unregistering = true;
	mutex_unlock(&devices_lock);

	softhca_impair_stop(dev);
	if (dev->link_state)
		dev->link->detach(dev);
	softhca_pci_sysfs_remove(dev);
	softhca_device_put(dev);
	dev_put(dev->netdev);

	/* From here on the vendor module may go. */
	mutex_lock(&devices_lock);
	list_del(&dev->node);
	mutex_unlock(&devices_lock);
	wake_up_all(&unregister_wait);
}

static void set_ops(struct softhca_device *dev)
{
	const struct softhca_model *model = dev->model;
	const struct ib_device_ops *const groups[] = {
		&softhca_ah_ops, &softhca_ucontext_ops, &softhca_counter_ops,
		&softhca_cq_ops, &softhca_query_ops, &softhca_post_ops, &softhca_mr_ops,
		&softhca_pd_ops, &softhca_qp_modify_ops, &softhca_qp_ops, dev->link->ops,
		/* The first to set an op wins, so an InfiniBand link keeps its own agent. */
		model->port.pma_counters ? &softhca_pma_ops : NULL,
		softhca_is_iwarp(dev) ? &softhca_iw_cm_ops : NULL,
		model->attrs.max_mcast_grp ? &softhca_mcast_ops : NULL,
		softhca_max_mw(model) ? &softhca_mw_ops : NULL,
		model->attrs.max_dm_size ? &softhca_dm_ops : NULL,
		softhca_model_has_odp(model) ? &softhca_odp_ops : NULL,
		model->attrs.max_srq ? &softhca_srq_ops : NULL,
		model->limits.mr_flags & SOFTHCA_MR_REREG ? &softhca_rereg_ops : NULL,
		model->limits.qp_types & BIT(IB_QPT_XRC_TGT) ? &softhca_xrcd_ops : NULL,
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(groups); i++)
		if (groups[i])
			ib_set_device_ops(&dev->ibdev, groups[i]);
	/* An open file pins no module, since its context can be taken away. Mappings do. */
	dev->ibdev.ops.owner = THIS_MODULE;
	dev->ibdev.ops.dealloc_driver = softhca_dealloc_driver;
	dev->ibdev.ops.driver_id = model->driver_id;
	dev->ibdev.ops.uverbs_abi_ver = model->abi_version;
	dev->ibdev.driver_def = model->abi->ioctls;
}

static void init_device(struct softhca_device *dev, const struct softhca_link_type *type,
			struct net_device *netdev)
{
	const struct softhca_model *model = type->model;
	const struct softhca_limits *limits = &model->limits;
	struct ib_device *ibdev = &dev->ibdev;

	dev->type = type;
	dev->model = model;
	dev->transport = protocols[type->protocol].transport;
	dev->link = protocols[type->protocol].link;
	dev->netdev = netdev;
	dev_hold(netdev);
	INIT_LIST_HEAD(&dev->node);
	INIT_WORK(&dev->removal, softhca_remove_device);
	mutex_init(&dev->groups.lock);
	xa_init_flags(&dev->groups.users, XA_FLAGS_ACCOUNT);
	/* RoCE takes RTNL under it, and IPoIB takes it under RTNL. */
	lockdep_set_subclass(&dev->groups.lock, dev->link->layer);
	get_random_bytes(&dev->groups.hash_key, sizeof(dev->groups.hash_key));
	refcount_set(&dev->users, 1);
	get_device(&ibdev->dev);
	INIT_LIST_HEAD(&dev->kernel_group.jobs);
	spin_lock_init(&dev->kernel_claims.lock);
	ratelimit_default_init(&dev->drop_limit);
	ratelimit_set_flags(&dev->drop_limit, RATELIMIT_MSG_ON_RELEASE);
	softhca_impair_init(dev);

	softhca_table_init(&dev->pds, dev, "PDs", limits->first_pdn, 0, model->attrs.max_pd);
	/* Index 1 would give the key 0x100, which ends a scatter list in some formats. */
	softhca_table_init(&dev->keys, dev, "memory keys", 2, 0, model->attrs.max_mr);
	softhca_table_init(&dev->cqs, dev, "CQs", limits->first_cqn, 0, model->attrs.max_cq);
	softhca_table_init(&dev->srqs, dev, "SRQs", limits->first_srqn, 0, model->attrs.max_srq);
	softhca_table_init(&dev->dms, dev, "pieces of device memory", 0, 0,
			   model->attrs.max_dm_size / SOFTHCA_DM_UNIT);
	softhca_table_init(&dev->qps, dev, "QPs", limits->first_qpn, limits->last_qpn,
			   model->attrs.max_qp);

	ibdev->node_type = type->protocol == SOFTHCA_IWARP ? RDMA_NODE_RNIC : RDMA_NODE_IB_CA;
	ibdev->phys_port_cnt = 1;
	ibdev->num_comp_vectors = num_online_cpus();
	snprintf(ibdev->node_desc, sizeof(ibdev->node_desc), "softhca %s", model->name);
	/* The RDMA core fills the first two, and its ops have room for only one of ours. */
	BUILD_BUG_ON(ARRAY_SIZE(ibdev->groups) < 4);
	ibdev->groups[2] = &softhca_faults_group;
	set_ops(dev);
}

/* rdma_cm finds an Ethernet device by its netdev, and so would never find a second one. */
static bool netdev_is_taken(const struct softhca_device *dev)
{
	const struct softhca_device *other;

	list_for_each_entry(other, &devices, node)
		if (other->netdev == dev->netdev && other->link->layer == IB_LINK_LAYER_ETHERNET)
			return dev->link->layer == IB_LINK_LAYER_ETHERNET;
	return false;
}

static int add_to_device_list(struct softhca_device *dev)
{
	int err = 0;

	rtnl_lock();
	mutex_lock(&devices_lock);
	if (dev->netdev->reg_state != NETREG_REGISTERED)
		err = -ENODEV;
	else if (netdev_is_taken(dev))
		err = -EBUSY;
	else
		list_add_tail(&dev->node, &devices);
	mutex_unlock(&devices_lock);
	rtnl_unlock();
	return err;
}

/* Take up the netdev events that were ignored until now. */
static void mark_registered(struct softhca_device *dev)
{
	rtnl_lock();
	mutex_lock(&devices_lock);
	dev->registered = true;
	if (dev->unregistering)
		queue_unregister(dev);
	else
		dev->link->netdev_changed(dev, NETDEV_CHANGE);
	mutex_unlock(&devices_lock);
	rtnl_unlock();
}

static int register_device(struct softhca_device *dev, const char *name)
{
	int err;

	dev->counters = alloc_percpu(struct softhca_counters);
	if (!dev->counters)
		return -ENOMEM;
	err = add_to_device_list(dev) ?: softhca_pci_sysfs_add(dev, dev->link->pci_class) ?:
	      dev->link->attach(dev);
	if (err)
		return err;

	/* It can be deleted as soon as it is registered. */
	get_device(&dev->ibdev.dev);
	/* With no DMA device, kernel consumers' DMA addresses are kernel pointers. */
	err = ib_register_device(&dev->ibdev, name, NULL);
	if (!err)
		mark_registered(dev);
	put_device(&dev->ibdev.dev);
	return err;
}

static int add_device(const struct softhca_link_type *type, const char *name,
		      struct net_device *netdev)
{
	struct softhca_device *dev;
	int err = -ENOMEM;
	struct net *net;

	if (netdev->type != ARPHRD_ETHER && netdev->type != ARPHRD_LOOPBACK)
		return -EOPNOTSUPP;
	/* Only a registered device is moved out of a namespace that ends. */
	rcu_read_lock();
	net = maybe_get_net(dev_net(netdev));
	rcu_read_unlock();
	if (!net)
		return -ENODEV;

	/* The namespace counts only in the RDMA core's exclusive mode. */
	dev = ib_alloc_device_with_net(softhca_device, ibdev, net);
	if (dev) {
		init_device(dev, type, netdev);
		err = register_device(dev, name);
		if (err)
			ib_dealloc_device(&dev->ibdev);
	}
	put_net(net);
	return err;
}

static const char *const newlink_errors[] = {
	[EOPNOTSUPP] = "it is neither an Ethernet nor a loopback device",
	[EBUSY] = "it already has a RoCE or an iWARP device, or a netdev above or below it has",
	[EXFULL] = "its switch has no free port",
	[ENFILE] = "the name is in use",
	[EEXIST] = "the name is in use",
	[ENODEV] = "it is being removed",
	[ENOMEM] = "out of memory",
};

int softhca_newlink(const struct softhca_link_type *type, const char *name,
		    struct net_device *netdev)
{
	int err = add_device(type, name, netdev);
	const char *why = -err < ARRAY_SIZE(newlink_errors) ? newlink_errors[-err] : NULL;

	if (err)
		pr_err("softhca: cannot add %s on %s: %s\n", name, netdev->name,
		       why ?: "the RDMA core refused it");
	return err;
}
EXPORT_SYMBOL_GPL(softhca_newlink);

static bool model_is_complete(const struct softhca_model *model)
{
	const struct softhca_abi *abi = model->abi;
	const struct softhca_format *format = abi->format;

	if (abi->create_srq && !(format->fetch_srq && format->srq_posted))
		return false;
	return abi->open && abi->create_cq && abi->create_qp && abi->doorbells &&
	       format->fetch_send && format->fetch_recv && format->write_cqe &&
	       model->limits.first_qpn > 1 && model->num_counters <= SOFTHCA_MAX_VENDOR_COUNTERS &&
	       model->limits.max_inline <= SOFTHCA_MAX_INLINE &&
	       model->port.pkeys <= SOFTHCA_MAX_PKEYS;
}

int softhca_register_types(struct softhca_link_type *const *types)
{
	struct softhca_link_type *const *type;

	for (type = types; *type; type++) {
		if (!model_is_complete((*type)->model)) {
			pr_err("softhca: the model of type %s is incomplete\n", (*type)->ops.type);
			return -EINVAL;
		}
	}
	for (type = types; *type; type++)
		rdma_link_register(&(*type)->ops);
	return 0;
}
EXPORT_SYMBOL_GPL(softhca_register_types);

/* Return: whether there were any. */
static bool unregister_devices_of(const struct softhca_link_type *type)
{
	struct softhca_device *dev;
	bool found = false;

	mutex_lock(&devices_lock);
	list_for_each_entry(dev, &devices, node) {
		if (dev->type == type) {
			queue_unregister(dev);
			found = true;
		}
	}
	mutex_unlock(&devices_lock);
	return found;
}

void softhca_unregister_types(struct softhca_link_type *const *types)
{
	DEFINE_WAIT_FUNC(wait, woken_wake_function);

	add_wait_queue(&unregister_wait, &wait);
	for (; *types; types++) {
		/* This waits for a newlink that is under way. */
		rdma_link_unregister(&(*types)->ops);
		while (unregister_devices_of(*types))
			wait_woken(&wait, TASK_UNINTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT);
		softhca_release_orphans(*types);
	}
	remove_wait_queue(&unregister_wait, &wait);
}
EXPORT_SYMBOL_GPL(softhca_unregister_types);
