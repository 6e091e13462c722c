// SPDX-License-Identifier: GPL-2.0
/*
 * The driver's own ioctls: allocating UARs and device memory, and importing objects. The RDMA
 * core answers all others, such as those of DEVX and flow steering, with EPROTONOSUPPORT.
 */
#define UVERBS_MODULE_NAME	softhca_mlx5

#include <rdma/uverbs_named_ioctl.h>
#include <rdma/uverbs_std_types.h>

#include "mlx5.h"

/* For each context. A UAR serves two thread domains. */
#define MLX5_MAX_UARS	1024

static int mlx5_free_uar(struct ib_uobject *uobject, enum rdma_remove_reason why,
			 struct uverbs_attr_bundle *attrs)
{
	struct mlx5_context *mctx = uobject->object;

	atomic_dec(&mctx->uars);
	return 0;
}

static int UVERBS_HANDLER(MLX5_IB_METHOD_UAR_OBJ_ALLOC)(struct uverbs_attr_bundle *attrs)
{
	struct ib_uobject *uar = uverbs_attr_get_uobject(attrs, MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE);
	struct softhca_context *ctx = softhca_ioctl_context(attrs);
	u32 length = PAGE_SIZE, page_id = uar->id;
	enum mlx5_ib_uapi_uar_alloc_type type;
	u64 offset = MLX5_UAR_OFFSET;
	struct mlx5_context *mctx;
	int err;

	if (IS_ERR(ctx))
		return PTR_ERR(ctx);
	err = uverbs_get_const(&type, attrs, MLX5_IB_ATTR_UAR_OBJ_ALLOC_TYPE);
	if (err)
		return err;
	if (type != MLX5_IB_UAPI_UAR_ALLOC_TYPE_BF && type != MLX5_IB_UAPI_UAR_ALLOC_TYPE_NC)
		return -EOPNOTSUPP;

	mctx = ctx->object.priv;
	if (!atomic_add_unless(&mctx->uars, 1, MLX5_MAX_UARS))
		return softhca_refuse(ctx->object.dev, "alloc_td", -ENOMEM,
				      "a context may have %u UARs", MLX5_MAX_UARS);
	uar->object = mctx;
	/* From here on, the RDMA core frees it if we fail. */
	uverbs_finalize_uobj_create(attrs, MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE);

	return uverbs_copy_to(attrs, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET, &offset,
			      sizeof(offset)) ?:
	       uverbs_copy_to(attrs, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH, &length,
			      sizeof(length)) ?:
	       uverbs_copy_to(attrs, MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID, &page_id, sizeof(page_id));
}

#define MLX5_OUT(id, type)	UVERBS_ATTR_PTR_OUT(id, UVERBS_ATTR_TYPE(type), UA_MANDATORY)

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_UAR_OBJ_ALLOC,
			    UVERBS_ATTR_IDR(MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE, MLX5_IB_OBJECT_UAR,
					    UVERBS_ACCESS_NEW, UA_MANDATORY),
			    UVERBS_ATTR_CONST_IN(MLX5_IB_ATTR_UAR_OBJ_ALLOC_TYPE,
						 enum mlx5_ib_uapi_uar_alloc_type, UA_MANDATORY),
			    MLX5_OUT(MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET, u64),
			    MLX5_OUT(MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH, u32),
			    MLX5_OUT(MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID, u32));

DECLARE_UVERBS_NAMED_METHOD_DESTROY(MLX5_IB_METHOD_UAR_OBJ_DESTROY,
				    UVERBS_ATTR_IDR(MLX5_IB_ATTR_UAR_OBJ_DESTROY_HANDLE,
						    MLX5_IB_OBJECT_UAR, UVERBS_ACCESS_DESTROY,
						    UA_MANDATORY));

DECLARE_UVERBS_NAMED_OBJECT(MLX5_IB_OBJECT_UAR, UVERBS_TYPE_ALLOC_IDR(mlx5_free_uar),
			    &UVERBS_METHOD(MLX5_IB_METHOD_UAR_OBJ_ALLOC),
			    &UVERBS_METHOD(MLX5_IB_METHOD_UAR_OBJ_DESTROY));

int mlx5_query_context(struct softhca_context *ctx, struct uverbs_attr_bundle *attrs)
{
	struct mlx5_ib_alloc_ucontext_resp response;

	mlx5_describe_context(ctx, &response);
	return uverbs_copy_to_struct_or_zero(attrs, MLX5_IB_ATTR_QUERY_CONTEXT_RESP_UCTX, &response,
					     sizeof(response));
}

ADD_UVERBS_ATTRIBUTES_SIMPLE(mlx5_context_attributes, UVERBS_OBJECT_DEVICE,
			     UVERBS_METHOD_QUERY_CONTEXT,
			     UVERBS_ATTR_PTR_OUT(MLX5_IB_ATTR_QUERY_CONTEXT_RESP_UCTX,
						 UVERBS_ATTR_STRUCT(struct mlx5_ib_alloc_ucontext_resp,
								    dump_fill_mkey),
						 UA_MANDATORY));

