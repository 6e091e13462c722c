// SPDX-License-Identifier: GPL-2.0
/* Checking a change of a QP against the state machine and the adapter, and saying why not. */
#include "queue/report.h"
#include "verbs/qp_check.h"

static int check_values(const struct softhca_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	const struct softhca_device *dev = qp->object.dev;
	const struct softhca_model *model = dev->model;
	/* rdma_cm takes a path's MTU from the netdev, whatever the port reports. */
	enum ib_mtu max_mtu = max(model->port.max_mtu, READ_ONCE(dev->port.netdev_mtu));
	const struct {
		int attribute;
		const char *name;
		u32 value, min, max;
	} ranges[] = {
		{ IB_QP_PORT, "port_num", attr->port_num, SOFTHCA_PORT, SOFTHCA_PORT },
		{ IB_QP_PKEY_INDEX, "pkey_index", attr->pkey_index, 0, dev->port.num_pkeys - 1 },
		{ IB_QP_PATH_MTU, "path_mtu, as enum ibv_mtu,", attr->path_mtu, IB_MTU_256,
		  max_mtu },
		{ IB_QP_MAX_QP_RD_ATOMIC, "max_rd_atomic", attr->max_rd_atomic, 0,
		  model->attrs.max_qp_init_rd_atom },
		{ IB_QP_MAX_DEST_RD_ATOMIC, "max_dest_rd_atomic", attr->max_dest_rd_atomic, 0,
		  model->attrs.max_qp_rd_atom },
		{ IB_QP_DEST_QPN, "dest_qp_num", attr->dest_qp_num, 0, IB_QPN_MASK },
		{ IB_QP_PATH_MIG_STATE, "path_mig_state", attr->path_mig_state, IB_MIG_MIGRATED,
		  IB_MIG_MIGRATED },
	};

	for (typeof(*ranges) *range = ranges; range < ranges + ARRAY_SIZE(ranges); range++)
		if (mask & range->attribute &&
		    (range->value < range->min || range->value > range->max))
			return softhca_refuse_modify_qp(qp, -EINVAL,
							"%s is %u, and this adapter takes %u to %u",
							range->name, range->value, range->min,
							range->max);
	return 0;
}

/* Write the names of the attributes in @mask into @text, which is empty. */
static const char *name_attributes(unsigned long mask, char *text, size_t size)
{
	static const char *const names[] = {
		"STATE", "CUR_STATE", "EN_SQD_ASYNC_NOTIFY", "ACCESS_FLAGS", "PKEY_INDEX", "PORT",
		"QKEY", "AV", "PATH_MTU", "TIMEOUT", "RETRY_CNT", "RNR_RETRY", "RQ_PSN",
		"MAX_QP_RD_ATOMIC", "ALT_PATH", "MIN_RNR_TIMER", "SQ_PSN", "MAX_DEST_RD_ATOMIC",
		"PATH_MIG_STATE", "CAP", "DEST_QPN",
	};
	size_t length = 0;
	unsigned int bit;

	for_each_set_bit(bit, &mask, ARRAY_SIZE(names))
		length += scnprintf(text + length, size - length, "%sIBV_QP_%s", length ? "|" : "",
				    names[bit]);
	return length ? text : "nothing";
}

#define attribute_names(mask)	name_attributes(mask, (char[160]) {}, 160)

/* Return: 0, or the attributes that a change which the specification has must come with. */
static int required_attributes(enum ib_qp_type type, enum ib_qp_state now, enum ib_qp_state next)
{
	bool datagram = type == IB_QPT_UD || type == IB_QPT_GSI || type == IB_QPT_SMI;
	bool responds = type == IB_QPT_RC || type == IB_QPT_XRC_TGT;
	bool retries = type == IB_QPT_RC || type == IB_QPT_XRC_INI;

	if (now == IB_QPS_RESET && next == IB_QPS_INIT)
		return IB_QP_PKEY_INDEX | IB_QP_PORT | (datagram ? IB_QP_QKEY : IB_QP_ACCESS_FLAGS);
	if (now == IB_QPS_INIT && next == IB_QPS_RTR && !datagram)
		return IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
		       (responds ? IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER : 0);
	if (now == IB_QPS_RTR && next == IB_QPS_RTS)
		return IB_QP_SQ_PSN | (retries || responds ? IB_QP_TIMEOUT : 0) |
		       (retries ? IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC : 0);
	return 0;
}

static int refuse_mask(const struct softhca_qp *qp, enum ib_qp_state now, enum ib_qp_state next,
		       int lacking, int surplus)
{
	return softhca_refuse_modify_qp(
		qp, -EINVAL, "from %s to %s, attr_mask lacks %s, and has %s too many",
		softhca_state_name(now), softhca_state_name(next), attribute_names(lacking),
		attribute_names(surplus));
}

/* The RDMA core says only whether a mask is right, so it is asked about each attribute. */
static int refuse_transition(const struct softhca_qp *qp, int mask, enum ib_qp_state now,
			     enum ib_qp_state next)
{
	int required = required_attributes(qp->type, now, next), surplus = 0;

