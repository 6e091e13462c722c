// SPDX-License-Identifier: GPL-2.0
/* Posting work requests and judging their completions. */
#include "harness.h"

static const struct {
	const char *name;
	enum ibv_wc_opcode completion;
	bool takes_receive;
	bool immediate;
} opcodes[] = {
	[IBV_WR_RDMA_WRITE] = { "WRITE", IBV_WC_RDMA_WRITE, false, false },
	[IBV_WR_RDMA_WRITE_WITH_IMM] = { "WRITE with immediate", IBV_WC_RDMA_WRITE, true, true },
	[IBV_WR_SEND] = { "SEND", IBV_WC_SEND, true, false },
	[IBV_WR_SEND_WITH_IMM] = { "SEND with immediate", IBV_WC_SEND, true, true },
	[IBV_WR_RDMA_READ] = { "READ", IBV_WC_RDMA_READ, false, false },
	[IBV_WR_ATOMIC_CMP_AND_SWP] = { "compare and swap", IBV_WC_COMP_SWAP, false, false },
	[IBV_WR_ATOMIC_FETCH_AND_ADD] = { "fetch and add", IBV_WC_FETCH_ADD, false, false },
	[IBV_WR_LOCAL_INV] = { "local invalidate", IBV_WC_LOCAL_INV, false, false },
	[IBV_WR_BIND_MW] = { "bind", IBV_WC_BIND_MW, false, false },
	[IBV_WR_SEND_WITH_INV] = { "SEND with invalidate", IBV_WC_SEND, true, false },
};

const char *opcode_name(enum ibv_wr_opcode opcode)
{
	return opcodes[opcode].name;
}

bool opcode_takes_receive(enum ibv_wr_opcode opcode)
{
	return opcodes[opcode].takes_receive;
}

enum ibv_wr_opcode opcode_offered(enum ibv_wr_opcode opcode)
{
	if (opcode == IBV_WR_SEND_WITH_IMM && !both_have(F_SEND_IMM))
		return IBV_WR_SEND;
	if (opcode == IBV_WR_RDMA_WRITE_WITH_IMM && !both_have(F_WRITE_IMM))
		return IBV_WR_RDMA_WRITE;
	return opcode;
}

__u32 immediate_of(__u64 id)
{
	return 0x81c2e3f4 + id;
}

struct ibv_send_wr *wr_new(enum ibv_wr_opcode opcode, __u64 id, struct ibv_sge sge)
{
	struct {
		struct ibv_send_wr wr;
		struct ibv_sge sge;
	} *request = zalloc(sizeof(*request));

	request->sge = sge;
	request->wr.wr_id = id;
	request->wr.opcode = opcode;
	request->wr.send_flags = IBV_SEND_SIGNALED;
	request->wr.sg_list = &request->sge;
	request->wr.num_sge = 1;
	if (opcodes[opcode].immediate)
		request->wr.imm_data = htobe32(immediate_of(id));
	return &request->wr;
}

/* A SEND ignores @remote. */
struct ibv_send_wr *wr_rdma(enum ibv_wr_opcode opcode, __u64 id, struct ibv_sge sge,
			    const struct buffer *remote, size_t offset)
{
	struct ibv_send_wr *wr = wr_new(opcode, id, sge);

	if (opcodes[opcode].completion != IBV_WC_SEND) {
		wr->wr.rdma.remote_addr = (uintptr_t)remote->data + offset;
		wr->wr.rdma.rkey = remote->mr->rkey;
	}
	return wr;
}

struct ibv_send_wr *wr_atomic(enum ibv_wr_opcode opcode, __u64 id, struct ibv_sge sge,
			      const struct buffer *remote, size_t offset)
{
	struct ibv_send_wr *wr = wr_new(opcode, id, sge);

	wr->wr.atomic.remote_addr = (uintptr_t)remote->data + offset;
	wr->wr.atomic.rkey = remote->mr->rkey;
	return wr;
}

int try_send(struct end *end, struct ibv_send_wr *wr)
{
	struct ibv_send_wr *bad;

	if (end->dci)
		return wr_api_post(end, wr);
	for (struct ibv_send_wr *each = wr; each && end->ah; each = each->next) {
		if (each->wr.ud.ah)
			continue;
		each->wr.ud.ah = end->ah;
		each->wr.ud.remote_qpn = end->remote_qpn;
		each->wr.ud.remote_qkey = QKEY;
	}
	if (wr_api_can_post(end->qp, wr))
		return wr_api_post(end, wr);
	return error_of(ibv_post_send(end->qp, wr, &bad));
}

