/* SPDX-License-Identifier: GPL-2.0 */
/* Why a connection does not work, found by looking at its other end if that is on this machine. */
#ifndef SOFTHCA_DIAGNOSE_H
#define SOFTHCA_DIAGNOSE_H

#include "transport/ib/qp.h"

#define SOFTHCA_ADDRESS_BYTES		48
#define SOFTHCA_DIAGNOSIS_BYTES		240

/* Each text lasts until the end of the block. An address is its LID, or its GID if that is 0. */
#define softhca_address_name(gid, lid) \
	__softhca_address_name(gid, lid, (char[SOFTHCA_ADDRESS_BYTES]) {})
#define softhca_diagnose(sqp)	__softhca_diagnose(sqp, (char[SOFTHCA_DIAGNOSIS_BYTES]) {})

const char *__softhca_address_name(const union ib_gid *gid, u16 lid, char *text);

/* These are for a pass, with the send queue locked. */
const char *__softhca_diagnose(struct softhca_qp_priv *sqp, char *text);
void softhca_audit_peer(struct softhca_qp_priv *sqp, const struct softhca_send *wr);

#endif
