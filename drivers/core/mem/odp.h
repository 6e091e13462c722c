/* SPDX-License-Identifier: GPL-2.0 */
/* On-demand paging: regions whose pages are not pinned, and come and go with the process's. */
#ifndef SOFTHCA_MEM_ODP_H
#define SOFTHCA_MEM_ODP_H

#include "base/sched.h"

/* Without this odp.c is not built, and the compiler drops each call of it. */
#define SOFTHCA_HAS_ODP	IS_ENABLED(CONFIG_INFINIBAND_ON_DEMAND_PAGING)

struct softhca_device;
struct softhca_odp;

struct softhca_page_range {
	unsigned long first;		/* the number of a virtual page */
	u32 count;
	bool write;
};

/**
 * struct softhca_page_fault - the pages that one queue waits for
 * @job: is queued when the wait ends; the queue's owner sets it, and zeroes the rest
 * @odp: their region's page table, or NULL if the queue does not wait
 * @node: in the list of the worker that serves that table
 * @range: the first page is needed, and the rest are wanted
 * @failed: the process does not have that first page
 */
struct softhca_page_fault {
	struct softhca_job *job;
	struct softhca_odp *odp;
	struct list_head node;
	struct softhca_page_range range;
	bool failed;
};

/* These count pages. */
enum { SOFTHCA_ODP_FAULTS, SOFTHCA_ODP_INVALIDATIONS, SOFTHCA_ODP_PREFETCHES, SOFTHCA_ODP_COUNTS };

/* These sleep. */
struct softhca_odp *softhca_odp_create(u64 address, u64 length);
void softhca_odp_destroy(struct softhca_odp *odp);
void softhca_odp_put(struct softhca_odp *odp);
int softhca_odp_prefetch(const struct softhca_device *dev, struct softhca_odp *odp, u64 address,
			 u32 length, unsigned int gup_flags);
void softhca_odp_exit(void);

struct softhca_odp *softhca_odp_get(struct softhca_odp *odp);
u64 softhca_odp_count(const struct softhca_odp *odp, unsigned int which);

/* With softirqs off. An address stays good from its lookup to the unlock. */
void softhca_odp_read_lock(struct softhca_odp *odp);
void softhca_odp_read_unlock(struct softhca_odp *odp);
void *softhca_odp_lookup(struct softhca_odp *odp, u64 address, bool write);
bool softhca_odp_fault(struct softhca_odp *odp, struct softhca_page_fault *fault, u64 address,
		       u32 length, bool write);
void __softhca_page_fault_cancel(struct softhca_page_fault *fault);

static inline bool softhca_page_fault_pending(const struct softhca_page_fault *fault)
{
	return READ_ONCE(fault->odp);
}

/* Afterwards no worker uses @fault or its job. */
static inline void softhca_page_fault_cancel(struct softhca_page_fault *fault)
{
	if (SOFTHCA_HAS_ODP && fault->range.count)
		__softhca_page_fault_cancel(fault);
}

#endif
