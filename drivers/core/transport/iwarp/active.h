/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_TRANSPORT_IWARP_ACTIVE_H
#define SOFTHCA_TRANSPORT_IWARP_ACTIVE_H

#include "transport/iwarp/conn.h"

int softhca_iw_connect(struct softhca_iw_qp *iw, struct iw_cm_id *cm_id,
		       const struct iw_cm_conn_param *param);
bool softhca_iw_await_reply(struct softhca_iw_conn *conn);
const char *softhca_iw_handshake_error(int err);

#endif
