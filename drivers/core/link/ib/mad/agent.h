/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_LINK_IB_MAD_AGENT_H
#define SOFTHCA_LINK_IB_MAD_AGENT_H

#include "link/ib/node.h"

enum softhca_ib_mad_result {
	SOFTHCA_IB_REPLY,	/* the request has been turned into its response */
	SOFTHCA_IB_CONSUMED,
	SOFTHCA_IB_NOT_OURS,	/* untouched, for a manager or another agent */
};

enum softhca_ib_mad_result softhca_ib_agent(struct softhca_ib_port *arrival, struct ib_mad *mad);
bool softhca_ib_switch_agent(struct softhca_ib_port *arrival, struct ib_mad *mad);

#endif
