// SPDX-License-Identifier: GPL-2.0
/* Who pays for the queues' memory, and mappings that outlive what they map. */
#include "raw.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "end.h"

#define NOBODY		65534
#define LOCKED_LIMIT	(1024 * 1024)
#define CQE_SIZE	32

static size_t pinned_bytes(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[200];
	size_t kib;

	expect(status);
	do {
		expect(fgets(line, sizeof(line), status));
	} while (sscanf(line, "VmPin: %zu", &kib) != 1);
	fclose(status);
	return kib * 1024;
}

static size_t count_descriptors(void)
{
	DIR *directory = opendir("/proc/self/fd");
	size_t count = 0;

	expect(directory);
	while (readdir(directory))
		count++;
	closedir(directory);
	return count;
}

/* Beside a small CQ, one of half the limit fits only once. */
static void locked_limit(void)
{
	const uint32_t half = LOCKED_LIMIT / 2 / CQE_SIZE - 1;
	struct umap_device *device;
	struct umap_cq *cq, *small;
	size_t before;

	expect_done(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit) { LOCKED_LIMIT, LOCKED_LIMIT }));
	expect_done(setuid(NOBODY));
	device = umap_open(device_name);
	expect(device);
	small = umap_create_cq(device, 1, 0);
	cq = umap_create_cq(device, half, 0);
	expect(small && cq);
	before = pinned_bytes();
	expect(before > LOCKED_LIMIT / 2);

	expect_null(umap_create_cq(device, half, 0), ENOMEM);
	expect_error(umap_resize_cq(small, half), ENOMEM);
	expect_null(umap_create_srq(device, &(struct umap_srq_attr) { .max_recvs = half }), ENOMEM);
	expect_null(umap_create_qp(device, &(struct umap_qp_attr) {
		.send_cq = cq, .recv_cq = cq, .max_sends = half / 2 }), ENOMEM);
	expect_equal(pinned_bytes(), before);

	expect_done(umap_destroy_cq(cq));
	expect_done(umap_resize_cq(small, half));
}

static void closing_frees_all(void)
{
	size_t descriptors = count_descriptors();
	struct end a = {}, b;

	open_end(&a);
	b = a;
	b.attr.srq = umap_create_srq(b.device, &(struct umap_srq_attr) { .max_recvs = 10 });
	connect_ends(&a, &b);
	deliver(&a, &b, 0, 3);
	expect_done(umap_resize_cq(b.attr.recv_cq, 1000));
	expect(pinned_bytes() > BUFFER_SIZE);
	umap_close(a.device);
	expect_equal(pinned_bytes(), 0);
	expect_equal(count_descriptors(), descriptors);
}

/* The queues of a new connection get other pages, and the old ones stay on the account. */
static void orphaned_mappings(void)
{
	struct raw raw;
	uint8_t *bytes[ARRAY_SIZE(raw.names)], *doorbells;
	struct end a = {}, b;

	raw_open(&raw);
	raw_create_queues(&raw);
	for (size_t i = 0; i < raw.num_names; i++) {
		bytes[i] = raw_map(raw.fd, raw.names[i]);
		expect(bytes[i]);
	}
	doorbells = raw_map(raw.fd, doorbell_page(getpid()));
	expect(doorbells);
	raw_destroy_queues(&raw);
	expect_done(close(raw.fd));
	expect(pinned_bytes() >= raw.cq.umap.mcq_maplen + raw.qp.umap.mqp_maplen);

	open_end(&a);
	b = a;
	connect_ends(&a, &b);
	for (size_t i = 0; i < raw.num_names; i++)
		fill(bytes[i], raw.names[i].length, 1);
	ring_nonsense(doorbells, raw.qp.umap.mqp_qpnum);
	deliver(&a, &b, 0, 1);
	expect_numbered(&b, 0);
	umap_close(a.device);

	for (size_t i = 0; i < raw.num_names; i++) {
		expect(is_filled(bytes[i], raw.names[i].length, 1));
		raw_unmap(bytes[i], raw.names[i]);
	}
	expect_equal(pinned_bytes(), 0);
}

const struct test_case lifetime_cases[] = {
	{ "queues count against the locked-memory limit", locked_limit },
	{ "closing frees all memory and descriptors", closing_frees_all },
	{ "mappings outlive their queues and descriptor", orphaned_mappings },
	{}
};

static void delete_device(void)
{
	execlp("rdma", "rdma", "link", "delete", device_name, NULL);
	exit(EXIT_FAILURE);
}

static void device_goes(void)
{
	struct end a = {}, b = {};
	struct umap_event event;

	connect_ends(&a, &b);
	deliver(&a, &b, 0, 1);
	post_numbered_recv(&b, 1);
	expect_equal(run_in_child(delete_device), 0);

	do {
		expect_equal(umap_wait_event(b.device, &event, -1), 1);
	} while (event.type != UMAP_EVENT_DEVICE_GONE);
	expect_error(umap_wait_cq(b.attr.recv_cq, -1), EIO);
	expect_numbered(&b, 0);
	expect_completion(b.attr.recv_cq, 1, UMAP_FLUSHED);

	post_numbered_recv(&b, 2);
	send_numbered(&a, 2, UMAP_SIGNALED);
	expect_done(umap_arm_cq(a.attr.send_cq, UMAP_ARM_ANY));
	expect_completion(a.attr.send_cq, 2, UMAP_FLUSHED);
	expect_completion(b.attr.recv_cq, 2, UMAP_FLUSHED);
	expect_null(umap_create_cq(a.device, 1, 0), EIO);
	expect_error(umap_resize_cq(a.attr.send_cq, 1), EIO);
	expect_done(umap_destroy_qp(a.qp));
	expect_done(umap_destroy_cq(a.attr.send_cq));
	umap_close(a.device);
	umap_close(b.device);
	/* The kernel frees the queues soon after their doorbells have been unmapped. */
	for (int tries = 0; tries < 3000 && pinned_bytes(); tries++)
		usleep(10000);
	expect_equal(pinned_bytes(), 0);
}

/* These delete the device. */
const struct test_case removal_cases[] = {
	{ "mappings outlive their context and the device", device_goes },
	{}
};
