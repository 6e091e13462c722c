// SPDX-License-Identifier: GPL-2.0
/* The core, as a vendor module sees it, reduced to heap memory and the fuzzer's input. */
#include <linux/sizes.h>

#include "services.h"

#define MAX_VIEWS	64
#define MAX_LENGTH	SZ_256K

/* One for each view. A slice has the @bytes of its whole, without being their @owner. */
struct softhca_mem_priv {
	u8 *bytes;
	size_t length;
	bool writable;
	bool owner;
	void *addresses[MAX_LENGTH / PAGE_SIZE];
};

struct input input;
struct softhca_link_type *const *link_types;

static struct softhca_mem_priv views[MAX_VIEWS];
static unsigned int num_views;

int softhca_register_types(struct softhca_link_type *const *types)
{
	link_types = types;
	return 0;
}

int softhca_refuse(struct softhca_device *dev, const char *verb, int err, const char *format, ...)
{
	return err;
}

struct ib_udata *next_command(void)
{
	/* No request, one that is long enough, and the exact size of a short one. */
	static const u8 lengths[] = { 0, 64, 8 };
	static struct ib_udata udata;

	udata.inlen = lengths[take(&input, 1) % ARRAY_SIZE(lengths)];
	udata.outlen = SZ_1K;
	return &udata;
}

int softhca_udata_read(struct ib_udata *udata, void *request, size_t size, size_t required)
{
	if (udata->inlen < required)
		return -EINVAL;
	memset(request, 0, size);
	/* Most of a good request may be zero, so the input says which bytes are not. */
	size = min(size, udata->inlen);
	for (u32 bytes = size ? take(&input, 1) % (size + 1) : 0; bytes; bytes--) {
		size_t at = take(&input, 1) % size;

		((u8 *)request)[at] = take(&input, 1);
	}
	return 0;
}

int softhca_udata_write(struct ib_udata *udata, const void *response, size_t size, size_t required)
{
	REQUIRE(required <= size);
	return 0;
}

static int attach(struct softhca_mem *mem, u8 *bytes, size_t length, bool writable)
{
	REQUIRE(!mem->length);
	if (!length || length > MAX_LENGTH || num_views == MAX_VIEWS)
		return -ENOMEM;

	mem->length = length;
	mem->core = &views[num_views++];
	*mem->core =
		(struct softhca_mem_priv){ bytes ?: calloc(1, length), length, writable, !bytes };
	for (size_t at = 0; at < length; at += PAGE_SIZE)
		mem->core->addresses[at / PAGE_SIZE] = mem->core->bytes + at;
	mem->page_addresses = mem->core->addresses;
	return 0;
}

void release_memory(void)
{
	for (; num_views; num_views--)
		if (views[num_views - 1].owner)
			free(views[num_views - 1].bytes);
}

void tile_memory(const u8 *tile, u64 spared)
{
	for (unsigned int i = 0; i < num_views; i++) {
		/* Few requests are fetched from further in, and filling it all is slow. */
		size_t length = spared >> i & 1 ? 0 : min_t(size_t, views[i].length, SZ_8K);

		for (size_t at = 0; at < length; at += TILE_SIZE)
			memcpy(views[i].bytes + at, tile, min_t(size_t, TILE_SIZE, length - at));
	}
}

void scribble(void)
{
	const struct softhca_mem_priv *view;
	size_t offset;

	if (!num_views)
		return;
	view = &views[take(&input, 1) % num_views];
	offset = take(&input, 2) * sizeof(u32) % view->length;
	take_bytes(&input, view->bytes + offset,
		   min_t(u64, take(&input, 1), view->length - offset));
}

int softhca_mem_alloc(struct softhca_object *owner, struct softhca_mem *mem, size_t length)
{
	return attach(mem, NULL, length, true);
}

