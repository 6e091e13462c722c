// SPDX-License-Identifier: GPL-2.0
/* The requester's receiving side: responses, retries, and retiring what is done. */
#include "queue/qp.h"

#define ENDLESS_RNR_RETRY	7
#define RNR_BACKOFF_US		10U
/* Software answers later than silicon, so the shortest timeouts would fire in vain. */
#define MIN_ACK_TIMEOUT_US	10000

static struct softhca_request *oldest(const struct softhca_requester *requester)
{
	struct softhca_request *request = softhca_slot(requester, requester->head);

	return requester->head != requester->tail && request->started ? request : NULL;
}

/* Complete the requests that are acknowledged in full, or have failed, oldest first. */
void softhca_retire(struct softhca_engine *engine)
{
	struct softhca_requester *requester = &engine->requester;
	struct softhca_request *request;

	while ((request = oldest(requester))) {
		if (request->wr.wqe.status != IB_WC_SUCCESS) {
			softhca_fail_requester(engine, request->wr.wqe.status);
			return;
		}
		if (requester->unacked_psn - request->first_psn < request->packets)
			return;
		softhca_complete_send(engine, &request->wr);
		if (requester->cursor == requester->head++)
			requester->cursor = requester->head;
	}
}

static void give_up(struct softhca_engine *engine, enum ib_wc_status status, const char *reason)
{
	softhca_fail_requester(engine, softhca_because(&engine->qp, status, reason));
}

void softhca_restart_ack_timer(struct softhca_engine *engine)
{
	u64 timeout_us = div_u64(4096ULL << engine->attrs.timeout, NSEC_PER_USEC);

	engine->requester.ack_deadline =
		jiffies + 1 + usecs_to_jiffies(clamp_t(u64, timeout_us, MIN_ACK_TIMEOUT_US, UINT_MAX));
}

/* The oldest @packets, all of one request, have arrived. */
void softhca_acknowledged(struct softhca_engine *engine, u32 packets)
{
	struct softhca_requester *requester = &engine->requester;

	requester->unacked_psn += packets;
	/* After going back, an answer to the earlier attempt can overtake the new one. */
	if ((s32)(requester->unacked_psn - requester->next_psn) > 0)
		requester->next_psn = requester->unacked_psn;
	if (requester->unacked_psn == requester->next_psn)
		requester->reads = 0;
	requester->window = min_t(u32, requester->window + 1, SOFTHCA_MAX_WINDOW);
	requester->retries = 0;
	requester->rnr_retries = 0;
	requester->rnr_since = 0;
	requester->gap.open = false;
	if (requester->unacked_psn != requester->fresh_psn)
		softhca_restart_ack_timer(engine);
}

static void go_back(struct softhca_requester *requester)
{
	requester->cursor = requester->head;
	requester->next_psn = requester->unacked_psn;
	requester->reads = 0;
	requester->window = max_t(u32, requester->window / 2, SOFTHCA_MIN_WINDOW);
}

/* Send again from the oldest unacknowledged packet, which uses up a retry. */
static void retry(struct softhca_engine *engine, const char *or_else)
{
	if (engine->requester.retries++ >= engine->attrs.retry_count)
		give_up(engine, IB_WC_RETRY_EXC_ERR, or_else);
	else
		go_back(&engine->requester);
}

/* Further NAKs that arrive before anything has been sent again are about the same attempt. */
static void handle_sequence_error(struct softhca_engine *engine)
{
	if (engine->requester.next_psn != engine->requester.unacked_psn)
		retry(engine, "a packet was lost, at every try");
}

static u32 rnr_delay_us(u8 code)
{
	if (code < 2)
		return code ? 10 : 655360;
	return (code & 1 ? 15 : 10) << (code / 2);
}

static void wait_for_receiver(struct softhca_engine *engine, u8 code)
{
	struct softhca_requester *requester = &engine->requester;
	/* The NAK gives only the shortest wait. Backing off leaves the peer CPU time to post. */
	u32 delay_us = max(rnr_delay_us(code), RNR_BACKOFF_US << requester->rnr_retries);

	if (requester->rnr_waiting)
		return;
	if (!requester->rnr_since)
		requester->rnr_since = ktime_get();
	if (requester->rnr_retries < engine->attrs.rnr_retry) {
		requester->rnr_retries++;
		requester->rnr_deadline = ktime_add_us(ktime_get(), delay_us);
		softhca_job_queue_at(&engine->job, requester->rnr_deadline);
	} else if (engine->attrs.rnr_retry == ENDLESS_RNR_RETRY) {
		requester->rnr_deadline = softhca_job_queue_poll(&engine->job, SOFTHCA_POLL_RNR,
								 requester->rnr_since,
								 delay_us * (u64)NSEC_PER_USEC);
	} else {
		give_up(engine, IB_WC_RNR_RETRY_EXC_ERR, "the peer had no receive, at every try");
		return;
	}
	go_back(requester);
	requester->retries = 0;
	requester->rnr_waiting = true;
}

/* The responder has refused the oldest unacknowledged packet. */
void softhca_refused(struct softhca_engine *engine, u8 syndrome)
{
	softhca_count_refusal(engine->qp.object.dev, syndrome, false);
	if ((syndrome & SOFTHCA_SYNDROME_KIND) == IB_RNR_NAK) {
		wait_for_receiver(engine, syndrome & SOFTHCA_SYNDROME_VALUE);
		return;
	}
	switch (syndrome) {
	case IB_NAK_PSN_ERROR:
		handle_sequence_error(engine);
		break;
	case IB_NAK_INVALID_REQUEST:
		give_up(engine, IB_WC_REM_INV_REQ_ERR, "the peer found the request invalid");
		break;
	case IB_NAK_REMOTE_ACCESS_ERROR:
		give_up(engine, IB_WC_REM_ACCESS_ERR, "the peer denied access");
		break;
	case IB_NAK_REMOTE_OPERATIONAL_ERROR:
		give_up(engine, IB_WC_REM_OP_ERR, "the peer's receive failed");
		break;
	default:
		give_up(engine, IB_WC_BAD_RESP_ERR, "the NAK has an unknown code");
	}
}

