// SPDX-License-Identifier: GPL-2.0
/* One call of each verb that makes or changes an object. */
#include <fcntl.h>

#include "robustness.h"

#define MULTICAST_LID 0xc001

static struct buffer *buffer;
static struct ibv_srq *srq;
static struct ibv_cq *cq;
static struct end *end;

static int made(enum kind kind, void *object)
{
	if (!object)
		return errno ?: -1;
	own(kind, object);
	return 0;
}

static void make_buffer(void)
{
	buffer = buffer_new(local, 20000);
}

static void make_cq(void)
{
	cq = cq_new(local, 8);
}

static void make_srq(void)
{
	srq = srq_new(local, 16, 1);
}

static void make_rc(void)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);

	end = end_new(local, &options);
}

static void make_ud(void)
{
	struct qp_options options = qp_defaults(IBV_QPT_UD);

	end = end_new(local, &options);
	end_advance(end, end, IBV_QPS_INIT);
}

static int open_device(void)
{
	return made(OWN_CONTEXT, ibv_open_device(local->device));
}

static int alloc_pd(void)
{
	return made(OWN_PD, ibv_alloc_pd(local->context));
}

static int open_xrcd(void)
{
	struct ibv_xrcd_init_attr init = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = -1,
		.oflags = O_CREAT,
	};

	return made(OWN_XRCD, ibv_open_xrcd(local->context, &init));
}

static int reg_mr(void)
{
	return made(OWN_MR, ibv_reg_mr(local->pd, buffer->data, buffer->size, ACCESS_RW));
}

static int rereg_mr(void)
{
	if (ibv_rereg_mr(buffer->mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, ACCESS_RW))
		return errno ?: -1;
	return 0;
}

static int alloc_mw(void)
{
	return made(OWN_MW, ibv_alloc_mw(local->pd, IBV_MW_TYPE_1));
}

static int create_cq(void)
{
	struct ibv_comp_channel *channel = ibv_create_comp_channel(local->context);

	return made(OWN_CHANNEL, channel) ?:
	       made(OWN_CQ, ibv_create_cq(local->context, 200, NULL, channel, 0));
}

static int resize_cq(void)
{
	return error_of(ibv_resize_cq(cq, cq->cqe < 200 ? 300 : 100));
}

static int create_srq(void)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = 100, .max_sge = 1 } };

	return made(OWN_SRQ, ibv_create_srq(local->pd, &init));
}

static int modify_srq(void)
{
	struct ibv_srq_attr attr = { .srq_limit = 1 };

	return error_of(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT));
}

static int create_qp(void)
{
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_RC,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { 100, 100, 1, 1, 0 },
	};

	return made(OWN_QP, ibv_create_qp(local->pd, &init));
}

static int modify_qp(void)
{
	struct ibv_qp_attr attr;
	int mask = end_transition(end, end, IBV_QPS_INIT, &attr);

	return error_of(ibv_modify_qp(end->qp, &attr, mask));
}

static int query_qp(void)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	return error_of(ibv_query_qp(end->qp, &attr, IBV_QP_STATE, &init));
}

static int create_ah(void)
{
	struct ibv_ah_attr path = side_path(local, local);

	return made(OWN_AH, ibv_create_ah(local->pd, &path));
}

static int attach_mcast(void)
{
	union ibv_gid group = { .raw = { 0xff, 0x12, [15] = 1 } };
	int err = error_of(ibv_attach_mcast(end->qp, &group, MULTICAST_LID));

	if (!err)
		AWAIT(!ibv_detach_mcast(end->qp, &group, MULTICAST_LID));
	return err;
}

static const struct verb verbs[] = {
	{ "open_device", 0, NULL, open_device },
	{ "alloc_pd", 0, NULL, alloc_pd },
	{ "open_xrcd", F_XRC, NULL, open_xrcd },
	{ "reg_mr", 0, make_buffer, reg_mr },
	{ "rereg_mr", F_REREG, make_buffer, rereg_mr },
	{ "alloc_mw", F_MW_TYPE1, NULL, alloc_mw },
	{ "create_cq", 0, NULL, create_cq },
	{ "resize_cq", F_CQ_RESIZE, make_cq, resize_cq },
	{ "create_srq", F_SRQ, NULL, create_srq },
	{ "modify_srq", F_SRQ, make_srq, modify_srq },
	{ "create_qp", 0, make_cq, create_qp },
	{ "modify_qp", 0, make_rc, modify_qp },
	{ "query_qp", 0, make_rc, query_qp },
	{ "create_ah", F_UD, NULL, create_ah },
	{ "attach_mcast", F_MULTICAST, make_ud, attach_mcast },
};

void visit_verbs(void (*visit)(const struct verb *verb))
{
	for (const struct verb *verb = verbs; verb < verbs + COUNT_OF(verbs); verb++) {
		size_t mark = owned_mark();

		if (verb->needs & ~local->features)
			continue;
		step("%s", verb->name);
		if (verb->prepare)
			verb->prepare();
		visit(verb);
		release_since(mark);
	}
}
