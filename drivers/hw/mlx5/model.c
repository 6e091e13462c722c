// SPDX-License-Identifier: GPL-2.0
/* The ConnectX-5: its identity and limits. Documentation/adapters/mlx5.md has the sources. */

#include "../mellanox/qp.h"
#include "mlx5.h"

#define MLX5_PCI_DEVICE		0x1017

/* The adapter keeps the lowest numbers of each kind for itself, and all must fit 24 bits. */
#define MLX5_FIRST_NUMBER	128
#define MLX5_NUMBERS		(BIT(24) - MLX5_FIRST_NUMBER)

#define MLX5_READS		16
#define MLX5_GROUPS		BIT(21)
#define MLX5_QPS_PER_GROUP	240

#define MLX5_RELIABLE_ODP	(IB_ODP_SUPPORT_SEND | IB_ODP_SUPPORT_WRITE | IB_ODP_SUPPORT_READ | \
				 IB_ODP_SUPPORT_ATOMIC | IB_ODP_SUPPORT_SRQ_RECV)

/* Those with each status that has a syndrome. */
#define MLX5_FAILURES(CQES)								\
	CQES(IB_WC_LOC_LEN_ERR), CQES(IB_WC_LOC_QP_OP_ERR), CQES(IB_WC_LOC_PROT_ERR),	\
	CQES(IB_WC_WR_FLUSH_ERR), CQES(IB_WC_MW_BIND_ERR), CQES(IB_WC_BAD_RESP_ERR),	\
	CQES(IB_WC_LOC_ACCESS_ERR), CQES(IB_WC_REM_INV_REQ_ERR),			\
	CQES(IB_WC_REM_ACCESS_ERR), CQES(IB_WC_REM_OP_ERR), CQES(IB_WC_RETRY_EXC_ERR),	\
	CQES(IB_WC_RNR_RETRY_EXC_ERR), CQES(IB_WC_REM_ABORT_ERR)

static const struct softhca_vendor_counter connectx5_counters[] = {
	SOFTHCA_SUM("rx_write_requests", SOFTHCA_RECEIVED_WRITES),
	SOFTHCA_SUM("rx_read_requests", SOFTHCA_RECEIVED_READS),
	SOFTHCA_SUM("rx_atomic_requests", SOFTHCA_RECEIVED_ATOMICS),
	SOFTHCA_SUM("rx_dct_connect", SOFTHCA_DC_CONNECTS),
	SOFTHCA_SUM("out_of_buffer", SOFTHCA_SENT_RNR_NAKS, SOFTHCA_DROPPED_UNDELIVERABLE),
	SOFTHCA_SUM("out_of_sequence", SOFTHCA_SENT_SEQUENCE_NAKS),
	SOFTHCA_SUM("duplicate_request", SOFTHCA_DUPLICATE_REQUESTS),
	SOFTHCA_SUM("rnr_nak_retry_err", SOFTHCA_RECEIVED_RNR_NAKS),
	SOFTHCA_SUM("packet_seq_err", SOFTHCA_RECEIVED_SEQUENCE_NAKS),
	{ "implied_nak_seq_err" },
	SOFTHCA_SUM("local_ack_timeout_err", SOFTHCA_ACK_TIMEOUTS),
	SOFTHCA_SUM("resp_local_length_error", SOFTHCA_RECV_CQES(IB_WC_LOC_LEN_ERR)),
	SOFTHCA_SUM("resp_cqe_error", MLX5_FAILURES(SOFTHCA_RECV_CQES)),
	SOFTHCA_SUM("req_cqe_error", MLX5_FAILURES(SOFTHCA_SEND_CQES)),
	SOFTHCA_SUM("req_remote_invalid_request", SOFTHCA_SEND_CQES(IB_WC_REM_INV_REQ_ERR)),
	SOFTHCA_SUM("req_remote_access_errors", SOFTHCA_SEND_CQES(IB_WC_REM_ACCESS_ERR)),
	SOFTHCA_SUM("resp_remote_access_errors", SOFTHCA_SENT_ACCESS_NAKS),
	SOFTHCA_SUM("resp_cqe_flush_error", SOFTHCA_RECV_CQES(IB_WC_WR_FLUSH_ERR)),
	SOFTHCA_SUM("req_cqe_flush_error", SOFTHCA_SEND_CQES(IB_WC_WR_FLUSH_ERR)),
	SOFTHCA_SUM("req_transport_retries_exceeded", SOFTHCA_SEND_CQES(IB_WC_RETRY_EXC_ERR)),
	SOFTHCA_SUM("req_rnr_retries_exceeded", SOFTHCA_SEND_CQES(IB_WC_RNR_RETRY_EXC_ERR)),
	{ "roce_adp_retrans" },
	{ "roce_adp_retrans_to" },
	{ "roce_slow_restart" },
	{ "roce_slow_restart_cnps" },
	{ "roce_slow_restart_trans" },
	{ "rp_cnp_ignored" },
	{ "rp_cnp_handled" },
	{ "np_ecn_marked_roce_packets" },
	{ "np_cnp_sent" },
	SOFTHCA_SUM("rx_icrc_encapsulated", SOFTHCA_ICRC_ERRORS),
};

static int connectx5_adjust_qp(const struct softhca_qp *qp, struct softhca_qp_change *change)
{
	/* The driver has no firmware command that leads there. */
	if (change->mask & IB_QP_STATE && change->attr.qp_state == IB_QPS_SQD)
		return softhca_refuse_modify_qp(qp, -EINVAL, "this adapter has no SQD state");
	return mlnx_adjust_connectx_qp(qp, change);
}

