/* SPDX-License-Identifier: GPL-2.0 */
/* The core's half of each verbs object: its number, its references and its events. */
#ifndef SOFTHCA_BASE_OBJECT_H
#define SOFTHCA_BASE_OBJECT_H

#include <softhca/softhca.h>

#include "base/sched.h"

#ifdef SOFTHCA_KUNIT
#define SOFTHCA_EXPORT_FOR_TESTS(symbol)	EXPORT_SYMBOL_GPL(symbol)
#else
#define SOFTHCA_EXPORT_FOR_TESTS(symbol)	static_assert(true)
#endif

#define SOFTHCA_TABLE_CACHE	128

/* Numbers are handed out in a cycle, so that a late packet seldom meets a new owner. */
struct softhca_table {
	struct softhca_device *dev;
	const char *name;	/* of its entries, in the plural */
	struct xarray entries;
	/* The newest entries by their numbers' low bits, which spares most xarray walks. */
	void __rcu *cache[SOFTHCA_TABLE_CACHE];
	struct xa_limit range;
	u32 next[2];		/* without and with a flag */
	u32 capacity;
	atomic_t used;
};

void softhca_table_init(struct softhca_table *table, struct softhca_device *dev, const char *name,
			u32 first, u32 last, u32 capacity);
int softhca_table_reserve(struct softhca_table *table, u32 last, u32 flag, u32 *id);
void softhca_table_publish(struct softhca_table *table, u32 id, void *entry);
void softhca_table_release(struct softhca_table *table, u32 id);

/* Under RCU or with softirqs off. Return: NULL, or an entry whose number may be another. */
static inline void *softhca_table_cached(const struct softhca_table *table, u32 id)
{
	return rcu_dereference_check(table->cache[id % SOFTHCA_TABLE_CACHE],
				     rcu_read_lock_bh_held());
}

/**
 * struct softhca_object_priv - what lies in memory just before each &struct softhca_object
 * @attached: its &struct softhca_mem_priv
 * @table: where it is numbered, if it is
 * @event: what each of its asynchronous events says, but for the type
 * @event_handler: points into the RDMA core's half, as @event_context does; NULL for an orphan
 * @stop: optional; ends whatever it still runs, once nobody can find it
 */
struct softhca_object_priv {
	struct list_head attached;
	struct softhca_table *table;
	refcount_t users;
	struct completion unused;
	unsigned long pending_events;
	struct work_struct event_work;
	struct ib_event event;
	void (**event_handler)(struct ib_event *event, void *context);
	void **event_context;
	void (*stop)(struct softhca_object *object);
	struct list_head orphan;
	struct rcu_head rcu;
};

/* In a context's xarray of QPs. */
#define SOFTHCA_DATAGRAM_QP	XA_MARK_1
#define SOFTHCA_AUDITED_QP	XA_MARK_2

struct softhca_process {
	pid_t pid;
	char name[TASK_COMM_LEN];
};

/* The buffers that a process, or a device's kernel consumers, have posted under strict=on. */
struct softhca_claims {
	spinlock_t lock;		/* the trees and their count; a leaf, with softirqs off */
	struct rb_root_cached sends;
	struct rb_root_cached receives;
	u32 count;
	u32 contexts;			/* of that process; see softhca_claims_get() */
};

struct softhca_context_priv {
	struct softhca_context ctx;
	struct mm_struct *opener;
	struct softhca_process process;
	struct softhca_sched_group group;
	struct mutex mmap_lock;		/* mmaps, the pages behind them, and orphans */
	struct list_head orphans;
	struct xarray mmaps;
	u32 next_mmap_key;
	struct xarray tagged_regions;
	struct xarray ahs;
	struct xarray qps;
	struct xarray notifying_cqs;
	struct softhca_doorbells *doorbells;

	/* For the strict modes. Only the claims have a lock. */
	ktime_t lateness_paid_at;
	atomic_t holds;			/* how many of its QPs are holding requests */
	atomic_t audited_qps;		/* how many it has ever had */
	struct softhca_claims *claims;
	struct softhca_job watcher;	/* looks for receives that no doorbell announces */
	unsigned long next_watched_qpn;
};

#define to_sobj(object)	((struct softhca_object_priv *)(object) - 1)
#define softhca_object_of(sobj)	((struct softhca_object *)((sobj) + 1))
#define to_sctx(context)	container_of(context, struct softhca_context_priv, ctx)

/* Give @object's events to the consumer of @ibobj, which is a struct ib_cq, ib_qp or ib_srq. */
#define softhca_object_set_consumer(object, ibobj, kind) ({				\
	struct softhca_object_priv *sobj = to_sobj(object);				\
											\
	sobj->event = (struct ib_event) { (ibobj)->device, .element.kind = (ibobj) };	\
	sobj->event_handler = &(ibobj)->event_handler;					\
	sobj->event_context = &(ibobj)->kind##_context;					\
})

void *softhca_object_alloc(struct softhca_device *dev, struct softhca_context *ctx,
			   const struct softhca_format *format, size_t size, size_t priv_size);
int softhca_object_reserve(struct softhca_object *object, struct softhca_table *table, u32 last,
			   u32 flag);
struct softhca_object *softhca_object_get(struct softhca_table *table, u32 id);
void softhca_object_event(struct softhca_object *object, enum ib_event_type type);
void softhca_object_stop(struct softhca_object *object);

static inline void softhca_object_put(struct softhca_object *object)
{
	if (refcount_dec_and_test(&to_sobj(object)->users))
		complete(&to_sobj(object)->unused);
}

/* Under RCU or with softirqs off. */
static inline struct softhca_object *softhca_object_find(struct softhca_table *table, u32 id)
{
	struct softhca_object *object = softhca_table_cached(table, id);

	return object && object->id == id ? object : xa_load(&table->entries, id);
}

#endif
