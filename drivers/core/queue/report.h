/* SPDX-License-Identifier: GPL-2.0 */
/* Telling the log why a request fails, and what a program has done wrong. */
#ifndef SOFTHCA_QUEUE_REPORT_H
#define SOFTHCA_QUEUE_REPORT_H

#include "queue/rq.h"

const char *softhca_opcode_name(enum ib_wr_opcode opcode);
const char *softhca_state_name(enum ib_qp_state state);

/* These return the status with which the caller fails @wr, or the receive that is in hand. */
__printf(4, 5) __cold enum ib_wc_status softhca_send_error(const struct softhca_qp_priv *sqp,
							   const struct softhca_send *wr,
							   enum ib_wc_status status,
							   const char *format, ...);
__printf(3, 4) __cold enum ib_wc_status softhca_recv_error(const struct softhca_qp_priv *sqp,
							   enum ib_wc_status status,
							   const char *format, ...);
__cold enum ib_wc_status softhca_send_key_error(const struct softhca_qp_priv *sqp,
						const struct softhca_send *wr,
						const struct softhca_sgl *data);
__cold enum ib_wc_status softhca_recv_key_error(const struct softhca_qp_priv *sqp,
						const struct softhca_sgl *sink);

/* Return: whether this is the first event of that kind since the QP was last in RESET. */
static inline bool softhca_is_first(struct softhca_qp_priv *sqp, enum softhca_counter kind)
{
	BUILD_BUG_ON(SOFTHCA_COUNTERS > BITS_PER_LONG);
	return !test_bit(kind, &sqp->logged_events) && !test_and_set_bit(kind, &sqp->logged_events);
}

/* Count a packet that @sqp drops. The first of each kind also gets an entry. */
#define softhca_qp_drop(sqp, reason, format, ...) ({					\
	struct softhca_qp_priv *__sqp = (sqp);						\
	enum softhca_counter __reason = (reason);					\
											\
	softhca_count(__sqp->qp.object.dev, __reason);					\
	if (softhca_is_first(__sqp, __reason))						\
		softhca_log_qp(&__sqp->qp, "dropped a packet: " format, ##__VA_ARGS__);	\
})

/* Under strict=on these count a finding, and log the first of each rule for each QP. */
__printf(3, 4) void softhca_misuse(struct softhca_qp_priv *sqp, enum softhca_rule_id rule,
				   const char *format, ...);
__printf(5, 6) void softhca_send_misuse(struct softhca_qp_priv *sqp, enum softhca_rule_id rule,
					const struct softhca_send *wr, u32 sge,
					const char *format, ...);
void softhca_note_no_receive(const struct softhca_rx_target *rx, u32 src_qpn, u32 length);

#endif
