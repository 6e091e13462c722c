// SPDX-License-Identifier: GPL-2.0
/* What the log says about DC, and that strict=on finds nothing in its lawful use. */
#include "strict.h"

#define SHORT_TIMEOUT 10

static struct buffer *near, *far;

static struct pair impatient_pair(void)
{
	struct qp_options options = dc_defaults();

	near = buffer_filled(local, 4096, 1);
	far = buffer_new(peer, 4096);
	options.timeout = SHORT_TIMEOUT;
	options.retries = 1;
	log_forget();
	return dc_pair_with(&options);
}

static struct ibv_send_wr *request(enum ibv_wr_opcode opcode, __u64 id, size_t offset)
{
	return wr_rdma(opcode, id, buffer_sge(near, offset, BYTES), far, 0);
}

static void write_fails(struct end *dci, enum ibv_wc_status status)
{
	POST_SEND(dci, request(IBV_WR_RDMA_WRITE, 1, 0));
	EXPECT_WC(dci->send_cq, 1, status);
}

TEST(reason, dc_key, F_DC)
{
	struct pair pair = impatient_pair();

	pair.a->dc_key = 0xbad0000000000bad;
	write_fails(pair.a, IBV_WC_REM_ACCESS_ERR);
	EXPECT_LOG("failure - WRITE #1 failed, REM_ACCESS_ERR: its DC key %#llx is not * of DCT %u",
		   pair.a->dc_key, pair.b->qp->qp_num);
	EXPECT_LOG("failure - refused DCI %u at *: its DC key is %#llx, and * is %#llx",
		   pair.a->qp->qp_num, pair.a->dc_key, pair.b->dc_key);
}

/* No request fails a DCT, so a peer could go on for ever. */
TEST(reason, dc_refusals_do_not_flood, F_DC)
{
	struct pair pair = impatient_pair();
	__u64 start = now_us();

	pair.a->dc_key++;
	for (int i = 0; i < 30; i++) {
		log_forget();
		write_fails(pair.a, IBV_WC_REM_ACCESS_ERR);
		if (!log_has("failure - refused DCI *"))
			return;
		MUST(end_set_state(pair.a, IBV_QPS_RESET));
		dc_start(pair.a);
	}
	FAIL("the DCT has logged 30 refusals in %llu ms", (now_us() - start) / 1000);
}

TEST(reason, dct_number, F_DC)
{
	struct pair pair = impatient_pair();

	pair.a->remote_qpn += 100;
	write_fails(pair.a, IBV_WC_RETRY_EXC_ERR);
	EXPECT_LOG("failure - WRITE #1 failed, RETRY_EXC_ERR: * 2 tries: %s has no DCT %u: *",
		   peer->name, pair.a->remote_qpn);
}

TEST(reason, dct_is_another_qp, F_DC)
{
	struct pair pair = impatient_pair();

	pair.a->remote_qpn = dci_new(peer, &pair.a->options, pair.b)->qp->qp_num;
	write_fails(pair.a, IBV_WC_RETRY_EXC_ERR);
	EXPECT_LOG("failure - WRITE #1 failed, *: its peer, qp %u of %s, is another type of QP",
		   pair.a->remote_qpn, peer->name);
}

TEST(reason, dc_transition, F_DC)
{
	struct pair pair = impatient_pair();

	CHECK_EQ(end_set_state(pair.b, IBV_QPS_ERR), EINVAL);
	EXPECT_LOG("failure - modify_qp refused, EINVAL: no DCT goes from RTR to ERR");
}

/* Two DCTs of one PD have the same keys, but a DCI finishes with one before the other. */
TEST(rule, dc_write_behind_read, F_DC)
{
	struct qp_options options = dc_defaults();
	struct end *other = dct_new(peer, &options);
	struct pair pair = dc_pair_with(&options);

	near = buffer_filled(local, 4096, 1);
	far = buffer_filled(peer, 4096, 2);
	log_forget();
	for (int same = 0; same < 2; same++) {
		struct end elsewhere = *pair.a;
		struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(pair.a->qp);

		dci_aim(&elsewhere, same ? pair.b : other);
		ibv_wr_start(qp);
		wr_api_add(pair.a, request(IBV_WR_RDMA_READ, 1, 1000));
		wr_api_add(&elsewhere, request(IBV_WR_RDMA_WRITE, 2, 0));
		MUST(ibv_wr_complete(qp));
		EXPECT_SENT(pair.a, 1, IBV_WR_RDMA_READ);
		EXPECT_SENT(pair.a, 2, IBV_WR_RDMA_WRITE);
		if (same)
			break;
		CHECK_PATTERN(near->data + 1000, BYTES, 2, 0);
		EXPECT_NO_LOG();
	}
	EXPECT_LOG("warning write-behind-read WRITE #4*");
}
