/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the vendors' suites share: objects without a device, on which a format's
 * hooks can be called directly. Everything is freed when the test ends.
 *
 *	struct fixture *f = fixture_new(test, &acme_format, NULL);
 *	struct acme_qp *qp = f->qp.object.priv;
 *
 *	fixture_ring(f, &f->qp.object, &qp->sq, SZ_4K);
 *	softhca_mem_write(&qp->sq, 0, wqe, sizeof(wqe));
 *	KUNIT_ASSERT_TRUE(test, fixture_fetch_send(f));
 *	fixture_expect_sge(f, 0, 0x1000, 64, 0x205);
 */
#ifndef SOFTHCA_KUNIT_FORMAT_FIXTURE_H
#define SOFTHCA_KUNIT_FORMAT_FIXTURE_H

#include <kunit/resource.h>
#include <softhca/softhca.h>

#include "mem/view.h"
#include "seeded.h"

#define FIXTURE_ROUNDS		200
#define FIXTURE_STEPS		32
#define FIXTURE_POISON		0xa5

/**
 * struct fixture - one object of each kind
 * @qp: RC, in RTS, on @cq, with the greatest caps; a test changes what it likes,
 *	and sets qp.srq itself
 * @wr: the last request fetched; of a receive, only wr.wqe
 * @destination: that of wr, on a DCI
 * @storage: behind wr.wqe, with room to show an overrun
 */
struct fixture {
	struct kunit *test;
	const struct softhca_format *format;
	struct rnd_state random;
	struct softhca_pd pd;
	/* The core keeps its half of an object just before it. */
	struct softhca_object_priv ctx_priv;
	union {
		struct softhca_context ctx;
		struct softhca_context_priv sctx;
	};
	struct softhca_object_priv cq_priv;
	struct softhca_cq cq;
	struct softhca_object_priv qp_priv;
	struct softhca_qp qp;
	struct softhca_object_priv srq_priv;
	struct softhca_srq srq;
	struct softhca_send wr;
	struct softhca_destination destination;
	struct ib_sge storage[2 * SOFTHCA_MAX_SGE];
};

static inline void fixture_detach(void *object)
{
	softhca_mem_detach_all(object);
}

static inline void fixture_add_object(struct fixture *f, struct softhca_object *object, u32 id,
				      size_t priv_size)
{
	INIT_LIST_HEAD(&to_sobj(object)->attached);
	object->id = id;
	object->ctx = &f->ctx;
	object->model = f->ctx.object.model;
	object->format = f->format;
	object->priv = kunit_kzalloc(f->test, priv_size ?: 1, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(f->test, object->priv);
	KUNIT_ASSERT_EQ(f->test, kunit_add_action_or_reset(f->test, fixture_detach, object), 0);
}

/* @model may be NULL if no hook looks at it. The port is Ethernet. */
static inline struct fixture *fixture_new(struct kunit *test, const struct softhca_format *format,
					  const struct softhca_model *model)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, f);
	f->test = test;
	f->format = format;
	mutex_init(&f->sctx.mmap_lock);
	xa_init_flags(&f->sctx.mmaps, XA_FLAGS_ALLOC);
	prandom_seed_state(&f->random, seeded_seed);

	fixture_add_object(f, &f->ctx.object, 0, format->context_size);
	f->ctx.object.model = model;
	f->ctx.abi = model ? model->abi : NULL;
	fixture_add_object(f, &f->cq.object, 0x11, format->cq_size);
	fixture_add_object(f, &f->srq.object, 0x22, format->srq_size);
	fixture_add_object(f, &f->qp.object, 0x33, format->qp_size);

	f->srq.pd = &f->pd;
	f->srq.max_sge = SOFTHCA_MAX_SGE;
	f->qp.type = IB_QPT_RC;
	f->qp.state = IB_QPS_RTS;
	f->qp.pd = &f->pd;
	f->qp.send_cq = &f->cq;
	f->qp.recv_cq = &f->cq;
	f->qp.cap.max_send_sge = SOFTHCA_MAX_SGE;
	f->qp.cap.max_recv_sge = SOFTHCA_MAX_SGE;
	f->qp.cap.max_inline_data = SOFTHCA_MAX_INLINE;
	return f;
}

/* Attach @length zeroed bytes to @mem. */
static inline void fixture_ring(struct fixture *f, struct softhca_object *owner,
				struct softhca_mem *mem, size_t length)
{
	KUNIT_ASSERT_EQ(f->test, softhca_mem_alloc(owner, mem, length), 0);
}

/* Return: f->wr, as the core would hand it to a fetch hook. */
static inline struct softhca_send *fixture_blank(struct fixture *f, u32 max_sge, u32 max_inline)
{
	memset(&f->wr, 0, sizeof(f->wr));
	memset(f->storage, FIXTURE_POISON, sizeof(f->storage));
	f->wr.wqe.sge = f->storage;
	f->wr.wqe.max_sge = max_sge;
	f->wr.wqe.max_inline = max_inline;
	return &f->wr;
}

