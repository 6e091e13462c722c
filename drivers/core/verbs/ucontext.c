// SPDX-License-Identifier: GPL-2.0
/* A process's context, and the private halves of its commands. */
#include <linux/sched/mm.h>

#include "base/device.h"
#include "doorbell/area.h"
#include "mem/pages.h"
#include "verbs/orphan.h"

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

static void softhca_dealloc_ucontext(struct ib_ucontext *ibucontext)
{
	softhca_context_close(to_context(ibucontext));
}

static int open_context(struct softhca_context *ctx, struct ib_udata *udata)
{
	ctx->object.priv = kvzalloc(ctx->abi->format->context_size, GFP_KERNEL_ACCOUNT);
	if (!ctx->object.priv)
		return -ENOMEM;
	return ctx->abi->open(ctx, udata);
}

static int softhca_alloc_ucontext(struct ib_ucontext *ibucontext, struct ib_udata *udata)
{
	struct softhca_device *dev = to_sdev(ibucontext->device);
	struct softhca_context *ctx;
	int err;

	err = softhca_fault_in_verb(ibucontext->device, SOFTHCA_VERB_OPEN_DEVICE);
	if (err)
		return err;
	ctx = kzalloc(sizeof(*ctx) + sizeof(*ctx->group), GFP_KERNEL_ACCOUNT);
	if (!ctx)
		return -ENOMEM;
	container_of(ibucontext, struct softhca_context_handle, ibucontext)->ctx = ctx;
	softhca_device_get(dev);
	ctx->ibdev = &dev->ibdev;
	ctx->abi = dev->model->abi;
	softhca_object_init(&ctx->object, dev, ctx);
	ctx->group = (void *)(ctx + 1);
	softhca_sched_group_init(ctx->group);
	INIT_LIST_HEAD(&ctx->orphans);
	ctx->opener = current->mm;
	mmgrab(ctx->opener);
	mutex_init(&ctx->mmap_lock);
	xa_init_flags(&ctx->mmaps, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	xa_init_flags(&ctx->tagged_regions, XA_FLAGS_ACCOUNT);
	xa_init_flags(&ctx->ahs, XA_FLAGS_ALLOC | XA_FLAGS_LOCK_BH | XA_FLAGS_ACCOUNT);
	/* Softirqs take this lock and not the others, so lockdep needs a class for it. */
	spin_lock_init(&ctx->ahs.xa_lock);
	xa_init_flags(&ctx->qps, XA_FLAGS_ACCOUNT);
	xa_init_flags(&ctx->notifying_cqs, XA_FLAGS_ACCOUNT);

	err = open_context(ctx, udata);
	if (err)
		softhca_dealloc_ucontext(ibucontext);
	return err;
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
	INIT_RDMA_OBJ_SIZE(ib_ucontext, softhca_context_handle, ibucontext),
};
