/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_LINK_ROCE_BATCH_H
#define SOFTHCA_LINK_ROCE_BATCH_H

#include "link/batch.h"
#include "link/roce/port.h"

bool softhca_roce_may_batch(const struct softhca_device *dev, const struct softhca_route *route);

/* These take an skb that starts at its IP header, but for the first. */
void softhca_roce_seal_batch(struct sk_buff *batch);
bool softhca_roce_is_own_batch(const struct sk_buff *skb);
struct sk_buff *softhca_roce_extract(const struct sk_buff *skb, u32 stride, u32 index);

void softhca_roce_batch_init(void);

#endif