static const struct softhca_model connectx5 = {
	.name = "Mellanox ConnectX-5",
	.hca_type = "MT4119",
	.board_id = "MT_0000000080",
	.fw_version = "16.27.1016",
	.driver_id = RDMA_DRIVER_MLX5,
	.abi_version = MLX5_IB_UVERBS_ABI_VERSION,
	.pci_vendor = MLNX_PCI_VENDOR,
	.pci_device = MLX5_PCI_DEVICE,
	.pci_driver = "mlx5_core",
	.pcie_generation = 3,
	.pcie_lanes = 16,
	.attrs = {
		.fw_ver = 16ULL << 32 | 27 << 16 | 1016,
		.vendor_id = MLNX_VENDOR_ID,
		.vendor_part_id = MLX5_PCI_DEVICE,
		.device_cap_flags = IB_DEVICE_RC_RNR_NAK_GEN | IB_DEVICE_PORT_ACTIVE_EVENT |
				    IB_DEVICE_SYS_IMAGE_GUID | IB_DEVICE_XRC |
				    IB_DEVICE_MEM_MGT_EXTENSIONS | IB_DEVICE_MEM_WINDOW |
				    IB_DEVICE_MEM_WINDOW_TYPE_2B,
		.kernel_cap_flags = IBK_BLOCK_MULTICAST_LOOPBACK,
		.max_mr_size = U64_MAX,
		.max_qp = MLX5_QPS,
		/* A WQE that can bind a window takes four blocks. */
		.max_qp_wr = MLX5_MAX_SLOTS / 4,
		.max_send_sge = 30,
		.max_recv_sge = MLX5_MAX_RECV_WQE / MLNX_WQE_UNIT,
		.max_sge_rd = 30,
		.max_cq = MLX5_NUMBERS,
		.max_cqe = BIT(22) - 1,
		.max_mr = MLX5_NUMBERS,
		.max_mw = MLX5_NUMBERS,
		.max_pd = MLX5_NUMBERS,
		.max_ah = INT_MAX,
		.max_qp_rd_atom = MLX5_READS,
		.max_qp_init_rd_atom = MLX5_READS,
		.max_res_rd_atom = MLX5_READS * MLX5_QPS,
		.atomic_cap = IB_ATOMIC_HCA,
		.max_mcast_grp = MLX5_GROUPS,
		.max_mcast_qp_attach = MLX5_QPS_PER_GROUP,
		.max_total_mcast_qp_attach = MLX5_GROUPS * MLX5_QPS_PER_GROUP,
		.max_srq = BIT(23),
		.max_srq_wr = MLX5_MAX_SLOTS - 1,
		.max_srq_sge = MLX5_MAX_RECV_WQE / MLNX_WQE_UNIT - 1,
		.max_pkeys = 128,
		.local_ca_ack_delay = 16,
		.cq_caps = {
			.max_cq_moderation_count = U16_MAX,
			.max_cq_moderation_period = BIT(12) - 1,
		},
		.odp_caps = {
			.general_caps = IB_ODP_SUPPORT | IB_ODP_SUPPORT_IMPLICIT,
			.per_transport_caps = {
				.rc_odp_caps = MLX5_RELIABLE_ODP | IB_ODP_SUPPORT_RECV,
				.ud_odp_caps = IB_ODP_SUPPORT_SEND,
				.xrc_odp_caps = MLX5_RELIABLE_ODP,
			},
		},
		.max_dm_size = SZ_128K,
		.timestamp_mask = MLX5_TIMESTAMP_MASK,
		/* In kHz: a timestamp counts nanoseconds. */
		.hca_core_clock = NSEC_PER_MSEC,
	},
	.limits = {
		.first_qpn = MLX5_FIRST_NUMBER,
		.first_cqn = MLX5_FIRST_NUMBER,
		.first_srqn = MLX5_FIRST_NUMBER,
		.first_pdn = MLX5_FIRST_NUMBER,
		.max_ring_wr = MLX5_MAX_SLOTS,
		.max_inline = MLX5_MAX_INLINE,
		.qp_types = MLNX_CONNECTX_QP_TYPES,
		.send_opcodes = MLNX_CONNECTX_OPCODES,
		.cq_flags = IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION |
			    IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN,
		.mr_flags = SOFTHCA_MR_REREG,
		.srq_may_be_empty = true,
	},
	.port = {
		.max_mtu = IB_MTU_4096,
		.max_msg_size = SZ_1G,
		.gids = 255,
		.pkeys = 128,
		.pma_counters = SOFTHCA_PMA_64_BITS,
		.blank_attribute = MLNX_EXTENDED_PORT_INFO,
		.width = IB_WIDTH_4X,
		.speed = IB_SPEED_EDR,
	},
	.counters = connectx5_counters,
	.num_counters = ARRAY_SIZE(connectx5_counters),
	.adjust_qp = connectx5_adjust_qp,
	.abi = &mlx5_abi,
};

SOFTHCA_LINK_TYPE(mlx5_roce, "mlx5", &connectx5, SOFTHCA_ROCE_V2);
SOFTHCA_LINK_TYPE(mlx5_ib, "mlx5-ib", &connectx5, SOFTHCA_INFINIBAND);
module_softhca_types(&mlx5_roce, &mlx5_ib);

MODULE_DESCRIPTION("Software Mellanox ConnectX-5 adapters");
MODULE_LICENSE("GPL");
