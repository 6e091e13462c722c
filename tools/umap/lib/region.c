// SPDX-License-Identifier: GPL-2.0
/* Registered memory. */
#include <assert.h>

#include <rdma/ib_user_ioctl_verbs.h>

#include "library.h"

#define REMOTE_WRITING	(UMAP_REMOTE_WRITE | UMAP_REMOTE_ATOMIC)
#define ALL_ACCESS	(UMAP_LOCAL_WRITE | UMAP_REMOTE_READ | REMOTE_WRITING)

static_assert(UMAP_LOCAL_WRITE == (int)IB_UVERBS_ACCESS_LOCAL_WRITE &&
	      UMAP_REMOTE_WRITE == (int)IB_UVERBS_ACCESS_REMOTE_WRITE &&
	      UMAP_REMOTE_READ == (int)IB_UVERBS_ACCESS_REMOTE_READ &&
	      UMAP_REMOTE_ATOMIC == (int)IB_UVERBS_ACCESS_REMOTE_ATOMIC,
	      "rights go to the kernel as they are");

struct umap_region {
	struct object object;
	uint32_t lkey;
	uint32_t rkey;
};

struct umap_region *umap_register(struct umap_device *device, void *address, size_t length,
				  unsigned int access)
{
	struct ib_uverbs_reg_mr request = {
		.start = (uintptr_t)address,
		.length = length,
		.hca_va = (uintptr_t)address,
		.pd_handle = device->pd_handle,
		.access_flags = access | (access & REMOTE_WRITING ? UMAP_LOCAL_WRITE : 0),
	};
	struct ib_uverbs_reg_mr_resp reply;
	struct umap_region *region;
	int err;

	if (access & ~ALL_ACCESS)
		return no_object(-EINVAL);
	region = new_object(device, sizeof(*region), NULL);
	if (!region)
		return NULL;
	err = COMMAND(device, REG_MR, &request, &reply);
	if (err) {
		free_object(&region->object);
		return no_object(err);
	}
	region->object.handle = reply.mr_handle;
	region->lkey = reply.lkey;
	region->rkey = reply.rkey;
	return region;
}

int umap_deregister(struct umap_region *region)
{
	struct ib_uverbs_dereg_mr request = { .mr_handle = region->object.handle };
	int err = COMMAND_WITHOUT_REPLY(region->object.device, DEREG_MR, &request);

	if (!is_destroyed(err))
		return result_of(err);
	free_object(&region->object);
	return 0;
}

uint32_t umap_lkey(const struct umap_region *region)
{
	return region->lkey;
}

uint32_t umap_rkey(const struct umap_region *region)
{
	return region->rkey;
}
