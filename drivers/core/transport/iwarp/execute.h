/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_TRANSPORT_IWARP_EXECUTE_H
#define SOFTHCA_TRANSPORT_IWARP_EXECUTE_H

#include "transport/iwarp/qp.h"

/*
 * These need the receive queue's lock. They return 0; -EPROTO once they have failed the QP; or
 * -EFAULT if a key of the other side of a direct copy has been refused, and nothing is wrong here.
 */
__printf(4, 5) __cold int softhca_iw_reject_segment(struct softhca_qp_priv *sqp,
						    const struct softhca_ddp_segment *seg,
						    enum softhca_cause cause,
						    const char *format, ...);
int softhca_iw_execute(struct softhca_qp_priv *sqp, const struct softhca_ddp_segment *seg,
		       const struct softhca_sgl *payload);
int softhca_iw_read_source(struct softhca_qp_priv *sqp, const struct softhca_ddp_segment *request,
			   const struct softhca_sgl *sink, u32 length);

bool softhca_iw_may_read(struct softhca_qp_priv *sqp, const struct softhca_ddp_segment *request);

#endif
