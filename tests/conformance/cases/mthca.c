// SPDX-License-Identifier: GPL-2.0
/* Tavor and Arbel with commands and WQEs written by hand: what their provider never sends. */
#include <sys/mman.h>
#include <unistd.h>
#include <rdma/ib_user_verbs.h>

#include "../../../include/uapi/softhca/mthca-abi.h"
#include "harness.h"

#define TAVOR 0x5a44
#define ARBEL 0x6282
#define PAGE 4096
#define SLOTS 8
#define STRIDE 64

enum { OP_NOP = 0x00, OP_WRITE = 0x08, OP_BIND = 0x18 };
enum { SQ_RECORD, RQ_RECORD, POLL_RECORD, ARM_RECORD };
enum { SYNDROME_QP_OPERATION = 0x02, SYNDROME_BIND = 0x06 };

/* An RC QP that only sends, and its CQ. Neither ring wraps. */
struct raw {
	struct ibv_qp qp;
	struct end end;
	__u32 cq_handle;
	__be32 *sq;
	__u8 *cq;
	__be32 *records;
	volatile __be64 *doorbells;
	unsigned int posted;
};

/* @request has the address of @response as its first member, if there is one. */
static int command(__u32 number, const void *request, size_t size, void *response,
		   size_t response_size)
{
	struct {
		struct ib_uverbs_cmd_hdr header;
		__u64 body[16];
	} message = { .header = { number, (sizeof(message.header) + size) / 4, response_size / 4 } };

	memcpy(message.body, request, size);
	if (response)
		message.body[0] = (uintptr_t)response;
	return write(local->context->cmd_fd, &message, sizeof(message.header) + size) < 0 ?
	       errno : 0;
}

#define COMMAND(name, request, response) \
	command(IB_USER_VERBS_CMD_##name, &(request), sizeof(request), &(response), sizeof(response))

static void *new_page(void)
{
	return memset(OWN(HEAP, aligned_alloc(PAGE, PAGE)), 0, PAGE);
}

static struct ibv_mr *register_ring(struct ibv_pd *pd, void *ring, size_t size, int access)
{
	return OWN(MR, ibv_reg_mr_iova(pd, ring, size, 0, access));
}

static struct raw *raw_new(void)
{
	struct raw *raw = zalloc(sizeof(*raw));

	raw->sq = new_page();
	raw->cq = memset(new_page(), 0x80, PAGE);
	raw->records = new_page();
	raw->doorbells = mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, local->context->cmd_fd, 0);
	CHECK(raw->doorbells != MAP_FAILED);
	return raw;
}

static int create_cq(struct raw *raw, __u32 lkey, __u32 arm_index)
{
	struct ib_uverbs_create_cq common = { .cqe = PAGE / 32 - 1, .comp_channel = -1 };
	struct mthca_create_cq own = {
		.lkey = lkey,
		.set_db_page = (uintptr_t)raw->records, .set_db_index = POLL_RECORD,
		.arm_db_page = (uintptr_t)raw->records, .arm_db_index = arm_index,
	};
	__u32 response[(sizeof(struct ib_uverbs_create_cq_resp) +
			sizeof(struct mthca_create_cq_resp)) / 4] = {};
	__u8 request[sizeof(common) + sizeof(own)];
	int err;

	memcpy(mempcpy(request, &common, sizeof(common)), &own, sizeof(own));
	err = COMMAND(CREATE_CQ, request, response);
	raw->cq_handle = response[0];
	return err;
}

static int create_qp(struct raw *raw, __u32 lkey)
{
	struct ib_uverbs_create_qp common = {
		.pd_handle = local->pd->handle, .qp_type = IBV_QPT_RC,
		.send_cq_handle = raw->cq_handle, .recv_cq_handle = raw->cq_handle,
		.max_send_wr = SLOTS, .max_send_sge = 1,
	};
	struct mthca_create_qp own = {
		.lkey = lkey,
		.sq_db_page = (uintptr_t)raw->records, .sq_db_index = SQ_RECORD,
		.rq_db_page = (uintptr_t)raw->records, .rq_db_index = RQ_RECORD,
	};
	struct ib_uverbs_create_qp_resp response = {};
	__u8 request[sizeof(common) + sizeof(own)];
	int err;

	memcpy(mempcpy(request, &common, sizeof(common)), &own, sizeof(own));
	err = COMMAND(CREATE_QP, request, response);
	raw->qp = (struct ibv_qp){
		.context = local->context, .handle = response.qp_handle, .qp_num = response.qpn,
		.qp_type = IBV_QPT_RC,
	};
	raw->end = (struct end){ .side = local, .options = qp_defaults(IBV_QPT_RC), .qp = &raw->qp };
	return err;
}