static inline bool fixture_check_bounds(struct fixture *f, bool fetched)
{
	const struct softhca_wqe *wqe = &f->wr.wqe;
	size_t room = max_t(size_t, wqe->max_sge * sizeof(*wqe->sge), wqe->max_inline);

	KUNIT_ASSERT_LE(f->test, wqe->num_sge, wqe->max_sge);
	if (wqe->is_inline)
		KUNIT_ASSERT_LE(f->test, wqe->length, wqe->max_inline);
	KUNIT_ASSERT_NULL(f->test, memchr_inv((u8 *)f->storage + room, FIXTURE_POISON,
					      sizeof(f->storage) - room));
	return fetched;
}

/* These two do what the core does before and at an event. */
static inline enum softhca_arm fixture_armed(struct fixture *f)
{
	if (f->format->armed)
		softhca_cq_arm(&f->cq, f->format->armed(&f->cq));
	return f->cq.arm;
}

static inline void fixture_disarm(struct fixture *f)
{
	if (f->format->disarm)
		f->format->disarm(&f->cq);
	f->cq.arm = SOFTHCA_ARM_NONE;
}

static inline bool fixture_fetch_send(struct fixture *f)
{
	fixture_blank(f, f->qp.cap.max_send_sge, f->qp.cap.max_inline_data);
	if (f->qp.type == SOFTHCA_QPT_DCI)
		f->wr.remote.destination = memset(&f->destination, 0, sizeof(f->destination));
	return fixture_check_bounds(f, f->format->fetch_send(&f->qp, &f->wr));
}

static inline bool fixture_fetch_recv(struct fixture *f)
{
	fixture_blank(f, f->qp.cap.max_recv_sge, 0);
	return fixture_check_bounds(f, f->format->fetch_recv(&f->qp, &f->wr.wqe));
}

static inline bool fixture_fetch_srq(struct fixture *f)
{
	fixture_blank(f, f->srq.max_sge, 0);
	return fixture_check_bounds(f, f->format->fetch_srq(&f->srq, &f->wr.wqe));
}

static inline void fixture_expect_sge(struct fixture *f, u32 index, u64 address, u32 length,
				      u32 lkey)
{
	KUNIT_ASSERT_LT(f->test, index, f->wr.wqe.num_sge);
	KUNIT_EXPECT_EQ(f->test, f->wr.wqe.sge[index].addr, address);
	KUNIT_EXPECT_EQ(f->test, f->wr.wqe.sge[index].length, length);
	KUNIT_EXPECT_EQ(f->test, f->wr.wqe.sge[index].lkey, lkey);
}

static inline void fixture_expect_inline(struct fixture *f, const void *bytes, size_t length)
{
	KUNIT_ASSERT_TRUE(f->test, f->wr.wqe.is_inline);
	KUNIT_ASSERT_EQ(f->test, f->wr.wqe.length, length);
	KUNIT_EXPECT_MEMEQ(f->test, f->wr.wqe.bytes, bytes, length);
}

/* Return: a successful completion of f->qp, for the test to fill in. */
static inline struct softhca_wc fixture_wc(struct fixture *f, bool is_send, u64 cookie)
{
	return (struct softhca_wc) {
		.ib = { .wr_id = cookie, .opcode = is_send ? IB_WC_SEND : IB_WC_RECV },
		.qp = &f->qp,
		.srq = is_send ? NULL : f->qp.srq,
		.is_send = is_send,
		.send_opcode = IB_WR_SEND,
	};
}

/* Overwrite all that is attached to @object. */
static inline void fixture_scramble(struct fixture *f, struct softhca_object *object)
{
	struct softhca_mem_priv *core;
	u8 bytes[128];

	list_for_each_entry(core, &to_sobj(object)->attached, node) {
		const struct softhca_mem *mem = core->mem;

		for (size_t at = 0; at < mem->length; at += sizeof(bytes)) {
			seeded_fill(&f->random, bytes, sizeof(bytes));
			softhca_mem_write(mem, at, bytes, min(sizeof(bytes), mem->length - at));
		}
	}
}

/* Return: false if that fails the QP. The doorbell's id is not looked at. */
static inline bool fixture_ring_doorbell(struct fixture *f, enum softhca_queue_kind queue,
					 u64 value)
{
	const struct softhca_format *format = f->format;

	if (queue == SOFTHCA_QUEUE_SEND && format->sq_doorbell)
		return format->sq_doorbell(&f->qp, value);
	if (queue == SOFTHCA_QUEUE_RECV && format->rq_doorbell && softhca_qp_has_rq(&f->qp))
		return format->rq_doorbell(&f->qp, value);
	if (queue == SOFTHCA_QUEUE_SRQ && format->srq_doorbell && f->qp.srq)
		format->srq_doorbell(&f->srq, value);
	if (queue == SOFTHCA_QUEUE_CQ && format->cq_doorbell && f->cq.ring.length)
		format->cq_doorbell(&f->cq, value);
	return true;
}

