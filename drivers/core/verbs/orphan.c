// SPDX-License-Identifier: GPL-2.0
/*
 * Queues that outlive their device.
 *
 * When a device is removed, the RDMA core destroys the objects of each process, which may go
 * on posting and polling without a system call. So our halves of its QPs, SRQs and CQs become
 * orphans. They stay, with the QPs in ERR, and flush whatever is posted. They end with the
 * last mapping of their doorbells, or with the vendor's module.
 */
#include <linux/sched/mm.h>

#include "base/device.h"
#include "doorbell/area.h"
#include "verbs/orphan.h"

static LIST_HEAD(orphaned_contexts);
static DEFINE_MUTEX(orphans_lock);

/* Whether the RDMA core is destroying @object without its process having asked. */
bool softhca_object_is_orphaned(const struct softhca_object *object)
{
	return object->ctx && softhca_device_leaving(object->dev);
}

/* The RDMA core frees its half of @object when the caller returns. */
void softhca_object_destroy(struct softhca_object *object, bool orphaned)
{
	struct softhca_context *ctx = object->ctx;

	/* An orphaned QP points to its CQs and its SRQ, whoever destroys those. */
	if (!orphaned && (!ctx || list_empty(&ctx->orphans))) {
		object->release(object);
		return;
	}
	WRITE_ONCE(object->deliver_event, NULL);
	flush_work(&object->event_work);
	mutex_lock(&ctx->mmap_lock);
	list_add_tail(&object->orphan, &ctx->orphans);
	mutex_unlock(&ctx->mmap_lock);
}

/* The orphans go in the order in which they were destroyed, so each before what it uses. */
static void softhca_context_release(struct softhca_context *ctx)
{
	struct softhca_device *dev = ctx->object.dev;
	struct softhca_object *object, *next;

	softhca_doorbells_revoke(ctx);
	list_for_each_entry_safe(object, next, &ctx->orphans, orphan) {
		object->release(object);
		cond_resched();
	}
	xa_destroy(&ctx->qps);
	softhca_object_detach_all(&ctx->object);
	xa_destroy(&ctx->mmaps);
	kvfree(ctx->object.priv);
	mmdrop(ctx->opener);
	kfree(ctx);
	softhca_device_put(dev);
}

/* Release the contexts that are no longer mapped, and all those of @type. */
void softhca_release_orphans(const struct softhca_link_type *type)
{
	struct softhca_context *ctx, *next;

	mutex_lock(&orphans_lock);
	list_for_each_entry_safe(ctx, next, &orphaned_contexts, object.orphan) {
		if (ctx->object.dev->type == type || !softhca_doorbells_mapped(ctx)) {
			list_del(&ctx->object.orphan);
			softhca_context_release(ctx);
		}
	}
	mutex_unlock(&orphans_lock);
}

static void softhca_orphans_work(struct work_struct *work)
{
	softhca_release_orphans(NULL);
}

static DECLARE_WORK(orphans_work, softhca_orphans_work);

void softhca_context_close(struct softhca_context *ctx)
{
	if (list_empty(&ctx->orphans)) {
		softhca_context_release(ctx);
		return;
	}
	softhca_doorbells_notify_unmapped(ctx, &orphans_work);
	mutex_lock(&orphans_lock);
	list_add(&ctx->object.orphan, &orphaned_contexts);
	mutex_unlock(&orphans_lock);
	softhca_release_orphans(NULL);
}
