// SPDX-License-Identifier: GPL-2.0
/* The CQE fields and arm requests that the Mellanox families have in common. */
#include "completions.h"

/* A send's CQE repeats the opcode of its WQE. */
u8 mlnx_encode_opcode(enum ib_wr_opcode opcode)
{
	static const u8 opcodes[] = {
		[IB_WR_SEND_WITH_INV] = MLNX_OP_SEND_INVALIDATE,
		[IB_WR_RDMA_WRITE] = MLNX_OP_WRITE,
		[IB_WR_RDMA_WRITE_WITH_IMM] = MLNX_OP_WRITE_IMMEDIATE,
		[IB_WR_SEND] = MLNX_OP_SEND,
		[IB_WR_SEND_WITH_IMM] = MLNX_OP_SEND_IMMEDIATE,
		[IB_WR_RDMA_READ] = MLNX_OP_READ,
		[IB_WR_ATOMIC_CMP_AND_SWP] = MLNX_OP_COMPARE_SWAP,
		[IB_WR_ATOMIC_FETCH_AND_ADD] = MLNX_OP_FETCH_ADD,
		[IB_WR_BIND_MW] = MLNX_OP_BIND,
		[IB_WR_LOCAL_INV] = MLNX_OP_LOCAL_INVALIDATE,
	};

	return opcode < ARRAY_SIZE(opcodes) ? opcodes[opcode] : MLNX_OP_NOP;
}
EXPORT_SYMBOL_GPL(mlnx_encode_opcode);

u8 mlnx_encode_syndrome(enum ib_wc_status status)
{
	static const u8 syndromes[] = {
		[IB_WC_LOC_LEN_ERR] = 0x01,
		[IB_WC_LOC_QP_OP_ERR] = 0x02,
		[IB_WC_LOC_PROT_ERR] = 0x04,
		[IB_WC_WR_FLUSH_ERR] = 0x05,
		[IB_WC_MW_BIND_ERR] = 0x06,
		[IB_WC_BAD_RESP_ERR] = 0x10,
		[IB_WC_LOC_ACCESS_ERR] = 0x11,
		[IB_WC_REM_INV_REQ_ERR] = 0x12,
		[IB_WC_REM_ACCESS_ERR] = 0x13,
		[IB_WC_REM_OP_ERR] = 0x14,
		[IB_WC_RETRY_EXC_ERR] = 0x15,
		[IB_WC_RNR_RETRY_EXC_ERR] = 0x16,
		[IB_WC_REM_ABORT_ERR] = 0x22,
	};

	if (status >= ARRAY_SIZE(syndromes) || !syndromes[status])
		return MLNX_SYNDROME_OTHER;
	return syndromes[status];
}
EXPORT_SYMBOL_GPL(mlnx_encode_syndrome);

/*
 * Arbel and Hermon leave an arm request in its record for ever. It carries a
 * sequence number of two bits, which starts at 1 and which the consumer advances
 * with each event, so a request is spent once the CQ has raised more @events.
 */
enum softhca_arm mlnx_decode_arm(u32 command, u32 sequence, u32 events)
{
	if (sequence != (events + 1) % 4)
		return SOFTHCA_ARM_NONE;
	if (command == MLNX_ARM_SOLICITED)
		return SOFTHCA_ARM_SOLICITED;
	return command == MLNX_ARM_ANY ? SOFTHCA_ARM_ANY : SOFTHCA_ARM_NONE;
}
EXPORT_SYMBOL_GPL(mlnx_decode_arm);
