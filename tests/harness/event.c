// SPDX-License-Identifier: GPL-2.0
/* Asynchronous events. */
#include <poll.h>

#include "harness.h"

bool readable_now(int fd)
{
	struct pollfd poller = { .fd = fd, .events = POLLIN };

	return poll(&poller, 1, 0) > 0;
}

void await_readable(const char *where, int fd, const char *what)
{
	struct patience patience = {};

	while (!readable_now(fd))
		if (!keep_waiting(&patience))
			fail_at(where, "no %s arrived", what);
}

/* Returns false for an event that may come at any time. */
static bool event_take(const struct side *side, struct ibv_async_event *event)
{
	MUST(ibv_get_async_event(side->context, event));
	ibv_ack_async_event(event);
	return event->event_type != IBV_EVENT_COMM_EST && event->event_type != IBV_EVENT_GID_CHANGE;
}

struct ibv_async_event event_next(const char *where, const struct side *side)
{
	struct ibv_async_event event;

	do {
		await_readable(where, side->context->async_fd, "asynchronous event");
	} while (!event_take(side, &event));
	return event;
}

void event_expect(const char *where, const struct side *side, enum ibv_event_type type,
		  const void *object)
{
	struct ibv_async_event event;

	if ((type == IBV_EVENT_QP_ACCESS_ERR || type == IBV_EVENT_QP_REQ_ERR) &&
	    has_bug(side, BUG_SILENT_RESPONDER))
		return;
	event = event_next(where, side);
	if (event.event_type != type)
		fail_at(where, "got event '%s', expected '%s'",
			ibv_event_type_str(event.event_type), ibv_event_type_str(type));
	/* The QP, CQ and SRQ share one place in the event. */
	if ((void *)event.element.qp != object)
		fail_at(where, "event '%s' names the wrong object", ibv_event_type_str(type));
}

void event_expect_none(const char *where, const struct side *side)
{
	struct ibv_async_event event;

	while (readable_now(side->context->async_fd))
		if (event_take(side, &event))
			fail_at(where, "unexpected event '%s'",
				ibv_event_type_str(event.event_type));
}
