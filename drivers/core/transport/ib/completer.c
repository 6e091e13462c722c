// SPDX-License-Identifier: GPL-2.0
/* The requester's receiving side: ACKs, NAKs, responses, retries, and completing requests. */
#include "transport/ib/completer.h"
#include "transport/ib/execute.h"
#include "transport/ib/rx.h"

#define ENDLESS_RNR_RETRY	7
#define RNR_BACKOFF_US		10U
/* Software answers later than silicon, so the shortest timeouts would fire in vain. */
#define MIN_ACK_TIMEOUT_US	10000

static struct softhca_ibt_wqe *oldest_wqe(const struct softhca_qp_priv *sqp)
{
	struct softhca_send_wqe *wqe = softhca_sq_oldest(sqp);

	return wqe ? to_ibt_wqe(wqe) : NULL;
}

/* Complete the requests that are acknowledged in full, or have failed, oldest first. */
void softhca_complete_acked(struct softhca_qp_priv *sqp)
{
	struct softhca_requester *requester = &to_ibt(sqp)->requester;
	struct softhca_ibt_wqe *wqe;

	while ((wqe = oldest_wqe(sqp))) {
		if (wqe->base.wr.wqe.status != IB_WC_SUCCESS) {
			softhca_fail_requester(sqp, wqe->base.wr.wqe.status);
			return;
		}
		if (requester->unacked_psn - wqe->first_psn < wqe->packets)
			return;
		softhca_complete_send(sqp, &wqe->base.wr);
		if (sqp->sq.sending == sqp->sq.completed++)
			sqp->sq.sending = sqp->sq.completed;
	}
}

static void fail_wqe(struct softhca_qp_priv *sqp, enum ib_wc_status status, const char *reason)
{
	softhca_fail_requester(sqp, softhca_wc_error(&sqp->qp, status, reason));
}

void softhca_restart_ack_timer(struct softhca_qp_priv *sqp)
{
	u64 timeout_us = div_u64(4096ULL << sqp->attrs.timeout, NSEC_PER_USEC);

	to_ibt(sqp)->requester.ack_deadline =
		jiffies + 1 +
		usecs_to_jiffies(clamp_t(u64, timeout_us, MIN_ACK_TIMEOUT_US, UINT_MAX));
}

/* The oldest @packets, all of one request, have arrived. */
void softhca_packets_acked(struct softhca_qp_priv *sqp, u32 packets)
{
	struct softhca_requester *requester = &to_ibt(sqp)->requester;

	requester->unacked_psn += packets;
	/* After going back, an answer to the earlier attempt can overtake the new one. */
	if ((s32)(requester->unacked_psn - requester->next_psn) > 0)
		requester->next_psn = requester->unacked_psn;
	if (requester->unacked_psn == requester->next_psn)
		requester->reads = 0;
	requester->cwnd = min_t(u32, requester->cwnd + 1, SOFTHCA_MAX_CWND);
	requester->retries = 0;
	requester->rnr_retries = 0;
	requester->rnr_since = 0;
	requester->seq_err.open = false;
	if (requester->unacked_psn != requester->high_psn)
		softhca_restart_ack_timer(sqp);
}

static void rewind_psn(struct softhca_qp_priv *sqp)
{
	struct softhca_requester *requester = &to_ibt(sqp)->requester;

	sqp->sq.sending = sqp->sq.completed;
	requester->next_psn = requester->unacked_psn;
	requester->reads = 0;
	requester->cwnd = max_t(u32, requester->cwnd / 2, SOFTHCA_MIN_CWND);
}

/* Send again from the oldest unacknowledged packet, which uses up a retry. */
static void retry_or_fail(struct softhca_qp_priv *sqp, const char *or_else)
{
	if (to_ibt(sqp)->requester.retries++ >= sqp->attrs.retry_cnt)
		fail_wqe(sqp, IB_WC_RETRY_EXC_ERR, or_else);
	else
		rewind_psn(sqp);
}

/* Further NAKs that arrive before anything has been sent again are about the same attempt. */
static void handle_sequence_error(struct softhca_qp_priv *sqp)
{
	if (to_ibt(sqp)->requester.next_psn != to_ibt(sqp)->requester.unacked_psn)
		retry_or_fail(sqp, "a packet was lost, at every try");
}

