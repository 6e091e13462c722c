// SPDX-License-Identifier: GPL-2.0
/* Under strict=on, each wrong program gets its finding, and its twin leaves the log empty. */
#include "strict.h"

struct scene {
	struct pair pair;
	struct buffer *near, *far;
};

#define EXPECT_FINDING(wrong, ...) ((wrong) ? EXPECT_LOG(__VA_ARGS__) : (void)0)

static struct scene scene_on(struct pair pair)
{
	return (struct scene){ pair, buffer_filled(local, 4 * BYTES, 1),
			       buffer_new(peer, 4 * BYTES) };
}

static struct ibv_send_wr *request(const struct scene *s, enum ibv_wr_opcode opcode)
{
	return wr_rdma(opcode, 1, buffer_sge(s->near, 0, BYTES), s->far, 0);
}

static void await_send(const struct scene *s)
{
	EXPECT_WC(s->pair.a->send_cq, 1, IBV_WC_SUCCESS);
}

static void send_message(const struct scene *s)
{
	POST_SEND(s->pair.a, request(s, IBV_WR_SEND));
	await_send(s);
	EXPECT_WC(s->pair.b->recv_cq, 2, IBV_WC_SUCCESS);
}

static void post_receive(const struct scene *s, size_t offset)
{
	POST_RECV(s->pair.b, 2, buffer_sge(s->far, offset, GRH_BYTES + BYTES));
}

/* A receive may have no doorbell, but the device sees it when its QP next sends. */
static void show_receives(const struct scene *s)
{
	POST_SEND(s->pair.b, wr_rdma(IBV_WR_RDMA_WRITE, 3, buffer_sge(s->far, 3 * BYTES, 1),
				     s->near, 3 * BYTES));
	EXPECT_WC(s->pair.b->send_cq, 3, IBV_WC_SUCCESS);
}

static void change_send_buffer(enum ibv_qp_type type, bool wrong)
{
	struct scene s = scene_on(pair_new(type));

	post_receive(&s, 0);
	POST_SEND(s.pair.a, request(&s, IBV_WR_SEND));
	if (!wrong)
		await_send(&s);
	s.near->data[BYTES - 1]++;
	EXPECT_FINDING(wrong, "error send-buffer-changed SEND #1, %p+%d: *. A card *",
		       s.near->data, BYTES);
	EXPECT_WC(s.pair.b->recv_cq, 2, IBV_WC_SUCCESS);
}

static void send_buffer_changed_rc(bool wrong)
{
	change_send_buffer(IBV_QPT_RC, wrong);
}

static void send_buffer_changed_ud(bool wrong)
{
	change_send_buffer(IBV_QPT_UD, wrong);
}

static void change_receive_buffer(struct pair pair, bool wrong)
{
	struct scene s = scene_on(pair);

	post_receive(&s, 0);
	show_receives(&s);
	s.far->data[7] += wrong;
	send_message(&s);
	s.far->data[7]++;
	EXPECT_FINDING(wrong, "error receive-buffer-changed receive #1, %p+%d: *", s.far->data,
		       GRH_BYTES + BYTES);
}

static void receive_buffer_changed(bool wrong)
{
	change_receive_buffer(pair_new(IBV_QPT_RC), wrong);
}

static void receive_buffer_changed_srq(bool wrong)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct end *a = end_new(local, &options);

	options.srq = srq_new(peer, 8, 1);
	change_receive_buffer(pair_join(a, end_new(peer, &options)), wrong);
}

static void region_destroyed(bool wrong)
{
	struct scene s = scene_on(pair_new(IBV_QPT_RC));
	struct ibv_send_wr *wr = request(&s, IBV_WR_RDMA_READ);

	POST_SEND(s.pair.a, wr);
	if (!wrong)
		await_send(&s);
	release(s.near->mr);
	EXPECT_FINDING(wrong, "error region-destroyed READ #1, %p+%d: *lkey %#x*", s.near->data,
		       BYTES, wr->sg_list->lkey);
}

