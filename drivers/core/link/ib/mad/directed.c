// SPDX-License-Identifier: GPL-2.0
/*
 * The way of an SMP through a switch; the RDMA core does the same for adapters.
 *
 * A directed route lists the port by which to leave each node, and collects the ports
 * for the way back. The hop pointer counts links: 0 before the first, and one more than
 * the hop count after the last. A part routed by LID may come before it and after it.
 */
#include "link/ib/mad/agent.h"
#include "link/ib/mad/directed.h"

static bool by_port(const struct softhca_ib_node *node, u8 port, struct softhca_ib_hop *next)
{
	*next = (struct softhca_ib_hop) { .port = port, .dlid = SOFTHCA_IB_PERMISSIVE };
	return port && port <= node->num_ports;
}

static bool by_lid(u16 lid, struct softhca_ib_hop *next)
{
	*next = (struct softhca_ib_hop) { .dlid = lid };
	return lid && lid < SOFTHCA_IB_FIRST_MLID;
}

static bool step_back(const struct softhca_ib_node *node, struct ib_smp *smp,
		      struct softhca_ib_hop *next)
{
	if (!smp->hop_ptr)
		return false;
	if (--smp->hop_ptr)
		return by_port(node, smp->return_path[smp->hop_ptr], next);
	return by_lid(be16_to_cpu(smp->dr_slid), next);
}

static bool step_on(struct softhca_ib_port *arrival, struct ib_smp *smp,
		    struct softhca_ib_hop *next)
{
	if (smp->hop_ptr)
		smp->return_path[smp->hop_ptr] = arrival->number;
	else if (smp->dr_slid == IB_LID_PERMISSIVE)
		return false;
	if (++smp->hop_ptr <= smp->hop_cnt)
		return by_port(arrival->node, smp->initial_path[smp->hop_ptr], next);
	if (smp->dr_dlid != IB_LID_PERMISSIVE)
		return by_lid(be16_to_cpu(smp->dr_dlid), next);
	return softhca_ib_switch_agent(arrival, (struct ib_mad *)smp) &&
	       step_back(arrival->node, smp, next);
}

/* Answer @smp, or advance it. Return: whether it is now to be sent to @next. */
bool softhca_ib_switch_smp(struct softhca_ib_port *arrival, u16 slid, struct ib_smp *smp,
			   struct softhca_ib_hop *next)
{
	if (smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE) {
		if (smp->hop_cnt >= IB_SMP_MAX_PATH_HOPS || smp->hop_ptr > smp->hop_cnt + 1)
			return false;
		if (ib_get_smp_direction(smp))
			return step_back(arrival->node, smp, next);
		if (smp->hop_ptr <= smp->hop_cnt)
			return step_on(arrival, smp, next);
	}
	return by_lid(slid, next) && softhca_ib_switch_agent(arrival, (struct ib_mad *)smp);
}
