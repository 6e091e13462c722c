/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_TRANSPORT_IWARP_EXCHANGE_H
#define SOFTHCA_TRANSPORT_IWARP_EXCHANGE_H

#include "transport/iwarp/conn.h"

bool softhca_iw_exchange(struct softhca_iw_conn *conn);

#endif