/* Return: whether @layout makes anything of one random store. */
static inline bool fixture_random_store(struct fixture *f,
					const struct softhca_doorbell_layout *layout)
{
	u32 range = seeded_below(&f->random, SOFTHCA_DOORBELL_RANGES);
	struct softhca_doorbell doorbell = {};
	struct softhca_store store = {};
	u32 span;

	if (!layout->ranges[range].length)
		range = 0;
	for (u32 i = 0; i < range; i++)
		store.offset += layout->ranges[i].length;
	/* Registers lie near the start of a range. */
	span = min_t(size_t, layout->ranges[range].length, 64 << seeded_below(&f->random, 20));
	store.size = seeded_one_in(&f->random, 2) ? 4 : 8;
	store.offset += round_down(seeded_below(&f->random, span), store.size);
	store.value = seeded_u64(&f->random) & GENMASK_ULL(8 * store.size - 1, 0);

	if (!layout->decode(&f->ctx, &store, &doorbell))
		return false;
	KUNIT_ASSERT_LE(f->test, doorbell.queue, SOFTHCA_QUEUE_CQ);
	fixture_ring_doorbell(f, doorbell.queue, doorbell.value);
	return true;
}

static inline void fixture_complete(struct fixture *f, bool is_send)
{
	struct softhca_wc wc = fixture_wc(f, is_send, f->wr.wqe.cookie);

	if (!f->cq.ring.length)
		return;
	wc.ib.status = f->wr.wqe.status ?: seeded_below(&f->random, IB_WC_GENERAL_ERR + 1);
	wc.ib.byte_len = f->wr.wqe.length;
	wc.send_opcode = f->wr.opcode;
	f->format->write_cqe(&f->cq, &wc);

	KUNIT_ASSERT_LE(f->test, fixture_armed(f), SOFTHCA_ARM_ANY);
	if (seeded_one_in(&f->random, 4))
		fixture_disarm(f);
	if (f->format->cq_empty)
		f->format->cq_empty(&f->cq);
}

/* Return: how many requests came of ringing and fetching from each queue once. */
static inline u32 fixture_random_step(struct fixture *f)
{
	u32 fetched = 0;

	/* Small values pass as counts and indices. */
	for (int queue = 0; queue <= SOFTHCA_QUEUE_SRQ; queue++)
		fixture_ring_doorbell(f, queue,
				      seeded_u64(&f->random) >> (8 * seeded_below(&f->random, 8)));
	if (fixture_fetch_send(f)) {
		fixture_complete(f, true);
		fetched++;
	}
	if (f->qp.srq ? fixture_fetch_srq(f) : softhca_qp_has_rq(&f->qp) && fixture_fetch_recv(f)) {
		fixture_complete(f, false);
		fetched++;
	}
	if (f->qp.srq && f->format->srq_posted)
		f->format->srq_posted(&f->srq);
	return fetched;
}

/**
 * fixture_random_rings() - every hook returns, and stays in bounds, on random rings
 * @f: with f->qp set up; f->cq is used if it has a ring, and f->srq if it is the QP's
 * @layout: if not NULL, random stores to it are decoded and rung as well
 */
static inline void fixture_random_rings(struct fixture *f,
					const struct softhca_doorbell_layout *layout)
{
	u32 fetched = 0;

	seeded_init(f->test, &f->random);
	for (int round = 0; round < FIXTURE_ROUNDS; round++) {
		fixture_scramble(f, &f->ctx.object);
		fixture_scramble(f, &f->cq.object);
		fixture_scramble(f, &f->srq.object);
		fixture_scramble(f, &f->qp.object);
		for (int step = 0; step < FIXTURE_STEPS; step++) {
			if (layout)
				fixture_random_store(f, layout);
			fetched += fixture_random_step(f);
		}
		if (f->format->purge_cq && f->cq.ring.length)
			f->format->purge_cq(&f->cq, &f->qp);
		if (f->format->reset)
			f->format->reset(&f->qp);
		cond_resched();
	}
	KUNIT_EXPECT_GT_MSG(f->test, fetched, 0, "no random bytes reached a decoder");
}

/* Random stores, for the decode hook and the doorbell hooks alone. */
static inline void fixture_random_doorbells(struct fixture *f,
					    const struct softhca_doorbell_layout *layout)
{
	u32 decoded = 0;

	seeded_init(f->test, &f->random);
	for (int i = 0; i < 10 * FIXTURE_ROUNDS * FIXTURE_STEPS; i++)
		decoded += fixture_random_store(f, layout);
	KUNIT_EXPECT_GT_MSG(f->test, decoded, 0, "no random store was a doorbell");
}

#endif
