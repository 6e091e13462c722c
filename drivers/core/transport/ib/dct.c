// SPDX-License-Identifier: GPL-2.0
/*
 * A DCT's side of the protocol: granting connections, and taking them back when it has no more.
 *
 * Only a connection knows which of its requests have been carried out. So it is taken from a
 * live DCI only by a recall, which settles that. Documentation/dc.md describes the protocol.
 */
#include "transport/ib/dci.h"
#include "transport/ib/dct.h"
#include "transport/ib/diagnose.h"
#include "transport/ib/execute.h"
#include "transport/ib/responder.h"

/* A recall is repeated so many times, while any DCI is waiting, before its DCI counts as dead. */
#define MAX_RECALLS	10
#define RECALL_PERIOD	DIV_ROUND_UP(SOFTHCA_DC_PATIENCE, MAX_RECALLS)

/* Answers go back the way that @rx came, from the address that the DCT was given. */
static void identify_caller(const struct softhca_dct *dct, const struct softhca_rx_packet *rx,
			    struct softhca_dc_caller *caller)
{
	memcpy(&caller->av, &dct->av, sizeof(caller->av));
	caller->av.global = rx->info.wc_flags & IB_WC_GRH;
	caller->av.dgid = rx->info.sgid;
	caller->av.dlid = rx->info.slid;
	caller->av.sl = rx->info.sl;
	caller->av.path_bits = rx->info.path_bits;
	caller->qpn = rx->packet.src_qpn;
	caller->psn = rx->packet.psn;
	caller->tag = rx->packet.dc_tag;
}

static bool is_same_dci(const struct softhca_qp_priv *sqp, const struct softhca_dc_caller *a,
			const struct softhca_dc_caller *b)
{
	return a->qpn == b->qpn &&
	       sqp->qp.object.dev->link->is_source(&a->av, &b->av.dgid, b->av.dlid);
}

static struct softhca_dc_connection *find_by_ticket(const struct softhca_qp_priv *sqp,
						    const struct softhca_dc_caller *caller)
{
	struct softhca_dc_connection *connection =
		&to_ibt(sqp)->dct->connections[caller->tag.ticket % SOFTHCA_DCT_CONNECTIONS];
	const struct softhca_dc_caller *owner = &connection->owner;

	return connection->open && owner->tag.ticket == caller->tag.ticket &&
	       owner->tag.serial == caller->tag.serial && is_same_dci(sqp, owner, caller) ?
	       connection : NULL;
}

/* The connection's DCI is alive. */
static void take_up(struct softhca_qp_priv *sqp, struct softhca_dc_connection *connection)
{
	connection->recalls = !!connection->recalls;
	connection->last_use = ++to_ibt(sqp)->dct->clock;
	softhca_dct_load(sqp, connection);
}

static void send_control(struct softhca_qp_priv *sqp, struct softhca_pass *pass, u8 operation,
			 u8 syndrome)
{
	softhca_send_response(sqp, pass, operation, to_ibt(sqp)->responder.expected_psn, syndrome);
}

static void refuse(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
		   const struct softhca_dc_caller *caller, u8 syndrome)
{
	softhca_dct_visit(sqp, caller);
	send_control(sqp, pass, SOFTHCA_DC_ANSWER, syndrome);
}

static void disinherit(struct softhca_qp_priv *sqp, const struct softhca_dc_caller *caller)
{
	softhca_for_each_connection(connection, to_ibt(sqp)->dct)
		if (connection->has_heir && is_same_dci(sqp, &connection->heir, caller))
			connection->has_heir = false;
}

static void grant(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
		  struct softhca_dc_connection *connection, const struct softhca_dc_caller *caller)
{
	softhca_dct_open(sqp, connection, caller);
	disinherit(sqp, &connection->owner);
	send_control(sqp, pass, SOFTHCA_DC_ANSWER, SOFTHCA_SYNDROME_ACK);
}

/* The heir comes first, or a DCI that is recalled could take its connection straight back. */
static void hand_on(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
		    struct softhca_dc_connection *connection)
{
	softhca_dct_close(sqp, connection);
	if (connection->has_heir)
		grant(sqp, pass, connection, &connection->heir);
}

/* A SEND has taken its receive, and then met a missing page. Its DCI cannot tell that. */
static bool holds_untouched_receive(const struct softhca_qp_priv *sqp)
{
	return sqp->rq.has_wqe && !to_ibt(sqp)->responder.operation;
}

