/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_MEM_MMAP_H
#define SOFTHCA_MEM_MMAP_H

#include <softhca/objects.h>

int softhca_mmap_memory(struct softhca_context *ctx, struct vm_area_struct *vma);
void softhca_mmap_remove(struct softhca_context *ctx, struct softhca_mem *mem);

#endif
