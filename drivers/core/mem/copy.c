// SPDX-License-Identifier: GPL-2.0
/* Every byte that a work request or a peer moves passes these checks. */
#include <linux/crc32.h>
#include <linux/unaligned.h>

#include "mem/claim.h"

#define WRITE_ACCESS	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)

/* A position in a struct softhca_sgl. While it has a key, it holds that for reading. */
struct sge_iter {
	const struct softhca_sgl *data;
	u32 index;
	u32 offset;
	bool past_header;
	struct softhca_mkey *key;
};

static __always_inline enum softhca_mkey_verdict
check_mkey(const struct softhca_mkey *key, const struct softhca_sgl *data, const struct ib_sge *sge)
{
	if (!key->valid || key->value != sge->lkey)
		return SOFTHCA_MKEY_INVALID;
	if (key->pd != data->pd)
		return SOFTHCA_MKEY_OTHER_PD;
	if ((key->access & data->access) != data->access)
		return SOFTHCA_MKEY_NO_RIGHT;
	if (softhca_mkey_is_mw(key) && !(data->access & SOFTHCA_ACCESS_REMOTE))
		return SOFTHCA_MKEY_LOCAL_WINDOW;
	if (key->kind == SOFTHCA_MKEY_MW_2 && key->window.qpn != data->qp->object.id)
		return SOFTHCA_MKEY_OTHER_QP;
	if (!softhca_region_contains(&key->region, sge->addr, sge->length))
		return SOFTHCA_MKEY_OUT_OF_RANGE;
	return SOFTHCA_MKEY_GRANTED;
}

/* With softirqs off this is an RCU reader, and read locks nest whoever waits to write. */
static __always_inline struct softhca_mkey *mkey_read_lock(const struct softhca_sgl *data,
							   const struct ib_sge *sge)
{
	struct softhca_mkey *key = softhca_mkey_find(data->qp->object.dev, sge->lkey);

	lockdep_assert_in_softirq();

	if (!key)
		return NULL;
	read_lock(&key->lock);
	if (check_mkey(key, data, sge) != SOFTHCA_MKEY_GRANTED) {
		read_unlock(&key->lock);
		return NULL;
	}
	if (unlikely(softhca_region_odp(&key->region)))
		softhca_odp_read_lock(key->region.odp);
	/* Sparse cannot follow a lock that a cursor holds. */
	__release(&key->lock);
	return key;
}

static void mkey_read_unlock(struct sge_iter *sge_iter)
{
	if (!sge_iter->key)
		return;
	if (unlikely(softhca_region_odp(&sge_iter->key->region)))
		softhca_odp_read_unlock(sge_iter->key->region.odp);
	__acquire(&sge_iter->key->lock);
	read_unlock(&sge_iter->key->lock);
	sge_iter->key = NULL;
}

/* This comes before and after each write, since a claim can be made or checked in between. */
static __always_inline void announce_write(const struct sge_iter *sge_iter)
{
	if (sge_iter->key && sge_iter->data->access & WRITE_ACCESS)
		softhca_claims_overwrite(sge_iter->key, &sge_iter->data->sge[sge_iter->index]);
}

/*
 * Find @address, and cut *@length down to what is contiguous from there. Return: NULL only for
 * a page on demand that is not present.
 */
static void *region_address(const struct softhca_region *region, u64 address, u32 *length,
			    unsigned int access)
{
	struct softhca_odp *odp = softhca_region_odp(region);
	u64 page_size = 1ULL << region->page_shift;
	u64 position, within;

	if (!region->pages && !odp)
		return (void *)(uintptr_t)address;
	position = softhca_region_position(region, address);
	within = position & (page_size - 1);
	*length = min_t(u64, *length, page_size - within);
	if (unlikely(odp))
		return softhca_odp_lookup(odp, position, access & WRITE_ACCESS);
	return region->pages[position >> region->page_shift] + within;
}

static __always_inline void *next_run(struct sge_iter *sge_iter, u32 *length)
{
	const struct softhca_sgl *data = sge_iter->data;
	const struct ib_sge *sge;

	if (data->bytes && !sge_iter->past_header) {
		if (likely(!data->header_length))
			return data->bytes + sge_iter->offset;
		if (sge_iter->offset < data->header_length) {
			*length = min(*length, data->header_length - sge_iter->offset);
			return data->bytes + sge_iter->offset;
		}
		sge_iter->offset -= data->header_length;
		sge_iter->past_header = true;
	}
	for (;; sge_iter->index++) {
		if (sge_iter->index == data->num_sge)
			return NULL;
		sge = &data->sge[sge_iter->index];
		if (sge_iter->offset < sge->length)
			break;
		sge_iter->offset -= sge->length;
		announce_write(sge_iter);
		mkey_read_unlock(sge_iter);
	}
	if (!sge_iter->key) {
		sge_iter->key = mkey_read_lock(data, sge);
		if (!sge_iter->key)
			return NULL;
		announce_write(sge_iter);
	}
	*length = min(*length, sge->length - sge_iter->offset);
	return region_address(&sge_iter->key->region, sge->addr + sge_iter->offset, length,
			      data->access);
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
	announce_write(&sink);
	mkey_read_unlock(&sink);
	mkey_read_unlock(&source);
	return result;
}
SOFTHCA_EXPORT_FOR_TESTS(softhca_copy);

