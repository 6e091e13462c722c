// SPDX-License-Identifier: GPL-2.0
/* Every byte that a work request or a peer moves passes these checks. */
#include <linux/unaligned.h>

#include "base/trace.h"
#include "mem/copy.h"

/* A position in a struct softhca_sgl. While it has a key, it holds that for reading. */
struct sge_iter {
	const struct softhca_sgl *data;
	u32 index;
	u32 offset;
	struct softhca_mkey *key;
};

/* Return: why @key does not grant @sge, or NULL. */
static __always_inline const char *check_mkey(const struct softhca_mkey *key,
					      const struct softhca_sgl *data,
					      const struct ib_sge *sge)
{
	if (!key->valid || key->value != sge->lkey)
		return "the key is stale or invalid";
	if (key->pd != data->pd)
		return "the key is another PD's";
	if ((key->access & data->access) != data->access)
		return "the key lacks the access right";
	if (softhca_mkey_is_mw(key) && !(data->access & SOFTHCA_ACCESS_REMOTE))
		return "a window's key is used locally";
	if (key->kind == SOFTHCA_MKEY_MW_2 && key->window.qpn != data->qp->object.id)
		return "the window is bound to another QP";
	if (!softhca_region_contains(&key->region, sge->addr, sge->length))
		return "the range is outside the key's region";
	return NULL;
}

/* With softirqs off this is an RCU reader, and read locks nest whoever waits to write. */
static __always_inline struct softhca_mkey *mkey_read_lock(const struct softhca_sgl *data,
							   const struct ib_sge *sge)
{
	struct softhca_mkey *key = softhca_mkey_find(data->qp->object.dev, sge->lkey);
	const char *reason = "there is no such key";

	lockdep_assert_in_softirq();

	if (key) {
		read_lock(&key->lock);
		reason = check_mkey(key, data, sge);
		if (!reason) {
			/* Sparse cannot follow a lock that a cursor holds. */
			__release(&key->lock);
			return key;
		}
		read_unlock(&key->lock);
	}
	trace_softhca_error(data->qp->object.dev, data->qp->object.id, reason);
	return NULL;
}

static void mkey_read_unlock(struct sge_iter *sge_iter)
{
	if (!sge_iter->key)
		return;
	__acquire(&sge_iter->key->lock);
	read_unlock(&sge_iter->key->lock);
	sge_iter->key = NULL;
}

/* Find @address, and cut *@length down to what is contiguous from there. */
static void *region_address(const struct softhca_region *region, u64 address, u32 *length)
{
	u64 page_size = 1ULL << region->page_shift;
	u64 position, within;

	if (!region->pages)
		return (void *)(uintptr_t)address;
	position = address - region->iova + region->offset;
	within = position & (page_size - 1);
	*length = min_t(u64, *length, page_size - within);
	return region->pages[position >> region->page_shift] + within;
}

static __always_inline void *next_run(struct sge_iter *sge_iter, u32 *length)
{
	const struct softhca_sgl *data = sge_iter->data;
	const struct ib_sge *sge;

	if (data->bytes)
		return data->bytes + sge_iter->offset;
	for (;; sge_iter->index++) {
		if (sge_iter->index == data->num_sge)
			return NULL;
		sge = &data->sge[sge_iter->index];
		if (sge_iter->offset < sge->length)
			break;
		sge_iter->offset -= sge->length;
		mkey_read_unlock(sge_iter);
	}
	if (!sge_iter->key)
		sge_iter->key = mkey_read_lock(data, sge);
	if (!sge_iter->key)
		return NULL;
	*length = min(*length, sge->length - sge_iter->offset);
	return region_address(&sge_iter->key->region, sge->addr + sge_iter->offset, length);
}

