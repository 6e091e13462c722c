/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_TRANSPORT_IB_EXECUTE_H
#define SOFTHCA_TRANSPORT_IB_EXECUTE_H

#include "transport/ib/qp.h"

void softhca_count_nak(struct softhca_device *dev, u8 syndrome, bool sent);
__printf(4, 5) __cold u8 softhca_reject_request(struct softhca_qp_priv *sqp,
						const struct softhca_packet *packet, u8 nak,
						const char *format, ...);
__cold u8 softhca_reject_key(struct softhca_qp_priv *sqp, const struct softhca_packet *packet,
			     const struct softhca_sgl *range);
u8 softhca_paging_nak(struct softhca_qp_priv *sqp);
bool softhca_continues_read(const struct softhca_qp_priv *sqp,
			    const struct softhca_packet *packet);
int softhca_execute(struct softhca_qp_priv *sqp, struct softhca_packet *packet,
		   const struct softhca_sgl *data);

#define softhca_reject_invalid(sqp, packet, ...) \
	softhca_reject_request(sqp, packet, IB_NAK_INVALID_REQUEST, __VA_ARGS__)

#endif
