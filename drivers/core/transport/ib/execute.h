/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_TRANSPORT_IB_EXECUTE_H
#define SOFTHCA_TRANSPORT_IB_EXECUTE_H

#include "transport/ib/qp.h"

void softhca_count_nak(struct softhca_device *dev, u8 syndrome, bool sent);
u8 softhca_reject_request(struct softhca_qp_priv *sqp, u8 nak, const char *reason);
bool softhca_continues_read(const struct softhca_qp_priv *sqp,
			    const struct softhca_packet *packet);
int softhca_execute(struct softhca_qp_priv *sqp, struct softhca_packet *packet,
		   const struct softhca_sgl *data);

#endif
