// SPDX-License-Identifier: GPL-2.0
/* Datagrams. */
#include <netinet/in.h>
#include <netinet/ip.h>

#include "harness.h"

#define PAYLOAD 100
#define ROOM (GRH_BYTES + PAYLOAD)
#define OWN_QKEY 0x80000000
#define NEXT_HEADER_IB 0x1b

struct exchange {
	struct pair pair;
	struct buffer *source, *target;
};

static struct exchange exchange_new(void)
{
	struct exchange x = { .pair = pair_new(IBV_QPT_UD) };

	x.source = buffer_filled(local, PAYLOAD, 1);
	x.target = buffer_new(peer, ROOM);
	return x;
}

static void send_with_qkey(const struct exchange *x, size_t length, __u32 qkey)
{
	struct ibv_send_wr *wr = wr_new(IBV_WR_SEND, 1, buffer_sge(x->source, 0, length));

	wr->wr.ud.ah = x->pair.a->ah;
	wr->wr.ud.remote_qpn = x->pair.b->qp->qp_num;
	wr->wr.ud.remote_qkey = qkey;
	POST_SEND(x->pair.a, wr);
	EXPECT_SENT(x->pair.a, 1, IBV_WR_SEND);
}

static bool is_ipv4(const union ibv_gid *gid)
{
	struct in6_addr address;

	memcpy(&address, gid, sizeof(address));
	return IN6_IS_ADDR_V4MAPPED(&address);
}

static struct ibv_wc deliver(const struct exchange *x, __u32 qkey)
{
	struct ibv_wc wc;

	buffer_blank(x->target);
	POST_RECV(x->pair.b, 1, buffer_sge(x->target, 0, ROOM));
	send_with_qkey(x, PAYLOAD, qkey);
	wc = EXPECT_RECEIVED(x->pair.b, 1, IBV_WR_SEND, ROOM);
	CHECK_PATTERN(x->target->data + GRH_BYTES, PAYLOAD, 1, 0);
	CHECK_EQ(wc.src_qp, x->pair.a->qp->qp_num);
	CHECK_EQ(!!(wc.wc_flags & IBV_WC_GRH), local->gid_index >= 0);
	if (!side_is_ethernet(peer))
		CHECK_EQ(wc.slid, local->port.lid);
	else if (has_quirk(peer, Q_SL_IS_IP_VERSION))
		CHECK_EQ(wc.sl, is_ipv4(&local->gid) ? 2 : 1);
	else
		CHECK_EQ(wc.sl, 0);
	return wc;
}

TEST(ud, messages, F_UD)
{
	size_t mtu = mtu_bytes(common_mtu());
	const size_t lengths[] = { 0, 1, 2, 3, 255, mtu - 1, mtu };
	struct pair pair = pair_new(IBV_QPT_UD);

	for (size_t i = 0; i < COUNT_OF(lengths); i++) {
		transfer(pair.a, pair.b, IBV_WR_SEND, lengths[i]);
		transfer(pair.b, pair.a, IBV_WR_SEND_WITH_IMM, lengths[i]);
	}
}

TEST(ud, inline_data, F_UD)
{
	struct qp_options options = qp_defaults(IBV_QPT_UD);
	struct buffer *target = buffer_new(peer, ROOM);
	__u8 bytes[60];
	struct ibv_send_wr *wr = wr_new(IBV_WR_SEND, 1,
					(struct ibv_sge){ (uintptr_t)bytes, sizeof(bytes), 0 });
	struct pair pair;

	if (has_bug(local, BUG_NO_UD_INLINE) || has_bug(peer, BUG_NO_UD_INLINE))
		skip("the provider ignores IBV_SEND_INLINE on UD");
	options.cap.max_inline_data = sizeof(bytes);
	pair = pair_with(&options);
	pattern_fill(bytes, sizeof(bytes), 1, 0);
	wr->send_flags |= IBV_SEND_INLINE;
	POST_RECV(pair.b, 1, buffer_sge(target, 0, ROOM));
	POST_SEND(pair.a, wr);
	memset(bytes, 0, sizeof(bytes));
	EXPECT_RECEIVED(pair.b, 1, IBV_WR_SEND, GRH_BYTES + sizeof(bytes));
	CHECK_PATTERN(target->data + GRH_BYTES, sizeof(bytes), 1, 0);
}

