/* SPDX-License-Identifier: GPL-2.0 */
/* Page lists: allocated or pinned, and shared by reference. */
#ifndef SOFTHCA_MEM_PAGES_H
#define SOFTHCA_MEM_PAGES_H

#include <linux/kref.h>
#include <rdma/ib_verbs.h>

struct softhca_pages {
	struct kref refs;
	bool writable;
	struct ib_umem *umem;		/* if they are pinned */
	struct mm_struct *charged;	/* whose RLIMIT_MEMLOCK allocated pages count against */
	atomic_t mappings;
	size_t count;
	void *address[];
};

struct softhca_pages *softhca_pages_alloc(size_t length, struct mm_struct *payer);
struct softhca_pages *softhca_pages_pin(struct ib_device *ibdev, u64 address, u64 length,
					bool writable);
void softhca_pages_put(struct softhca_pages *pages);

static inline struct softhca_pages *softhca_pages_get(struct softhca_pages *pages)
{
	kref_get(&pages->refs);
	return pages;
}

#endif
