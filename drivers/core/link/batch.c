// SPDX-License-Identifier: GPL-2.0
/* Building a batch. */
#include <linux/kfifo.h>

#include "link/batch.h"
#include "proto/batch.h"

static_assert(MAX_SKB_FRAGS <= SOFTHCA_BATCH_MAX_PACKETS);

#define BUFFER_BYTES	SZ_32K
/* Enough for one QP's largest window. */
#define MAX_SPARES	128

/* Where a CPU's next packet goes. It is used with softirqs off. */
static DEFINE_PER_CPU(struct page_frag, batch_room);

/*
 * Buffers that have been filled, oldest first. One can be used again once its packets have gone.
 * Most kernels clear each page that they allocate, which costs as much as a copy.
 */
static DEFINE_KFIFO(spares, struct page *, MAX_SPARES);
static DEFINE_SPINLOCK(spares_lock);

static bool is_response(const u8 *bth)
{
	return softhca_opcode_flags(bth[0]) & SOFTHCA_RESPONSE;
}

/* Return: whether @skb is a batch that @packet, which is of the same QP, can follow in. */
bool softhca_batch_takes(const struct sk_buff *skb, const struct softhca_packet *packet, u32 size)
{
	u32 count = skb_shinfo(skb)->nr_frags, stride;
	const u8 *last;

	if (!softhca_is_batch(skb) || count == MAX_SKB_FRAGS)
		return false;
	size += SOFTHCA_ICRC_BYTES;
	stride = softhca_batch_size(skb, 0);
	last = softhca_skb_bth(skb, count - 1);
	return size <= stride && skb->len == count * stride &&
	       skb->len + size <= SOFTHCA_BATCH_MAX_BYTES &&
	       softhca_psn_distance(packet->psn, softhca_bth_psn(last)) == 1 &&
	       softhca_bth_qpn(last) == packet->dest_qpn &&
	       is_response(last) == !!(packet->flags & SOFTHCA_RESPONSE);
}

static u32 room_for(u32 size)
{
	return SKB_DATA_ALIGN(size + SOFTHCA_ICRC_BYTES);
}

/* Return: an empty buffer in place of @full, or NULL. */
static struct page *exchange_buffer(struct page *full)
{
	struct page *oldest = NULL, *empty = NULL;

	spin_lock(&spares_lock);
	if (kfifo_peek(&spares, &oldest) && (page_ref_count(oldest) == 1 || kfifo_is_full(&spares))) {
		kfifo_skip(&spares);
		/* This also orders our stores after the loads of whoever has let go of it. */
		if (page_ref_dec_and_test(oldest)) {
			init_page_count(oldest);
			empty = oldest;
		}
	}
	if (full)
		kfifo_put(&spares, full);
	spin_unlock(&spares_lock);
	return empty ?: alloc_pages(GFP_NOWAIT | __GFP_COMP | __GFP_NOWARN | __GFP_NOMEMALLOC,
				    get_order(BUFFER_BYTES));
}

/* Return: where to build a packet, or NULL. It holds until softirqs are enabled again. */
u8 *softhca_batch_room(u32 size)
{
	struct page_frag *room = this_cpu_ptr(&batch_room);

	if (!room->page || room->offset + room_for(size) > BUFFER_BYTES) {
		room->page = exchange_buffer(room->page);
		room->offset = 0;
	}
	if (!room->page)
		return NULL;
	return page_address(room->page) + room->offset;
}

/* Add the packet that has just been built there. */
void softhca_batch_append(struct sk_buff *batch, u32 size)
{
	struct page_frag *room = this_cpu_ptr(&batch_room);

	get_page(room->page);
	skb_add_rx_frag(batch, skb_shinfo(batch)->nr_frags, room->page, room->offset,
			size + SOFTHCA_ICRC_BYTES, room_for(size));
	room->offset += room_for(size);
}

/* Return: the memory that a packet or a batch holds. The smallest fragment keeps its whole buffer. */
u32 softhca_skb_footprint(const struct sk_buff *skb)
{
	const struct skb_shared_info *shared = skb_shinfo(skb);
	u32 buffers = 0;

	for (u32 i = 0; i < shared->nr_frags; i++)
		buffers += !i || skb_frag_page(&shared->frags[i]) != skb_frag_page(&shared->frags[i - 1]);
	return max(skb->truesize, buffers * BUFFER_BYTES);
}

/* Return: whether the fragments of a received skb are such that a transport can read them. */
bool softhca_batch_is_sound(const struct sk_buff *skb)
{
	u32 count = skb_shinfo(skb)->nr_frags;

	/* Each of the flags is for pages that a process can still write. */
	if (!count || skb_has_frag_list(skb) || skb_shinfo(skb)->flags)
		return false;
	for (u32 i = 0; i < count; i++) {
		const u8 *bth = softhca_skb_bth(skb, i);
		u32 size = softhca_batch_size(skb, i);

		if (!bth || !softhca_batch_count(size, size) ||
		    is_response(bth) != is_response(softhca_skb_bth(skb, 0)) ||
		    softhca_bth_qpn(bth) != softhca_bth_qpn(softhca_skb_bth(skb, 0)))
			return false;
	}
	return true;
}

void softhca_batch_exit(void)
{
	struct page *page;
	int cpu;

	while (kfifo_get(&spares, &page))
		put_page(page);
	for_each_possible_cpu(cpu)
		if (per_cpu(batch_room, cpu).page)
			put_page(per_cpu(batch_room, cpu).page);
}
