// SPDX-License-Identifier: GPL-2.0
/* Which QPs are attached to which multicast groups. */
#include "link/link.h"
#include "link/mcast.h"

/* Of one device. Each lengthens the search for a packet's receivers. */
#define MAX_USER_MEMBERSHIPS	1024

struct member {
	struct hlist_node node;
	union ib_gid group;
	u32 qpn;
	kuid_t user;
	u32 attachments;	/* one for each LID given; the RDMA core detaches each */
	struct rcu_head rcu;
};

/* Keyed, or a process could pick groups that put every member in one packet's way. */
static u32 group_hash(const struct softhca_mcast_table *groups, const union ib_gid *group)
{
	return hsiphash(group->raw, sizeof(group->raw), &groups->hash_key);
}

/* Find @qpn's membership of a group, and count the group's other members. */
static struct member *find_member(struct softhca_mcast_table *groups, const union ib_gid *group,
				  u32 qpn, u32 *others)
{
	struct member *member, *found = NULL;

	*others = 0;
	hash_for_each_possible_rcu(groups->members, member, node, group_hash(groups, group),
				   lockdep_is_held(&groups->lock)) {
		if (!softhca_gid_equal(&member->group, group))
			continue;
		if (member->qpn == qpn)
			found = member;
		else
			++*others;
	}
	return found;
}

/* This and softhca_mcast_deliver() are called under RCU. */
bool softhca_mcast_is_joined(struct softhca_device *dev, const union ib_gid *group)
{
	u32 members;

	find_member(&dev->groups, group, IB_MULTICAST_QPN, &members);
	return members;
}

void softhca_mcast_deliver(struct softhca_device *dev, const union ib_gid *group,
			   struct sk_buff *skb,
			   void (*deliver)(struct softhca_device *, u32 qpn, struct sk_buff *))
{
	struct softhca_mcast_table *groups = &dev->groups;
	struct member *member;
	struct sk_buff *copy;

	hash_for_each_possible_rcu(groups->members, member, node, group_hash(groups, group)) {
		if (!softhca_gid_equal(&member->group, group))
			continue;
		copy = skb_clone(skb, GFP_ATOMIC | __GFP_NOWARN);
		if (copy)
			deliver(dev, member->qpn, copy);
		else
			softhca_count(dev, SOFTHCA_DROPPED_NO_MEMORY);
	}
	consume_skb(skb);
}

static unsigned long memberships_of(struct softhca_mcast_table *groups, kuid_t user)
{
	return xa_to_value(xa_load(&groups->users, __kuid_val(user)));
}

static int charge_user(struct softhca_mcast_table *groups, kuid_t user)
{
	unsigned long count = memberships_of(groups, user);

	if (count >= MAX_USER_MEMBERSHIPS && !capable(CAP_NET_ADMIN))
		return -ENOMEM;
	return xa_err(xa_store(&groups->users, __kuid_val(user), xa_mk_value(count + 1),
			       GFP_KERNEL));
}

/* Replacing an entry allocates nothing. */
static void uncharge_user(struct softhca_mcast_table *groups, kuid_t user)
{
	unsigned long count = memberships_of(groups, user) - 1;

	xa_store(&groups->users, __kuid_val(user), count ? xa_mk_value(count) : NULL, GFP_KERNEL);
}

/* This and softhca_mcast_remove() are called under the lock of the groups. */
int softhca_mcast_add(struct softhca_device *dev, const union ib_gid *group, u32 qpn)
{
	const struct ib_device_attr *limits = &dev->model->attrs;
	struct softhca_mcast_table *groups = &dev->groups;
	struct member *member;
	u32 others;
	int err;

	if (groups->num_attachments >= limits->max_total_mcast_qp_attach)
		return -ENOMEM;
	member = find_member(groups, group, qpn, &others);
	if (member) {
		member->attachments++;
		groups->num_attachments++;
		return 0;
	}
	if (others >= limits->max_mcast_qp_attach ||
	    (!others && groups->num_groups >= limits->max_mcast_grp))
		return -ENOMEM;
	member = kzalloc(sizeof(*member), GFP_KERNEL_ACCOUNT);
	if (!member)
		return -ENOMEM;
	member->user = current_uid();
	err = charge_user(groups, member->user);
	if (err)
		goto free_member;
	err = others || !dev->link->join ? 0 : dev->link->join(dev, group);
	if (err)
		goto uncharge;
	member->group = *group;
	member->qpn = qpn;
	member->attachments = 1;
	hash_add_rcu(groups->members, &member->node, group_hash(groups, group));
	groups->num_groups += !others;
	groups->num_attachments++;
	return 0;

uncharge:
	uncharge_user(groups, member->user);
free_member:
	kfree(member);
	return err;
}

int softhca_mcast_remove(struct softhca_device *dev, const union ib_gid *group, u32 qpn)
{
	struct softhca_mcast_table *groups = &dev->groups;
	struct member *member;
	u32 others;

	member = find_member(groups, group, qpn, &others);
	if (!member)
		return -EINVAL;
	groups->num_attachments--;
	if (--member->attachments)
		return 0;
	uncharge_user(groups, member->user);
	hash_del_rcu(&member->node);
	kfree_rcu(member, rcu);
	groups->num_groups -= !others;
	if (!others && dev->link->leave)
		dev->link->leave(dev, group);
	return 0;
}