/*
 * Every packet before @end has arrived. Return: false if the answer to a READ or an
 * atomic among them has been lost, which stops the acknowledgement there.
 */
static bool acknowledge_before(struct softhca_engine *engine, u32 end)
{
	struct softhca_requester *requester = &engine->requester;
	struct softhca_request *request;

	while (requester->unacked_psn != end) {
		request = oldest(requester);
		if (!request || softhca_wr_reads(&request->wr))
			return false;
		softhca_acknowledged(engine, min(end - requester->unacked_psn,
						 request->first_psn + request->packets -
						 requester->unacked_psn));
		softhca_retire(engine);
	}
	return true;
}

static enum ib_wc_status store_answer(struct softhca_engine *engine,
				      const struct softhca_request *request,
				      struct softhca_packet *packet, struct softhca_data *payload)
{
	u32 offset = (engine->requester.unacked_psn - request->first_psn) <<
		     softhca_mtu_shift(engine);
	u32 length = min_t(u32, request->wr.wqe.length - offset, softhca_mtu(engine));
	struct softhca_data sink = softhca_wr_data(engine, &request->wr, offset);

	if (packet->traits & SOFTHCA_HAS_ORIGINAL && softhca_wr_is_atomic(&request->wr))
		payload->bytes = &packet->original;
	else if (packet->traits & SOFTHCA_HAS_ORIGINAL || request->wr.opcode != IB_WR_RDMA_READ ||
		 packet->length != length)
		return softhca_because(&engine->qp, IB_WC_BAD_RESP_ERR,
				       "the response does not fit the request");
	return softhca_copy(&sink, payload, length) == SOFTHCA_COPIED ?
	       IB_WC_SUCCESS : IB_WC_LOC_PROT_ERR;
}

static void take_answer(struct softhca_engine *engine, struct softhca_packet *packet,
			struct softhca_data *payload)
{
	struct softhca_requester *requester = &engine->requester;
	struct softhca_request *request = oldest(requester);
	u32 received;

	if (!request)
		return;
	request->wr.wqe.status = store_answer(engine, request, packet, payload);
	received = requester->unacked_psn + 1 - request->first_psn;
	if (requester->reads && (received == request->packets || received % SOFTHCA_READ_SEGMENT == 0))
		requester->reads--;
	softhca_acknowledged(engine, 1);
	softhca_retire(engine);
}

static void take_response(struct softhca_engine *engine, struct softhca_packet *packet,
			  struct softhca_data *payload)
{
	struct softhca_requester *requester = &engine->requester;
	bool has_data = packet->traits & (SOFTHCA_READ_RESPONSE | SOFTHCA_HAS_ORIGINAL);
	bool is_nak = packet->syndrome & SOFTHCA_SYNDROME_KIND;
	u32 ahead = (packet->psn - requester->unacked_psn) & SOFTHCA_PSN_MASK;
	u32 psn = requester->unacked_psn + ahead;

	/* A duplicate, or an answer to nothing that we sent. */
	if (ahead >= requester->fresh_psn - requester->unacked_psn)
		return;

	if (!acknowledge_before(engine, psn + !(has_data || is_nak))) {
		if (oldest(requester) && softhca_gap_is_news(&requester->gap, psn))
			handle_sequence_error(engine);
	} else if (is_nak) {
		if (oldest(requester))
			softhca_refused(engine, packet->syndrome);
	} else if (has_data) {
		take_answer(engine, packet, payload);
	}
}

void softhca_take_responses(struct softhca_engine *engine, struct softhca_pass *pass)
{
	struct softhca_origin origin;
	struct softhca_packet packet;
	struct softhca_data payload;
	struct sk_buff *skb;

	while (pass->budget > 0 && (skb = softhca_backlog_take(engine, &engine->responses))) {
		if (softhca_admit(engine, skb, &packet, &payload, &origin))
			take_response(engine, &packet, &payload);
		softhca_pass_charge(pass, 0);
		consume_skb(skb);
	}
}

/* A timeout of 0 means for ever. */
static bool awaits_ack(const struct softhca_engine *engine)
{
	const struct softhca_requester *requester = &engine->requester;

	return requester->unacked_psn != requester->fresh_psn && !requester->rnr_waiting &&
	       engine->attrs.timeout;
}

void softhca_check_timers(struct softhca_engine *engine)
{
	struct softhca_requester *requester = &engine->requester;

	if (requester->rnr_waiting && !ktime_before(ktime_get(), requester->rnr_deadline)) {
		requester->rnr_waiting = false;
		softhca_restart_ack_timer(engine);
	}
	if (!awaits_ack(engine) || time_before(jiffies, requester->ack_deadline))
		return;

	softhca_count(engine->qp.object.dev, SOFTHCA_ACK_TIMEOUTS);
	retry(engine, "the peer did not answer, at any try");
	requester->gap.open = false;
	softhca_restart_ack_timer(engine);
}

/* Progress only moves the deadline. The timer may then fire early, and is armed again. */
void softhca_arm_timers(struct softhca_engine *engine)
{
	if (awaits_ack(engine))
		timer_reduce(&engine->timer, engine->requester.ack_deadline);
}
