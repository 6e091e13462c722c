/* SPDX-License-Identifier: GPL-2.0 */
/* An InfiniBand packet around its transport headers: LRH, optional GRH, ICRC and VCRC. */
#ifndef SOFTHCA_PROTO_LRH_H
#define SOFTHCA_PROTO_LRH_H

#include <linux/bitfield.h>
#include <rdma/ib_pack.h>
#include <softhca/objects.h>

#include "proto/ib_hdr.h"

#define SOFTHCA_VCRC_BYTES		2
#define SOFTHCA_IB_CRC_BYTES		(SOFTHCA_ICRC_BYTES + SOFTHCA_VCRC_BYTES)
/* More than any packet has beside its payload. */
#define SOFTHCA_IB_MAX_OVERHEAD		128
#define SOFTHCA_IB_MAX_PACKET		(SZ_4K + SOFTHCA_IB_MAX_OVERHEAD)

#define SOFTHCA_LRH_LANE		GENMASK(7, 4)
#define SOFTHCA_LRH_SL			GENMASK(7, 4)
#define SOFTHCA_LRH_NEXT		GENMASK(1, 0)
#define SOFTHCA_LRH_WORDS		GENMASK(10, 0)
#define SOFTHCA_IB_MANAGEMENT_LANE	15

/* @words runs from here to the end of the ICRC. */
struct softhca_lrh {
	u8 lane_version;
	u8 sl_next;
	__be16 dlid;
	__be16 words;
	__be16 slid;
};

static inline bool softhca_lrh_is_management(const struct softhca_lrh *lrh)
{
	return FIELD_GET(SOFTHCA_LRH_LANE, lrh->lane_version) == SOFTHCA_IB_MANAGEMENT_LANE;
}

/* Return: the GRH, or NULL. */
static inline const struct ib_grh *softhca_lrh_grh(const struct softhca_lrh *lrh)
{
	return FIELD_GET(SOFTHCA_LRH_NEXT, lrh->sl_next) == IB_LNH_IBA_GLOBAL ?
	       (const void *)(lrh + 1) : NULL;
}

static inline size_t softhca_ib_headers_size(bool global)
{
	return sizeof(struct softhca_lrh) + (global ? sizeof(struct ib_grh) : 0);
}

void softhca_ib_vcrc_init(void);
void softhca_ib_put_headers(struct softhca_lrh *lrh, const struct softhca_av *av, u16 slid,
			    const union ib_gid *sgid, bool management, size_t size);
void softhca_ib_put_crcs(struct softhca_lrh *lrh, size_t length);
bool softhca_ib_is_well_formed(const struct softhca_lrh *lrh, size_t length);
bool softhca_ib_crcs_match(const struct softhca_lrh *lrh, size_t length);

#endif
