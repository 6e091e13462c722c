// SPDX-License-Identifier: GPL-2.0
/* The commands of the mlnx_umap mode, as far as they are the same on every family. */
#include "umap.h"

/* For the open hook: check the request, switch to @abi and offer its doorbell pages. */
int mlnx_umap_open(struct softhca_context *ctx, struct ib_udata *udata,
		   const struct softhca_abi *abi, enum mlnx_umap_family family)
{
	struct mlnx_umap_context_out out = { .rev = MLNX_UMAP_IF_VERSION, .family = family };
	pid_t pid = task_tgid_vnr(current);
	struct mlnx_umap_context_in in;
	int err;

	if (udata->inlen != sizeof(in))
		return -EINVAL;
	err = softhca_udata_read(udata, &in, sizeof(in), sizeof(in));
	if (err)
		return err;
	if (in.magic != MLNX_UMAP_MAGIC || in.rev != MLNX_UMAP_IF_VERSION)
		return -EINVAL;

	ctx->abi = abi;
	ctx->forbids_fork = true;
	err = softhca_doorbells_create(ctx, mlnx_umap_offset(pid, MLNX_UMAP_UARPG_RSRC));
	if (err)
		return err;
	if (ctx->pushes)
		softhca_doorbells_offer_window(ctx,
					       mlnx_umap_offset(pid, MLNX_UMAP_BLUEFLAMEPG_RSRC));
	return softhca_udata_write(udata, &out, sizeof(out), sizeof(out));
}
EXPORT_SYMBOL_GPL(mlnx_umap_open);

/* Ends a create hook: such commands take no input, and return the whole of @out. */
int mlnx_umap_reply(struct ib_udata *udata, const void *out, size_t size)
{
	return udata->inlen ? -EINVAL : softhca_udata_write(udata, out, size, size);
}
EXPORT_SYMBOL_GPL(mlnx_umap_reply);

int mlnx_umap_alloc_pd(struct softhca_context *ctx, struct softhca_pd *pd, struct ib_udata *udata)
{
	struct mlnx_umap_pd_data_out_s out = {
		.mpd_rev = MLNX_UMAP_IF_VERSION,
		.mpd_pdnum = pd->id,
	};

	return mlnx_umap_reply(udata, &out, sizeof(out));
}
EXPORT_SYMBOL_GPL(mlnx_umap_alloc_pd);

/* Allocates a queue's memory, named by @type and the queue's number. */
int mlnx_umap_alloc_ring(struct softhca_object *queue, struct softhca_mem *ring, u8 type,
			 size_t length)
{
	return softhca_mem_alloc(queue, ring, length) ?:
	       softhca_mmap_insert_at(queue, ring, mlnx_umap_offset(queue->id, type),
				      SOFTHCA_MMAP_ONCE);
}
EXPORT_SYMBOL_GPL(mlnx_umap_alloc_ring);

/*
 * Allocates a page for a queue's doorbell records. Programs cache these mappings by
 * their offset, so a context uses no key twice.
 */
int mlnx_umap_alloc_records(struct softhca_object *queue, struct softhca_mem *page, u64 *mapoffset)
{
	struct mlnx_umap_context *umap = queue->ctx->object.priv;

	*mapoffset = mlnx_umap_offset(atomic_inc_return(&umap->record_pages),
				      MLNX_UMAP_DBRMEM_RSRC);
	return softhca_mem_alloc(queue, page, PAGE_SIZE) ?:
	       softhca_mmap_insert_at(queue, page, *mapoffset, 0);
}
EXPORT_SYMBOL_GPL(mlnx_umap_alloc_records);

/* Rounding can pass the device's limits, but a program may ask again for what it is told. */
void mlnx_umap_limit_caps(struct softhca_qp *qp)
{
	const struct ib_device_attr *limits = &qp->object.model->attrs;
	struct ib_qp_cap *cap = &qp->cap;

	cap->max_send_wr = min_t(u32, cap->max_send_wr, limits->max_qp_wr);
	cap->max_recv_wr = min_t(u32, cap->max_recv_wr, limits->max_qp_wr);
	cap->max_send_sge = min_t(u32, cap->max_send_sge, limits->max_send_sge);
}
EXPORT_SYMBOL_GPL(mlnx_umap_limit_caps);

/* Describes a CQ whose ring is @ring; Arbel and Hermon then add its records. */
void mlnx_umap_describe_cq(struct mlnx_umap_cq_data_out_s *out, const struct softhca_cq *cq,
			   const struct softhca_mem *ring)
{
	*out = (struct mlnx_umap_cq_data_out_s) {
		.mcq_rev = MLNX_UMAP_IF_VERSION,
		.mcq_cqnum = cq->object.id,
		.mcq_mapoffset = mlnx_umap_offset(cq->object.id, MLNX_UMAP_CQMEM_RSRC),
		.mcq_maplen = ring->length,
		.mcq_numcqe = ring->length / MLNX_CQE_SIZE,
		.mcq_cqesz = MLNX_CQE_SIZE,
	};
}
EXPORT_SYMBOL_GPL(mlnx_umap_describe_cq);

/* Both records are in @page, which is mapped at @mapoffset. */
void mlnx_umap_describe_cq_records(struct mlnx_umap_cq_data_out_s *out,
				   const struct softhca_mem *page, u64 mapoffset, u32 poll_offset,
				   u32 arm_offset)
{
	out->mcq_polldbr_mapoffset = mapoffset;
	out->mcq_polldbr_maplen = page->length;
	out->mcq_polldbr_offset = poll_offset;
	out->mcq_armdbr_mapoffset = mapoffset;
	out->mcq_armdbr_maplen = page->length;
	out->mcq_armdbr_offset = arm_offset;
}
EXPORT_SYMBOL_GPL(mlnx_umap_describe_cq_records);
