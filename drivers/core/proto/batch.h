/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A batch of RoCEv2 packets, as UDP segmentation and GRO have it: one IP and UDP header, and
 * then each packet from its BTH to its ICRC. All but the last have one size, the stride.
 */
#ifndef SOFTHCA_PROTO_BATCH_H
#define SOFTHCA_PROTO_BATCH_H

#include "proto/icrc.h"

#define SOFTHCA_BATCH_MAX_PACKETS	64
/* With its headers, a batch stays within what an IP header can say. */
#define SOFTHCA_BATCH_MAX_BYTES		65000
/* No packet is longer, with its IP header. */
#define SOFTHCA_MAX_PACKET_BYTES	8192

u32 softhca_batch_count(u32 length, u32 stride);
void softhca_batch_set_headers(enum softhca_network network, u8 *headers, u16 id, u32 size);

#endif
