/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Mellanox InfiniHost ("Tavor") and InfiniHost III ("Arbel"). They share their WQEs and
 * CQEs. Tavor is told everything through its doorbell page; Arbel also has doorbell
 * records, counters that the process keeps in memory.
 */
#ifndef MTHCA_H
#define MTHCA_H

#include <softhca/softhca.h>

#include "layout.h"

/* Above the word by which a CQE names it, a cookie has its WQE's MTHCA_NEXT_EVENT. */
#define MTHCA_COOKIE_EVENT	BIT_ULL(32)

#define TAVOR_PCI_DEVICE	0x5a44
#define ARBEL_PCI_DEVICE	0x6282

#define MTHCA_QP_NUMBERS	65536

/* The largest WQE, from which the limits on its contents follow. */
#define TAVOR_MAX_WQE		1008
#define ARBEL_MAX_WQE		496
#define MTHCA_MAX_SGE(max_wqe)								\
	(((max_wqe) - sizeof(struct mthca_next_seg) - sizeof(struct mthca_ud_seg)) /	\
	 sizeof(struct mlnx_data_seg))
#define MTHCA_MAX_INLINE(max_wqe)                                                                  \
	((max_wqe) - sizeof(struct mthca_next_seg) - sizeof(struct mlnx_remote_seg) -              \
	 sizeof(__be32))

/**
 * struct mthca_wq - a send queue, a receive queue or an SRQ
 * @offset: of slot 0 in the ring, which is also the adapter's address for it
 * @record: Arbel: how many WQEs have been posted, modulo 65536
 * @counter: Arbel: how many of those have been noticed
 * @next_slot: Arbel's SRQ: where the next WQE is
 * @notes: a FIFO of the links of WQEs that are posted and not yet fetched. Later posts
 *	overwrite links, so they are copied while the poster is held in its doorbell.
 *	Arbel's receives need none.
 * @noted: how many links have entered @notes
 * @fetched: how many have left it
 */
struct mthca_wq {
	u32 offset;
	u32 slots;
	u32 stride;
	struct softhca_mem record;
	u16 counter;
	u32 next_slot;
	struct softhca_mem notes;
	u32 noted;
	u32 fetched;
};

/* @records: in umap mode, the page that holds the doorbell records */
struct mthca_qp {
	struct softhca_mem ring;
	struct softhca_mem records;
	struct mthca_wq sq;
	struct mthca_wq rq;
};

struct mthca_srq {
	struct softhca_mem ring;
	struct mthca_wq wq;
};

/**
 * struct mthca_cq - a completion queue
 * @consumer: Tavor's count of the CQEs polled; Arbel's is in @consumer_record
 * @events: Arbel: how many have been raised
 * @compacts: umap mode: a resize moves the CQEs, which is otherwise the provider's job
 * @records: umap mode: the page that holds both records, offered at @records_offset
 */
struct mthca_cq {
	u32 producer;
	u32 consumer;
	u32 events;
	struct softhca_mem consumer_record;
	struct softhca_mem arm_record;
	bool compacts;
	struct softhca_mem records;
	u64 records_offset;
};

static inline bool mthca_is_arbel(const struct softhca_object *object)
{
	return object->model->pci_device == ARBEL_PCI_DEVICE;
}

static inline u32 mthca_slot_address(const struct mthca_wq *wq, u32 slot)
{
	return wq->offset + slot * wq->stride;
}

static inline size_t mthca_wq_end(const struct mthca_wq *wq)
{
	return mthca_slot_address(wq, wq->slots);
}

static inline u32 mthca_link_address(u64 link)
{
	return FIELD_GET(MTHCA_LINK_ADDRESS, link) * MTHCA_WQE_ALIGN;
}

/* layout.c */
int mthca_lay_out_qp(struct softhca_qp *qp, bool power_of_two);
int mthca_lay_out_srq(struct softhca_srq *srq, bool power_of_two);
size_t mthca_lay_out_cq(u32 *entries);

/* doorbell.c */
extern const struct softhca_doorbell_layout tavor_doorbells, arbel_doorbells;

/* format.c */
extern const struct softhca_format tavor_format, arbel_format;

/* wqe.c */
void mthca_decode_send(const struct softhca_qp *qp, u64 link, struct softhca_send *wr);
void mthca_decode_tavor_recv(const struct softhca_qp *qp, u64 link, struct softhca_wqe *wqe);
void mthca_decode_marked_recv(const struct softhca_mem *ring, u32 address, u32 max_sge,
			      struct softhca_wqe *wqe);

/* cqe.c */
void tavor_ring_cq(struct softhca_cq *cq, u64 value);
void arbel_ring_cq(struct softhca_cq *cq, u64 value);
bool mthca_write_cqe(struct softhca_cq *cq, const struct softhca_wc *wc);
enum softhca_arm arbel_armed(struct softhca_cq *cq);
void arbel_disarm(struct softhca_cq *cq);
bool mthca_cq_empty(struct softhca_cq *cq);
int mthca_switch_ring(struct softhca_cq *cq);

/* abi.c and umap.c */
extern const struct softhca_abi tavor_abi, arbel_abi;

int mthca_umap_open(struct softhca_context *ctx, struct ib_udata *udata);

#endif
