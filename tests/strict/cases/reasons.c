// SPDX-License-Identifier: GPL-2.0
/* With no set-up, the log says why a request or a verb failed, and gives the values. */
#include "strict.h"

#define SHORT_TIMEOUT 10

static struct buffer *near, *far;

static struct qp_options impatient(void)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);

	log_forget();
	near = buffer_filled(local, 4096, 1);
	far = buffer_new(peer, 4096);
	options.timeout = SHORT_TIMEOUT;
	options.retries = 1;
	return options;
}

static struct pair altered(alter_t *alter_a, alter_t *alter_b)
{
	struct qp_options options = impatient();

	return pair_altered(&options, alter_a, alter_b);
}

static struct pair plain(enum ibv_qp_type type)
{
	impatient();
	return pair_new(type);
}

static struct ibv_send_wr *request(enum ibv_wr_opcode opcode, size_t length)
{
	return wr_rdma(opcode, 1, buffer_sge(near, 0, length), far, 0);
}

static void fails(struct pair pair, struct ibv_send_wr *wr, enum ibv_wc_status status)
{
	POST_SEND(pair.a, wr);
	if (status == IBV_WC_REM_INV_REQ_ERR)
		EXPECT_REFUSED(pair.a, wr, status);
	else
		EXPECT_WC(pair.a->send_cq, 1, status);
}

static void write_times_out(struct pair pair)
{
	fails(pair, request(IBV_WR_RDMA_WRITE, BYTES), IBV_WC_RETRY_EXC_ERR);
}

#define EXPECT_FAILURE(format, ...) EXPECT_LOG("failure - " format, ##__VA_ARGS__)
#define NO_ANSWER "WRITE #1 failed, RETRY_EXC_ERR: * tries: "

TEST(reason, lkey, 0)
{
	struct pair pair = plain(IBV_QPT_RC);

	fails(pair, wr_new(IBV_WR_SEND, 1, buffer_sge(near, 96, 4096)), IBV_WC_LOC_PROT_ERR);
	EXPECT_FAILURE(
		"SEND #1 failed, LOC_PROT_ERR: %p+4096 ends 96 bytes past the region of lkey %#x*",
		near->data + 96, near->mr->lkey);
	POST_SEND(pair.a, request(IBV_WR_SEND, 1));
	EXPECT_FAILURE("*WR_FLUSH_ERR from now on: it has failed*");
}

TEST(reason, rkey, F_ACKS)
{
	struct pair pair = plain(IBV_QPT_RC);
	struct ibv_send_wr *wr = request(IBV_WR_RDMA_WRITE, BYTES);

	wr->wr.rdma.rkey ^= 1;
	fails(pair, wr, IBV_WC_REM_ACCESS_ERR);
	EXPECT_FAILURE("WRITE #1 failed, REM_ACCESS_ERR: *%p+%d with rkey %#x*", far->data, BYTES,
		       wr->wr.rdma.rkey);
	EXPECT_FAILURE("refused a WRITE from qp %u: *rkey %#x, which is not registered*",
		       pair.a->qp->qp_num, wr->wr.rdma.rkey);
}

TEST(reason, region_access, 0)
{
	struct pair pair = plain(IBV_QPT_RC);

	far = buffer_in(peer->pd, BYTES, IBV_ACCESS_LOCAL_WRITE);
	fails(pair, request(IBV_WR_RDMA_READ, BYTES), IBV_WC_REM_ACCESS_ERR);
	EXPECT_FAILURE("refused a READ*lacks IBV_ACCESS_REMOTE_READ");
}

static void alter_access(struct ibv_qp_attr *attr)
{
	attr->qp_access_flags = 0;
}

TEST(reason, qp_access, F_BY_HAND)
{
	struct pair pair = altered(NULL, alter_access);

	fails(pair, request(IBV_WR_RDMA_WRITE, BYTES), IBV_WC_REM_INV_REQ_ERR);
	EXPECT_FAILURE("refused a WRITE *qp_access_flags * lack IBV_ACCESS_REMOTE_WRITE");
}

TEST(reason, short_receive, 0)
{
	struct pair pair = plain(IBV_QPT_RC);

	POST_RECV(pair.b, 2, buffer_sge(far, 0, 32));
	fails(pair, request(IBV_WR_SEND, 64), IBV_WC_REM_INV_REQ_ERR);
	EXPECT_FAILURE("receive #1 failed, LOC_LEN_ERR: it has room for 32 bytes, * has 64");
}

TEST(reason, path_mtu, F_BY_HAND)
{
	struct pair pair = altered(NULL, alter_mtu);

	fails(pair, request(IBV_WR_RDMA_WRITE, 1024), IBV_WC_REM_INV_REQ_ERR);
	EXPECT_FAILURE("refused a WRITE *a packet has 1024 bytes, and this QP's path_mtu is 512*");
}