static int UVERBS_HANDLER(MLX5_IB_METHOD_PD_QUERY)(struct uverbs_attr_bundle *attrs)
{
	struct ib_pd *ibpd = uverbs_attr_get_obj(attrs, MLX5_IB_ATTR_QUERY_PD_HANDLE);
	const struct softhca_pd *pd = container_of(ibpd, struct softhca_pd, ibpd);

	return uverbs_copy_to(attrs, MLX5_IB_ATTR_QUERY_PD_RESP_PDN, &pd->id, sizeof(pd->id));
}

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_PD_QUERY,
			    UVERBS_ATTR_IDR(MLX5_IB_ATTR_QUERY_PD_HANDLE, UVERBS_OBJECT_PD,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    MLX5_OUT(MLX5_IB_ATTR_QUERY_PD_RESP_PDN, u32));

ADD_UVERBS_METHODS(mlx5_pd_methods, UVERBS_OBJECT_PD, &UVERBS_METHOD(MLX5_IB_METHOD_PD_QUERY));

/* Each piece starts a page of its own, which its number names. */
static int mlx5_locate_dm(const struct softhca_dm *dm, struct uverbs_attr_bundle *attrs,
			  u16 start_attribute, u16 index_attribute)
{
	u16 index = dm->object.id;
	u64 start = 0;

	return uverbs_copy_to(attrs, start_attribute, &start, sizeof(start)) ?:
	       uverbs_copy_to(attrs, index_attribute, &index, sizeof(index));
}

int mlx5_alloc_dm(struct softhca_dm *dm, struct uverbs_attr_bundle *attrs)
{
	/* The index's upper byte lies above the command. */
	u64 index = (dm->object.id & U8_MAX) | (dm->object.id >> 8) << 16;
	enum mlx5_ib_uapi_dm_type type;
	int err = uverbs_get_const_default(&type, attrs, MLX5_IB_ATTR_ALLOC_DM_REQ_TYPE,
					   MLX5_IB_UAPI_DM_TYPE_MEMIC);

	if (err)
		return err;
	if (type != MLX5_IB_UAPI_DM_TYPE_MEMIC)
		return -EOPNOTSUPP;
	return softhca_mmap_insert_at(&dm->object, &dm->mem,
				      MLX5_MMAP_OFFSET(MLX5_IB_MMAP_DEVICE_MEM) | PFN_PHYS(index), 0) ?:
	       mlx5_locate_dm(dm, attrs, MLX5_IB_ATTR_ALLOC_DM_RESP_START_OFFSET,
			      MLX5_IB_ATTR_ALLOC_DM_RESP_PAGE_INDEX);
}

ADD_UVERBS_ATTRIBUTES_SIMPLE(mlx5_dm_attributes, UVERBS_OBJECT_DM, UVERBS_METHOD_DM_ALLOC,
			     MLX5_OUT(MLX5_IB_ATTR_ALLOC_DM_RESP_START_OFFSET, u64),
			     UVERBS_ATTR_PTR_OUT(MLX5_IB_ATTR_ALLOC_DM_RESP_PAGE_INDEX,
						 UVERBS_ATTR_TYPE(u16), UA_OPTIONAL),
			     UVERBS_ATTR_CONST_IN(MLX5_IB_ATTR_ALLOC_DM_REQ_TYPE,
						  enum mlx5_ib_uapi_dm_type, UA_OPTIONAL));

static int UVERBS_HANDLER(MLX5_IB_METHOD_DM_QUERY)(struct uverbs_attr_bundle *attrs)
{
	struct ib_dm *ibdm = uverbs_attr_get_obj(attrs, MLX5_IB_ATTR_QUERY_DM_REQ_HANDLE);
	const struct softhca_dm *dm = container_of(ibdm, struct softhca_dm, ibdm);
	u64 length = dm->mem.length;

	return mlx5_locate_dm(dm, attrs, MLX5_IB_ATTR_QUERY_DM_RESP_START_OFFSET,
			      MLX5_IB_ATTR_QUERY_DM_RESP_PAGE_INDEX) ?:
	       uverbs_copy_to(attrs, MLX5_IB_ATTR_QUERY_DM_RESP_LENGTH, &length, sizeof(length));
}

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_DM_QUERY,
			    UVERBS_ATTR_IDR(MLX5_IB_ATTR_QUERY_DM_REQ_HANDLE, UVERBS_OBJECT_DM,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    MLX5_OUT(MLX5_IB_ATTR_QUERY_DM_RESP_START_OFFSET, u64),
			    MLX5_OUT(MLX5_IB_ATTR_QUERY_DM_RESP_PAGE_INDEX, u16),
			    MLX5_OUT(MLX5_IB_ATTR_QUERY_DM_RESP_LENGTH, u64));

ADD_UVERBS_METHODS(mlx5_dm_methods, UVERBS_OBJECT_DM, &UVERBS_METHOD(MLX5_IB_METHOD_DM_QUERY));

const struct uapi_definition mlx5_ioctls[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DM, &mlx5_dm_attributes),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DM, &mlx5_dm_methods),
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(MLX5_IB_OBJECT_UAR),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DEVICE, &mlx5_context_attributes),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_PD, &mlx5_pd_methods),
	{}
};
