// SPDX-License-Identifier: GPL-2.0
/* Memory windows of types 1 and 2B. */
#include "mem/mkey.h"

struct softhca_mw {
	struct ib_mw ibmw;
	struct softhca_mkey *key;
};

void softhca_mw_unbind(struct softhca_mkey *window)
{
	lockdep_assert_held_write(&window->lock);

	if (window->valid)
		atomic_dec(&window->window.parent->user.windows);
	window->valid = false;
}

static bool allows_bind(const struct softhca_mkey *parent, const struct softhca_qp *qp,
			const struct softhca_send *wr)
{
	unsigned int needed = IB_ACCESS_MW_BIND;

	if (wr->bind.access & (IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC))
		needed |= IB_ACCESS_LOCAL_WRITE;
	return parent->valid && parent->value == wr->bind.mr_key && parent->pd == qp->pd &&
	       (parent->access & needed) == needed &&
	       softhca_region_contains(&parent->region, wr->bind.address, wr->bind.length);
}

/* Count a window on the region that @wr names, and cut its part out into @part. */
static struct softhca_mkey *claim_parent(const struct softhca_qp *qp, const struct softhca_send *wr,
					 struct softhca_region *part)
{
	struct softhca_mkey *parent = softhca_mkey_find(qp->object.dev, wr->bind.mr_key);
	bool allowed;

	if (!parent || parent->kind != SOFTHCA_MKEY_USER)
		return NULL;
	read_lock(&parent->lock);
	allowed = allows_bind(parent, qp, wr);
	if (allowed) {
		atomic_inc(&parent->user.windows);
		*part = parent->region;
		part->offset += wr->bind.address - part->iova;
		part->iova = wr->bind.access & IB_ZERO_BASED ? 0 : wr->bind.address;
		part->length = wr->bind.length;
	}
	read_unlock(&parent->lock);
	return allowed ? parent : NULL;
}

bool softhca_mw_bind(const struct softhca_qp *qp, const struct softhca_send *wr)
{
	struct softhca_mkey *window = softhca_mkey_find(qp->object.dev, wr->bind.rkey);
	bool type_2 = wr->bind.type == IB_MW_TYPE_2;
	struct softhca_mkey *parent = NULL;
	struct softhca_region part = {};
	bool allowed;

	if (!window || window->kind != (type_2 ? SOFTHCA_MKEY_MW_2 : SOFTHCA_MKEY_MW_1))
		return false;
	if (type_2 ? !wr->bind.length : wr->bind.access & IB_ZERO_BASED)
		return false;
	if (wr->bind.length) {
		parent = claim_parent(qp, wr, &part);
		if (!parent)
			return false;
	}

	softhca_mkey_lock(window);
	allowed = window->pd == qp->pd && !(type_2 && window->valid);
	if (allowed) {
		softhca_mw_unbind(window);
		window->valid = parent;
		window->value = wr->bind.rkey;
		window->access = wr->bind.access & SOFTHCA_ACCESS_REMOTE;
		window->region = part;
		window->window.parent = parent;
		window->window.qpn = qp->object.id;
	} else if (parent) {
		atomic_dec(&parent->user.windows);
	}
	write_unlock(&window->lock);
	return allowed;
}
SOFTHCA_EXPORT_FOR_TESTS(softhca_mw_bind);

static int softhca_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct softhca_mw *mw = container_of(ibmw, struct softhca_mw, ibmw);
	struct softhca_device *dev = to_sdev(ibmw->device);
	bool type_2 = ibmw->type == IB_MW_TYPE_2;
	int err;

	err = softhca_fault_in_verb(ibmw->device, SOFTHCA_VERB_ALLOC_MW);
	if (err)
		return err;
	/* Not every adapter that has them says so in its flags. */
	if (type_2 && !(dev->model->limits.send_opcodes & BIT_ULL(IB_WR_LOCAL_INV)))
		return -EOPNOTSUPP;
	if (!atomic_add_unless(&dev->windows, 1, softhca_max_mw(dev->model)))
		return -ENOMEM;
	mw->key = softhca_mkey_alloc(ibmw->pd, type_2 ? SOFTHCA_MKEY_MW_2 : SOFTHCA_MKEY_MW_1);
	if (!mw->key) {
		atomic_dec(&dev->windows);
		return -ENOMEM;
	}
	ibmw->rkey = mw->key->value;
	softhca_mkey_publish(dev, mw->key);
	return 0;
}

static int softhca_dealloc_mw(struct ib_mw *ibmw)
{
	struct softhca_device *dev = to_sdev(ibmw->device);

	softhca_mkey_free(dev, container_of(ibmw, struct softhca_mw, ibmw)->key);
	atomic_dec(&dev->windows);
	return 0;
}

const struct ib_device_ops softhca_mw_ops = {
	.alloc_mw = softhca_alloc_mw,
	.dealloc_mw = softhca_dealloc_mw,
	INIT_RDMA_OBJ_SIZE(ib_mw, softhca_mw, ibmw),
};
