// SPDX-License-Identifier: GPL-2.0
/* The OneConnect "Skyhawk": identity and limits. Its manual page gives their sources. */
#include "ocrdma.h"

/* The provider indexes a table of this size by QP number, unchecked. */
#define OCRDMA_QP_TABLE_SIZE	2048
#define OCRDMA_FIRST_QPN	2
#define OCRDMA_MAX_QP		(OCRDMA_QP_TABLE_SIZE - OCRDMA_FIRST_QPN)
#define OCRDMA_MAX_WR		(OCRDMA_MAX_RING_BYTES / OCRDMA_SEND_STRIDE - 1)
#define OCRDMA_MAX_READS	16

static int ocrdma_adjust_qp(const struct softhca_qp *qp, struct softhca_qp_change *change)
{
	if (!(change->mask & IB_QP_PATH_MTU) || change->attr.path_mtu >= IB_MTU_512)
		return 0;
	return softhca_refuse_modify_qp(qp, -EINVAL, "path_mtu is below this adapter's least, 512");
}

static const struct softhca_model ocrdma_model = {
	.name = "Emulex OneConnect",
	.hca_type = "OCe14000",
	.board_id = "Skyhawk",
	.fw_version = OCRDMA_FW_VERSION,
	.driver_id = RDMA_DRIVER_OCRDMA,
	.abi_version = OCRDMA_ABI_VERSION,
	.pci_vendor = 0x10df,
	.pci_device = 0x0720,
	.pci_driver = "be2net",
	.pcie_generation = 3,
	.pcie_lanes = 8,
	.attrs = {
		.vendor_id = 0x10df,
		.vendor_part_id = 0x0720,
		.device_cap_flags = IB_DEVICE_CURR_QP_STATE_MOD | IB_DEVICE_RC_RNR_NAK_GEN |
				    IB_DEVICE_SYS_IMAGE_GUID | IB_DEVICE_MEM_MGT_EXTENSIONS,
		.max_mr_size = SZ_1T,
		.max_qp = OCRDMA_MAX_QP,
		.max_qp_wr = OCRDMA_MAX_WR,
		.max_send_sge = OCRDMA_MAX_SEND_SGE,
		.max_recv_sge = OCRDMA_MAX_RECV_SGE,
		.max_sge_rd = OCRDMA_MAX_SEND_SGE,
		.max_cq = 2048,
		.max_cqe = OCRDMA_CQ_SLOTS - 1,
		.max_mr = 16384,
		.max_pd = 2048,
		.max_qp_rd_atom = OCRDMA_MAX_READS,
		.max_qp_init_rd_atom = OCRDMA_MAX_READS,
		.max_res_rd_atom = OCRDMA_MAX_READS * OCRDMA_MAX_QP,
		.atomic_cap = IB_ATOMIC_NONE,
		.max_ah = 512,
		.max_srq = 2048,
		.max_srq_wr = OCRDMA_MAX_WR,
		.max_srq_sge = OCRDMA_MAX_RECV_SGE,
		.max_pkeys = 1,
		.local_ca_ack_delay = 15,
	},
	.limits = {
		.first_qpn = OCRDMA_FIRST_QPN,
		.last_qpn = OCRDMA_QP_TABLE_SIZE - 1,
		.max_inline = OCRDMA_MAX_INLINE,
		/* UC passes the driver's first check, and ocrdma_create_qp() refuses it. */
		.qp_types = BIT(IB_QPT_RC) | BIT(IB_QPT_UC) | BIT(IB_QPT_UD),
		.send_opcodes = BIT_ULL(IB_WR_SEND) | BIT_ULL(IB_WR_SEND_WITH_IMM) |
				BIT_ULL(IB_WR_RDMA_WRITE) | BIT_ULL(IB_WR_RDMA_WRITE_WITH_IMM) |
				BIT_ULL(IB_WR_RDMA_READ),
	},
	.port = {
		.max_mtu = IB_MTU_4096,
		.max_msg_size = SZ_2G,
		.gids = 16,
		.pkeys = 1,
		.pma_counters = SOFTHCA_PMA_32_BITS,
		.width = IB_WIDTH_4X,
		.speed = IB_SPEED_QDR,
	},
	.adjust_qp = ocrdma_adjust_qp,
	.abi = &ocrdma_abi,
};

SOFTHCA_LINK_TYPE(ocrdma_type, "ocrdma", &ocrdma_model, SOFTHCA_ROCE_V2);
module_softhca_types(&ocrdma_type);

MODULE_DESCRIPTION("Software RDMA adapter with the Emulex OneConnect user ABI");
MODULE_LICENSE("GPL");