static __always_inline bool seems_valid(const struct softhca_sgl *data, const struct ib_sge *sge)
{
	const struct softhca_mkey *key = softhca_mkey_find(data->qp->object.dev, sge->lkey);

	/* The result is only a guess, since the key may be changing. */
	return key && data_race(check_mkey(key, data, sge)) == SOFTHCA_MKEY_GRANTED;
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

/*
 * Go through @length bytes. Return: false if that stops short, either at a refused key or, with
 * the key held, at a page that is not present. *@on_demand is set by each such region.
 */
static bool walk(struct sge_iter *sge_iter, u64 length, bool *on_demand)
{
	softhca_mkey_wait_for_writer();
	while (length) {
		u32 run = min_t(u64, length, U32_MAX);

		if (!next_run(sge_iter, &run))
			return false;
		if (sge_iter->key && softhca_region_odp(&sge_iter->key->region))
			*on_demand = true;
		sge_iter->offset += run;
		length -= run;
	}
	return true;
}

/* Have the first page on demand that @length bytes of @data lack fetched, through @fault. */
enum softhca_paging softhca_sgl_page_in(const struct softhca_sgl *data, u32 length,
					struct softhca_page_fault *fault)
{
	struct sge_iter sge_iter = { .data = data, .offset = data->offset };
	enum softhca_paging result = SOFTHCA_PAGING_USELESS;
	const struct softhca_mkey *key;
	bool on_demand = false;

	if (walk(&sge_iter, length, &on_demand)) {
		if (on_demand)
			result = SOFTHCA_PAGING_DONE;
	} else if (SOFTHCA_HAS_ODP && sge_iter.key) {
		const struct ib_sge *sge = &data->sge[sge_iter.index];

		key = sge_iter.key;
		/* As in the real driver, the region's rights decide, and not the request. */
		if (softhca_odp_fault(key->region.odp, fault,
				      softhca_mkey_owner_address(key, sge->addr + sge_iter.offset),
				      sge->length - sge_iter.offset, key->access & WRITE_ACCESS))
			result = SOFTHCA_PAGING_PENDING;
	}
	mkey_read_unlock(&sge_iter);
	return result;
}

static const char *right_name(unsigned int missing)
{
	if (missing & IB_ACCESS_LOCAL_WRITE)
		return "LOCAL_WRITE";
	if (missing & IB_ACCESS_REMOTE_WRITE)
		return "REMOTE_WRITE";
	return missing & IB_ACCESS_REMOTE_READ ? "REMOTE_READ" : "REMOTE_ATOMIC";
}

static void explain_range(char *text, const struct softhca_region *region, const struct ib_sge *sge,
			  const char *kind)
{
	u64 within = sge->addr - region->iova, distance = within - region->length;
	bool before = sge->addr < region->iova, ends = !before && within < region->length;

	if (before)
		distance = -within;
	else if (ends)
		distance += sge->length;
	snprintf(text, SOFTHCA_WHY_BYTES,
		 "%#llx+%u %s %llu bytes %s the region of %s %#x, which is %#llx+%llu", sge->addr,
		 sge->length, ends ? "ends" : "starts", distance, before ? "before" : "past", kind,
		 sge->lkey, region->iova, region->length);
}

static void explain_verdict(char *text, enum softhca_mkey_verdict verdict,
			    const struct softhca_mkey *key, const struct softhca_sgl *data,
			    const struct ib_sge *sge)
{
	static const char *const flaws[] = {
		[SOFTHCA_MKEY_INVALID] = "which is not registered, or no longer valid",
		[SOFTHCA_MKEY_OTHER_PD] = "which belongs to another PD than the queue",
		[SOFTHCA_MKEY_NO_RIGHT] = "which lacks IBV_ACCESS_",
		[SOFTHCA_MKEY_LOCAL_WINDOW] = "which is a window's, and only for a peer to use",
		[SOFTHCA_MKEY_OTHER_QP] = "whose window is bound to another QP",
	};
	const char *kind = data->access & SOFTHCA_ACCESS_REMOTE ? "rkey" : "lkey";

	if (verdict == SOFTHCA_MKEY_OUT_OF_RANGE)
		explain_range(text, &key->region, sge, kind);
	else if (verdict != SOFTHCA_MKEY_GRANTED)
		snprintf(text, SOFTHCA_WHY_BYTES, "%#llx+%u has %s %#x, %s%s", sge->addr,
			 sge->length, kind, sge->lkey, flaws[verdict],
			 verdict == SOFTHCA_MKEY_NO_RIGHT ? right_name(data->access & ~key->access) : "");
}

/* A failed copy has stopped within a pass's length of its start. */
static void explain_absence(char *text, const struct softhca_sgl *data)
{
	struct sge_iter sge_iter = { .data = data, .offset = data->offset };
	bool on_demand, served = softhca_sgl_may_fault(data);

	if (!walk(&sge_iter, SZ_1M, &on_demand) && sge_iter.key)
		snprintf(text, SOFTHCA_WHY_BYTES, "%#llx is in the on-demand region of key %#x, %s",
			 data->sge[sge_iter.index].addr + sge_iter.offset, sge_iter.key->value,
			 !served ? "and is not present; only reliable QPs and UD sends can fault" :
			 sge_iter.key->access & WRITE_ACCESS ?
			 "which is writable, and its process has no writable memory there" :
			 "and its process has no memory there");
	mkey_read_unlock(&sge_iter);
}

/* @text is empty. The keys are checked again, so that a copy need not keep a reason. */
const char *__softhca_sgl_why(const struct softhca_sgl *data, char *text)
{
	for (u32 i = 0; i < data->num_sge && !*text; i++) {
		const struct ib_sge *sge = &data->sge[i];
		struct softhca_mkey *key = softhca_mkey_find(data->qp->object.dev, sge->lkey);

		if (key) {
			read_lock(&key->lock);
			explain_verdict(text, check_mkey(key, data, sge), key, data, sge);
			read_unlock(&key->lock);
		} else {
			explain_verdict(text, SOFTHCA_MKEY_INVALID, NULL, data, sge);
		}
	}
	if (SOFTHCA_HAS_ODP && !*text && data->num_sge)
		explain_absence(text, data);
	return *text ? text : "a key or a page changed while in use";
}

/* For a peer that is told why the one key of @data has been refused. */
enum softhca_mkey_verdict softhca_sgl_verdict(const struct softhca_sgl *data)
{
	const struct softhca_mkey *key = softhca_mkey_find(data->qp->object.dev, data->sge->lkey);

	/* If the key is changing, the peer gets either reason. */
	return key ? data_race(check_mkey(key, data, data->sge)) : SOFTHCA_MKEY_INVALID;
}

/* Continue *@crc over @length bytes of @data. Return: false if a key is refused. */
bool softhca_sgl_crc(const struct softhca_sgl *data, u32 length, u32 *crc)
{
	struct sge_iter source = { .data = data, .offset = data->offset };

	softhca_mkey_wait_for_writer();
	while (length) {
		u32 run = length;
		const void *in = next_run(&source, &run);

		if (!in)
			break;
		*crc = crc32_le(*crc, in, run);
		source.offset += run;
		length -= run;
	}
	mkey_read_unlock(&source);
	return !length;
}

/*
 * Find the owner's *@address of the first entry of @data. Return: that owner's claims, or NULL
 * if the key is refused or gives no address that can be watched.
 */
struct softhca_claims *softhca_sgl_locate(const struct softhca_sgl *data, u64 *address)
{
	struct sge_iter sge_iter = { .key = mkey_read_lock(data, data->sge) };
	struct softhca_claims *claims = NULL;

	if (sge_iter.key && !sge_iter.key->unwatched) {
		claims = sge_iter.key->claims;
		*address = softhca_mkey_owner_address(sge_iter.key, data->sge->addr);
	}
	mkey_read_unlock(&sge_iter);
	return claims;
}

/*
 * The operation is atomic against every CPU too, not only against other QPs.
 * Return: 0; -EFAULT where a copy would fail; or -EINVAL if the word is not aligned in memory.
 */
int softhca_atomic(const struct softhca_sgl *target, bool is_swap, u64 compare, u64 swap_add,
		   u64 *original)
{
	struct sge_iter sge_iter = { .data = target };
	u32 length = sizeof(u64);
	atomic64_t *word = next_run(&sge_iter, &length);
	bool usable = word && length == sizeof(u64) && IS_ALIGNED((uintptr_t)word, sizeof(u64));

	if (usable)
		*original = is_swap ? atomic64_cmpxchg(word, compare, swap_add) :
				      atomic64_fetch_add(swap_add, word);
	announce_write(&sge_iter);
	mkey_read_unlock(&sge_iter);
	if (!word)
		return -EFAULT;
	return usable ? 0 : -EINVAL;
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
