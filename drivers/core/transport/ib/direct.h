/* SPDX-License-Identifier: GPL-2.0 */
/* The direct link, as a requester sees it. */
#ifndef SOFTHCA_CORE_DIRECT_H
#define SOFTHCA_CORE_DIRECT_H

#include "queue/qp.h"

static inline bool softhca_takes_copies(const struct softhca_device *dev)
{
	/* Injected faults need packets to act on. */
	return READ_ONCE(dev->port.active) && !READ_ONCE(dev->faults.spoils_packets);
}

/* Return: the device at the other end, if a copy can reach it now. */
static inline struct softhca_device *softhca_direct_peer(struct softhca_engine *engine,
							 struct softhca_pass *pass)
{
	struct softhca_device *dev = engine->qp.object.dev, *peer;

	if (!READ_ONCE(softhca_direct) ||
	    (!pass->resolved && dev->link->resolve(dev, &engine->route)))
		return NULL;
	pass->resolved = true;
	/* Packets that may be too long for the link must meet it. */
	peer = engine->attrs.mtu <= engine->route.mtu ? engine->route.peer : NULL;
	return peer && softhca_takes_copies(dev) && softhca_takes_copies(peer) ? peer : NULL;
}

u8 softhca_direct_request(struct softhca_engine *engine, struct softhca_device *peer,
			  struct softhca_packet *packet, const struct softhca_data *data);

#endif
