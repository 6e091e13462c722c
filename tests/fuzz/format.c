// SPDX-License-Identifier: GPL-2.0
/*
 * One vendor module. The input picks a link type, gives the commands that create a
 * CQ, an SRQ and a QP, and then interleaves writes to their rings with calls of the hooks.
 */
#include "services.h"

static struct scene {
	const struct softhca_model *model;
	const struct softhca_format *format;
	struct softhca_context ctx;
	struct softhca_pd pd;
	struct softhca_cq cq;
	struct softhca_srq srq;
	struct softhca_qp qp;
} scene;

static void init_object(struct softhca_object *object, u32 id, size_t priv_size)
{
	object->id = id;
	object->ctx = &scene.ctx;
	object->model = scene.model;
	object->priv = calloc(1, priv_size);
}

static u32 take_up_to(u32 limit)
{
	return take(&input, limit > U8_MAX ? 2 : 1) % (limit + 1);
}

/* Most providers ask for a power of two, or for one less. */
static u32 take_depth(void)
{
	u8 choice = take(&input, 1);

	return choice & 0x80 ? choice - 0x7f : (2 << choice % 10) - (choice >> 6);
}

static int open_context(void)
{
	const struct softhca_link_type *type;
	size_t count = 0;

	while (link_types[count])
		count++;
	type = link_types[take_up_to(count - 1)];
	scene.ctx.is_infiniband = type->protocol == SOFTHCA_INFINIBAND;
	scene.model = type->model;
	scene.ctx.abi = scene.model->abi;
	init_object(&scene.ctx.object, 0, scene.ctx.abi->format->context_size);
	return scene.ctx.abi->open(&scene.ctx, next_command());
}

static int create_cq(void)
{
	struct ib_cq_init_attr attr = {
		.cqe = take_depth(),
		.flags = take(&input, 1) & scene.model->limits.cq_flags,
	};

	scene.format = scene.ctx.abi->format;
	init_object(&scene.cq.object, scene.model->limits.first_cqn, scene.format->cq_size);
	scene.cq.entries = attr.cqe;
	scene.cq.notifies = true;
	return scene.ctx.abi->create_cq(&scene.cq, &attr, next_command());
}

static int create_srq(void)
{
	if (!scene.ctx.abi->create_srq || !take_up_to(1))
		return 0;

	init_object(&scene.srq.object, scene.model->limits.first_srqn, scene.format->srq_size);
	scene.srq.max_wr = take_depth();
	scene.srq.max_sge = take_up_to(scene.model->attrs.max_srq_sge);
	scene.srq.pd = &scene.pd;
	if (scene.model->limits.qp_types & BIT(IB_QPT_XRC_INI) && take_up_to(1))
		scene.srq.xrc_cq = &scene.cq;
	scene.qp.srq = &scene.srq;
	return scene.ctx.abi->create_srq(&scene.srq, next_command());
}

/* A process can change its command between this hook and the next, so each gets its own. */
static int choose_driver_qp_type(struct softhca_qp *qp)
{
	const struct softhca_abi *abi = scene.ctx.abi;

	if (!abi->driver_qp_type || abi->driver_qp_type(next_command(), &qp->type))
		return -EINVAL;
	REQUIRE(softhca_qp_is_dc(qp));
	return qp->type == SOFTHCA_QPT_DCT && !qp->srq ? -EINVAL : 0;
}

static int create_qp(void)
{
	static const enum ib_qp_type types[] = {
		IB_QPT_RC, IB_QPT_UC, IB_QPT_UD, IB_QPT_XRC_INI, IB_QPT_DRIVER,
	};
	const struct softhca_model *model = scene.model;
	struct softhca_qp *qp = &scene.qp;

	qp->type = types[take_up_to(ARRAY_SIZE(types) - 1)];
	if (qp->type == IB_QPT_DRIVER ? choose_driver_qp_type(qp) :
					!(model->limits.qp_types & BIT(qp->type)))
		return -EOPNOTSUPP;

	init_object(&qp->object, model->limits.first_qpn, scene.format->qp_size);
	qp->cap.max_send_wr = take_depth();
	qp->cap.max_send_sge = take_up_to(model->attrs.max_send_sge);
	qp->cap.max_inline_data = take_up_to(model->limits.max_inline);
	if (softhca_qp_has_rq(qp)) {
		qp->cap.max_recv_wr = take_depth();
		qp->cap.max_recv_sge = take_up_to(model->attrs.max_recv_sge);
	}
	qp->pd = &scene.pd;
	qp->send_cq = &scene.cq;
	qp->recv_cq = &scene.cq;
	qp->state = IB_QPS_RTS;
	return scene.ctx.abi->create_qp(qp, next_command());
}

