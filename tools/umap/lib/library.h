/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the library's files share. Internal functions return 0 or a negative errno.
 *
 * Locks: a CQ's comes before an SRQ's. The others are taken alone.
 */
#ifndef UMAP_LIBRARY_H
#define UMAP_LIBRARY_H

#include <endian.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>

#include <rdma/ib_user_verbs.h>
#include <softhca/umap.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))

/* Each family keeps a CQE's ownership in the top bit of its last byte. */
#define CQE_SIZE		32
#define CQE_LAST_BYTE		(CQE_SIZE - 1)
#define CQE_OWNER		0x80

/* The largest QP number or PSN. */
#define MAX_24_BITS		0xffffff

struct mapping {
	uint8_t *bytes;
	size_t length;
};

/* A doorbell record. @words is NULL where the family has none. */
struct record {
	struct mapping page;
	__be32 *words;
};

/* The start of all that belongs to a device. @release frees the process's side of it. */
struct object {
	struct umap_device *device;
	uint32_t handle;
	void (*release)(struct object *object);

	LIST_ENTRY(object) siblings;
};

struct umap_device {
	const struct family *family;
	char *sysfs;			/* the uverbs node's directory */
	int fd;
	int event_fd;
	struct mapping doorbells;
	struct mapping blueflame;	/* empty if the device does not offer it */
	pthread_mutex_t blueflame_lock;
	size_t blueflame_buffer;	/* the offset of the next one to use */
	uint32_t pd_handle;
	struct mlnx_umap_pd_data_out_s pd;
	pthread_mutex_t lock;		/* for @objects */

	LIST_HEAD(, object) objects;
};

struct umap_cq {
	struct object object;
	struct mlnx_umap_cq_data_out_s data;
	int event_fd;
	atomic_uint events;		/* how many have been taken */
	pthread_mutex_t lock;		/* for all that follows */
	struct mapping ring;
	struct record poll_record;
	struct record arm_record;
	uint32_t consumed;
	void *qps;			/* a tsearch() tree of those that complete here */
};

/* What a completion needs and a CQE does not say. */
struct request {
	uint64_t id;
	uint32_t length;
	enum umap_opcode opcode;
};

/* The slots of a send queue, a receive queue or an SRQ. */
struct work_queue {
	uint32_t number;		/* of its QP or SRQ */
	uint8_t *wqes;
	uint32_t address;		/* what the adapter calls @wqes */
	uint32_t slots;
	uint32_t stride;
	uint32_t depth;			/* how many slots may be in use */
	uint32_t max_sges;
	struct record record;
	struct request *requests;
	pthread_mutex_t lock;		/* for posting */
	uint32_t posted;
	atomic_uint retired;		/* advances under the CQ's lock; not used by an SRQ */
};

/* The free slots form a list from @head to @tail, which is itself never posted. */
struct umap_srq {
	struct object object;
	struct mlnx_umap_srq_data_out_s data;
	struct mapping ring;
	struct work_queue queue;
	uint32_t *next;
	uint32_t head;
	uint32_t tail;
	atomic_uint qps;
};

struct umap_qp {
	struct object object;
	struct mlnx_umap_qp_data_out_s data;
	struct umap_qp_attr attr;
	struct mapping rings;
	struct work_queue sq;
	struct work_queue rq;
	uint32_t psn;
	atomic_bool takes_sends;
};

/* A decoded CQE. @wqe is the family's name for a slot, and @opcode is a receive's. */
struct cqe {
	uint32_t qpn;
	uint32_t wqe;
	uint32_t length;
	uint32_t immediate;
	enum umap_status status;
	enum umap_opcode opcode;
	bool has_immediate;
	bool is_send;
};

/**
 * struct family - what differs between Tavor, Arbel and Hermon
 * @start_cq, @start_qp, @start_srq: optional: prepare new rings and records
 * @post_send, @post_recv: write the slot that the queue's count names, and announce it
 * @post_srq_recv: likewise for @slot
 * @link_srq: make @next follow @slot on the free list
 * @holds_cqe: whether the adapter has written CQE number @index
 * @slot_of: the slot that a CQE's @wqe names
 * @consume: give the oldest @count CQEs back
 * @adopt_ring: after a resize, carry on in cq->ring from where @old was
 */
