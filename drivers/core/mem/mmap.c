// SPDX-License-Identifier: GPL-2.0
/*
 * Mapping allocated memory into the processes that share its context.
 *
 * The RDMA core's mmap entries treat offsets as ranges, but some ABIs use them
 * as names that lie closer together than their objects are long. A mapping holds
 * its page list and this module, so it may outlive its queue, its context and the device.
 */
#include "mem/mmap.h"
#include "mem/view.h"

#define INSERTED	BIT(31)

static bool mappable(const struct softhca_mem *mem)
{
	return mem->core && !mem->core->pages->umem && !mem->offset && !mem->core->mmap_flags;
}

int softhca_mmap_insert_at(struct softhca_object *owner, struct softhca_mem *mem, u64 offset,
			   unsigned int flags)
{
	struct softhca_context *ctx = owner->ctx;
	struct softhca_context_priv *sctx = to_sctx(ctx);
	int err;

	if (!mappable(mem) || !PAGE_ALIGNED(offset))
		return -EINVAL;
	mutex_lock(&sctx->mmap_lock);
	err = xa_insert(&sctx->mmaps, PFN_DOWN(offset), mem, GFP_KERNEL);
	if (!err) {
		mem->core->mmap_pgoff = PFN_DOWN(offset);
		mem->core->mmap_flags = flags | INSERTED;
	}
	mutex_unlock(&sctx->mmap_lock);
	return err;
}
EXPORT_SYMBOL_GPL(softhca_mmap_insert_at);

int softhca_mmap_insert(struct softhca_object *owner, struct softhca_mem *mem, u64 *offset)
{
	/* Offsets fit a signed 32-bit off_t. */
	struct xa_limit keys = XA_LIMIT(PFN_DOWN(SOFTHCA_MMAP_FIRST_CHOSEN), PFN_DOWN(S32_MAX));
	struct softhca_context *ctx = owner->ctx;
	struct softhca_context_priv *sctx = to_sctx(ctx);
	u32 key;
	int err;

	if (!mappable(mem))
		return -EINVAL;
	mutex_lock(&sctx->mmap_lock);
	err = xa_alloc_cyclic(&sctx->mmaps, &key, mem, keys, &sctx->next_mmap_key, GFP_KERNEL);
	if (err >= 0) {
		mem->core->mmap_pgoff = key;
		mem->core->mmap_flags = INSERTED;
		*offset = PFN_PHYS(key);
	}
	mutex_unlock(&sctx->mmap_lock);
	return err < 0 ? -ENOMEM : 0;
}
EXPORT_SYMBOL_GPL(softhca_mmap_insert);

void softhca_mmap_remove(struct softhca_context *ctx, struct softhca_mem *mem)
{
	struct softhca_context_priv *sctx = to_sctx(ctx);

	if (!mem->core->mmap_flags)
		return;
	mutex_lock(&sctx->mmap_lock);
	xa_erase(&sctx->mmaps, mem->core->mmap_pgoff);
	mutex_unlock(&sctx->mmap_lock);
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
	if (mem->core->mmap_flags & SOFTHCA_MMAP_ONCE && atomic_read(&mem->core->pages->mappings))
		return -EINVAL;

	vm_flags_set(vma, VM_DONTEXPAND);
	for (i = 0; i < vma_pages(vma); i++) {
		err = vm_insert_page(vma, vma->vm_start + i * PAGE_SIZE,
				     virt_to_page(mem->core->pages->address[i]));
		if (err)
			return err;
	}
	vma->vm_private_data = mem->core->pages;
	vma->vm_ops = &mapping_ops;
	softhca_mem_open_mapping(vma);
	return 0;
}

int softhca_mmap_memory(struct softhca_context *ctx, struct vm_area_struct *vma)
{
	struct softhca_context_priv *sctx = to_sctx(ctx);
	int err;

	mutex_lock(&sctx->mmap_lock);
	err = map_memory(xa_load(&sctx->mmaps, vma->vm_pgoff), vma);
	mutex_unlock(&sctx->mmap_lock);
	return err;
}
