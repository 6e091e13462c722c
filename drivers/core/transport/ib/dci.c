// SPDX-License-Identifier: GPL-2.0
/*
 * A DCI is an RC requester that has one destination at a time, and finishes with it before it
 * turns to the next. It asks for a connection only when it has a packet to send. Its PSNs run
 * on from one connection to the next. Documentation/dc.md describes the protocol.
 */
#include <linux/random.h>

#include "transport/ib/completer.h"
#include "transport/ib/dci.h"
#include "transport/ib/dct.h"
#include "transport/ib/diagnose.h"
#include "transport/ib/execute.h"
#include "transport/ib/tx.h"

/* A DCT may have given up a connection that has been unused for much longer than this. */
#define MAX_IDLE	(SOFTHCA_DC_PATIENCE / 4)

static void send_control(struct softhca_qp_priv *sqp, struct softhca_pass *pass, u8 operation)
{
	struct softhca_ibt_qp *ibt = to_ibt(sqp);
	struct softhca_packet packet = {
		.pkey = ibt->dci->pkey,
		.dest_qpn = ibt->dci->destination.qpn,
		.psn = ibt->requester.unacked_psn & SOFTHCA_PSN_MASK,
		.dc_key = ibt->dci->destination.key,
	};

	softhca_set_opcode(sqp, &packet, operation);
	softhca_tx_packet(sqp, pass, &packet, NULL);
}

/* Nothing answers a DISCONNECT. If it is lost, the DCT gives the connection up when it must. */
static void disconnect(struct softhca_qp_priv *sqp, struct softhca_pass *pass)
{
	struct softhca_dci *dci = to_ibt(sqp)->dci;

	/* An orphan has outlived its link layer. */
	if (dci->state == SOFTHCA_DCI_CONNECTED && !sqp->orphaned)
		send_control(sqp, pass, SOFTHCA_DC_DISCONNECT);
	dci->state = SOFTHCA_DCI_IDLE;
	dci->must_leave = false;
	to_ibt(sqp)->requester.awaits_connection = false;
}

int softhca_dci_init(struct softhca_qp_priv *sqp)
{
	struct softhca_ibt_qp *ibt = to_ibt(sqp);

	/* An earlier QP may have had this one's number. */
	ibt->dc_tag.serial = get_random_u32();
	ibt->dci = kzalloc(sizeof(*ibt->dci), GFP_KERNEL_ACCOUNT);
	return ibt->dci ? 0 : -ENOMEM;
}

/* The QP has stopped, so its last packet is sent from here. */
void softhca_dci_release(struct softhca_qp_priv *sqp)
{
	struct softhca_pass pass = {};
	struct sk_buff *skb;

	__skb_queue_head_init(&pass.output);
	/* A QP that cannot be found is no longer told when its route goes. */
	softhca_route_forget(&to_ibt(sqp)->route);
	local_bh_disable();
	disconnect(sqp, &pass);
	while ((skb = __skb_dequeue(&pass.output)))
		softhca_transmit(sqp->qp.object.dev, skb);
	local_bh_enable();
	kfree(to_ibt(sqp)->dci);
}

/* Turn to the destination of @wr, which is to start next. Return: false if it must wait. */
bool softhca_dci_aim(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
		     const struct softhca_send *wr)
{
	struct softhca_ibt_qp *ibt = to_ibt(sqp);
	struct softhca_dci *dci = ibt->dci;
	const struct softhca_destination *next;
	bool stays;

	if (!softhca_wr_is_remote(wr))
		return true;
	next = wr->remote.destination;
	stays = !dci->must_leave && softhca_destinations_equal(next, &dci->destination);
	if (softhca_sq_oldest(sqp)) {
		if (!stays)
			return false;
	} else if (dci->state != SOFTHCA_DCI_IDLE &&
		   (!stays || time_after(jiffies, dci->last_start + MAX_IDLE))) {
		disconnect(sqp, pass);
		/* No copy may overtake that packet, so the direct path needs another pass. */
		pass->budget = 0;
		return false;
	}

	if (!stays) {
		if (memcmp(&next->av, &dci->destination.av, sizeof(next->av)))
			softhca_route_set(&ibt->route, &next->av);
		memcpy(&dci->destination, next, sizeof(*next));
		dci->must_leave = false;
		ibt->requester.peer_audited = false;
		pass->resolved = false;
	}
	WRITE_ONCE(sqp->attrs.dest_qp_num, next->qpn);
	dci->last_start = jiffies;
	return true;
}

