// SPDX-License-Identifier: GPL-2.0
/* Registering memory on demand, prefetching it, and "rdma statistic show mr". */
#include <rdma/restrack.h>
#include <rdma/rdma_netlink.h>

#include "verbs/mr.h"
#include "verbs/odp.h"

/* An implicit region, which is all of the address space, is 0 to U64_MAX. */
struct ib_mr *softhca_reg_odp_mr(struct ib_pd *ibpd, const char *verb, u64 address, u64 length,
				 u64 iova, int access)
{
	bool wraps = address + length < address, implicit = length == U64_MAX;
	struct softhca_odp *odp = ERR_PTR(-EINVAL);
	struct softhca_mr *mr;

	if (length && !wraps && !(implicit && (iova || access & IB_ACCESS_HUGETLB)))
		odp = softhca_odp_create(address, length);
	if (IS_ERR(odp))
		return ERR_PTR(softhca_refuse(to_sdev(ibpd->device), verb, PTR_ERR(odp),
					      "%#llx+%llu at iova %#llx, with access %#x, cannot be paged on demand",
					      address, length, iova, access));
	mr = softhca_mr_alloc(ibpd, SOFTHCA_MKEY_USER);
	if (!mr) {
		softhca_odp_destroy(odp);
		return ERR_PTR(-ENOMEM);
	}
	/* A checksum would have to fault its pages in. */
	mr->key->unwatched = true;
	mr->key->region = (struct softhca_region) {
		.odp = odp,
		.offset = address,
		.iova = iova,
		.length = length,
		.page_shift = PAGE_SHIFT,
	};
	WRITE_ONCE(to_pd(ibpd)->on_demand, true);
	return softhca_mr_publish(mr, access);
}

/* Return: the page table behind @sge, with a reference, and its owner's *@address; or an error. */
static struct softhca_odp *get_advised(struct ib_pd *ibpd, const struct ib_sge *sge, bool write,
				       u64 *address)
{
	struct softhca_odp *odp = ERR_PTR(-ENOENT);
	struct softhca_mkey *key;

	rcu_read_lock();
	key = softhca_mkey_find(to_sdev(ibpd->device), sge->lkey);
	if (key && key->kind == SOFTHCA_MKEY_USER) {
		read_lock_bh(&key->lock);
		if (!key->valid || key->value != sge->lkey || !key->region.odp)
			odp = ERR_PTR(-ENOENT);
		else if (key->pd != to_pd(ibpd) || (write && !ib_access_writable(key->access)))
			odp = ERR_PTR(-EPERM);
		else if (!softhca_region_contains(&key->region, sge->addr, sge->length))
			odp = ERR_PTR(-EFAULT);
		else
			odp = softhca_odp_get(key->region.odp);
		*address = softhca_region_position(&key->region, sge->addr);
		read_unlock_bh(&key->lock);
	}
	rcu_read_unlock();
	return odp;
}

static int prefetch_entry(struct ib_pd *ibpd, const struct ib_sge *sge, unsigned int gup_flags)
{
	struct softhca_odp *odp;
	u64 address;
	int err;

	odp = get_advised(ibpd, sge, gup_flags & FOLL_WRITE, &address);
	if (IS_ERR(odp))
		return PTR_ERR(odp);
	err = softhca_odp_prefetch(to_sdev(ibpd->device), odp, address, sge->length, gup_flags);
	softhca_odp_put(odp);
	return err;
}

static const char *prefetch_flaw(int err)
{
	if (err == -ENOENT)
		return "which is not that of a region on demand";
	if (err == -EPERM)
		return "whose region is in another PD, or lacks IBV_ACCESS_LOCAL_WRITE";
	return "and is not all within its region and the process's memory";
}

/* The caller does the work, with or without a flush, and so pays for it. */
static int softhca_advise_mr(struct ib_pd *ibpd, enum ib_uverbs_advise_mr_advice advice, u32 flags,
			     struct ib_sge *sge, u32 num_sge, struct uverbs_attr_bundle *attrs)
{
	static const unsigned int gup_flags[] = {
		[IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH] = 0,
		[IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE] = FOLL_WRITE,
		[IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT] = FOLL_NOFAULT,
	};
	struct softhca_device *dev = to_sdev(ibpd->device);

	if (advice >= ARRAY_SIZE(gup_flags))
		return softhca_refuse(dev, "advise_mr", -EOPNOTSUPP, "there is no advice %u", advice);
	for (; num_sge; num_sge--, sge++) {
		int err = prefetch_entry(ibpd, sge, gup_flags[advice]);

		/* Without a flush, the real driver has returned before it meets an address. */
		if (!err || (err == -EFAULT && !(flags & IB_UVERBS_ADVISE_MR_FLAG_FLUSH)))
			continue;
		return err == -EINTR ? err :
		       softhca_refuse(dev, "advise_mr", err, "%#llx+%u has lkey %#x, %s", sge->addr,
				      sge->length, sge->lkey, prefetch_flaw(err));
	}
	return 0;
}

static int softhca_fill_stat_mr_entry(struct sk_buff *msg, struct ib_mr *ibmr)
{
	static const char *const names[SOFTHCA_ODP_COUNTS] = {
		"page_faults", "page_invalidations", "page_prefetch"
	};
	const struct softhca_odp *odp = to_mr(ibmr)->key->region.odp;
	struct nlattr *table;

	if (!odp)
		return 0;
	table = nla_nest_start(msg, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
	if (!table)
		return -EMSGSIZE;
	for (unsigned int i = 0; i < SOFTHCA_ODP_COUNTS; i++) {
		if (rdma_nl_stat_hwcounter_entry(msg, names[i], softhca_odp_count(odp, i))) {
			nla_nest_cancel(msg, table);
			return -EMSGSIZE;
		}
	}
	nla_nest_end(msg, table);
	return 0;
}

const struct ib_device_ops softhca_odp_ops = {
	.advise_mr = softhca_advise_mr,
	.fill_stat_mr_entry = softhca_fill_stat_mr_entry,
};
