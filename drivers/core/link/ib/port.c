// SPDX-License-Identifier: GPL-2.0
/* An adapter's InfiniBand port, between the RDMA core and the adapter's node. */
#include <rdma/ib_sysfs.h>

#include "base/pci_sysfs.h"
#include "link/ib/forward.h"
#include "link/ib/mad/agent.h"
#include "link/ib/txrx.h"

#define CAPABILITIES	(IB_PORT_CAP_MASK_NOTICE_SUP | IB_PORT_CLIENT_REG_SUP | \
			 IB_PORT_OTHER_LOCAL_CHANGES_SUP)

static struct softhca_ib_adapter *adapter_of(struct ib_device *ibdev)
{
	return to_sdev(ibdev)->link_state;
}

static void softhca_ib_port_changed(struct softhca_ib_port *port)
{
	struct softhca_ib_node *node = port->node;
	struct softhca_device *dev = to_adapter(node)->dev;
	unsigned int event;

	WRITE_ONCE(dev->port.mtu, port->mtu);
	for_each_set_bit(event, &node->events, BITS_PER_LONG)
		softhca_device_event(dev, event);
	node->events = 0;
	softhca_port_set_active(dev, port->state == IB_PORT_ACTIVE);
}

static int softhca_ib_attach(struct softhca_device *dev)
{
	const struct softhca_model *model = dev->model;
	struct softhca_ib_adapter *adapter;
	struct softhca_ib_node *node;
	int err;

	adapter = kzalloc(sizeof(*adapter), GFP_KERNEL);
	if (!adapter)
		return -ENOMEM;
	adapter->dev = dev;
	dev->port.num_pkeys = model->port.pkeys;
	dev->port.mtu = model->port.max_mtu;

	node = &adapter->node;
	node->changed = softhca_ib_port_changed;
	node->ports = &adapter->port;
	node->num_ports = 1;
	node->description = dev->ibdev.node_desc;
	node->vendor_id = model->attrs.vendor_id;
	node->device_id = model->attrs.vendor_part_id;
	node->revision = model->attrs.hw_ver;
	node->blank_attribute = model->port.blank_attribute;
	node->capabilities = CAPABILITIES;
	node->num_guids = min_t(u16, model->port.gids, SOFTHCA_IB_MAX_GUIDS);
	node->pkeys = dev->port.pkeys;
	node->num_pkeys = dev->port.num_pkeys;
	/* Faster links need the extended speeds of PortInfo, which the switch lacks. */
	softhca_ib_node_init(node, model->port.max_mtu, model->port.width,
			     min_t(u8, model->port.speed, IB_SPEED_QDR));

	err = softhca_ib_plug(adapter);
	if (err) {
		kfree(adapter);
		return err;
	}
	dev->ibdev.node_guid = node->guids[0];
	dev->link_state = adapter;
	return 0;
}

static void softhca_ib_detach(struct softhca_device *dev)
{
	softhca_ib_unplug(dev->link_state);
	kfree(dev->link_state);
}

/*
 * The first call comes after registration, so QP0 is ready when the link comes up.
 * The netdev's own state matters to trunks only.
 */
static void softhca_ib_netdev_changed(struct softhca_device *dev, unsigned long event)
{
	struct softhca_ib_adapter *adapter = dev->link_state;

	spin_lock_irq(&adapter->sw->lock);
	softhca_ib_set_present(&adapter->port, !READ_ONCE(dev->faults.port_down));
	spin_unlock_irq(&adapter->sw->lock);
	softhca_ib_switch_kick(adapter->sw);
}

static u16 add_violations(struct softhca_device *dev, enum softhca_counter counter, u64 *seen,
			  u16 value)
{
	u64 before = *seen;

	*seen = softhca_counter_read(dev, counter);
	return softhca_ib_violations(value, *seen - before);
}

/* The transport checks P_Keys and Q_Keys, so the violations come from its counters. */
static void collect_violations(struct softhca_ib_adapter *adapter)
{
	struct softhca_ib_node *node = &adapter->node;

	lockdep_assert_held(&adapter->sw->lock);

	node->pkey_violations = add_violations(adapter->dev, SOFTHCA_DROPPED_BAD_PKEY,
					       &adapter->seen_bad_pkeys, node->pkey_violations);
	node->qkey_violations = add_violations(adapter->dev, SOFTHCA_DROPPED_BAD_QKEY,
					       &adapter->seen_bad_qkeys, node->qkey_violations);
}

static void softhca_ib_query_port(struct softhca_device *dev, struct ib_port_attr *attr)
{
	struct softhca_ib_adapter *adapter = dev->link_state;
	const struct softhca_ib_node *node = &adapter->node;
	unsigned long flags;

	spin_lock_irqsave(&adapter->sw->lock, flags);
	collect_violations(adapter);
	attr->state = adapter->port.state;
	attr->phys_state = softhca_ib_physical_state(&adapter->port);
	attr->active_width = adapter->port.width.active;
	attr->active_speed = adapter->port.speed.active;
	attr->port_cap_flags = node->capabilities;
	attr->subnet_prefix = be64_to_cpu(node->prefix);
	attr->lid = node->lid;
	attr->lmc = node->lmc;
	attr->sm_lid = node->sm_lid;
	attr->sm_sl = node->sm_sl;
	attr->subnet_timeout = node->subnet_timeout;
	attr->bad_pkey_cntr = node->pkey_violations;
	attr->qkey_viol_cntr = node->qkey_violations;
	spin_unlock_irqrestore(&adapter->sw->lock, flags);
}

