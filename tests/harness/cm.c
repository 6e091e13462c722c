// SPDX-License-Identifier: GPL-2.0
/* The steps of a connection through rdma_cm, which is the only way to join two iWARP QPs. */
#include "harness.h"

#define RESOLVE_MS 10000
#define BACKLOG 8

struct rdma_cm_id *cm_id_new(const struct side *side)
{
	struct rdma_event_channel *channel;
	struct rdma_cm_id *id;

	side_enter(side);
	channel = OWN(CM_CHANNEL, rdma_create_event_channel());
	MUST(rdma_create_id(channel, &id, NULL, RDMA_PS_TCP));
	return own(OWN_CM_ID, id);
}

struct cm_event cm_next(const char *where, struct rdma_cm_id *id)
{
	struct rdma_cm_event *event;
	struct cm_event copy;

	await_readable(where, id->channel->fd, "rdma_cm event");
	MUST(rdma_get_cm_event(id->channel, &event));
	copy = (struct cm_event){
		.type = event->event,
		.status = event->status,
		.id = event->id,
		.responder_resources = event->param.conn.responder_resources,
		.initiator_depth = event->param.conn.initiator_depth,
		.length = event->param.conn.private_data_len,
	};
	if (copy.length)
		memcpy(copy.data, event->param.conn.private_data, copy.length);
	MUST(rdma_ack_cm_event(event));
	if (copy.type == RDMA_CM_EVENT_CONNECT_REQUEST)
		own(OWN_CM_ID, copy.id);
	return copy;
}

struct cm_event cm_expect(const char *where, struct rdma_cm_id *id, enum rdma_cm_event_type type)
{
	struct cm_event event = cm_next(where, id);

	if (event.type != type)
		fail_at(where, "got %s with status %d, expected %s", rdma_event_str(event.type),
			event.status, rdma_event_str(type));
	return event;
}

struct rdma_cm_id *cm_bind(const struct side *side, __be16 port)
{
	union address address = side_address(side, port);
	struct rdma_cm_id *id = cm_id_new(side);

	MUST(rdma_bind_addr(id, &address.any));
	return id;
}

struct rdma_cm_id *cm_listen(const struct side *side, __be16 port)
{
	struct rdma_cm_id *id = cm_bind(side, port);

	MUST(rdma_listen(id, BACKLOG));
	return id;
}

struct rdma_cm_id *cm_resolve(const struct side *from, const struct side *to, __be16 port)
{
	union address target = side_address(to, port), source = side_address(from, 0);
	struct rdma_cm_id *id = cm_id_new(from);
	struct cm_event event;
	int tries = settings.lossy ? 10 : 1;

	if (target.any.sa_family == AF_INET6)
		target.v6.sin6_scope_id = source.v6.sin6_scope_id;
	do {
		MUST(rdma_resolve_addr(id, &source.any, &target.any, RESOLVE_MS));
		event = NEXT_CM_EVENT(id);
	} while (event.type == RDMA_CM_EVENT_ADDR_ERROR && --tries);
	CHECK_EQ(event.type, RDMA_CM_EVENT_ADDR_RESOLVED);
	MUST(rdma_resolve_route(id, RESOLVE_MS));
	EXPECT_CM_EVENT(id, ROUTE_RESOLVED);
	return id;
}

struct rdma_conn_param cm_prepare(struct end *end, const struct side *remote)
{
	__u8 reads = smaller(end->options.reads, smaller(end->side->attr.max_qp_rd_atom,
							 remote->attr.max_qp_rd_atom));

	end_advance(end, end, IBV_QPS_INIT);
	end_advance(end, end, IBV_QPS_RTR);
	return (struct rdma_conn_param){
		.responder_resources = reads,
		.initiator_depth = reads,
		.srq = !!end->options.srq,
		.qp_num = end->qp->qp_num,
	};
}

void cm_join(struct end *active, struct end *passive, struct rdma_cm_id *listener)
{
	struct rdma_conn_param request = cm_prepare(active, passive->side);
	struct rdma_conn_param reply = cm_prepare(passive, active->side);

	active->id = cm_resolve(active->side, passive->side, rdma_get_src_port(listener));
	MUST(rdma_connect(active->id, &request));
	passive->id = EXPECT_CM_EVENT(listener, CONNECT_REQUEST).id;
	MUST(rdma_accept(passive->id, &reply));
	EXPECT_CM_EVENT(active->id, ESTABLISHED);
	EXPECT_CM_EVENT(passive->id, ESTABLISHED);
}
