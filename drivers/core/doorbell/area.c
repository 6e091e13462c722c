// SPDX-License-Identifier: GPL-2.0
/*
 * The doorbell pages and their faults.
 *
 * A trapped page never gets a PTE: each store faults, and the handler emulates it.
 * A polled page gets one on its first fault, which also starts the poller.
 */
#include <linux/moduleparam.h>

#include "base/device.h"
#include "doorbell/arch/decode.h"
#include "doorbell/dispatch.h"
#include "doorbell/poll.h"
#include "doorbell/push.h"
#include "doorbell/stream.h"
#include "mem/view.h"

enum { MODE_AUTO, MODE_TRAP, MODE_POLL };

static const char *const mode_names[] = { "auto", "trap", "poll" };
static int mode;

static int softhca_doorbell_set_mode(const char *text, const struct kernel_param *param)
{
	int chosen = softhca_match_word(mode_names, ARRAY_SIZE(mode_names), text);

	if (chosen < 0)
		return chosen;
	if (chosen == MODE_TRAP && !SOFTHCA_CAN_TRAP)
		return -EOPNOTSUPP;
	WRITE_ONCE(mode, chosen);
	return 0;
}

static int softhca_doorbell_get_mode(char *buffer, const struct kernel_param *param)
{
	return sysfs_emit(buffer, "%s\n", mode_names[READ_ONCE(mode)]);
}

static const struct kernel_param_ops mode_ops = {
	.set = softhca_doorbell_set_mode, .get = softhca_doorbell_get_mode
};
module_param_cb(doorbell, &mode_ops, NULL, 0644);
MODULE_PARM_DESC(doorbell, "How contexts opened from now on notice doorbells: auto, trap or poll");

enum softhca_page_kind softhca_doorbells_kind(const struct softhca_doorbells *area, size_t offset)
{
	unsigned int i;

	for (i = 0; offset >= area->layout.ranges[i].length; i++)
		offset -= area->layout.ranges[i].length;
	return area->layout.ranges[i].kind;
}

static struct softhca_pages *populate_page(struct softhca_doorbells *area, size_t offset)
{
	struct softhca_pages *page = xa_load(&area->pages, PFN_DOWN(offset));

	lockdep_assert_held(&area->lock);

	if (page)
		return page;
	page = softhca_pages_alloc(offset < area->layout.slots_length ? 2 * PAGE_SIZE : PAGE_SIZE,
				   NULL);
	if (!IS_ERR(page) && xa_insert(&area->pages, PFN_DOWN(offset), page, GFP_KERNEL)) {
		softhca_pages_put(page);
		page = ERR_PTR(-ENOMEM);
	}
	return page;
}

/* Return: NULL if nothing has needed that page yet. */
void *softhca_doorbells_memory(struct softhca_doorbells *area, size_t offset)
{
	struct softhca_pages *page = xa_load(&area->pages, PFN_DOWN(offset));

	return page ? page->address[0] + offset_in_page(offset) : NULL;
}

int softhca_mem_doorbell_slot(struct softhca_object *owner, struct softhca_mem *mem,
			      size_t offset, size_t length)
{
	struct softhca_doorbells *area = to_sctx(owner->ctx)->doorbells;
	struct softhca_pages *page;

	if (offset >= area->length || length > PAGE_SIZE - offset_in_page(offset))
		return -EINVAL;
	mutex_lock(&area->lock);
	page = populate_page(area, offset);
	if (!IS_ERR(page))
		softhca_pages_get(page);
	mutex_unlock(&area->lock);
	return softhca_mem_attach(owner, mem, page, offset_in_page(offset), length);
}
EXPORT_SYMBOL_GPL(softhca_mem_doorbell_slot);

static vm_fault_t insert_page(struct softhca_doorbells *area, struct vm_fault *vmf, size_t offset)
{
	struct softhca_pages *page = populate_page(area, offset);

	if (IS_ERR(page))
		return VM_FAULT_OOM;
	return vmf_insert_pfn(vmf->vma, vmf->address, page_to_pfn(virt_to_page(page->address[0])));
}