static void region_destroyed_receive(bool wrong)
{
	struct scene s = scene_on(pair_new(IBV_QPT_RC));

	post_receive(&s, 0);
	show_receives(&s);
	if (!wrong)
		send_message(&s);
	release(s.far->mr);
	if (wrong)
		POST_SEND(s.pair.a, wr_new(IBV_WR_SEND, 1, buffer_sge(s.near, 0, BYTES)));
	EXPECT_FINDING(wrong, "error region-destroyed receive #1, %p+*", s.far->data);
}

static void window_destroyed(bool wrong)
{
	struct scene s = scene_on(pair_new(IBV_QPT_RC));
	struct buffer *region = buffer_in(local->pd, BYTES, ACCESS_RW | IBV_ACCESS_MW_BIND);
	struct ibv_mw *mw = OWN(MW, ibv_alloc_mw(local->pd, IBV_MW_TYPE_1));
	struct ibv_mw_bind bind = {
		.wr_id = 1,
		.send_flags = IBV_SEND_SIGNALED,
		.bind_info = { region->mr, (uintptr_t)region->data, BYTES, IBV_ACCESS_REMOTE_READ },
	};

	MUST(ibv_bind_mw(s.pair.a->qp, mw, &bind));
	if (!wrong)
		await_send(&s);
	release(mw);
	EXPECT_FINDING(wrong, "error window-destroyed BIND_MW #1*%p+%d*", region->data, BYTES);
}

/* The others' providers copy the address into the request, or keep it in their own memory. */
static bool card_holds_addresses(void)
{
	return is_adapter("irdma") || is_adapter("ocrdma");
}

static void ah_destroyed(bool wrong)
{
	struct scene s = scene_on(pair_new(IBV_QPT_UD));

	post_receive(&s, 0);
	POST_SEND(s.pair.a, request(&s, IBV_WR_SEND));
	if (!wrong)
		await_send(&s);
	release(s.pair.a->ah);
	EXPECT_FINDING(wrong, "error ah-destroyed SEND #1, %p+%d: *", s.near->data, BYTES);
	if (!wrong)
		EXPECT_WC(s.pair.b->recv_cq, 2, IBV_WC_SUCCESS);
}

static void post_behind_read(const struct scene *s, struct ibv_send_wr *wr, bool fenced)
{
	struct ibv_send_wr *read = request(s, IBV_WR_RDMA_READ);

	wr->send_flags |= fenced ? IBV_SEND_FENCE : 0;
	pattern_fill(s->far->data, BYTES, 2, 0);
	POST_SEND(s->pair.a, read);
	POST_SEND(s->pair.a, wr);
	await_send(s);
	await_send(s);
}

static void unfenced_read(bool wrong)
{
	struct scene s = scene_on(pair_new(IBV_QPT_RC));

	post_behind_read(&s,
			 wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(s.near, 0, BYTES), s.far, BYTES),
			 !wrong);
	CHECK_PATTERN(s.far->data + BYTES, BYTES, wrong ? 1 : 2, 0);
	EXPECT_FINDING(wrong, "error unfenced-read WRITE #2, %p+%d: *READ #1*", s.near->data,
		       BYTES);
}

static struct ibv_sge sge_at_iova(void *data, __u64 iova)
{
	struct ibv_mr *mr = OWN(MR, ibv_reg_mr_iova(local->pd, data, BYTES, iova, ACCESS_RW));

	return (struct ibv_sge){ iova, BYTES, mr->lkey };
}

/* What counts is the memory, and not the addresses that two regions give it. */
static void unfenced_read_by_iova(bool wrong)
{
	struct scene s = scene_on(pair_new(IBV_QPT_RC));
	struct buffer *other = wrong ? s.near : buffer_new(local, BYTES);
	__u64 iova = (uintptr_t)s.near->data + (wrong ? 1UL << 32 : 0);

	post_behind_read(&s, wr_rdma(IBV_WR_RDMA_WRITE, 1, sge_at_iova(other->data, iova), s.far,
				     BYTES), false);
	EXPECT_FINDING(wrong, "error unfenced-read WRITE #2, *READ #1*");
}

