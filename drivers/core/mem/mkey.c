// SPDX-License-Identifier: GPL-2.0
/* The life of a memory key, and the work requests that turn one on and off. */
#include <linux/random.h>

#include "mem/mkey.h"

/*
 * With softirqs off a reader overtakes a waiting writer, so copies that overlap on several
 * CPUs would keep one out for ever. It waits holding this, and each copy starts behind it.
 */
DEFINE_SPINLOCK(softhca_mkey_writer_gate);

/* With softirqs off, and no key held. */
void softhca_stop_copies(rwlock_t *lock) __acquires(lock)
{
	if (write_trylock(lock))
		return;
	spin_lock(&softhca_mkey_writer_gate);
	write_lock(lock);
	spin_unlock(&softhca_mkey_writer_gate);
}

struct softhca_mkey *softhca_mkey_alloc(struct ib_pd *ibpd, enum softhca_mkey_kind kind)
{
	struct softhca_mkey *key;
	u32 index;

	key = kzalloc(sizeof(*key), GFP_KERNEL_ACCOUNT);
	if (!key)
		return NULL;
	if (softhca_table_reserve(&to_sdev(ibpd->device)->keys, U32_MAX, 0, &index)) {
		kfree(key);
		return NULL;
	}
	key->kind = kind;
	key->unwatched = kind == SOFTHCA_MKEY_FAST;
	key->value = index << 8 | get_random_u8();
	key->pd = to_pd(ibpd);
	key->claims = key->pd->ctx ? to_sctx(key->pd->ctx)->claims :
				     &to_sdev(ibpd->device)->kernel_claims;
	rwlock_init(&key->lock);
	return key;
}

void softhca_mkey_publish(struct softhca_device *dev, struct softhca_mkey *key)
{
	softhca_table_publish(&dev->keys, SOFTHCA_MKEY_INDEX(key->value), key);
}

static void softhca_mw_unbind(struct softhca_mkey *window)
{
	lockdep_assert_held_write(&window->lock);

	if (window->valid)
		atomic_dec(&window->window.parent->user.windows);
	window->valid = false;
}

void softhca_mkey_free(struct softhca_device *dev, struct softhca_mkey *key)
{
	softhca_mkey_lock_bh(key);
	if (softhca_mkey_is_mw(key))
		softhca_mw_unbind(key);
	key->valid = false;
	/* With no PD it matches nobody, so whoever has just found it cannot revive it. */
	key->pd = NULL;
	write_unlock_bh(&key->lock);

	softhca_table_publish(&dev->keys, SOFTHCA_MKEY_INDEX(key->value), NULL);
	softhca_table_release(&dev->keys, SOFTHCA_MKEY_INDEX(key->value));
	if (key->kind == SOFTHCA_MKEY_USER && key->user.pages)
		softhca_pages_put(key->user.pages);
	else if (key->kind == SOFTHCA_MKEY_USER && softhca_region_odp(&key->region))
		softhca_odp_destroy(key->region.odp);
	else if (key->kind == SOFTHCA_MKEY_FAST)
		kfree(key->region.pages);
	kfree_rcu(key, rcu);
}

bool softhca_mkey_invalidate(const struct softhca_qp *qp, const struct softhca_pd *pd, u32 value)
{
	struct softhca_mkey *key = softhca_mkey_find(qp->object.dev, value);
	bool allowed;

	if (!key || (key->kind != SOFTHCA_MKEY_FAST && key->kind != SOFTHCA_MKEY_MW_2))
		return false;
	softhca_mkey_lock(key);
	allowed = key->pd == pd && (!key->valid || key->value == value);
	if (allowed && key->kind == SOFTHCA_MKEY_MW_2) {
		allowed = !key->valid || key->window.qpn == qp->object.id;
		if (allowed)
			softhca_mw_unbind(key);
	} else if (allowed) {
		key->valid = false;
	}
	write_unlock(&key->lock);
	return allowed;
}
SOFTHCA_EXPORT_FOR_TESTS(softhca_mkey_invalidate);

