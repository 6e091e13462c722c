/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_TRANSPORT_IWARP_PASSIVE_H
#define SOFTHCA_TRANSPORT_IWARP_PASSIVE_H

#include "transport/iwarp/conn.h"

bool softhca_iw_await_request(struct softhca_iw_conn *conn);
bool softhca_iw_await_answer(struct softhca_iw_conn *conn);
int softhca_iw_accept(struct softhca_iw_qp *iw, struct iw_cm_id *cm_id,
		      const struct iw_cm_conn_param *param);
int softhca_iw_reject(struct iw_cm_id *cm_id, const void *private_data, u8 length);

#endif