	if (next > IB_QPS_ERR || !ib_modify_qp_is_ok(now, next, qp->type, required))
		return softhca_refuse_modify_qp(qp, -EINVAL, "no QP goes from %s to %s",
						softhca_state_name(now), softhca_state_name(next));
	for (int attribute = 1; attribute <= IB_QP_DEST_QPN; attribute <<= 1)
		if (mask & attribute &&
		    !ib_modify_qp_is_ok(now, next, qp->type, required | attribute))
			surplus |= attribute;
	return refuse_mask(qp, now, next, required & ~mask, surplus);
}

#define FROM(state)	BIT(IB_QPS_##state)

/* The RDMA core has no state machine for DC. A DCT stays in RTR until it is destroyed. */
static const struct dc_transition {
	enum ib_qp_type type;
	u8 from;
	enum ib_qp_state to;
	int required, optional;
} dc_transitions[] = {
	{ SOFTHCA_QPT_DCT, FROM(RESET), IB_QPS_INIT,
	  IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS },
	{ SOFTHCA_QPT_DCT, FROM(INIT), IB_QPS_RTR, IB_QP_AV | IB_QP_PATH_MTU | IB_QP_MIN_RNR_TIMER },
	{ SOFTHCA_QPT_DCI, FROM(RESET), IB_QPS_INIT, IB_QP_PKEY_INDEX | IB_QP_PORT },
	{ SOFTHCA_QPT_DCI, FROM(INIT), IB_QPS_INIT, 0, IB_QP_PKEY_INDEX | IB_QP_PORT },
	{ SOFTHCA_QPT_DCI, FROM(INIT), IB_QPS_RTR, IB_QP_PATH_MTU, IB_QP_PKEY_INDEX | IB_QP_AV },
	{ SOFTHCA_QPT_DCI, FROM(RTR), IB_QPS_RTS,
	  IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC,
	  IB_QP_MIN_RNR_TIMER },
	{ SOFTHCA_QPT_DCI, FROM(RTS), IB_QPS_RTS, 0, IB_QP_MIN_RNR_TIMER },
	{ SOFTHCA_QPT_DCI, FROM(INIT) | FROM(RTR) | FROM(RTS) | FROM(ERR), IB_QPS_ERR },
	{ SOFTHCA_QPT_DCI, U8_MAX, IB_QPS_RESET },
};

static int check_dc_transition(const struct softhca_qp *qp, int mask, enum ib_qp_state now,
			       enum ib_qp_state next)
{
	for (int i = 0; i < ARRAY_SIZE(dc_transitions); i++) {
		const struct dc_transition *rule = &dc_transitions[i];
		int required = IB_QP_STATE | rule->required;

		if (rule->type != qp->type || !(rule->from & BIT(now)) || rule->to != next)
			continue;
		if ((mask & ~rule->optional) == required)
			return 0;
		return refuse_mask(qp, now, next, required & ~mask,
				   mask & ~(required | rule->optional));
	}
	return softhca_refuse_modify_qp(qp, -EINVAL, "no %s goes from %s to %s",
					qp->type == SOFTHCA_QPT_DCI ? "DCI" : "DCT",
					softhca_state_name(now), softhca_state_name(next));
}

/* iWARP has only the states idle, RTS, closing and error, and a connection moves between them. */
static int check_iwarp_transition(const struct softhca_qp *qp, int mask, enum ib_qp_state now,
				  enum ib_qp_state next)
{
	if (!(mask & IB_QP_STATE))
		return 0;
	if (next == IB_QPS_RTS && now != IB_QPS_RTS)
		return softhca_refuse_modify_qp(qp, -EINVAL,
						"on iWARP only rdma_connect and rdma_accept move a QP to RTS");
	if (next > IB_QPS_ERR || ((next == IB_QPS_INIT || next == IB_QPS_RTR) && now > IB_QPS_RTR))
		return softhca_refuse_modify_qp(qp, -EINVAL, "no iWARP QP goes from %s to %s",
						softhca_state_name(now), softhca_state_name(next));
	return 0;
}

static int check_transition(const struct softhca_qp *qp, int mask, enum ib_qp_state now,
			    enum ib_qp_state next)
{
	if (softhca_is_iwarp(qp->object.dev))
		return check_iwarp_transition(qp, mask, now, next);
	if (softhca_qp_is_dc(qp))
		return check_dc_transition(qp, mask, now, next);
	if (next > IB_QPS_ERR || !ib_modify_qp_is_ok(now, next, qp->type, mask))
		return refuse_transition(qp, mask, now, next);
	return 0;
}

int softhca_check_qp_change(const struct softhca_qp *qp, struct softhca_qp_change *change,
			    enum ib_qp_state now, enum ib_qp_state next)
{
	const struct softhca_model *model = qp->object.model;
	int err;

	if (change->mask & IB_QP_CUR_STATE && change->attr.cur_qp_state != now)
		return softhca_refuse_modify_qp(
			qp, -EINVAL, "cur_qp_state is %s, and the QP is in %s",
			softhca_state_name(change->attr.cur_qp_state), softhca_state_name(now));
	err = check_transition(qp, change->mask, now, next);
	if (!err && model->adjust_qp)
		err = model->adjust_qp(qp, change);
	/* The other attributes are InfiniBand's, and iWARP's drivers ignore them. */
	if (softhca_is_iwarp(qp->object.dev))
		change->mask &= IB_QP_STATE | IB_QP_ACCESS_FLAGS;
	return err ?: check_values(qp, &change->attr, change->mask);
}