/* Give effect to the pages that map_mr_sg() staged. */
bool softhca_mkey_register(const struct softhca_qp *qp, const struct softhca_send *wr)
{
	struct softhca_mkey *key = softhca_mkey_find(qp->object.dev, wr->reg.key);
	const struct softhca_region *staged;
	bool allowed;

	if (!key || key->kind != SOFTHCA_MKEY_FAST)
		return false;
	staged = &key->fast.staged;
	softhca_mkey_lock(key);
	allowed = key->pd == qp->pd && !key->valid && wr->reg.length <= staged->length;
	if (allowed) {
		memcpy(key->region.pages, staged->pages, key->fast.staged_pages * sizeof(void *));
		key->region.page_shift = staged->page_shift;
		key->region.offset = staged->offset;
		key->region.iova = wr->reg.iova;
		key->region.length = wr->reg.length;
		key->value = wr->reg.key;
		key->access = wr->reg.access;
		key->valid = true;
	}
	write_unlock(&key->lock);
	return allowed;
}

static bool allows_bind(const struct softhca_mkey *parent, const struct softhca_qp *qp,
			const struct softhca_send *wr)
{
	unsigned int needed = IB_ACCESS_MW_BIND;

	if (wr->bind.access & (IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC))
		needed |= IB_ACCESS_LOCAL_WRITE;
	return parent->valid && parent->value == wr->bind.mr_key && parent->pd == qp->pd &&
	       (parent->access & needed) == needed &&
	       softhca_region_contains(&parent->region, wr->bind.address, wr->bind.length);
}

/* Count a window on the region that @wr names, and cut its part out into @part. */
static struct softhca_mkey *claim_parent(const struct softhca_qp *qp, const struct softhca_send *wr,
					 struct softhca_region *part)
{
	struct softhca_mkey *parent = softhca_mkey_find(qp->object.dev, wr->bind.mr_key);
	bool allowed;

	if (!parent || parent->kind != SOFTHCA_MKEY_USER)
		return NULL;
	read_lock(&parent->lock);
	allowed = allows_bind(parent, qp, wr);
	if (allowed) {
		atomic_inc(&parent->user.windows);
		*part = parent->region;
		part->offset += wr->bind.address - part->iova;
		part->iova = wr->bind.access & IB_ZERO_BASED ? 0 : wr->bind.address;
		part->length = wr->bind.length;
	}
	read_unlock(&parent->lock);
	return allowed ? parent : NULL;
}

bool softhca_mw_bind(const struct softhca_qp *qp, const struct softhca_send *wr)
{
	struct softhca_mkey *window = softhca_mkey_find(qp->object.dev, wr->bind.rkey);
	bool type_2 = wr->bind.type == IB_MW_TYPE_2;
	struct softhca_mkey *parent = NULL;
	struct softhca_region part = {};
	bool allowed;

	if (!window || window->kind != (type_2 ? SOFTHCA_MKEY_MW_2 : SOFTHCA_MKEY_MW_1))
		return false;
	if (type_2 ? !wr->bind.length : wr->bind.access & IB_ZERO_BASED)
		return false;
	if (wr->bind.length) {
		parent = claim_parent(qp, wr, &part);
		if (!parent)
			return false;
	}

	softhca_mkey_lock(window);
	allowed = window->pd == qp->pd && !(type_2 && window->valid);
	if (allowed) {
		softhca_mw_unbind(window);
		window->valid = parent;
		window->unwatched = parent && parent->unwatched;
		window->value = wr->bind.rkey;
		window->access = wr->bind.access & SOFTHCA_ACCESS_REMOTE;
		window->region = part;
		window->window.parent = parent;
		window->window.qpn = qp->object.id;
	} else if (parent) {
		atomic_dec(&parent->user.windows);
	}
	write_unlock(&window->lock);
	return allowed;
}
SOFTHCA_EXPORT_FOR_TESTS(softhca_mw_bind);
