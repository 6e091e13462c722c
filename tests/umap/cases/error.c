// SPDX-License-Identifier: GPL-2.0
/* Requests that fail, the flush that follows, and calls that the library refuses. */
#include "end.h"

#define FLUSHED	3

static void expect_flushed(struct umap_cq *cq, uint32_t first, uint32_t count,
			   enum umap_opcode opcode)
{
	for (uint32_t i = 0; i < count; i++)
		expect_equal(expect_completion(cq, first + i, UMAP_FLUSHED).opcode, opcode);
	expect_empty(cq);
}

/* The first SEND has no receive yet, which holds all the rest in the queue. */
static void error_then_flush(void)
{
	struct end a = {}, b = {};
	struct umap_send bad;
	struct umap_sge sge;

	connect_ends(&a, &b);
	for (uint32_t i = 0; i < FLUSHED; i++)
		post_numbered_recv(&a, 10 + i);
	send_numbered(&a, 0, UMAP_SIGNALED);
	sge = numbered_place(&a, 0);
	bad = request_for(UMAP_WRITE, &sge, &b);
	bad.remote_address += BUFFER_SIZE - NUMBERED_SIZE + 1;
	bad.flags = 0;
	expect_done(umap_post_send(a.qp, &bad));
	for (uint32_t i = 0; i < FLUSHED; i++)
		send_numbered(&a, 1 + i, 0);
	post_numbered_recv(&b, 0);

	expect_completion(a.attr.send_cq, 0, UMAP_SUCCESS);
	expect_equal(expect_completion(a.attr.send_cq, bad.id, UMAP_REMOTE_ACCESS_ERROR).opcode,
		     UMAP_WRITE);
	expect_flushed(a.attr.send_cq, 1, FLUSHED, UMAP_SEND);
	expect_flushed(a.attr.recv_cq, 10, FLUSHED, UMAP_RECV);
	expect_numbered(&b, 0);
	expect(expect_event(&b, UMAP_EVENT_QP_ACCESS_ERROR).qp == b.qp);
	expect(is_zero(b.bytes + NUMBERED_SIZE, BUFFER_SIZE - NUMBERED_SIZE));
}

static void short_receive(void)
{
	struct end a = {}, b = {};
	struct umap_sge sge;

	connect_ends(&a, &b);
	sge = part_of(&b, 0, NUMBERED_SIZE - 1);
	expect_done(umap_post_recv(b.qp, 0, &sge, 1));
	for (uint32_t i = 0; i < FLUSHED; i++)
		post_numbered_recv(&b, 1 + i);
	send_numbered(&a, 0, 0);
	expect_completion(b.attr.recv_cq, 0, UMAP_LOCAL_LENGTH_ERROR);
	expect_flushed(b.attr.recv_cq, 1, FLUSHED, UMAP_RECV);
	expect_completion(a.attr.send_cq, 0, UMAP_REMOTE_INVALID_REQUEST);
}

static void no_receive(void)
{
	struct umap_path impatient = UMAP_DEFAULT_PATH;
	struct end a = {}, b;

	open_end(&a);
	b = a;
	add_qp(&a);
	add_qp(&b);
	impatient.rnr_retries = 1;
	join(&a, &b, &impatient);
	send_numbered(&a, 0, 0);
	expect_completion(a.attr.send_cq, 0, UMAP_RNR_RETRIES_EXCEEDED);
}

static void disconnect(void)
{
	struct end a = {}, b = {};

	connect_ends(&a, &b);
	for (uint32_t i = 0; i < FLUSHED; i++) {
		send_numbered(&a, i, 0);
		post_numbered_recv(&a, i);
	}
	expect_done(umap_disconnect(a.qp));
	expect_flushed(a.attr.send_cq, 0, FLUSHED, UMAP_SEND);
	expect_flushed(a.attr.recv_cq, 0, FLUSHED, UMAP_RECV);

	send_numbered(&a, FLUSHED, 0);
	expect_flushed(a.attr.send_cq, FLUSHED, 1, UMAP_SEND);
	post_numbered_recv(&a, FLUSHED);
	expect_flushed(a.attr.recv_cq, FLUSHED, 1, UMAP_RECV);
}

static void deregistered(void)
{
	struct end a = {}, b = {};
	struct umap_send send;
	struct umap_sge sge;

	connect_ends(&a, &b);
	sge = part_of(&a, 0, 1);
	send = request_for(UMAP_WRITE, &sge, &b);
	expect_done(umap_deregister(a.region));
	expect_done(umap_post_send(a.qp, &send));
	expect_completion(a.attr.send_cq, send.id, UMAP_LOCAL_PROTECTION_ERROR);
}

static void wrong_objects(void)
{
	struct end a = {}, b = {};
	struct umap_qp_attr attr;

	open_end(&a);
	open_end(&b);
	expect_null(umap_open("no such device"), ENODEV);
	expect_null(umap_register(a.device, a.bytes, 1, 1 << 4), EINVAL);
	expect_null(umap_register(a.device, NULL, PAGE, 0), EFAULT);
	expect_null(umap_create_cq(a.device, 0, 0), EINVAL);
	expect_null(umap_create_cq(a.device, UINT32_MAX, 0), EINVAL);
	expect_error(umap_arm_cq(umap_create_cq(a.device, 1, 0), UMAP_ARM_ANY), EINVAL);
	expect_null(umap_create_srq(a.device, &(struct umap_srq_attr) { .max_recvs = UINT32_MAX }),
		    EINVAL);
	expect_null(umap_create_qp(a.device, &b.attr), EINVAL);
	attr = a.attr;
	attr.max_sends = UINT32_MAX;
	expect_null(umap_create_qp(a.device, &attr), EINVAL);
	expect_done(umap_destroy_cq(a.attr.send_cq));
}

static void wrong_requests(void)
{
	struct umap_path path = UMAP_DEFAULT_PATH;
	struct umap_address address;
	struct end a = {}, b = {};

	open_end(&a);
	open_end(&b);
	add_qp(&a);
	add_qp(&b);
	expect_error(umap_post_send(a.qp, &(struct umap_send) {}), ENOTCONN);
	expect_done(umap_qp_address(b.qp, &address));
	path.retries = 8;
	expect_error(umap_connect(a.qp, &address, &path), EINVAL);
	path.retries = 7;
	path.reads = UINT8_MAX;
	expect_error(umap_connect(a.qp, &address, &path), EINVAL);

	join(&a, &b, NULL);
	expect_error(umap_connect(a.qp, &address, NULL), EISCONN);
	expect_error(umap_post_send(a.qp, &(struct umap_send) { .opcode = UMAP_RECV }), EINVAL);
	expect_error(umap_post_send(a.qp, &(struct umap_send) { .opcode = UMAP_FETCH_ADD }), EINVAL);
	expect_error(umap_post_send(a.qp, &(struct umap_send) { .opcode = UMAP_READ,
								 .flags = UMAP_INLINE }), EINVAL);
	deliver(&a, &b, 0, 1);
	expect_numbered(&b, 0);
}

const struct test_case error_cases[] = {
	{ "a WRITE past the region fails, and the rest is flushed", error_then_flush },
	{ "a receive is too short, and the rest is flushed", short_receive },
	{ "the peer posts no receive", no_receive },
	{ "disconnecting flushes, and so does posting later", disconnect },
	{ "a region has been deregistered", deregistered },
	{ "wrong objects are not created", wrong_objects },
	{ "wrong requests leave the QP as it was", wrong_requests },
	{}
};
