// SPDX-License-Identifier: GPL-2.0
/* Device memory. It is ordinary pages, which the process maps and regions can name. */
#include "mem/view.h"
#include "verbs/mr.h"
#include "verbs/orphan.h"
#include "verbs/verbs.h"

#define DM_ACCESS	(IB_ACCESS_LOCAL_WRITE | SOFTHCA_ACCESS_REMOTE | IB_ZERO_BASED)

static int softhca_dealloc_dm(struct ib_dm *ibdm, struct uverbs_attr_bundle *attrs)
{
	struct softhca_dm *dm = container_of(ibdm, struct softhca_dm, ibdm);

	atomic_sub(dm->units, &dm->object.dev->dm_units);
	softhca_object_free(&dm->object);
	return 0;
}

static int reserve_units(struct softhca_dm *dm, u64 length)
{
	struct softhca_device *dev = dm->object.dev;
	u64 size = dev->model->attrs.max_dm_size;
	u32 used;

	dm->units = DIV_ROUND_UP(length, SOFTHCA_DM_UNIT);
	used = atomic_fetch_add(dm->units, &dev->dm_units);
	if (used + dm->units <= size / SOFTHCA_DM_UNIT)
		return 0;
	return softhca_refuse(dev, "alloc_dm", -ENOMEM,
			      "%llu bytes are wanted, and %u of the device's %llu are in use", length,
			      used * SOFTHCA_DM_UNIT, size);
}

static struct ib_dm *softhca_alloc_dm(struct ib_device *ibdev, struct ib_ucontext *ibucontext,
				      struct ib_dm_alloc_attr *attr,
				      struct uverbs_attr_bundle *attrs)
{
	struct softhca_context *ctx = to_context(ibucontext);
	struct softhca_device *dev = to_sdev(ibdev);
	struct softhca_dm *dm;
	int err = softhca_fault_in_verb(ibdev, SOFTHCA_VERB_ALLOC_DM) ?:
		  softhca_check_range(dev, "alloc_dm", "length", attr->length, 1,
				      dev->model->attrs.max_dm_size) ?:
		  softhca_check_range(dev, "alloc_dm", "log_align_req", attr->alignment, 0,
				      PAGE_SHIFT);

	if (err)
		return ERR_PTR(err);
	dm = softhca_object_alloc(dev, ctx, ctx->abi->format, sizeof(*dm), 0);
	if (!dm)
		return ERR_PTR(-ENOMEM);
	err = reserve_units(dm, attr->length) ?:
	      softhca_object_reserve(&dm->object, &dev->dms, U32_MAX, 0);
	if (!err) {
		err = softhca_mem_alloc(&dm->object, &dm->mem, attr->length) ?:
		      ctx->abi->alloc_dm(dm, attrs);
		if (!err)
			return &dm->ibdm;
		softhca_refuse(dev, "alloc_dm", err, "the adapter cannot make %llu such bytes%s",
			       attr->length, softhca_memlock_hint(err));
	}
	softhca_dealloc_dm(&dm->ibdm, attrs);
	return ERR_PTR(err);
}

/* The RDMA core has checked the range, and that the region is zero-based. */
static struct ib_mr *softhca_reg_dm_mr(struct ib_pd *ibpd, struct ib_dm *ibdm,
				       struct ib_dm_mr_attr *attr, struct uverbs_attr_bundle *attrs)
{
	struct softhca_dm *dm = container_of(ibdm, struct softhca_dm, ibdm);
	struct softhca_mr *mr;
	int err = softhca_fault_in_verb(ibpd->device, SOFTHCA_VERB_REG_MR);

	if (err)
		return ERR_PTR(err);
	if (attr->access_flags & ~DM_ACCESS)
		return ERR_PTR(softhca_refuse(dm->object.dev, "reg_dm_mr", -EINVAL,
					      "device memory cannot have access flag %#x",
					      attr->access_flags & ~DM_ACCESS));
	mr = softhca_mr_alloc(ibpd, SOFTHCA_MKEY_USER);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	/* Claims go by address, and this memory has none. */
	mr->key->unwatched = true;
	softhca_mr_set_pages(mr->key, softhca_pages_get(dm->mem.core->pages), attr->offset,
			     attr->length, 0);
	return softhca_mr_publish(mr, attr->access_flags);
}

const struct ib_device_ops softhca_dm_ops = {
	.alloc_dm = softhca_alloc_dm,
	.dealloc_dm = softhca_dealloc_dm,
	.reg_dm_mr = softhca_reg_dm_mr,
};
