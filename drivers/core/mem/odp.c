// SPDX-License-Identifier: GPL-2.0
/*
 * A region on demand has a page table of its own, as it has on a card. A copy cannot sleep, so
 * it only looks there. A worker fills the table for the queues that wait, and an MMU notifier
 * empties it. The table holds no reference to a page.
 */
#include <linux/hash.h>
#include <linux/memcontrol.h>
#include <linux/mmu_notifier.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "mem/mkey.h"

#define CHUNK_PAGES		64
/* A fault brings in the rest of its buffer, up to this much. */
#define FAULT_AHEAD_BYTES	SZ_1M

/* An entry of the table is a page frame number, above this bit. */
#define ENTRY_WRITABLE		1UL

/* A file system can hold a worker for ever, so each user has only these, and shares none. */
#define SERVERS_PER_USER_SHIFT	2

struct fault_server {
	struct list_head faults;
	struct work_struct work;
};

struct softhca_odp {
	struct kref refs;		/* its key's, its worker's, and each prefetch's */
	struct mmu_interval_notifier notifier;
	unsigned long end;		/* the number of the first page that it can never have */
	struct mutex update_lock;	/* changes to the table; reclaim takes it too */
	rwlock_t copy_lock;		/* each copy holds it for reading */
	struct xarray table;
	struct fault_server *server;
	bool destroyed;
	atomic64_t counts[SOFTHCA_ODP_COUNTS];
};

/* Every list of faults, and each struct softhca_page_fault. */
static DEFINE_SPINLOCK(faults_lock);
/* They last as long as the module. */
static DEFINE_XARRAY(servers);

void softhca_odp_read_lock(struct softhca_odp *odp)
{
	read_lock(&odp->copy_lock);
	/* Sparse cannot follow a lock that only some keys have. */
	__release(&odp->copy_lock);
}

void softhca_odp_read_unlock(struct softhca_odp *odp)
{
	__acquire(&odp->copy_lock);
	read_unlock(&odp->copy_lock);
}

static bool entry_is_writable(const void *entry)
{
	return entry && xa_to_value(entry) & ENTRY_WRITABLE;
}

static struct page *entry_page(const void *entry)
{
	return pfn_to_page(xa_to_value(entry) >> 1);
}

/* Return: NULL if the table lacks the page, or that right to it. */
void *softhca_odp_lookup(struct softhca_odp *odp, u64 address, bool write)
{
	void *entry = xa_load(&odp->table, PFN_DOWN(address));

	if (!entry || (write && !entry_is_writable(entry)))
		return NULL;
	return page_address(entry_page(entry)) + offset_in_page(address);
}

/* The process still maps these pages. Once this returns, no copy uses them. */
static void unmap_pages(struct softhca_odp *odp, unsigned long first, unsigned long last)
{
	unsigned long index, count = 0;
	void *entry;

	lockdep_assert_held(&odp->update_lock);

	xa_for_each_range(&odp->table, index, entry, first, last) {
		/* Our stores do not go through the process's page table, which would note them. */
		if (entry_is_writable(entry))
			folio_mark_dirty(page_folio(entry_page(entry)));
		xa_erase(&odp->table, index);
		count++;
		cond_resched();
	}
	if (!count)
		return;
	atomic64_add(count, &odp->counts[SOFTHCA_ODP_INVALIDATIONS]);
	local_bh_disable();
	softhca_stop_copies(&odp->copy_lock);
	write_unlock_bh(&odp->copy_lock);
}

static bool softhca_odp_invalidate(struct mmu_interval_notifier *notifier,
				   const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct softhca_odp *odp = container_of(notifier, struct softhca_odp, notifier);

	if (!mmu_notifier_range_blockable(range))
		return false;
	mutex_lock(&odp->update_lock);
	mmu_interval_set_seq(notifier, sequence);
	unmap_pages(odp, PFN_DOWN(range->start), PFN_DOWN(range->end - 1));
	mutex_unlock(&odp->update_lock);
	return true;
}

static const struct mmu_interval_notifier_ops notifier_ops = {
	.invalidate = softhca_odp_invalidate,
};

/* Return: 0, -ENOMEM, or -EAGAIN if the process's mappings have changed since @sequence. */
static int enter_pages(struct softhca_odp *odp, unsigned long sequence, unsigned long first,
		       struct page **pages, long count, bool write)
{
	int err = 0;

	/* Nothing may wait for memory under the lock. */
	for (long i = 0; i < count && !err; i++)
		err = xa_reserve(&odp->table, first + i, GFP_KERNEL | __GFP_NOWARN);

	mutex_lock(&odp->update_lock);
	if (!err && mmu_interval_read_retry(&odp->notifier, sequence))
		err = -EAGAIN;
	for (long i = 0; i < count; i++) {
		void *entry = xa_mk_value(page_to_pfn(pages[i]) << 1 | (write ? ENTRY_WRITABLE : 0));

		if (err)
			xa_release(&odp->table, first + i);
		else if (!entry_is_writable(xa_load(&odp->table, first + i)) &&
			 xa_is_err(xa_store(&odp->table, first + i, entry, GFP_NOWAIT | __GFP_NOWARN)))
			err = -EAGAIN;
	}
	mutex_unlock(&odp->update_lock);
	return err;
}

