// SPDX-License-Identifier: GPL-2.0
/* Memory regions, and memory windows of types 1 and 2B. */
#include <linux/sched/signal.h>

#include "verbs/mr.h"
#include "verbs/odp.h"
#include "verbs/verbs.h"

#define USER_ACCESS	(IB_ACCESS_LOCAL_WRITE | SOFTHCA_ACCESS_REMOTE | IB_ACCESS_MW_BIND | \
			 IB_ZERO_BASED | IB_ACCESS_HUGETLB | IB_ACCESS_ON_DEMAND | \
			 IB_ACCESS_OPTIONAL)

struct softhca_mr *softhca_mr_alloc(struct ib_pd *ibpd, enum softhca_mkey_kind kind)
{
	struct softhca_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL_ACCOUNT);

	if (!mr)
		return NULL;
	mr->key = softhca_mkey_alloc(ibpd, kind);
	if (!mr->key) {
		kfree(mr);
		return NULL;
	}
	mr->ibmr.lkey = mr->key->value;
	mr->ibmr.rkey = mr->key->value;
	return mr;
}

struct ib_mr *softhca_mr_publish(struct softhca_mr *mr, int access)
{
	mr->key->access = access;
	mr->key->valid = true;
	softhca_mkey_publish(to_sdev(mr->key->pd->ibpd.device), mr->key);
	return &mr->ibmr;
}

static void free_mr(struct softhca_device *dev, struct softhca_mr *mr)
{
	softhca_mkey_free(dev, mr->key);
	kfree(mr);
}

static struct ib_mr *softhca_get_dma_mr(struct ib_pd *ibpd, int access)
{
	struct softhca_mr *mr = softhca_mr_alloc(ibpd, SOFTHCA_MKEY_DMA);

	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->key->region.length = U64_MAX;
	return softhca_mr_publish(mr, access);
}

/* The RDMA core has refused IB_ACCESS_ON_DEMAND where the adapter lacks it. */
static int check_region(struct softhca_device *dev, const char *verb, u64 length, u64 iova,
			int access)
{
	if (access & ~USER_ACCESS)
		return softhca_refuse(dev, verb, -EOPNOTSUPP, "this adapter has no access flag %#x",
				      (int)(access & ~USER_ACCESS));
	return softhca_check_range(dev, verb, "length", length, 0, dev->model->attrs.max_mr_size) ?:
	       softhca_check_range(dev, verb, "iova", iova, 0, length ? -length : U64_MAX);
}

static void log_unpinned(struct softhca_device *dev, const char *verb, u64 address, u64 length,
			 bool writable, int err)
{
	if (err == -ENOMEM || err == -EPERM)
		softhca_refuse(dev, verb, err,
			       "%llu more bytes cannot be pinned: the process has %lld KiB, and 'ulimit -l' is %lu",
			       length, atomic64_read(&current->mm->pinned_vm) << (PAGE_SHIFT - 10),
			       rlimit(RLIMIT_MEMLOCK) >> 10);
	else
		softhca_refuse(dev, verb, err, "%#llx+%llu is empty, or not all ordinary %s memory",
			       address, length, writable ? "writable" : "readable");
}

static struct softhca_pages *pin_mr_pages(struct softhca_device *dev, const char *verb, u64 address,
					  u64 length, int access)
{
	struct softhca_pages *pages = ERR_PTR(-EFAULT);
	u32 flags = dev->model->limits.mr_flags;
	bool writable = ib_access_writable(access);

	if (!length && offset_in_page(address) && flags & SOFTHCA_MR_NOT_EMPTY)
		return ERR_PTR(softhca_refuse(dev, verb, -EOPNOTSUPP,
					      "this adapter has no empty regions"));
	if (!writable && flags & SOFTHCA_MR_PIN_WRITABLE)
		pages = softhca_pages_pin(&dev->ibdev, address, length, true);
	if (pages == ERR_PTR(-EFAULT))
		pages = softhca_pages_pin(&dev->ibdev, address, length, writable);
	if (IS_ERR(pages))
		log_unpinned(dev, verb, address, length, writable, PTR_ERR(pages));
	return pages;
}

