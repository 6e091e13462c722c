// SPDX-License-Identifier: GPL-2.0
/* Identity and limits. Documentation/adapters/mthca.md says where each figure comes from. */
#include <linux/sizes.h>
#include <softhca/mthca-abi.h>

#include "../mellanox/qp.h"
#include "mthca.h"

/* The adapter keeps the lowest numbers of each kind for itself. */
#define FIRST_QPN	1024
#define FIRST_CQN	128
#define FIRST_SRQN	64

#define MAX_QP		(MTHCA_QP_NUMBERS - FIRST_QPN)
#define MAX_MR		131056
#define MAX_READS_IN	4
#define MAX_GROUPS	8192
#define MAX_GROUP_QPS	56

#define FIRMWARE(major, minor, patch)	((u64)(major) << 32 | (minor) << 16 | (patch))

#define MTHCA_ATTRS(part, max_wr, max_wqe)					\
	.vendor_id = MLNX_VENDOR_ID,						\
	.vendor_part_id = (part),						\
	.device_cap_flags = IB_DEVICE_CURR_QP_STATE_MOD |			\
			    IB_DEVICE_PORT_ACTIVE_EVENT |			\
			    IB_DEVICE_SYS_IMAGE_GUID | IB_DEVICE_RC_RNR_NAK_GEN,	\
	.max_mr_size = U64_MAX,							\
	.max_qp = MAX_QP,							\
	.max_qp_wr = (max_wr),							\
	.max_send_sge = MTHCA_MAX_SGE(max_wqe),					\
	.max_recv_sge = MTHCA_MAX_SGE(max_wqe),					\
	.max_sge_rd = MTHCA_MAX_SGE(max_wqe),					\
	.max_cq = SZ_64K - FIRST_CQN,						\
	.max_cqe = SZ_128K - 1,							\
	.max_mr = MAX_MR,							\
	.max_pd = SZ_32K,							\
	.max_ah = INT_MAX,							\
	.max_qp_rd_atom = MAX_READS_IN,						\
	.max_res_rd_atom = MAX_READS_IN * MAX_QP,				\
	.max_qp_init_rd_atom = 128,						\
	.atomic_cap = IB_ATOMIC_HCA,						\
	.max_mcast_grp = MAX_GROUPS,						\
	.max_mcast_qp_attach = MAX_GROUP_QPS,					\
	.max_total_mcast_qp_attach = MAX_GROUPS * MAX_GROUP_QPS,		\
	.max_srq = SZ_1K - FIRST_SRQN,						\
	.max_srq_wr = (max_wr),							\
	.max_pkeys = 64,							\
	.local_ca_ack_delay = 15

#define MTHCA_LIMITS(max_wqe) {							\
	.first_qpn = FIRST_QPN,							\
	.last_qpn = MTHCA_QP_NUMBERS - 1,					\
	.first_cqn = FIRST_CQN,							\
	.first_srqn = FIRST_SRQN,						\
	.first_pdn = 1,								\
	.max_inline = MTHCA_MAX_INLINE(max_wqe),				\
	.unadvertised_mw = MAX_MR,						\
	.qp_types = BIT(IB_QPT_RC) | BIT(IB_QPT_UC) | BIT(IB_QPT_UD),		\
	.send_opcodes = BIT_ULL(IB_WR_SEND) | BIT_ULL(IB_WR_SEND_WITH_IMM) |	\
			BIT_ULL(IB_WR_RDMA_WRITE) |				\
			BIT_ULL(IB_WR_RDMA_WRITE_WITH_IMM) |			\
			BIT_ULL(IB_WR_RDMA_READ) | BIT_ULL(IB_WR_BIND_MW) |	\
			BIT_ULL(IB_WR_ATOMIC_CMP_AND_SWP) |			\
			BIT_ULL(IB_WR_ATOMIC_FETCH_AND_ADD),			\
}

