// SPDX-License-Identifier: GPL-2.0
/* The ConnectX-3 Pro: its identity and limits. Documentation/adapters/mlx4.md has the sources. */

#include <softhca/mlx4-abi.h>

#include "../mellanox/qp.h"
#include "mlx4.h"

#define MLX4_PCI_DEVICE		0x1007

/* The adapter keeps the lowest numbers of each kind for itself. */
#define MLX4_FIRST_QPN		64
#define MLX4_FIRST_CQN		128
#define MLX4_FIRST_SRQN		64
#define MLX4_FIRST_PDN		4

#define MLX4_QPS		(MLX4_QP_TABLE_SIZE - MLX4_FIRST_QPN)
#define MLX4_KEYS		(BIT(19) - 16)
#define MLX4_INBOUND_READS	16
#define MLX4_GROUPS		8192
#define MLX4_QPS_PER_GROUP	248

static const struct softhca_vendor_counter connectx_counters[] = {
	SOFTHCA_SUM("rq_num_lle", SOFTHCA_RECV_CQES(IB_WC_LOC_LEN_ERR)),
	SOFTHCA_SUM("sq_num_lle", SOFTHCA_SEND_CQES(IB_WC_LOC_LEN_ERR)),
	SOFTHCA_SUM("rq_num_lqpoe", SOFTHCA_RECV_CQES(IB_WC_LOC_QP_OP_ERR)),
	SOFTHCA_SUM("sq_num_lqpoe", SOFTHCA_SEND_CQES(IB_WC_LOC_QP_OP_ERR)),
	SOFTHCA_SUM("rq_num_lpe", SOFTHCA_RECV_CQES(IB_WC_LOC_PROT_ERR)),
	SOFTHCA_SUM("sq_num_lpe", SOFTHCA_SEND_CQES(IB_WC_LOC_PROT_ERR)),
	SOFTHCA_SUM("rq_num_wrfe", SOFTHCA_RECV_CQES(IB_WC_WR_FLUSH_ERR)),
	SOFTHCA_SUM("sq_num_wrfe", SOFTHCA_SEND_CQES(IB_WC_WR_FLUSH_ERR)),
	SOFTHCA_SUM("sq_num_mwbe", SOFTHCA_SEND_CQES(IB_WC_MW_BIND_ERR)),
	SOFTHCA_SUM("sq_num_bre", SOFTHCA_SEND_CQES(IB_WC_BAD_RESP_ERR)),
	SOFTHCA_SUM("sq_num_rire", SOFTHCA_SEND_CQES(IB_WC_REM_INV_REQ_ERR)),
	SOFTHCA_SUM("rq_num_rire", SOFTHCA_SENT_INVALID_NAKS),
	SOFTHCA_SUM("sq_num_rae", SOFTHCA_SEND_CQES(IB_WC_REM_ACCESS_ERR)),
	SOFTHCA_SUM("rq_num_rae", SOFTHCA_SENT_ACCESS_NAKS),
	SOFTHCA_SUM("sq_num_roe", SOFTHCA_SEND_CQES(IB_WC_REM_OP_ERR)),
	SOFTHCA_SUM("sq_num_tree", SOFTHCA_SEND_CQES(IB_WC_RETRY_EXC_ERR)),
	SOFTHCA_SUM("sq_num_rree", SOFTHCA_SEND_CQES(IB_WC_RNR_RETRY_EXC_ERR)),
	SOFTHCA_SUM("rq_num_rnr", SOFTHCA_SENT_RNR_NAKS),
	SOFTHCA_SUM("sq_num_rnr", SOFTHCA_RECEIVED_RNR_NAKS),
	SOFTHCA_SUM("rq_num_oos", SOFTHCA_SENT_SEQUENCE_NAKS),
	SOFTHCA_SUM("sq_num_oos", SOFTHCA_RECEIVED_SEQUENCE_NAKS),
	SOFTHCA_SUM("rq_num_dup", SOFTHCA_DUPLICATE_REQUESTS),
	SOFTHCA_SUM("sq_num_to", SOFTHCA_ACK_TIMEOUTS),
};

