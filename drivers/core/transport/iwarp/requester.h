/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_TRANSPORT_IWARP_REQUESTER_H
#define SOFTHCA_TRANSPORT_IWARP_REQUESTER_H

#include "link/iwarp/stream.h"
#include "transport/iwarp/qp.h"

/* Why one of the two senders on a stream has stopped. Their messages may not interleave. */
enum softhca_iw_stop {
	SOFTHCA_IW_IDLE,
	SOFTHCA_IW_SENT_MESSAGE,
	SOFTHCA_IW_NEEDS_ROOM,		/* it may be within a message, so it goes first next time */
};

/* Both need the send queue's lock. */
enum softhca_iw_stop softhca_iw_request(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
					struct softhca_stream *stream);
void softhca_iw_take_response(struct softhca_qp_priv *sqp, const struct softhca_ddp_segment *seg,
			      const struct softhca_sgl *payload);

#endif
