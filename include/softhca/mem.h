/* SPDX-License-Identifier: GPL-2.0 */
/* Memory that is shared with a process: rings, records and doorbell slots. */
#ifndef SOFTHCA_MEM_H
#define SOFTHCA_MEM_H

#include <linux/align.h>
#include <linux/string.h>
#include <asm/barrier.h>
#include <asm/byteorder.h>
#include <asm/page.h>

struct softhca_mem_priv;
struct softhca_object;
struct softhca_pd;

/**
 * struct softhca_mem - a bounded view of a page list
 * @length: its size in bytes, or 0 while nothing is attached
 * @offset: of its first byte in @page_addresses, for the inline accessors
 * @core: opaque
 *
 * Start from a zeroed one. The core releases it with the object that it was
 * attached to, also when that object's creation fails.
 */
struct softhca_mem {
	size_t length;
	size_t offset;
	void *const *page_addresses;
	struct softhca_mem_priv *core;
};

/* Attaching: for ABI hooks. These sleep, and return 0 or an errno. */
int softhca_mem_alloc(struct softhca_object *owner, struct softhca_mem *mem, size_t length);
int softhca_mem_pin(struct softhca_object *owner, struct softhca_mem *mem, u64 address,
		    size_t length, bool writable);
int softhca_mem_from_mr(struct softhca_object *owner, struct softhca_mem *mem, u32 lkey,
			const struct softhca_pd *pd, size_t length, bool writable);
int softhca_mem_from_tagged_mr(struct softhca_object *owner, struct softhca_mem *mem,
			       u64 address, u64 *tag);
int softhca_mem_slice(struct softhca_object *owner, struct softhca_mem *mem,
		      const struct softhca_mem *whole, size_t offset, size_t length);
int softhca_mem_doorbell_slot(struct softhca_object *owner, struct softhca_mem *mem,
			      size_t offset, size_t length);

/* Offering allocated memory to mmap(). Offsets are in bytes, and are names, not ranges. */
#define SOFTHCA_MMAP_ONCE	BIT(0)	/* one mapping at a time */

int softhca_mmap_insert(struct softhca_object *owner, struct softhca_mem *mem, u64 *offset);
int softhca_mmap_insert_at(struct softhca_object *owner, struct softhca_mem *mem, u64 offset,
			   unsigned int flags);

/* For the accessors below, which are inline because each request takes several. */
bool __softhca_mem_read(const struct softhca_mem *mem, size_t offset, void *to, size_t length);
void *__softhca_mem_writable_word(const struct softhca_mem *mem, size_t offset, size_t size);

/* Return: NULL unless the bytes lie within the view, and in one page. */
static __always_inline void *__softhca_mem_run(const struct softhca_mem *mem, size_t offset,
					       size_t length)
{
	size_t at = mem->offset + offset, within = at & ~PAGE_MASK;

	if (offset >= mem->length || length > mem->length - offset || length > PAGE_SIZE - within)
		return NULL;
	return mem->page_addresses[at >> PAGE_SHIFT] + within;
}

/* An aligned word never crosses a page. */
static __always_inline void *__softhca_mem_word(const struct softhca_mem *mem, size_t offset,
						size_t size)
{
	return IS_ALIGNED(mem->offset + offset, size) ? __softhca_mem_run(mem, offset, size) : NULL;
}

/*
 * Access: for any hook. Outside the view, reads give zeroes and writes do
 * nothing, as do writes to read-only memory; the bool says which happened.
 */
bool softhca_mem_write(const struct softhca_mem *mem, size_t offset, const void *from,
		       size_t length);
bool softhca_mem_fill(const struct softhca_mem *mem, size_t offset, u8 byte, size_t length);

static __always_inline bool softhca_mem_read(const struct softhca_mem *mem, size_t offset,
					     void *to, size_t length)
{
	const void *from = __softhca_mem_run(mem, offset, length);

	if (unlikely(!from))
		return __softhca_mem_read(mem, offset, to, length);
	memcpy(to, from, length);
	/* Or the compiler could read the original again, in place of a copy that was checked. */
	barrier();
	return true;
}

/*
 * softhca_mem_load_le32(), softhca_mem_store_be64() and so on: one aligned word
 * in CPU order. A load precedes the reads after it and a store follows the
 * writes before it, which is what an ownership bit needs.
 */
#define SOFTHCA_MEM_ACCESSORS(name, word_t, to_cpu, from_cpu)				\
static __always_inline word_t softhca_mem_load_##name(const struct softhca_mem *mem,	\
						      size_t offset)			\
{											\
	word_t *word = __softhca_mem_word(mem, offset, sizeof(*word));			\
											\
	/* Pairs with the barrier in the provider's post or poll. */			\
	return word ? to_cpu((__force __##name)smp_load_acquire(word)) : 0;		\
}											\
static inline void softhca_mem_store_##name(const struct softhca_mem *mem,		\
					    size_t offset, word_t value)		\
{											\
	word_t *word = __softhca_mem_writable_word(mem, offset, sizeof(*word));		\
											\
	if (word) /* Pairs with the barrier in the provider's poll. */			\
		smp_store_release(word, (__force word_t)from_cpu(value));		\
}

SOFTHCA_MEM_ACCESSORS(u8, u8, (u8), (u8))
SOFTHCA_MEM_ACCESSORS(le32, u32, le32_to_cpu, cpu_to_le32)
SOFTHCA_MEM_ACCESSORS(be32, u32, be32_to_cpu, cpu_to_be32)
SOFTHCA_MEM_ACCESSORS(le64, u64, le64_to_cpu, cpu_to_le64)
SOFTHCA_MEM_ACCESSORS(be64, u64, be64_to_cpu, cpu_to_be64)

/* Atomically clear @bits of a word, and return what it held. */
u64 softhca_mem_clear_le64(const struct softhca_mem *mem, size_t offset, u64 bits);

#endif