/* A WRITE with immediate takes a receive, and leaves its buffer to the program. */
static void receive_buffer_unused(bool wrong)
{
	enum ibv_wr_opcode opcode = wrong ? IBV_WR_SEND : IBV_WR_RDMA_WRITE_WITH_IMM;
	struct scene s = scene_on(pair_new(IBV_QPT_RC));

	post_receive(&s, BYTES);
	show_receives(&s);
	s.far->data[BYTES]++;
	POST_SEND(s.pair.a, request(&s, opcode));
	await_send(&s);
	EXPECT_FINDING(wrong, "error receive-buffer-changed *");
}

/* A process's contexts share its memory. */
static void receives_overlap_across_contexts(bool wrong)
{
	struct scene s = scene_on(pair_new(IBV_QPT_RC));
	struct ibv_mr *again = OWN(MR, ibv_reg_mr(local->pd, s.far->data, 3 * BYTES, ACCESS_RW));
	struct ibv_sge sge = { (uintptr_t)s.far->data + (wrong ? 0 : 2 * BYTES), BYTES, again->lkey };

	post_receive(&s, 0);
	show_receives(&s);
	POST_RECV(s.pair.a, 4, sge);
	send_message(&s);
	EXPECT_FINDING(wrong, "warning receives-overlap *");
}

static void write_behind_read(bool wrong)
{
	struct scene s = scene_on(pair_new(IBV_QPT_RC));

	post_behind_read(&s,
			 wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(s.near, BYTES, BYTES), s.far, 0),
			 !wrong);
	CHECK_PATTERN(s.near->data, BYTES, wrong ? 1 : 2, wrong ? BYTES : 0);
	EXPECT_FINDING(wrong, "warning write-behind-read WRITE #2, *%p*READ #1*", s.far->data);
}

static struct pair pair_in_reset(void)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);

	return (struct pair){ end_new(local, &options), end_new(peer, &options) };
}

/* Where the provider refuses the post, the program has been told. */
static void wrong_state_send(bool wrong)
{
	struct scene s = scene_on(pair_in_reset());

	end_connect(s.pair.b, s.pair.a);
	for (int state = IBV_QPS_INIT; state <= (wrong ? IBV_QPS_RTR : IBV_QPS_RTS); state++)
		end_advance(s.pair.a, s.pair.b, state);
	if (!try_send(s.pair.a, request(&s, IBV_WR_RDMA_WRITE)))
		EXPECT_FINDING(wrong, "error wrong-state WRITE #1, %p+%d: *RTR*", s.near->data,
			       BYTES);
	if (!wrong)
		await_send(&s);
}

static void wrong_state_receive(bool wrong)
{
	struct scene s = scene_on(pair_in_reset());
	int refused;

	if (!wrong)
		end_advance(s.pair.b, s.pair.a, IBV_QPS_INIT);
	refused = try_recv(s.pair.b, 2, buffer_sge(s.far, 0, BYTES));
	CHECK(wrong || !refused);
	end_advance(s.pair.b, s.pair.a, wrong ? IBV_QPS_INIT : IBV_QPS_RTR);
	EXPECT_FINDING(wrong && !refused, "error wrong-state *receive*RESET*");
}

/* Posts @count WRITEs at once. Only the last is signalled, unless @signal_all. */
static void post_writes(const struct scene *s, int count, bool signal_all, bool signal_last)
{
	struct ibv_send_wr *first = NULL;

	while (count--) {
		struct ibv_send_wr *wr = request(s, IBV_WR_RDMA_WRITE);

		wr->send_flags = (first ? signal_all : signal_last) ? IBV_SEND_SIGNALED : 0;
		wr->next = first;
		first = wr;
	}
	POST_SEND(s->pair.a, first);
}

