/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Captures of all links. So that each packet is there once, a link layer records it where it
 * is sent, and where it arrives only if it was not sent by a device or a switch of this machine.
 */
#ifndef SOFTHCA_LINK_CAPTURE_H
#define SOFTHCA_LINK_CAPTURE_H

#include "base/device.h"
#include "proto/pcapng.h"

extern struct list_head softhca_captures;

static inline bool softhca_is_capturing(void)
{
	return unlikely(!list_empty(&softhca_captures));
}

void softhca_capture_packet(const struct softhca_device *dev, const struct sk_buff *skb,
			    enum softhca_pcapng_link link, enum softhca_pcapng_direction direction);
int softhca_capture_init(void);
void softhca_capture_exit(void);

#endif