int try_recv_list(struct end *end, __u64 id, struct ibv_sge *sges, int count)
{
	struct ibv_recv_wr wr = { .wr_id = id, .sg_list = sges, .num_sge = count }, *bad;

	if (end->options.srq)
		return error_of(ibv_post_srq_recv(end->options.srq, &wr, &bad));
	return error_of(ibv_post_recv(end->qp, &wr, &bad));
}

int try_recv(struct end *end, __u64 id, struct ibv_sge sge)
{
	return try_recv_list(end, id, &sge, 1);
}

static bool poll_once(const char *where, struct ibv_cq *cq, struct ibv_wc *wc)
{
	int count;

	memset(wc, 0, sizeof(*wc));
	count = ibv_poll_cq(cq, 1, wc);
	if (count < 0)
		fail_at(where, "ibv_poll_cq returned %d", count);
	return count;
}

struct ibv_wc wc_next(const char *where, struct ibv_cq *cq)
{
	struct patience patience = {};
	struct ibv_wc wc;

	while (!poll_once(where, cq, &wc))
		if (!keep_waiting(&patience))
			fail_at(where, "no completion arrived");
	return wc;
}

struct ibv_wc wc_expect(const char *where, struct ibv_cq *cq, __u64 id,
			enum ibv_wc_status status)
{
	struct ibv_wc wc = wc_next(where, cq);

	if (wc.wr_id != id || wc.status != status)
		fail_at(where, "request %llu completed with '%s', expected %llu with '%s'",
			(__u64)wc.wr_id, ibv_wc_status_str(wc.status), id,
			ibv_wc_status_str(status));
	return wc;
}

struct ibv_wc wc_expect_sent(const char *where, const struct end *end, __u64 id,
			     enum ibv_wr_opcode opcode)
{
	struct ibv_wc wc = wc_expect(where, end->send_cq, id, IBV_WC_SUCCESS);

	check_equal(where, "wc.opcode", wc.opcode, opcodes[opcode].completion);
	check_equal(where, "wc.qp_num", wc.qp_num, end->qp->qp_num);
	write_may_be_on_its_way = opcode == IBV_WR_RDMA_WRITE && side_is_iwarp(end->side);
	return wc;
}

struct ibv_wc wc_expect_received(const char *where, const struct end *end, __u64 id,
				 enum ibv_wr_opcode opcode, size_t length)
{
	struct ibv_wc wc = wc_expect(where, end->recv_cq, id, IBV_WC_SUCCESS);
	bool write = opcode == IBV_WR_RDMA_WRITE_WITH_IMM;

	if (!(wc.opcode == IBV_WC_RECV && has_bug(end->side, BUG_WRITE_IMM_AS_RECV)))
		check_equal(where, "wc.opcode", wc.opcode,
			    write ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV);
	check_equal(where, "wc.qp_num", wc.qp_num, end->qp->qp_num);
	/* On iWARP the immediate is a message of its own, and no WRITE has a total length. */
	if (!write || !side_is_iwarp(end->side))
		check_equal(where, "wc.byte_len", wc.byte_len, length);
	write_may_be_on_its_way = false;
	check_equal(where, "IBV_WC_WITH_IMM", !!(wc.wc_flags & IBV_WC_WITH_IMM),
		    opcodes[opcode].immediate);
	if (opcodes[opcode].immediate)
		check_equal(where, "wc.imm_data", be32toh(wc.imm_data), immediate_of(id));
	return wc;
}

void wc_expect_flushed(const char *where, const struct end *end, struct ibv_cq *cq, __u64 first,
		       int count)
{
	for (int i = 0; i < count; i++) {
		struct ibv_wc wc = wc_expect(where, cq, first + i, IBV_WC_WR_FLUSH_ERR);

		if (wc.qp_num || !has_bug(end->side, BUG_FLUSH_WITHOUT_QP_NUM))
			check_equal(where, "wc.qp_num", wc.qp_num, end->qp->qp_num);
	}
}

void wc_expect_refused(const char *where, const struct end *end, const struct ibv_send_wr *wr,
		       enum ibv_wc_status status)
{
	struct ibv_wc wc;