TEST(ud, header_in_an_sge_of_its_own, F_UD)
{
	struct qp_options options = qp_defaults(IBV_QPT_UD);
	struct buffer *header = buffer_new(peer, GRH_BYTES), *body = buffer_new(peer, PAYLOAD);
	struct buffer *source = buffer_filled(local, PAYLOAD, 1);
	struct ibv_sge sges[] = { buffer_sge(header, 0, GRH_BYTES), buffer_sge(body, 0, PAYLOAD) };
	struct pair pair;

	options.cap.max_recv_sge = COUNT_OF(sges);
	pair = pair_with(&options);
	MUST(try_recv_list(pair.b, 1, sges, COUNT_OF(sges)));
	POST_SEND(pair.a, wr_new(IBV_WR_SEND, 1, buffer_sge(source, 0, PAYLOAD)));
	EXPECT_RECEIVED(pair.b, 1, IBV_WR_SEND, ROOM);
	CHECK_ONLY(body, 0, PAYLOAD, 1);
	memset(header->data, BLANK, GRH_BYTES);
	CHECK_UNTOUCHED(header);
}

static void check_header(const __u8 *header)
{
	const struct ibv_grh *grh = (const void *)header;
	const struct iphdr *ip = (const void *)(header + GRH_BYTES - sizeof(*ip));

	if (is_ipv4(&local->gid)) {
		CHECK(ip->version == 4 && ip->ihl == 5 && ip->protocol == IPPROTO_UDP);
		CHECK(!memcmp(&ip->saddr, local->gid.raw + 12, sizeof(ip->saddr)));
		CHECK(!memcmp(&ip->daddr, peer->gid.raw + 12, sizeof(ip->daddr)));
	} else {
		CHECK_EQ(be32toh(grh->version_tclass_flow) >> 28, 6);
		CHECK_EQ(grh->next_hdr, side_is_ethernet(peer) ? IPPROTO_UDP : NEXT_HEADER_IB);
		CHECK(!memcmp(&grh->sgid, &local->gid, sizeof(grh->sgid)));
		CHECK(!memcmp(&grh->dgid, &peer->gid, sizeof(grh->dgid)));
	}
}

/* The answer finds its way by nothing but the completion and the header. */
static void reply(long on_gid_0)
{
	struct exchange x;
	struct ibv_wc wc;

	if (on_gid_0)
		sides_use_gid(0);
	x = exchange_new();
	wc = deliver(&x, QKEY);
	if (wc.wc_flags & IBV_WC_GRH)
		check_header(x.target->data);
	side_enter(peer);
	x.pair.b->ah = OWN(AH, ibv_create_ah_from_wc(peer->pd, &wc, (void *)x.target->data, PORT));
	x.pair.b->remote_qpn = wc.src_qp;
	transfer(x.pair.b, x.pair.a, IBV_WR_SEND, PAYLOAD);
}

TEST_WITH(ud, reply_from_completion, F_UD, reply, false)
TEST_WITH(ud, reply_on_gid_0, F_UD, reply, true)

TEST(ud, qkey, F_UD)
{
	struct exchange x = exchange_new();
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RTS, .qkey = QKEY + 2 };

	step("a wrong Q_Key is dropped");
	POST_RECV(x.pair.b, 1, buffer_sge(x.target, 0, ROOM));
	send_with_qkey(&x, 10, QKEY + 1);
	send_with_qkey(&x, 20, QKEY);
	EXPECT_RECEIVED(x.pair.b, 1, IBV_WR_SEND, GRH_BYTES + 20);

	step("the high bit stands for the sender's own Q_Key");
	deliver(&x, OWN_QKEY);

	step("a new Q_Key applies at once");
	MUST(ibv_modify_qp(x.pair.b->qp, &attr, IBV_QP_STATE | IBV_QP_QKEY));
	deliver(&x, QKEY + 2);
}

