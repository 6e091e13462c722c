// SPDX-License-Identifier: GPL-2.0
/* Traffic for things to go wrong under. */
#include "robustness.h"

#define LOAD_DEPTH 8
#define LOAD_BYTES (64 * KIB)
#define TIMEOUT_17_MS 12

struct load *load_new(void)
{
	struct buffer *source = buffer_filled(local, LOAD_BYTES, 1);
	struct buffer *target = buffer_new(peer, LOAD_BYTES);
	struct qp_options options = qp_defaults(IBV_QPT_RC);
	struct load *load = zalloc(sizeof(*load));

	options.one_cq = true;
	options.channel = true;
	load->pair = pair_with(&options);
	load->write = wr_rdma(IBV_WR_RDMA_WRITE, 1, buffer_sge(source, 0, LOAD_BYTES), target, 0);
	POST_RECV(load->pair.a, 2, buffer_sge(source, 0, 1));
	AWAIT(load_advance(load) && load->completed);
	return load;
}

bool load_advance(struct load *load)
{
	struct ibv_wc wc;
	int polled;

	for (; load->posted - load->completed < LOAD_DEPTH; load->posted++)
		if (try_send(load->pair.a, load->write))
			return false;
	polled = ibv_poll_cq(load->pair.a->send_cq, 1, &wc);
	if (polled < 0 || (polled && wc.status != IBV_WC_SUCCESS))
		return false;
	load->completed += polled;
	return true;
}

void transfer_each(struct pair pair, size_t length)
{
	transfer(pair.a, pair.b, IBV_WR_SEND, length);
	transfer(pair.a, pair.b, IBV_WR_RDMA_WRITE, length);
	transfer(pair.a, pair.b, IBV_WR_RDMA_READ, length);
}

struct pair hasty_pair(int retries)
{
	struct qp_options options = qp_defaults(IBV_QPT_RC);

	options.timeout = TIMEOUT_17_MS;
	options.retries = retries;
	return pair_with(&options);
}
