/* SPDX-License-Identifier: GPL-2.0 */
/* The target of the DC service: a pool of responders behind one QP number. */
#ifndef SOFTHCA_TRANSPORT_IB_DCT_H
#define SOFTHCA_TRANSPORT_IB_DCT_H

#include "transport/ib/rx.h"

/* A ticket's low bits are its connection's index, so this is a power of two. */
#define SOFTHCA_DCT_CONNECTIONS	64
/* A DCI that ignores its recall for at least this long loses its connection. */
#define SOFTHCA_DC_PATIENCE	HZ

/* Who asks for a connection. @av leads back to it, and @psn is its first. */
struct softhca_dc_caller {
	struct softhca_av av;
	u32 qpn;
	u32 psn;
	struct softhca_dc_tag tag;
};

struct softhca_dc_progress {
	struct softhca_responder responder;
	struct softhca_rq_progress rq;
};

/**
 * struct softhca_dc_connection - one DCI's responder
 * @owner: that DCI
 * @heir: if @has_heir, the DCI that gets the connection when this one lets go
 * @open: it is in use
 * @served: a request has arrived on it
 * @nak: if not 0, it has failed, and this is the answer to any new request
 * @recalls: 0 until it is recalled; then one more than the recalls since @owner was last heard
 * @since: when it was opened or last recalled, in jiffies
 * @last_use: on the clock of its DCT
 * @fault: the pages that it waits for; each has its own, or one DCI's could hide another's
 * @resources: its own, which the QP points to while it serves this connection
 * @sge: the same
 * @saved: how far it had got, while the QP serves another
 */
struct softhca_dc_connection {
	struct softhca_dc_caller owner;
	struct softhca_dc_caller heir;
	bool has_heir;
	bool open;
	bool served;
	u8 nak;
	u8 recalls;
	unsigned long since;
	u64 last_use;
	struct softhca_page_fault fault;

	struct softhca_resource *resources;
	struct ib_sge *sge;
	struct softhca_dc_progress saved;
};

/**
 * struct softhca_dct - what a DCT has beyond a responder; under the receive queue's lock
 * @av: as modify_qp gave it, for the source of answers
 * @log_limit: no request fails a DCT, so nothing else bounds its entries in the log
 * @clock: counts the uses of its connections
 * @loaded: the one whose state is in the QP, where the responder's code looks for it
 * @visitor: is never open, and serves whatever is over within one hold of the lock
 * @connections: the pool
 */
struct softhca_dct {
	struct softhca_av av;
	struct ratelimit_state log_limit;
	u64 clock;
	struct softhca_dc_connection *loaded;
	struct softhca_dc_connection visitor;
	struct softhca_dc_connection connections[SOFTHCA_DCT_CONNECTIONS];
};

#define softhca_for_each_connection(connection, dct)					\
	for (struct softhca_dc_connection *connection = (dct)->connections;		\
	     connection < (dct)->connections + SOFTHCA_DCT_CONNECTIONS; connection++)

/* dct_pool.c */
int softhca_dct_init(struct softhca_qp_priv *sqp);
void softhca_dct_release(struct softhca_qp_priv *sqp);
void softhca_dct_load(struct softhca_qp_priv *sqp, struct softhca_dc_connection *connection);
void softhca_dct_visit(struct softhca_qp_priv *sqp, const struct softhca_dc_caller *caller);
void softhca_dct_open(struct softhca_qp_priv *sqp, struct softhca_dc_connection *connection,
		      const struct softhca_dc_caller *caller);
void softhca_dct_close(struct softhca_qp_priv *sqp, struct softhca_dc_connection *connection);
void softhca_dct_close_all(struct softhca_qp_priv *sqp);
void softhca_dct_fail(struct softhca_qp_priv *sqp, enum ib_wc_status recv_status, u8 nak);

/* dct.c */
bool softhca_dct_receive(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
			 const struct softhca_rx_packet *rx);
int softhca_dct_direct(struct softhca_qp_priv *sqp, const struct softhca_qp_priv *source,
		       struct softhca_packet *packet, const struct softhca_sgl *data);

#endif
