/* SPDX-License-Identifier: GPL-2.0 */
/* Page lists: allocated or pinned, and shared by reference. */
#ifndef SOFTHCA_MEM_PAGES_H
#define SOFTHCA_MEM_PAGES_H

#include <linux/kref.h>
#include <softhca/objects.h>

struct softhca_pages {
	struct kref refs;
	bool writable;
	struct ib_umem *umem;		/* if they are pinned */
	struct mm_struct *charged; /* whose locked-memory limit allocated pages count against */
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

int softhca_mem_attach(struct softhca_object *owner, struct softhca_mem *mem,
		       struct softhca_pages *pages, size_t offset, size_t length);
void softhca_mem_detach(struct softhca_object *owner, struct softhca_mem *mem);
void softhca_mem_exchange(struct softhca_mem *a, struct softhca_mem *b);

int softhca_mmap(struct ib_ucontext *ibucontext, struct vm_area_struct *vma);
void softhca_mmap_remove(struct softhca_context *ctx, struct softhca_mem *mem);

#endif