TEST(ud, undeliverable_datagrams_vanish, F_UD)
{
	struct exchange x = exchange_new();

	send_with_qkey(&x, 10, QKEY);
	settle();
	EXPECT_EMPTY(x.pair.b->recv_cq);
	EXPECT_STATE(x.pair.b, IBV_QPS_RTS);
	release(x.pair.b->qp);
	POST_SEND(x.pair.a, wr_new(IBV_WR_SEND, 2, buffer_sge(x.source, 0, 10)));
	EXPECT_SENT(x.pair.a, 2, IBV_WR_SEND);
	EXPECT_STATE(x.pair.a, IBV_QPS_RTS);
}

TEST(ud, short_receive, F_UD)
{
	struct exchange x = exchange_new();

	POST_RECV(x.pair.b, 1, buffer_sge(x.target, 0, ROOM - 1));
	send_with_qkey(&x, PAYLOAD, QKEY);
	EXPECT_WC(x.pair.b->recv_cq, 1, IBV_WC_LOC_LEN_ERR);
	memset(x.target->data, BLANK, ROOM - 1);
	CHECK_UNTOUCHED(x.target);
}

TEST(ud, longer_than_the_mtu, F_UD)
{
	size_t length = mtu_bytes(local->port.active_mtu) + 1;
	struct buffer *source = buffer_filled(local, length, 1);
	struct pair pair = pair_new(IBV_QPT_UD);

	if (!try_send(pair.a, wr_new(IBV_WR_SEND, 1, buffer_sge(source, 0, length))))
		EXPECT_WC(pair.a->send_cq, 1, IBV_WC_LOC_LEN_ERR);
}

TEST(ud, bad_local_key, F_UD)
{
	struct exchange x = exchange_new();

	POST_SEND(x.pair.a, wr_new(IBV_WR_SEND, 1, buffer_sge(x.source, 1, PAYLOAD)));
	EXPECT_WC(x.pair.a->send_cq, 1, IBV_WC_LOC_PROT_ERR);
}

TEST(ud, write_is_rejected, F_UD)
{
	struct exchange x = exchange_new();

	expect_rejected(x.pair.a, wr_new(IBV_WR_RDMA_WRITE, 1, buffer_sge(x.source, 0, 8)));
}

TEST(ud, address_of_another_pd, F_UD)
{
	struct exchange x = exchange_new();
	struct ibv_pd *pd = OWN(PD, ibv_alloc_pd(local->context));
	struct ibv_ah_attr path = side_path(local, peer);

	release(x.pair.a->ah);
	side_enter(local);
	x.pair.a->ah = OWN(AH, ibv_create_ah(pd, &path));
	if (has_quirk(local, Q_AH_OF_ANY_PD))
		deliver(&x, QKEY);
	else
		expect_rejected(x.pair.a, wr_new(IBV_WR_SEND, 1, buffer_sge(x.source, 0, 8)));
}

/* Handles to two destinations alternate in the table, and freed places are used again. */
TEST(ud, many_addresses, F_UD)
{
	struct qp_options options = qp_defaults(IBV_QPT_UD);
	struct pair pair = pair_new(IBV_QPT_UD);
	struct end *ends[] = { pair.b, end_new(local, &options) };
	struct ibv_ah *ahs[12] = {};

	if (has_bug(local, BUG_ONE_AH))
		skip("every handle names the first one's destination");
	end_connect(ends[1], pair.a);
	for (int round = 0; round < 2; round++) {
		for (size_t i = 0; i < COUNT_OF(ahs); i += 1 + 2 * round) {
			if (ahs[i])
				release(ahs[i]);
			ahs[i] = ah_new(local, side_path(local, ends[i % 2]->side));
		}
		for (size_t i = 0; i < COUNT_OF(ahs); i++) {
			pair.a->ah = ahs[i];
			pair.a->remote_qpn = ends[i % 2]->qp->qp_num;
			transfer(pair.a, ends[i % 2], IBV_WR_SEND, i);
		}
	}
}
