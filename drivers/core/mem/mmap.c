// SPDX-License-Identifier: GPL-2.0
/*
 * Mapping allocated memory into the processes that share its context.
 *
 * The RDMA core's mmap entries treat offsets as ranges, but some ABIs use them
 * as names that lie closer together than their objects are long. A mapping holds
 * its page list and this module, so it may outlive its queue, its context and the device.
 */
#include "base/device.h"
#include "doorbell/area.h"
#include "mem/pages.h"

#define OFFERED	BIT(31)

static bool mappable(const struct softhca_mem *mem)
{
	return mem->pages && !mem->pages->umem && !mem->offset && !mem->mmap_flags;
}

int softhca_mmap_insert_at(struct softhca_object *owner, struct softhca_mem *mem, u64 offset,
			   unsigned int flags)
{
	struct softhca_context *ctx = owner->ctx;
	int err;

	if (!mappable(mem) || !PAGE_ALIGNED(offset))
		return -EINVAL;
	mutex_lock(&ctx->mmap_lock);
	err = xa_insert(&ctx->mmaps, PFN_DOWN(offset), mem, GFP_KERNEL);
	if (!err) {
		mem->mmap_key = PFN_DOWN(offset);
		mem->mmap_flags = flags | OFFERED;
	}
	mutex_unlock(&ctx->mmap_lock);
	return err;
}
EXPORT_SYMBOL_GPL(softhca_mmap_insert_at);

int softhca_mmap_insert(struct softhca_object *owner, struct softhca_mem *mem, u64 *offset)
{
	/* Offsets fit a signed 32-bit off_t. */
	struct xa_limit keys = XA_LIMIT(PFN_DOWN(SOFTHCA_MMAP_FIRST_CHOSEN), PFN_DOWN(S32_MAX));
	struct softhca_context *ctx = owner->ctx;
	u32 key;
	int err;

	if (!mappable(mem))
		return -EINVAL;
	mutex_lock(&ctx->mmap_lock);
	err = xa_alloc_cyclic(&ctx->mmaps, &key, mem, keys, &ctx->next_mmap_key, GFP_KERNEL);
	if (err >= 0) {
		mem->mmap_key = key;
		mem->mmap_flags = OFFERED;
		*offset = PFN_PHYS(key);
	}
	mutex_unlock(&ctx->mmap_lock);
	return err < 0 ? -ENOMEM : 0;
}
EXPORT_SYMBOL_GPL(softhca_mmap_insert);

void softhca_mmap_remove(struct softhca_context *ctx, struct softhca_mem *mem)
{
	if (!mem->mmap_flags)
		return;
	mutex_lock(&ctx->mmap_lock);
	xa_erase(&ctx->mmaps, mem->mmap_key);
	mutex_unlock(&ctx->mmap_lock);
}

static void softhca_mem_open_mapping(struct vm_area_struct *vma)
{
	__module_get(THIS_MODULE);
	atomic_inc(&softhca_pages_get(vma->vm_private_data)->mappings);
}

static void softhca_mem_close_mapping(struct vm_area_struct *vma)
{
	struct softhca_pages *pages = vma->vm_private_data;

	atomic_dec(&pages->mappings);
	softhca_pages_put(pages);
	module_put(THIS_MODULE);
}

static const struct vm_operations_struct mapping_ops = {
	.open = softhca_mem_open_mapping,
	.close = softhca_mem_close_mapping,
};

static int map_memory(const struct softhca_mem *mem, struct vm_area_struct *vma)
{
	unsigned long i;
	int err;

	if (!mem || vma_pages(vma) != PFN_UP(mem->length))
		return -EINVAL;
	if (mem->mmap_flags & SOFTHCA_MMAP_ONCE && atomic_read(&mem->pages->mappings))
		return -EINVAL;

	vm_flags_set(vma, VM_DONTEXPAND);
	for (i = 0; i < vma_pages(vma); i++) {
		err = vm_insert_page(vma, vma->vm_start + i * PAGE_SIZE,
				     virt_to_page(mem->pages->address[i]));
		if (err)
			return err;
	}
	vma->vm_private_data = mem->pages;
	vma->vm_ops = &mapping_ops;
	softhca_mem_open_mapping(vma);
	return 0;
}

int softhca_mmap(struct ib_ucontext *ibucontext, struct vm_area_struct *vma)
{
	struct softhca_context *ctx = to_context(ibucontext);
	int err;

	if (!(vma->vm_flags & VM_SHARED) || (ctx->forbids_fork && vma->vm_mm != ctx->opener))
		return -EINVAL;
	if (ctx->forbids_fork)
		vm_flags_set(vma, VM_DONTCOPY);
	if (softhca_doorbells_named(ctx, vma->vm_pgoff))
		return softhca_doorbells_mmap(ctx->doorbells, vma);

	mutex_lock(&ctx->mmap_lock);
	err = map_memory(xa_load(&ctx->mmaps, vma->vm_pgoff), vma);
	mutex_unlock(&ctx->mmap_lock);
	return err;
}
