// SPDX-License-Identifier: GPL-2.0
/* Intel E810 and X722: identity and limits. Documentation/adapters/irdma.md has their sources. */
#include <linux/pci_ids.h>

#include "counters.h"
#include "irdma.h"

#define E810_DEVICE_ID		0x1592
#define IRDMA_QP_NUMBERS	SZ_256K
#define E810_CQ_NUMBERS		SZ_512K
#define E810_PD_NUMBERS		SZ_256K
#define IRDMA_FIRST_NUMBER	3	/* the card's driver keeps the lower ones */
#define IRDMA_KEYS		(SZ_4M - 2)
#define E810_GROUP_MEMBERS	8
#define IRDMA_MAX_CQE		(IRDMA_MAX_CQ_SIZE - 1)
#define E810_READS_IN		127
#define E810_READS_OUT		255

#define X722_DEVICE_ID		0x37d0
#define X722_PD_NUMBERS		SZ_32K
#define X722_CQ_NUMBERS		SZ_128K
#define X722_READS_IN		63
#define X722_READS_OUT		127

static const struct softhca_vendor_counter e810_counters[] = {
	IRDMA_COUNTERS,
	IRDMA_CONGESTION_COUNTERS,
	SOFTHCA_SUM("RxUDP", SOFTHCA_RECEIVED_PACKETS),
	SOFTHCA_SUM("TxUDP", SOFTHCA_SENT_PACKETS),
	{ "tcpInSegs" }, { "tcpOutSegs" },
};

static const struct softhca_vendor_counter e810_iw_counters[] = {
	IRDMA_COUNTERS, IRDMA_CONGESTION_COUNTERS, IRDMA_IWARP_COUNTERS, { "RxUDP" }, { "TxUDP" },
};

static const struct softhca_vendor_counter x722_counters[] = {
	IRDMA_COUNTERS, IRDMA_IWARP_COUNTERS,
};

/* The driver starts a QP with every right and the greatest READ depths. */
static int e810_adjust_qp(const struct softhca_qp *qp, struct softhca_qp_change *change)
{
	struct ib_qp_attr *attr = &change->attr;

	/* No right is ever taken away, and a depth of 0 changes nothing. */
	attr->qp_access_flags = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE |
				IB_ACCESS_REMOTE_READ | IB_ACCESS_MW_BIND;
	if (!attr->max_rd_atomic)
		change->mask &= ~IB_QP_MAX_QP_RD_ATOMIC;
	if (!attr->max_dest_rd_atomic)
		change->mask &= ~IB_QP_MAX_DEST_RD_ATOMIC;
	if (qp->state != IB_QPS_RESET || !(change->mask & IB_QP_STATE) ||
	    attr->qp_state != IB_QPS_INIT)
		return 0;

	/* The driver moves the card's QP to its error state for RESET, and none leads on. */
	if (qp->was_reset)
		return softhca_refuse_modify_qp(qp, -EINVAL,
						"this adapter cannot use a QP again after RESET");
	attr->max_rd_atomic = E810_READS_OUT;
	attr->max_dest_rd_atomic = E810_READS_IN;
	change->mask |= IB_QP_MAX_QP_RD_ATOMIC | IB_QP_MAX_DEST_RD_ATOMIC;
	return 0;
}

#define IRDMA_IDENTITY \
	.driver_id = RDMA_DRIVER_IRDMA, \
	.abi_version = IRDMA_ABI_VER, \
	.pci_vendor = PCI_VENDOR_ID_INTEL

#define IRDMA_ATTRS \
	.vendor_id = PCI_VENDOR_ID_INTEL, \
	.max_qp = IRDMA_QP_NUMBERS - IRDMA_FIRST_NUMBER, \
	.max_cqe = IRDMA_MAX_CQE, \
	.max_mr_size = BIT_ULL(45), \
	.max_mr = IRDMA_KEYS, \
	.max_mw = IRDMA_KEYS

#define IRDMA_LIMITS \
	.first_qpn = IRDMA_FIRST_NUMBER, \
	.last_qpn = IRDMA_QP_NUMBERS - 1, \
	.first_cqn = IRDMA_FIRST_NUMBER, \
	.first_pdn = IRDMA_FIRST_NUMBER, \
	.mr_flags = SOFTHCA_MR_REREG | SOFTHCA_MR_ZERO_BASED | SOFTHCA_MR_NOT_EMPTY

#define IRDMA_PORT \
	.max_mtu = IB_MTU_4096, \
	.max_msg_size = SZ_2G - 1, \
	.ethernet_lid = 1

#define IRDMA_CAPS	(IB_DEVICE_MEM_WINDOW | IB_DEVICE_MEM_MGT_EXTENSIONS)
#define IRDMA_OPCODES	(BIT_ULL(IB_WR_SEND) | BIT_ULL(IB_WR_SEND_WITH_INV) | \
			 BIT_ULL(IB_WR_RDMA_WRITE) | BIT_ULL(IB_WR_RDMA_READ) | \
			 BIT_ULL(IB_WR_BIND_MW) | BIT_ULL(IB_WR_LOCAL_INV))

#define E810_IDENTITY \
	IRDMA_IDENTITY, \
	.name = "Intel E810", \
	.hca_type = "E810", \
	.board_id = "E810-C-QSFP", \
	.fw_version = "1.72", \
	.pci_device = E810_DEVICE_ID, \
	.pci_driver = "ice", \
	.pcie_generation = 4, \
	.pcie_lanes = 16