static void recall(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
		   struct softhca_dc_connection *connection)
{
	connection->recalls++;
	connection->since = jiffies;
	softhca_dct_load(sqp, connection);
	/* Otherwise the DCI would leave, and the receive be lost. Its retries show that it lives. */
	if (!holds_untouched_receive(sqp))
		send_control(sqp, pass, SOFTHCA_DC_RECALL, SOFTHCA_SYNDROME_ACK);
}

/* Return: one that is closed, or else one whose DCI has failed or is dead, or NULL. */
static struct softhca_dc_connection *find_room(struct softhca_dct *dct)
{
	struct softhca_dc_connection *spent = NULL;

	softhca_for_each_connection(connection, dct) {
		if (!connection->open)
			return connection;
		if (connection->nak || connection->recalls > MAX_RECALLS + 1)
			spent = connection;
	}
	return spent;
}

/* The pool is full. Repeat the recalls that are due, and recall one more for @caller. */
static void make_room(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
		      const struct softhca_dc_caller *caller)
{
	struct softhca_dc_connection *victim = NULL;

	softhca_for_each_connection(connection, to_ibt(sqp)->dct) {
		if (connection->recalls) {
			if (time_after(jiffies, connection->since + RECALL_PERIOD))
				recall(sqp, pass, connection);
			continue;
		}
		/* Each connection gets to carry something, however many DCIs are waiting. */
		if ((connection->served ||
		     time_after(jiffies, connection->since + SOFTHCA_DC_PATIENCE)) &&
		    (!victim || connection->last_use < victim->last_use))
			victim = connection;
	}
	if (!victim)
		return;
	disinherit(sqp, caller);
	victim->heir = *caller;
	victim->has_heir = true;
	recall(sqp, pass, victim);
}

static void handle_connect(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
			   const struct softhca_dc_caller *caller, u64 key)
{
	struct softhca_dct *dct = to_ibt(sqp)->dct;
	struct softhca_dc_connection *room;

	if (key != sqp->qp.access_key) {
		if (__ratelimit(&dct->log_limit))
			softhca_log_qp(&sqp->qp,
				       "refused DCI %u at %s: its DC key is %#llx, and this DCT's access key is %#llx",
				       caller->qpn,
				       softhca_address_name(&caller->av.dgid, caller->av.dlid), key,
				       sqp->qp.access_key);
		softhca_count_nak(sqp->qp.object.dev, SOFTHCA_DC_WRONG_KEY, true);
		refuse(sqp, pass, caller, SOFTHCA_DC_WRONG_KEY);
		return;
	}
	softhca_for_each_connection(connection, dct) {
		s32 newer = caller->tag.serial - connection->owner.tag.serial;

		if (!connection->open || !is_same_dci(sqp, &connection->owner, caller) || newer < 0)
			continue;
		if (!newer) {
			take_up(sqp, connection);
			send_control(sqp, pass, SOFTHCA_DC_ANSWER, SOFTHCA_SYNDROME_ACK);
			return;
		}
		/* A DCI has one connection at a time, so a DISCONNECT has been lost. */
		disinherit(sqp, caller);
		hand_on(sqp, pass, connection);
	}
	/* This only shows that a DCI is alive, and it is too late for that. */
	if (caller->tag.ticket) {
		refuse(sqp, pass, caller, SOFTHCA_DC_UNKNOWN);
		return;
	}

	room = find_room(dct);
	if (room) {
		softhca_dct_close(sqp, room);
		grant(sqp, pass, room, caller);
	} else {
		make_room(sqp, pass, caller);
		refuse(sqp, pass, caller, SOFTHCA_DC_BUSY);
	}
}

/* Return: whether the loaded connection takes no new request. It still answers duplicates. */
static bool is_closing(const struct softhca_qp_priv *sqp)
{
	const struct softhca_dc_connection *connection = to_ibt(sqp)->dct->loaded;

	return connection->nak ||
	       (connection->recalls && !to_ibt(sqp)->responder.operation && !sqp->rq.has_wqe);
}

