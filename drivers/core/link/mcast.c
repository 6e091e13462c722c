// SPDX-License-Identifier: GPL-2.0
/* Which QPs are attached to which multicast groups. */
#include "queue/qp.h"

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

static bool in_group(const struct member *member, const union ib_gid *group)
{
	return !memcmp(&member->group, group, sizeof(*group));
}

/* Find @qpn's membership of a group, and count the group's other members. */
static struct member *find_member(struct softhca_mcast_table *groups, const union ib_gid *group,
				  u32 qpn, u32 *others)
{
	struct member *member, *found = NULL;

	*others = 0;
	hash_for_each_possible_rcu(groups->members, member, node, group_hash(groups, group),
				   lockdep_is_held(&groups->lock)) {
		if (!in_group(member, group))
			continue;
		if (member->qpn == qpn)
			found = member;
		else
			++*others;
	}
	return found;
}

/* This and the next are called under RCU. */
bool softhca_mcast_is_joined(struct softhca_device *dev, const union ib_gid *group)
{
	u32 members;

	find_member(&dev->groups, group, IB_MULTICAST_QPN, &members);
	return members;
}

void softhca_mcast_deliver(struct softhca_device *dev, const union ib_gid *group,
			   struct sk_buff *skb)
{
	struct softhca_mcast_table *groups = &dev->groups;
	struct member *member;
	struct sk_buff *copy;

	hash_for_each_possible_rcu(groups->members, member, node, group_hash(groups, group)) {
		if (!in_group(member, group))
			continue;
		copy = skb_clone(skb, GFP_ATOMIC | __GFP_NOWARN);
		if (copy)
			softhca_deliver(dev, member->qpn, copy);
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

static int add_member(struct softhca_device *dev, const union ib_gid *group, u32 qpn)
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

static int remove_member(struct softhca_device *dev, const union ib_gid *group, u32 qpn)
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

static int softhca_attach_mcast(struct ib_qp *ibqp, union ib_gid *group, u16 lid)
{
	struct softhca_device *dev = to_sdev(ibqp->device);
	int err;

	err = softhca_fault_in_verb(ibqp->device, SOFTHCA_VERB_ATTACH_MCAST);
	if (err)
		return err;
	mutex_lock(&dev->groups.lock);
	err = add_member(dev, group, ibqp->qp_num);
	mutex_unlock(&dev->groups.lock);
	return err;
}

static int softhca_detach_mcast(struct ib_qp *ibqp, union ib_gid *group, u16 lid)
{
	struct softhca_device *dev = to_sdev(ibqp->device);
	int err;

	/* What was posted goes out first: once the port has left, a switch may drop the group. */
	softhca_job_sync(&to_sqp(ibqp)->job);
	mutex_lock(&dev->groups.lock);
	err = remove_member(dev, group, ibqp->qp_num);
	mutex_unlock(&dev->groups.lock);
	return err;
}

const struct ib_device_ops softhca_mcast_ops = {
	.attach_mcast = softhca_attach_mcast,
	.detach_mcast = softhca_detach_mcast,
};