/* Return: how many of the @length bytes it has stored, after all earlier stores. */
static u32 store_in_order(void *to, const void *from, u32 length)
{
	if (length >= sizeof(u64) && IS_ALIGNED((uintptr_t)to, sizeof(u64))) {
		/* Pairs with the barrier of a program that polls a 64-bit word. */
		smp_store_release((u64 *)to, get_unaligned((const u64 *)from));
		return sizeof(u64);
	}
	if (length >= sizeof(u32) && IS_ALIGNED((uintptr_t)to, sizeof(u32))) {
		/* Pairs with the barrier of a program that polls a 32-bit word. */
		smp_store_release((u32 *)to, get_unaligned((const u32 *)from));
		return sizeof(u32);
	}
	/* Pairs with the barrier of a program that polls the last byte. */
	smp_store_release((u8 *)to, *(const u8 *)from);
	return 1;
}

/*
 * Copy @run bytes, of the @left that remain. Programs poll the end of a message and then read
 * the rest, but memcpy() stores in any order. So the last word follows, in ascending order.
 */
static void copy_run(void *to, const void *from, u32 run, u32 left)
{
	u32 done = min(run, left - min_t(u32, left, sizeof(u64)));

	memcpy(to, from, done);
	while (done < run)
		done += store_in_order(to + done, from + done, run - done);
}

enum softhca_copy_result softhca_copy(const struct softhca_sgl *to,
				      const struct softhca_sgl *from, u32 length)
{
	struct sge_iter source = { .data = from, .offset = from->offset };
	struct sge_iter sink = { .data = to, .offset = to->offset };
	enum softhca_copy_result result = SOFTHCA_COPIED;

	softhca_mkey_wait_for_writer();
	while (length) {
		u32 run = length;
		void *in = next_run(&source, &run);
		void *out = in ? next_run(&sink, &run) : NULL;

		if (!out) {
			result = in ? SOFTHCA_BAD_DESTINATION : SOFTHCA_BAD_SOURCE;
			break;
		}
		copy_run(out, in, run, length);
		source.offset += run;
		sink.offset += run;
		length -= run;
	}
	mkey_read_unlock(&sink);
	mkey_read_unlock(&source);
	return result;
}
SOFTHCA_EXPORT_FOR_TESTS(softhca_copy);

static __always_inline bool seems_valid(const struct softhca_sgl *data, const struct ib_sge *sge)
{
	const struct softhca_mkey *key = softhca_mkey_find(data->qp->object.dev, sge->lkey);

	/* The result is only a guess, since the key may be changing. */
	return key && !data_race(check_mkey(key, data, sge));
}

/* Check the keys ahead of a copy. This grants nothing, since the copy checks them again. */
bool softhca_sgl_valid(const struct softhca_sgl *data)
{
	struct sge_iter sge_iter = {};

	for (u32 i = 0; i < data->num_sge; i++) {
		if (seems_valid(data, &data->sge[i]))
			continue;
		sge_iter.key = mkey_read_lock(data, &data->sge[i]);
		if (!sge_iter.key)
			return false;
		mkey_read_unlock(&sge_iter);
	}
	return true;
}

/* The operation is atomic against every CPU too, not only against other QPs. */
bool softhca_atomic(const struct softhca_sgl *target, bool is_swap, u64 compare, u64 swap_add,
		    u64 *original)
{
	struct sge_iter sge_iter = { .data = target };
	u32 length = sizeof(u64);
	atomic64_t *word = next_run(&sge_iter, &length);
	bool usable = word && length == sizeof(u64) && IS_ALIGNED((uintptr_t)word, sizeof(u64));

	if (usable)
		*original = is_swap ? atomic64_cmpxchg(word, compare, swap_add) :
				      atomic64_fetch_add(swap_add, word);
	mkey_read_unlock(&sge_iter);
	return usable;
}

bool softhca_read_registered(const struct softhca_qp *qp, u32 lkey, u64 address, void *to,
			     u32 length)
{
	struct ib_sge sge = { address, length, lkey };
	struct softhca_sgl source = { .sge = &sge, .num_sge = 1, .qp = qp, .pd = qp->pd };
	struct softhca_sgl sink = { .bytes = to };

	return qp->object.dev && softhca_copy(&sink, &source, length) == SOFTHCA_COPIED;
}
EXPORT_SYMBOL_GPL(softhca_read_registered);
