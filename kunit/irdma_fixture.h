/* SPDX-License-Identifier: GPL-2.0 */
/* An E810's queues, for the irdma suites. These spell out the formats as plain numbers. */
#ifndef SOFTHCA_KUNIT_IRDMA_FIXTURE_H
#define SOFTHCA_KUNIT_IRDMA_FIXTURE_H

#include "../drivers/hw/irdma/irdma.h"
#include "format_fixture.h"

#define SQ_QUANTA	512
#define RQ_QUANTA	32
#define RQ_STRIDE	4
#define CQ_SLOTS	6
#define QP_CONTEXT	0x00007f0012345400ULL

#define VALID		BIT_ULL(63)
#define SIGNALED	BIT_ULL(62)
#define OPCODE(code)	((u64)(code) << 32)

static inline struct fixture *irdma_fixture(struct kunit *test)
{
	struct fixture *f = fixture_new(test, irdma_abi.format, NULL);
	struct irdma_qp *iqp = f->qp.object.priv;
	struct irdma_cq *icq = f->cq.object.priv;

	iqp->context = QP_CONTEXT;
	iqp->sq.quanta = SQ_QUANTA;
	iqp->rq.quanta = RQ_QUANTA;
	iqp->rq.stride = RQ_STRIDE;
	fixture_ring(f, &f->qp.object, &iqp->sq.ring, SQ_QUANTA * 32);
	fixture_ring(f, &f->qp.object, &iqp->rq.ring, RQ_QUANTA * 32);
	fixture_ring(f, &f->qp.object, &iqp->shadow, 64);

	f->cq.entries = CQ_SLOTS;
	fixture_ring(f, &f->cq.object, &f->cq.ring, SZ_4K);
	fixture_ring(f, &f->cq.object, &icq->shadow, 64);
	return f;
}

static inline struct irdma_qp *irdma_qp_of(struct fixture *f)
{
	return f->qp.object.priv;
}

static inline u64 irdma_word(const struct softhca_mem *ring, u32 quantum, u32 word)
{
	return softhca_mem_load_le64(ring, 32 * quantum + 8 * word);
}

static inline void irdma_put_words(const struct softhca_mem *ring, u32 quantum, const u64 *words,
				   size_t count)
{
	for (size_t i = 0; i < count; i++)
		softhca_mem_store_le64(ring, 32 * quantum + 8 * i, words[i]);
}

#define PUT_WORDS(ring, quantum, ...)						\
	irdma_put_words(ring, quantum, (const u64[]){ __VA_ARGS__ },		\
			sizeof((const u64[]){ __VA_ARGS__ }) / sizeof(u64))
#define PUT_SEND(f, quantum, ...)	PUT_WORDS(&irdma_qp_of(f)->sq.ring, quantum, __VA_ARGS__)
#define PUT_RECV(f, quantum, ...)	PUT_WORDS(&irdma_qp_of(f)->rq.ring, quantum, __VA_ARGS__)

#endif
