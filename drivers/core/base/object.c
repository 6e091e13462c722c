// SPDX-License-Identifier: GPL-2.0
/*
 * The RDMA core frees its half of an object as soon as destroy returns. Ours is
 * a separate allocation, freed after a grace period, so lookups need no lock and
 * destroy waits only for those who hold a reference.
 */
#include "base/device.h"
#include "mem/pages.h"

void softhca_table_init(struct softhca_table *table, u32 first, u32 last, u32 capacity)
{
	xa_init_flags(&table->entries, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	table->range = XA_LIMIT(first, last);
	table->capacity = capacity;
}

static int reserve_in(struct softhca_table *table, struct xa_limit range, u32 *next, u32 *id)
{
	if (!atomic_add_unless(&table->used, 1, table->capacity))
		return -ENOMEM;
	if (xa_alloc_cyclic(&table->entries, id, NULL, range, next, GFP_KERNEL) < 0) {
		atomic_dec(&table->used);
		return -ENOMEM;
	}
	return 0;
}

int softhca_table_reserve_below(struct softhca_table *table, u32 last, u32 *id)
{
	return reserve_in(table, XA_LIMIT(table->range.min, min(table->range.max, last)),
			  &table->next, id);
}

/* From a second range, which is the table's with @flag set, a bit above all its numbers. */
int softhca_table_reserve_flagged(struct softhca_table *table, u32 flag, u32 *id)
{
	return reserve_in(table, XA_LIMIT(table->range.min | flag, table->range.max | flag),
			  &table->next_flagged, id);
}

/* For a number below the table's range, which does not count against its capacity. */
int softhca_table_reserve_exact(struct softhca_table *table, u32 id)
{
	return xa_insert(&table->entries, id, NULL, GFP_KERNEL);
}

/* The number is reserved, so this cannot fail. NULL hides the entry again. */
void softhca_table_publish(struct softhca_table *table, u32 id, void *entry)
{
	void __rcu **cached = &table->cache[id % SOFTHCA_TABLE_CACHE];
	void *old;

	xa_lock(&table->entries);
	old = __xa_store(&table->entries, id, entry, GFP_KERNEL);
	if (entry || rcu_access_pointer(*cached) == old)
		rcu_assign_pointer(*cached, entry);
	xa_unlock(&table->entries);
}

/* The entry must be hidden, if it was published. */
void softhca_table_release(struct softhca_table *table, u32 id)
{
	xa_erase(&table->entries, id);
	if (id >= table->range.min)
		atomic_dec(&table->used);
}

/* In the order of their numbers, which puts a QP's error before its last-WQE event. */
static void softhca_deliver_events(struct work_struct *work)
{
	struct softhca_object *object = container_of(work, struct softhca_object, event_work);
	unsigned long pending = xchg(&object->pending_events, 0);
	typeof(object->deliver_event) deliver = READ_ONCE(object->deliver_event);
	unsigned int type;

	/* An orphan has no consumer to tell. */
	if (!deliver)
		return;
	for_each_set_bit(type, &pending, BITS_PER_LONG)
		deliver(object, type);
}

/* Consumers are called with no lock of ours held, so this may be called under any. */
void softhca_object_event(struct softhca_object *object, enum ib_event_type type)
{
	set_bit(type, &object->pending_events);
	queue_work(softhca_event_wq, &object->event_work);
}

void softhca_object_init(struct softhca_object *object, struct softhca_device *dev,
			 struct softhca_context *ctx)
{
	object->dev = dev;
	object->ctx = ctx;
	if (dev) {
		object->model = dev->model;
		object->format = softhca_abi_of(ctx)->format;
	}
	INIT_LIST_HEAD(&object->attached);
	refcount_set(&object->users, 1);
	init_completion(&object->unused);
	INIT_WORK(&object->event_work, softhca_deliver_events);
}
EXPORT_SYMBOL_GPL(softhca_object_init);

void softhca_object_detach_all(struct softhca_object *object)
{
	struct softhca_mem *mem, *next;

	list_for_each_entry_safe(mem, next, &object->attached, attached)
		softhca_mem_detach(object, mem);
}
EXPORT_SYMBOL_GPL(softhca_object_detach_all);

/* Allocate a structure of @size that starts with an object, and the format's state. */
void *softhca_object_alloc(struct softhca_device *dev, struct softhca_context *ctx, size_t size,
			   size_t priv_size)
{
	struct softhca_object *object;

	size = ALIGN(size, sizeof(u64));
	object = kzalloc(size + priv_size, GFP_KERNEL_ACCOUNT);
	if (!object)
		return NULL;
	softhca_object_init(object, dev, ctx);
	object->priv = (void *)object + size;
	return object;
}

void softhca_object_free(struct softhca_object *object)
{
	flush_work(&object->event_work);
	softhca_object_detach_all(object);
	kfree_rcu(object, rcu);
}

struct softhca_object *softhca_object_get(struct softhca_table *table, u32 id)
{
	struct softhca_object *object;

	rcu_read_lock();
	object = softhca_object_find(table, id);
	if (object && !refcount_inc_not_zero(&object->users))
		object = NULL;
	rcu_read_unlock();
	return object;
}

/* References are held for bounded work only, never across a wait for a process or a peer. */
void softhca_object_unpublish(struct softhca_table *table, struct softhca_object *object)
{
	softhca_table_publish(table, object->id, NULL);
	softhca_object_put(object);
	wait_for_completion(&object->unused);
}
