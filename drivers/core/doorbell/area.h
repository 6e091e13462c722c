/* SPDX-License-Identifier: GPL-2.0 */
/* A context's doorbell area. */
#ifndef SOFTHCA_DOORBELL_AREA_H
#define SOFTHCA_DOORBELL_AREA_H

#include <linux/kref.h>
#include <softhca/doorbell.h>

#include "base/object.h"

#define SOFTHCA_RECENT_QPS	8

/**
 * struct softhca_poller - the job that polls a context's doorbells; only it touches this
 * @recent_qpns: the QPs that were busy lately, by their numbers' low bits
 * @unfinished: which of those have work left, that nobody else will see to
 * @next_qpn: where its sweep of the QPs goes on, as @next_cqn and @next_slot are for theirs
 * @unswept: the doorbells have been unmapped, and these sweeps have yet to end
 * @forget_slots: set by others; what it has seen in the slots is out of date
 * @unmapped: set by others too; the sweeps of @unswept have yet to begin
 */
struct softhca_poller {
	struct softhca_job job;
	u32 recent_qpns[SOFTHCA_RECENT_QPS];
	unsigned long unfinished;
	unsigned long next_qpn;
	unsigned long next_cqn;
	size_t next_slot;
	ktime_t last_busy;
	unsigned int unswept;
	int forget_slots;
	int unmapped;
};

/**
 * struct softhca_stream - how quickly a context's streams post; see stream.c
 * @traps: their doorbells in a row, after @traps_since
 * @worker_has_cpu: as the QP of the last one had found
 * @requests: those that the poller has fetched, after @requests_since
 * @disturbed: one of those was not a stream's
 */
struct softhca_stream {
	u32 traps;
	bool worker_has_cpu;
	ktime_t traps_since;
	u32 requests;
	bool disturbed;
	ktime_t requests_since;
};

/*
 * Mappings hold this and never the context, which goes when the vendor module does. So
 * the layout is a copy. A page of slots is followed by the poller's copy of it.
 */
struct softhca_doorbells {
	struct kref refs;
	struct softhca_doorbell_layout layout;
	unsigned long mmap_key;
	unsigned long window_key;
	unsigned long first_pgoff;
	size_t length;
	bool poll_levels;
	bool follows_streams;
	struct softhca_stream stream;

	rwlock_t ctx_lock;		/* ctx; its writer also holds the mutex */
	struct softhca_context *ctx;

	struct mutex lock;		/* all below; nests inside the mm's mmap lock */
	struct xarray pages;
	unsigned int mappings;
	struct address_space *file_mapping;
	struct work_struct *on_unmapped;
	bool polling;
	bool for_stream;		/* and every polled store could be trapped */
	struct softhca_poller poller;
};

enum softhca_page_kind softhca_doorbells_kind(const struct softhca_doorbells *area, size_t offset);
bool softhca_doorbells_named(const struct softhca_doorbells *area, unsigned long pgoff);
int softhca_doorbells_mmap(struct softhca_doorbells *area, struct vm_area_struct *vma);
void softhca_doorbells_revoke(struct softhca_context *ctx);
void *softhca_doorbells_memory(struct softhca_doorbells *area, size_t offset);
bool softhca_doorbells_unmap(struct softhca_doorbells *area);
void softhca_doorbells_end_stream(struct softhca_context *ctx);
bool softhca_doorbells_mapped(const struct softhca_context *ctx);
void softhca_doorbells_notify_unmapped(struct softhca_context *ctx, struct work_struct *work);

#endif