static u32 rnr_delay_us(u8 code)
{
	if (code < 2)
		return code ? 10 : 655360;
	return (code & 1 ? 15 : 10) << (code / 2);
}

static void handle_rnr_nak(struct softhca_qp_priv *sqp, u8 code)
{
	struct softhca_requester *requester = &to_ibt(sqp)->requester;
	/* The NAK gives only the shortest wait. Backing off leaves the peer CPU time to post. */
	u32 delay_us = max(rnr_delay_us(code), RNR_BACKOFF_US << requester->rnr_retries);

	if (requester->rnr_waiting)
		return;
	if (!requester->rnr_since)
		requester->rnr_since = ktime_get();
	if (requester->rnr_retries < sqp->attrs.rnr_retry) {
		requester->rnr_retries++;
		requester->rnr_deadline = ktime_add_us(ktime_get(), delay_us);
		softhca_job_queue_at(&sqp->job, requester->rnr_deadline);
	} else if (sqp->attrs.rnr_retry == ENDLESS_RNR_RETRY) {
		requester->rnr_deadline = softhca_job_queue_poll(&sqp->job, SOFTHCA_POLL_RNR,
								 requester->rnr_since,
								 delay_us * (u64)NSEC_PER_USEC);
	} else {
		fail_wqe(sqp, IB_WC_RNR_RETRY_EXC_ERR, "the peer had no receive, at every try");
		return;
	}
	rewind_psn(sqp);
	requester->retries = 0;
	requester->rnr_waiting = true;
}

/* The responder has refused the oldest unacknowledged packet. */
void softhca_handle_nak(struct softhca_qp_priv *sqp, u8 syndrome)
{
	softhca_count_nak(sqp->qp.object.dev, syndrome, false);
	if ((syndrome & SOFTHCA_SYNDROME_KIND) == IB_RNR_NAK) {
		handle_rnr_nak(sqp, syndrome & SOFTHCA_SYNDROME_VALUE);
		return;
	}
	switch (syndrome) {
	case IB_NAK_PSN_ERROR:
		handle_sequence_error(sqp);
		break;
	case IB_NAK_INVALID_REQUEST:
		fail_wqe(sqp, IB_WC_REM_INV_REQ_ERR, "the peer found the request invalid");
		break;
	case IB_NAK_REMOTE_ACCESS_ERROR:
		fail_wqe(sqp, IB_WC_REM_ACCESS_ERR, "the peer denied access");
		break;
	case IB_NAK_REMOTE_OPERATIONAL_ERROR:
		fail_wqe(sqp, IB_WC_REM_OP_ERR, "the peer's receive failed");
		break;
	default:
		fail_wqe(sqp, IB_WC_BAD_RESP_ERR, "the NAK has an unknown code");
	}
}

/*
 * Every packet before @end has arrived. Return: false if the answer to a READ or an
 * atomic among them has been lost, which stops the acknowledgement there.
 */
static bool acknowledge_before(struct softhca_qp_priv *sqp, u32 end)
{
	struct softhca_requester *requester = &to_ibt(sqp)->requester;
	struct softhca_ibt_wqe *wqe;

	while (requester->unacked_psn != end) {
		wqe = oldest_wqe(sqp);
		if (!wqe || softhca_wr_reads(&wqe->base.wr))
			return false;
		softhca_packets_acked(sqp, min(end - requester->unacked_psn,
					       wqe->first_psn + wqe->packets -
					       requester->unacked_psn));
		softhca_complete_acked(sqp);
	}
	return true;
}

static enum ib_wc_status store_response(struct softhca_qp_priv *sqp,
					const struct softhca_ibt_wqe *wqe,
					struct softhca_packet *packet, struct softhca_sgl *payload)
{
	u32 offset = (to_ibt(sqp)->requester.unacked_psn - wqe->first_psn) <<
		     softhca_mtu_shift(sqp);
	u32 length = min_t(u32, wqe->base.wr.wqe.length - offset, softhca_mtu(sqp));
	struct softhca_sgl sink = softhca_wr_sgl(sqp, &wqe->base.wr, offset);

