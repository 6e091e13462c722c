/* SPDX-License-Identifier: GPL-2.0 */
/* The initiator of the DC service, as the requester and the completer see it. */
#ifndef SOFTHCA_TRANSPORT_IB_DCI_H
#define SOFTHCA_TRANSPORT_IB_DCI_H

#include "transport/ib/rx.h"

enum softhca_dci_state {
	SOFTHCA_DCI_IDLE,
	SOFTHCA_DCI_CONNECTING,
	SOFTHCA_DCI_CONNECTED,
};

/**
 * struct softhca_dci - what a DCI has beyond a requester; under the send queue's lock
 * @destination: that of every request that has been started and has not completed
 * @state: of its connection to that destination
 * @must_leave: the connection ends as soon as those requests have completed
 * @pkey: the connection's
 * @last_start: when the latest request was started, in jiffies
 *
 * RESET keeps all this, so that the next pass can end the connection.
 */
struct softhca_dci {
	struct softhca_destination destination;
	enum softhca_dci_state state;
	bool must_leave;
	u16 pkey;
	unsigned long last_start;
};

int softhca_dci_init(struct softhca_qp_priv *sqp);
void softhca_dci_release(struct softhca_qp_priv *sqp);

bool softhca_dci_aim(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
		     const struct softhca_send *wr);
bool softhca_dci_connect(struct softhca_qp_priv *sqp, struct softhca_pass *pass);
bool softhca_dci_receive(struct softhca_qp_priv *sqp, struct softhca_pass *pass,
			 const struct softhca_rx_packet *rx);
void softhca_dci_end_pass(struct softhca_qp_priv *sqp, struct softhca_pass *pass);

#endif
