// SPDX-License-Identifier: GPL-2.0
/* More DCIs than one DCT has connections for. Each request must take effect exactly once. */
#include <sys/mman.h>

#include "harness.h"

/* A DCT of softhca has 64. */
#define CONNECTIONS 64
#define MAX_DCIS (3 * CONNECTIONS + 8)
#define ROUNDS 2
#define MAX_MESSAGES (MAX_DCIS * ROUNDS)

static const enum ibv_wr_opcode chain[] = {
	IBV_WR_SEND_WITH_IMM, IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
};

/* Message n is from DCI n % @count, and has the nth @bytes of each buffer but @inbox. */
static struct {
	struct end *dct, *dcis[MAX_DCIS];
	int count;
	size_t bytes;
	unsigned int access;	/* beyond what the requests need */
	struct buffer *source, *inbox, *written, *read, *word, *tickets;
} crowd;

static struct buffer *crowd_buffer(const struct side *side, size_t size)
{
	return buffer_in(side->pd, size, ACCESS_RW | IBV_ACCESS_REMOTE_ATOMIC | crowd.access);
}

static void gather(int count, int messages, size_t bytes)
{
	struct qp_options options = dc_defaults();

	crowd.count = count;
	crowd.bytes = bytes;
	crowd.source = crowd_buffer(local, messages * bytes);
	crowd.read = crowd_buffer(local, messages * bytes);
	crowd.tickets = crowd_buffer(local, messages * sizeof(__u64));
	crowd.inbox = crowd_buffer(peer, messages * bytes);
	crowd.written = crowd_buffer(peer, messages * bytes);
	crowd.word = crowd_buffer(peer, sizeof(__u64));
	*(__u64 *)crowd.word->data = 0;
	for (int n = 0; n < messages; n++)
		pattern_fill(crowd.source->data + n * bytes, bytes, n, 0);

	options.mtu = smaller(options.mtu, bytes < 64 * KIB ? IBV_MTU_1024 : IBV_MTU_4096);
	options.srq = srq_new(peer, messages, 1);
	options.send_cq = cq_new(peer, messages);
	crowd.dct = dct_new(peer, &options);
	options.srq = NULL;
	options.cap.max_send_wr = ROUNDS * COUNT_OF(chain);
	options.send_cq = cq_new(local, messages * COUNT_OF(chain));
	for (int i = 0; i < count; i++)
		crowd.dcis[i] = dci_new(local, &options, crowd.dct);
}

static void post_receives(int messages)
{
	for (int n = 0; n < messages; n++)
		POST_RECV(crowd.dct, n, buffer_sge(crowd.inbox, n * crowd.bytes, crowd.bytes));
}

/* It sends, takes a ticket, writes, and reads back what it wrote. */
static void post_chain(int n)
{
	size_t at = n * crowd.bytes;
	struct ibv_sge source = buffer_sge(crowd.source, at, crowd.bytes);
	struct ibv_send_wr *wrs[] = {
		wr_new(chain[0], n, source),
		wr_atomic(chain[1], n, buffer_sge(crowd.tickets, n * 8, 8), crowd.word, 0),
		wr_rdma(chain[2], n, source, crowd.written, at),
		wr_rdma(chain[3], n, buffer_sge(crowd.read, at, crowd.bytes), crowd.written, at),
	};

	wrs[1]->wr.atomic.compare_add = 1;
	for (size_t i = 1; i < COUNT_OF(wrs); i++)
		wrs[i - 1]->next = wrs[i];
	POST_SEND(crowd.dcis[n % crowd.count], wrs[0]);
}

static void expect_sent(int messages)
{
	int done[MAX_DCIS] = {};

	for (size_t left = messages * COUNT_OF(chain); left; left--) {
		struct ibv_wc wc;
		int i;

		step("%zu requests left", left);
		wc = NEXT_WC(crowd.dcis[0]->send_cq);
		i = wc.wr_id % crowd.count;
		CHECK_EQ(wc.status, IBV_WC_SUCCESS);
		CHECK_EQ(wc.qp_num, crowd.dcis[i]->qp->qp_num);
		CHECK_EQ(wc.wr_id, i + done[i]++ / COUNT_OF(chain) * crowd.count);
	}
}

