// SPDX-License-Identifier: GPL-2.0
/* Protection domains, and XRC domains. */
#include "verbs/verbs.h"

struct softhca_xrcd {
	struct ib_xrcd ibxrcd;
	u32 id;
};

static int softhca_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	softhca_table_release(&to_sdev(ibpd->device)->pds, to_pd(ibpd)->id);
	return 0;
}

static int softhca_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct softhca_context *ctx = softhca_context_of(udata);
	struct softhca_pd *pd = to_pd(ibpd);
	int err;

	pd->ctx = ctx;
	err = softhca_fault_in_verb(ibpd->device, SOFTHCA_VERB_ALLOC_PD) ?:
	      softhca_table_reserve(&to_sdev(ibpd->device)->pds, U32_MAX, 0, &pd->id);
	if (err || !ctx || !ctx->abi->alloc_pd)
		return err;
	err = ctx->abi->alloc_pd(ctx, pd, udata);
	if (!err)
		return 0;
	softhca_dealloc_pd(ibpd, udata);
	return softhca_refuse(to_sdev(ibpd->device), "alloc_pd", err, SOFTHCA_BAD_COMMAND);
}

const struct ib_device_ops softhca_pd_ops = {
	.alloc_pd = softhca_alloc_pd,
	.dealloc_pd = softhca_dealloc_pd,
	INIT_RDMA_OBJ_SIZE(ib_pd, softhca_pd, ibpd),
};

/* An XRC domain is only ever compared with another, but it takes a PD's place. */
static int softhca_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	struct softhca_xrcd *xrcd = container_of(ibxrcd, struct softhca_xrcd, ibxrcd);

	return softhca_fault_in_verb(ibxrcd->device, SOFTHCA_VERB_OPEN_XRCD) ?:
	       softhca_table_reserve(&to_sdev(ibxrcd->device)->pds, U32_MAX, 0, &xrcd->id);
}

static int softhca_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	struct softhca_xrcd *xrcd = container_of(ibxrcd, struct softhca_xrcd, ibxrcd);

	softhca_table_release(&to_sdev(ibxrcd->device)->pds, xrcd->id);
	return 0;
}

const struct ib_device_ops softhca_xrcd_ops = {
	.alloc_xrcd = softhca_alloc_xrcd,
	.dealloc_xrcd = softhca_dealloc_xrcd,
	INIT_RDMA_OBJ_SIZE(ib_xrcd, softhca_xrcd, ibxrcd),
};
