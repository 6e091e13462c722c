// SPDX-License-Identifier: GPL-2.0
/* Which device an IP address belongs to. The RDMA core tells us, as it fills GID tables. */
#include "link/roce/gid.h"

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

#define for_each_candidate(address, gid)						\
	hash_for_each_possible_rcu(addresses, address, node, address_hash(gid),		\
				   rcu_read_lock_bh_held())

/* Return: whether any device has @gid, in any namespace. */
bool softhca_roce_is_local(const union ib_gid *gid)
{
	struct softhca_roce_address *address;

	for_each_candidate(address, gid)
		if (softhca_gid_equal(&address->gid, gid))
			return true;
	return false;
}

/* Return: the device that has the route's GID in any namespace, if only one has. */
struct softhca_device *softhca_roce_find_peer(const struct softhca_route *route)
{
	struct softhca_roce_address *address;
	struct softhca_device *peer = NULL;

	for_each_candidate(address, &route->av.dgid) {
		if (!softhca_gid_equal(&address->gid, &route->av.dgid))
			continue;
		if (peer && peer != address->dev)
			return NULL;
		peer = address->dev;
	}
	return peer;
}

/* Return: the route's GID in another namespace, on a netdev that the route's own @reaches. */
struct softhca_roce_address *
softhca_roce_find_across(const struct softhca_route *route,
			 bool (*reaches)(struct net_device *from, struct net_device *to))
{
	struct softhca_roce_address *address;

	for_each_candidate(address, &route->av.dgid)
		if (softhca_gid_equal(&address->gid, &route->av.dgid) &&
		    !net_eq(dev_net(address->netdev), dev_net(route->netdev)) &&
		    reaches(route->netdev, address->netdev))
			return address;
	return NULL;
}

/*
 * Namespaces reuse addresses, and so do the links of one namespace. A packet @from_wire must
 * have come in by its address's link, or by its device's netdev below that link. Within the
 * host it reaches any link, unless its address is link-local. @tag chooses among equals.
 */
struct softhca_roce_address *softhca_roce_find(const struct net *net, int ifindex, bool from_wire,
					       u32 tag, const union ib_gid *gid)
{
	bool any_link = !from_wire && !(ipv6_addr_type(softhca_gid_ip(gid)) & IPV6_ADDR_LINKLOCAL);
	struct softhca_roce_address *address, *best = NULL;
	int rank, best_rank = 0;
	bool tagged;

	for_each_candidate(address, gid) {
		if (!softhca_gid_equal(&address->gid, gid) ||
		    !net_eq(dev_net(address->netdev), net))
			continue;
		tagged = softhca_roce_is_tagged(tag, address->dev);
		if (address->netdev->ifindex == ifindex)
			rank = 2 + tagged;
		else
			rank = any_link || (from_wire && tagged &&
					    address->netdev == address->dev->netdev &&
					    netif_is_bridge_port(address->netdev));
		if (rank > best_rank) {
			best_rank = rank;
			best = address;
		}
	}
	return best;
}

/* Return: the same address on the same link, if it has come back under another index. */
struct softhca_roce_address *softhca_roce_find_again(const struct softhca_roce_address *deleted)
{
	struct softhca_roce_address *address;

	for_each_candidate(address, &deleted->gid)
		if (softhca_gid_equal(&address->gid, &deleted->gid) &&
		    address->dev == deleted->dev && address->ifindex == deleted->ifindex &&
		    address->net_cookie == deleted->net_cookie)
			return address;
	return NULL;
}

int softhca_roce_add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct softhca_device *dev = to_sdev(attr->device);
	struct softhca_roce_port *port = dev->link_state;
	struct softhca_roce_address *address, *deleted;

	address = kzalloc(sizeof(*address), GFP_KERNEL);
	if (!address)
		return -ENOMEM;
	address->gid = attr->gid;
	address->dev = dev;
	address->index = attr->index;
	/* The RDMA core holds it until a grace period after del_gid. */
	address->netdev = rcu_dereference_protected(attr->ndev, true);
	address->ifindex = address->netdev->ifindex;
	rcu_read_lock();
	address->net_cookie = dev_net(address->netdev)->net_cookie;
	rcu_read_unlock();
	deleted = xa_store(&port->addresses, attr->index, address, GFP_KERNEL);
	if (xa_is_err(deleted)) {
		kfree(address);
		return xa_err(deleted);
	}
	if (deleted)
		kfree_rcu(deleted, rcu);

	mutex_lock(&addresses_lock);
	hash_add_rcu(addresses, &address->node, address_hash(&address->gid));
	next_generation();
	mutex_unlock(&addresses_lock);
	return 0;
}

int softhca_roce_del_gid(const struct ib_gid_attr *attr, void **context)
{
	struct softhca_device *dev = to_sdev(attr->device);
	struct softhca_roce_port *port = dev->link_state;
	struct softhca_roce_address *address = xa_load(&port->addresses, attr->index);

	if (!address || address->deleted)
		return 0;
	mutex_lock(&addresses_lock);
	WRITE_ONCE(address->deleted, true);
	hash_del_rcu(&address->node);
	next_generation();
	mutex_unlock(&addresses_lock);
	softhca_forget_routes(dev);
	return 0;
}

/* All have been deleted, and a grace period has passed. */
void softhca_roce_free_addresses(struct softhca_roce_port *port)
{
	struct softhca_roce_address *address;
	unsigned long index;

	xa_for_each(&port->addresses, index, address)
		kfree(address);
	xa_destroy(&port->addresses);
}
