// SPDX-License-Identifier: GPL-2.0
/* Bounded views of page lists: the only way that a format reaches shared memory. */
#include "mem/mkey.h"
#include "mem/mmap.h"
#include "mem/view.h"

/* This takes over the reference to @pages, which may be an error pointer. */
int softhca_mem_attach(struct softhca_object *owner, struct softhca_mem *mem,
		       struct softhca_pages *pages, size_t offset, size_t length)
{
	struct softhca_mem_priv *core;

	if (IS_ERR(pages))
		return PTR_ERR(pages);
	softhca_mem_detach(owner, mem);
	core = kzalloc(sizeof(*core), GFP_KERNEL_ACCOUNT);
	if (!core) {
		softhca_pages_put(pages);
		return -ENOMEM;
	}
	core->mem = mem;
	core->pages = pages;
	list_add(&core->node, &to_sobj(owner)->attached);
	*mem = (struct softhca_mem) { length, offset, pages->address, core };
	return 0;
}

void softhca_mem_detach(struct softhca_object *owner, struct softhca_mem *mem)
{
	if (!mem->core)
		return;
	softhca_mmap_remove(owner->ctx, mem);
	list_del(&mem->core->node);
	softhca_pages_put(mem->core->pages);
	kfree(mem->core);
	memset(mem, 0, sizeof(*mem));
}
SOFTHCA_EXPORT_FOR_TESTS(softhca_mem_detach);

void softhca_mem_detach_all(struct softhca_object *owner)
{
	struct softhca_mem_priv *core, *next;

	list_for_each_entry_safe(core, next, &to_sobj(owner)->attached, node)
		softhca_mem_detach(owner, core->mem);
}
SOFTHCA_EXPORT_FOR_TESTS(softhca_mem_detach_all);

/* Both are attached to one owner, and each keeps its mmap offset. */
void softhca_mem_exchange(struct softhca_mem *a, struct softhca_mem *b)
{
	swap(a->core->pages, b->core->pages);
	swap(a->page_addresses, b->page_addresses);
	swap(a->offset, b->offset);
	swap(a->length, b->length);
}

int softhca_mem_alloc(struct softhca_object *owner, struct softhca_mem *mem, size_t length)
{
	struct mm_struct *payer = owner->ctx ? current->mm : NULL;

	return softhca_mem_attach(owner, mem, softhca_pages_alloc(length, payer), 0, length);
}
EXPORT_SYMBOL_GPL(softhca_mem_alloc);

int softhca_mem_pin(struct softhca_object *owner, struct softhca_mem *mem, u64 address,
		    size_t length, bool writable)
{
	if (!length)
		return -EINVAL;
	return softhca_mem_attach(owner, mem,
				  softhca_pages_pin(&owner->dev->ibdev, address, length, writable),
				  offset_in_page(address), length);
}
EXPORT_SYMBOL_GPL(softhca_mem_pin);

static bool mkey_matches(const struct softhca_mkey *key, const struct softhca_object *owner,
			 u32 lkey, const struct softhca_pd *pd)
{
	return key->valid && key->value == lkey && (!pd || key->pd == pd) &&
	       key->pd->ctx == owner->ctx;
}

/*
 * Attach the first @length bytes of a region of @pd or, if that is NULL, of any PD of the
 * context. The view keeps its pages when the region is deregistered.
 */
int softhca_mem_from_mr(struct softhca_object *owner, struct softhca_mem *mem, u32 lkey,
			const struct softhca_pd *pd, size_t length, bool writable)
{
	struct softhca_pages *pages = ERR_PTR(-EINVAL);
	struct softhca_mkey *key;
	size_t offset = 0;

	rcu_read_lock();
	key = softhca_mkey_find(owner->dev, lkey);
	if (key && key->kind == SOFTHCA_MKEY_USER) {
		read_lock_bh(&key->lock);
		if (mkey_matches(key, owner, lkey, pd) && key->user.pages &&
		    length <= key->region.length &&
		    (!writable || key->access & IB_ACCESS_LOCAL_WRITE)) {
			pages = softhca_pages_get(key->user.pages);
			offset = key->region.offset;
		}
		read_unlock_bh(&key->lock);
	}
	rcu_read_unlock();
	return softhca_mem_attach(owner, mem, pages, offset, length);
}
EXPORT_SYMBOL_GPL(softhca_mem_from_mr);

