// SPDX-License-Identifier: GPL-2.0
/*
 * A claim has a checksum of its buffer, so a later one shows whether the buffer has changed.
 * Claims are also kept in interval trees, so that a change which the device has made for
 * another request is not blamed on the program.
 */
#include <linux/interval_tree_generic.h>

#include "mem/claim.h"

#define CLAIM_FIRST(claim)	((claim)->first)
#define CLAIM_LAST(claim)	((claim)->last)

INTERVAL_TREE_DEFINE(struct softhca_claim, node, u64, subtree_last, CLAIM_FIRST, CLAIM_LAST,
		     static __maybe_unused, claim_tree)

/* One write can end all of an owner's claims, with softirqs off. */
#define MAX_CLAIMS	16384

/* By address space, since a process may give one buffer to several devices. */
static DEFINE_XARRAY(owners);
static DEFINE_MUTEX(owners_lock);

static unsigned long owner_index(const struct mm_struct *mm)
{
	return (unsigned long)mm / sizeof(*mm);
}

struct softhca_claims *softhca_claims_get(const struct mm_struct *mm)
{
	struct softhca_claims *claims;

	mutex_lock(&owners_lock);
	claims = xa_load(&owners, owner_index(mm));
	if (!claims && !xa_reserve(&owners, owner_index(mm), GFP_KERNEL)) {
		claims = kzalloc(sizeof(*claims), GFP_KERNEL_ACCOUNT);
		if (claims)
			spin_lock_init(&claims->lock);
		xa_store(&owners, owner_index(mm), claims, GFP_KERNEL);
	}
	if (claims)
		claims->contexts++;
	mutex_unlock(&owners_lock);
	return claims;
}

void softhca_claims_put(struct softhca_claims *claims, const struct mm_struct *mm)
{
	mutex_lock(&owners_lock);
	if (!--claims->contexts)
		kfree(xa_erase(&owners, owner_index(mm)));
	mutex_unlock(&owners_lock);
}

static struct softhca_sgl one_entry(const struct softhca_sgl *data, u32 index)
{
	struct softhca_sgl entry = *data;

	entry.bytes = NULL;
	entry.sge += index;
	entry.num_sge = 1;
	entry.offset = 0;
	return entry;
}

static bool claim_crc(const struct softhca_sgl *data, u32 index, u32 share, u32 *crc)
{
	struct softhca_sgl entry = one_entry(data, index);
	u32 length = entry.sge->length, head = min(length, share);

	*crc = 0;
	entry.access = 0;
	if (!softhca_sgl_crc(&entry, head, crc))
		return false;
	entry.offset = length - min(length - head, share);
	return softhca_sgl_crc(&entry, length - entry.offset, crc);
}

/*
 * Claim entry @index of @data for request @number. Return: whether it overlaps another receive's
 * claim, which is then copied to @rival. That is NULL unless this is for a receive.
 */
bool softhca_claim_make(struct softhca_claim *claim, const struct softhca_sgl *data, u32 index,
			enum softhca_claim_kind kind, u32 number, struct softhca_claim *rival)
{
	struct softhca_sgl entry = one_entry(data, index);
	struct softhca_claim *other = NULL;
	struct softhca_claims *claims;

	*claim = (struct softhca_claim) { .qpn = data->qp->object.id, .number = number };
	claims = softhca_sgl_locate(&entry, &claim->first);
	claim->claims = claims;
	/* Each CPU that races here passes the limit by one. */
	if (!claims || kind == SOFTHCA_CLAIM_KEY || data_race(claims->count) >= MAX_CLAIMS)
		return false;
	claim->last = claim->first + entry.sge->length - 1;

	spin_lock(&claims->lock);
	claim->tree = kind == SOFTHCA_CLAIM_SEND ? &claims->sends : &claims->receives;
	if (rival)
		other = claim_tree_iter_first(claim->tree, claim->first, claim->last);
	if (other)
		*rival = *other;
	claim_tree_insert(claim, claim->tree);
	claims->count++;
	spin_unlock(&claims->lock);

	claim->compared = (kind == SOFTHCA_CLAIM_SEND ? SOFTHCA_SEND_CLAIM_BYTES :
							SOFTHCA_RECEIVE_CLAIM_BYTES) / data->num_sge / 2;
	claim_crc(data, index, claim->compared, &claim->crc);
	return other;
}

static void claim_unlink(struct softhca_claim *claim)
{
	if (!claim->tree)
		return;
	claim_tree_remove(claim, claim->tree);
	claim->claims->count--;
	claim->tree = NULL;
}

/* Return: whether it was being watched. */
static bool claim_release(struct softhca_claim *claim)
{
	bool watched;

	spin_lock(&claim->claims->lock);
	watched = claim->tree;
	claim_unlink(claim);
	spin_unlock(&claim->claims->lock);
	claim->claims = NULL;
	return watched;
}

void softhca_claim_drop(struct softhca_claim *claim)
{
	if (claim->claims)
		claim_release(claim);
}

/* The device is about to use the buffer. This drops the claim. */
enum softhca_claim_result softhca_claim_check(struct softhca_claim *claim,
					      const struct softhca_sgl *data, u32 index)
{
	struct softhca_sgl entry = one_entry(data, index);
	bool valid, watched;
	u32 crc = 0;
	u64 first;

	if (!claim->claims)
		return SOFTHCA_CLAIM_INTACT;
	/* A claim never goes back into its tree, so a stale look costs only a checksum. */
	watched = data_race(claim->tree);
	valid = softhca_sgl_locate(&entry, &first) && first == claim->first &&
		(!watched || claim_crc(data, index, claim->compared, &crc));
	/* It stays in its tree while it is read, so that it meets any write of the device's. */
	watched = claim_release(claim);
	if (!valid)
		return SOFTHCA_CLAIM_KEY_GONE;
	if (claim->overwritten)
		return SOFTHCA_CLAIM_OVERWRITTEN;
	return watched && crc != claim->crc ? SOFTHCA_CLAIM_CHANGED : SOFTHCA_CLAIM_INTACT;
}

static void overwrite_in(struct rb_root_cached *tree, u64 first, u64 last)
{
	struct softhca_claim *claim;

	while ((claim = claim_tree_iter_first(tree, first, last))) {
		claim->overwritten = true;
		claim_unlink(claim);
	}
}

void __softhca_claims_overwrite(const struct softhca_mkey *key, const struct ib_sge *sge)
{
	u64 first = softhca_mkey_owner_address(key, sge->addr), last = first + sge->length - 1;

	spin_lock(&key->claims->lock);
	overwrite_in(&key->claims->sends, first, last);
	overwrite_in(&key->claims->receives, first, last);
	spin_unlock(&key->claims->lock);
}
