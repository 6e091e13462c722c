/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_TRANSPORT_IWARP_RESPONDER_H
#define SOFTHCA_TRANSPORT_IWARP_RESPONDER_H

#include "transport/iwarp/conn.h"
#include "transport/iwarp/requester.h"

/* Both need the receive queue's lock. */
void softhca_iw_take_request(struct softhca_iw_conn *conn, const struct softhca_ddp_segment *seg,
			     const struct softhca_sgl *payload);
enum softhca_iw_stop softhca_iw_respond(struct softhca_iw_conn *conn, struct softhca_pass *pass);

#endif
