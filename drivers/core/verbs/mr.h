/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_VERBS_MR_H
#define SOFTHCA_VERBS_MR_H

#include "mem/mkey.h"

struct softhca_mr {
	struct ib_mr ibmr;
	struct softhca_mkey *key;
	struct xarray *tagged_in;
	u64 iova;	/* as it was given, even if the region is zero-based */
};

static inline struct softhca_mr *to_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct softhca_mr, ibmr);
}

struct softhca_mr *softhca_mr_alloc(struct ib_pd *ibpd, enum softhca_mkey_kind kind);
void softhca_mr_set_pages(struct softhca_mkey *key, struct softhca_pages *pages, u32 offset,
			  u64 length, u64 iova);
struct ib_mr *softhca_mr_publish(struct softhca_mr *mr, int access);

#endif
