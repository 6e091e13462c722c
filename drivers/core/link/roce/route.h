/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_LINK_ROCE_ROUTE_H
#define SOFTHCA_LINK_ROCE_ROUTE_H

#include "link/roce/port.h"

int softhca_roce_resolve(struct softhca_device *dev, struct softhca_route *route);
struct softhca_device *softhca_roce_direct_peer(struct softhca_device *dev,
						struct softhca_route *route);

#endif
