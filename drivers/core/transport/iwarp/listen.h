/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_TRANSPORT_IWARP_LISTEN_H
#define SOFTHCA_TRANSPORT_IWARP_LISTEN_H

#include "transport/iwarp/conn.h"

int softhca_iw_create_listen(struct iw_cm_id *cm_id, int backlog);
int softhca_iw_destroy_listen(struct iw_cm_id *cm_id);
int softhca_iw_listener_announce(struct softhca_iw_listener *listener,
				 const struct softhca_device *dev, struct iw_cm_event *event);
void softhca_iw_listener_release(struct softhca_iw_listener *listener);

#endif
