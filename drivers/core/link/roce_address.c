// SPDX-License-Identifier: GPL-2.0
/* Which device an IP address belongs to. The RDMA core tells us, as it fills GID tables. */
#include "roce.h"

static DEFINE_HASHTABLE(addresses, 8);
static DEFINE_MUTEX(addresses_lock);	/* writers of the table and of the generation */
u32 softhca_roce_generation = 1;

static u32 address_hash(const union ib_gid *gid)
{
	return ipv6_addr_hash(softhca_gid_ip(gid));
}

static void next_generation(void)
{
	lockdep_assert_held(&addresses_lock);

	/* Pairs with the acquire in softhca_roce_resolve(), which then sees the new table. */
	smp_store_release(&softhca_roce_generation, softhca_roce_generation + 1 ?: 1);
}

/*
 * Namespaces reuse addresses, and so do the links of one namespace. As in IP, a packet
 * may come in by any link unless its address is link-local.
 */
struct softhca_roce_address *softhca_roce_find(const struct net *net, int ifindex,
					       const union ib_gid *gid)
{
	bool link_local = ipv6_addr_type(softhca_gid_ip(gid)) & IPV6_ADDR_LINKLOCAL;
	struct softhca_roce_address *address, *elsewhere = NULL;

	hash_for_each_possible_rcu(addresses, address, node, address_hash(gid),
				   rcu_read_lock_bh_held()) {
		if (!softhca_gid_equal(&address->gid, gid) || !net_eq(dev_net(address->netdev), net))
			continue;
		if (address->netdev->ifindex == ifindex)
			return address;
		if (!link_local)
			elsewhere = address;
	}
	return elsewhere;
}

int softhca_roce_add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct softhca_device *dev = to_device(attr->device);
	struct softhca_roce_port *port = dev->link_state;
	struct softhca_roce_address *address;
	int err;

	address = kzalloc(sizeof(*address), GFP_KERNEL);
	if (!address)
		return -ENOMEM;
	address->gid = attr->gid;
	address->dev = dev;
	/* The RDMA core holds it until a grace period after del_gid. */
	address->netdev = rcu_dereference_protected(attr->ndev, true);
	err = xa_insert(&port->addresses, attr->index, address, GFP_KERNEL);
	if (err) {
		kfree(address);
		return err;
	}

	mutex_lock(&addresses_lock);
	hash_add_rcu(addresses, &address->node, address_hash(&address->gid));
	next_generation();
	mutex_unlock(&addresses_lock);
	return 0;
}

int softhca_roce_del_gid(const struct ib_gid_attr *attr, void **context)
{
	struct softhca_device *dev = to_device(attr->device);
	struct softhca_roce_port *port = dev->link_state;
	struct softhca_roce_address *address = xa_erase(&port->addresses, attr->index);

	if (!address)
		return 0;
	mutex_lock(&addresses_lock);
	hash_del_rcu(&address->node);
	next_generation();
	mutex_unlock(&addresses_lock);
	kfree_rcu(address, rcu);
	softhca_forget_routes(dev);
	return 0;
}
