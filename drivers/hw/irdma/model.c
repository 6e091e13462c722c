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
#define E810_READS_IN		127
#define E810_READS_OUT		255

#define MULTICAST(name, kind)	SOFTHCA_SUM(name, SOFTHCA_TRAFFIC((kind) | SOFTHCA_MULTICAST))
#define ALL_TRAFFIC(name, kind)	SOFTHCA_SUM(name, SOFTHCA_TRAFFIC((kind) | SOFTHCA_MULTICAST), \
					    SOFTHCA_TRAFFIC((kind) | SOFTHCA_UNICAST))

static const struct softhca_vendor_counter e810_counters[] = {
	ALL_TRAFFIC("ip4InOctets", SOFTHCA_IPV4 | SOFTHCA_IN | SOFTHCA_OCTETS),
	ALL_TRAFFIC("ip4InPkts", SOFTHCA_IPV4 | SOFTHCA_IN | SOFTHCA_PACKETS),
	MULTICAST("ip4InMcastOctets", SOFTHCA_IPV4 | SOFTHCA_IN | SOFTHCA_OCTETS),
	MULTICAST("ip4InMcastPkts", SOFTHCA_IPV4 | SOFTHCA_IN | SOFTHCA_PACKETS),
	ALL_TRAFFIC("ip4OutOctets", SOFTHCA_IPV4 | SOFTHCA_OUT | SOFTHCA_OCTETS),
	ALL_TRAFFIC("ip4OutPkts", SOFTHCA_IPV4 | SOFTHCA_OUT | SOFTHCA_PACKETS),
	MULTICAST("ip4OutMcastOctets", SOFTHCA_IPV4 | SOFTHCA_OUT | SOFTHCA_OCTETS),
	MULTICAST("ip4OutMcastPkts", SOFTHCA_IPV4 | SOFTHCA_OUT | SOFTHCA_PACKETS),
	ALL_TRAFFIC("ip6InOctets", SOFTHCA_IPV6 | SOFTHCA_IN | SOFTHCA_OCTETS),
	ALL_TRAFFIC("ip6InPkts", SOFTHCA_IPV6 | SOFTHCA_IN | SOFTHCA_PACKETS),
	MULTICAST("ip6InMcastOctets", SOFTHCA_IPV6 | SOFTHCA_IN | SOFTHCA_OCTETS),
	MULTICAST("ip6InMcastPkts", SOFTHCA_IPV6 | SOFTHCA_IN | SOFTHCA_PACKETS),
	ALL_TRAFFIC("ip6OutOctets", SOFTHCA_IPV6 | SOFTHCA_OUT | SOFTHCA_OCTETS),
	ALL_TRAFFIC("ip6OutPkts", SOFTHCA_IPV6 | SOFTHCA_OUT | SOFTHCA_PACKETS),
	MULTICAST("ip6OutMcastOctets", SOFTHCA_IPV6 | SOFTHCA_OUT | SOFTHCA_OCTETS),
	MULTICAST("ip6OutMcastPkts", SOFTHCA_IPV6 | SOFTHCA_OUT | SOFTHCA_PACKETS),
	SOFTHCA_SUM("RxUDP", SOFTHCA_RECEIVED_PACKETS),
	SOFTHCA_SUM("TxUDP", SOFTHCA_SENT_PACKETS),
	SOFTHCA_SUM("iwInRdmaReads", SOFTHCA_RECEIVED_READS),
	SOFTHCA_SUM("iwInRdmaSends", SOFTHCA_RECEIVED_SENDS),
	SOFTHCA_SUM("iwInRdmaWrites", SOFTHCA_RECEIVED_WRITES),
	SOFTHCA_SUM("iwOutRdmaReads", SOFTHCA_SENDS_DONE(IB_WC_RDMA_READ)),
	SOFTHCA_SUM("iwOutRdmaSends", SOFTHCA_SENDS_DONE(IB_WC_SEND)),
	SOFTHCA_SUM("iwOutRdmaWrites", SOFTHCA_SENDS_DONE(IB_WC_RDMA_WRITE)),
	SOFTHCA_SUM("iwRdmaBnd", SOFTHCA_SENDS_DONE(IB_WC_BIND_MW)),
	SOFTHCA_SUM("iwRdmaInv", SOFTHCA_SENDS_DONE(IB_WC_LOCAL_INV)),
	/* The host's IP stack counts these events, in its own statistics. */
	{ "ip4InDiscards" }, { "ip4InTruncatedPkts" }, { "ip4InReasmRqd" },
	{ "ip4OutNoRoutes" }, { "ip4OutSegRqd" },
	{ "ip6InDiscards" }, { "ip6InTruncatedPkts" }, { "ip6InReasmRqd" },
	{ "ip6OutNoRoutes" }, { "ip6OutSegRqd" }, { "rxVlanErrors" },
	/* These belong to iWARP and to congestion control. */
	{ "tcpInSegs" }, { "tcpOutSegs" }, { "tcpRetransSegs" }, { "tcpInOptErrors" },
	{ "tcpInProtoErrors" }, { "cnpHandled" }, { "cnpIgnored" }, { "cnpSent" }, { "RxECNMrkd" },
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

static const struct softhca_model e810 = {
	.name = "Intel E810",
	.hca_type = "E810",
	.board_id = "E810-C-QSFP",
	.fw_version = "1.72",
	.driver_id = RDMA_DRIVER_IRDMA,
	.abi_version = IRDMA_ABI_VER,
	.pci_vendor = PCI_VENDOR_ID_INTEL,
	.pci_device = E810_DEVICE_ID,
	.pci_driver = "ice",
	.pcie_generation = 4,
	.pcie_lanes = 16,
	.attrs = {
		.fw_ver = 1ULL << 32 | 72,
		.vendor_id = PCI_VENDOR_ID_INTEL,
		.vendor_part_id = E810_DEVICE_ID,
		.hw_ver = 2,
		.device_cap_flags = IB_DEVICE_MEM_WINDOW | IB_DEVICE_RC_RNR_NAK_GEN |
				    IB_DEVICE_MEM_MGT_EXTENSIONS,
		.max_qp = E810_QP_NUMBERS - E810_FIRST_NUMBER,
		.max_qp_wr = (IRDMA_MAX_QUANTA - IRDMA_SQ_RESERVED) / IRDMA_CHUNK_QUANTA,
		.max_send_sge = IRDMA_MAX_SGE,
		.max_recv_sge = IRDMA_MAX_SGE,
		.max_sge_rd = IRDMA_MAX_SGE,
		.max_qp_rd_atom = E810_READS_IN,
		.max_qp_init_rd_atom = E810_READS_OUT,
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
		.mr_flags = SOFTHCA_MR_REREG | SOFTHCA_MR_ZERO_BASED | SOFTHCA_MR_NOT_EMPTY,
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
	.counters = e810_counters,
	.num_counters = ARRAY_SIZE(e810_counters),
	.adjust_qp = e810_adjust_qp,
	.abi = &irdma_abi,
};

SOFTHCA_LINK_TYPE(irdma_type, "irdma", &e810, SOFTHCA_ROCE_V2);
module_softhca_types(&irdma_type);

MODULE_DESCRIPTION("Software Intel E810 RDMA adapter");
MODULE_LICENSE("GPL");
