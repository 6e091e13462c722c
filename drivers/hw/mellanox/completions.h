/* SPDX-License-Identifier: GPL-2.0 */
/* What the CQEs and the CQ arming of the Mellanox families have in common. */
#ifndef MLNX_COMPLETIONS_H
#define MLNX_COMPLETIONS_H

#include "segments.h"

#define MLNX_CQE_SIZE		32

u8 mlnx_encode_opcode(enum ib_wr_opcode opcode);

/* The providers report this one, like any that they do not know, as a general error. */
#define MLNX_SYNDROME_OTHER	0xff

u8 mlnx_encode_syndrome(enum ib_wc_status status);

enum mlnx_arm_command {
	MLNX_ARM_SOLICITED = 1,
	MLNX_ARM_ANY = 2,
};

enum softhca_arm mlnx_decode_arm(u32 command, u32 sequence, u32 events);

#endif
