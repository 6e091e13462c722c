// SPDX-License-Identifier: GPL-2.0
/* Which management datagrams a node answers, and who may ask. */
#include "link/ib/mad/agent.h"
#include "link/ib/mad/pma.h"
#include "link/ib/mad/sma.h"

/* What a Get with the wrong M_Key is shown, by the protection level. */
enum {
	SHOW_ALL,
	SHOW_ALL_BUT_MKEY,
	SHOW_NOTHING,
};

static bool expects_answer(u8 method)
{
	return !(method & IB_MGMT_METHOD_RESP) && method != IB_MGMT_METHOD_SEND &&
	       method != IB_MGMT_METHOD_TRAP && method != IB_MGMT_METHOD_TRAP_REPRESS;
}

static u16 check_header(const struct ib_mad_hdr *header)
{
	if (header->base_version != IB_MGMT_BASE_VERSION || header->class_version != 1)
		return IB_MGMT_MAD_STATUS_BAD_VERSION;
	if (header->method != IB_MGMT_METHOD_GET && header->method != IB_MGMT_METHOD_SET)
		return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD;
	return IB_MGMT_MAD_STATUS_SUCCESS;
}

static enum softhca_ib_mad_result make_response(struct ib_mad_hdr *header, u16 status)
{
	if (header->method == IB_MGMT_METHOD_SET)
		header->method = IB_MGMT_METHOD_GET;
	header->method |= IB_MGMT_METHOD_RESP;
	header->status = cpu_to_be16(status);
	if (header->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		header->status |= IB_SMP_DIRECTION;
	return SOFTHCA_IB_REPLY;
}

/* A violation starts the lease. If its manager stays silent that long, another may read the key. */
static bool check_m_key(struct softhca_ib_node *node, const struct ib_smp *smp)
{
	if (node->mkey_expiry && ktime_after(ktime_get(), node->mkey_expiry)) {
		node->mkey_protection = SHOW_ALL;
		node->mkey_expiry = 0;
	}
	if (!node->mkey || smp->mkey == node->mkey) {
		node->mkey_expiry = 0;
		return true;
	}
	if (smp->method == IB_MGMT_METHOD_GET && node->mkey_protection < SHOW_NOTHING)
		return true;
	node->mkey_violations = softhca_ib_violations(node->mkey_violations, 1);
	if (node->mkey_lease && !node->mkey_expiry)
		node->mkey_expiry = ktime_add(ktime_get(), ktime_set(node->mkey_lease, 0));
	return false;
}

static enum softhca_ib_mad_result process_smp(struct softhca_ib_port *arrival, struct ib_mad *mad)
{
	struct softhca_ib_node *node = arrival->node;
	struct ib_smp *smp = (struct ib_smp *)mad;

	if (smp->method == IB_MGMT_METHOD_TRAP_REPRESS) {
		if (check_m_key(node, smp) && be64_to_cpu(smp->tid) == node->trap_id) {
			node->trap = 0;
			node->description_changed = false;
		}
		return SOFTHCA_IB_CONSUMED;
	}
	if (!expects_answer(smp->method) || smp->attr_id == IB_SMP_ATTR_SM_INFO)
		return SOFTHCA_IB_NOT_OURS;
	if (!check_m_key(node, smp))
		return SOFTHCA_IB_CONSUMED;
	return make_response(&mad->mad_hdr,
			     check_header(&mad->mad_hdr) ?: softhca_ib_sma(arrival, smp));
}

enum softhca_ib_mad_result softhca_ib_agent(struct softhca_ib_port *arrival, struct ib_mad *mad)
{
	struct ib_mad_hdr *header = &mad->mad_hdr;

	if (softhca_ib_is_smp(mad))
		return process_smp(arrival, mad);
	if (header->mgmt_class != IB_MGMT_CLASS_PERF_MGMT || !expects_answer(header->method))
		return SOFTHCA_IB_NOT_OURS;
	return make_response(header, check_header(header) ?: softhca_ib_pma(arrival->node, mad));
}

/* A switch has nobody to pass a MAD on to. Return: whether @mad is now a response. */
bool softhca_ib_switch_agent(struct softhca_ib_port *arrival, struct ib_mad *mad)
{
	enum softhca_ib_mad_result verdict = softhca_ib_agent(arrival, mad);

	if (verdict == SOFTHCA_IB_NOT_OURS && expects_answer(mad->mad_hdr.method))
		verdict =
			make_response(&mad->mad_hdr, IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB);
	return verdict == SOFTHCA_IB_REPLY;
}
