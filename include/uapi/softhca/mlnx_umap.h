/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * mlnx_umap: queues that the kernel allocates and a process maps, on Tavor, Arbel
 * and Hermon. The names, numbers and layouts are those of illumos's revision 2.
 *
 * A process chooses this mode by passing struct mlnx_umap_context_in to the uverbs
 * command GET_CONTEXT. ALLOC_PD, CREATE_CQ, RESIZE_CQ, CREATE_QP and CREATE_SRQ then
 * take no driver input, and return the matching data_out structure. Every member is
 * in the CPU's byte order.
 */
#ifndef SOFTHCA_UAPI_MLNX_UMAP_H
#define SOFTHCA_UAPI_MLNX_UMAP_H

#include <linux/types.h>

#define MLNX_UMAP_IF_VERSION		2

/* What an mmap() offset names, and the key that goes with it. */
#define MLNX_UMAP_UARPG_RSRC		0x11	/* the doorbell page; the opener's pid */
#define MLNX_UMAP_BLUEFLAMEPG_RSRC	0x12	/* Hermon, while it has BlueFlame */
#define MLNX_UMAP_PID_RSRC		0x22	/* never mapped */
#define MLNX_UMAP_CQMEM_RSRC		0x33	/* a CQ's ring; its number */
#define MLNX_UMAP_QPMEM_RSRC		0x44	/* a QP's two rings; its number */
#define MLNX_UMAP_MRMEM_RSRC		0x55	/* never mapped */
#define MLNX_UMAP_SRQMEM_RSRC		0x66	/* an SRQ's slots; its number */
#define MLNX_UMAP_DBRMEM_RSRC		0x77	/* doorbell records; the kernel's choice */

#define MLNX_UMAP_RSRC_TYPE_MASK	0xff
#define MLNX_UMAP_RSRC_TYPE_SHIFT	8

/* An offset is a name, not a position: a mapping starts at its object's first byte. */
#define MLNX_UMAP_OFFSET(key, type, page_size) \
	((((__u64)(key) << MLNX_UMAP_RSRC_TYPE_SHIFT) | (type)) * (page_size))

#define MLNX_UMAP_MAGIC			0x756d6170	/* "umap" */

enum mlnx_umap_family {
	MLNX_UMAP_FAMILY_TAVOR = 1,
	MLNX_UMAP_FAMILY_ARBEL = 2,
	MLNX_UMAP_FAMILY_HERMON = 3,
};

/* The driver input and output of GET_CONTEXT. illumos has no such pair. */
struct mlnx_umap_context_in {
	__u32 magic;
	__u32 rev;
};

struct mlnx_umap_context_out {
	__u32 rev;
	__u32 family;
};

/*
 * In all that follow, mapoffset and maplen are arguments for mmap(). A doorbell
 * record (dbr) lies at its offset in the page that its own pair names; the pair is
 * zero where the family has no such record.
 */

/* numcqe counts slots, a power of two, of which one stays free. */
typedef struct mlnx_umap_cq_data_out_s {
	__u32 mcq_rev;
	__u32 mcq_cqnum;
	__aligned_u64 mcq_mapoffset;
	__aligned_u64 mcq_maplen;
	__u32 mcq_numcqe;
	__u32 mcq_cqesz;
	__aligned_u64 mcq_armdbr_mapoffset;
	__aligned_u64 mcq_armdbr_maplen;
	__aligned_u64 mcq_polldbr_mapoffset;
	__aligned_u64 mcq_polldbr_maplen;
	__u32 mcq_armdbr_offset;
	__u32 mcq_polldbr_offset;
} mlnx_umap_cq_data_out_t;

/*
 * off is where a ring starts in the mapping, and desc_addr is what the adapter calls
 * that place. numwqe and wqesz are powers of two. Hermon's sq_numwqe includes
 * sq_headroomwqes slots that must stay unused. A QP on an SRQ has no receive slots.
 */
typedef struct mlnx_umap_qp_data_out_s {
	__u32 mqp_rev;
	__u32 mqp_qpnum;
	__aligned_u64 mqp_mapoffset;
	__aligned_u64 mqp_maplen;
	__u32 mqp_rq_off;
	__u32 mqp_rq_desc_addr;
	__u32 mqp_rq_numwqe;
	__u32 mqp_rq_wqesz;
	__u32 mqp_sq_off;
	__u32 mqp_sq_desc_addr;
	__u32 mqp_sq_numwqe;
	__u32 mqp_sq_wqesz;
	__aligned_u64 mqp_sdbr_mapoffset;
	__aligned_u64 mqp_sdbr_maplen;
	__aligned_u64 mqp_rdbr_mapoffset;
	__aligned_u64 mqp_rdbr_maplen;
	__u32 mqp_sdbr_offset;
	__u32 mqp_rdbr_offset;
	__u32 mqp_sq_headroomwqes;
	__u32 mqp_reserved;
} mlnx_umap_qp_data_out_t;

/* numwqe counts slots, of which one stays on the free list. */
typedef struct mlnx_umap_srq_data_out_s {
	__u32 msrq_rev;
	__u32 msrq_srqnum;
	__aligned_u64 msrq_mapoffset;
	__aligned_u64 msrq_maplen;
	__u32 msrq_desc_addr;
	__u32 msrq_numwqe;
	__u32 msrq_wqesz;
	__u32 msrq_pad1;
	__aligned_u64 msrq_rdbr_mapoffset;
	__aligned_u64 msrq_rdbr_maplen;
	__u32 msrq_rdbr_offset;
	__u32 msrq_reserved;
} mlnx_umap_srq_data_out_t;

/* pdnum goes into address vectors. */
typedef struct mlnx_umap_pd_data_out_s {
	__u32 mpd_rev;
	__u32 mpd_pdnum;
} mlnx_umap_pd_data_out_t;

#endif