static void set_for_stream(struct softhca_doorbells *area, bool for_stream)
{
	if (area->ctx && for_stream != area->for_stream)
		softhca_count(area->ctx->object.dev,
			      for_stream ? SOFTHCA_POLLED_STREAMS : SOFTHCA_POLLED_STREAMS_ENDED);
	WRITE_ONCE(area->for_stream, for_stream);
}

static vm_fault_t map_doorbell_page(struct softhca_doorbells *area, struct vm_fault *vmf,
				    size_t offset, bool watched)
{
	vm_fault_t result;

	mutex_lock(&area->lock);
	result = insert_page(area, vmf, offset);
	if (watched && area->ctx) {
		softhca_push_polled(area, offset);
		WRITE_ONCE(area->ctx->traps_doorbells, false);
		set_for_stream(area, false);
		WRITE_ONCE(area->polling, true);
		softhca_job_queue(&area->poller.job);
	}
	mutex_unlock(&area->lock);
	return result;
}

/* The store has been trapped already, so the page just stays unmapped if anything fails. */
static void map_for_stream(struct softhca_doorbells *area, struct vm_fault *vmf, size_t offset)
{
	mutex_lock(&area->lock);
	if (area->ctx && softhca_stream_may_be_polled(area) &&
	    insert_page(area, vmf, offset) == VM_FAULT_NOPAGE && !area->polling) {
		/* Trapped stores have changed the slots behind the poller's back. */
		softhca_poller_forget_slots(area->ctx);
		set_for_stream(area, true);
		WRITE_ONCE(area->polling, true);
		/* A second worker would take the program's CPU. */
		softhca_job_queue_behind(&area->poller.job);
	}
	mutex_unlock(&area->lock);
}

/* Return: false if the access cannot be emulated. */
static bool trap_store(struct softhca_doorbells *area, const struct vm_fault *vmf, size_t offset)
{
	struct softhca_store store = { .offset = offset };
	void *memory;
	int err;

	if (!(vmf->flags & FAULT_FLAG_WRITE))
		return false;
	err = softhca_emulate_store(vmf->real_address, &store);
	if (err)
		return err == -EAGAIN;
	if (softhca_push_trapped(area, &store, vmf->real_address))
		return true;
	memory = softhca_doorbells_memory(area, offset);
	if (memory && store.size == sizeof(u64))
		WRITE_ONCE(*(__le64 *)memory, cpu_to_le64(store.value));
	else if (memory)
		WRITE_ONCE(*(__le32 *)memory, cpu_to_le32(store.value));
	softhca_doorbell_dispatch(area, &store);
	return true;
}

static vm_fault_t softhca_doorbell_fault(struct vm_fault *vmf)
{
	struct softhca_doorbells *area = vmf->vma->vm_private_data;
	size_t offset = PFN_PHYS(vmf->pgoff - area->first_pgoff) +
			offset_in_page(vmf->real_address);
	enum softhca_page_kind kind = softhca_doorbells_kind(area, offset);

	/* A system call has no store to step over, and would fault here for ever. */
	if (!(vmf->flags & FAULT_FLAG_USER) || vmf->vma->vm_mm != current->mm)
		return VM_FAULT_SIGBUS;
	/* Once the context has gone, stores land in memory that nobody reads. */
	if (kind == SOFTHCA_PAGE_PASSIVE || !READ_ONCE(area->ctx))
		return map_doorbell_page(area, vmf, offset, false);
	if (!(kind == SOFTHCA_PAGE_LEVEL && area->poll_levels) && trap_store(area, vmf, offset)) {
		if (kind == SOFTHCA_PAGE_LEVEL && softhca_stream_is_due(area))
			map_for_stream(area, vmf, offset);
		return VM_FAULT_NOPAGE;
	}
	return kind == SOFTHCA_PAGE_EXACT ? VM_FAULT_SIGBUS :
					    map_doorbell_page(area, vmf, offset, true);
}

