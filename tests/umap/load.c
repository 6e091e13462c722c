// SPDX-License-Identifier: GPL-2.0
/* umap-load DEVICE GID-INDEX: holds 16 MiB of queues, and moves data until it is killed. */
#include <err.h>
#include <stdio.h>

#include "end.h"

#define QUEUE_SETS	128
#define RESIZED_ENTRIES	2047

int main(int argc, char **argv)
{
	struct end a = {}, b = { .attr.max_recvs = 1024 };

	if (argc != 3)
		errx(EXIT_FAILURE, "usage: umap-load DEVICE GID-INDEX");
	device_name = argv[1];
	gid_index = atoi(argv[2]);

	open_end(&b);
	for (int i = 0; i < QUEUE_SETS; i++) {
		expect(umap_create_srq(b.device, &(struct umap_srq_attr) { .max_recvs = 1023 }));
		expect(umap_create_cq(b.device, RESIZED_ENTRIES, UMAP_CQ_EVENTS));
		add_qp(&b);
	}
	connect_ends(&a, &b);
	for (uint32_t number = 0;; number++) {
		deliver(&a, &b, number, 1);
		expect_done(umap_resize_cq(b.attr.recv_cq, RESIZED_ENTRIES >> number % 2));
		expect_numbered(&b, number);
		if (!number) {
			puts("running");
			fflush(stdout);
		}
	}
}
