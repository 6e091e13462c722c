/* SPDX-License-Identifier: GPL-2.0 */
/* The strict modes, and the rules that the strictest one checks. */
#ifndef SOFTHCA_BASE_STRICT_H
#define SOFTHCA_BASE_STRICT_H

#include <linux/types.h>

enum softhca_strict {
	SOFTHCA_STRICT_DEFAULT,		/* for a device: follow the module's parameter */
	SOFTHCA_STRICT_OFF,
	SOFTHCA_STRICT_SAMPLE,
	SOFTHCA_STRICT_ON,
};

enum softhca_rule_id {
	SOFTHCA_RULE_SEND_BUFFER_CHANGED,
	SOFTHCA_RULE_RECEIVE_BUFFER_CHANGED,
	SOFTHCA_RULE_REGION_DESTROYED,
	SOFTHCA_RULE_WINDOW_DESTROYED,
	SOFTHCA_RULE_AH_DESTROYED,
	SOFTHCA_RULE_UNFENCED_READ,
	SOFTHCA_RULE_WRONG_STATE,
	SOFTHCA_RULE_CQ_TOO_SMALL,
	SOFTHCA_RULE_TOO_MANY_READS,
	SOFTHCA_RULE_PSN_MISMATCH,
	SOFTHCA_RULE_MTU_MISMATCH,
	SOFTHCA_RULE_QPN_MISMATCH,
	SOFTHCA_RULE_GID_MISMATCH,
	SOFTHCA_RULE_RECEIVES_OVERLAP,
	SOFTHCA_RULE_SEND_BUFFER_OVERWRITTEN,
	SOFTHCA_RULE_KERNEL_BUFFER_CHANGED,
	SOFTHCA_RULE_WRITE_BEHIND_READ,
	SOFTHCA_RULE_NO_RECEIVE,
	SOFTHCA_RULE_PEER_NOT_READY,
	SOFTHCA_RULE_NEVER_SIGNALLED,
	SOFTHCA_RULE_WORK_ABANDONED,
	SOFTHCA_RULES
};

/**
 * struct softhca_rule - a way of misusing verbs
 * @name: users' scripts have it, so it never changes
 * @is_error: false where real programs do it on purpose
 * @on_a_card: one sentence on what a card would do
 */
struct softhca_rule {
	const char *name;
	bool is_error;
	const char *on_a_card;
};

struct softhca_device;

extern const struct softhca_rule softhca_rules[SOFTHCA_RULES];

static inline const char *softhca_rule_level(const struct softhca_rule *rule)
{
	return rule->is_error ? "error" : "warning";
}

enum softhca_strict softhca_strict_of(const struct softhca_device *dev);
int softhca_strict_parse(const char *text);
int softhca_strict_emit(char *buffer, enum softhca_strict mode);

#endif
