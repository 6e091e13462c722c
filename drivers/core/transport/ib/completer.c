// SPDX-License-Identifier: GPL-2.0
/* The requester's receiving side: ACKs, NAKs, responses, retries, and completing requests. */
#include "transport/ib/completer.h"
#include "transport/ib/dci.h"
#include "transport/ib/diagnose.h"
#include "transport/ib/execute.h"
#include "transport/ib/rx.h"

#define ENDLESS_RNR_RETRY	7
#define RNR_BACKOFF_US		10U
/* Software answers later than silicon, so the shortest timeouts would fire in vain. */
#define MIN_ACK_TIMEOUT_US	10000

#define SEE_PEER	"; the peer's entry says why"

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
		softhca_complete_send(sqp, &wqe->base);
	}
}

static const struct softhca_send *oldest_wr(const struct softhca_qp_priv *sqp)
{
	return &softhca_sq_wqe(sqp, sqp->sq.completed)->wr;
}

#define fail_wqe(sqp, status, ...) ({							\
	struct softhca_qp_priv *__sqp = (sqp);						\
											\
	softhca_fail_requester(__sqp, softhca_send_error(__sqp, oldest_wr(__sqp), status,	\
							 __VA_ARGS__));			\
})

void softhca_restart_ack_timer(struct softhca_qp_priv *sqp)
{
	u64 timeout_us = sqp->attrs.timeout ?
			 div_u64(4096ULL << sqp->attrs.timeout, NSEC_PER_USEC) :
			 SOFTHCA_LONG_WAIT_US;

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

void softhca_rewind(struct softhca_qp_priv *sqp)
{
	struct softhca_requester *requester = &to_ibt(sqp)->requester;

	sqp->sq.sending = sqp->sq.completed;
	requester->next_psn = requester->unacked_psn;
	requester->reads = 0;
	requester->awaits_connection = false;
	requester->cwnd = max_t(u32, requester->cwnd / 2, SOFTHCA_MIN_CWND);
}

/* Send again from the oldest unacknowledged packet, which uses up a retry. */
static noinline void retry_or_fail(struct softhca_qp_priv *sqp, const char *event)
{
	if (to_ibt(sqp)->requester.retries++ >= sqp->attrs.retry_cnt)
		fail_wqe(sqp, IB_WC_RETRY_EXC_ERR, "%s at each of %u tries: %s", event,
			 sqp->attrs.retry_cnt + 1, softhca_diagnose(sqp));
	else
		softhca_rewind(sqp);
}

/* Further NAKs that arrive before anything has been sent again are about the same attempt. */
static void handle_sequence_error(struct softhca_qp_priv *sqp)
{
	if (to_ibt(sqp)->requester.next_psn != to_ibt(sqp)->requester.unacked_psn)
		retry_or_fail(sqp, "a packet was out of sequence");
}

static u32 rnr_delay_us(u8 code)
{
	if (code < 2)
		return code ? 10 : 655360;
	return (code & 1 ? 15 : 10) << (code / 2);
}

/* Only a request that takes a receive can find none. */
static bool peer_is_paging(const struct softhca_send *wr)
{
	return wr->opcode == IB_WR_RDMA_WRITE || softhca_wr_reads(wr);
}

static void log_endless_rnr(struct softhca_qp_priv *sqp)
{
	const struct softhca_send *wr = oldest_wr(sqp);

	if (ktime_us_delta(ktime_get(), to_ibt(sqp)->requester.rnr_since) >= SOFTHCA_LONG_WAIT_US &&
	    !peer_is_paging(wr) &&
	    softhca_is_first(sqp, SOFTHCA_RECEIVED_RNR_NAKS))
		softhca_log_qp(&sqp->qp,
			       "%s #%u is waiting: its peer, qp %u, has no receive posted, and rnr_retry 7 retries for ever",
			       softhca_opcode_name(wr->opcode), softhca_wr_number(wr),
			       sqp->attrs.dest_qp_num);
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
	if (sqp->attrs.rnr_retry == ENDLESS_RNR_RETRY)
		log_endless_rnr(sqp);
	if (requester->rnr_retries < sqp->attrs.rnr_retry) {
		requester->rnr_retries++;
		requester->rnr_deadline = ktime_add_us(ktime_get(), delay_us);
		softhca_job_queue_at(&sqp->job, requester->rnr_deadline);
	} else if (sqp->attrs.rnr_retry == ENDLESS_RNR_RETRY) {
		requester->rnr_deadline = softhca_job_queue_poll(&sqp->job, SOFTHCA_POLL_RNR,
								 requester->rnr_since,
								 delay_us * (u64)NSEC_PER_USEC);
	} else {
		fail_wqe(sqp, IB_WC_RNR_RETRY_EXC_ERR,
			 "its peer, qp %u, had %s at each of %u tries (rnr_retry)",
			 sqp->attrs.dest_qp_num,
			 peer_is_paging(oldest_wr(sqp)) ? "a page fault" : "no receive posted",
			 sqp->attrs.rnr_retry + 1);
		return;
	}
	softhca_rewind(sqp);
	requester->retries = 0;
	requester->rnr_waiting = true;
}

/* The responder has refused the oldest unacknowledged packet. */
void softhca_handle_nak(struct softhca_qp_priv *sqp, u8 syndrome)
{
	const struct softhca_send *wr = oldest_wr(sqp);
	u32 peer = sqp->attrs.dest_qp_num;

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
		fail_wqe(sqp, IB_WC_REM_INV_REQ_ERR,
			 "its peer, qp %u, found these %llu bytes invalid" SEE_PEER, peer,
			 wr->wqe.length);
		break;
	case IB_NAK_REMOTE_ACCESS_ERROR:
		if (softhca_wr_reads(wr) || softhca_wr_writes(wr))
			fail_wqe(sqp, IB_WC_REM_ACCESS_ERR,
				 "its peer, qp %u, denied %#llx+%llu with rkey %#x" SEE_PEER, peer,
				 wr->remote.address, wr->wqe.length, wr->remote.rkey);
		else
			fail_wqe(sqp, IB_WC_REM_ACCESS_ERR, "its peer, qp %u, denied it" SEE_PEER,
				 peer);
		break;
	case IB_NAK_REMOTE_OPERATIONAL_ERROR:
		fail_wqe(sqp, IB_WC_REM_OP_ERR, "the receive of its peer, qp %u, failed" SEE_PEER,
			 peer);
		break;
	default:
		fail_wqe(sqp, IB_WC_BAD_RESP_ERR, "the NAK has the unknown code %#x", syndrome);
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

/* Store the response, or give @wqe an error status. Return: false if a page is missing. */
static bool store_response(struct softhca_qp_priv *sqp, struct softhca_ibt_wqe *wqe,
			   struct softhca_packet *packet, struct softhca_sgl *payload)
{
	u32 offset = (to_ibt(sqp)->requester.unacked_psn - wqe->first_psn) <<
		     softhca_mtu_shift(sqp);
	struct softhca_send *wr = &wqe->base.wr;
	u32 length = min_t(u32, wr->wqe.length - offset, softhca_mtu(sqp));
	struct softhca_sgl sink = softhca_wr_sgl(sqp, wr, offset);

	if (packet->flags & SOFTHCA_HAS_ORIG_DATA && softhca_wr_is_atomic(wr)) {
		payload->bytes = &packet->orig_data;
	} else if (packet->flags & SOFTHCA_HAS_ORIG_DATA || wr->opcode != IB_WR_RDMA_READ ||
		   packet->length != length) {
		wr->wqe.status =
			softhca_send_error(sqp, wr, IB_WC_BAD_RESP_ERR,
					   "a response has opcode %#x and %u bytes, where %u are due; both ends need the same path_mtu",
					   packet->opcode, packet->length, length);
		return true;
	}
	if (softhca_copy(&sink, payload, length) == SOFTHCA_COPIED)
		return true;
	if (softhca_copy_faulted(&sqp->sq.fault, &sink, length))
		return false;
	wr->wqe.status = softhca_send_key_error(sqp, wr, &sink);
	return true;
}

/* Ask again from the response that is due, as if it had been lost. This uses up no retry. */
static void discard_response(struct softhca_qp_priv *sqp)
{
	struct softhca_requester *requester = &to_ibt(sqp)->requester;

	requester->seq_err = (struct softhca_seq_err) { true, requester->unacked_psn };
	softhca_rewind(sqp);
}

static void handle_data_response(struct softhca_qp_priv *sqp, struct softhca_packet *packet,
				 struct softhca_sgl *payload)
{
	struct softhca_requester *requester = &to_ibt(sqp)->requester;
	struct softhca_ibt_wqe *wqe = oldest_wqe(sqp);
	u32 received;

	if (!wqe)
		return;
	if (!store_response(sqp, wqe, packet, payload)) {
		discard_response(sqp);
		return;
	}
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
	} else if (has_data && unlikely(requester->rereads)) {
		/* The responder carries out a repeated READ afresh, and so after the WRITE. */
		requester->rereads = false;
		discard_response(sqp);
	} else if (has_data) {
		handle_data_response(sqp, packet, payload);
	}
}

/* Act as on an ACK of @psn. */
void softhca_handle_ack(struct softhca_qp_priv *sqp, u32 psn)
{
	struct softhca_packet ack = { .psn = psn, .syndrome = SOFTHCA_SYNDROME_ACK };

	handle_response(sqp, &ack, NULL);
}

void softhca_handle_responses(struct softhca_qp_priv *sqp, struct softhca_pass *pass)
{
	struct softhca_rx_packet rx;
	struct sk_buff *skb;

	while (pass->budget > 0 && (skb = softhca_backlog_take(sqp, &to_ibt(sqp)->responses))) {
		if (softhca_rx_accept(sqp, skb, &rx) &&
		    (likely(!to_ibt(sqp)->dci) || softhca_dci_receive(sqp, pass, &rx)))
			handle_response(sqp, &rx.packet, &rx.payload);
		softhca_pass_charge(pass, 0);
		consume_skb(skb);
	}
}

/* A timeout of 0 means for ever, so it needs the timer only until the log has an entry. */
static bool awaits_ack(const struct softhca_qp_priv *sqp)
{
	const struct softhca_requester *requester = &to_ibt(sqp)->requester;

	return (requester->unacked_psn != requester->high_psn || requester->awaits_connection) &&
	       !requester->rnr_waiting &&
	       (sqp->attrs.timeout || !test_bit(SOFTHCA_ACK_TIMEOUTS, &sqp->logged_events));
}

static noinline void log_silence(struct softhca_qp_priv *sqp)
{
	const struct softhca_send *wr = oldest_wr(sqp);

	softhca_log_qp(&sqp->qp, "%s #%u has no answer, and %s: %s",
		       softhca_opcode_name(wr->opcode), softhca_wr_number(wr),
		       sqp->attrs.timeout ? "is sent again" : "timeout 0 waits for ever",
		       softhca_diagnose(sqp));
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
	/* The packet that would ask for the ACK may be the one that waits for its page. */
	if (softhca_page_fault_pending(&sqp->sq.fault)) {
		softhca_restart_ack_timer(sqp);
		return;
	}

	if ((sqp->attrs.retry_cnt || !sqp->attrs.timeout) &&
	    softhca_is_first(sqp, SOFTHCA_ACK_TIMEOUTS))
		log_silence(sqp);
	if (!sqp->attrs.timeout)
		return;
	softhca_count(sqp->qp.object.dev, SOFTHCA_ACK_TIMEOUTS);
	retry_or_fail(sqp, "no answer came");
	requester->seq_err.open = false;
	softhca_restart_ack_timer(sqp);
}

/* Progress only moves the deadline. The timer may then fire early, and is armed again. */
void softhca_arm_timers(struct softhca_qp_priv *sqp)
{
	if (awaits_ack(sqp))
		timer_reduce(&to_ibt(sqp)->ack_timer, to_ibt(sqp)->requester.ack_deadline);
}
