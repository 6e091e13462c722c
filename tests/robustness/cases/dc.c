// SPDX-License-Identifier: GPL-2.0
/* DC when an end falls silent, or leaves in the middle of something. */
#include "robustness.h"

#define ALL 1000000
#define CONNECTIONS 64
/* Even the direct path needs a connection for so long a message. */
#define LONG (257 * KIB)
#define TIMEOUT_2_S 19
#define TIMEOUT_34_S 23
#define DELAY_US 50000
/* A DCT waits about a second for a DCI that it has recalled. */
#define PAST_PATIENCE_US 2500000

static struct end *dct;
static struct buffer *word, *result;

static bool two_devices(void)
{
	return !one_device();
}

/* A subnet manager would take its time to bring a port back. */
static bool two_ethernet_devices(void)
{
	return two_devices() && side_is_ethernet(local);
}

static struct end *connected_dci(struct side *side, int timeout)
{
	struct qp_options options = dc_defaults();
	struct end *dci;

	options.timeout = timeout ?: options.timeout;
	dct = dct ?: dct_new(peer, &options);
	dci = dci_new(side, &options, dct);
	transfer(dci, dct, IBV_WR_RDMA_WRITE, LONG);
	return dci;
}

/* A DCI that has its connection back does not ask for another. */
TEST(dc, pool_holds_64, F_DC)
{
	struct watch connects = watch(peer, "rx_dct_connect");
	struct end *first = connected_dci(local, 0);
	struct watch strays;

	/* Each of these takes a CONNECT and a DISCONNECT, or the pool would fill up. */
	for (int i = 0; i < 2 * CONNECTIONS; i++)
		release(connected_dci(local, 0)->qp);
	CHECK_EQ(moved(connects), 2 * CONNECTIONS + 1);
	for (int i = 1; i < CONNECTIONS; i++)
		connected_dci(local, 0);
	settle();

	step("one DCI too many");
	strays = watch(local, "dropped_no_qp");
	connected_dci(local, 0);
	transfer(first, dct, IBV_WR_SEND, LONG);
	CHECK_EQ(moved(connects), 3 * CONNECTIONS + 2);
	/* No recall has gone to a DCI that was destroyed. */
	CHECK_EQ(moved(strays), 0);
}

TEST(dc, dead_dcis_lose_their_connections, F_DC)
{
	struct end *dcis[CONNECTIONS];
	struct watch lost = watch(local, "injected_drops");
	__u64 start;

	for (int i = 0; i < CONNECTIONS; i++)
		dcis[i] = connected_dci(local, 0);
	fault_set(local, "drop_ppm", "%d", ALL);
	for (int i = 0; i < CONNECTIONS; i++)
		release(dcis[i]->qp);
	fault_set(local, "drop_ppm", "0");
	CHECK_EQ(moved(lost), CONNECTIONS);

	start = now_us();
	connected_dci(local, 0);
	/* They might have been alive, so the newcomer has had to wait. */
	CHECK(now_us() - start > 1000000);
}

enum departure { TO_ERR, TO_RESET, DESTROYED };

static void message_is_cut_short(long how)
{
	struct buffer *source = buffer_filled(local, 4 * MIB, 1), *target = buffer_new(peer, 4 * MIB);
	struct qp_options options = dc_defaults();
	struct pair pair;

	options.mtu = IBV_MTU_256;
	pair = dc_pair_with(&options);
	POST_RECV(pair.b, 7, buffer_sge(target, 0, 4 * MIB));
	fault_set(peer, "delay_us", "%d", DELAY_US);
	POST_SEND(pair.a, wr_new(IBV_WR_SEND, 1, buffer_sge(source, 0, 4 * MIB)));
	AWAIT(*(volatile __u8 *)target->data != BLANK);
	if (how == DESTROYED)
		release(pair.a->qp);
	else
		MUST(end_set_state(pair.a, how == TO_ERR ? IBV_QPS_ERR : IBV_QPS_RESET));
	EXPECT_WC(pair.b->recv_cq, 7, IBV_WC_REM_ABORT_ERR);
	fault_set(peer, "delay_us", "0");
	transfer(dci_new(local, &options, pair.b), pair.b, IBV_WR_SEND, 5000);
}

TEST_WITH(dc, sender_fails_in_a_message, F_DC, message_is_cut_short, TO_ERR)
TEST_WITH(dc, sender_is_reset_in_a_message, F_DC, message_is_cut_short, TO_RESET)
TEST_WITH(dc, sender_is_destroyed_in_a_message, F_DC, message_is_cut_short, DESTROYED)

static __u64 word_value(void)
{
	return *(volatile __u64 *)word->data;
}

/* It takes a new word from 100 to 101. */
static struct ibv_send_wr *increment(void)
{
	struct ibv_send_wr *add;

	word = buffer_in(peer->pd, 8, ACCESS_RW | IBV_ACCESS_REMOTE_ATOMIC);
	result = buffer_new(local, 8);
	*(__u64 *)word->data = 100;
	add = wr_atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, 1, buffer_sge(result, 0, 8), word, 0);
	add->wr.atomic.compare_add = 1;
	return add;
}

