// SPDX-License-Identifier: GPL-2.0
/* A process's context, and the private halves of its commands. */
#include <linux/sched/mm.h>

#include "doorbell/area.h"
#include "link/link.h"
#include "mem/claim.h"
#include "mem/mmap.h"
#include "queue/lookahead.h"
#include "verbs/orphan.h"
#include "verbs/verbs.h"

int softhca_udata_read(struct ib_udata *udata, void *request, size_t size, size_t required)
{
	if (udata->inlen < required)
		return -EINVAL;
	memset(request, 0, size);
	return ib_copy_from_udata(request, udata, min(size, udata->inlen));
}
EXPORT_SYMBOL_GPL(softhca_udata_read);

int softhca_udata_write(struct ib_udata *udata, const void *response, size_t size,
			size_t required)
{
	if (udata->outlen < required)
		return -EINVAL;
	return ib_copy_to_udata(udata, (void *)response, min(size, udata->outlen));
}
EXPORT_SYMBOL_GPL(softhca_udata_write);

struct softhca_context *softhca_ioctl_context(const struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *ibucontext = ib_uverbs_get_ucontext(attrs);

	return IS_ERR(ibucontext) ? ERR_CAST(ibucontext) : to_context(ibucontext);
}
EXPORT_SYMBOL_GPL(softhca_ioctl_context);

static int softhca_query_ucontext(struct ib_ucontext *ibucontext, struct uverbs_attr_bundle *attrs)
{
	struct softhca_context *ctx = to_context(ibucontext);

	return ctx->abi->query_context ? ctx->abi->query_context(ctx, attrs) : -EOPNOTSUPP;
}

static void softhca_dealloc_ucontext(struct ib_ucontext *ibucontext)
{
	softhca_context_close(to_context(ibucontext));
}

static int softhca_mmap(struct ib_ucontext *ibucontext, struct vm_area_struct *vma)
{
	struct softhca_context *ctx = to_context(ibucontext);
	struct softhca_doorbells *area = to_sctx(ctx)->doorbells;

	if (!(vma->vm_flags & VM_SHARED) ||
	    (ctx->forbids_fork && vma->vm_mm != to_sctx(ctx)->opener))
		return -EINVAL;
	if (ctx->forbids_fork)
		vm_flags_set(vma, VM_DONTCOPY);
	if (area && softhca_doorbells_named(area, vma->vm_pgoff))
		return softhca_doorbells_mmap(area, vma);
	return softhca_mmap_memory(ctx, vma);
}

static int softhca_alloc_ucontext(struct ib_ucontext *ibucontext, struct ib_udata *udata)
{
	struct softhca_device *dev = to_sdev(ibucontext->device);
	const struct softhca_abi *abi = dev->model->abi;
	struct softhca_context_priv *sctx;
	int err = softhca_fault_in_verb(ibucontext->device, SOFTHCA_VERB_OPEN_DEVICE);

	if (err)
		return err;
	sctx = softhca_object_alloc(dev, NULL, abi->format, sizeof(*sctx),
				    abi->format->context_size);
	if (!sctx)
		return -ENOMEM;
	container_of(ibucontext, struct softhca_context_handle, ibucontext)->ctx = &sctx->ctx;
	refcount_inc(&dev->users);
	get_device(&dev->ibdev.dev);
	sctx->ctx.object.ctx = &sctx->ctx;
	sctx->ctx.is_infiniband = dev->link->layer == IB_LINK_LAYER_INFINIBAND;
	sctx->ctx.abi = abi;
	INIT_LIST_HEAD(&sctx->group.jobs);
	INIT_LIST_HEAD(&sctx->orphans);
	sctx->opener = current->mm;
	mmgrab(sctx->opener);
	softhca_process_get_current(&sctx->process);
	sctx->claims = softhca_claims_get(sctx->opener);
	softhca_job_init(&sctx->watcher, &sctx->group, softhca_watcher_pass);
	sctx->watcher.may_sleep = true;
	mutex_init(&sctx->mmap_lock);
	xa_init_flags(&sctx->mmaps, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	xa_init_flags(&sctx->tagged_regions, XA_FLAGS_ACCOUNT);
	xa_init_flags(&sctx->ahs, XA_FLAGS_ALLOC | XA_FLAGS_LOCK_BH | XA_FLAGS_ACCOUNT);
	/* Softirqs take this lock and not the others, so lockdep needs a class for it. */
	spin_lock_init(&sctx->ahs.xa_lock);
	xa_init_flags(&sctx->qps, XA_FLAGS_ACCOUNT);
	xa_init_flags(&sctx->notifying_cqs, XA_FLAGS_ACCOUNT);

	err = sctx->claims ? abi->open(&sctx->ctx, udata) : -ENOMEM;
	if (!err)
		return 0;
	softhca_dealloc_ucontext(ibucontext);
	return softhca_refuse_for_hook(dev, "open_device", err, SOFTHCA_BAD_COMMAND);
}

/*
 * Having this op lets a device go while processes hold it open. It has nothing
 * to do: mappings keep their own references, and dealloc_ucontext() follows.
 */
static void softhca_disassociate_ucontext(struct ib_ucontext *ibucontext)
{
}

const struct ib_device_ops softhca_ucontext_ops = {
	.alloc_ucontext = softhca_alloc_ucontext,
	.dealloc_ucontext = softhca_dealloc_ucontext,
	.disassociate_ucontext = softhca_disassociate_ucontext,
	.mmap = softhca_mmap,
	.query_ucontext = softhca_query_ucontext,
	INIT_RDMA_OBJ_SIZE(ib_ucontext, softhca_context_handle, ibucontext),
};
