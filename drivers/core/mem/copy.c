// SPDX-License-Identifier: GPL-2.0
/* Every byte that a work request or a peer moves passes these checks. */
#include <linux/unaligned.h>

#include "mem/mkey.h"

/* A position in a struct softhca_data. While it has a key, it holds that for reading. */
struct cursor {
	const struct softhca_data *data;
	u32 index;
	u32 offset;
	struct softhca_key *key;
};

/* Return: why @key does not grant @sge, or NULL. */
static __always_inline const char *objection(const struct softhca_key *key,
					     const struct softhca_data *data,
					     const struct ib_sge *sge)
{
	if (!key->valid || key->value != sge->lkey)
		return "the key is stale or invalid";
	if (key->pd != data->pd)
		return "the key is another PD's";
	if ((key->access & data->access) != data->access)
		return "the key lacks the access right";
	if (softhca_key_is_window(key) && !(data->access & SOFTHCA_ACCESS_REMOTE))
		return "a window's key is used locally";
	if (key->kind == SOFTHCA_KEY_WINDOW_2 && key->window.qpn != data->qp->object.id)
		return "the window is bound to another QP";
	if (!softhca_region_contains(&key->region, sge->addr, sge->length))
		return "the range is outside the key's region";
	return NULL;
}

/* With softirqs off this is an RCU reader, and read locks nest whoever waits to write. */
static __always_inline struct softhca_key *hold(const struct softhca_data *data,
						const struct ib_sge *sge)
{
	struct softhca_key *key = softhca_key_find(data->qp->object.dev, sge->lkey);
	const char *reason = "there is no such key";

	lockdep_assert_in_softirq();

	if (key) {
		read_lock(&key->lock);
		reason = objection(key, data, sge);
		if (!reason) {
			/* Sparse cannot follow a lock that a cursor holds. */
			__release(&key->lock);
			return key;
		}
		read_unlock(&key->lock);
	}
	softhca_blame(data->qp, reason);
	return NULL;
}

static void let_go(struct cursor *cursor)
{
	if (!cursor->key)
		return;
	__acquire(&cursor->key->lock);
	read_unlock(&cursor->key->lock);
	cursor->key = NULL;
}

/* Find @address, and cut *@length down to what is contiguous from there. */
static void *locate(const struct softhca_region *region, u64 address, u32 *length)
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

static __always_inline void *next_run(struct cursor *cursor, u32 *length)
{
	const struct softhca_data *data = cursor->data;
	const struct ib_sge *sge;

	if (data->bytes)
		return data->bytes + cursor->offset;
	for (;; cursor->index++) {
		if (cursor->index == data->num_sge)
			return NULL;
		sge = &data->sge[cursor->index];
		if (cursor->offset < sge->length)
			break;
		cursor->offset -= sge->length;
		let_go(cursor);
	}
	if (!cursor->key)
		cursor->key = hold(data, sge);
	if (!cursor->key)
		return NULL;
	*length = min(*length, sge->length - cursor->offset);
	return locate(&cursor->key->region, sge->addr + cursor->offset, length);
}

/* Return: how many of the @length bytes it has stored, after all earlier stores. */
static u32 store_in_order(void *to, const void *from, u32 length)
{
	if (length >= sizeof(u64) && IS_ALIGNED((uintptr_t)to, sizeof(u64))) {
		/* Pairs with the barrier of a program that polls this word, as do the next two. */
		smp_store_release((u64 *)to, get_unaligned((const u64 *)from));
		return sizeof(u64);
	}
	if (length >= sizeof(u32) && IS_ALIGNED((uintptr_t)to, sizeof(u32))) {
		/* The program may poll a 32-bit word instead. */
		smp_store_release((u32 *)to, get_unaligned((const u32 *)from));
		return sizeof(u32);
	}
	/* Or it may poll the last byte. */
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

enum softhca_copy_result softhca_copy(const struct softhca_data *to,
				      const struct softhca_data *from, u32 length)
{
	struct cursor source = { .data = from, .offset = from->offset };
	struct cursor sink = { .data = to, .offset = to->offset };
	enum softhca_copy_result result = SOFTHCA_COPIED;

	softhca_keys_let_writers_in();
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
	let_go(&sink);
	let_go(&source);
	return result;
}
SOFTHCA_EXPORT_FOR_TESTS(softhca_copy);

static __always_inline bool seems_valid(const struct softhca_data *data, const struct ib_sge *sge)
{
	const struct softhca_key *key = softhca_key_find(data->qp->object.dev, sge->lkey);

	/* Only a guess, since the key may be changing. */
	return key && !data_race(objection(key, data, sge));
}

/* An early warning. It grants nothing, for the copy checks again. */
bool softhca_data_valid(const struct softhca_data *data)
{
	struct cursor cursor = {};
	u32 i;

	for (i = 0; i < data->num_sge; i++) {
		if (seems_valid(data, &data->sge[i]))
			continue;
		cursor.key = hold(data, &data->sge[i]);
		if (!cursor.key)
			return false;
		let_go(&cursor);
	}
	return true;
}

/* Atomic against every CPU too, not only against other QPs. */
bool softhca_atomic(const struct softhca_data *target, bool is_swap, u64 compare, u64 swap_add,
		    u64 *original)
{
	struct cursor cursor = { .data = target };
	u32 length = sizeof(u64);
	atomic64_t *word = next_run(&cursor, &length);
	bool usable = word && length == sizeof(u64) && IS_ALIGNED((uintptr_t)word, sizeof(u64));

	if (usable)
		*original = is_swap ? atomic64_cmpxchg(word, compare, swap_add) :
				      atomic64_fetch_add(swap_add, word);
	let_go(&cursor);
	return usable;
}

bool softhca_read_registered(const struct softhca_qp *qp, u32 lkey, u64 address, void *to,
			     u32 length)
{
	struct ib_sge sge = { address, length, lkey };
	struct softhca_data source = { .sge = &sge, .num_sge = 1, .qp = qp, .pd = qp->pd };
	struct softhca_data sink = { .bytes = to };

	return qp->object.dev && softhca_copy(&sink, &source, length) == SOFTHCA_COPIED;
}
EXPORT_SYMBOL_GPL(softhca_read_registered);
