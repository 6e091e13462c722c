// SPDX-License-Identifier: GPL-2.0
/* The UMR requests by which a provider binds a memory window or invalidates a key. */

#include "mlx5.h"

/* The fields that each kind of request sets. With MLX5_UMR_QPN, the window is of type 2. */
#define MLX5_UMR_UNBIND	(MLX5_UMR_FREE | MLX5_UMR_TAG)
#define MLX5_UMR_BIND	(MLX5_UMR_UNBIND | MLX5_UMR_START | MLX5_UMR_LENGTH | MLX5_UMR_RIGHTS)

/* A window's translation is a list of one entry, padded to a block. */
static bool mlx5_take_window(struct mlnx_reader *reader, const struct mlx5_mkey_seg *mkey,
			     struct softhca_send *wr)
{
	struct mlnx_data_seg entry;

	if (!mlnx_take(reader, &entry, sizeof(entry)) ||
	    !mlnx_skip(reader, MLX5_BLOCK - sizeof(entry)))
		return false;

	wr->bind.address = be64_to_cpu(entry.address);
	wr->bind.length = be64_to_cpu(mkey->length);
	wr->bind.mr_key = be32_to_cpu(entry.lkey);
	wr->bind.access = (mkey->rights & MLX5_MKEY_READ ? IB_ACCESS_REMOTE_READ : 0) |
			  (mkey->rights & MLX5_MKEY_WRITE ? IB_ACCESS_REMOTE_WRITE : 0) |
			  (mkey->rights & MLX5_MKEY_ATOMIC ? IB_ACCESS_REMOTE_ATOMIC : 0) |
			  (mkey->start != entry.address ? IB_ZERO_BASED : 0);
	return wr->bind.length && wr->bind.length == be32_to_cpu(entry.byte_count) &&
	       (!mkey->start || mkey->start == entry.address);
}

/* @key is the one to change. Return: false for any other use of UMR, such as an indirect key. */
bool mlx5_take_umr(struct mlnx_reader *reader, const struct softhca_qp *qp, u32 key,
		   struct softhca_send *wr)
{
	struct mlx5_mkey_seg mkey;
	struct mlx5_umr_seg umr;
	bool frees, type_2;
	u64 mask;

	if (!mlnx_take(reader, &umr, sizeof(umr)) || !mlnx_take(reader, &mkey, sizeof(mkey)))
		return false;
	mask = be64_to_cpu(umr.mask);
	type_2 = mask & MLX5_UMR_QPN;
	frees = mkey.status & MLX5_MKEY_FREE;
	if (!(umr.flags & MLX5_UMR_INLINE) || umr.list_offset ||
	    (mask & ~MLX5_UMR_QPN) != (frees ? MLX5_UMR_UNBIND : MLX5_UMR_BIND))
		return false;

	if (frees && type_2) {
		wr->opcode = IB_WR_LOCAL_INV;
		wr->invalidate_rkey = key;
	} else {
		wr->opcode = IB_WR_BIND_MW;
		wr->bind.type = type_2 ? IB_MW_TYPE_2 : IB_MW_TYPE_1;
		wr->bind.rkey = (key & ~MLX5_MKEY_TAG) | be32_get_bits(mkey.qpn_tag, MLX5_MKEY_TAG);
		if (type_2 && be32_get_bits(mkey.qpn_tag, MLX5_MKEY_QPN) != qp->object.id)
			return false;
		if (!frees && !mlx5_take_window(reader, &mkey, wr))
			return false;
	}
	return reader->at == reader->end;
}
