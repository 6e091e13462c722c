/* SPDX-License-Identifier: GPL-2.0 */
/* The opcodes and WQE segments that the Mellanox families have in common. */
#ifndef MLNX_SEGMENTS_H
#define MLNX_SEGMENTS_H

#include <linux/bitfield.h>
#include <softhca/format.h>

#define MLNX_VENDOR_ID		0x02c9
#define MLNX_PCI_VENDOR		0x15b3

/* A WQE's size is six bits that count these. */
#define MLNX_WQE_UNIT		16
#define MLNX_WQE_SIZE		GENMASK(5, 0)
#define MLNX_WQE_FENCE		BIT(6)
#define MLNX_WQE_OPCODE		GENMASK(4, 0)
#define MLNX_WQE_SOLICITED	BIT(1)
#define MLNX_WQE_SIGNALED	BIT(3)

enum mlnx_opcode {
	MLNX_OP_NOP = 0x00,
	MLNX_OP_SEND_INVALIDATE = 0x01,		/* from Hermon on */
	MLNX_OP_WRITE = 0x08,
	MLNX_OP_WRITE_IMMEDIATE = 0x09,
	MLNX_OP_SEND = 0x0a,
	MLNX_OP_SEND_IMMEDIATE = 0x0b,
	MLNX_OP_READ = 0x10,
	MLNX_OP_COMPARE_SWAP = 0x11,
	MLNX_OP_FETCH_ADD = 0x12,
	MLNX_OP_BIND = 0x18,
	MLNX_OP_LOCAL_INVALIDATE = 0x1b,	/* Hermon only */
};

/* Ends a receive's scatter list. No region has this key. */
#define MLNX_END_LKEY		0x100
/* In byte_count: that many bytes follow the word, in place of a key and an address. */
#define MLNX_DATA_INLINE	BIT(31)
#define MLNX_DATA_LENGTH	GENMASK(30, 0)

struct mlnx_data_seg {
	__be32 byte_count;
	__be32 lkey;
	__be64 address;
};

struct mlnx_remote_seg {
	__be64 address;
	__be32 rkey;
	__be32 reserved;
};

struct mlnx_atomic_seg {
	__be64 swap_add;
	__be64 compare;
};

#define MLNX_BIND_READ		BIT(29)
#define MLNX_BIND_WRITE		BIT(30)
#define MLNX_BIND_ATOMIC	BIT(31)

struct mlnx_bind_seg {
	__be32 rights;
	__be32 kind;		/* Hermon only */
	__be32 new_rkey;
	__be32 lkey;
	__be64 address;
	__be64 length;
};

#define MLNX_AV_PORT		GENMASK(25, 24)
#define MLNX_AV_PD		GENMASK(23, 0)
#define MLNX_AV_GLOBAL		BIT(7)
#define MLNX_AV_PATH_BITS	GENMASK(6, 0)
#define MLNX_AV_SL		GENMASK(31, 28)
#define MLNX_AV_TRAFFIC_CLASS	GENMASK(27, 20)
#define MLNX_AV_FLOW_LABEL	GENMASK(19, 0)

struct mlnx_av {
	__be32 port_pd;
	u8 reserved1;
	u8 global_path_bits;
	__be16 dlid;
	u8 reserved2;
	u8 gid_index;
	u8 rate;
	u8 hop_limit;
	__be32 sl_class_flow;
	u8 dgid[16];
};

static_assert(sizeof(struct mlnx_av) == 32);

bool mlnx_decode_opcode(struct softhca_send *wr, u8 opcode);

static inline unsigned int mlnx_decode_flags(u32 flags, bool fence)
{
	return (flags & MLNX_WQE_SIGNALED ? IB_SEND_SIGNALED : 0) |
	       (flags & MLNX_WQE_SOLICITED ? IB_SEND_SOLICITED : 0) |
	       (fence ? IB_SEND_FENCE : 0);
}

void mlnx_decode_scatter(struct softhca_wqe *wqe, const struct softhca_mem *ring, size_t offset,
			 u32 max_sge);
void mlnx_decode_av(struct softhca_send *wr, const struct softhca_qp *qp, const struct mlnx_av *av);

#endif
