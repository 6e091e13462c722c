/* SPDX-License-Identifier: GPL-2.0 */
/* The log of recent failures and findings. It is always on, and only root reads it. */
#ifndef SOFTHCA_BASE_LOG_H
#define SOFTHCA_BASE_LOG_H

#include <softhca/log.h>

#include "base/device.h"

/* For an entry that is about no QP. */
#define SOFTHCA_LOG_NO_QP	U32_MAX

/**
 * struct softhca_log_subject - whom an entry is about
 * @dev: the device
 * @process: NULL for a kernel consumer, or if it is not known
 * @qpn: or SOFTHCA_LOG_NO_QP
 * @rule: NULL for a failure; otherwise the rule that the entry is a finding of
 */
struct softhca_log_subject {
	const struct softhca_device *dev;
	const struct softhca_process *process;
	u32 qpn;
	const struct softhca_rule *rule;
};

extern const char *const softhca_status_names[IB_WC_GENERAL_ERR + 1];

int softhca_log_init(void);
void softhca_log_exit(void);
void softhca_process_get_current(struct softhca_process *process);

/* These may be called from any context and under any lock. */
__printf(2, 3) void softhca_log(const struct softhca_log_subject *subject, const char *format, ...);
__printf(2, 3) void softhca_log_qp(const struct softhca_qp *qp, const char *format, ...);
__printf(4, 5) void softhca_log_drop(struct softhca_device *dev, enum softhca_counter reason,
				     u32 qpn, const char *format, ...);
void softhca_count_drop(struct softhca_device *dev, enum softhca_counter reason);

static inline struct softhca_log_subject softhca_qp_subject(const struct softhca_qp *qp)
{
	return (struct softhca_log_subject) {
		.dev = qp->object.dev,
		.process = qp->object.ctx ? &to_sctx(qp->object.ctx)->process : NULL,
		.qpn = qp->object.id,
	};
}

/* Run @call, in which "%pV" with &vaf stands for the caller's own @format and arguments. */
#define softhca_with_vaf(format, vaf, call) do {			\
	va_list __args;							\
	struct va_format vaf = { .fmt = (format), .va = &__args };	\
									\
	va_start(__args, format);					\
	call;								\
	va_end(__args);							\
} while (0)

#endif
