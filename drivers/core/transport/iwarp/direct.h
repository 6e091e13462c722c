/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_TRANSPORT_IWARP_DIRECT_H
#define SOFTHCA_TRANSPORT_IWARP_DIRECT_H

#include "transport/iwarp/conn.h"

void softhca_iw_offer_twin(struct softhca_iw_conn *active);
void softhca_iw_withdraw_twin(struct softhca_iw_conn *active);
void softhca_iw_mark_local(struct softhca_iw_conn *passive);
void softhca_iw_pair(struct softhca_iw_conn *passive);
void softhca_iw_unpair(struct softhca_iw_qp *iw);
bool softhca_iw_is_from_twin(const struct softhca_iw_conn *conn);
void softhca_iw_note_received(struct softhca_iw_qp *iw, u32 fpdus);

/* These need the send queue's lock. */
struct softhca_iw_qp *softhca_iw_direct_peer(const struct softhca_qp_priv *sqp);
bool softhca_iw_is_drained(struct softhca_qp_priv *sqp, const struct softhca_iw_qp *peer,
			   bool is_read);
int softhca_iw_direct_request(struct softhca_qp_priv *sqp, struct softhca_iw_qp *peer,
			      const struct softhca_ddp_segment *seg, const struct softhca_sgl *data,
			      u32 bytes);
bool softhca_iw_store_early(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
			    const struct ib_sge *range, const struct softhca_sgl *data);

#endif
