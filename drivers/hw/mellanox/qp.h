/* SPDX-License-Identifier: GPL-2.0 */
/* What the QP contexts of the Mellanox families have in common. */
#ifndef MLNX_QP_H
#define MLNX_QP_H

#include <softhca/softhca.h>

/* What every ConnectX offers to a process. */
#define MLNX_CONNECTX_QP_TYPES	(BIT(IB_QPT_RC) | BIT(IB_QPT_UC) | BIT(IB_QPT_UD) | \
				 BIT(IB_QPT_XRC_INI) | BIT(IB_QPT_XRC_TGT))
#define MLNX_CONNECTX_OPCODES	(BIT_ULL(IB_WR_SEND) | BIT_ULL(IB_WR_SEND_WITH_IMM) | \
				 BIT_ULL(IB_WR_SEND_WITH_INV) | BIT_ULL(IB_WR_RDMA_WRITE) | \
				 BIT_ULL(IB_WR_RDMA_WRITE_WITH_IMM) | BIT_ULL(IB_WR_RDMA_READ) | \
				 BIT_ULL(IB_WR_ATOMIC_CMP_AND_SWP) | \
				 BIT_ULL(IB_WR_ATOMIC_FETCH_AND_ADD) | BIT_ULL(IB_WR_BIND_MW) | \
				 BIT_ULL(IB_WR_LOCAL_INV))

/* This attribute lists the speeds that are Mellanox's own, of which our ports have none. */
#define MLNX_EXTENDED_PORT_INFO	0xff90

void mlnx_round_read_depths(const struct softhca_qp *qp, struct ib_qp_attr *attr);
int mlnx_adjust_connectx_qp(const struct softhca_qp *qp, struct softhca_qp_change *change);

#endif
