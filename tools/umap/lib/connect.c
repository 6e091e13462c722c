// SPDX-License-Identifier: GPL-2.0
/* A queue pair's address and its states. */
#include <strings.h>

#include "library.h"

#define PORT		1
#define MIN_MTU		256
#define MAX_TIMER	31
#define MAX_RETRIES	7
#define MAX_LEVEL	15

/* uverbs takes these numbers, but the kernel's user headers do not name them. */
enum { STATE_INIT = 1, STATE_RTR = 2, STATE_RTS = 3, STATE_ERROR = 6 };

enum {
	ATTR_STATE = 1 << 0,
	ATTR_ACCESS = 1 << 3,
	ATTR_PKEY_INDEX = 1 << 4,
	ATTR_PORT = 1 << 5,
	ATTR_DESTINATION = 1 << 7,
	ATTR_MTU = 1 << 8,
	ATTR_TIMEOUT = 1 << 9,
	ATTR_RETRIES = 1 << 10,
	ATTR_RNR_RETRIES = 1 << 11,
	ATTR_RQ_PSN = 1 << 12,
	ATTR_READS_OUT = 1 << 13,
	ATTR_RNR_TIMER = 1 << 15,
	ATTR_SQ_PSN = 1 << 16,
	ATTR_READS_IN = 1 << 17,
	ATTR_PEER_QPN = 1 << 20,
};

/* An MTU's code is 1 for the least, and one more for each doubling. */
static uint16_t mtu_bytes(uint8_t code)
{
	return MIN_MTU << (code - 1);
}

static uint8_t mtu_code(uint16_t bytes)
{
	return ffs(bytes / MIN_MTU);
}

static int modify(struct umap_qp *qp, uint8_t state, struct ib_uverbs_modify_qp *request)
{
	request->qp_handle = qp->object.handle;
	request->qp_state = state;
	request->attr_mask |= ATTR_STATE;
	return COMMAND_WITHOUT_REPLY(qp->object.device, MODIFY_QP, request);
}

/* The QP allows everything, so that a region's own rights decide. */
int enter_init(struct umap_qp *qp)
{
	struct ib_uverbs_modify_qp request = {
		.attr_mask = ATTR_ACCESS | ATTR_PKEY_INDEX | ATTR_PORT,
		.qp_access_flags = UMAP_REMOTE_WRITE | UMAP_REMOTE_READ | UMAP_REMOTE_ATOMIC,
		.port_num = PORT,
	};

	return modify(qp, STATE_INIT, &request);
}

static int enter_rtr(struct umap_qp *qp, const struct umap_address *peer,
		     const struct umap_path *path, uint16_t mtu)
{
	struct ib_uverbs_modify_qp request = {
		.attr_mask = ATTR_DESTINATION | ATTR_MTU | ATTR_PEER_QPN | ATTR_RQ_PSN |
			     ATTR_READS_IN | ATTR_RNR_TIMER,
		.dest = {
			.dlid = peer->lid,
			.sl = path->service_level,
			.is_global = !IS_ZERO(peer->gid),
			.sgid_index = qp->attr.gid_index,
			.hop_limit = path->hop_limit,
			.traffic_class = path->traffic_class,
			.port_num = PORT,
		},
		.path_mtu = mtu_code(mtu),
		.dest_qp_num = peer->qpn,
		.rq_psn = peer->psn,
		.max_dest_rd_atomic = path->reads,
		.min_rnr_timer = path->rnr_timer,
	};

	memcpy(request.dest.dgid, peer->gid, sizeof(peer->gid));
	return modify(qp, STATE_RTR, &request);
}

static int enter_rts(struct umap_qp *qp, const struct umap_path *path)
{
	struct ib_uverbs_modify_qp request = {
		.attr_mask = ATTR_SQ_PSN | ATTR_TIMEOUT | ATTR_RETRIES | ATTR_RNR_RETRIES |
			     ATTR_READS_OUT,
		.sq_psn = qp->psn,
		.timeout = path->timeout,
		.retry_cnt = path->retries,
		.rnr_retry = path->rnr_retries,
		.max_rd_atomic = path->reads,
	};

	return modify(qp, STATE_RTS, &request);
}

static int describe(const struct umap_qp *qp, struct umap_address *address)
{
	struct ib_uverbs_query_port request = { .port_num = PORT };
	struct ib_uverbs_query_port_resp port;
	int err = COMMAND(qp->object.device, QUERY_PORT, &request, &port);

	if (err)
		return err;
	*address = (struct umap_address) {
		.qpn = qp->data.mqp_qpnum,
		.psn = qp->psn,
		.lid = port.lid,
		.mtu = mtu_bytes(port.active_mtu),
	};
	return read_gid(qp->object.device, qp->attr.gid_index, address->gid);
}

int umap_qp_address(const struct umap_qp *qp, struct umap_address *address)
{
	return result_of(describe(qp, address));
}

static bool address_is_valid(const struct umap_address *address)
{
	return address->qpn <= MAX_24_BITS && address->psn <= MAX_24_BITS &&
	       address->mtu >= MIN_MTU && powerof2(address->mtu) && !address->reserved;
}

/* There is no way back from RTR, so all that RTS could refuse is judged first. */
static bool path_is_valid(const struct umap_path *path)
{
	return path->timeout <= MAX_TIMER && path->retries <= MAX_RETRIES &&
	       path->rnr_retries <= MAX_RETRIES && path->service_level <= MAX_LEVEL &&
	       IS_ZERO(path->reserved);
}

int umap_connect(struct umap_qp *qp, const struct umap_address *peer, const struct umap_path *path)
{
	static const struct umap_path default_path = UMAP_DEFAULT_PATH;
	struct umap_address self;
	int err;

	path = path ?: &default_path;
	if (!address_is_valid(peer) || !path_is_valid(path))
		return result_of(-EINVAL);
	if (qp->takes_sends)
		return result_of(-EISCONN);
	err = describe(qp, &self) ?: enter_rtr(qp, peer, path, MIN(self.mtu, peer->mtu)) ?:
	      enter_rts(qp, path);
	if (!err)
		qp->takes_sends = true;
	return result_of(err);
}

int umap_disconnect(struct umap_qp *qp)
{
	struct ib_uverbs_modify_qp request = {};
	int err = modify(qp, STATE_ERROR, &request);

	if (!err)
		qp->takes_sends = true;
	return result_of(err);
}