/*
 * Unlike hmm_range_fault(), get_user_pages_remote() refuses memory that the kernel cannot
 * address, such as memfd_secret()'s. Return: how many pages it has mapped, or an errno.
 */
static long map_chunk(struct softhca_odp *odp, unsigned long first, unsigned long count,
		      unsigned int gup_flags)
{
	struct mm_struct *mm = odp->notifier.mm;
	struct page *pages[CHUNK_PAGES];
	struct vm_area_struct *vma;
	unsigned long sequence;
	int err = -EFAULT;
	long found = 0;

	/* A lookup would strip the tag from an address, and no invalidation would then match. */
	if (first >= odp->end)
		return -EFAULT;
	count = min3(count, odp->end - first, (unsigned long)CHUNK_PAGES);

	/* With the lock held throughout, a loop of munmap() cannot starve this. */
	mmap_read_lock(mm);
	/* Asked for an address just below a stack, the kernel would print a warning. */
	vma = vma_lookup(mm, PFN_PHYS(first));
	if (vma) {
		count = min(count, PFN_DOWN(vma->vm_end) - first);
		sequence = mmu_interval_read_begin(&odp->notifier);
		found = get_user_pages_remote(mm, PFN_PHYS(first), count, gup_flags, pages,
					      SOFTHCA_GUP_NO_RETRY);
		if (found > 0)
			err = enter_pages(odp, sequence, first, pages, found, gup_flags & FOLL_WRITE);
	}
	mmap_read_unlock(mm);

	for (long i = 0; i < found; i++)
		put_page(pages[i]);
	return err ?: found;
}

/* Map pages up to the first that is missing. Return: how many that were. */
static u32 map_pages(struct softhca_odp *odp, unsigned long first, u32 count,
		     unsigned int gup_flags)
{
	struct mm_struct *mm = odp->notifier.mm;
	struct mem_cgroup *payer, *previous;
	u32 done = 0, step = CHUNK_PAGES;

	if (!mmget_not_zero(mm))
		return 0;
	payer = get_mem_cgroup_from_mm(mm);
	previous = set_active_memcg(payer);
	while (done < count && !READ_ONCE(odp->destroyed) && !fatal_signal_pending(current)) {
		long mapped = map_chunk(odp, first + done, min(step, count - done), gup_flags);

		if (mapped < 0 && mapped != -EAGAIN)
			break;
		done += max(mapped, 0L);
		/* Any invalidation in the region spoils a step, so a short one is likelier to hold. */
		step = mapped < 0 ? max(step / 4, 1U) : min_t(u32, 2 * step, CHUNK_PAGES);
		cond_resched();
	}
	set_active_memcg(previous);
	mem_cgroup_put(payer);
	mmput(mm);
	return done;
}

static u32 pages_spanned(u64 address, u32 length)
{
	return PFN_UP((u64)offset_in_page(address) + length);
}

/*
 * With FOLL_NOFAULT, this takes the pages that are present and passes over the rest. The removal
 * of @dev waits for the caller, and so ends the work.
 */
int softhca_odp_prefetch(const struct softhca_device *dev, struct softhca_odp *odp, u64 address,
			 u32 length, unsigned int gup_flags)
{
	u32 count = pages_spanned(address, length);

	for (u32 done = 0; done < count;) {
		u32 wanted = min_t(u32, count - done, PFN_DOWN(FAULT_AHEAD_BYTES));
		u32 mapped = map_pages(odp, PFN_DOWN(address) + done, wanted, gup_flags);

		atomic64_add(mapped, &odp->counts[SOFTHCA_ODP_PREFETCHES]);
		if (fatal_signal_pending(current) || READ_ONCE(dev->remover))
			return -EINTR;
		if (mapped < wanted && !(gup_flags & FOLL_NOFAULT))
			return -EFAULT;
		done += min(mapped + 1, wanted);
		cond_resched();
	}
	return 0;
}

static void end_fault(struct softhca_page_fault *fault, bool failed)
{
	lockdep_assert_held(&faults_lock);

	list_del(&fault->node);
	fault->failed = failed;
	WRITE_ONCE(fault->odp, NULL);
	softhca_job_queue(fault->job);
}

/* Return: whether there was one. Its queue may be destroyed while the pages are fetched. */
static bool serve_oldest_fault(struct fault_server *server)
{
	struct softhca_page_range range;
	struct softhca_page_fault *fault;
	struct softhca_odp *odp = NULL;
	u32 mapped;

	spin_lock_bh(&faults_lock);
	fault = list_first_entry_or_null(&server->faults, struct softhca_page_fault, node);
	if (fault) {
		odp = softhca_odp_get(fault->odp);
		range = fault->range;
	}
	spin_unlock_bh(&faults_lock);
	if (!odp)
		return false;

	mapped = map_pages(odp, range.first, range.count, range.write ? FOLL_WRITE : 0);
	atomic64_add(mapped, &odp->counts[SOFTHCA_ODP_FAULTS]);

	spin_lock_bh(&faults_lock);
	fault = list_first_entry_or_null(&server->faults, struct softhca_page_fault, node);
	if (fault && fault->odp == odp && fault->range.first == range.first &&
	    fault->range.write == range.write)
		end_fault(fault, !mapped);
	spin_unlock_bh(&faults_lock);
	softhca_odp_put(odp);
	return true;
}