static void raw_destroy(struct raw *raw)
{
	struct ib_uverbs_destroy_qp qp = { .qp_handle = raw->qp.handle };
	struct ib_uverbs_destroy_cq cq = { .cq_handle = raw->cq_handle };
	struct ib_uverbs_destroy_qp_resp qp_response;
	struct ib_uverbs_destroy_cq_resp cq_response;

	MUST(COMMAND(DESTROY_QP, qp, qp_response));
	MUST(COMMAND(DESTROY_CQ, cq, cq_response));
}

/* The rings' regions are gone before the queues are used. Returns the other end. */
static struct end *raw_connect(struct raw *raw)
{
	struct ibv_mr *cq = register_ring(local->pd, raw->cq, PAGE, IBV_ACCESS_LOCAL_WRITE);
	struct ibv_mr *sq = register_ring(local->pd, raw->sq, SLOTS * STRIDE, 0);

	MUST(create_cq(raw, cq->lkey, ARM_RECORD));
	MUST(create_qp(raw, sq->lkey));
	release(sq);
	release(cq);
	return pair_join(&raw->end, end_new(peer, &raw->end.options)).b;
}

static void ring(struct raw *raw, __u32 high, __u32 units)
{
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	raw->doorbells[0x10 / 8] = htobe64((__u64)high << 32 | raw->qp.qp_num << 8 | units);
}

/* Posts one signalled WQE with @count words after its first segment. Returns the syndrome. */
static int execute(struct raw *raw, __u32 opcode, const __u32 *words, size_t count)
{
	unsigned int slot = raw->posted++, units = 1 + count / 4;
	__be32 *before = &raw->sq[(slot + SLOTS - 1) % SLOTS * STRIDE / 4];
	__be32 *wqe = &raw->sq[slot * STRIDE / 4];
	const __u8 *cqe = &raw->cq[slot * 32];
	struct patience patience = {};

	wqe[2] = htobe32(0x9);
	for (size_t i = 0; i < count; i++)
		wqe[4 + i] = htobe32(words[i]);
	before[0] = htobe32(slot * STRIDE | opcode);
	before[1] = htobe32(0x80 | units);
	__atomic_store_n(&raw->records[2 * SQ_RECORD], htobe32(raw->posted), __ATOMIC_RELEASE);
	ring(raw, (local->profile->part_id == TAVOR ? slot * STRIDE : 1 << 24 | slot << 8) | opcode,
	     units);

	while (__atomic_load_n(&cqe[31], __ATOMIC_ACQUIRE))
		if (!keep_waiting(&patience))
			FAIL("no completion arrived");
	CHECK_EQ(be32toh(((const __be32 *)cqe)[6]) & ~0x3f, slot * STRIDE);
	if (cqe[28] == 0xff)
		return cqe[16];
	CHECK_EQ(cqe[28], opcode);
	return 0;
}

static int bind_window(struct raw *raw, __u32 rkey, const struct buffer *buffer, size_t offset,
		       __u32 length)
{
	__u64 address = (uintptr_t)buffer->data + offset;
	const __u32 remote_write = 1 << 30, words[] = {
		remote_write, 0, rkey, buffer->mr->lkey, address >> 32, address, 0, length,
	};

	return execute(raw, OP_BIND, words, COUNT_OF(words));
}

static void write_through(struct end *end, __u32 rkey, const struct buffer *target, size_t length,
			  enum ibv_wc_status status)
{
	struct buffer *source = buffer_filled(end->side, length, length);
	struct ibv_send_wr *wr;

	wr = wr_rdma(IBV_WR_RDMA_WRITE, length, buffer_sge(source, 0, length), target, 100);
	wr->wr.rdma.rkey = rkey;
	POST_SEND(end, wr);
	EXPECT_WC(end->send_cq, length, status);
}