/* The atomic reaches the DCT after the recall has left it, and so belongs to the next connection. */
TEST(dc, request_crosses_a_recall, F_DC, .applies = two_devices)
{
	struct qp_options options = dc_defaults();
	struct end *dcis[CONNECTIONS + 1];
	struct ibv_send_wr *add = increment();
	struct watch recalled = watch(peer, "injected_delays");
	struct buffer *byte = buffer_new(local, 1);

	dct = dct_new(peer, &options);
	for (int i = 0; i < COUNT_OF(dcis); i++)
		dcis[i] = dci_new(local, &options, dct);
	/* With a fault set, even these go as packets. */
	fault_set(local, "delay_us", "1");
	for (int i = 0; i < CONNECTIONS; i++) {
		POST_SEND(dcis[i], wr_rdma(IBV_WR_RDMA_READ, 2, buffer_sge(byte, 0, 1), word, 0));
		EXPECT_SENT(dcis[i], 2, IBV_WR_RDMA_READ);
	}
	fault_set(peer, "delay_us", "%d", DELAY_US);
	POST_SEND(dcis[CONNECTIONS], wr_rdma(IBV_WR_RDMA_READ, 2, buffer_sge(byte, 0, 1), word, 0));
	AWAIT(moved(recalled));
	POST_SEND(dcis[0], add);
	EXPECT_SENT(dcis[0], 1, IBV_WR_ATOMIC_FETCH_AND_ADD);
	EXPECT_SENT(dcis[CONNECTIONS], 2, IBV_WR_RDMA_READ);
	fault_set(peer, "delay_us", "0");
	fault_set(local, "delay_us", "0");
	CHECK_EQ(*(__u64 *)result->data, 100);
	CHECK_EQ(word_value(), 101);
}

/* Return: a DCI whose atomic has been carried out, and that does not know it. */
static struct end *dci_in_doubt(int timeout)
{
	struct watch lost = watch(peer, "injected_drops");
	struct end *dci = connected_dci(local, timeout);
	struct ibv_send_wr *add = increment();

	/* The atomic follows a request, so that the DCI does not replace an idle connection. */
	fault_set(local, "delay_us", "1");
	transfer(dci, dct, IBV_WR_RDMA_WRITE, 1);
	fault_set(peer, "drop_ppm", "%d", ALL);
	POST_SEND(dci, add);
	AWAIT(moved(lost));
	fault_set(peer, "drop_ppm", "0");
	fault_set(local, "delay_us", "0");
	CHECK_EQ(word_value(), 101);
	return dci;
}

/* The DCI's own timer is too slow for this case, so it is the recall that makes it ask again. */
TEST(dc, recall_settles_a_lost_answer, F_DC, .applies = two_devices)
{
	struct end *dci = dci_in_doubt(TIMEOUT_34_S);

	for (int i = 1; i < CONNECTIONS; i++)
		connected_dci(local, 0);
	EXPECT_EMPTY(dci->send_cq);
	connected_dci(local, 0);
	EXPECT_SENT(dci, 1, IBV_WR_ATOMIC_FETCH_AND_ADD);
	CHECK_EQ(*(__u64 *)result->data, 100);
	CHECK_EQ(word_value(), 101);
	transfer(dci, dct, IBV_WR_SEND, 5000);
}

/* Two DCIs are cut off until both have lost their connections. Only the one in doubt fails. */
TEST(dc, nothing_is_carried_out_twice, F_DC, .applies = two_ethernet_devices)
{
	struct end *idle = connected_dci(local, 0), *dci = dci_in_doubt(TIMEOUT_2_S);
	struct end *rivals[CONNECTIONS + 1];

	fault_set(local, "port_down", "1");
	for (int i = 0; i < COUNT_OF(rivals); i++)
		rivals[i] = connected_dci(peer, 0);
	for (__u64 end = now_us() + PAST_PATIENCE_US, i = 0; now_us() < end; i++)
		transfer(rivals[i % COUNT_OF(rivals)], dct, IBV_WR_RDMA_WRITE, LONG);
	fault_set(local, "port_down", "0");

	EXPECT_WC(dci->send_cq, 1, IBV_WC_RETRY_EXC_ERR);
	CHECK_EQ(word_value(), 101);
	transfer(idle, dct, IBV_WR_SEND, LONG);
}

TEST(dc, injected_failures_spare_the_dct, F_DC)
{
	struct buffer *source = buffer_filled(local, 100, 1), *target = buffer_new(peer, 100);
	struct ibv_send_wr *wr = wr_new(IBV_WR_SEND, 1, buffer_sge(source, 0, 100));
	struct end *first = connected_dci(local, 0), *second = connected_dci(local, 0);

	fault_set(local, "fail_qp", "%u RETRY_EXC_ERR", first->qp->qp_num);
	POST_SEND(first, wr);
	EXPECT_WC(first->send_cq, 1, IBV_WC_RETRY_EXC_ERR);

	fault_set(peer, "fail_qp", "%u LOC_PROT_ERR", dct->qp->qp_num);
	POST_RECV(dct, 2, buffer_sge(target, 0, 100));
	POST_SEND(second, wr);
	EXPECT_WC(dct->recv_cq, 2, IBV_WC_LOC_PROT_ERR);
	EXPECT_WC(second->send_cq, 1, IBV_WC_REM_OP_ERR);
	CHECK_UNTOUCHED(target);
	transfer(connected_dci(local, 0), dct, IBV_WR_SEND, 5000);
}
