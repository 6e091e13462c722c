/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_TRANSPORT_IB_RX_H
#define SOFTHCA_TRANSPORT_IB_RX_H

#include "transport/ib/qp.h"

struct softhca_rx_packet {
	struct softhca_packet packet;
	struct softhca_sgl payload;
	struct softhca_rx_info info;
};

struct sk_buff *softhca_backlog_take(struct softhca_qp_priv *sqp, struct softhca_backlog *backlog);
u32 softhca_resources_freed_at(const struct sk_buff *skb);
void softhca_drop_packets(struct softhca_qp_priv *sqp);
void softhca_receive(struct softhca_device *dev, struct sk_buff *skb, const union ib_gid *group);
bool softhca_rx_would_accept(const struct softhca_qp_priv *sqp, const struct sk_buff *skb);
bool softhca_rx_accept(struct softhca_qp_priv *sqp, const struct sk_buff *skb,
		       struct softhca_rx_packet *rx);

#endif