static void bind_case(long bindable)
{
	struct raw *raw = raw_new();
	struct end *other = raw_connect(raw);
	struct buffer *target = buffer_in(local->pd, 1000, IBV_ACCESS_LOCAL_WRITE |
					  (bindable ? IBV_ACCESS_MW_BIND : 0));
	struct ib_uverbs_alloc_mw request = {
		.pd_handle = local->pd->handle, .mw_type = IBV_MW_TYPE_1,
	};
	struct ib_uverbs_alloc_mw_resp window;
	struct ib_uverbs_dealloc_mw gone = {};
	__u32 rkey;

	MUST(COMMAND(ALLOC_MW, request, window));
	rkey = ibv_inc_rkey(window.rkey);
	CHECK_EQ(bind_window(raw, rkey, target, 100, 300), bindable ? 0 : SYNDROME_BIND);
	if (bindable) {
		write_through(other, rkey, target, 300, IBV_WC_SUCCESS);
		write_through(other, rkey, target, 301, IBV_WC_REM_ACCESS_ERR);
	}
	CHECK_ONLY(target, 100, bindable ? 300 : 0, 300);

	gone.mw_handle = window.mw_handle;
	MUST(command(IB_USER_VERBS_CMD_DEALLOC_MW, &gone, sizeof(gone), NULL, 0));
	raw_destroy(raw);
}

TEST_WITH(mthca, bind_opens_a_window, 0, bind_case, true)
TEST_WITH(mthca, bind_needs_the_right, 0, bind_case, false)

TEST(mthca, malformed_wqe_fails_its_qp_alone, 0)
{
	struct raw *raw = raw_new();
	struct pair bystanders = pair_new(IBV_QPT_RC);

	raw_connect(raw);
	CHECK_EQ(execute(raw, OP_NOP, NULL, 0), 0);
	CHECK_EQ(execute(raw, OP_WRITE, NULL, 0), SYNDROME_QP_OPERATION);
	EXPECT_STATE(&raw->end, IBV_QPS_ERR);
	transfer(bystanders.a, bystanders.b, IBV_WR_SEND, 100);
	raw_destroy(raw);
}

/* Tavor's doorbell names a place past the ring, and Arbel's record counts too many. */
TEST(mthca, wild_doorbell_fails_its_qp_alone, 0)
{
	struct raw *raw = raw_new();
	struct pair bystanders = pair_new(IBV_QPT_RC);

	raw_connect(raw);
	raw->records[2 * SQ_RECORD] = htobe32(SLOTS + 1);
	ring(raw, SLOTS * STRIDE | OP_NOP, 1);
	EXPECT_STATE(&raw->end, IBV_QPS_ERR);
	transfer(bystanders.a, bystanders.b, IBV_WR_SEND, 100);
	raw_destroy(raw);
}

TEST(mthca, unfit_rings_are_refused, 0)
{
	struct raw *raw = raw_new();
	struct ibv_pd *pd = local->pd, *other_pd = OWN(PD, ibv_alloc_pd(local->context));
	struct ibv_context *stranger = OWN(CONTEXT, ibv_open_device(local->device));
	struct ibv_pd *strange_pd = OWN(PD, ibv_alloc_pd(stranger));
	const int writable = IBV_ACCESS_LOCAL_WRITE;
	__u32 lkey = register_ring(other_pd, raw->cq, PAGE, writable)->lkey;

	CHECK(create_cq(raw, lkey ^ 1, ARM_RECORD));
	CHECK(create_cq(raw, register_ring(pd, raw->cq, PAGE, 0)->lkey, ARM_RECORD));
	CHECK(create_cq(raw, register_ring(pd, raw->cq, PAGE - 1, writable)->lkey, ARM_RECORD));
	CHECK(create_cq(raw, register_ring(strange_pd, raw->cq, PAGE, writable)->lkey, ARM_RECORD));
	if (local->profile->part_id == ARBEL)
		CHECK_EQ(create_cq(raw, lkey, 32768), EINVAL);
	MUST(create_cq(raw, lkey, ARM_RECORD));

	CHECK(create_qp(raw, register_ring(other_pd, raw->sq, SLOTS * STRIDE, 0)->lkey));
	CHECK(create_qp(raw, register_ring(pd, raw->sq, SLOTS * STRIDE - 1, 0)->lkey));
	MUST(create_qp(raw, register_ring(pd, raw->sq, SLOTS * STRIDE, 0)->lkey));
	raw_destroy(raw);
}