static const struct softhca_model connectx = {
	.name = "Mellanox ConnectX-3 Pro",
	.hca_type = "MT4103",
	.board_id = "MT_1090111023",
	.fw_version = "2.42.5000",
	.driver_id = RDMA_DRIVER_MLX4,
	.abi_version = MLX4_IB_UVERBS_ABI_VERSION,
	.pci_vendor = MLNX_PCI_VENDOR,
	.pci_device = MLX4_PCI_DEVICE,
	.pci_driver = "mlx4_core",
	.pcie_generation = 3,
	.pcie_lanes = 8,
	.attrs = {
		.fw_ver = 2ULL << 32 | 42 << 16 | 5000,
		.vendor_id = MLNX_VENDOR_ID,
		.vendor_part_id = MLX4_PCI_DEVICE,
		.device_cap_flags = IB_DEVICE_RC_RNR_NAK_GEN | IB_DEVICE_PORT_ACTIVE_EVENT |
				    IB_DEVICE_SYS_IMAGE_GUID | IB_DEVICE_XRC |
				    IB_DEVICE_MEM_MGT_EXTENSIONS | IB_DEVICE_MEM_WINDOW |
				    IB_DEVICE_MEM_WINDOW_TYPE_2B,
		.kernel_cap_flags = IBK_BLOCK_MULTICAST_LOOPBACK,
		.max_mr_size = U64_MAX,
		.max_qp = MLX4_QPS,
		/* The largest ring, less the headroom of the smallest stride. */
		.max_qp_wr = 16351,
		.max_send_sge = 32,
		.max_recv_sge = 32,
		.max_sge_rd = 30,
		.max_cq = BIT(16) - MLX4_FIRST_CQN,
		.max_cqe = BIT(22) - 1,
		.max_mr = MLX4_KEYS,
		.max_mw = MLX4_KEYS,
		.max_pd = BIT(15) - MLX4_FIRST_PDN,
		.max_ah = INT_MAX,
		.max_qp_rd_atom = MLX4_INBOUND_READS,
		.max_qp_init_rd_atom = 128,
		.max_res_rd_atom = MLX4_INBOUND_READS * MLX4_QPS,
		.atomic_cap = IB_ATOMIC_HCA,
		.max_mcast_grp = MLX4_GROUPS,
		.max_mcast_qp_attach = MLX4_QPS_PER_GROUP,
		.max_total_mcast_qp_attach = MLX4_GROUPS * MLX4_QPS_PER_GROUP,
		.max_srq = BIT(16) - MLX4_FIRST_SRQN,
		.max_srq_wr = BIT(MLX4_MAX_LOG_SLOTS) - 1,
		.max_srq_sge = 31,
		.max_pkeys = 128,
		.local_ca_ack_delay = 15,
		.cq_caps = {
			.max_cq_moderation_count = U16_MAX,
			.max_cq_moderation_period = U16_MAX,
		},
		.timestamp_mask = MLX4_TIMESTAMP_MASK,
		/* In kHz: a timestamp counts nanoseconds. */
		.hca_core_clock = NSEC_PER_MSEC,
	},
	.limits = {
		.first_qpn = MLX4_FIRST_QPN,
		.last_qpn = MLX4_QP_TABLE_SIZE - 1,
		.xrc_target_qpn_flag = MLX4_XRC_TARGET_QPN,
		.first_cqn = MLX4_FIRST_CQN,
		.first_srqn = MLX4_FIRST_SRQN,
		.first_pdn = MLX4_FIRST_PDN,
		/* What the largest WQE of a connected QP holds. */
		.max_inline = 928,
		.qp_types = MLNX_CONNECTX_QP_TYPES,
		.send_opcodes = MLNX_CONNECTX_OPCODES,
		.cq_flags = IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION,
		.mr_flags = SOFTHCA_MR_REREG | SOFTHCA_MR_PIN_WRITABLE,
	},
	.port = {
		.max_mtu = IB_MTU_4096,
		.max_msg_size = SZ_1G,
		.gids = 128,
		.pkeys = 128,
		.pma_counters = SOFTHCA_PMA_64_BITS,
		.blank_attribute = MLNX_EXTENDED_PORT_INFO,
		.width = IB_WIDTH_4X,
		.speed = IB_SPEED_QDR,
	},
	.counters = connectx_counters,
	.num_counters = ARRAY_SIZE(connectx_counters),
	.adjust_qp = mlnx_adjust_connectx_qp,
	.abi = &mlx4_abi,
};

SOFTHCA_LINK_TYPE(mlx4_roce, "mlx4", &connectx, SOFTHCA_ROCE_V2);
SOFTHCA_LINK_TYPE(mlx4_ib, "mlx4-ib", &connectx, SOFTHCA_INFINIBAND);
module_softhca_types(&mlx4_roce, &mlx4_ib);

MODULE_DESCRIPTION("Software Mellanox ConnectX adapters");
MODULE_LICENSE("GPL");
