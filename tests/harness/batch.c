// SPDX-License-Identifier: GPL-2.0
/* Long runs of small numbered messages, for the cases about queues. */
#include "harness.h"

#define BATCH_TAG 0xba7c

struct batch *batch_new(struct pair pair, size_t messages)
{
	struct batch *batch = zalloc(sizeof(*batch));

	batch->from = pair.a;
	batch->to = pair.b;
	batch->source = buffer_filled(pair.a->side, messages * BATCH_BYTES, BATCH_TAG);
	batch->target = buffer_new(pair.b->side, messages * BATCH_BYTES);
	return batch;
}

void batch_post_receives(struct batch *batch, size_t count)
{
	struct ibv_recv_wr *wrs = zalloc(count * sizeof(*wrs)), *bad;
	struct ibv_sge *sges = zalloc(count * sizeof(*sges));

	for (size_t i = 0; i < count; i++) {
		wrs[i].wr_id = batch->receives_posted++;
		sges[i] = buffer_sge(batch->target, wrs[i].wr_id * BATCH_BYTES, BATCH_BYTES);
		wrs[i].sg_list = &sges[i];
		wrs[i].num_sge = 1;
		wrs[i].next = i + 1 < count ? &wrs[i + 1] : NULL;
	}
	if (batch->to->options.srq)
		MUST(ibv_post_srq_recv(batch->to->options.srq, wrs, &bad));
	else
		MUST(ibv_post_recv(batch->to->qp, wrs, &bad));
	release(sges);
	release(wrs);
}

void batch_post_sends(struct batch *batch, size_t count, bool signal_all)
{
	struct ibv_send_wr *wrs = zalloc(count * sizeof(*wrs));
	struct ibv_sge *sges = zalloc(count * sizeof(*sges));

	for (size_t i = 0; i < count; i++) {
		wrs[i].wr_id = batch->sends_posted++;
		sges[i] = buffer_sge(batch->source, wrs[i].wr_id * BATCH_BYTES, BATCH_BYTES);
		wrs[i].opcode = IBV_WR_SEND;
		wrs[i].send_flags = signal_all || i + 1 == count ? IBV_SEND_SIGNALED : 0;
		wrs[i].sg_list = &sges[i];
		wrs[i].num_sge = 1;
		wrs[i].next = i + 1 < count ? &wrs[i + 1] : NULL;
	}
	POST_SEND(batch->from, wrs);
	release(sges);
	release(wrs);
}

void batch_expect_received(struct batch *batch, size_t count)
{
	while (count--) {
		size_t at = batch->received * BATCH_BYTES;

		EXPECT_RECEIVED(batch->to, batch->received++, IBV_WR_SEND, BATCH_BYTES);
		CHECK_PATTERN(batch->target->data + at, BATCH_BYTES, BATCH_TAG, at);
	}
}

void batch_expect_sent(struct batch *batch, size_t count)
{
	while (count--)
		EXPECT_SENT(batch->from, batch->sent++, IBV_WR_SEND);
}

void batch_await_landing(const struct batch *batch)
{
	size_t at = (batch->sent - 1) * BATCH_BYTES;
	struct patience patience = {};
	__u8 last[BATCH_BYTES];

	pattern_fill(last, BATCH_BYTES, BATCH_TAG, at);
	while (both_have(F_IWARP) && memcmp(batch->target->data + at, last, BATCH_BYTES))
		CHECK(keep_waiting(&patience));
}

void batch_deliver(struct batch *batch, size_t count)
{
	batch_post_receives(batch, count);
	batch_post_sends(batch, count, false);
	batch->sent += count - 1;
	batch_expect_sent(batch, 1);
	batch_await_landing(batch);
}