#define E810_ATTRS \
	IRDMA_ATTRS, \
	.fw_ver = 1ULL << 32 | 72, \
	.vendor_part_id = E810_DEVICE_ID, \
	.hw_ver = 2, \
	.max_qp_wr = (IRDMA_MAX_QUANTA - IRDMA_SQ_RESERVED) / IRDMA_CHUNK_QUANTA, \
	.max_send_sge = IRDMA_MAX_SGE, \
	.max_recv_sge = IRDMA_MAX_SGE, \
	.max_sge_rd = IRDMA_MAX_SGE, \
	.max_qp_rd_atom = E810_READS_IN, \
	.max_qp_init_rd_atom = E810_READS_OUT, \
	.max_cq = E810_CQ_NUMBERS - IRDMA_FIRST_NUMBER, \
	.max_pd = E810_PD_NUMBERS - IRDMA_FIRST_NUMBER

#define E810_LIMITS \
	IRDMA_LIMITS, \
	.max_ring_wr = IRDMA_MAX_QUANTA, \
	.max_ring_cqe = IRDMA_CQ_SLOTS(IRDMA_MAX_CQE), \
	.max_inline = IRDMA_MAX_INLINE

static const struct softhca_model e810 = {
	E810_IDENTITY,
	.attrs = {
		E810_ATTRS,
		.device_cap_flags = IRDMA_CAPS | IB_DEVICE_RC_RNR_NAK_GEN,
		.max_ah = IRDMA_MAX_AH,
		.max_mcast_grp = IRDMA_QP_NUMBERS,
		.max_mcast_qp_attach = E810_GROUP_MEMBERS,
		.max_total_mcast_qp_attach = IRDMA_QP_NUMBERS * E810_GROUP_MEMBERS,
		.max_pkeys = 1,
	},
	.limits = {
		E810_LIMITS,
		.qp_types = BIT(IB_QPT_RC) | BIT(IB_QPT_UD),
		.send_opcodes = IRDMA_OPCODES | BIT_ULL(IB_WR_SEND_WITH_IMM) |
				BIT_ULL(IB_WR_RDMA_WRITE_WITH_IMM),
	},
	.port = { IRDMA_PORT, .gids = 32, .pkeys = 1, .width = IB_WIDTH_4X, .speed = IB_SPEED_EDR },
	.counters = e810_counters,
	.num_counters = ARRAY_SIZE(e810_counters),
	.adjust_qp = e810_adjust_qp,
	.abi = &irdma_abi,
};

/* The driver has this generation read as InfiniBand does, into any local buffers. */
static const struct softhca_model e810_iw = {
	E810_IDENTITY,
	.attrs = { E810_ATTRS, .device_cap_flags = IRDMA_CAPS },
	.limits = {
		E810_LIMITS,
		.qp_types = BIT(IB_QPT_RC),
		.send_opcodes = IRDMA_OPCODES | BIT_ULL(IB_WR_RDMA_WRITE_WITH_IMM),
	},
	.port = { IRDMA_PORT, .gids = 1, .width = IB_WIDTH_4X, .speed = IB_SPEED_EDR },
	.counters = e810_iw_counters,
	.num_counters = ARRAY_SIZE(e810_iw_counters),
	.abi = &irdma_iw_abi,
};

static const struct softhca_model x722 = {
	IRDMA_IDENTITY,
	.name = "Intel X722",
	.hca_type = "X722",
	.board_id = "X722-SFP",
	.fw_version = "0.2",
	.pci_device = X722_DEVICE_ID,
	.pci_driver = "i40e",
	.pcie_generation = 3,
	.pcie_lanes = 8,
	.attrs = {
		IRDMA_ATTRS,
		.fw_ver = 2,
		.vendor_part_id = X722_DEVICE_ID,
		.hw_ver = 9,
		.device_cap_flags = IRDMA_CAPS,
		.max_qp_wr = (X722_MAX_SQ_QUANTA - IRDMA_SQ_RESERVED) / X722_CHUNK_QUANTA,
		.max_send_sge = X722_MAX_SGE,
		.max_recv_sge = X722_MAX_SGE,
		.max_sge_rd = 1,
		.max_qp_rd_atom = X722_READS_IN,
		.max_qp_init_rd_atom = X722_READS_OUT,
		.max_cq = X722_CQ_NUMBERS - IRDMA_FIRST_NUMBER,
		.max_pd = X722_PD_NUMBERS - IRDMA_FIRST_NUMBER,
	},
	.limits = {
		IRDMA_LIMITS,
		.max_ring_wr = X722_MAX_RQ_QUANTA,
		.max_ring_cqe = IRDMA_MAX_CQ_SIZE,
		.max_inline = X722_MAX_INLINE,
		.qp_types = BIT(IB_QPT_RC),
		.send_opcodes = IRDMA_OPCODES,
		.read_sink_is_remote = true,
	},
	.port = { IRDMA_PORT, .gids = 1, .width = IB_WIDTH_1X, .speed = IB_SPEED_FDR10 },
	.counters = x722_counters,
	.num_counters = ARRAY_SIZE(x722_counters),
	.abi = &x722_abi,
};

SOFTHCA_LINK_TYPE(irdma_type, "irdma", &e810, SOFTHCA_ROCE_V2);
SOFTHCA_LINK_TYPE(irdma_iw_type, "irdma-iw", &e810_iw, SOFTHCA_IWARP);
SOFTHCA_LINK_TYPE(x722_type, "x722", &x722, SOFTHCA_IWARP);
module_softhca_types(&irdma_type, &irdma_iw_type, &x722_type);

MODULE_DESCRIPTION("Software Intel E810 and X722 RDMA adapters");
MODULE_LICENSE("GPL");