	if (packet->flags & SOFTHCA_HAS_ORIG_DATA && softhca_wr_is_atomic(&wqe->base.wr))
		payload->bytes = &packet->orig_data;
	else if (packet->flags & SOFTHCA_HAS_ORIG_DATA || wqe->base.wr.opcode != IB_WR_RDMA_READ ||
		 packet->length != length)
		return softhca_wc_error(&sqp->qp, IB_WC_BAD_RESP_ERR,
					"the response does not fit the request");
	return softhca_copy(&sink, payload, length) == SOFTHCA_COPIED ?
	       IB_WC_SUCCESS : IB_WC_LOC_PROT_ERR;
}

static void handle_data_response(struct softhca_qp_priv *sqp, struct softhca_packet *packet,
				 struct softhca_sgl *payload)
{
	struct softhca_requester *requester = &to_ibt(sqp)->requester;
	struct softhca_ibt_wqe *wqe = oldest_wqe(sqp);
	u32 received;

	if (!wqe)
		return;
	wqe->base.wr.wqe.status = store_response(sqp, wqe, packet, payload);
	received = requester->unacked_psn + 1 - wqe->first_psn;
	if (requester->reads &&
	    (received == wqe->packets || received % SOFTHCA_READ_SEGMENT == 0))
		requester->reads--;
	softhca_packets_acked(sqp, 1);
	softhca_complete_acked(sqp);
}

static void handle_response(struct softhca_qp_priv *sqp, struct softhca_packet *packet,
			    struct softhca_sgl *payload)
{
	struct softhca_requester *requester = &to_ibt(sqp)->requester;
	bool has_data = packet->flags & (SOFTHCA_READ_RESPONSE | SOFTHCA_HAS_ORIG_DATA);
	bool is_nak = packet->syndrome & SOFTHCA_SYNDROME_KIND;
	u32 ahead = (packet->psn - requester->unacked_psn) & SOFTHCA_PSN_MASK;
	u32 psn = requester->unacked_psn + ahead;

	/* A duplicate, or an answer to nothing that we sent. */
	if (ahead >= requester->high_psn - requester->unacked_psn)
		return;

	if (!acknowledge_before(sqp, psn + !(has_data || is_nak))) {
		if (oldest_wqe(sqp) && softhca_seq_err_is_new(&requester->seq_err, psn))
			handle_sequence_error(sqp);
	} else if (is_nak) {
		if (oldest_wqe(sqp))
			softhca_handle_nak(sqp, packet->syndrome);
	} else if (has_data) {
		handle_data_response(sqp, packet, payload);
	}
}

void softhca_handle_responses(struct softhca_qp_priv *sqp, struct softhca_pass *pass)
{
	struct softhca_rx_packet rx;
	struct sk_buff *skb;

	while (pass->budget > 0 && (skb = softhca_backlog_take(sqp, &to_ibt(sqp)->responses))) {
		if (softhca_rx_accept(sqp, skb, &rx))
			handle_response(sqp, &rx.packet, &rx.payload);
		softhca_pass_charge(pass, 0);
		consume_skb(skb);
	}
}

/* A timeout of 0 means for ever. */
static bool awaits_ack(const struct softhca_qp_priv *sqp)
{
	const struct softhca_requester *requester = &to_ibt(sqp)->requester;

	return requester->unacked_psn != requester->high_psn && !requester->rnr_waiting &&
	       sqp->attrs.timeout;
}

void softhca_check_timers(struct softhca_qp_priv *sqp)
{
	struct softhca_requester *requester = &to_ibt(sqp)->requester;

	if (requester->rnr_waiting && !ktime_before(ktime_get(), requester->rnr_deadline)) {
		requester->rnr_waiting = false;
		softhca_restart_ack_timer(sqp);
	}
	if (!awaits_ack(sqp) || time_before(jiffies, requester->ack_deadline))
		return;

	softhca_count(sqp->qp.object.dev, SOFTHCA_ACK_TIMEOUTS);
	retry_or_fail(sqp, "the peer did not answer, at any try");
	requester->seq_err.open = false;
	softhca_restart_ack_timer(sqp);
}

/* Progress only moves the deadline. The timer may then fire early, and is armed again. */
void softhca_arm_timers(struct softhca_qp_priv *sqp)
{
	if (awaits_ack(sqp))
		timer_reduce(&to_ibt(sqp)->ack_timer, to_ibt(sqp)->requester.ack_deadline);
}
