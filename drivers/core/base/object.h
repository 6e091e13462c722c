/* SPDX-License-Identifier: GPL-2.0 */
/* Numbering, finding and retiring objects. */
#ifndef SOFTHCA_BASE_OBJECT_H
#define SOFTHCA_BASE_OBJECT_H

#include <rdma/uverbs_ioctl.h>
#include <softhca/softhca.h>

#ifdef SOFTHCA_KUNIT
#define SOFTHCA_EXPORT_FOR_TESTS(symbol)	EXPORT_SYMBOL_GPL(symbol)
#else
#define SOFTHCA_EXPORT_FOR_TESTS(symbol)	static_assert(true)
#endif

#define SOFTHCA_TABLE_CACHE	128

/* Numbers are handed out in a cycle, so that a late packet seldom meets a new owner. */
struct softhca_table {
	struct xarray entries;
	/* The newest entries, by their numbers' low bits. A small request makes five lookups. */
	void __rcu *cache[SOFTHCA_TABLE_CACHE];
	struct xa_limit range;
	u32 next;
	u32 next_flagged;
	u32 capacity;
	atomic_t used;
};

void softhca_table_init(struct softhca_table *table, u32 first, u32 last, u32 capacity);
int softhca_table_reserve_below(struct softhca_table *table, u32 last, u32 *id);
int softhca_table_reserve_flagged(struct softhca_table *table, u32 flag, u32 *id);
int softhca_table_reserve_exact(struct softhca_table *table, u32 id);
void softhca_table_publish(struct softhca_table *table, u32 id, void *entry);
void softhca_table_release(struct softhca_table *table, u32 id);

static inline int softhca_table_reserve(struct softhca_table *table, u32 *id)
{
	return softhca_table_reserve_below(table, U32_MAX, id);
}

/* Under RCU or with softirqs off. Return: NULL, or an entry whose number may be another. */
static inline void *softhca_table_cached(const struct softhca_table *table, u32 id)
{
	return rcu_dereference_check(table->cache[id % SOFTHCA_TABLE_CACHE],
				     rcu_read_lock_bh_held());
}

void *softhca_object_alloc(struct softhca_device *dev, struct softhca_context *ctx, size_t size,
			   size_t priv_size);
void softhca_object_free(struct softhca_object *object);
struct softhca_object *softhca_object_get(struct softhca_table *table, u32 id);
void softhca_object_unpublish(struct softhca_table *table, struct softhca_object *object);
void softhca_object_event(struct softhca_object *object, enum ib_event_type type);

/* Under RCU or with softirqs off. */
static inline struct softhca_object *softhca_object_find(struct softhca_table *table, u32 id)
{
	struct softhca_object *object = softhca_table_cached(table, id);

	return object && object->id == id ? object : xa_load(&table->entries, id);
}

static inline void softhca_object_put(struct softhca_object *object)
{
	if (refcount_dec_and_test(&object->users))
		complete(&object->unused);
}

extern const struct softhca_abi softhca_kernel_abi;

static inline const struct softhca_abi *softhca_abi_of(const struct softhca_context *ctx)
{
	return ctx ? ctx->abi : &softhca_kernel_abi;
}

struct softhca_context_handle {
	struct ib_ucontext ibucontext;
	struct softhca_context *ctx;
};

static inline struct softhca_context *to_context(struct ib_ucontext *ibucontext)
{
	return container_of(ibucontext, struct softhca_context_handle, ibucontext)->ctx;
}

static inline struct softhca_context *softhca_context_of(struct ib_udata *udata)
{
	struct softhca_context_handle *handle =
		rdma_udata_to_drv_context(udata, struct softhca_context_handle, ibucontext);

	return handle ? handle->ctx : NULL;
}

#endif
