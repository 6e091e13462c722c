/* SPDX-License-Identifier: GPL-2.0 */
/* Tavor and Arbel queues without a device. The suites spell formats as plain numbers. */
#ifndef SOFTHCA_KUNIT_MTHCA_FIXTURE_H
#define SOFTHCA_KUNIT_MTHCA_FIXTURE_H

#include "../drivers/hw/mthca/mthca.h"
#include "format_fixture.h"

enum dialect { TAVOR, ARBEL };

static inline struct fixture *mthca_fixture(struct kunit *test, enum dialect dialect)
{
	static const struct softhca_model models[] = {
		[TAVOR] = { .pci_device = 0x5a44 },
		[ARBEL] = { .pci_device = 0x6282 },
	};
	struct fixture *f = fixture_new(test, dialect == ARBEL ? &arbel_format : &tavor_format,
					&models[dialect]);

	f->ctx.traps_doorbells = true;
	f->pd.id = 9;
	return f;
}

/* With @depth 4, both strides are 128, and the send queue starts at 512. */
static inline struct mthca_qp *mthca_fixture_qp(struct fixture *f, enum ib_qp_type type, u32 depth)
{
	struct softhca_object *object = &f->qp.object;
	struct mthca_qp *mqp = object->priv;

	f->qp.type = type;
	f->qp.cap = (struct ib_qp_cap) {
		.max_send_wr = depth, .max_recv_wr = depth, .max_send_sge = 4, .max_recv_sge = 4,
	};
	KUNIT_ASSERT_EQ(f->test, mthca_lay_out_qp(&f->qp, mthca_is_arbel(object)), 0);
	fixture_ring(f, object, &mqp->ring, mthca_wq_end(&mqp->sq));
	fixture_ring(f, object, &mqp->sq.record, 8);
	fixture_ring(f, object, &mqp->rq.record, 8);
	return mqp;
}

/* Four slots of 64 bytes. */
static inline struct mthca_srq *mthca_fixture_srq(struct fixture *f)
{
	struct softhca_object *object = &f->srq.object;
	struct mthca_srq *msrq = object->priv;

	f->srq.max_wr = 3;
	f->srq.max_sge = 2;
	KUNIT_ASSERT_EQ(f->test, mthca_lay_out_srq(&f->srq, mthca_is_arbel(object)), 0);
	fixture_ring(f, object, &msrq->ring, mthca_wq_end(&msrq->wq));
	fixture_ring(f, object, &msrq->wq.record, 8);
	return msrq;
}

static inline struct mthca_cq *mthca_fixture_cq(struct fixture *f, u32 entries)
{
	struct softhca_object *object = &f->cq.object;
	struct mthca_cq *mcq = object->priv;

	f->cq.entries = entries;
	fixture_ring(f, object, &f->cq.ring, mthca_lay_out_cq(&f->cq.entries));
	fixture_ring(f, object, &mcq->consumer_record, 8);
	fixture_ring(f, object, &mcq->arm_record, 8);
	return mcq;
}

static inline void put_words(const struct softhca_mem *mem, size_t at, const u32 *words,
			     size_t count)
{
	for (size_t i = 0; i < count; i++)
		softhca_mem_store_be32(mem, at + 4 * i, words[i]);
}

#define PUT(mem, at, ...)					\
	put_words(mem, at, (const u32[]) { __VA_ARGS__ },	\
		  sizeof((const u32[]) { __VA_ARGS__ }) / sizeof(u32))

static inline bool ring_words(struct fixture *f, enum softhca_queue_kind queue, u32 high, u32 low)
{
	return fixture_ring_doorbell(f, queue, (u64)high << 32 | low);
}

#endif
