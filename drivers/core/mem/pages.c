// SPDX-License-Identifier: GPL-2.0
/* Page lists. There is no high memory, so each page is known by its kernel address. */
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <rdma/ib_umem.h>

#include "mem/pages.h"

static struct softhca_pages *new_page_list(size_t count, bool writable)
{
	struct softhca_pages *pages;
	size_t size = struct_size(pages, address, count);

	if (size > INT_MAX)
		return NULL;
	pages = kvzalloc(size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!pages)
		return NULL;
	kref_init(&pages->refs);
	pages->writable = writable;
	pages->count = count;
	return pages;
}

/* Allocated pages count against RLIMIT_MEMLOCK, as pinned ones do. */
static bool charge_memlock(struct mm_struct *mm, size_t count)
{
	if (atomic64_add_return(count, &mm->pinned_vm) <= rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT ||
	    capable(CAP_IPC_LOCK))
		return true;
	atomic64_sub(count, &mm->pinned_vm);
	return false;
}

static void softhca_pages_release(struct kref *refs)
{
	struct softhca_pages *pages = container_of(refs, struct softhca_pages, refs);

	if (pages->umem)
		ib_umem_release(pages->umem);
	else
		for (size_t i = 0; i < pages->count; i++)
			free_page((unsigned long)pages->address[i]);
	if (pages->charged) {
		atomic64_sub(pages->count, &pages->charged->pinned_vm);
		mmdrop(pages->charged);
	}
	kvfree(pages);
}

void softhca_pages_put(struct softhca_pages *pages)
{
	might_sleep();
	kref_put(&pages->refs, softhca_pages_release);
}

struct softhca_pages *softhca_pages_alloc(size_t length, struct mm_struct *payer)
{
	struct softhca_pages *pages;

	if (!length || length > SSIZE_MAX)
		return ERR_PTR(-EINVAL);
	pages = new_page_list(PFN_UP(length), true);
	if (!pages)
		return ERR_PTR(-ENOMEM);
	if (payer) {
		if (!charge_memlock(payer, pages->count))
			goto put;
		mmgrab(payer);
		pages->charged = payer;
	}
	for (size_t i = 0; i < pages->count; i++) {
		pages->address[i] = (void *)get_zeroed_page(GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
		if (!pages->address[i])
			goto put;
	}
	return pages;

put:
	softhca_pages_put(pages);
	return ERR_PTR(-ENOMEM);
}

struct softhca_pages *softhca_pages_pin(struct ib_device *ibdev, u64 address, u64 length,
					bool writable)
{
	struct softhca_pages *pages;
	struct sg_page_iter iter;
	struct ib_umem *umem;
	size_t i = 0;

	/* This refuses 0 bytes at the start of a page, and pins one page for them elsewhere. */
	umem = ib_umem_get(ibdev, address, length, writable ? IB_ACCESS_LOCAL_WRITE : 0);
	if (IS_ERR(umem))
		return ERR_CAST(umem);
	pages = new_page_list(ib_umem_num_pages(umem), writable);
	if (!pages) {
		ib_umem_release(umem);
		return ERR_PTR(-ENOMEM);
	}
	pages->umem = umem;
	for_each_sgtable_page(&umem->sgt_append.sgt, &iter, 0)
		pages->address[i++] = page_address(sg_page_iter_page(&iter));
	return pages;
}