static bool admit_request(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
			  struct softhca_dc_connection *connection,
			  const struct softhca_packet *packet)
{
	struct softhca_responder *responder = &to_ibt(sqp)->responder;
	u32 max_read = SOFTHCA_READ_SEGMENT * softhca_mtu(sqp);

	take_up(sqp, connection);
	connection->served = true;
	/* Every other DCI waits while a READ is answered. */
	if (packet->flags & SOFTHCA_READ && packet->dma_length > max_read) {
		if (!is_closing(sqp) && packet->psn == responder->expected_psn)
			softhca_reject_invalid(sqp, packet,
					       "it asks for %u bytes at once, and this QP's path_mtu is %u; both ends need the same",
					       packet->dma_length, softhca_mtu(sqp));
	} else if (!is_closing(sqp) ||
		   softhca_psn_distance(packet->psn, responder->expected_psn) < 0) {
		return true;
	}

	if (!is_closing(sqp) || !softhca_seq_err_is_new(&responder->seq_err, packet->psn))
		return false;
	if (connection->nak)
		softhca_send_nak(sqp, pass, responder->expected_psn, connection->nak);
	else
		send_control(sqp, pass, SOFTHCA_DC_RECALL, SOFTHCA_SYNDROME_ACK);
	return false;
}

/* Return: whether @rx is a request for the responder, whose connection is then loaded. */
bool softhca_dct_receive(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
			 const struct softhca_rx_packet *rx)
{
	const struct softhca_packet *packet = &rx->packet;
	struct softhca_dct *dct = to_ibt(sqp)->dct;
	struct softhca_dc_connection *connection;
	struct softhca_dc_caller caller;

	identify_caller(dct, rx, &caller);
	connection = find_by_ticket(sqp, &caller);
	if (connection != dct->loaded || packet->flags & SOFTHCA_DC_CONTROL)
		softhca_send_due_ack(sqp, pass);

	switch (softhca_packet_operation(packet)) {
	case SOFTHCA_DC_CONNECT:
		handle_connect(sqp, pass, &caller, packet->dc_key);
		return false;
	case SOFTHCA_DC_DISCONNECT:
		if (connection)
			hand_on(sqp, pass, connection);
		return false;
	}
	if (connection)
		return admit_request(sqp, pass, connection, packet);
	softhca_count(sqp->qp.object.dev, SOFTHCA_DROPPED_NO_QP);
	refuse(sqp, pass, &caller, SOFTHCA_DC_UNKNOWN);
	return false;
}

/* A request that meets a missing page is tried again, and needs a connection to remember it. */
static bool may_fault(const struct softhca_qp *dct, const struct softhca_qp *dci)
{
	return READ_ONCE(dci->pd->on_demand) || READ_ONCE(dct->pd->on_demand) ||
	       READ_ONCE(dct->srq->pd->on_demand);
}

/*
 * The direct path, from the DCI @source. A whole message needs no connection, since nothing of
 * it can be lost. Return: as softhca_execute(), or -EAGAIN if packets must be sent instead.
 */
int softhca_dct_direct(struct softhca_qp_priv *sqp, const struct softhca_qp_priv *source,
		       struct softhca_packet *packet, const struct softhca_sgl *data)
{
	const struct softhca_ibt_qp *from = to_ibt(source);
	struct softhca_ibt_qp *ibt = to_ibt(sqp);
	struct softhca_dc_caller caller = {
		.av = {
			.dgid = from->route.sgid,
			.dlid = from->route.slid,
			.sl = from->route.av.sl,
			.sgid_index = ibt->dct->av.sgid_index,
		},
		.qpn = source->qp.object.id,
		.psn = packet->psn,
		.tag = from->dc_tag,
	};
	struct softhca_dc_connection *connection;
	int syndrome;

	if (from->dci->state == SOFTHCA_DCI_CONNECTED) {
		connection = find_by_ticket(sqp, &caller);
		if (!connection || softhca_backlog_packets(&ibt->requests))
			return -EAGAIN;
		take_up(sqp, connection);
		if (is_closing(sqp) || packet->psn != ibt->responder.expected_psn ||
		    ibt->responder.paging_naks >= SOFTHCA_MAX_PAGING_NAKS)
			return -EAGAIN;
		connection->served = true;
		return softhca_execute(sqp, packet, data);
	}

	if (from->dci->state != SOFTHCA_DCI_IDLE || (packet->flags & SOFTHCA_ONLY) != SOFTHCA_ONLY ||
	    from->dci->destination.key != sqp->qp.access_key || may_fault(&sqp->qp, &source->qp))
		return -EAGAIN;
	softhca_count(sqp->qp.object.dev, SOFTHCA_DC_CONNECTS);
	softhca_dct_visit(sqp, &caller);
	syndrome = softhca_execute(sqp, packet, data);
	softhca_dct_close(sqp, &ibt->dct->visitor);
	return syndrome;
}