/* The provider builds a GID index on the assumption that a port has 32. */
#define MTHCA_PORT(lane_speed) {		\
	.max_mtu = IB_MTU_2048,			\
	.max_msg_size = SZ_2G,			\
	.gids = 32,				\
	.pkeys = 64,				\
	.pma_counters = SOFTHCA_PMA_32_BITS,	\
	.width = IB_WIDTH_4X,			\
	.speed = (lane_speed),			\
}

static int mthca_adjust_qp(const struct softhca_qp *qp, struct softhca_qp_change *change)
{
	struct ib_qp_attr *attr = &change->attr;

	mlnx_round_read_depths(qp, attr);
	if (!(change->mask & IB_QP_PATH_MTU) || attr->path_mtu <= IB_MTU_2048)
		return 0;
	/*
	 * The driver refuses a larger MTU. On RoCE, which the cards never spoke, rdma_cm takes
	 * one from the netdev without asking the port. Its paths are known by their flow label.
	 */
	if (change->mask & IB_QP_AV && attr->ah_attr.grh.flow_label)
		return 0;
	return softhca_refuse_modify_qp(qp, -EINVAL, "path_mtu is above this adapter's most, 2048");
}

static const struct softhca_model tavor_model = {
	.name = "Mellanox InfiniHost",
	.hca_type = "MT23108",
	.board_id = "softhca",
	.fw_version = "3.5.0",
	.driver_id = RDMA_DRIVER_MTHCA,
	.abi_version = MTHCA_UVERBS_ABI_VERSION,
	.pci_vendor = MLNX_PCI_VENDOR,
	.pci_device = TAVOR_PCI_DEVICE,
	.pci_driver = "ib_mthca",
	.attrs = {
		MTHCA_ATTRS(TAVOR_PCI_DEVICE, 65535, TAVOR_MAX_WQE),
		.fw_ver = FIRMWARE(3, 5, 0),
		.max_srq_sge = 31,
	},
	.limits = MTHCA_LIMITS(TAVOR_MAX_WQE),
	.port = MTHCA_PORT(IB_SPEED_SDR),
	.adjust_qp = mthca_adjust_qp,
	.abi = &tavor_abi,
};

static const struct softhca_model arbel_model = {
	.name = "Mellanox InfiniHost III Ex",
	.hca_type = "MT25208",
	.board_id = "softhca",
	.fw_version = "5.3.0",
	.driver_id = RDMA_DRIVER_MTHCA,
	.abi_version = MTHCA_UVERBS_ABI_VERSION,
	.pci_vendor = MLNX_PCI_VENDOR,
	.pci_device = ARBEL_PCI_DEVICE,
	.pci_driver = "ib_mthca",
	.pcie_generation = 1,
	.pcie_lanes = 8,
	.attrs = {
		MTHCA_ATTRS(ARBEL_PCI_DEVICE, 16384, ARBEL_MAX_WQE),
		.fw_ver = FIRMWARE(5, 3, 0),
		.max_srq_sge = MTHCA_MAX_SGE(ARBEL_MAX_WQE),
	},
	.limits = MTHCA_LIMITS(ARBEL_MAX_WQE),
	.port = MTHCA_PORT(IB_SPEED_DDR),
	.adjust_qp = mthca_adjust_qp,
	.abi = &arbel_abi,
};

SOFTHCA_LINK_TYPE(tavor, "tavor", &tavor_model, SOFTHCA_ROCE_V2);
SOFTHCA_LINK_TYPE(arbel, "arbel", &arbel_model, SOFTHCA_ROCE_V2);
SOFTHCA_LINK_TYPE(tavor_ib, "tavor-ib", &tavor_model, SOFTHCA_INFINIBAND);
SOFTHCA_LINK_TYPE(arbel_ib, "arbel-ib", &arbel_model, SOFTHCA_INFINIBAND);
module_softhca_types(&tavor, &arbel, &tavor_ib, &arbel_ib);

MODULE_DESCRIPTION("Software RDMA adapters with the user ABI of Mellanox Tavor and Arbel");
MODULE_LICENSE("GPL");
