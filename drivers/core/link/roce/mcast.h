/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_LINK_ROCE_MCAST_H
#define SOFTHCA_LINK_ROCE_MCAST_H

#include "link/roce/port.h"

int softhca_roce_join(struct softhca_device *dev, const union ib_gid *gid);
void softhca_roce_leave(struct softhca_device *dev, const union ib_gid *gid);
void softhca_roce_rejoin(struct softhca_roce_port *port);

#endif