static void cq_too_small(bool wrong)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct end *b = end_new(peer, &options);
	struct scene s;

	options.send_cq = cq_new(local, 4);
	options.cap.max_send_wr = 256;
	s = scene_on(pair_join(end_new(local, &options), b));
	post_writes(&s, 200, wrong, true);
	EXPECT_FINDING(wrong, "error cq-too-small WRITE #*outstanding, and their CQ holds *");
	if (!wrong)
		await_send(&s);
}

static void alter_one_read(struct ibv_qp_attr *attr)
{
	attr->max_rd_atomic = 1;
	attr->max_dest_rd_atomic = 1;
}

static void too_many_reads(bool wrong)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct scene s = scene_on(pair_altered(&options, wrong ? NULL : alter_one_read,
					       alter_one_read));
	struct ibv_send_wr *wr = request(&s, IBV_WR_RDMA_READ);

	wr->next = wr_rdma(IBV_WR_RDMA_READ, 1, buffer_sge(s.near, BYTES, BYTES), s.far, 0);
	POST_SEND(s.pair.a, wr);
	EXPECT_FINDING(wrong, "error too-many-reads READ #1, *: 2 READs*max_dest_rd_atomic is 1*");
	for (int i = 0; !wrong && i < 2; i++)
		await_send(&s);
}

static void disagree(bool wrong, alter_t *alter_a, alter_t *alter_b, const char *finding)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct scene s = scene_on(pair_altered(&options, wrong ? alter_a : NULL,
					       wrong ? alter_b : NULL));

	POST_SEND(s.pair.a, request(&s, IBV_WR_RDMA_WRITE));
	EXPECT_FINDING(wrong, "error %s*", finding);
	if (!wrong)
		await_send(&s);
}

static void psn_mismatch(bool wrong)
{
	disagree(wrong, alter_psn_low, NULL, "psn-mismatch WRITE #1, *sends PSN *expects ");
}

static void mtu_mismatch(bool wrong)
{
	disagree(wrong, NULL, alter_mtu, "mtu-mismatch WRITE #1, *path_mtu is *, is 512");
}

static void qpn_mismatch(bool wrong)
{
	disagree(wrong, alter_qpn, NULL, "qpn-mismatch WRITE #1, *that is connected to it is ");
}

static void qpn_mismatch_peer(bool wrong)
{
	disagree(wrong, NULL, alter_qpn, "qpn-mismatch WRITE #1, *has dest_qp_num ");
}

static void gid_mismatch(bool wrong)
{
	disagree(wrong, NULL, alter_destination,
		 "gid-mismatch WRITE #1, *sends from *connected to");
}

/* No traffic shows these receives to the device. */
static void receives_overlap(bool wrong)
{
	struct scene s = scene_on(pair_new(IBV_QPT_RC));

	post_receive(&s, 0);
	post_receive(&s, GRH_BYTES + BYTES - wrong);
	EXPECT_FINDING(wrong,
		       "warning receives-overlap receive #2, *overlaps %p+%d, of receive #1*",
		       s.far->data, GRH_BYTES + BYTES);
	/* The first message changes the second buffer, which is not the program's doing. */
	send_message(&s);
	send_message(&s);
}

static void send_buffer_overwritten(bool wrong)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct end *a = end_new(local, &options);
	struct scene s = scene_on(pair_join(a, end_new(local, &options)));
	struct ibv_send_wr *wr = wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(s.near, 0, BYTES), s.near,
					 wrong ? BYTES : 3 * BYTES);

	wr->next =
		wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(s.near, BYTES, BYTES), s.near, 2 * BYTES);
	POST_SEND(a, wr);
	await_send(&s);
	await_send(&s);
	EXPECT_FINDING(wrong, "warning send-buffer-overwritten WRITE #2, %p+*",
		       s.near->data + BYTES);
}

static void no_receive(bool wrong)
{
	struct scene s = scene_on(pair_new(IBV_QPT_RC));

	if (!wrong)
		post_receive(&s, 0);
	POST_SEND(s.pair.a, request(&s, IBV_WR_SEND));
	EXPECT_FINDING(wrong, "warning no-receive *%d bytes from qp %u*", BYTES,
		       s.pair.a->qp->qp_num);
	if (wrong)
		post_receive(&s, 0);
	await_send(&s);
}

