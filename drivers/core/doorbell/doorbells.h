/* SPDX-License-Identifier: GPL-2.0 */
/* A context's doorbell area. */
#ifndef SOFTHCA_CORE_DOORBELLS_H
#define SOFTHCA_CORE_DOORBELLS_H

#include <linux/kref.h>
#include <softhca/doorbell.h>

#define SOFTHCA_RECENT_QPS	8

/* Only the poller's own work item touches this. */
struct softhca_poller {
	struct work_struct work;
	u32 recent_qpns[SOFTHCA_RECENT_QPS];
	unsigned long next_qpn;
	unsigned long next_cqn;
};

/*
 * Mappings hold this and never the context, which goes when the device does. So
 * the layout is a copy: the vendor module may be gone too.
 */
struct softhca_doorbells {
	struct kref refs;
	struct softhca_doorbell_layout layout;
	unsigned long mmap_key;
	size_t length;
	bool poll_levels;

	rwlock_t ctx_lock;		/* ctx; its writer also holds the mutex */
	struct softhca_context *ctx;

	struct mutex lock;		/* all below; nests inside the mm's mmap lock */
	struct xarray pages;
	struct xarray vmas;
	bool polling;
	struct softhca_poller poller;
};

static inline bool softhca_doorbells_named(const struct softhca_context *ctx, unsigned long key)
{
	return ctx->doorbells && ctx->doorbells->mmap_key == key;
}

int softhca_doorbells_mmap(struct softhca_doorbells *area, struct vm_area_struct *vma);
void softhca_doorbells_revoke(struct softhca_context *ctx);
void *softhca_doorbells_memory(struct softhca_doorbells *area, size_t offset);
bool softhca_doorbells_unmap(struct softhca_doorbells *area, struct mm_struct *mm);
void softhca_doorbells_ring(struct softhca_doorbells *area, const struct softhca_store *store);

void softhca_poller_work(struct work_struct *work);
void softhca_doorbells_catch_up(struct softhca_context *ctx);
bool softhca_doorbells_polled(const struct softhca_context *ctx);

#endif
