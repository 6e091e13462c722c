// SPDX-License-Identifier: GPL-2.0
/* Batches whose shape a stranger has chosen, and the CRC that long packets use. */
#include <linux/ipv6.h>
#include <linux/udp.h>

#include "base/device.h"
#include "fake.h"
#include "proto/batch.c"
#include "proto/crc32.h"

#define NETWORK	SOFTHCA_NETWORK_IPV6_UDP

static void the_folded_crc_is_the_librarys(struct kunit *test)
{
	u8 *bytes = kunit_kmalloc(test, SZ_8K, GFP_KERNEL);
	struct rnd_state random;

	KUNIT_ASSERT_NOT_NULL(test, bytes);
	prandom_seed_state(&random, seeded_seed);
	prandom_bytes_state(&random, bytes, SZ_8K);
	for (u32 length = SOFTHCA_CRC32_LONG; length < 4300; length++) {
		u32 crc = prandom_u32_state(&random);
		const u8 *start = bytes + seeded_below(&random, 64);

		KUNIT_ASSERT_EQ_MSG(test, softhca_crc32_folded(crc, start, length),
				    crc32_le(crc, start, length), "length %u", length);
		KUNIT_ASSERT_EQ_MSG(test, softhca_crc32c_folded(crc, start, length),
				    crc32c(crc, start, length), "length %u", length);
	}
}

static void only_sound_shapes_are_counted(struct kunit *test)
{
	static const struct {
		u32 length, stride, count;
	} shapes[] = {
		{ 16, 16, 1 }, { 16, 4112, 1 }, { 15 * 4112, 4112, 15 }, { 4112 + 16, 4112, 2 },
		{ 64 * 16, 16, 64 }, { 2 * 8144, 8144, 2 },
		{ 0, 16 }, { 64, 0 }, { 60, 15 }, { 15, 16 }, { 4112 + 15, 4112 }, { 65 * 16, 16 },
		{ 2 * 8145, 8145 }, { 65000, GSO_BY_FRAGS }, { U32_MAX, 16 }, { U32_MAX, U32_MAX },
	};

	for (int i = 0; i < ARRAY_SIZE(shapes); i++)
		KUNIT_EXPECT_EQ_MSG(test, softhca_batch_count(shapes[i].length, shapes[i].stride),
				    shapes[i].count, "shape %d", i);
}

/* A WRITE has been carried out, and the link has kept its packet of @size bytes. */
struct scene {
	struct lossy_link *link;
	struct softhca_device *dev;
	u32 size;
	u8 bytes[64];
};

static struct scene *scene_new(struct kunit *test)
{
	struct scene *s = kunit_kzalloc(test, sizeof(*s), GFP_KERNEL);
	struct fake_net *net = fake_net_new(test);
	struct fake_qp *near = fake_qp_new(&net->devices[0], IB_QPT_RC);
	struct fake_qp *far = fake_qp_new(&net->devices[1], IB_QPT_RC);
	struct ib_rdma_wr write = { .wr = { .opcode = IB_WR_RDMA_WRITE, .num_sge = 1 } };
	struct ib_sge sge;

	KUNIT_ASSERT_NOT_NULL(test, s);
	fake_connect(near, far, IB_MTU_256, 0);
	sge = (struct ib_sge) { (uintptr_t)s->bytes, 32, near->device->pd->local_dma_lkey };
	write.wr.sg_list = &sge;
	write.remote_addr = (uintptr_t)s->bytes + 32;
	write.rkey = fake_register(far, s->bytes, sizeof(s->bytes));
	KUNIT_ASSERT_EQ(test, fake_execute(near, &write.wr), IB_WC_SUCCESS);
	s->link = net->link;
	s->dev = to_sdev(far->device->ibdev);
	s->size = s->link->first->len - ETH_HLEN - NETWORK;
	return s;
}

/* @length bytes of that packet, over and over, arrive in fragments that fit no stride. */
static void receive_batch(struct kunit *test, struct scene *s, u32 length, u16 stride)
{
	const u8 *packet = lossy_link_first_bth(s->link);
	struct sk_buff *skb = alloc_skb(ETH_HLEN + NETWORK, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, skb);
	skb_put_data(skb, s->link->first->data, ETH_HLEN + NETWORK);
	softhca_batch_set_headers(NETWORK, skb->data + ETH_HLEN, 0, length);
	for (u32 done = 0, run; done < length; done += run) {
		struct page *page = alloc_page(GFP_KERNEL);

		KUNIT_ASSERT_NOT_NULL(test, page);
		run = min(length - done, 1001U);
		for (u32 i = 0; i < run; i++)
			((u8 *)page_address(page))[i] = packet[(done + i) % s->size];
		skb_add_rx_frag(skb, skb_shinfo(skb)->nr_frags, page, 0, run, PAGE_SIZE);
	}
	skb_shinfo(skb)->gso_type = SKB_GSO_UDP_L4;
	skb_shinfo(skb)->gso_size = stride;
	skb->dev = s->link->ends[1];
	skb_queue_tail(&s->link->in_flight, skb);
	tasklet_schedule(&s->link->arrival);
}

static u64 counter(struct scene *s, enum softhca_counter counter)
{
	return softhca_counter_read(s->dev, counter);
}

static void each_packet_of_a_batch_arrives(struct kunit *test)
{
	struct scene *s = scene_new(test);

	receive_batch(test, s, SOFTHCA_BATCH_MAX_PACKETS * s->size, s->size);
	fake_wait_until(test, counter(s, SOFTHCA_DUPLICATE_REQUESTS) >= SOFTHCA_BATCH_MAX_PACKETS);
	KUNIT_EXPECT_EQ(test, counter(s, SOFTHCA_ICRC_ERRORS), 0);
}

static u64 accounted(struct scene *s)
{
	return counter(s, SOFTHCA_RECEIVED_PACKETS) + counter(s, SOFTHCA_DROPPED_MALFORMED) +
	       counter(s, SOFTHCA_DROPPED_OVER_MTU);
}

/* No ICRC is right then. A malformed batch counts once, and any other for each packet. */
static void a_false_stride_delivers_nothing(struct kunit *test)
{
	struct scene *s = scene_new(test);
	struct rnd_state random;
	u64 expected = accounted(s);

	prandom_seed_state(&random, seeded_seed);
	for (int i = 0; i < 200; i++) {
		u16 stride = 1 + seeded_below(&random, BIT(1 + i % 16) - 1);
		u32 length = 1 + seeded_below(&random, i % 3 ? 2000 : 16000);

		if (stride == s->size || length % stride == s->size)
			continue;
		expected += softhca_batch_count(length, stride) ?: 1;
		receive_batch(test, s, length, stride);
		fake_wait_until(test, accounted(s) == expected);
	}
	fake_wait_until(test, !atomic_read(&s->dev->backlog_bytes));
	KUNIT_EXPECT_EQ(test, counter(s, SOFTHCA_RECEIVED_BYTES), 32);
	KUNIT_EXPECT_GT(test, counter(s, SOFTHCA_ICRC_ERRORS), 0);
}

static struct kunit_case batch_cases[] = {
	KUNIT_CASE(the_folded_crc_is_the_librarys),
	KUNIT_CASE(only_sound_shapes_are_counted),
	KUNIT_CASE(each_packet_of_a_batch_arrives),
	KUNIT_CASE(a_false_stride_delivers_nothing),
	{}
};

static struct kunit_suite batch_suite = {
	.name = "softhca_batch",
	.test_cases = batch_cases,
};

kunit_test_suite(batch_suite);