/* Return: the address by which requests name the region's first byte. */
static u64 base_address(const struct softhca_device *dev, u64 iova, int access)
{
	bool honoured = dev->model->limits.mr_flags & SOFTHCA_MR_ZERO_BASED;

	return honoured && access & IB_ZERO_BASED ? 0 : iova;
}

/* This takes over the reference to @pages. The region starts @offset bytes into them. */
void softhca_mr_set_pages(struct softhca_mkey *key, struct softhca_pages *pages, u32 offset,
			  u64 length, u64 iova)
{
	key->user.pages = pages;
	key->region = (struct softhca_region) {
		.pages = pages->address,
		.offset = offset,
		.iova = iova,
		.length = length,
		.page_shift = PAGE_SHIFT,
	};
}

static void set_pinned_pages(struct softhca_mr *mr, struct softhca_pages *pages, u64 address,
			     u64 length, u64 iova, int access)
{
	mr->iova = iova;
	mr->key->user.address = address;
	softhca_mr_set_pages(mr->key, pages, offset_in_page(address), length,
			     base_address(to_sdev(mr->key->pd->ibpd.device), iova, access));
}

static struct ib_mr *register_region(struct ib_pd *ibpd, const char *verb, u64 address, u64 length,
				     u64 iova, int access, u64 tag)
{
	struct softhca_device *dev = to_sdev(ibpd->device);
	struct softhca_pages *pages;
	struct softhca_mr *mr;
	int err;

	if (SOFTHCA_HAS_ODP && access & IB_ACCESS_ON_DEMAND)
		return softhca_reg_odp_mr(ibpd, verb, address, length, iova, access);
	pages = pin_mr_pages(dev, verb, address, length, tag ? IB_ACCESS_LOCAL_WRITE : access);
	if (IS_ERR(pages))
		return ERR_CAST(pages);
	mr = softhca_mr_alloc(ibpd, SOFTHCA_MKEY_USER);
	if (!mr) {
		softhca_pages_put(pages);
		return ERR_PTR(-ENOMEM);
	}
	set_pinned_pages(mr, pages, address, length, iova, access);
	if (!tag)
		return softhca_mr_publish(mr, access);

	mr->key->user.tag = tag;
	mr->tagged_in = &to_sctx(to_pd(ibpd)->ctx)->tagged_regions;
	err = xa_err(xa_store(mr->tagged_in, address, mr->key, GFP_KERNEL));
	if (err) {
		free_mr(dev, mr);
		return ERR_PTR(err);
	}
	return &mr->ibmr;
}

static struct ib_mr *softhca_reg_user_mr(struct ib_pd *ibpd, u64 address, u64 length, u64 iova,
					 int access,
					 SOFTHCA_REG_MR_PARAMETERS(struct ib_udata *udata))
{
	struct softhca_context *ctx = softhca_context_of(udata);
	u64 tag = 0;
	int err = softhca_fault_in_verb(ibpd->device, SOFTHCA_VERB_REG_MR);

	if (err)
		return ERR_PTR(err);
	err = ctx && ctx->abi->reg_mr ? ctx->abi->reg_mr(ctx, udata, &tag) : 0;
	if (err)
		return ERR_PTR(softhca_refuse(to_sdev(ibpd->device), "reg_mr", err,
					      SOFTHCA_BAD_COMMAND));
	err = check_region(to_sdev(ibpd->device), "reg_mr", length, iova, access);
	return err ? ERR_PTR(err) :
		     register_region(ibpd, "reg_mr", address, length, iova, access, tag);
}

/* Return: false if windows are bound to it. */
static bool invalidate_user_mr(struct softhca_mkey *key)
{
	bool unbound;

	softhca_mkey_lock_bh(key);
	unbound = !atomic_read(&key->user.windows);
	if (unbound)
		key->valid = false;
	write_unlock_bh(&key->lock);
	return unbound;
}

static int refuse_bound(struct ib_mr *ibmr, const char *verb)
{
	return softhca_refuse(to_sdev(ibmr->device), verb, -EBUSY,
			      "windows are still bound to the region of lkey %#x", ibmr->lkey);
}

