/* SPDX-License-Identifier: GPL-2.0 */
/* Doorbells: the pages that a process stores to, and what each store means. */
#ifndef SOFTHCA_DOORBELL_H
#define SOFTHCA_DOORBELL_H

#include <softhca/objects.h>

/**
 * struct softhca_store - one store to a context's doorbell area
 * @offset: from the start of the area; a multiple of @size
 * @size: 4 or 8
 * @value: the bytes stored, read as a little-endian number
 */
struct softhca_store {
	u32 offset;
	u8 size;
	u64 value;
};

enum softhca_queue_kind {
	SOFTHCA_QUEUE_NONE,
	SOFTHCA_QUEUE_SEND,
	SOFTHCA_QUEUE_RECV,
	SOFTHCA_QUEUE_SRQ,
	SOFTHCA_QUEUE_CQ,
};

/**
 * struct softhca_doorbell - a decoded store, which starts zeroed
 * @id: the QP, SRQ or CQ number; those of other contexts are ignored
 * @value: for that queue's doorbell hook
 * @pushed: it counts as one pushed request, and a QP's @value is for the sq_push hook
 */
struct softhca_doorbell {
	enum softhca_queue_kind queue;
	u32 id;
	u64 value;
	bool pushed;
};

/**
 * enum softhca_page_kind - how stores to a doorbell page are noticed
 * @SOFTHCA_PAGE_EXACT: each one matters, so each is trapped
 * @SOFTHCA_PAGE_LEVEL: memory holds the same facts, so the page is trapped or
 *	polled. While it is polled no doorbell hook is called: the core calls the
 *	fetch_send and armed hooks of the context's queues.
 * @SOFTHCA_PAGE_PREFER_TRAP: as LEVEL, but polled only if it cannot be trapped
 * @SOFTHCA_PAGE_PASSIVE: plain memory, which hooks read when they need to
 *
 * A trapped store also lands in memory, where softhca_mem_doorbell_slot() sees it.
 */
enum softhca_page_kind {
	SOFTHCA_PAGE_EXACT,
	SOFTHCA_PAGE_LEVEL,
	SOFTHCA_PAGE_PREFER_TRAP,
	SOFTHCA_PAGE_PASSIVE,
};

/* Whether a provider may also copy a WQE to the adapter; "push=auto" goes by this. */
enum softhca_push_mode {
	SOFTHCA_PUSH_NEVER,
	SOFTHCA_PUSH_ON_REQUEST,
	SOFTHCA_PUSH_BY_DEFAULT,
};

/* The decode hook sees only the stores to so many bytes at the start of a push buffer. */
#define SOFTHCA_PUSH_HEAD	24

/**
 * struct softhca_push_layout - how WQEs are pushed; each is whole in its ring beforehand
 * @start: where the buffers are in the doorbell area, if a push rings no other doorbell
 * @length: of all those, which are in one page; or 0
 * @stride: of one; a power of two
 *
 * A push is a burst of stores, and the core tries to take all of them in one fault. They do not
 * land in memory. The page's kind says whether it may be polled.
 */
struct softhca_push_layout {
	enum softhca_push_mode mode;
	u32 start;
	u32 length;
	u32 stride;
};

#define SOFTHCA_DOORBELL_RANGES	4
#define SOFTHCA_SEND_REGISTERS	8

/**
 * struct softhca_doorbell_layout - a context's doorbell area
 * @ranges: consecutive parts of it, each of whole pages, allocated on first use
 * @send_registers: the offsets of the 32-bit send doorbells that all QPs share, of which there
 *	are @num_send_registers; the poller decodes them to learn which QPs to look at first
 * @slots_length: or each work queue has a 32-bit doorbell of its own among the first so
 *	many bytes, which are whole pages; the poller then looks only at those that change
 * @window_length: so many bytes at the end of the area are not mapped with the rest, but by
 *	the offset that softhca_doorbells_offer_window() gives them
 * @decode: a pure function; returns false for a store that needs no action
 */
struct softhca_doorbell_layout {
	struct {
		size_t length;
		enum softhca_page_kind kind;
	} ranges[SOFTHCA_DOORBELL_RANGES];
	u32 send_registers[SOFTHCA_SEND_REGISTERS];
	unsigned int num_send_registers;
	size_t slots_length;
	size_t window_length;
	struct softhca_push_layout push;
	bool (*decode)(const struct softhca_context *ctx, const struct softhca_store *store,
		       struct softhca_doorbell *doorbell);
};

/*
 * For the open hook: let the process map the area at @offset, which must be below
 * SOFTHCA_MMAP_FIRST_CHOSEN if softhca_mmap_insert() is used too. Sets ctx->pushes.
 */
int softhca_doorbells_create(struct softhca_context *ctx, u64 offset);
void softhca_doorbells_offer_window(struct softhca_context *ctx, u64 offset);

/* For a create hook: attach the whole ring of another CQ of the context, by its number. */
int softhca_mem_from_cq(struct softhca_object *owner, struct softhca_mem *mem, u32 cqn);

#define SOFTHCA_MMAP_FIRST_CHOSEN	(256 * PAGE_SIZE)

#endif
