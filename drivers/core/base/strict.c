// SPDX-License-Identifier: GPL-2.0
/* Which strict mode a device has, and the names of the rules. */
#include <linux/moduleparam.h>

#include "base/device.h"

#define ERROR	true
#define WARNING	false

const struct softhca_rule softhca_rules[] = {
	[SOFTHCA_RULE_SEND_BUFFER_CHANGED] = {
		"send-buffer-changed", ERROR,
		"A card reads the buffer at any time before the completion, and may send the new bytes."
	},
	[SOFTHCA_RULE_RECEIVE_BUFFER_CHANGED] = {
		"receive-buffer-changed", ERROR,
		"A card owns a posted buffer, and may write the message before or after the change."
	},
	[SOFTHCA_RULE_REGION_DESTROYED] = {
		"region-destroyed", ERROR,
		"A card fails the request with LOC_PROT_ERR, unless it happens to be quicker."
	},
	[SOFTHCA_RULE_WINDOW_DESTROYED] = {
		"window-destroyed", ERROR,
		"A card fails the request with MW_BIND_ERR, unless it happens to be quicker."
	},
	[SOFTHCA_RULE_AH_DESTROYED] = {
		"ah-destroyed", ERROR,
		"A card may fail the request, or send it to the handle's next address."
	},
	[SOFTHCA_RULE_UNFENCED_READ] = {
		"unfenced-read", ERROR,
		"A card does not wait for the data without IBV_SEND_FENCE, and sends the old bytes."
	},
	[SOFTHCA_RULE_WRONG_STATE] = {
		"wrong-state", ERROR,
		"A card may ignore the request, run it later, or fail the QP."
	},
	[SOFTHCA_RULE_CQ_TOO_SMALL] = {
		"cq-too-small", ERROR,
		"A card can complete all before the next poll, and the overrun fails the CQ and its QPs."
	},
	[SOFTHCA_RULE_TOO_MANY_READS] = {
		"too-many-reads", ERROR,
		"A card fails the first that is too many with REM_INV_REQ_ERR, whenever they overlap."
	},
	[SOFTHCA_RULE_PSN_MISMATCH] = {
		"psn-mismatch", ERROR,
		"A card retries until RETRY_EXC_ERR, or reports success for data that was discarded."
	},
	[SOFTHCA_RULE_MTU_MISMATCH] = {
		"mtu-mismatch", ERROR,
		"A card fails the first message that is longer than the smaller MTU."
	},
	[SOFTHCA_RULE_QPN_MISMATCH] = {
		"qpn-mismatch", ERROR,
		"A card gets no answer, and retries until RETRY_EXC_ERR."
	},
	[SOFTHCA_RULE_GID_MISMATCH] = {
		"gid-mismatch", ERROR,
		"A card drops packets from or for another address, and retries until RETRY_EXC_ERR."
	},
	[SOFTHCA_RULE_RECEIVES_OVERLAP] = {
		"receives-overlap", WARNING,
		"A card writes the later message over the earlier, which may still be unread."
	},
	[SOFTHCA_RULE_SEND_BUFFER_OVERWRITTEN] = {
		"send-buffer-overwritten", WARNING,
		"A card may send the old bytes, the new ones, or a mixture."
	},
	[SOFTHCA_RULE_KERNEL_BUFFER_CHANGED] = {
		"kernel-buffer-changed", WARNING,
		"A card may use either contents, which does no harm to a page that will be sent again."
	},
	[SOFTHCA_RULE_WRITE_BEHIND_READ] = {
		"write-behind-read", WARNING,
		"A card may give the READ the new bytes, unless the later request has IBV_SEND_FENCE."
	},
	[SOFTHCA_RULE_NO_RECEIVE] = {
		"no-receive", WARNING,
		"A card drops an unreliable message, and retries a reliable one only rnr_retry times."
	},
	[SOFTHCA_RULE_PEER_NOT_READY] = {
		"peer-not-ready", WARNING,
		"A card drops the packets, so only a retry after the timeout can deliver them."
	},
	[SOFTHCA_RULE_NEVER_SIGNALLED] = {
		"never-signalled", WARNING,
		"A card's provider frees entries only at a completion, so further posts fail with ENOMEM."
	},
	[SOFTHCA_RULE_WORK_ABANDONED] = {
		"work-abandoned", WARNING,
		"A card may or may not have sent them."
	},
};

static const char *const strict_names[] = { "default", "off", "sample", "on" };
static enum softhca_strict default_strict = SOFTHCA_STRICT_SAMPLE;

enum softhca_strict softhca_strict_of(const struct softhca_device *dev)
{
	return READ_ONCE(dev->faults.strict) ?: READ_ONCE(default_strict);
}

/* Return: an enum softhca_strict, or -EINVAL. */
int softhca_strict_parse(const char *text)
{
	return softhca_match_word(strict_names, ARRAY_SIZE(strict_names), text);
}

int softhca_strict_emit(char *buffer, enum softhca_strict mode)
{
	return sysfs_emit(buffer, "%s\n", strict_names[mode]);
}

static int softhca_strict_set(const char *text, const struct kernel_param *param)
{
	int mode = softhca_strict_parse(text);

	if (mode < 0)
		return mode;
	WRITE_ONCE(default_strict, mode ?: SOFTHCA_STRICT_SAMPLE);
	return 0;
}

static int softhca_strict_get(char *buffer, const struct kernel_param *param)
{
	return softhca_strict_emit(buffer, READ_ONCE(default_strict));
}

static const struct kernel_param_ops strict_ops = {
	.set = softhca_strict_set, .get = softhca_strict_get
};
module_param_cb(strict, &strict_ops, NULL, 0644);
MODULE_PARM_DESC(strict, "How new queues expose mistakes: off, sample (default) or on");
