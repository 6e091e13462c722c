/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A vendor that has every feature, for driving the core through kernel verbs.
 * Whatever these functions make is destroyed when the test ends.
 */
#ifndef SOFTHCA_KUNIT_FAKE_H
#define SOFTHCA_KUNIT_FAKE_H

#include <kunit/resource.h>
#include <linux/delay.h>
#include <softhca/softhca.h>

#include "lossy_link.h"

#define FAKE_MAX_OBJECTS	24
#define FAKE_MAX_BYTES		SZ_64K
#define FAKE_DEPTH		128
#define FAKE_SGES		4
#define FAKE_INLINE		64
#define FAKE_RD_ATOMIC		4
#define FAKE_QKEY		0x1234
#define FAKE_ALL_ACCESS		(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | \
				 IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)

/* Only a failure takes this long. */
#define FAKE_PATIENCE		(20 * HZ)

#define fake_wait_until(test, condition)						\
	for (unsigned long limit = jiffies + FAKE_PATIENCE; !(condition); usleep_range(50, 200))\
		KUNIT_ASSERT_TRUE_MSG(test, time_before(jiffies, limit), "never: " #condition)

struct fake_device {
	struct kunit *test;
	struct ib_device *ibdev;
	struct ib_pd *pd;
	union ib_gid gid;
	u8 gid_index;
};

struct fake_qp {
	struct fake_device *device;
	struct ib_qp *qp;
	struct ib_cq *send_cq;
	struct ib_cq *recv_cq;
};

/* A device at each end of a link. */
struct fake_net {
	struct lossy_link *link;
	struct fake_device devices[2];
};

extern const struct softhca_model fake_model;

struct fake_net *fake_net_new(struct kunit *test);
/* Return: a context as a process would have it. The test must have a fake_user_memory(). */
struct ib_ucontext *fake_open(struct fake_device *device);
/* Return: the address of zeroed pages in an address space of the test's own. */
unsigned long fake_user_memory(struct kunit *test, size_t length);

void fake_defer(struct kunit *test, kunit_action_t *action, void *object);
/* Takes an error pointer too, and then fails the test. */
struct ib_mr *fake_keep_mr(struct kunit *test, struct ib_mr *mr);
/* Return: an error pointer, or a window for the caller to free. */
struct ib_mw *fake_mw_alloc(struct ib_pd *pd, enum ib_mw_type type);
void fake_mw_free(void *mw);
void fake_ah_free(void *ah);
struct ib_pd *fake_pd_new(struct fake_device *device);
struct ib_cq *fake_cq_new(struct fake_device *device);
struct fake_qp *fake_qp_new(struct fake_device *device, enum ib_qp_type type);
/* Return: a key with every right to @length bytes at @bytes, registered through @qp. */
u32 fake_register(struct fake_qp *qp, void *bytes, size_t length);
struct rdma_ah_attr fake_path(const struct fake_device *from, const struct fake_device *to);
/* Take both to RTS. Each starts sending at @psn. */
void fake_connect(struct fake_qp *a, struct fake_qp *b, enum ib_mtu mtu, u32 psn);
void fake_post(struct fake_qp *qp, const struct ib_send_wr *wr);
void fake_post_recv(struct fake_qp *qp, u64 id, struct ib_sge *list, int count);
struct ib_wc fake_await(struct kunit *test, struct ib_cq *cq);
/* Return: the status that @wr completes with. */
enum ib_wc_status fake_execute(struct fake_qp *qp, struct ib_send_wr *wr);

#endif
