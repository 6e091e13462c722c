// SPDX-License-Identifier: GPL-2.0
/* Rings in registered memory. A ring keeps its pages when their region is deregistered. */
#include "mem/mkey.h"

static bool mkey_matches(const struct softhca_mkey *key, const struct softhca_object *owner,
			 u32 lkey, const struct softhca_pd *pd)
{
	return key->valid && key->value == lkey && (!pd || key->pd == pd) &&
	       key->pd->ctx == owner->ctx;
}

/* The first @length bytes of a region of @pd or, if that is NULL, of any of the context's. */
int softhca_mem_from_mr(struct softhca_object *owner, struct softhca_mem *mem, u32 lkey,
			const struct softhca_pd *pd, size_t length, bool writable)
{
	struct softhca_pages *pages = ERR_PTR(-EINVAL);
	struct softhca_mkey *key;
	size_t offset = 0;

	rcu_read_lock();
	key = softhca_mkey_find(owner->dev, lkey);
	if (key && key->kind == SOFTHCA_MKEY_USER) {
		read_lock_bh(&key->lock);
		if (mkey_matches(key, owner, lkey, pd) && length <= key->region.length &&
		    (!writable || key->access & IB_ACCESS_LOCAL_WRITE)) {
			pages = softhca_pages_get(key->user.pages);
			offset = key->region.offset;
		}
		read_unlock_bh(&key->lock);
	}
	rcu_read_unlock();
	return softhca_mem_attach(owner, mem, pages, offset, length);
}
EXPORT_SYMBOL_GPL(softhca_mem_from_mr);

/* All of the tagged region that starts at @address. Each can be borrowed once. */
int softhca_mem_from_tagged_mr(struct softhca_object *owner, struct softhca_mem *mem,
			       u64 address, u64 *tag)
{
	struct xarray *regions = &owner->ctx->tagged_regions;
	struct softhca_pages *pages = ERR_PTR(-EINVAL);
	struct softhca_region region = {};
	struct softhca_mkey *key;

	xa_lock(regions);
	key = __xa_erase(regions, address);
	if (key) {
		pages = softhca_pages_get(key->user.pages);
		region = key->region;
		*tag = key->user.tag;
	}
	xa_unlock(regions);
	return softhca_mem_attach(owner, mem, pages, region.offset, region.length);
}
EXPORT_SYMBOL_GPL(softhca_mem_from_tagged_mr);