/* A packet is to be sent. Return: false if an answer from the DCT must come first. */
bool softhca_dci_connect(struct softhca_qp_priv *sqp, struct softhca_pass *pass)
{
	struct softhca_ibt_qp *ibt = to_ibt(sqp);
	struct softhca_dci *dci = ibt->dci;

	if (dci->state == SOFTHCA_DCI_CONNECTED)
		return true;
	if (dci->state == SOFTHCA_DCI_IDLE) {
		dci->state = SOFTHCA_DCI_CONNECTING;
		dci->pkey = softhca_pkey(sqp);
		ibt->dc_tag.serial++;
		ibt->dc_tag.ticket = 0;
	}
	if (!ibt->requester.awaits_connection) {
		ibt->requester.awaits_connection = true;
		send_control(sqp, pass, SOFTHCA_DC_CONNECT);
		softhca_restart_ack_timer(sqp);
	}
	return false;
}

static void take_connection(struct softhca_qp_priv *sqp, u32 ticket)
{
	struct softhca_ibt_qp *ibt = to_ibt(sqp);

	ibt->dci->state = SOFTHCA_DCI_CONNECTED;
	ibt->dc_tag.ticket = ticket;
	ibt->requester.awaits_connection = false;
	ibt->requester.rnr_waiting = false;
	ibt->requester.retries = 0;
}

/* No retry is used up, since nothing is wrong. The DCT often accepts before the wait is over. */
static void wait_for_room(struct softhca_qp_priv *sqp, const struct softhca_send *wr)
{
	struct softhca_requester *requester = &to_ibt(sqp)->requester;
	ktime_t now = ktime_get();

	if (!requester->rnr_since)
		requester->rnr_since = now;
	if (ktime_us_delta(now, requester->rnr_since) >= SOFTHCA_LONG_WAIT_US &&
	    softhca_is_first(sqp, SOFTHCA_DROPPED_BACKLOG))
		softhca_log_qp(&sqp->qp,
			       "%s #%u is waiting: other DCIs have all %u connections of DCT %u",
			       softhca_opcode_name(wr->opcode), softhca_wr_number(wr),
			       SOFTHCA_DCT_CONNECTIONS, sqp->attrs.dest_qp_num);
	requester->awaits_connection = false;
	requester->retries = 0;
	requester->rnr_waiting = true;
	requester->rnr_deadline = softhca_job_queue_poll(&sqp->job, SOFTHCA_POLL_RNR,
							 requester->rnr_since, NSEC_PER_MSEC);
}

static void handle_refusal(struct softhca_qp_priv *sqp, u8 syndrome)
{
	const struct softhca_send_wqe *oldest = softhca_sq_oldest(sqp);
	struct softhca_dci *dci = to_ibt(sqp)->dci;
	u32 dctn = dci->destination.qpn;
	enum ib_wc_status status;

	if (syndrome == SOFTHCA_DC_BUSY) {
		if (to_ibt(sqp)->requester.awaits_connection)
			wait_for_room(sqp, &oldest->wr);
		return;
	}
	dci->state = SOFTHCA_DCI_IDLE;
	if (!oldest)
		return;
	softhca_count_nak(sqp->qp.object.dev, syndrome, false);
	if (syndrome == SOFTHCA_DC_WRONG_KEY)
		status = softhca_send_error(sqp, &oldest->wr, IB_WC_REM_ACCESS_ERR,
					    "its DC key %#llx is not the access key of DCT %u",
					    dci->destination.key, dctn);
	else
		/* It may have been carried out, so it cannot be sent on another connection. */
		status = softhca_send_error(sqp, &oldest->wr, IB_WC_RETRY_EXC_ERR,
					    "DCT %u has heard nothing for so long that it has given its connection to another DCI",
					    dctn);
	softhca_fail_requester(sqp, status);
}