static int softhca_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct softhca_mr *mr = to_mr(ibmr);
	struct softhca_mkey *key = mr->key;

	if (key->kind == SOFTHCA_MKEY_USER && !invalidate_user_mr(key))
		return refuse_bound(ibmr, "dereg_mr");
	if (mr->tagged_in)
		xa_cmpxchg(mr->tagged_in, key->user.address, key, NULL, 0);
	free_mr(to_sdev(ibmr->device), mr);
	return 0;
}

/* The process may have remapped the address since, so these pages are never pinned again. */
static struct softhca_pages *keep_pages(struct softhca_device *dev, struct softhca_mkey *key,
					int access)
{
	if (ib_access_writable(access) && !key->user.pages->writable)
		return ERR_PTR(softhca_refuse(dev, "rereg_mr", -EACCES,
					      "the region of lkey %#x was pinned read-only",
					      key->value));
	return softhca_pages_get(key->user.pages);
}

/* Only pinned memory changes in place. Otherwise the RDMA core puts a new region in its stead. */
static struct ib_mr *replace_region(struct ib_mr *ibmr, int flags, u64 address, u64 length,
				    u64 iova, int access, struct ib_pd *ibpd)
{
	if (!(flags & IB_MR_REREG_TRANS))
		return ERR_PTR(softhca_refuse(to_sdev(ibmr->device), "rereg_mr", -EINVAL,
					      "a region that is or becomes unpinned needs a new translation too"));
	if (atomic_read(&to_mr(ibmr)->key->user.windows))
		return ERR_PTR(refuse_bound(ibmr, "rereg_mr"));
	return register_region(flags & IB_MR_REREG_PD ? ibpd : ibmr->pd, "rereg_mr", address, length,
			       iova, access, 0);
}

static struct ib_mr *softhca_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 address, u64 length,
					   u64 iova, int access, struct ib_pd *ibpd,
					   struct ib_udata *udata)
{
	struct softhca_device *dev = to_sdev(ibmr->device);
	struct softhca_mkey *key = to_mr(ibmr)->key;
	struct softhca_pages *pages, *old;
	int err = softhca_fault_in_verb(ibmr->device, SOFTHCA_VERB_REREG_MR);

	if (err)
		return ERR_PTR(err);
	if (to_mr(ibmr)->tagged_in)
		return ERR_PTR(softhca_refuse(dev, "rereg_mr", -EINVAL, "the region holds a ring"));
	if (!(flags & IB_MR_REREG_ACCESS))
		access = key->access;
	if (!(flags & IB_MR_REREG_TRANS)) {
		address = key->user.address;
		length = key->region.length;
		iova = to_mr(ibmr)->iova;
	}
	err = check_region(dev, "rereg_mr", length, iova, access);
	if (err)
		return ERR_PTR(err);
	if ((access | key->access) & IB_ACCESS_ON_DEMAND)
		return replace_region(ibmr, flags, address, length, iova, access, ibpd);
	pages = flags & IB_MR_REREG_TRANS ? pin_mr_pages(dev, "rereg_mr", address, length, access) :
					    keep_pages(dev, key, access);
	if (IS_ERR(pages))
		return ERR_CAST(pages);

	softhca_mkey_lock_bh(key);
	if (atomic_read(&key->user.windows)) {
		write_unlock_bh(&key->lock);
		softhca_pages_put(pages);
		return ERR_PTR(refuse_bound(ibmr, "rereg_mr"));
	}
	old = key->user.pages;
	set_pinned_pages(to_mr(ibmr), pages, address, length, iova, access);
	key->access = access;
	if (flags & IB_MR_REREG_PD)
		key->pd = to_pd(ibpd);
	write_unlock_bh(&key->lock);
	softhca_pages_put(old);
	return NULL;
}

static struct ib_mr *softhca_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type, u32 max_pages)
{
	struct softhca_device *dev = to_sdev(ibpd->device);
	struct softhca_mkey *key;
	struct softhca_mr *mr;
	int err = softhca_fault_in_verb(ibpd->device, SOFTHCA_VERB_ALLOC_MR);

