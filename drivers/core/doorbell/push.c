// SPDX-License-Identifier: GPL-2.0
/* Push modes: which contexts get one, and the bursts of stores that stand in for a doorbell. */
#include <linux/compat.h>
#include <linux/moduleparam.h>

#include "base/log.h"
#include "doorbell/arch/interpret.h"
#include "doorbell/dispatch.h"
#include "doorbell/push.h"
#include "queue/cq.h"

enum { PUSH_AUTO, PUSH_ON, PUSH_OFF };

static const char *const setting_names[] = { "auto", "on", "off" };
static int setting;

static int softhca_push_set(const char *text, const struct kernel_param *param)
{
	int chosen = softhca_match_word(setting_names, ARRAY_SIZE(setting_names), text);

	if (chosen < 0)
		return chosen;
	WRITE_ONCE(setting, chosen);
	return 0;
}

static int softhca_push_get(char *buffer, const struct kernel_param *param)
{
	return sysfs_emit(buffer, "%s\n", setting_names[READ_ONCE(setting)]);
}

static const struct kernel_param_ops setting_ops = {
	.set = softhca_push_set, .get = softhca_push_get
};
module_param_cb(push, &setting_ops, NULL, 0644);
MODULE_PARM_DESC(push, "Whether contexts opened from now on may push requests: auto, on or off");

/* For a context that is being opened. */
bool softhca_push_offered(const struct softhca_doorbells *area)
{
	const struct softhca_push_layout *push = &area->layout.push;
	bool is_level = softhca_doorbells_kind(area, push->start) == SOFTHCA_PAGE_LEVEL;
	bool can_trap = SOFTHCA_CAN_TRAP && !in_compat_syscall();
	int chosen = READ_ONCE(setting);

	if (push->mode == SOFTHCA_PUSH_NEVER || (push->length && !is_level && !can_trap))
		return false;
	if (chosen != PUSH_AUTO)
		return chosen == PUSH_ON;
	/* A fault for each store of a burst is several times slower than a doorbell. */
	if (push->length && can_trap && !SOFTHCA_CAN_RUN_AHEAD)
		return false;
	return push->mode == SOFTHCA_PUSH_BY_DEFAULT;
}

static void dispatch_if_head(struct softhca_doorbells *area, const struct softhca_store *store)
{
	if ((store->offset & (area->layout.push.stride - 1)) < SOFTHCA_PUSH_HEAD)
		softhca_doorbell_dispatch(area, store);
}

/* @start is where the task has mapped the push buffers. */
static noinline_for_stack void finish_burst(struct softhca_doorbells *area, unsigned long start)
{
	const struct softhca_push_layout *push = &area->layout.push;
	struct softhca_burst burst;

	burst.start = start;
	burst.length = push->length;
	softhca_run_ahead(&burst);
	for (unsigned int i = 0; i < burst.count; i++) {
		struct softhca_store store = {
			push->start + burst.stores[i].offset, burst.stores[i].size,
			burst.stores[i].value,
		};

		dispatch_if_head(area, &store);
	}
}

/* The task has been stepped past @store, at @address. Return: false if that is no push. */
bool softhca_push_trapped(struct softhca_doorbells *area, const struct softhca_store *store,
			  unsigned long address)
{
	u32 within = store->offset - area->layout.push.start;

	if (within >= area->layout.push.length)
		return false;
	/* The first store names the queue, so the message need not wait for the others. */
	dispatch_if_head(area, store);
	if (SOFTHCA_CAN_RUN_AHEAD)
		finish_burst(area, address - within);
	return true;
}

/* The page at @offset is to be polled, which is only second best for a push that nothing records. */
void softhca_push_polled(const struct softhca_doorbells *area, size_t offset)
{
	const struct softhca_log_subject subject = {
		area->ctx->object.dev, &to_sctx(area->ctx)->process, SOFTHCA_LOG_NO_QP,
	};

	lockdep_assert_held(&area->lock);

	if (offset - area->layout.push.start < area->layout.push.length &&
	    softhca_doorbells_kind(area, offset) != SOFTHCA_PAGE_LEVEL)
		softhca_log(&subject,
			    "a store to the push page cannot be decoded, so the page is polled and one QP's push may hide another's; set push=off");
}

int softhca_mem_from_cq(struct softhca_object *owner, struct softhca_mem *mem, u32 cqn)
{
	struct softhca_object *object = softhca_object_get(&owner->dev->cqs, cqn);
	struct softhca_cq *cq;
	int err = -EINVAL;

	if (!object)
		return err;
	cq = container_of(object, struct softhca_cq, object);
	mutex_lock(&to_scq(cq)->resize_lock);
	if (object->ctx == owner->ctx)
		err = softhca_mem_slice(owner, mem, &cq->ring, 0, cq->ring.length);
	mutex_unlock(&to_scq(cq)->resize_lock);
	softhca_object_put(object);
	return err;
}
EXPORT_SYMBOL_GPL(softhca_mem_from_cq);
