/* SPDX-License-Identifier: GPL-2.0 */
/* Requests that wait for pages on demand. When those have come, their QP gets a pass. */
#ifndef SOFTHCA_QUEUE_PAGING_H
#define SOFTHCA_QUEUE_PAGING_H

#include "queue/rq.h"

__cold bool softhca_copy_faulted(struct softhca_page_fault *fault, const struct softhca_sgl *data,
				 u32 length);
__cold bool softhca_recv_faulted(struct softhca_qp_priv *sqp, const struct softhca_sgl *sink,
				 u32 length);
void softhca_page_in_receive(struct softhca_qp_priv *sqp);
void softhca_paging_cancel(struct softhca_qp_priv *sqp);

/* Ahead of a copy. Return: whether the send queue must wait for @length bytes of @data. */
static inline bool softhca_send_awaits_pages(struct softhca_qp_priv *sqp,
					     const struct softhca_sgl *data, u32 length)
{
	return SOFTHCA_HAS_ODP && unlikely(READ_ONCE(data->pd->on_demand)) &&
	       softhca_sgl_may_fault(data) &&
	       softhca_sgl_page_in(data, length, &sqp->sq.fault) == SOFTHCA_PAGING_PENDING;
}

#endif
