// SPDX-License-Identifier: GPL-2.0
/* The FastLinQ QL41000 with each of its two personalities: identity and limits. */
#include "qedr.h"

/* Keys are numbered from 2, above a tag, and must leave room for a receive's SGE count. */
static_assert(QEDR_RESERVED_LKEY < 2 << 8);
static_assert(((QEDR_MAX_KEYS + 1) << 8 | U8_MAX) <= QEDR_RECV_LKEY);

/* The driver lowers a valid path MTU to what the netdev carries. */
static int qedr_adjust_qp(const struct softhca_qp *qp, struct softhca_qp_change *change)
{
	if (change->attr.path_mtu <= IB_MTU_4096)
		change->attr.path_mtu = min(change->attr.path_mtu, change->active_mtu);
	return 0;
}

static int qedr_iw_adjust_qp(const struct softhca_qp *qp, struct softhca_qp_change *change)
{
	if (change->mask & (IB_QP_AV | IB_QP_PATH_MTU))
		return softhca_refuse_modify_qp(qp, -EINVAL,
						"on iWARP this adapter takes neither IBV_QP_AV nor IBV_QP_PATH_MTU");
	return 0;
}

#define QEDR_IDENTITY \
	.name = "QLogic FastLinQ", \
	.board_id = "QL41000", \
	.fw_version = "8.59.1.0", \
	.driver_id = RDMA_DRIVER_QEDR, \
	.abi_version = QEDR_ABI_VERSION, \
	.pci_vendor = 0x1077, \
	.pci_device = 0x8070, \
	.pci_driver = "qede", \
	.pcie_generation = 3, \
	.pcie_lanes = 8

#define QEDR_ATTRS \
	.fw_ver = 8 << 24 | 59 << 16 | 1 << 8, \
	.vendor_id = 0x1077, \
	.vendor_part_id = 0x8070, \
	.max_mr_size = SZ_1T, \
	.max_qp = QEDR_MAX_QPS, \
	.max_qp_wr = QEDR_MAX_WR, \
	.max_send_sge = QEDR_MAX_SEND_SGE, \
	.max_recv_sge = QEDR_MAX_RECV_SGE, \
	.max_sge_rd = QEDR_MAX_SEND_SGE, \
	.max_cq = QEDR_MAX_CQS, \
	.max_cqe = QEDR_MAX_CQE, \
	.max_mr = QEDR_MAX_KEYS, \
	.max_pd = QEDR_MAX_PDS, \
	.max_qp_rd_atom = QEDR_MAX_READS, \
	.max_qp_init_rd_atom = QEDR_MAX_READS, \
	.max_res_rd_atom = QEDR_MAX_READS * QEDR_MAX_QPS, \
	.max_srq = QEDR_MAX_SRQS, \
	.max_srq_wr = QEDR_MAX_WR, \
	.max_srq_sge = QEDR_MAX_RECV_SGE, \
	.local_ca_ack_delay = 15

#define QEDR_LIMITS \
	.first_qpn = QEDR_FIRST_QPN, \
	.last_qpn = QEDR_FIRST_QPN + QEDR_MAX_QPS - 1, \
	.first_srqn = 1, \
	.srq_limit_below_depth = true, \
	.max_inline = QEDR_MAX_INLINE

#define QEDR_PORT \
	.max_mtu = IB_MTU_4096, \
	.max_msg_size = QEDR_MAX_MESSAGE, \
	.pma_counters = SOFTHCA_PMA_UNREADABLE, \
	.width = IB_WIDTH_1X, \
	.speed = IB_SPEED_EDR

#define QEDR_CAPS	(IB_DEVICE_CURR_QP_STATE_MOD | IB_DEVICE_RC_RNR_NAK_GEN | \
			 IB_DEVICE_MEM_MGT_EXTENSIONS)
#define QEDR_OPCODES	(BIT_ULL(IB_WR_SEND) | BIT_ULL(IB_WR_SEND_WITH_INV) | \
			 BIT_ULL(IB_WR_RDMA_WRITE) | BIT_ULL(IB_WR_RDMA_READ))

static const struct softhca_model qedr_model = {
	QEDR_IDENTITY,
	.hca_type = "FastLinQ QL8070 RoCE",
	.attrs = {
		QEDR_ATTRS,
		.device_cap_flags = QEDR_CAPS | IB_DEVICE_XRC,
		.atomic_cap = IB_ATOMIC_GLOB,
		.max_ah = QEDR_MAX_QPS,
		.max_pkeys = 1,
	},
	.limits = {
		QEDR_LIMITS,
		.max_xrc_srqn = QEDR_MAX_XRC_SRQS,
		/* The provider would hand out a UD or UC QP that has no rings. */
		.qp_types = BIT(IB_QPT_RC) | BIT(IB_QPT_XRC_INI) | BIT(IB_QPT_XRC_TGT),
		.send_opcodes = QEDR_OPCODES | BIT_ULL(IB_WR_SEND_WITH_IMM) |
				BIT_ULL(IB_WR_RDMA_WRITE_WITH_IMM) |
				BIT_ULL(IB_WR_ATOMIC_CMP_AND_SWP) |
				BIT_ULL(IB_WR_ATOMIC_FETCH_AND_ADD),
	},
	.port = { QEDR_PORT, .gids = 128, .pkeys = 1 },
	.adjust_qp = qedr_adjust_qp,
	.abi = &qedr_abi,
};

static const struct softhca_model qedr_iw_model = {
	QEDR_IDENTITY,
	.hca_type = "FastLinQ QL8070 iWARP",
	.attrs = { QEDR_ATTRS, .device_cap_flags = QEDR_CAPS },
	.limits = {
		QEDR_LIMITS,
		.qp_types = BIT(IB_QPT_RC),
		.send_opcodes = QEDR_OPCODES,
		.read_sink_is_remote = true,
	},
	.port = { QEDR_PORT, .gids = 1 },
	.adjust_qp = qedr_iw_adjust_qp,
	.abi = &qedr_iw_abi,
};

SOFTHCA_LINK_TYPE(qedr_type, "qedr", &qedr_model, SOFTHCA_ROCE_V2);
SOFTHCA_LINK_TYPE(qedr_iw_type, "qedr-iw", &qedr_iw_model, SOFTHCA_IWARP);
module_softhca_types(&qedr_type, &qedr_iw_type);

MODULE_DESCRIPTION("Software RDMA adapter with the QLogic FastLinQ user ABI");
MODULE_LICENSE("GPL");
