// SPDX-License-Identifier: GPL-2.0
/* Intel E810: identity and limits. Documentation/adapters/irdma.md has their sources. */
#include <linux/pci_ids.h>

#include "irdma.h"

#define E810_DEVICE_ID		0x1592
#define E810_QP_NUMBERS		SZ_256K
#define E810_CQ_NUMBERS		SZ_512K
#define E810_PD_NUMBERS		SZ_256K
#define E810_FIRST_NUMBER	3	/* the card's driver keeps the lower ones */
#define E810_KEYS		(SZ_4M - 2)
#define E810_GROUP_MEMBERS	8
#define E810_MAX_CQE		(IRDMA_MAX_CQ_SIZE - 1)

static const struct softhca_model e810 = {
	.name = "Intel E810",
	.hca_type = "E810",
	.board_id = "E810-C-QSFP",
	.fw_version = "1.72",
	.driver_id = RDMA_DRIVER_IRDMA,
	.abi_version = IRDMA_ABI_VER,
	.pci_vendor = PCI_VENDOR_ID_INTEL,
	.pci_device = E810_DEVICE_ID,
	.pcie_generation = 4,
	.pcie_lanes = 16,
	.attrs = {
		.fw_ver = 1ULL << 32 | 72,
		.vendor_id = PCI_VENDOR_ID_INTEL,
		.vendor_part_id = E810_DEVICE_ID,
		.hw_ver = 2,
		.device_cap_flags = IB_DEVICE_MEM_WINDOW | IB_DEVICE_RC_RNR_NAK_GEN,
		.max_qp = E810_QP_NUMBERS - E810_FIRST_NUMBER,
		.max_qp_wr = (IRDMA_MAX_QUANTA - IRDMA_SQ_RESERVED) / IRDMA_CHUNK_QUANTA,
		.max_send_sge = IRDMA_MAX_SGE,
		.max_recv_sge = IRDMA_MAX_SGE,
		.max_sge_rd = IRDMA_MAX_SGE,
		.max_qp_rd_atom = 127,
		.max_qp_init_rd_atom = 255,
		.max_cq = E810_CQ_NUMBERS - E810_FIRST_NUMBER,
		.max_cqe = E810_MAX_CQE,
		.max_pd = E810_PD_NUMBERS - E810_FIRST_NUMBER,
		.max_mr_size = BIT_ULL(45),
		.max_mr = E810_KEYS,
		.max_mw = E810_KEYS,
		.max_ah = IRDMA_MAX_AH,
		.max_mcast_grp = E810_QP_NUMBERS,
		.max_mcast_qp_attach = E810_GROUP_MEMBERS,
		.max_total_mcast_qp_attach = E810_QP_NUMBERS * E810_GROUP_MEMBERS,
		.max_pkeys = 1,
	},
	.limits = {
		.first_qpn = E810_FIRST_NUMBER,
		.last_qpn = E810_QP_NUMBERS - 1,
		.first_cqn = E810_FIRST_NUMBER,
		.first_pdn = E810_FIRST_NUMBER,
		.max_ring_wr = IRDMA_MAX_QUANTA,
		.max_ring_cqe = IRDMA_CQ_SLOTS(E810_MAX_CQE),
		.max_inline = IRDMA_MAX_INLINE,
		.qp_types = BIT(IB_QPT_RC) | BIT(IB_QPT_UD),
		.send_opcodes = BIT_ULL(IB_WR_SEND) | BIT_ULL(IB_WR_SEND_WITH_IMM) |
				BIT_ULL(IB_WR_SEND_WITH_INV) | BIT_ULL(IB_WR_RDMA_WRITE) |
				BIT_ULL(IB_WR_RDMA_WRITE_WITH_IMM) | BIT_ULL(IB_WR_RDMA_READ) |
				BIT_ULL(IB_WR_BIND_MW) | BIT_ULL(IB_WR_LOCAL_INV),
		.can_rereg_mr = true,
	},
	.port = {
		.max_mtu = IB_MTU_4096,
		.max_msg_size = SZ_2G - 1,
		.gids = 32,
		.pkeys = 1,
		.ethernet_lid = 1,
		.width = IB_WIDTH_4X,
		.speed = IB_SPEED_EDR,
	},
	.abi = &irdma_abi,
};

SOFTHCA_LINK_TYPE(irdma_type, "irdma", &e810, IB_LINK_LAYER_ETHERNET);
module_softhca_types(&irdma_type);

MODULE_DESCRIPTION("Software Intel E810 RDMA adapter");
MODULE_LICENSE("GPL");
