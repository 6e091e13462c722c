/* SPDX-License-Identifier: GPL-2.0 */
/* Memory keys, and moving bytes through them. */
#ifndef SOFTHCA_CORE_KEY_H
#define SOFTHCA_CORE_KEY_H

#include "mem/pages.h"
#include "verbs/verbs.h"

#define SOFTHCA_KEY_INDEX(value)	((value) >> 8)
#define SOFTHCA_ACCESS_REMOTE \
	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)

enum softhca_key_kind {
	SOFTHCA_KEY_USER,
	SOFTHCA_KEY_DMA,	/* all kernel memory; only ever in a kernel consumer's PD */
	SOFTHCA_KEY_FAST,
	SOFTHCA_KEY_WINDOW_1,
	SOFTHCA_KEY_WINDOW_2,
};

/* Address @iova is @offset bytes into @pages. With no pages, addresses are pointers. */
struct softhca_region {
	void **pages;
	u64 offset;
	u64 iova;
	u64 length;
	unsigned int page_shift;
};

/*
 * Found under RCU. A copy holds the lock for reading, so once a writer has made
 * the key invalid, no byte moves through it.
 */
struct softhca_key {
	enum softhca_key_kind kind;
	rwlock_t lock;			/* all below */
	bool valid;
	u32 value;
	unsigned int access;
	const struct softhca_pd *pd;
	struct softhca_region region;
	union {
		struct {
			struct softhca_pages *pages;
			atomic_t windows;	/* keep the region from changing */
			u64 address;
			u64 tag;
		} user;
		struct {
			struct softhca_region staged;
			u32 staged_pages;
			u32 max_pages;
		} fast;
		struct {
			struct softhca_key *parent;
			u32 qpn;
		} window;
	};
	struct rcu_head rcu;
};

struct softhca_key *softhca_key_alloc(struct ib_pd *ibpd, enum softhca_key_kind kind);
void softhca_key_publish(struct softhca_device *dev, struct softhca_key *key);
void softhca_key_free(struct softhca_device *dev, struct softhca_key *key);

/* The key's lock is taken for writing only through these. */
void softhca_key_lock(struct softhca_key *key) __acquires(&key->lock);

static inline void softhca_key_lock_bh(struct softhca_key *key) __acquires(&key->lock)
{
	local_bh_disable();
	softhca_key_lock(key);
}

extern spinlock_t softhca_key_turnstile;

/* Before holding keys for long. */
static inline void softhca_keys_let_writers_in(void)
{
	if (unlikely(spin_is_locked(&softhca_key_turnstile))) {
		spin_lock(&softhca_key_turnstile);
		spin_unlock(&softhca_key_turnstile);
	}
}

static inline struct softhca_key *softhca_key_find(struct softhca_device *dev, u32 value)
{
	struct softhca_key *key = softhca_table_guess(&dev->keys, SOFTHCA_KEY_INDEX(value));

	if (key && SOFTHCA_KEY_INDEX(READ_ONCE(key->value)) == SOFTHCA_KEY_INDEX(value))
		return key;
	return xa_load(&dev->keys.entries, SOFTHCA_KEY_INDEX(value));
}

static inline bool softhca_key_is_window(const struct softhca_key *key)
{
	return key->kind >= SOFTHCA_KEY_WINDOW_1;
}

static inline bool softhca_region_contains(const struct softhca_region *region, u64 address,
					   u64 length)
{
	return address >= region->iova && length <= region->length &&
	       address - region->iova <= region->length - length;
}

/* The rest run in the engine, with softirqs off. */
bool softhca_key_invalidate(const struct softhca_qp *qp, const struct softhca_pd *pd, u32 value);
bool softhca_key_register(const struct softhca_qp *qp, const struct softhca_send *wr);
bool softhca_window_bind(const struct softhca_qp *qp, const struct softhca_send *wr);
void softhca_window_unbind(struct softhca_key *window);

/**
 * struct softhca_data - one side of a copy
 * @bytes: a kernel buffer; if NULL, the list is used
 * @offset: where in the buffer or the list to start
 * @access: what @qp needs, in @pd, of each key in the list; 0 is a local read
 */
struct softhca_data {
	void *bytes;
	const struct ib_sge *sge;
	u32 num_sge;
	u32 offset;
	unsigned int access;
	const struct softhca_qp *qp;
	const struct softhca_pd *pd;
};

enum softhca_copy_result {
	SOFTHCA_COPIED,
	SOFTHCA_BAD_SOURCE,
	SOFTHCA_BAD_DESTINATION,
};

static inline struct softhca_data softhca_wqe_data(const struct softhca_qp *qp,
						   const struct softhca_pd *pd,
						   const struct softhca_wqe *wqe, u32 offset,
						   unsigned int access)
{
	return (struct softhca_data) {
		.bytes = wqe->is_inline ? wqe->bytes : NULL,
		.sge = wqe->sge,
		.num_sge = wqe->num_sge,
		.offset = offset,
		.access = access,
		.qp = qp,
		.pd = pd,
	};
}

bool softhca_data_valid(const struct softhca_data *data);
enum softhca_copy_result softhca_copy(const struct softhca_data *to,
				      const struct softhca_data *from, u32 length);
bool softhca_atomic(const struct softhca_data *target, bool is_swap, u64 compare, u64 swap_add,
		    u64 *original);

#endif
