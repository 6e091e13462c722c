// SPDX-License-Identifier: GPL-2.0
/* The objects of a case, so that every case also checks their destruction. */
#include "harness.h"

static struct owned {
	enum kind kind;
	void *object;
} *stack;
static size_t depth, room;

void *own(enum kind kind, void *object)
{
	if (depth == room) {
		room = 2 * room + 64;
		stack = MADE(reallocarray(stack, room, sizeof(*stack)));
	}
	stack[depth++] = (struct owned){ kind, object };
	return object;
}

void *zalloc(size_t bytes)
{
	return OWN(HEAP, calloc(1, bytes));
}

static void destroy(enum kind kind, void *object)
{
	switch (kind) {
	case OWN_HEAP:
		return free(object);
	case OWN_BUFFER:
		return MUST(buffer_unmap(object));
	case OWN_CONTEXT:
		return MUST(ibv_close_device(object));
	case OWN_PD:
		return MUST(ibv_dealloc_pd(object));
	case OWN_MR:
		return MUST(ibv_dereg_mr(object));
	case OWN_MW:
		return MUST(ibv_dealloc_mw(object));
	case OWN_CHANNEL:
		return MUST(ibv_destroy_comp_channel(object));
	case OWN_CQ:
		return MUST(ibv_destroy_cq(object));
	case OWN_QP:
		return MUST(ibv_destroy_qp(object));
	case OWN_SRQ:
		return MUST(ibv_destroy_srq(object));
	case OWN_AH:
		return MUST(ibv_destroy_ah(object));
	case OWN_XRCD:
		return MUST(ibv_close_xrcd(object));
	case OWN_TD:
		return MUST(ibv_dealloc_td(object));
	case OWN_DM:
		return MUST(ibv_free_dm(object));
	case OWN_CM_CHANNEL:
		return rdma_destroy_event_channel(object);
	case OWN_CM_ID:
		return MUST(rdma_destroy_id(object));
	case OWN_CM_QP:
		return rdma_destroy_qp(object);
	}
}

static enum kind take(void *object)
{
	for (size_t i = depth; i--;) {
		if (stack[i].object != object)
			continue;
		stack[i].object = NULL;
		return stack[i].kind;
	}
	FAIL("the case does not own this object");
}

void disown(void *object)
{
	take(object);
}

void release(void *object)
{
	destroy(take(object), object);
}

size_t owned_mark(void)
{
	return depth;
}

void release_since(size_t mark)
{
	while (depth > mark) {
		depth--;
		if (stack[depth].object)
			destroy(stack[depth].kind, stack[depth].object);
	}
}
