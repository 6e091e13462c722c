/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_MEM_VIEW_H
#define SOFTHCA_MEM_VIEW_H

#include "base/object.h"
#include "mem/pages.h"

struct softhca_mem_priv {
	struct softhca_mem *mem;
	struct softhca_pages *pages;
	struct list_head node;		/* in its owner's list */
	unsigned long mmap_pgoff;
	unsigned int mmap_flags;
};

int softhca_mem_attach(struct softhca_object *owner, struct softhca_mem *mem,
		       struct softhca_pages *pages, size_t offset, size_t length);
void softhca_mem_detach(struct softhca_object *owner, struct softhca_mem *mem);
void softhca_mem_detach_all(struct softhca_object *owner);
void softhca_mem_exchange(struct softhca_mem *a, struct softhca_mem *b);

#endif