/* Attach all of the tagged region that starts at @address. Each can be attached once. */
int softhca_mem_from_tagged_mr(struct softhca_object *owner, struct softhca_mem *mem,
			       u64 address, u64 *tag)
{
	struct xarray *regions = &to_sctx(owner->ctx)->tagged_regions;
	struct softhca_pages *pages = ERR_PTR(-EINVAL);
	struct softhca_region region = {};
	struct softhca_mkey *key;

	xa_lock(regions);
	key = __xa_erase(regions, address);
	if (key) {
		pages = softhca_pages_get(key->user.pages);
		region = key->region;
		*tag = key->user.tag;
	}
	xa_unlock(regions);
	return softhca_mem_attach(owner, mem, pages, region.offset, region.length);
}
EXPORT_SYMBOL_GPL(softhca_mem_from_tagged_mr);

static bool contains(const struct softhca_mem *mem, size_t offset, size_t length)
{
	return mem->core && offset <= mem->length && length <= mem->length - offset;
}

int softhca_mem_slice(struct softhca_object *owner, struct softhca_mem *mem,
		      const struct softhca_mem *whole, size_t offset, size_t length)
{
	if (!contains(whole, offset, length))
		return -EINVAL;
	return softhca_mem_attach(owner, mem, softhca_pages_get(whole->core->pages),
				  whole->offset + offset, length);
}
EXPORT_SYMBOL_GPL(softhca_mem_slice);

/* Return: the byte at @offset. *@run is how many of @length bytes from there lie in its page. */
static void *next_page_run(const struct softhca_mem *mem, size_t offset, size_t length, size_t *run)
{
	offset += mem->offset;
	*run = min_t(size_t, length, PAGE_SIZE - offset_in_page(offset));
	return mem->page_addresses[offset >> PAGE_SHIFT] + offset_in_page(offset);
}

#define for_each_page_run(at, run, done, mem, offset, length)				\
	for (size_t run, done = 0; done < (length) &&					\
	     (at = next_page_run(mem, (offset) + done, (length) - done, &run)); done += run)

bool __softhca_mem_read(const struct softhca_mem *mem, size_t offset, void *to, size_t length)
{
	void *at;

	if (!contains(mem, offset, length)) {
		memset(to, 0, length);
		return false;
	}
	for_each_page_run(at, run, done, mem, offset, length)
		memcpy(to + done, at, run);
	return true;
}
EXPORT_SYMBOL_GPL(__softhca_mem_read);

bool softhca_mem_write(const struct softhca_mem *mem, size_t offset, const void *from,
		       size_t length)
{
	void *at;

	if (!contains(mem, offset, length) || !mem->core->pages->writable)
		return false;
	for_each_page_run(at, run, done, mem, offset, length)
		memcpy(at, from + done, run);
	return true;
}
EXPORT_SYMBOL_GPL(softhca_mem_write);

bool softhca_mem_fill(const struct softhca_mem *mem, size_t offset, u8 byte, size_t length)
{
	void *at;

	if (!contains(mem, offset, length) || !mem->core->pages->writable)
		return false;
	for_each_page_run(at, run, done, mem, offset, length)
		memset(at, byte, run);
	return true;
}
EXPORT_SYMBOL_GPL(softhca_mem_fill);

void *__softhca_mem_writable_word(const struct softhca_mem *mem, size_t offset, size_t size)
{
	void *word = __softhca_mem_word(mem, offset, size);

	return word && mem->core->pages->writable ? word : NULL;
}
EXPORT_SYMBOL_GPL(__softhca_mem_writable_word);

u64 softhca_mem_clear_le64(const struct softhca_mem *mem, size_t offset, u64 bits)
{
	atomic64_t *word = __softhca_mem_writable_word(mem, offset, sizeof(*word));
	s64 mask = (__force s64)cpu_to_le64(bits);

	return word ? le64_to_cpu((__force __le64)atomic64_fetch_andnot(mask, word)) : 0;
}
EXPORT_SYMBOL_GPL(softhca_mem_clear_le64);
