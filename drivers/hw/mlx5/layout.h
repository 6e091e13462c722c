/* SPDX-License-Identifier: GPL-2.0 */
/* The rings and the doorbell page of ConnectX-4 and later, where they differ from Hermon's. */
#ifndef SOFTHCA_MLX5_LAYOUT_H
#define SOFTHCA_MLX5_LAYOUT_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/types.h>

/* QP, CQ and SRQ numbers, user indices and consumer indices are all this wide. */
#define MLX5_NUMBER		GENMASK(23, 0)

/* A send WQE starts on a block, and takes as many as it needs. */
#define MLX5_BLOCK_SHIFT	6
#define MLX5_BLOCK		BIT(MLX5_BLOCK_SHIFT)

struct mlx5_qp_record {
	__be32 receives;
	__be32 send_blocks;
};

#define MLX5_OP_UMR		0x25

#define MLX5_WQE_INDEX		GENMASK(23, 8)
#define MLX5_WQE_OPCODE		GENMASK(7, 0)
#define MLX5_WQE_QPN		GENMASK(31, 8)
#define MLX5_WQE_UNITS		GENMASK(7, 0)
#define MLX5_WQE_FENCE		GENMASK(7, 5)
/* This mode waits only for an earlier UMR. Each higher one waits for READs too. */
#define MLX5_SMALL_FENCE	1

/* @immediate: or the key to invalidate, or that which a UMR changes */
struct mlx5_control_seg {
	__be32 index_opcode;
	__be32 qpn_units;
	u8 signature;
	u8 reserved[2];
	u8 flags;
	__be32 immediate;
};

struct mlx5_xrc_seg {
	__be32 srqn;
	__be32 reserved[3];
};

#define MLX5_AV_EXTENDED	BIT(31)
#define MLX5_AV_SL		GENMASK(3, 0)
#define MLX5_AV_PRIORITY	GENMASK(3, 1)
#define MLX5_AV_PATH_BITS	GENMASK(6, 0)
#define MLX5_AV_GLOBAL		BIT(30)
#define MLX5_AV_GID_INDEX	GENMASK(27, 20)
#define MLX5_AV_FLOW_LABEL	GENMASK(19, 0)

/* @dlid: on Ethernet, a UDP source port */
struct mlx5_av_seg {
	union {
		__be32 qkey;
		__be64 dc_key;
	};
	__be32 extended_qpn;
	u8 rate_sl;
	u8 path_bits;
	__be16 dlid;
};

/* It follows a struct mlx5_av_seg that has MLX5_AV_EXTENDED. */
struct mlx5_av_extension {
	__be32 reserved;
	u8 mac[6];
	u8 traffic_class;
	u8 hop_limit;
	__be32 global_gid_flow;
	u8 dgid[16];
};

/* A UMR (user-mode memory registration) sets the fields of a key that its mask names. */
#define MLX5_UMR_INLINE		BIT(7)
#define MLX5_UMR_LENGTH		BIT_ULL(0)
#define MLX5_UMR_START		BIT_ULL(6)
#define MLX5_UMR_TAG		BIT_ULL(13)
#define MLX5_UMR_QPN		BIT_ULL(14)
#define MLX5_UMR_RIGHTS		GENMASK_ULL(21, 18)
#define MLX5_UMR_FREE		BIT_ULL(29)

struct mlx5_umr_seg {
	u8 flags;
	u8 reserved1[3];
	__be16 list_units;
	__be16 list_offset;
	__be64 mask;
	u8 reserved2[32];
};

#define MLX5_MKEY_FREE		BIT(6)
#define MLX5_MKEY_READ		BIT(4)
#define MLX5_MKEY_WRITE		BIT(5)
#define MLX5_MKEY_ATOMIC	BIT(6)
#define MLX5_MKEY_QPN		GENMASK(31, 8)
#define MLX5_MKEY_TAG		GENMASK(7, 0)

struct mlx5_mkey_seg {
	u8 status;
	u8 reserved1;
	u8 rights;
	u8 reserved2;
	__be32 qpn_tag;
	__be32 reserved3[2];
	__be64 start;
	__be64 length;
	__be32 reserved4[8];
};

static_assert(sizeof(struct mlx5_av_seg) + sizeof(struct mlx5_av_extension) == 48);
static_assert(sizeof(struct mlx5_umr_seg) == 48 && sizeof(struct mlx5_mkey_seg) == 64);

#define MLX5_CQE_GRH		BIT(28)
#define MLX5_CQE_SL		GENMASK(27, 24)
#define MLX5_CQE_WQE_OPCODE	GENMASK(31, 24)
#define MLX5_CQE_OPCODE		GENMASK(7, 4)
#define MLX5_CQE_SOLICITED	BIT(1)
#define MLX5_CQE_OWNER		BIT(0)

enum mlx5_cqe_opcode {
	MLX5_CQE_SENT = 0,
	MLX5_CQE_WRITE_IMMEDIATE = 1,
	MLX5_CQE_SEND = 2,
	MLX5_CQE_SEND_IMMEDIATE = 3,
	MLX5_CQE_SEND_INVALIDATE = 4,
	MLX5_CQE_RESIZE = 5,
	MLX5_CQE_SEND_ERROR = 13,
	MLX5_CQE_RECV_ERROR = 14,
};

/* On Ethernet, these take the place of the SL. */
enum mlx5_cqe_network {
	MLX5_CQE_IPV6 = 1,
	MLX5_CQE_IPV4 = 2,
};

/* The vendor's code for a receive whose DC message was cut short. UCX reposts only such a one. */
#define MLX5_VENDOR_ERROR_PSN	0x99

/*
 * It is the end of its slot, which has 64 or 128 bytes.
 * @immediate: or the invalidated key, or else the P_Key's index
 * @index: a send's first block or a receive's number, both running, or an SRQ's slot
 */
struct mlx5_cqe {
	u8 reserved1[17];
	u8 path_bits;
	u8 reserved2[4];
	__be16 slid;
	__be32 flags_source;
	__be32 offloads;
	__be32 user_index;
	__be32 immediate;
	__be32 reserved3;
	__be32 byte_count;
	union {
		__be64 timestamp;
		struct {
			u8 reserved4[6];
			u8 vendor_error;
			u8 syndrome;
		};
	};
	__be32 opcode_qpn;
	__be16 index;
	u8 signature;
	u8 opcode_owner;
};

static_assert(sizeof(struct mlx5_cqe) == 64);

/* The arm word of a CQ's record. Its low bits are the consumer's index. */
#define MLX5_ARM_SEQUENCE	GENMASK(29, 28)
#define MLX5_ARM_SOLICITED	BIT(24)

/* The doorbell page, or UAR. The arm word and then the CQN are stored here. */
#define MLX5_ARM_DOORBELL	0x20
/* Any of these four buffers takes the first two words of a WQE, or with BlueFlame all of it. */
#define MLX5_SEND_DOORBELLS	0x800
#define MLX5_SEND_STRIDE	0x100
#define MLX5_SEND_DOORBELLS_END	0xc00
#define MLX5_BLUEFLAME_SIZE	(2 * MLX5_SEND_STRIDE)

#endif