/* The poller is running, and ends after a last look at everything. */
static void unmap_pages(struct softhca_doorbells *area)
{
	lockdep_assert_held(&area->lock);

	if (area->mappings)
		unmap_mapping_range(area->file_mapping, PFN_PHYS(area->first_pgoff), area->length,
				    true);
	WRITE_ONCE(area->poller.unmapped, 1);
	/* Pairs with the acquire in the poller's pass, which must not end without that look. */
	smp_store_release(&area->polling, false);
	set_for_stream(area, false);
}

/* Make the next store fault, in every process. Return: false if that must be tried again. */
bool softhca_doorbells_unmap(struct softhca_doorbells *area)
{
	/* Its holder may be reclaiming memory, which may need the worker that calls us. */
	if (!mutex_trylock(&area->lock))
		return false;
	unmap_pages(area);
	mutex_unlock(&area->lock);
	return true;
}

/* A new queue of @ctx may need its doorbells trapped, from its very first. */
void softhca_doorbells_end_stream(struct softhca_context *ctx)
{
	struct softhca_doorbells *area = to_sctx(ctx)->doorbells;

	if (!area)
		return;
	mutex_lock(&area->lock);
	if (area->for_stream)
		unmap_pages(area);
	mutex_unlock(&area->lock);
}

bool softhca_doorbells_mapped(const struct softhca_context *ctx)
{
	return to_sctx(ctx)->doorbells && READ_ONCE(to_sctx(ctx)->doorbells->mappings);
}

/* Have @work queued when the last mapping goes. */
void softhca_doorbells_notify_unmapped(struct softhca_context *ctx, struct work_struct *work)
{
	struct softhca_context_priv *sctx = to_sctx(ctx);

	if (!sctx->doorbells)
		return;
	mutex_lock(&sctx->doorbells->lock);
	sctx->doorbells->on_unmapped = work;
	mutex_unlock(&sctx->doorbells->lock);
}

static void softhca_doorbell_release(struct kref *refs)
{
	struct softhca_doorbells *area = container_of(refs, struct softhca_doorbells, refs);
	struct softhca_pages *page;
	unsigned long index;

	xa_for_each(&area->pages, index, page)
		softhca_pages_put(page);
	xa_destroy(&area->pages);
	kfree(area);
}

static void softhca_doorbell_open_mapping(struct vm_area_struct *vma)
{
	struct softhca_doorbells *area = vma->vm_private_data;

	__module_get(THIS_MODULE);
	kref_get(&area->refs);
	mutex_lock(&area->lock);
	WRITE_ONCE(area->mappings, area->mappings + 1);
	area->file_mapping = vma->vm_file->f_mapping;
	mutex_unlock(&area->lock);
}

static void softhca_doorbell_close_mapping(struct vm_area_struct *vma)
{
	struct softhca_doorbells *area = vma->vm_private_data;

	mutex_lock(&area->lock);
	WRITE_ONCE(area->mappings, area->mappings - 1);
	if (!area->mappings && area->on_unmapped)
		queue_work(softhca_wq[SOFTHCA_WQ_REMOVE], area->on_unmapped);
	mutex_unlock(&area->lock);
	kref_put(&area->refs, softhca_doorbell_release);
	module_put(THIS_MODULE);
}

/*
 * There is nothing to map ahead. Having this hook tells the kernel that fault() needs
 * only the vma's lock, which spares each store a second attempt under the mmap lock.
 */
static vm_fault_t softhca_doorbell_map_nothing(struct vm_fault *vmf, pgoff_t first, pgoff_t last)
{
	return 0;
}

static const struct vm_operations_struct mapping_ops = {
	.open = softhca_doorbell_open_mapping,
	.close = softhca_doorbell_close_mapping,
	.fault = softhca_doorbell_fault,
	.map_pages = softhca_doorbell_map_nothing,
};

bool softhca_doorbells_named(const struct softhca_doorbells *area, unsigned long pgoff)
{
	return pgoff == area->mmap_key || pgoff == area->window_key;
}