static void alter_no_reads(struct ibv_qp_attr *attr)
{
	attr->max_dest_rd_atomic = 0;
}

TEST(reason, no_reads, F_BY_HAND)
{
	struct pair pair = altered(NULL, alter_no_reads);

	fails(pair, request(IBV_WR_RDMA_READ, 64), IBV_WC_REM_INV_REQ_ERR);
	EXPECT_FAILURE("refused a READ *max_dest_rd_atomic*0*");
}

static void alter_no_rnr_retry(struct ibv_qp_attr *attr)
{
	attr->rnr_retry = 0;
}

TEST(reason, no_receive, F_ACKS)
{
	struct pair pair = altered(alter_no_rnr_retry, NULL);

	fails(pair, request(IBV_WR_SEND, 64), IBV_WC_RNR_RETRY_EXC_ERR);
	EXPECT_FAILURE("SEND #1 failed, RNR_RETRY_EXC_ERR: its peer, qp %u, had no receive posted*",
		       pair.b->qp->qp_num);
}

TEST(reason, no_receive_for_ever, F_ACKS)
{
	struct pair pair = plain(IBV_QPT_RC);

	POST_SEND(pair.a, request(IBV_WR_SEND, 64));
	EXPECT_FAILURE("SEND #1 is waiting: its peer, qp %u, has no receive posted*",
		       pair.b->qp->qp_num);
}

TEST(reason, cq_overrun, 0)
{
	struct qp_options options = impatient();
	struct end *b = end_new(peer, &options), *a;

	options.send_cq = cq_new(local, 4);
	options.cap.max_send_wr = options.send_cq->cqe + 20;
	a = pair_join(end_new(local, &options), b).a;
	for (int i = 0; i < options.cap.max_send_wr; i++)
		POST_SEND(a, request(IBV_WR_RDMA_WRITE, 8));
	EXPECT_FAILURE("CQ * has overflowed: it holds %d completions*", options.send_cq->cqe);
}

TEST(reason, wrong_source, F_BY_HAND)
{
	write_times_out(altered(NULL, alter_destination));
	EXPECT_FAILURE(NO_ANSWER "it sends from *, but its peer, qp *, is connected to *");
	EXPECT_FAILURE("dropped a packet: it comes from *, and this QP is connected to *");
}

TEST(reason, wrong_qp, F_BY_HAND)
{
	struct pair pair = altered(alter_qpn, NULL);

	write_times_out(pair);
	EXPECT_FAILURE(NO_ANSWER "its dest_qp_num is %u, but * is %u", pair.b->qp->qp_num + 100,
		       pair.b->qp->qp_num);
}

TEST(reason, peer_gone, F_BY_HAND)
{
	struct pair pair = altered(NULL, NULL);
	__u32 qpn = pair.b->qp->qp_num;

	release(pair.b->qp);
	write_times_out(pair);
	EXPECT_FAILURE(NO_ANSWER "%s has no qp %u*", peer->name, qpn);
}

static void alter_no_timeout(struct ibv_qp_attr *attr)
{
	attr->timeout = 0;
}

TEST(reason, peer_not_ready_for_ever, F_BY_HAND)
{
	struct pair pair = altered(alter_no_timeout, NULL);

	MUST(end_set_state(pair.b, IBV_QPS_RESET));
	POST_SEND(pair.a, request(IBV_WR_RDMA_WRITE, BYTES));
	EXPECT_FAILURE("WRITE #1 has no answer, and timeout 0 waits for ever: *not yet in RTR");
}

TEST(reason, psn_high, F_BY_HAND)
{
	struct pair pair = altered(alter_psn_high, NULL);

	write_times_out(pair);
	EXPECT_FAILURE(NO_ANSWER "it sends PSN %u, but its peer, qp *, expects %u*",
		       (pair.a->options.psn + 5000) & 0xffffff, pair.a->options.psn);
}

TEST(reason, psn_low, F_BY_HAND)
{
	struct pair pair = altered(alter_psn_low, NULL);

	POST_SEND(pair.a, request(IBV_WR_RDMA_WRITE, BYTES));
	EXPECT_FAILURE(
		"dropped a packet: its PSN is %u and rq_psn is %u, so it passes for a duplicate*",
		(pair.a->options.psn - 5000) & 0xffffff, pair.a->options.psn);
}

/* The test script drops the packets between the two devices. */
TEST(firewall, is_named, ON_REQUEST)
{
	write_times_out(altered(NULL, NULL));
	EXPECT_FAILURE(NO_ANSWER "both QPs agree, but the packets to %s *firewall*", peer->name);
}