int softhca_mem_pin(struct softhca_object *owner, struct softhca_mem *mem, u64 address,
		    size_t length, bool writable)
{
	return attach(mem, NULL, length, writable);
}

int softhca_mem_from_mr(struct softhca_object *owner, struct softhca_mem *mem, u32 lkey,
			const struct softhca_pd *pd, size_t length, bool writable)
{
	return attach(mem, NULL, length, writable);
}

int softhca_mem_from_tagged_mr(struct softhca_object *owner, struct softhca_mem *mem, u64 address,
			       u64 *tag)
{
	return owner->ctx->abi->reg_mr(owner->ctx, next_command(), tag) ?:
	       attach(mem, NULL, SZ_64K, true);
}

int softhca_mem_slice(struct softhca_object *owner, struct softhca_mem *mem,
		      const struct softhca_mem *whole, size_t offset, size_t length)
{
	if (!whole->length || offset > whole->length || length > whole->length - offset)
		return -EINVAL;
	return attach(mem, whole->core->bytes + offset, length, whole->core->writable);
}

int softhca_mem_doorbell_slot(struct softhca_object *owner, struct softhca_mem *mem, size_t offset,
			      size_t length)
{
	return attach(mem, NULL, length, true);
}

int softhca_doorbells_create(struct softhca_context *ctx, u64 offset)
{
	ctx->pushes = ctx->abi->doorbells->push.mode != SOFTHCA_PUSH_NEVER;
	return 0;
}

void softhca_doorbells_offer_window(struct softhca_context *ctx, u64 offset)
{
}

int softhca_mem_from_cq(struct softhca_object *owner, struct softhca_mem *mem, u32 cqn)
{
	return attach(mem, NULL, cqn, true);
}

int softhca_mmap_insert(struct softhca_object *owner, struct softhca_mem *mem, u64 *offset)
{
	*offset = SOFTHCA_MMAP_FIRST_CHOSEN;
	return 0;
}

int softhca_mmap_insert_at(struct softhca_object *owner, struct softhca_mem *mem, u64 offset,
			   unsigned int flags)
{
	return 0;
}

static void *locate(const struct softhca_mem *mem, size_t offset, size_t length, bool write)
{
	if (!mem->length || offset > mem->length || length > mem->length - offset)
		return NULL;
	/* The core would drop such a write, but a format that tries one is wrong. */
	REQUIRE(!write || mem->core->writable);
	return mem->core->bytes + offset;
}

void *__softhca_mem_writable_word(const struct softhca_mem *mem, size_t offset, size_t size)
{
	return offset % size ? NULL : locate(mem, offset, size, true);
}

bool __softhca_mem_read(const struct softhca_mem *mem, size_t offset, void *to, size_t length)
{
	const void *from = locate(mem, offset, length, false);

	if (from)
		memcpy(to, from, length);
	else
		memset(to, 0, length);
	return from;
}

bool softhca_mem_write(const struct softhca_mem *mem, size_t offset, const void *from,
		       size_t length)
{
	void *to = locate(mem, offset, length, true);

	return to && memcpy(to, from, length);
}

bool softhca_mem_fill(const struct softhca_mem *mem, size_t offset, u8 byte, size_t length)
{
	void *to = locate(mem, offset, length, true);

	return to && memset(to, byte, length);
}

u64 softhca_mem_clear_le64(const struct softhca_mem *mem, size_t offset, u64 bits)
{
	u64 old = softhca_mem_load_le64(mem, offset);

	softhca_mem_store_le64(mem, offset, old & ~bits);
	return old;
}

bool softhca_ah_find(const struct softhca_qp *qp, u32 id, struct softhca_send *wr)
{
	memset(&wr->ud.av, 0, sizeof(wr->ud.av));
	return id & 1;
}

bool softhca_read_registered(const struct softhca_qp *qp, u32 lkey, u64 address, void *to,
			     u32 length)
{
	take_bytes(&input, to, length);
	return lkey & 1;
}
