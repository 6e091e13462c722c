// SPDX-License-Identifier: GPL-2.0
/* What the kernel says of each queue, and what its new memory holds. */
#include "raw.h"

#include <sys/param.h>

#include "end.h"

#define SEGMENT_SIZE	16
#define CQE_OWNER	0x80

/* These spell the numbers out, so that a slip in the header shows. */
static uint64_t offset_of(uint64_t key, uint8_t type)
{
	return (key << 8 | type) * PAGE;
}

static void expect_record(bool exists, uint64_t mapoffset, uint64_t maplen, uint32_t offset,
			  uint32_t size)
{
	if (!exists) {
		expect_equal(mapoffset | maplen | offset, 0);
		return;
	}
	expect_equal(mapoffset / PAGE & 0xff, 0x77);
	expect_equal(maplen, PAGE);
	expect(offset % size == 0 && offset + size <= maplen);
}

static uint32_t record_size(const struct raw *raw)
{
	return raw->family == MLNX_UMAP_FAMILY_ARBEL ? 8 : 4;
}

static void describes_cq(void)
{
	struct raw raw;
	const mlnx_umap_cq_data_out_t *cq = &raw.cq.umap;
	bool has_records;

	raw_open(&raw);
	raw_create_queues(&raw);
	expect_equal(raw.pd.umap.mpd_rev, 2);
	expect(raw.pd.umap.mpd_pdnum && raw.pd.umap.mpd_pdnum < 1 << 24);

	expect_equal(cq->mcq_rev, 2);
	expect_equal(cq->mcq_mapoffset, offset_of(cq->mcq_cqnum, 0x33));
	expect_equal(cq->mcq_numcqe, 512);
	expect_equal(raw.cq.verbs.cqe, 511);
	expect_equal(cq->mcq_cqesz, 32);
	expect_equal(cq->mcq_maplen, 512 * 32);

	has_records = raw.family != MLNX_UMAP_FAMILY_TAVOR;
	expect_record(has_records, cq->mcq_polldbr_mapoffset, cq->mcq_polldbr_maplen,
		      cq->mcq_polldbr_offset, record_size(&raw));
	expect_record(has_records, cq->mcq_armdbr_mapoffset, cq->mcq_armdbr_maplen,
		      cq->mcq_armdbr_offset, record_size(&raw));
	if (has_records)
		expect_equal(cq->mcq_armdbr_offset, cq->mcq_polldbr_offset + record_size(&raw));
}

/* Return: its length. */
static uint32_t expect_ring(uint32_t slots, uint32_t stride, uint32_t address)
{
	expect(slots >= RAW_DEPTH && powerof2(slots));
	expect(stride >= RAW_SGES * SEGMENT_SIZE && powerof2(stride));
	expect_equal(address % stride, 0);
	return slots * stride;
}

static void describes_srq(void)
{
	struct raw raw;
	const mlnx_umap_srq_data_out_t *srq = &raw.srq.umap;

	raw_open(&raw);
	raw_create_queues(&raw);
	expect_equal(srq->msrq_rev, 2);
	expect_equal(srq->msrq_mapoffset, offset_of(srq->msrq_srqnum, 0x66));
	expect_equal(srq->msrq_maplen,
		     expect_ring(srq->msrq_numwqe, srq->msrq_wqesz, srq->msrq_desc_addr));
	expect_equal(raw.srq.verbs.max_wr, srq->msrq_numwqe - 1);
	expect_record(raw.family != MLNX_UMAP_FAMILY_TAVOR, srq->msrq_rdbr_mapoffset,
		      srq->msrq_rdbr_maplen, srq->msrq_rdbr_offset, record_size(&raw));
	expect_equal(srq->msrq_pad1 | srq->msrq_reserved, 0);
}

/* Return: where the send queue ends. */
static uint32_t expect_send_queue(const struct raw *raw, const struct qp_reply *reply)
{
	const mlnx_umap_qp_data_out_t *qp = &reply->umap;
	uint32_t end = qp->mqp_sq_off +
		       expect_ring(qp->mqp_sq_numwqe, qp->mqp_sq_wqesz, qp->mqp_sq_desc_addr);

	expect_equal(qp->mqp_rev, 2);
	expect_equal(qp->mqp_qpnum, reply->verbs.qpn);
	expect_equal(qp->mqp_mapoffset, offset_of(qp->mqp_qpnum, 0x44));
	expect(end <= qp->mqp_maplen);
	expect_equal(qp->mqp_sq_headroomwqes,
		     raw->family == MLNX_UMAP_FAMILY_HERMON ? 2048 / qp->mqp_sq_wqesz + 1 : 0);
	expect_equal(reply->verbs.max_send_wr, qp->mqp_sq_numwqe - qp->mqp_sq_headroomwqes);
	expect_record(raw->family == MLNX_UMAP_FAMILY_ARBEL, qp->mqp_sdbr_mapoffset,
		      qp->mqp_sdbr_maplen, qp->mqp_sdbr_offset, record_size(raw));
	expect_equal(qp->mqp_reserved, 0);
	return end;
}