struct family {
	enum mlnx_umap_family id;
	void (*start_cq)(struct umap_cq *cq);
	void (*start_qp)(struct umap_qp *qp);
	void (*start_srq)(struct umap_srq *srq);
	void (*post_send)(struct umap_qp *qp, const struct umap_send *send);
	void (*post_recv)(struct umap_qp *qp, const struct umap_sge *sges, uint32_t count);
	void (*post_srq_recv)(struct umap_srq *srq, uint32_t slot, const struct umap_sge *sges,
			      uint32_t count);
	void (*link_srq)(struct work_queue *queue, uint32_t slot, uint32_t next);
	bool (*holds_cqe)(const struct mapping *ring, uint32_t index);
	void (*decode_cqe)(const void *entry, struct cqe *cqe);
	uint32_t (*slot_of)(const struct work_queue *queue, uint32_t wqe);
	void (*consume)(struct umap_cq *cq, uint32_t count);
	void (*arm)(struct umap_cq *cq, enum umap_arm when);
	void (*adopt_ring)(struct umap_cq *cq, const struct mapping *old);
};

extern const struct family tavor_family, arbel_family, hermon_family;

/* Turn a negative errno, or 0, into what a public function returns. */
static inline int result_of(int err)
{
	if (!err)
		return 0;
	errno = -err;
	return -1;
}

static inline void *no_object(int err)
{
	errno = -err;
	return NULL;
}

#define IS_ZERO(array)	(!memcmp(array, (uint8_t [sizeof(array)]) { 0 }, sizeof(array)))

static inline bool is_atomic(const struct umap_send *send)
{
	return send->opcode == UMAP_COMPARE_SWAP || send->opcode == UMAP_FETCH_ADD;
}

static inline void *wqe_at(const struct work_queue *queue, uint32_t index)
{
	return queue->wqes + (size_t)(index & (queue->slots - 1)) * queue->stride;
}

static inline uint8_t *cqe_at(const struct mapping *ring, uint32_t index)
{
	return ring->bytes + ((size_t)index * CQE_SIZE & (ring->length - 1));
}

/* The rest of a CQE may be read only after this. */
static inline uint8_t cqe_owner(const struct mapping *ring, uint32_t index)
{
	return __atomic_load_n(cqe_at(ring, index) + CQE_LAST_BYTE, __ATOMIC_ACQUIRE) & CQE_OWNER;
}

/* Store a word that tells the adapter of the writes before it. */
static inline void publish(__be32 *word, uint32_t value)
{
	__atomic_store_n(word, htobe32(value), __ATOMIC_RELEASE);
}

/* kernel.c */
int command(const struct umap_device *device, uint32_t number, const void *request,
	    size_t request_size, void *reply, size_t reply_size);
int map(const struct umap_device *device, struct mapping *mapping, uint64_t offset,
	uint64_t length);
int map_record(const struct umap_device *device, struct record *record, uint64_t page_offset,
	       uint64_t page_length, uint32_t offset);
void unmap(struct mapping *mapping);
void store_to_device(void *address, uint64_t value);
void ring_doorbell(const struct umap_device *device, size_t offset, uint32_t high, uint32_t low);
int read_event(int fd, void *event, size_t size, int timeout_ms);
int make_nonblocking(int fd);

#define COMMAND(device, name, request, reply) \
	command(device, IB_USER_VERBS_CMD_##name, request, sizeof(*(request)), reply, sizeof(*(reply)))
#define COMMAND_WITHOUT_REPLY(device, name, request) \
	command(device, IB_USER_VERBS_CMD_##name, request, sizeof(*(request)), NULL, 0)

/* sysfs.c */
int find_device(const char *name, char **directory);
int read_gid(const struct umap_device *device, uint32_t index, uint8_t gid[16]);

/* device.c */
void *new_object(struct umap_device *device, size_t size, void (*release)(struct object *object));
void free_object(struct object *object);
bool is_destroyed(int err);

/* poll.c */
int cq_attach(struct umap_cq *cq, struct umap_qp *qp);
void cq_detach(struct umap_cq *cq, struct umap_qp *qp);

/* srq.c */
uint64_t srq_retire(struct umap_srq *srq, uint32_t slot);

/* connect.c */
int enter_init(struct umap_qp *qp);

/* post.c */
int start_work_queue(struct work_queue *queue);
void release_work_queue(struct work_queue *queue);

#endif
