/* SPDX-License-Identifier: GPL-2.0 */
/* The direct path, as a requester sees it. */
#ifndef SOFTHCA_TRANSPORT_IB_DIRECT_H
#define SOFTHCA_TRANSPORT_IB_DIRECT_H

#include "link/capture.h"
#include "transport/ib/qp.h"

/* Return: the device at the other end, if a copy can reach it now. */
static inline struct softhca_device *softhca_direct_peer(struct softhca_qp_priv *sqp,
							 struct softhca_pass *pass)
{
	struct softhca_device *dev = sqp->qp.object.dev, *peer;
	struct softhca_route *route = &to_ibt(sqp)->route;

	if (!READ_ONCE(softhca_direct) || softhca_is_capturing())
		return NULL;
	if (!pass->resolved) {
		if (dev->link->resolve(dev, route))
			return NULL;
		route->direct = dev->link->direct_peer ? dev->link->direct_peer(dev, route) :
							 route->peer;
		pass->resolved = true;
	}
	/* Packets that may be too long for the link must meet it. */
	peer = sqp->attrs.path_mtu <= route->mtu ? route->direct : NULL;
	return peer && softhca_allows_direct(dev) && softhca_allows_direct(peer) ? peer : NULL;
}

/*
 * Return: the QP of @peer that @sqp is connected to, or NULL. No reference is needed: RCU keeps
 * its memory, and it stops only under its receive queue's lock.
 */
static inline struct softhca_qp_priv *softhca_find_target(const struct softhca_qp_priv *sqp,
							  struct softhca_device *peer)
{
	struct softhca_object *object = softhca_object_find(&peer->qps, sqp->attrs.dest_qp_num);

	return object ? container_of(object, struct softhca_qp_priv, qp.object) : NULL;
}

int softhca_direct_request(struct softhca_qp_priv *sqp, struct softhca_device *peer,
			  struct softhca_packet *packet, const struct softhca_sgl *data);
bool softhca_direct_store_early(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
				const struct ib_sge *range, const struct softhca_sgl *data);

#endif