	if (!side_is_iwarp(end->side) || wr->opcode == IBV_WR_RDMA_READ) {
		wc_expect(where, end->send_cq, wr->wr_id, status);
		return;
	}
	/* The Terminate may come before TCP has taken all of a long message. */
	wc = wc_next(where, end->send_cq);
	check_equal(where, "wc.wr_id", wc.wr_id, wr->wr_id);
	if (wc.status != IBV_WC_WR_FLUSH_ERR && wc.status != status)
		check_equal(where, "wc.status", wc.status, IBV_WC_SUCCESS);
	state_expect(where, end, IBV_QPS_ERR);
}

/* Twice, because a provider may end a poll at an entry that it does not report. */
void wc_expect_none(const char *where, struct ibv_cq *cq)
{
	struct ibv_wc wc;

	for (int i = 0; i < 2; i++)
		if (poll_once(where, cq, &wc))
			fail_at(where, "unexpected completion of request %llu: %s",
				(__u64)wc.wr_id, ibv_wc_status_str(wc.status));
}

void state_expect(const char *where, const struct end *end, enum ibv_qp_state state)
{
	struct patience patience = {};

	while (end_state(end) != state && keep_waiting(&patience))
		;
	check_equal(where, "the QP's state", end_state(end), state);
}

void expect_rejected(struct end *end, struct ibv_send_wr *wr)
{
	struct ibv_wc wc;

	if (try_send(end, wr))
		return;
	wc = NEXT_WC(end->send_cq);
	CHECK_EQ(wc.wr_id, wr->wr_id);
	CHECK(wc.status != IBV_WC_SUCCESS && wc.status != IBV_WC_WR_FLUSH_ERR);
}

void expect_denied(struct pair pair, struct ibv_send_wr *wr)
{
	POST_SEND(pair.a, wr);
	EXPECT_REFUSED(pair.a, wr, IBV_WC_REM_ACCESS_ERR);
	EXPECT_EVENT(pair.b->side, IBV_EVENT_QP_ACCESS_ERR, pair.b->qp);
	EXPECT_STATE(pair.a, IBV_QPS_ERR);
	EXPECT_STATE(pair.b, IBV_QPS_ERR);
}

/* An unreliable WRITE completes before it lands; a message behind it shows that it has. */
static void await_landing(struct end *from, struct end *to, struct buffer *source,
			  struct buffer *target)
{
	POST_RECV(to, 0, buffer_sge(target, 0, 1));
	POST_SEND(from, wr_new(IBV_WR_SEND, 0, buffer_sge(source, 0, 0)));
	EXPECT_SENT(from, 0, IBV_WR_SEND);
	EXPECT_RECEIVED(to, 0, IBV_WR_SEND, 0);
}

/*
 * Both ends have finished when this returns, so a QP that is destroyed next
 * cannot strand the other with a lost ACK.
 */
void transfer(struct end *from, struct end *to, enum ibv_wr_opcode opcode, size_t length)
{
	static __u64 serial = 0x100000000;
	bool read = opcode == IBV_WR_RDMA_READ;
	size_t header = to->options.type == IBV_QPT_UD ? GRH_BYTES : 0;
	size_t source_at = random_below(64), target_at = random_below(64);
	size_t mark = owned_mark(), room = header + length + 128;
	struct buffer *source = buffer_new(read ? to->side : from->side, room);
	struct buffer *target = buffer_new(read ? from->side : to->side, room);
	struct ibv_sge sge = read ? buffer_sge(target, target_at, length) :
				    buffer_sge(source, source_at, length);
	__u64 id = ++serial;

	step("%s of %zu bytes from %s, MTU %zu", opcode_name(opcode), length, from->side->name,
	     mtu_bytes(from->options.mtu));
	pattern_fill(source->data + source_at, length, id, 0);
	if (opcode == IBV_WR_RDMA_WRITE_WITH_IMM)
		POST_RECV(to, id, buffer_sge(target, room - 8, 8));
	else if (opcode_takes_receive(opcode))
		POST_RECV(to, id, buffer_sge(target, target_at, header + length + id % 2));
	POST_SEND(from, wr_rdma(opcode, id, sge, read ? source : target,
				read ? source_at : target_at));
	EXPECT_SENT(from, id, opcode);
	if (opcode_takes_receive(opcode))
		EXPECT_RECEIVED(to, id, opcode, header + length);
	else if (from->options.type == IBV_QPT_UC)
		await_landing(from, to, source, target);
	memset(target->data + target_at, BLANK, header);
	CHECK_ONLY(target, target_at + header, length, id);
	release_since(mark);
}