static void softhca_serve_faults(struct work_struct *work)
{
	while (serve_oldest_fault(container_of(work, struct fault_server, work)))
		cond_resched();
}

static struct fault_server *server_of_current(void)
{
	unsigned long index = (unsigned long)__kuid_val(current_uid()) << SERVERS_PER_USER_SHIFT |
			      hash_ptr(current->mm, SERVERS_PER_USER_SHIFT);
	struct fault_server *server = xa_load(&servers, index);

	if (server)
		return server;
	server = kmalloc(sizeof(*server), GFP_KERNEL);
	if (!server)
		return NULL;
	INIT_LIST_HEAD(&server->faults);
	INIT_WORK(&server->work, softhca_serve_faults);
	if (xa_insert(&servers, index, server, GFP_KERNEL))
		kfree(server);
	return xa_load(&servers, index);
}

/* The workqueues have gone. */
void softhca_odp_exit(void)
{
	struct fault_server *server;
	unsigned long index;

	xa_for_each(&servers, index, server)
		kfree(server);
	xa_destroy(&servers);
}

/*
 * Have the page at @address fetched, unless @fault waits for one already. The caller holds the
 * valid key of @odp. Return: false if that page has been found missing.
 */
bool softhca_odp_fault(struct softhca_odp *odp, struct softhca_page_fault *fault, u64 address,
		       u32 length, bool write)
{
	bool missing;

	spin_lock(&faults_lock);
	missing = fault->failed && fault->range.first == PFN_DOWN(address);
	if (!missing && !fault->odp) {
		fault->range = (struct softhca_page_range) {
			.first = PFN_DOWN(address),
			.count = pages_spanned(address, min_t(u32, length, FAULT_AHEAD_BYTES)),
			.write = write,
		};
		fault->failed = false;
		WRITE_ONCE(fault->odp, odp);
		list_add_tail(&fault->node, &odp->server->faults);
		queue_work(softhca_wq[SOFTHCA_WQ_FAULT], &odp->server->work);
	}
	spin_unlock(&faults_lock);
	return !missing;
}

void __softhca_page_fault_cancel(struct softhca_page_fault *fault)
{
	spin_lock(&faults_lock);
	if (fault->odp)
		list_del(&fault->node);
	WRITE_ONCE(fault->odp, NULL);
	fault->failed = false;
	spin_unlock(&faults_lock);
}

/* The addresses are the calling process's. They need not be mapped, now or ever. */
struct softhca_odp *softhca_odp_create(u64 address, u64 length)
{
	struct fault_server *server = server_of_current();
	struct softhca_odp *odp = server ? kzalloc(sizeof(*odp), GFP_KERNEL_ACCOUNT) : NULL;
	u64 start = address & PAGE_MASK, end = min_t(u64, address + length, TASK_SIZE_MAX);
	int err;

	if (!odp)
		return ERR_PTR(-ENOMEM);
	kref_init(&odp->refs);
	odp->end = PFN_UP(end);
	mutex_init(&odp->update_lock);
	rwlock_init(&odp->copy_lock);
	xa_init_flags(&odp->table, XA_FLAGS_ACCOUNT);
	odp->server = server;

	err = start < end ? mmu_interval_notifier_insert(&odp->notifier, current->mm, start,
							 PAGE_ALIGN(end) - start, &notifier_ops) :
			    -EINVAL;
	if (!err)
		return odp;
	kfree(odp);
	return ERR_PTR(err);
}

static void softhca_odp_release(struct kref *refs)
{
	struct softhca_odp *odp = container_of(refs, struct softhca_odp, refs);

	mutex_lock(&odp->update_lock);
	unmap_pages(odp, 0, ULONG_MAX);
	mutex_unlock(&odp->update_lock);
	mmu_interval_notifier_remove(&odp->notifier);
	xa_destroy(&odp->table);
	kfree(odp);
}

struct softhca_odp *softhca_odp_get(struct softhca_odp *odp)
{
	kref_get(&odp->refs);
	return odp;
}

void softhca_odp_put(struct softhca_odp *odp)
{
	kref_put(&odp->refs, softhca_odp_release);
}

/* Its key is invalid. The worker is not awaited, since a file system may hold it for ever. */
void softhca_odp_destroy(struct softhca_odp *odp)
{
	struct softhca_page_fault *fault, *next;

	WRITE_ONCE(odp->destroyed, true);
	spin_lock_bh(&faults_lock);
	list_for_each_entry_safe(fault, next, &odp->server->faults, node)
		if (fault->odp == odp)
			end_fault(fault, false);
	spin_unlock_bh(&faults_lock);
	softhca_odp_put(odp);
}

u64 softhca_odp_count(const struct softhca_odp *odp, unsigned int which)
{
	return atomic64_read(&odp->counts[which]);
}
