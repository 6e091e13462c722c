// SPDX-License-Identifier: GPL-2.0
/*
 * The RDMA core frees its half of an object as soon as destroy returns. Ours is
 * a separate allocation, freed after a grace period, so lookups need no lock and
 * destroy waits only for those who hold a reference.
 */
#include "base/log.h"

/* If @last is 0, there are only as many numbers as entries. */
void softhca_table_init(struct softhca_table *table, struct softhca_device *dev, const char *name,
			u32 first, u32 last, u32 capacity)
{
	table->dev = dev;
	table->name = name;
	xa_init_flags(&table->entries, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	table->range = XA_LIMIT(first, last ?: first + capacity - 1);
	table->capacity = capacity;
}

/*
 * Reserve a number no higher than @last, with the bit @flag set above all that the table has.
 * A @last below the table's range asks for exactly that number, and takes none of its capacity.
 */
int softhca_table_reserve(struct softhca_table *table, u32 last, u32 flag, u32 *id)
{
	struct xa_limit ids = XA_LIMIT(table->range.min | flag, min(table->range.max, last) | flag);

	if (last < table->range.min) {
		*id = last;
		return xa_insert(&table->entries, last, NULL, GFP_KERNEL);
	}
	if (!atomic_add_unless(&table->used, 1, table->capacity))
		return softhca_refuse(table->dev, "a new object", -ENOMEM,
				      "all %u %s of this adapter are in use", table->capacity,
				      table->name);
	if (xa_alloc_cyclic(&table->entries, id, NULL, ids, &table->next[!!flag], GFP_KERNEL) >= 0)
		return 0;
	atomic_dec(&table->used);
	return softhca_refuse(table->dev, "a new object", -ENOMEM,
			      "no number up to %u is free for %s", ids.max, table->name);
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

/* Events go out in the order of their numbers, so a QP's error precedes its last-WQE event. */
static void softhca_deliver_events(struct work_struct *work)
{
	struct softhca_object_priv *sobj = container_of(work, typeof(*sobj), event_work);
	typeof(sobj->event_handler) handler = READ_ONCE(sobj->event_handler);
	unsigned long pending = xchg(&sobj->pending_events, 0), type;

	for_each_set_bit(type, &pending, BITS_PER_LONG) {
		struct ib_event event = sobj->event;

		event.event = type;
		if (handler && *handler)
			(*handler)(&event, *sobj->event_context);
	}
}

/* Consumers are called with no lock of ours held, so this may be called under any. */
void softhca_object_event(struct softhca_object *object, enum ib_event_type type)
{
	set_bit(type, &to_sobj(object)->pending_events);
	queue_work(softhca_wq[SOFTHCA_WQ_EVENT], &to_sobj(object)->event_work);
}

/* Return: a structure of @size that starts with an object, followed by the format's state. */
void *softhca_object_alloc(struct softhca_device *dev, struct softhca_context *ctx,
			   const struct softhca_format *format, size_t size, size_t priv_size)
{
	struct softhca_object_priv *sobj = kvzalloc(sizeof(*sobj) + size + priv_size,
						    GFP_KERNEL_ACCOUNT);
	struct softhca_object *object;

	if (!sobj)
		return NULL;
	INIT_LIST_HEAD(&sobj->attached);
	refcount_set(&sobj->users, 1);
	init_completion(&sobj->unused);
	INIT_WORK(&sobj->event_work, softhca_deliver_events);
	object = softhca_object_of(sobj);
	*object = (struct softhca_object) {
		.ctx = ctx, .dev = dev, .model = dev->model, .format = format,
		.priv = (void *)object + size,
	};
	return object;
}

int softhca_object_reserve(struct softhca_object *object, struct softhca_table *table, u32 last,
			   u32 flag)
{
	int err = softhca_table_reserve(table, last, flag, &object->id);

	to_sobj(object)->table = err ? NULL : table;
	return err;
}

struct softhca_object *softhca_object_get(struct softhca_table *table, u32 id)
{
	struct softhca_object *object;

	rcu_read_lock();
	object = softhca_object_find(table, id);
	if (object && !refcount_inc_not_zero(&to_sobj(object)->users))
		object = NULL;
	rcu_read_unlock();
	return object;
}

/* References are held for bounded work only, never across a wait for a process or a peer. */
void softhca_object_stop(struct softhca_object *object)
{
	struct softhca_object_priv *sobj = to_sobj(object);

	if (sobj->table)
		softhca_table_publish(sobj->table, object->id, NULL);
	softhca_object_put(object);
	wait_for_completion(&sobj->unused);
	if (sobj->stop)
		sobj->stop(object);
	if (sobj->table)
		softhca_table_release(sobj->table, object->id);
	flush_work(&sobj->event_work);
}