int softhca_doorbells_mmap(struct softhca_doorbells *area, struct vm_area_struct *vma)
{
	size_t start = 0, end = area->length - area->layout.window_length;

	if (vma->vm_pgoff != area->mmap_key) {
		start = end;
		end = area->length;
	}
	if (vma->vm_end - vma->vm_start != end - start)
		return -EINVAL;
	/* VM_IO and VM_PFNMAP keep get_user_pages() and debuggers out. */
	vm_flags_set(vma, VM_IO | VM_PFNMAP | VM_DONTEXPAND | VM_DONTDUMP);
	vma->vm_pgoff = area->first_pgoff + PFN_DOWN(start);
	vma->vm_private_data = area;
	vma->vm_ops = &mapping_ops;
	softhca_doorbell_open_mapping(vma);
	return 0;
}

int softhca_doorbells_create(struct softhca_context *ctx, u64 offset)
{
	/*
	 * All contexts share the device file's address space. Each area takes a range of its
	 * own there, above any offset that can be mapped, so that it can be unmapped alone.
	 */
	static atomic_long_t next_pgoff = ATOMIC_LONG_INIT(BIT(40));
	const struct softhca_doorbell_layout *layout = ctx->abi->doorbells;
	struct softhca_doorbells *area;
	size_t length = 0;

	for (unsigned int i = 0; i < SOFTHCA_DOORBELL_RANGES && layout->ranges[i].length; i++) {
		if (layout->ranges[i].kind == SOFTHCA_PAGE_EXACT && !SOFTHCA_CAN_TRAP)
			return softhca_refuse(ctx->object.dev, "open_device", -EOPNOTSUPP,
					      "this machine cannot trap the adapter's doorbells");
		length += layout->ranges[i].length;
	}
	area = kzalloc(sizeof(*area), GFP_KERNEL_ACCOUNT);
	if (!area)
		return -ENOMEM;
	kref_init(&area->refs);
	area->layout = *layout;
	area->mmap_key = PFN_DOWN(offset);
	area->window_key = area->mmap_key;
	area->first_pgoff = atomic_long_fetch_add(PFN_UP(length), &next_pgoff);
	area->length = length;
	/* Only a trap shows what a buffer held at the moment of its post. */
	area->poll_levels = READ_ONCE(mode) == MODE_POLL &&
			    softhca_strict_of(ctx->object.dev) != SOFTHCA_STRICT_ON;
	area->follows_streams = READ_ONCE(mode) == MODE_AUTO;
	rwlock_init(&area->ctx_lock);
	area->ctx = ctx;
	mutex_init(&area->lock);
	xa_init_flags(&area->pages, XA_FLAGS_ACCOUNT);
	softhca_job_init(&area->poller.job, &to_sctx(ctx)->group, softhca_poller_pass);
	area->poller.job.may_sleep = true;
	to_sctx(ctx)->doorbells = area;
	ctx->traps_doorbells = SOFTHCA_CAN_TRAP;
	ctx->pushes = softhca_push_offered(area);
	if (!ctx->pushes)
		area->layout.push.length = 0;
	return 0;
}
EXPORT_SYMBOL_GPL(softhca_doorbells_create);

void softhca_doorbells_offer_window(struct softhca_context *ctx, u64 offset)
{
	to_sctx(ctx)->doorbells->window_key = PFN_DOWN(offset);
}
EXPORT_SYMBOL_GPL(softhca_doorbells_offer_window);

void softhca_doorbells_revoke(struct softhca_context *ctx)
{
	struct softhca_doorbells *area = to_sctx(ctx)->doorbells;

	if (!area)
		return;
	mutex_lock(&area->lock);
	set_for_stream(area, false);
	write_lock(&area->ctx_lock);
	WRITE_ONCE(area->ctx, NULL);
	write_unlock(&area->ctx_lock);
	mutex_unlock(&area->lock);
	softhca_job_stop(&area->poller.job);
	kref_put(&area->refs, softhca_doorbell_release);
}
