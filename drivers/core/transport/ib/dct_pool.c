// SPDX-License-Identifier: GPL-2.0
/*
 * A DCT's connections, which are all allocated with it. The QP serves one at a time, and has
 * that one's state in its own fields, so a DCT runs the very code of an RC responder.
 */
#include <linux/random.h>

#include "transport/ib/dct.h"

int softhca_dct_init(struct softhca_qp_priv *sqp)
{
	struct softhca_ibt_qp *ibt = to_ibt(sqp);
	size_t resources = ibt->num_resources * sizeof(*ibt->resources);
	size_t each = resources + sqp->rq.max_sge * sizeof(*sqp->rq.sge);
	struct softhca_dct *dct;
	void *room;

	dct = kvzalloc(sizeof(*dct) + SOFTHCA_DCT_CONNECTIONS * each, GFP_KERNEL_ACCOUNT);
	if (!dct)
		return -ENOMEM;
	ratelimit_default_init(&dct->log_limit);
	ratelimit_set_flags(&dct->log_limit, RATELIMIT_MSG_ON_RELEASE);
	room = dct + 1;
	softhca_for_each_connection(connection, dct) {
		connection->fault.job = &sqp->job;
		connection->resources = room;
		connection->sge = room + resources;
		room += each;
	}
	dct->visitor.fault.job = &sqp->job;
	sqp->rq.fault = &dct->visitor.fault;
	dct->visitor.resources = ibt->resources;
	dct->visitor.sge = sqp->rq.sge;
	dct->loaded = &dct->visitor;
	ibt->dct = dct;
	/* No attribute of a DCT limits its READs. */
	sqp->attrs.max_dest_rd_atomic = sqp->qp.object.model->attrs.max_qp_rd_atom;
	return 0;
}

void softhca_dct_release(struct softhca_qp_priv *sqp)
{
	struct softhca_ibt_qp *ibt = to_ibt(sqp);

	local_bh_disable();
	softhca_for_each_connection(connection, ibt->dct)
		softhca_page_fault_cancel(&connection->fault);
	local_bh_enable();
	ibt->resources = ibt->dct->visitor.resources;
	sqp->rq.sge = ibt->dct->visitor.sge;
	kvfree(ibt->dct);
}

static void face_caller(struct softhca_qp_priv *sqp, const struct softhca_dc_caller *caller)
{
	struct softhca_ibt_qp *ibt = to_ibt(sqp);

	if (memcmp(&ibt->route.av, &caller->av, sizeof(caller->av)))
		softhca_route_set(&ibt->route, &caller->av);
	WRITE_ONCE(sqp->attrs.dest_qp_num, caller->qpn);
	ibt->dc_tag = caller->tag;
}

/* The connection that it replaces must owe no ACK, and have no READ to answer. */
void softhca_dct_load(struct softhca_qp_priv *sqp, struct softhca_dc_connection *connection)
{
	struct softhca_ibt_qp *ibt = to_ibt(sqp);
	struct softhca_dc_connection *old = ibt->dct->loaded;
	struct softhca_rq *rq = &sqp->rq;

	lockdep_assert_held(&rq->lock);

	if (connection == old)
		return;
	old->saved = (struct softhca_dc_progress) { ibt->responder, rq->progress };
	ibt->responder = connection->saved.responder;
	rq->progress = connection->saved.rq;

	ibt->dct->loaded = connection;
	ibt->resources = connection->resources;
	rq->sge = connection->sge;
	rq->fault = &connection->fault;
	face_caller(sqp, &connection->owner);
}

static void begin(struct softhca_qp_priv *sqp, struct softhca_dc_connection *connection,
		  const struct softhca_dc_caller *caller)
{
	connection->owner = *caller;
	softhca_dct_load(sqp, connection);
	face_caller(sqp, caller);
	to_ibt(sqp)->responder = (struct softhca_responder) {
		.expected_psn = caller->psn,
		.established = true,
	};
	sqp->rq.msn = 0;
}

/* Serve @caller with no connection, until the next is loaded. */
void softhca_dct_visit(struct softhca_qp_priv *sqp, const struct softhca_dc_caller *caller)
{
	begin(sqp, &to_ibt(sqp)->dct->visitor, caller);
}

/* The ticket is new, so no packet of an earlier connection can be carried out on this one. */
void softhca_dct_open(struct softhca_qp_priv *sqp, struct softhca_dc_connection *connection,
		      const struct softhca_dc_caller *caller)
{
	struct softhca_ibt_qp *ibt = to_ibt(sqp);
	struct softhca_dc_caller owner = *caller;
	struct softhca_dct *dct = ibt->dct;

	/* A ticket of 0 stands for none. */
	owner.tag.ticket = BIT(31) | get_random_u32() * SOFTHCA_DCT_CONNECTIONS |
			   (connection - dct->connections);
	begin(sqp, connection, &owner);
	memset(ibt->resources, 0, ibt->num_resources * sizeof(*ibt->resources));
	connection->open = true;
	connection->has_heir = false;
	connection->served = false;
	connection->nak = 0;
	connection->recalls = 0;
	connection->since = jiffies;
	connection->last_use = ++dct->clock;
	softhca_count(sqp->qp.object.dev, SOFTHCA_DC_CONNECTS);
}

/* A receive cannot go back to its SRQ, so one that holds a part of a message completes. */
void softhca_dct_close(struct softhca_qp_priv *sqp, struct softhca_dc_connection *connection)
{
	enum ib_wc_status status = IB_WC_WR_FLUSH_ERR;

	softhca_dct_load(sqp, connection);
	if (sqp->rq.has_wqe && sqp->qp.state != IB_QPS_ERR)
		status = softhca_recv_error(sqp, IB_WC_REM_ABORT_ERR,
					    "DCI %u has left after %u bytes of its message",
					    connection->owner.qpn, to_ibt(sqp)->responder.offset);
	softhca_flush_receives(sqp, status);
	softhca_page_fault_cancel(sqp->rq.fault);
	WRITE_ONCE(sqp->rq.paging_length, 0);
	connection->open = false;
}

void softhca_dct_close_all(struct softhca_qp_priv *sqp)
{
	softhca_for_each_connection(connection, to_ibt(sqp)->dct)
		if (connection->open)
			softhca_dct_close(sqp, connection);
}

/* Where an RC QP would fail, only the loaded connection does. */
void softhca_dct_fail(struct softhca_qp_priv *sqp, enum ib_wc_status recv_status, u8 nak)
{
	to_ibt(sqp)->dct->loaded->nak = nak;
	softhca_flush_receives(sqp, recv_status);
}
