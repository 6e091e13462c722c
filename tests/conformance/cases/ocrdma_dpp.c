// SPDX-License-Identifier: GPL-2.0
/* The DPP CQ. No release of the provider asks for one, so these cases write the commands. */
#include <sys/mman.h>
#include <unistd.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/ocrdma-abi.h>

#include "harness.h"

#define PAGE 4096
#define STRIDE 256
#define INLINE_SEND_OF_32_BYTES (4 << 18)
#define ONE_SEND (1 << 16)
#define VALID 0x80000000

struct made_cq {
	struct ib_uverbs_create_cq_resp verbs;
	struct ocrdma_create_cq_uresp vendor;
};

struct made_qp {
	struct ib_uverbs_create_qp_resp verbs;
	struct ocrdma_create_qp_uresp vendor;
};

struct made_pd {
	struct ib_uverbs_alloc_pd_resp verbs;
	struct ocrdma_alloc_pd_uresp vendor;
};

/* Returns an errno. The objects go with the context. */
static int command(__u32 number, const void *request, size_t size, const void *vendor,
		   size_t vendor_size, size_t reply_size)
{
	struct ib_uverbs_cmd_hdr header = {
		number, (sizeof(header) + size + vendor_size) / 4, reply_size / 4,
	};
	void *bytes = zalloc(4 * header.in_words);

	memcpy(mempcpy(mempcpy(bytes, &header, sizeof(header)), request, size), vendor, vendor_size);
	return write(local->context->cmd_fd, bytes, 4 * header.in_words) < 0 ? errno : 0;
}

#define COMMAND(name, request, vendor, reply_size) \
	command(IB_USER_VERBS_CMD_##name, &(request), sizeof(request), &(vendor), sizeof(vendor), \
		reply_size)

static __le32 *map_page(__u64 offset)
{
	void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, local->context->cmd_fd,
			  offset);

	CHECK(page != MAP_FAILED);
	return page;
}

static struct made_pd *pd_new(void)
{
	struct made_pd *pd = zalloc(sizeof(*pd));
	struct ib_uverbs_alloc_pd request = { .response = (uintptr_t)pd };
	struct ocrdma_alloc_pd_ureq vendor = {};

	CHECK_EQ(COMMAND(ALLOC_PD, request, vendor, sizeof(*pd)), 0);
	CHECK(pd->vendor.dpp_enabled);
	return pd;
}

static struct made_cq raw_cq_new(bool is_dpp)
{
	struct made_cq cq;
	struct ib_uverbs_create_cq request = {
		.response = (uintptr_t)&cq, .cqe = 1, .comp_channel = -1,
	};
	struct ocrdma_create_cq_ureq vendor = { .dpp_cq = is_dpp };

	CHECK_EQ(COMMAND(CREATE_CQ, request, vendor, sizeof(cq)), 0);
	return cq;
}

static int try_qp(struct made_qp *qp, const struct made_pd *pd, struct made_cq cq,
		  __u16 dpp_cq_id)
{
	struct ib_uverbs_create_qp request = {
		.response = (uintptr_t)qp, .pd_handle = pd->verbs.pd_handle,
		.send_cq_handle = cq.verbs.cq_handle, .recv_cq_handle = cq.verbs.cq_handle,
		.max_send_wr = 8, .max_recv_wr = 1, .max_inline_data = 16, .qp_type = IBV_QPT_RC,
	};
	struct ocrdma_create_qp_ureq vendor = { .enable_dpp_cq = 1, .dpp_cq_id = dpp_cq_id };

	return COMMAND(CREATE_QP, request, vendor, sizeof(*qp));
}

static void move_to(const struct made_qp *qp, enum ibv_qp_state state, int mask)
{
	struct ib_uverbs_modify_qp request = {
		.qp_handle = qp->verbs.qp_handle, .attr_mask = IBV_QP_STATE | mask,
		.qp_state = state, .port_num = PORT,
	};

	CHECK_EQ(command(IB_USER_VERBS_CMD_MODIFY_QP, &request, sizeof(request), "", 0, 0), 0);
}

/* A QP in ERR takes each request as it is posted, and needs no peer. */
TEST(ocrdma_dpp, cq_names_the_last_push, ON_REQUEST)
{
	struct made_cq cq = raw_cq_new(false), dpp_cq = raw_cq_new(true);
	__le32 *word, *slot, *ring, *doorbell;
	struct made_pd *pd = pd_new();
	struct made_qp qp;

	CHECK_EQ(dpp_cq.vendor.max_hw_cqe, 1);
	CHECK_EQ(try_qp(&qp, pd, cq, dpp_cq.vendor.cq_id), 0);
	CHECK_EQ(qp.vendor.dpp_credit, 1);
	move_to(&qp, IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
	move_to(&qp, IBV_QPS_ERR, 0);
	word = map_page(dpp_cq.vendor.page_addr[0]);
	slot = map_page(pd->vendor.dpp_page_addr_lo) + qp.vendor.dpp_offset * STRIDE / 4;
	ring = map_page(qp.vendor.sq_page_addr[0]);
	doorbell = map_page(qp.vendor.db_page_addr) + qp.vendor.db_sq_offset / 4;

	for (__u32 i = 0; i < 3; i++) {
		struct patience patience = {};

		ring[i * STRIDE / 4] = htole32(INLINE_SEND_OF_32_BYTES);
		*slot = htole32(INLINE_SEND_OF_32_BYTES);
		__atomic_store_n(doorbell, htole32(ONE_SEND | qp.vendor.sq_dbid), __ATOMIC_RELEASE);
		while (le32toh(__atomic_load_n(word, __ATOMIC_ACQUIRE)) != (VALID | i))
			CHECK(keep_waiting(&patience));
	}
}

TEST(ocrdma_dpp, neither_kind_of_cq_serves_as_the_other, ON_REQUEST)
{
	struct made_cq cq = raw_cq_new(false), dpp_cq = raw_cq_new(true);
	struct made_pd *pd = pd_new();
	struct made_qp qp;

	CHECK_EQ(try_qp(&qp, pd, cq, cq.vendor.cq_id), EINVAL);
	CHECK_EQ(try_qp(&qp, pd, dpp_cq, dpp_cq.vendor.cq_id), EINVAL);
	CHECK_EQ(try_qp(&qp, pd, cq, UINT16_MAX), EINVAL);
}
