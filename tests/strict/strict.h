/* SPDX-License-Identifier: GPL-2.0 */
/* What the cases share: the log, and connections with one attribute wrong. */
#ifndef STRICT_H
#define STRICT_H

#include "harness.h"

#define BYTES 200

/* How often each case repeats itself: $RUNS, or 1. */
int runs(void);

/* Forgets the entries so far. The others see only later ones, and none of other processes. */
void log_forget(void);
/* Waits for an entry whose "LEVEL RULE TEXT" matches the glob that @format gives. */
__printf(2, 3) void log_expect(const char *where, const char *format, ...);
/* Whether there is such an entry now. */
bool log_has(const char *glob);
/* Fails if there is an entry of any kind. */
void log_expect_none(const char *where);

#define EXPECT_LOG(...) log_expect(HERE, __VA_ARGS__)
#define EXPECT_NO_LOG() log_expect_none(HERE)

/* Either function may change the attributes of each transition of its end, or be NULL. */
typedef void alter_t(struct ibv_qp_attr *attr);
struct pair pair_altered(const struct qp_options *options, alter_t *alter_a, alter_t *alter_b);

void alter_psn_high(struct ibv_qp_attr *attr);
void alter_psn_low(struct ibv_qp_attr *attr);
void alter_mtu(struct ibv_qp_attr *attr);
void alter_qpn(struct ibv_qp_attr *attr);
/* On RoCE this needs a second IPv4 address. */
void alter_destination(struct ibv_qp_attr *attr);

bool has_pattern(const void *data, size_t length, __u64 tag);
bool is_adapter(const char *name);

#endif