static void expect_effects(int messages)
{
	bool taken[MAX_MESSAGES] = {};
	int received[MAX_DCIS] = {};

	for (int n = 0; n < messages; n++) {
		struct ibv_wc wc = NEXT_WC(crowd.dct->recv_cq);
		__u32 sent = be32toh(wc.imm_data) - immediate_of(0), i = sent % crowd.count;
		__u64 ticket = ((__u64 *)crowd.tickets->data)[n];

		step("message %d", n);
		CHECK_EQ(wc.status, IBV_WC_SUCCESS);
		CHECK_EQ(wc.byte_len, crowd.bytes);
		CHECK_EQ(wc.src_qp, crowd.dcis[i]->qp->qp_num);
		CHECK_EQ(sent, i + received[i]++ * crowd.count);
		CHECK_PATTERN(crowd.inbox->data + wc.wr_id * crowd.bytes, crowd.bytes, sent, 0);
		CHECK_PATTERN(crowd.written->data + n * crowd.bytes, crowd.bytes, n, 0);
		CHECK_PATTERN(crowd.read->data + n * crowd.bytes, crowd.bytes, n, 0);
		CHECK(ticket < messages && !taken[ticket]);
		taken[ticket] = true;
	}
	CHECK_EQ(*(__u64 *)crowd.word->data, messages);
	EXPECT_EMPTY(crowd.dct->recv_cq);
}

static void all_at_once(int count, int rounds, size_t bytes)
{
	int messages = count * rounds;

	gather(count, messages, bytes);
	post_receives(messages);
	for (int n = 0; n < messages; n++)
		post_chain(n);
	expect_sent(messages);
	expect_effects(messages);
}

TEST(mlx5dc, many_dcis_to_one_dct, F_DC)
{
	all_at_once(MAX_DCIS, ROUNDS, 5000);
}

/* Each is more than one copy of the direct path, and so needs a connection there too. */
TEST(mlx5dc, many_dcis_with_long_messages, F_DC | SLOW)
{
	all_at_once(CONNECTIONS + 8, 1, 260 * KIB);
}

/* A new region has no pages, so connections are recalled while their requests wait for some. */
TEST(mlx5dc, on_demand_with_many_dcis, F_DC | F_ODP)
{
	crowd.access = IBV_ACCESS_ON_DEMAND;
	all_at_once(2 * CONNECTIONS, 1, 20000);
}

/* Each DCI must learn that its page is missing, though the others keep asking for theirs. */
TEST(mlx5dc, on_demand_without_pages, F_DC | F_ODP)
{
	int count = 8;

	crowd.access = IBV_ACCESS_ON_DEMAND;
	gather(count, count, 8 * KIB);
	MUST(mprotect(crowd.written->mapping, crowd.written->mapped, PROT_NONE));
	for (int n = 0; n < count; n++)
		POST_SEND(crowd.dcis[n], wr_rdma(IBV_WR_RDMA_WRITE, n, buffer_sge(crowd.source, 0, 1),
						 crowd.written, n * crowd.bytes));
	for (int n = 0; n < count; n++)
		CHECK_EQ(NEXT_WC(crowd.dcis[0]->send_cq).status, IBV_WC_REM_ACCESS_ERR);
}

TEST(mlx5dc, dcis_that_await_receives_leave_room, F_DC)
{
	int count = CONNECTIONS + 8;
	struct qp_options options;

	gather(count, count, 3000);
	for (int n = 0; n < count; n++)
		post_chain(n);
	settle();
	options = crowd.dcis[0]->options;
	options.send_cq = NULL;
	transfer(dci_new(local, &options, crowd.dct), crowd.dct, IBV_WR_RDMA_WRITE, 300 * KIB);
	post_receives(count);
	expect_sent(count);
	expect_effects(count);
}
