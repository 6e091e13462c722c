/* SPDX-License-Identifier: GPL-2.0 */
/* Claims on the buffers of posted requests, by which strict=on sees who else touches them. */
#ifndef SOFTHCA_MEM_CLAIM_H
#define SOFTHCA_MEM_CLAIM_H

#include "mem/copy.h"

/**
 * struct softhca_claim - one scatter/gather entry that the device owns
 * @claims: its owner's; NULL if its key was not valid, or once it has been dropped
 * @tree: the one of @claims that it is in; NULL if its contents are not watched
 * @overwritten: the device itself has written there since, for another request
 * @first: the range, as its owner's addresses
 * @compared: how many bytes at each end its @crc covers
 * @qpn: whose request it is for, and that request's @number
 */
struct softhca_claim {
	struct softhca_claims *claims;
	struct rb_root_cached *tree;
	bool overwritten;
	u16 compared;
	struct rb_node node;
	u64 first;
	u64 last;
	u64 subtree_last;
	u32 crc;
	u32 qpn;
	u32 number;
};

enum softhca_claim_kind {
	SOFTHCA_CLAIM_SEND,
	SOFTHCA_CLAIM_RECEIVE,
	SOFTHCA_CLAIM_KEY,		/* only the key is watched */
};

enum softhca_claim_result {
	SOFTHCA_CLAIM_INTACT,
	SOFTHCA_CLAIM_CHANGED,
	SOFTHCA_CLAIM_OVERWRITTEN,
	SOFTHCA_CLAIM_KEY_GONE,
};

/* At most so much of one request's buffers is compared: the start and the end of each. */
#define SOFTHCA_SEND_CLAIM_BYTES	SZ_64K
/* The shortest message can take the longest receive, and its pass is charged only this much. */
#define SOFTHCA_RECEIVE_CLAIM_BYTES	SZ_4K

/* These sleep. The caller holds @mm. */
struct softhca_claims *softhca_claims_get(const struct mm_struct *mm);
void softhca_claims_put(struct softhca_claims *claims, const struct mm_struct *mm);

/* All of these need softirqs off. The holder of a claim serialises the calls for it. */
bool softhca_claim_make(struct softhca_claim *claim, const struct softhca_sgl *data, u32 index,
			enum softhca_claim_kind kind, u32 number, struct softhca_claim *rival);
enum softhca_claim_result softhca_claim_check(struct softhca_claim *claim,
					      const struct softhca_sgl *data, u32 index);
void softhca_claim_drop(struct softhca_claim *claim);
void __softhca_claims_overwrite(const struct softhca_mkey *key, const struct ib_sge *sge);

/* The device writes to @sge, and holds its key. */
static inline void softhca_claims_overwrite(const struct softhca_mkey *key,
					    const struct ib_sge *sge)
{
	if (unlikely(!RB_EMPTY_ROOT(&key->claims->sends.rb_root) ||
		     !RB_EMPTY_ROOT(&key->claims->receives.rb_root)))
		__softhca_claims_overwrite(key, sge);
}

#endif
