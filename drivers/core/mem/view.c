// SPDX-License-Identifier: GPL-2.0
/* Bounded views of page lists: the only way that a format reaches shared memory. */
#include "base/device.h"
#include "mem/pages.h"

/* Takes over the reference to @pages, which may be an error pointer. */
int softhca_mem_attach(struct softhca_object *owner, struct softhca_mem *mem,
		       struct softhca_pages *pages, size_t offset, size_t length)
{
	if (IS_ERR(pages))
		return PTR_ERR(pages);
	softhca_mem_detach(owner, mem);
	mem->pages = pages;
	mem->page_addresses = pages->address;
	mem->offset = offset;
	mem->length = length;
	list_add(&mem->attached, &owner->attached);
	return 0;
}

void softhca_mem_detach(struct softhca_object *owner, struct softhca_mem *mem)
{
	if (!mem->pages)
		return;
	softhca_mmap_remove(owner->ctx, mem);
	list_del(&mem->attached);
	softhca_pages_put(mem->pages);
	memset(mem, 0, sizeof(*mem));
}
SOFTHCA_EXPORT_FOR_TESTS(softhca_mem_detach);

/* Both are attached to one owner, and each keeps its mmap offset. */
void softhca_mem_exchange(struct softhca_mem *a, struct softhca_mem *b)
{
	swap(a->pages, b->pages);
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

static bool contains(const struct softhca_mem *mem, size_t offset, size_t length)
{
	return mem->pages && offset <= mem->length && length <= mem->length - offset;
}

int softhca_mem_slice(struct softhca_object *owner, struct softhca_mem *mem,
		      const struct softhca_mem *whole, size_t offset, size_t length)
{
	if (!contains(whole, offset, length))
		return -EINVAL;
	return softhca_mem_attach(owner, mem, softhca_pages_get(whole->pages),
				  whole->offset + offset, length);
}
EXPORT_SYMBOL_GPL(softhca_mem_slice);

static void *address_of(const struct softhca_mem *mem, size_t offset)
{
	offset += mem->offset;
	return mem->page_addresses[offset >> PAGE_SHIFT] + offset_in_page(offset);
}

/* How many of @length bytes from @offset lie in one page. */
static size_t run_at(const struct softhca_mem *mem, size_t offset, size_t length)
{
	return min_t(size_t, length, PAGE_SIZE - offset_in_page(mem->offset + offset));
}

bool __softhca_mem_read(const struct softhca_mem *mem, size_t offset, void *to, size_t length)
{
	size_t run;

	if (!contains(mem, offset, length)) {
		memset(to, 0, length);
		return false;
	}
	for (; length; offset += run, to += run, length -= run) {
		run = run_at(mem, offset, length);
		memcpy(to, address_of(mem, offset), run);
	}
	return true;
}
EXPORT_SYMBOL_GPL(__softhca_mem_read);

bool softhca_mem_write(const struct softhca_mem *mem, size_t offset, const void *from,
		       size_t length)
{
	size_t run;

	if (!contains(mem, offset, length) || !mem->pages->writable)
		return false;
	for (; length; offset += run, from += run, length -= run) {
		run = run_at(mem, offset, length);
		memcpy(address_of(mem, offset), from, run);
	}
	return true;
}
EXPORT_SYMBOL_GPL(softhca_mem_write);

bool softhca_mem_fill(const struct softhca_mem *mem, size_t offset, u8 byte, size_t length)
{
	size_t run;

	if (!contains(mem, offset, length) || !mem->pages->writable)
		return false;
	for (; length; offset += run, length -= run) {
		run = run_at(mem, offset, length);
		memset(address_of(mem, offset), byte, run);
	}
	return true;
}
EXPORT_SYMBOL_GPL(softhca_mem_fill);

void *__softhca_mem_writable_word(const struct softhca_mem *mem, size_t offset, size_t size)
{
	void *word = __softhca_mem_word(mem, offset, size);

	return word && mem->pages->writable ? word : NULL;
}
EXPORT_SYMBOL_GPL(__softhca_mem_writable_word);

u64 softhca_mem_clear_le64(const struct softhca_mem *mem, size_t offset, u64 bits)
{
	atomic64_t *word = __softhca_mem_writable_word(mem, offset, sizeof(*word));
	s64 mask = (__force s64)cpu_to_le64(bits);

	return word ? le64_to_cpu((__force __le64)atomic64_fetch_andnot(mask, word)) : 0;
}
EXPORT_SYMBOL_GPL(softhca_mem_clear_le64);