static void peer_not_ready(bool wrong)
{
	struct scene s = scene_on(pair_in_reset());

	end_connect(s.pair.a, s.pair.b);
	end_advance(s.pair.b, s.pair.a, IBV_QPS_INIT);
	if (!wrong)
		end_advance(s.pair.b, s.pair.a, IBV_QPS_RTR);
	POST_SEND(s.pair.a, request(&s, IBV_WR_RDMA_WRITE));
	EXPECT_FINDING(wrong, "warning peer-not-ready WRITE #1, *is in INIT*");
	if (!wrong)
		await_send(&s);
}

/* mlx5's provider keeps to itself how many requests fit into its ring. */
static bool device_knows_depth(void)
{
	return !is_adapter("mlx5");
}

static void never_signalled(bool wrong)
{
	struct scene s = scene_on(pair_new(IBV_QPT_RC));

	post_writes(&s, s.pair.a->cap.max_send_wr, false, !wrong);
	EXPECT_FINDING(wrong, "warning never-signalled WRITE #*");
	if (!wrong)
		await_send(&s);
}

static void work_abandoned(bool wrong)
{
	struct scene s = scene_on(pair_new(IBV_QPT_RC));

	POST_SEND(s.pair.a, request(&s, IBV_WR_RDMA_WRITE));
	if (!wrong)
		await_send(&s);
	release(s.pair.a->qp);
	EXPECT_FINDING(wrong, "warning work-abandoned WRITE #1, %p+%d: *destroyed*", s.near->data,
		       BYTES);
}

static void wrong_then_twin(long function)
{
	void (*program)(bool wrong) = (void *)function;

	for (int run = 1; run <= runs(); run++) {
		for (int wrong = 1; wrong >= 0; wrong--) {
			size_t mark = owned_mark();

			step("run %d, the %s", run, wrong ? "wrong program" : "twin");
			log_forget();
			program(wrong);
			if (!wrong)
				EXPECT_NO_LOG();
			release_since(mark);
		}
		/* On iWARP the end of one QP resets the other's connection, and the log says so. */
		if (both_have(F_IWARP))
			CHECK(!log_has("error *") && !log_has("warning *"));
		else
			EXPECT_NO_LOG();
	}
}

#define RULE(name, needs, ...) \
	TEST_WITH(rule, name, needs, wrong_then_twin, (long)name, __VA_ARGS__)

RULE(send_buffer_changed_rc, 0)
RULE(send_buffer_changed_ud, F_UD)
RULE(receive_buffer_changed, 0)
RULE(receive_buffer_changed_srq, F_SRQ)
RULE(region_destroyed, 0)
RULE(region_destroyed_receive, 0)
RULE(window_destroyed, F_MW_TYPE1)
RULE(ah_destroyed, F_UD, .applies = card_holds_addresses)
RULE(unfenced_read, 0)
RULE(unfenced_read_by_iova, 0)
RULE(receive_buffer_unused, F_WRITE_IMM)
RULE(receives_overlap_across_contexts, 0)
RULE(write_behind_read, 0)
RULE(wrong_state_send, F_BY_HAND)
RULE(wrong_state_receive, 0)
RULE(cq_too_small, 0)
RULE(too_many_reads, F_BY_HAND)
RULE(psn_mismatch, F_BY_HAND)
RULE(mtu_mismatch, F_BY_HAND)
RULE(qpn_mismatch, F_BY_HAND)
RULE(qpn_mismatch_peer, F_BY_HAND)
RULE(gid_mismatch, F_BY_HAND)
RULE(receives_overlap, 0)
RULE(send_buffer_overwritten, 0)
RULE(no_receive, F_ACKS)
RULE(peer_not_ready, F_BY_HAND)
RULE(never_signalled, 0, .applies = device_knows_depth)
RULE(work_abandoned, 0)
