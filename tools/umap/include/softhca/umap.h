/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reliable connections on softhca's Tavor, Arbel and Hermon adapters, through the
 * mlnx_umap interface. Link with "pkg-config --libs softhca-umap"; see softhca-umap(3).
 *
 * A call that fails returns NULL or -1, sets errno, and has changed nothing. Any
 * thread may use any object, except while that object is being destroyed. A forked
 * child must not use or close what its parent opened. Members called "reserved"
 * must be zero; designated initializers see to that.
 */
#ifndef SOFTHCA_UMAP_H
#define SOFTHCA_UMAP_H

#include <stddef.h>
#include <stdint.h>

#include <softhca/mlnx_umap.h>

#ifdef __cplusplus
extern "C" {
#endif

struct umap_device;
struct umap_region;
struct umap_cq;
struct umap_srq;
struct umap_qp;

/* Devices. Each has one protection domain, which all of its objects share. */

/* With a NULL @name, opens the first device that offers the interface. */
struct umap_device *umap_open(const char *name);
/* Also destroys whatever is left of the device's regions and queues. */
void umap_close(struct umap_device *device);
enum mlnx_umap_family umap_family(const struct umap_device *device);

/* Memory */

/* Any region can be sent from. The remote rights to write imply the local one. */
enum umap_access {
	UMAP_LOCAL_WRITE = 1 << 0,
	UMAP_REMOTE_WRITE = 1 << 1,
	UMAP_REMOTE_READ = 1 << 2,
	UMAP_REMOTE_ATOMIC = 1 << 3,
};

struct umap_region *umap_register(struct umap_device *device, void *address, size_t length,
				  unsigned int access);
int umap_deregister(struct umap_region *region);
uint32_t umap_lkey(const struct umap_region *region);
uint32_t umap_rkey(const struct umap_region *region);

/* Completion queues */

enum umap_opcode {
	UMAP_SEND,
	UMAP_WRITE,
	UMAP_READ,
	UMAP_COMPARE_SWAP,
	UMAP_FETCH_ADD,
	/* In completions only: a SEND, or a WRITE with an immediate value, has arrived. */
	UMAP_RECV,
	UMAP_RECV_WRITE,
};

enum umap_flags {
	UMAP_IMMEDIATE = 1 << 0,	/* of a SEND or WRITE: it carries a 32-bit value */
	UMAP_SIGNALED = 1 << 1,		/* complete also when it succeeds */
	UMAP_SOLICITED = 1 << 2,	/* wake a peer that waits with UMAP_ARM_SOLICITED */
	UMAP_FENCE = 1 << 3,		/* start once earlier READs and atomics are done */
	UMAP_INLINE = 1 << 4,		/* of a SEND or WRITE: copy the data now, with no lkey */
};

/* The numbers are those of enum ibv_wc_status. */
enum umap_status {
	UMAP_SUCCESS = 0,
	UMAP_LOCAL_LENGTH_ERROR = 1,
	UMAP_LOCAL_OPERATION_ERROR = 2,
	UMAP_LOCAL_PROTECTION_ERROR = 4,
	UMAP_FLUSHED = 5,
	UMAP_BAD_RESPONSE = 7,
	UMAP_LOCAL_ACCESS_ERROR = 8,
	UMAP_REMOTE_INVALID_REQUEST = 9,
	UMAP_REMOTE_ACCESS_ERROR = 10,
	UMAP_REMOTE_OPERATION_ERROR = 11,
	UMAP_RETRIES_EXCEEDED = 12,
	UMAP_RNR_RETRIES_EXCEEDED = 13,
	UMAP_GENERAL_ERROR = 21,
};

/* After an error, @length, @flags and @immediate are zero and the rest is valid. */
struct umap_completion {
	uint64_t id;
	struct umap_qp *qp;
	enum umap_status status;
	enum umap_opcode opcode;
	uint32_t length;		/* of the message */
	uint32_t flags;			/* UMAP_IMMEDIATE if one has arrived */
	uint32_t immediate;		/* in the CPU's byte order */
	uint32_t reserved[3];
};

enum umap_cq_flags {
	UMAP_CQ_EVENTS = 1 << 0,	/* it can be armed, which takes a file descriptor */
};

enum umap_arm {
	UMAP_ARM_ANY,
	UMAP_ARM_SOLICITED,		/* a solicited receive, or any error */
};

struct umap_cq *umap_create_cq(struct umap_device *device, uint32_t entries, unsigned int flags);
/* Keeps the completions. If the new ring cannot be mapped, the CQ gives EIO from then on. */
int umap_resize_cq(struct umap_cq *cq, uint32_t entries);
int umap_destroy_cq(struct umap_cq *cq);
/* Return: how many completions it has taken, at most @count. It never waits. */
int umap_poll_cq(struct umap_cq *cq, struct umap_completion *completions, int count);
/* Asks for one event. Poll until the CQ is empty, arm it, then wait: none is missed. */
int umap_arm_cq(struct umap_cq *cq, enum umap_arm when);
/* Return: 1 after taking an event, or 0 after @timeout_ms. A negative one is no limit. */
int umap_wait_cq(struct umap_cq *cq, int timeout_ms);
/* Readable while umap_wait_cq() has an event to take. Do not read or close it. */
int umap_cq_fd(const struct umap_cq *cq);
const char *umap_status_string(enum umap_status status);

/* Shared receive queues */

/* Creation raises each capacity to what the queue holds. */
struct umap_srq_attr {
	uint32_t max_recvs;
	uint32_t max_sges;
	uint32_t reserved[4];
};

struct umap_srq *umap_create_srq(struct umap_device *device, struct umap_srq_attr *attr);
/* Asks for one UMAP_EVENT_SRQ_LOW, once fewer than @limit receives are left. */
int umap_arm_srq(struct umap_srq *srq, uint32_t limit);
int umap_destroy_srq(struct umap_srq *srq);

/* Queue pairs */

/* Creation raises each capacity to what the queues hold. */
struct umap_qp_attr {
	struct umap_cq *send_cq;
	struct umap_cq *recv_cq;
	struct umap_srq *srq;		/* or NULL for a receive queue of its own */
	void *context;			/* for umap_qp_context() */
	uint32_t max_sends;
	uint32_t max_send_sges;
	uint32_t max_inline;
	uint32_t max_recvs;
	uint32_t max_recv_sges;
	uint32_t gid_index;		/* which of the port's addresses it has */
	uint32_t reserved[4];
};

/* What two ends tell each other. Numbers are in the CPU's byte order. */
struct umap_address {
	uint8_t gid[16];		/* on InfiniBand, zero it to go by @lid alone */
	uint32_t qpn;
	uint32_t psn;
	uint16_t lid;
	uint16_t mtu;			/* in bytes; a connection takes the smaller of the two */
	uint32_t reserved;
};

struct umap_path {
	uint8_t timeout;		/* for an ACK: 4.096 us << this, up to 31; 0 is never */
	uint8_t retries;		/* up to 7 */
	uint8_t rnr_timer;		/* InfiniBand's code for the peer's delay, up to 31 */
	uint8_t rnr_retries;		/* while the peer has no receive; 7 is for ever */
	uint8_t reads;			/* READs and atomics in flight, each way */
	uint8_t service_level;
	uint8_t traffic_class;
	uint8_t hop_limit;
	uint32_t reserved[4];
};

#define UMAP_DEFAULT_PATH	{ 14, 7, 12, 7, 4, 0, 0, 64, { 0 } }

/* The QP takes receives at once, and sends once it is connected. */
struct umap_qp *umap_create_qp(struct umap_device *device, struct umap_qp_attr *attr);
int umap_qp_address(const struct umap_qp *qp, struct umap_address *address);
/* A QP connects once. A NULL @path stands for UMAP_DEFAULT_PATH. */
int umap_connect(struct umap_qp *qp, const struct umap_address *peer, const struct umap_path *path);
/* Fails the QP, as any error does: all its work completes with UMAP_FLUSHED. */
int umap_disconnect(struct umap_qp *qp);
/* Its completions that have not been polled go with it. */
int umap_destroy_qp(struct umap_qp *qp);
void *umap_qp_context(const struct umap_qp *qp);

/* Posting. EAGAIN means that the queue is full until its completions are polled. */

struct umap_sge {
	void *address;
	uint32_t length;		/* below 2 GiB */
	uint32_t lkey;
};

struct umap_send {
	uint64_t id;			/* comes back in the completion */
	enum umap_opcode opcode;
	uint32_t flags;			/* of enum umap_flags */
	const struct umap_sge *sges;	/* for an atomic, one of 8 bytes for the old value */
	uint32_t num_sges;
	uint32_t immediate;		/* in the CPU's byte order */
	uint64_t remote_address;
	uint64_t operand;		/* to swap in, or to add */
	uint64_t compare;
	uint32_t rkey;
	uint32_t reserved[3];
};

/* A send keeps its slot until its own completion, or a later send's, has been polled. */
int umap_post_send(struct umap_qp *qp, const struct umap_send *send);
int umap_post_recv(struct umap_qp *qp, uint64_t id, const struct umap_sge *sges,
		   uint32_t num_sges);
int umap_post_srq_recv(struct umap_srq *srq, uint64_t id, const struct umap_sge *sges,
		       uint32_t num_sges);

/* Events that are not completions */

/* The numbers are those of enum ibv_event_type. Ignore any that is not listed. */
enum umap_event_type {
	UMAP_EVENT_CQ_OVERFLOW = 0,
	UMAP_EVENT_QP_FATAL = 1,
	UMAP_EVENT_QP_INVALID_REQUEST = 2,
	UMAP_EVENT_QP_ACCESS_ERROR = 3,
	UMAP_EVENT_DEVICE_GONE = 8,
	UMAP_EVENT_PORT_UP = 9,
	UMAP_EVENT_PORT_DOWN = 10,
	UMAP_EVENT_SRQ_LOW = 15,
	UMAP_EVENT_QP_LAST_RECV = 16,	/* a failed QP will take no more from its SRQ */
};

/* The pointer that @type speaks of is set, and the others are NULL. */
struct umap_event {
	struct umap_cq *cq;
	struct umap_qp *qp;
	struct umap_srq *srq;
	enum umap_event_type type;
	uint32_t reserved[3];
};

/* Returns as umap_wait_cq() does. */
int umap_wait_event(struct umap_device *device, struct umap_event *event, int timeout_ms);
int umap_event_fd(const struct umap_device *device);

/* The interface underneath: the uverbs descriptor, and what the kernel said of each object. */

int umap_command_fd(const struct umap_device *device);
const struct mlnx_umap_pd_data_out_s *umap_pd_data(const struct umap_device *device);
const struct mlnx_umap_cq_data_out_s *umap_cq_data(const struct umap_cq *cq);
const struct mlnx_umap_srq_data_out_s *umap_srq_data(const struct umap_srq *srq);
const struct mlnx_umap_qp_data_out_s *umap_qp_data(const struct umap_qp *qp);

#ifdef __cplusplus
}
#endif

#endif