static void store_to_doorbell(void)
{
	const struct softhca_doorbell_layout *layout = scene.ctx.abi->doorbells;
	const struct softhca_format *format = scene.format;
	struct softhca_store store = { .size = 4 << take_up_to(1) };
	struct softhca_doorbell bell = {};
	size_t area = 0;

	for (int i = 0; i < SOFTHCA_DOORBELL_RANGES; i++)
		area += layout->ranges[i].length;
	store.offset = round_down(take(&input, area > SZ_4K ? 4 : 2) % area, store.size);
	store.value = take(&input, store.size);
	if (!layout->decode(&scene.ctx, &store, &bell))
		return;

	REQUIRE(bell.queue <= SOFTHCA_QUEUE_CQ);
	if (bell.queue == SOFTHCA_QUEUE_SEND && bell.pushed && format->sq_push)
		format->sq_push(&scene.qp, bell.value);
	if (bell.queue == SOFTHCA_QUEUE_SEND && format->sq_doorbell)
		format->sq_doorbell(&scene.qp, bell.value);
	if (bell.queue == SOFTHCA_QUEUE_RECV && format->rq_doorbell && softhca_qp_has_rq(&scene.qp))
		format->rq_doorbell(&scene.qp, bell.value);
	if (bell.queue == SOFTHCA_QUEUE_SRQ && format->srq_doorbell && scene.qp.srq)
		format->srq_doorbell(&scene.srq, bell.value);
	if (bell.queue == SOFTHCA_QUEUE_CQ && format->cq_doorbell)
		format->cq_doorbell(&scene.cq, bell.value);
}

static void complete_request(const struct softhca_send *wr, bool is_send)
{
	struct softhca_wc wc = {
		.ib.wr_id = wr->wqe.cookie,
		.ib.status = wr->wqe.status ?: take_up_to(IB_WC_GENERAL_ERR),
		.ib.opcode = is_send ? IB_WC_SEND : IB_WC_RECV + take_up_to(1),
		.ib.byte_len = wr->wqe.length,
		.ib.wc_flags = take(&input, 1),
		.qp = &scene.qp,
		.srq = is_send ? NULL : scene.qp.srq,
		.is_send = is_send,
		.send_opcode = wr->opcode,
		.wire_opcode = take(&input, 1),
	};

	scene.format->write_cqe(&scene.cq, &wc);
}

/* The storage is no larger than the caps, so that the sanitizer sees any overrun. */
static void fetch(bool is_send, u32 max_sge, u32 max_inline)
{
	struct softhca_send wr = { .wqe = { .max_sge = max_sge, .max_inline = max_inline } };
	void *storage = calloc(1, max_t(size_t, max_sge * sizeof(struct ib_sge), max_inline));
	struct softhca_destination destination = {};
	bool fetched;

	REQUIRE(max_sge <= SOFTHCA_MAX_SGE && max_inline <= SOFTHCA_MAX_INLINE);
	wr.wqe.sge = storage;
	if (is_send && scene.qp.type == SOFTHCA_QPT_DCI)
		wr.remote.destination = &destination;
	if (is_send)
		fetched = scene.format->fetch_send(&scene.qp, &wr);
	else if (scene.qp.srq)
		fetched = scene.format->fetch_srq(&scene.srq, &wr.wqe);
	else
		fetched = scene.format->fetch_recv(&scene.qp, &wr.wqe);

	REQUIRE(wr.wqe.num_sge <= max_sge && (!wr.wqe.is_inline || wr.wqe.length <= max_inline));
	REQUIRE(!(fetched && is_send && scene.qp.type == SOFTHCA_QPT_DCT));
	if (fetched)
		complete_request(&wr, is_send);
	free(storage);
}

static void fetch_send(void)
{
	fetch(true, scene.qp.cap.max_send_sge, scene.qp.cap.max_inline_data);
}

static void fetch_recv(void)
{
	if (scene.qp.srq) {
		fetch(false, scene.srq.max_sge, 0);
		if (scene.format->srq_posted)
			scene.format->srq_posted(&scene.srq);
	} else if (softhca_qp_has_rq(&scene.qp)) {
		fetch(false, scene.qp.cap.max_recv_sge, 0);
	}
}

static void notify(void)
{
	enum softhca_arm arm = scene.format->armed ? scene.format->armed(&scene.cq) : scene.cq.arm;

	REQUIRE(arm <= SOFTHCA_ARM_ANY);
	if (scene.format->cq_empty)
		scene.format->cq_empty(&scene.cq);
	if (arm && scene.format->disarm)
		scene.format->disarm(&scene.cq);
}

static void resize_cq(void)
{
	struct softhca_cq *cq = &scene.cq;

	cq->next_ring = (struct softhca_mem) {};
	cq->next_entries = take_depth();
	if (!scene.ctx.abi->resize_cq || scene.ctx.abi->resize_cq(cq, next_command()) ||
	    !cq->next_ring.length || scene.format->switch_ring(cq))
		return;
	cq->ring = cq->next_ring;
	cq->entries = cq->next_entries;
}

static void reset_qp(void)
{
	if (scene.format->purge_cq)
		scene.format->purge_cq(&scene.cq, &scene.qp);
	if (scene.format->reset)
		scene.format->reset(&scene.qp);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static void (*const steps[])(void) = {
		scribble, scribble, store_to_doorbell, fetch_send, fetch_recv, notify, resize_cq,
		reset_qp,
	};
	u8 tile[TILE_SIZE];

	if (!link_types)
		init_module();
	input = (struct input) { data, size };
	memset(&scene, 0, sizeof(scene));

	if (!open_context() && !create_cq() && !create_srq() && !create_qp()) {
		take_bytes(&input, tile, sizeof(tile));
		tile_memory(tile, take(&input, 2));
		while (input.size)
			steps[take_up_to(ARRAY_SIZE(steps) - 1)]();
		for (int i = 0; i < ARRAY_SIZE(steps); i++)
			steps[i]();
	}

	free(scene.qp.object.priv);
	free(scene.srq.object.priv);
	free(scene.cq.object.priv);
	free(scene.ctx.object.priv);
	release_memory();
	return 0;
}