static void describes_qp(void)
{
	struct raw raw;
	const mlnx_umap_qp_data_out_t *qp = &raw.qp.umap;
	uint32_t sq_end, rq_end;

	raw_open(&raw);
	raw_create_queues(&raw);
	sq_end = expect_send_queue(&raw, &raw.qp);
	rq_end = qp->mqp_rq_off +
		 expect_ring(qp->mqp_rq_numwqe, qp->mqp_rq_wqesz, qp->mqp_rq_desc_addr);
	expect(rq_end <= qp->mqp_maplen);
	expect(rq_end <= qp->mqp_sq_off || sq_end <= qp->mqp_rq_off);
	expect_record(raw.family != MLNX_UMAP_FAMILY_TAVOR, qp->mqp_rdbr_mapoffset,
		      qp->mqp_rdbr_maplen, qp->mqp_rdbr_offset, record_size(&raw));
}

static void describes_qp_on_srq(void)
{
	struct qp_reply reply;
	const mlnx_umap_qp_data_out_t *qp = &reply.umap;
	struct raw raw;

	raw_open(&raw);
	raw_create_queues(&raw);
	reply = raw_create_qp(&raw, true);
	expect_send_queue(&raw, &reply);
	expect_equal(qp->mqp_rq_numwqe | qp->mqp_rq_wqesz, 0);
	expect_equal(qp->mqp_rq_off, qp->mqp_maplen);
	expect_equal(qp->mqp_rq_desc_addr, qp->mqp_maplen);
	expect_record(false, qp->mqp_rdbr_mapoffset, qp->mqp_rdbr_maplen, qp->mqp_rdbr_offset, 0);
}

static void clear_ownership(uint8_t *ring, const mlnx_umap_cq_data_out_t *cq)
{
	for (size_t at = cq->mcq_cqesz - 1; at < cq->mcq_maplen; at += cq->mcq_cqesz) {
		expect_equal(ring[at], CQE_OWNER);
		ring[at] = 0;
	}
}

/* Each round dirties the pages that the next is likely to get. */
static void starts_zeroed(void)
{
	struct raw raw;

	raw_open(&raw);
	for (int round = 0; round < 4; round++) {
		uint8_t *bytes[ARRAY_SIZE(raw.names)];

		raw_create_queues(&raw);
		for (size_t i = 0; i < raw.num_names; i++) {
			bytes[i] = raw_map(raw.fd, raw.names[i]);
			expect(bytes[i]);
			if (i == CQ_RING)
				clear_ownership(bytes[i], &raw.cq.umap);
			expect(is_zero(bytes[i], roundup(raw.names[i].length, PAGE)));
		}
		for (size_t i = 0; i < raw.num_names; i++) {
			memset(bytes[i], 0xa5, roundup(raw.names[i].length, PAGE));
			raw_unmap(bytes[i], raw.names[i]);
		}
		raw_destroy_queues(&raw);
	}
}

static bool creates_qp(const struct end *end, struct umap_qp_attr *attr)
{
	struct umap_qp *qp = umap_create_qp(end->device, attr);

	return qp && !umap_destroy_qp(qp);
}

static bool creates_srq(const struct end *end, struct umap_srq_attr *attr)
{
	struct umap_srq *srq = umap_create_srq(end->device, attr);

	return srq && !umap_destroy_srq(srq);
}

/* Each family's limits are among these sizes. A refusal leaves the attributes as they were. */
static void capacities_repeat(void)
{
	static const uint32_t sizes[] = { 27, 31, 32, 59, 460, 928, 972, 16351, 16384, 65535 };
	unsigned int created = 0;
	struct end end = {};

	open_end(&end);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct umap_qp_attr qps[] = { end.attr, end.attr, end.attr, end.attr };
		struct umap_srq_attr srq = { .max_recvs = sizes[i] };

		qps[0].max_sends = sizes[i];
		qps[0].max_recvs = sizes[i];
		qps[0].max_send_sges = RAW_SGES;
		qps[1].max_send_sges = sizes[i];
		qps[2].max_recv_sges = sizes[i];
		qps[3].max_inline = sizes[i];
		for (size_t j = 0; j < ARRAY_SIZE(qps); j++) {
			if (creates_qp(&end, &qps[j])) {
				expect(creates_qp(&end, &qps[j]));
				created++;
			}
		}
		if (creates_srq(&end, &srq))
			expect(creates_srq(&end, &srq));
	}
	expect(created > ARRAY_SIZE(sizes));
}

const struct test_case layout_cases[] = {
	{ "the fields of a PD and a CQ", describes_cq },
	{ "the fields of an SRQ", describes_srq },
	{ "the fields of a QP", describes_qp },
	{ "the fields of a QP on an SRQ", describes_qp_on_srq },
	{ "new memory is zero but for the CQEs' ownership", starts_zeroed },
	{ "the capacities that are reported can be asked for", capacities_repeat },
	{}
};