/* The DCT has carried out all before @psn, and will begin no message on this connection. */
static void handle_recall(struct softhca_qp_priv *sqp, struct softhca_pass *pass, u32 psn)
{
	struct softhca_requester *requester = &to_ibt(sqp)->requester;
	const struct softhca_send_wqe *oldest;

	to_ibt(sqp)->dci->must_leave = true;
	softhca_handle_ack(sqp, psn - 1);
	oldest = softhca_sq_oldest(sqp);
	if (!oldest)
		return;
	/* Each segment of a READ is a message to the DCT, so the rest can go on without it. */
	if (softhca_psn_distance(psn, requester->unacked_psn) ||
	    (!softhca_wr_reads(&oldest->wr) &&
	     to_ibt_wqe(oldest)->first_psn != requester->unacked_psn)) {
		/* The connection is still needed, and the DCT learns that its DCI is alive. */
		send_control(sqp, pass, SOFTHCA_DC_CONNECT);
		return;
	}
	disconnect(sqp, pass);
	softhca_rewind(sqp);
	requester->high_psn = requester->unacked_psn;
}

/* Return: whether @rx is a response to a request, which the completer must now take. */
bool softhca_dci_receive(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
			 const struct softhca_rx_packet *rx)
{
	const struct softhca_packet *packet = &rx->packet;
	struct softhca_ibt_qp *ibt = to_ibt(sqp);
	bool recalls = softhca_packet_operation(packet) == SOFTHCA_DC_RECALL;
	bool grants = packet->flags & SOFTHCA_DC_CONTROL && packet->syndrome == SOFTHCA_SYNDROME_ACK;

	/* A late packet of an earlier connection is no news. */
	if (READ_ONCE(sqp->qp.state) != IB_QPS_RTS || ibt->dci->state == SOFTHCA_DCI_IDLE ||
	    packet->dc_tag.serial != ibt->dc_tag.serial ||
	    packet->src_qpn != ibt->dci->destination.qpn)
		return false;
	if (!softhca_is_from_peer(sqp, &rx->info.sgid, rx->info.slid)) {
		softhca_qp_drop(sqp, SOFTHCA_DROPPED_WRONG_SOURCE,
				"DCT %u answers from %s, which is not where the request went; check its sgid_index",
				packet->src_qpn, softhca_address_name(&rx->info.sgid, rx->info.slid));
		return false;
	}
	/* A RECALL may overtake the answer that grants its connection. */
	if (grants && ibt->dci->state == SOFTHCA_DCI_CONNECTING)
		take_connection(sqp, packet->dc_tag.ticket);
	if (packet->dc_tag.ticket != ibt->dc_tag.ticket)
		return false;

	if (!(packet->flags & SOFTHCA_DC_CONTROL))
		return true;
	if (!grants)
		handle_refusal(sqp, packet->syndrome);
	else if (recalls)
		handle_recall(sqp, pass, packet->psn);
	return false;
}

void softhca_dci_end_pass(struct softhca_qp_priv *sqp, struct softhca_pass *pass)
{
	const struct softhca_dci *dci = to_ibt(sqp)->dci;

	if (dci->state != SOFTHCA_DCI_IDLE &&
	    (READ_ONCE(sqp->qp.state) != IB_QPS_RTS || (dci->must_leave && !softhca_sq_oldest(sqp))))
		disconnect(sqp, pass);
}