TEST(reason, datagrams, F_UD)
{
	struct pair pair = plain(IBV_QPT_UD);
	struct ibv_send_wr *wr = request(IBV_WR_SEND, 64);

	fails(pair, wr, IBV_WC_SUCCESS);
	EXPECT_FAILURE("dropped a message from qp %u: the receive queue is empty",
		       pair.a->qp->qp_num);
	wr->wr.ud.remote_qkey = 0x77;
	fails(pair, wr, IBV_WC_SUCCESS);
	EXPECT_FAILURE("dropped a packet: it has Q_Key 0x77, *this QP has %#x", QKEY);
}

/* Return: the errno of a move to RTR with @alter, and with @flipped changed in the mask. */
static int move_to_rtr(alter_t *alter, int flipped)
{
	struct qp_options options = impatient();
	struct end *end = end_new(local, &options);
	struct ibv_qp_attr attr;
	int mask;

	end_advance(end, end, IBV_QPS_INIT);
	mask = end_transition(end, end, IBV_QPS_RTR, &attr);
	if (alter)
		alter(&attr);
	return ibv_modify_qp(end->qp, &attr, mask ^ flipped);
}

static void alter_many_reads(struct ibv_qp_attr *attr)
{
	attr->max_dest_rd_atomic = 255;
}

static void alter_to_rts(struct ibv_qp_attr *attr)
{
	attr->qp_state = IBV_QPS_RTS;
}

TEST(reason, modify_qp, F_BY_HAND)
{
	CHECK(move_to_rtr(alter_many_reads, 0));
	EXPECT_FAILURE("modify_qp refused, EINVAL: max_dest_rd_atomic is 255, *takes 0 to %d",
		       local->attr.max_qp_rd_atom);
	CHECK(move_to_rtr(NULL, IBV_QP_RQ_PSN | IBV_QP_SQ_PSN));
	EXPECT_FAILURE(
		"*from INIT to RTR, attr_mask lacks IBV_QP_RQ_PSN, and has IBV_QP_SQ_PSN too many");
	CHECK(move_to_rtr(alter_to_rts, 0));
	EXPECT_FAILURE("*no QP goes from INIT to RTS");
}

TEST(reason, reg_mr, 0)
{
	log_forget();
	CHECK_EQ(REFUSAL(ibv_reg_mr(local->pd, (void *)0x1000, 64, IBV_ACCESS_LOCAL_WRITE)),
		 EFAULT);
	EXPECT_FAILURE("reg_mr refused, EFAULT: 0x1000+64 *not all ordinary writable memory");
}

TEST(reason, modify_srq, F_SRQ)
{
	struct ibv_srq_attr attr = { .srq_limit = 1000 };

	log_forget();
	CHECK(ibv_modify_srq(srq_new(local, 8, 1), &attr, IBV_SRQ_LIMIT));
	EXPECT_FAILURE(
		"modify_srq refused, EINVAL: srq_limit is 1000, and this adapter takes 0 to *");
}

static void alter_gid_link_local(struct ibv_qp_attr *attr)
{
	attr->ah_attr.grh.sgid_index = 0;
}

static void alter_gid_empty(struct ibv_qp_attr *attr)
{
	attr->ah_attr.grh.sgid_index = 9;
}

static void alter_gid_unreachable(struct ibv_qp_attr *attr)
{
	attr->ah_attr.grh.dgid.raw[12] = 192;
	attr->ah_attr.grh.dgid.raw[13] = 0;
	attr->ah_attr.grh.dgid.raw[14] = 2;
}

/* The RDMA core refuses these, which only a kernel with probes can tell the log. */
TEST(address, gid_index, F_BY_HAND)
{
	CHECK(move_to_rtr(alter_gid_link_local, 0));
	EXPECT_FAILURE(
		"modify_qp refused, *of sgid_index 0 and dgid *, only one is IPv4*%d is ::ffff:*",
		local->gid_index);
	CHECK(move_to_rtr(alter_gid_empty, 0));
	EXPECT_FAILURE("modify_qp refused, *sgid_index 9 is empty*%d is ::ffff:*",
		       local->gid_index);
}

TEST(address, no_route, F_BY_HAND | SLOW)
{
	CHECK(move_to_rtr(alter_gid_unreachable, 0));
	EXPECT_FAILURE("modify_qp refused, *no route or neighbour leads * ::ffff:192.0.2.*");
}

TEST(reason, missing_page, F_ODP)
{
	struct pair pair = plain(IBV_QPT_RC);
	struct ibv_mr *all = OWN(MR, ibv_reg_mr(local->pd, NULL, SIZE_MAX, IBV_ACCESS_ON_DEMAND));

	fails(pair, wr_rdma(IBV_WR_RDMA_WRITE, 1, (struct ibv_sge){ 0x1008, 8, all->lkey }, far, 0),
	      IBV_WC_LOC_PROT_ERR);
	EXPECT_FAILURE("WRITE #1 failed, LOC_PROT_ERR: 0x1008 is in the on-demand region of key %#x, %s",
		       all->lkey, "and its process has no memory there");
}