static int softhca_ib_query_gid(struct ib_device *ibdev, u32 port, int index, union ib_gid *gid)
{
	const struct softhca_ib_node *node = &adapter_of(ibdev)->node;

	gid->global.subnet_prefix = READ_ONCE(node->prefix);
	gid->global.interface_id = index < node->num_guids ? READ_ONCE(node->guids[index]) : 0;
	return 0;
}

/* A subnet manager that has yet to find the port needs no trap: it will read all of it. */
static void raise_local_change_trap(struct softhca_ib_adapter *adapter)
{
	lockdep_assert_held(&adapter->sw->lock);

	if (!adapter->node.sm_lid)
		return;
	softhca_ib_raise_trap(&adapter->node, SOFTHCA_IB_TRAP_LOCAL_CHANGE);
	softhca_ib_switch_kick(adapter->sw);
}

static int softhca_ib_modify_port(struct ib_device *ibdev, u32 port, int mask,
				  struct ib_port_modify *change)
{
	struct softhca_ib_adapter *adapter = adapter_of(ibdev);
	struct softhca_ib_node *node = &adapter->node;
	unsigned long flags;
	u32 before;

	if (mask)
		return -EOPNOTSUPP;
	spin_lock_irqsave(&adapter->sw->lock, flags);
	before = node->capabilities;
	node->capabilities = (before | change->set_port_cap_mask) & ~change->clr_port_cap_mask;
	if (node->capabilities != before)
		raise_local_change_trap(adapter);
	spin_unlock_irqrestore(&adapter->sw->lock, flags);
	return 0;
}

static void softhca_ib_description_changed(struct softhca_device *dev)
{
	struct softhca_ib_adapter *adapter = dev->link_state;

	spin_lock_irq(&adapter->sw->lock);
	adapter->node.description_changed = true;
	raise_local_change_trap(adapter);
	spin_unlock_irq(&adapter->sw->lock);
}

/* The RDMA core offers every MAD here first. It may call with interrupts off. */
static int softhca_ib_process_mad(struct ib_device *ibdev, int mad_flags, u32 port,
				  const struct ib_wc *wc, const struct ib_grh *grh,
				  const struct ib_mad *in, struct ib_mad *out, size_t *out_size,
				  u16 *out_pkey_index)
{
	static const int results[] = {
		[SOFTHCA_IB_REPLY] = IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY,
		[SOFTHCA_IB_CONSUMED] = IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED,
		[SOFTHCA_IB_NOT_OURS] = IB_MAD_RESULT_SUCCESS,
	};
	struct softhca_ib_adapter *adapter = adapter_of(ibdev);
	enum softhca_ib_mad_result verdict;
	unsigned long flags;

	*out = *in;
	spin_lock_irqsave(&adapter->sw->lock, flags);
	collect_violations(adapter);
	verdict = softhca_ib_agent(&adapter->port, out);
	spin_unlock_irqrestore(&adapter->sw->lock, flags);
	return results[verdict];
}

static ssize_t trunks_show(struct ib_device *ibdev, u32 port, struct ib_port_attribute *attr,
			   char *buf)
{
	return sysfs_emit(buf, "%d\n", READ_ONCE(adapter_of(ibdev)->sw->trunking));
}

/* The setting is the switch's, so all adapters of a netdev share it. */
static ssize_t trunks_store(struct ib_device *ibdev, u32 port, struct ib_port_attribute *attr,
			    const char *buf, size_t count)
{
	struct softhca_ib_switch *sw = adapter_of(ibdev)->sw;
	bool allowed;

	if (kstrtobool(buf, &allowed))
		return -EINVAL;
	WRITE_ONCE(sw->trunking, allowed);
	softhca_ib_switch_kick(sw);
	return count;
}
static IB_PORT_ATTR_RW(trunks);

static struct attribute *ib_port_attrs[] = { &ib_port_attr_trunks.attr, NULL };
ATTRIBUTE_GROUPS(ib_port);

static const struct ib_device_ops ib_ops = {
	.port_groups = ib_port_groups,
	.modify_port = softhca_ib_modify_port,
	.process_mad = softhca_ib_process_mad,
	.query_gid = softhca_ib_query_gid,
};

static bool softhca_ib_is_source(const struct softhca_av *av, const union ib_gid *sgid, u16 slid)
{
	return slid == av->dlid;
}

const struct softhca_link_ops softhca_ib_link_ops = {
	.layer = IB_LINK_LAYER_INFINIBAND,
	.pci_class = PCI_CLASS_NETWORK_INFINIBAND,
	.core_cap_flags = RDMA_CORE_PORT_IBA_IB,
	.ops = &ib_ops,
	.attach = softhca_ib_attach,
	.detach = softhca_ib_detach,
	.netdev_changed = softhca_ib_netdev_changed,
	.query_port = softhca_ib_query_port,
	.resolve = softhca_ib_resolve,
	.alloc_skb = softhca_ib_alloc_skb,
	.set_crc = softhca_ib_set_crc,
	.transmit = softhca_ib_transmit,
	.rx_info = softhca_ib_rx_info,
	.is_source = softhca_ib_is_source,
	.count_direct = softhca_ib_count_direct,
	.description_changed = softhca_ib_description_changed,
};
