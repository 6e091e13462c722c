/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_LINK_IMPAIR_H
#define SOFTHCA_LINK_IMPAIR_H

#include "link/link.h"

unsigned long softhca_impair_draw(struct softhca_faults *faults, u32 *bit);
void softhca_impair_transmit(struct softhca_device *dev, struct sk_buff *skb);
void softhca_impair_forget_netns(struct softhca_device *dev, const struct net *net);
void softhca_impair_init(struct softhca_device *dev);
void softhca_impair_stop(struct softhca_device *dev);

#endif
