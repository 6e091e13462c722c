// SPDX-License-Identifier: GPL-2.0
/*
 * The end of a context and its queues, which may come after the end of their device.
 *
 * When a device is removed, the RDMA core destroys the objects of each process, which may go
 * on posting and polling without a system call. So our halves of its QPs, SRQs and CQs become
 * orphans. They stay, with the QPs in ERR, and flush whatever is posted. They end with the
 * last mapping of their doorbells, or with the vendor's module.
 */
#include <linux/sched/mm.h>

#include "base/device.h"
#include "doorbell/area.h"
#include "mem/claim.h"
#include "mem/view.h"
#include "verbs/orphan.h"

static LIST_HEAD(orphaned_contexts);
static DEFINE_MUTEX(orphans_lock);

/* The task that removes a device destroys all that a context has left, and no process asked. */
bool softhca_object_is_orphaned(const struct softhca_object *object)
{
	return object->ctx && READ_ONCE(object->dev->remover) == current;
}

void softhca_object_free(struct softhca_object *object)
{
	struct softhca_object_priv *sobj = to_sobj(object);

	softhca_object_stop(object);
	softhca_mem_detach_all(object);
	kvfree_rcu(sobj, rcu);
}

/* The RDMA core frees its half of @object when the caller returns. */
void softhca_object_destroy(struct softhca_object *object)
{
	struct softhca_context_priv *sctx = to_sctx(object->ctx);
	struct softhca_object_priv *sobj = to_sobj(object);

	if (!softhca_object_is_orphaned(object)) {
		softhca_object_free(object);
		return;
	}
	WRITE_ONCE(sobj->event_handler, NULL);
	flush_work(&sobj->event_work);
	mutex_lock(&sctx->mmap_lock);
	list_add_tail(&sobj->orphan, &sctx->orphans);
	mutex_unlock(&sctx->mmap_lock);
}

/* The orphans go in the order in which they were destroyed, so each before what it uses. */
static void softhca_context_release(struct softhca_context *ctx)
{
	struct softhca_context_priv *sctx = to_sctx(ctx);
	struct softhca_device *dev = ctx->object.dev;
	struct softhca_object_priv *sobj, *next;

	softhca_doorbells_revoke(ctx);
	softhca_job_stop(&sctx->watcher);
	list_for_each_entry_safe(sobj, next, &sctx->orphans, orphan) {
		softhca_object_free(softhca_object_of(sobj));
		cond_resched();
	}
	if (sctx->claims)
		softhca_claims_put(sctx->claims, sctx->opener);
	mmdrop(sctx->opener);
	/* Each entry of the context's xarrays has gone with its owner. */
	softhca_object_free(&ctx->object);
	softhca_device_put(dev);
}

/* Release the contexts that are no longer mapped, and all those of @type. */
void softhca_release_orphans(const struct softhca_link_type *type)
{
	struct softhca_object_priv *sobj, *next;

	mutex_lock(&orphans_lock);
	list_for_each_entry_safe(sobj, next, &orphaned_contexts, orphan) {
		struct softhca_context *ctx = softhca_object_of(sobj)->ctx;

		if (ctx->object.dev->type == type || !softhca_doorbells_mapped(ctx)) {
			list_del(&sobj->orphan);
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
	if (list_empty(&to_sctx(ctx)->orphans)) {
		softhca_context_release(ctx);
		return;
	}
	softhca_doorbells_notify_unmapped(ctx, &orphans_work);
	mutex_lock(&orphans_lock);
	list_add(&to_sobj(&ctx->object)->orphan, &orphaned_contexts);
	mutex_unlock(&orphans_lock);
	softhca_release_orphans(NULL);
}
