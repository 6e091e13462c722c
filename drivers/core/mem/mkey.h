/* SPDX-License-Identifier: GPL-2.0 */
/* Memory keys: what an lkey or an rkey names, be it a region or a window. */
#ifndef SOFTHCA_MEM_MKEY_H
#define SOFTHCA_MEM_MKEY_H

#include "base/device.h"
#include "mem/odp.h"
#include "mem/pages.h"

#define SOFTHCA_MKEY_INDEX(value)	((value) >> 8)
#define SOFTHCA_ACCESS_REMOTE \
	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)

enum softhca_mkey_kind {
	SOFTHCA_MKEY_USER,
	SOFTHCA_MKEY_DMA,	/* all kernel memory; only ever in a kernel consumer's PD */
	SOFTHCA_MKEY_FAST,
	SOFTHCA_MKEY_MW_1,
	SOFTHCA_MKEY_MW_2,
};

/*
 * Address @iova is @offset bytes into @pages, or into the address space of @odp. With neither,
 * addresses are pointers.
 */
struct softhca_region {
	void **pages;
	struct softhca_odp *odp;
	u64 offset;
	u64 iova;
	u64 length;
	unsigned int page_shift;
};

/*
 * Found under RCU. A copy holds the lock for reading, so once a writer has made
 * the key invalid, no byte moves through it.
 */
struct softhca_mkey {
	enum softhca_mkey_kind kind;
	struct softhca_claims *claims;	/* its owner's */
	rwlock_t lock;			/* all below */
	bool valid;
	bool unwatched;			/* strict=on makes no claims through it */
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
			struct softhca_mkey *parent;
			u32 qpn;
		} window;
	};
	struct rcu_head rcu;
};

struct softhca_mkey *softhca_mkey_alloc(struct ib_pd *ibpd, enum softhca_mkey_kind kind);
void softhca_mkey_publish(struct softhca_device *dev, struct softhca_mkey *key);
void softhca_mkey_free(struct softhca_device *dev, struct softhca_mkey *key);

/* A lock that copies read is taken for writing only through these. */
void softhca_stop_copies(rwlock_t *lock) __acquires(lock);

static inline void softhca_mkey_lock(struct softhca_mkey *key) __acquires(&key->lock)
{
	softhca_stop_copies(&key->lock);
}

static inline void softhca_mkey_lock_bh(struct softhca_mkey *key) __acquires(&key->lock)
{
	local_bh_disable();
	softhca_mkey_lock(key);
}

extern spinlock_t softhca_mkey_writer_gate;

/* A copy calls this before it takes its first key. */
static inline void softhca_mkey_wait_for_writer(void)
{
	if (unlikely(spin_is_locked(&softhca_mkey_writer_gate))) {
		spin_lock(&softhca_mkey_writer_gate);
		spin_unlock(&softhca_mkey_writer_gate);
	}
}

static inline struct softhca_mkey *softhca_mkey_find(struct softhca_device *dev, u32 value)
{
	struct softhca_mkey *key = softhca_table_cached(&dev->keys, SOFTHCA_MKEY_INDEX(value));

	if (key && SOFTHCA_MKEY_INDEX(READ_ONCE(key->value)) == SOFTHCA_MKEY_INDEX(value))
		return key;
	return xa_load(&dev->keys.entries, SOFTHCA_MKEY_INDEX(value));
}

static inline bool softhca_mkey_is_mw(const struct softhca_mkey *key)
{
	return key->kind >= SOFTHCA_MKEY_MW_1;
}

static inline struct softhca_odp *softhca_region_odp(const struct softhca_region *region)
{
	return SOFTHCA_HAS_ODP ? region->odp : NULL;
}

/* Return: where in its pages, or in its address space, @region has @address. */
static inline u64 softhca_region_position(const struct softhca_region *region, u64 address)
{
	return address - region->iova + region->offset;
}

static inline bool softhca_region_contains(const struct softhca_region *region, u64 address,
					   u64 length)
{
	return address >= region->iova && length <= region->length &&
	       address - region->iova <= region->length - length;
}

/* Under the lock of a valid key. Return: where its owner has the byte that @address names. */
static inline u64 softhca_mkey_owner_address(const struct softhca_mkey *key, u64 address)
{
	const struct softhca_mkey *region = softhca_mkey_is_mw(key) ? key->window.parent : key;

	if (region->kind != SOFTHCA_MKEY_USER)
		return address;
	return (region->user.address & PAGE_MASK) + softhca_region_position(&key->region, address);
}

#define SOFTHCA_CANNOT_INVALIDATE \
	"key %#x is neither a type 2 window of this QP nor a fast-registration key of its PD"

/* These run in a QP's pass, with softirqs off. */
bool softhca_mkey_invalidate(const struct softhca_qp *qp, const struct softhca_pd *pd, u32 value);
bool softhca_mkey_register(const struct softhca_qp *qp, const struct softhca_send *wr);
bool softhca_mw_bind(const struct softhca_qp *qp, const struct softhca_send *wr);

#endif
