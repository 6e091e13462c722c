// SPDX-License-Identifier: GPL-2.0
/* The words in which the log names requests, their failures and the findings about them. */
#include "queue/report.h"
#include "queue/sq.h"

const char *softhca_opcode_name(enum ib_wr_opcode opcode)
{
	static const char *const names[] = {
		[IB_WR_RDMA_WRITE] = "WRITE",
		[IB_WR_RDMA_WRITE_WITH_IMM] = "WRITE_WITH_IMM",
		[IB_WR_SEND] = "SEND",
		[IB_WR_SEND_WITH_IMM] = "SEND_WITH_IMM",
		[IB_WR_SEND_WITH_INV] = "SEND_WITH_INV",
		[IB_WR_RDMA_READ] = "READ",
		[IB_WR_ATOMIC_CMP_AND_SWP] = "CMP_AND_SWP",
		[IB_WR_ATOMIC_FETCH_AND_ADD] = "FETCH_AND_ADD",
		[IB_WR_BIND_MW] = "BIND_MW",
		[IB_WR_LOCAL_INV] = "LOCAL_INV",
		[IB_WR_REG_MR] = "REG_MR",
	};

	return (opcode < ARRAY_SIZE(names) ? names[opcode] : NULL) ?: "request";
}

const char *softhca_state_name(enum ib_qp_state state)
{
	static const char *const names[] = { "RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR" };

	return state < ARRAY_SIZE(names) ? names[state] : "no state";
}

enum ib_wc_status softhca_send_error(const struct softhca_qp_priv *sqp,
				     const struct softhca_send *wr, enum ib_wc_status status,
				     const char *format, ...)
{
	softhca_with_vaf(format, vaf,
			 softhca_log_qp(&sqp->qp, "%s #%u failed, %s: %pV",
					softhca_opcode_name(wr->opcode), softhca_wr_number(wr),
					softhca_status_names[status], &vaf));
	return status;
}

/* A key in the list of @wr has been refused. */
enum ib_wc_status softhca_send_key_error(const struct softhca_qp_priv *sqp,
					 const struct softhca_send *wr,
					 const struct softhca_sgl *data)
{
	return softhca_send_error(sqp, wr, IB_WC_LOC_PROT_ERR, "%s", softhca_sgl_why(data));
}

enum ib_wc_status softhca_recv_error(const struct softhca_qp_priv *sqp, enum ib_wc_status status,
				     const char *format, ...)
{
	softhca_with_vaf(format, vaf,
			 softhca_log_qp(&sqp->qp, "receive #%u failed, %s: %pV",
					sqp->rq.completed + 1, softhca_status_names[status], &vaf));
	return status;
}

/* A key in the list of the receive in hand has been refused. */
enum ib_wc_status softhca_recv_key_error(const struct softhca_qp_priv *sqp,
					 const struct softhca_sgl *sink)
{
	return softhca_recv_error(sqp, IB_WC_LOC_PROT_ERR, "%s", softhca_sgl_why(sink));
}

void softhca_misuse(struct softhca_qp_priv *sqp, enum softhca_rule_id rule, const char *format, ...)
{
	struct softhca_log_subject subject = softhca_qp_subject(&sqp->qp);
	const struct softhca_device *dev = subject.dev;

	if (!sqp->audit || READ_ONCE(dev->faults.ignored_rules) & BIT(rule))
		return;
	subject.rule = &softhca_rules[rule];
	if (!test_and_set_bit(rule, &sqp->logged_rules))
		softhca_with_vaf(format, vaf, softhca_log(&subject, "%pV", &vaf));
	softhca_count(dev, SOFTHCA_MISUSES);
	if (subject.rule->is_error)
		softhca_count(dev, SOFTHCA_MISUSE_ERRORS);
}

/* A message of at least @length bytes has found no receive. */
void softhca_note_no_receive(const struct softhca_rx_target *rx, u32 src_qpn, u32 length)
{
	struct softhca_qp_priv *sqp = rx->sqp;
	const char *queue = rx->srq ? "SRQ" : "receive queue";

	softhca_misuse(sqp, SOFTHCA_RULE_NO_RECEIVE,
		       "receive #%u: a message of %u bytes from qp %u found the %s empty",
		       sqp->rq.completed + 1, length, src_qpn, queue);
	if (!softhca_qp_is_reliable(&sqp->qp) && softhca_is_first(sqp, SOFTHCA_SENT_RNR_NAKS))
		softhca_log_qp(&sqp->qp, "dropped a message from qp %u: the %s is empty", src_qpn,
			       queue);
}

/* The finding is about entry @sge of the list of @wr, if it has so many. */
void softhca_send_misuse(struct softhca_qp_priv *sqp, enum softhca_rule_id rule,
			 const struct softhca_send *wr, u32 sge, const char *format, ...)
{
	const char *name = softhca_opcode_name(wr->opcode);
	const struct softhca_wqe *wqe = &wr->wqe;

	if (sge < wqe->num_sge)
		softhca_with_vaf(format, vaf,
				 softhca_misuse(sqp, rule, "%s #%u, %#llx+%u: %pV", name,
						softhca_wr_number(wr), wqe->sge[sge].addr,
						wqe->sge[sge].length, &vaf));
	else
		softhca_with_vaf(format, vaf,
				 softhca_misuse(sqp, rule, "%s #%u, %llu bytes: %pV", name,
						softhca_wr_number(wr), wqe->length, &vaf));
}