	if (err)
		return ERR_PTR(err);
	if (type != IB_MR_TYPE_MEM_REG || !ibpd->device->attrs.max_fast_reg_page_list_len)
		return ERR_PTR(softhca_refuse(dev, "alloc_mr", -EOPNOTSUPP,
					      "this adapter has no fast registration of type %u",
					      type));
	if (softhca_check_range(dev, "alloc_mr", "max_num_sg", max_pages, 0,
				SOFTHCA_MAX_FAST_REG_PAGES))
		return ERR_PTR(-EINVAL);
	mr = softhca_mr_alloc(ibpd, SOFTHCA_MKEY_FAST);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	/* The second half stages the next pages while the present ones may be in use. */
	key = mr->key;
	key->region.pages = kcalloc(2 * max_pages, sizeof(void *), GFP_KERNEL);
	if (!key->region.pages) {
		free_mr(dev, mr);
		return ERR_PTR(-ENOMEM);
	}
	key->fast.staged.pages = key->region.pages + max_pages;
	key->fast.max_pages = max_pages;
	softhca_mkey_publish(dev, key);
	return &mr->ibmr;
}

static int softhca_stage_page(struct ib_mr *ibmr, u64 address)
{
	struct softhca_mkey *key = to_mr(ibmr)->key;

	if (key->fast.staged_pages == key->fast.max_pages)
		return -ENOMEM;
	key->fast.staged.pages[key->fast.staged_pages++] = (void *)(uintptr_t)address;
	return 0;
}

static int softhca_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int entries,
			     unsigned int *offset)
{
	struct softhca_mkey *key = to_mr(ibmr)->key;
	int mapped;

	key->fast.staged_pages = 0;
	mapped = ib_sg_to_pages(ibmr, sg, entries, offset, softhca_stage_page);
	key->fast.staged.page_shift = ilog2(ibmr->page_size);
	key->fast.staged.offset = ibmr->iova & (ibmr->page_size - 1);
	key->fast.staged.length = mapped < 0 ? 0 : ibmr->length;
	return mapped;
}

const struct ib_device_ops softhca_mr_ops = {
	.alloc_mr = softhca_alloc_mr,
	.dereg_mr = softhca_dereg_mr,
	.get_dma_mr = softhca_get_dma_mr,
	.map_mr_sg = softhca_map_mr_sg,
	.reg_user_mr = softhca_reg_user_mr,
};

const struct ib_device_ops softhca_rereg_ops = {
	.rereg_user_mr = softhca_rereg_user_mr,
};

struct softhca_mw {
	struct ib_mw ibmw;
	struct softhca_mkey *key;
};

static int softhca_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct softhca_mw *mw = container_of(ibmw, struct softhca_mw, ibmw);
	struct softhca_device *dev = to_sdev(ibmw->device);
	bool type_2 = ibmw->type == IB_MW_TYPE_2;
	int err = softhca_fault_in_verb(ibmw->device, SOFTHCA_VERB_ALLOC_MW);

	if (err)
		return err;
	/* Not every adapter that has them says so in its flags. */
	if (type_2 && !(dev->model->limits.send_opcodes & BIT_ULL(IB_WR_LOCAL_INV)))
		return softhca_refuse(dev, "alloc_mw", -EOPNOTSUPP,
				      "this adapter has no windows of type 2");
	if (!atomic_add_unless(&dev->windows, 1, softhca_max_mw(dev->model)))
		return softhca_refuse(dev, "alloc_mw", -ENOMEM,
				      "all %u windows of this adapter are in use",
				      softhca_max_mw(dev->model));
	mw->key = softhca_mkey_alloc(ibmw->pd, type_2 ? SOFTHCA_MKEY_MW_2 : SOFTHCA_MKEY_MW_1);
	if (!mw->key) {
		atomic_dec(&dev->windows);
		return -ENOMEM;
	}
	ibmw->rkey = mw->key->value;
	softhca_mkey_publish(dev, mw->key);
	return 0;
}

static int softhca_dealloc_mw(struct ib_mw *ibmw)
{
	struct softhca_device *dev = to_sdev(ibmw->device);

	softhca_mkey_free(dev, container_of(ibmw, struct softhca_mw, ibmw)->key);
	atomic_dec(&dev->windows);
	return 0;
}

const struct ib_device_ops softhca_mw_ops = {
	.alloc_mw = softhca_alloc_mw,
	.dealloc_mw = softhca_dealloc_mw,
	INIT_RDMA_OBJ_SIZE(ib_mw, softhca_mw, ibmw),
};
