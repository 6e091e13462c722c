// SPDX-License-Identifier: GPL-2.0
/* The ways to reach the kernel: commands, mappings, doorbells and event descriptors. */
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "library.h"

/* A request that has a reply starts with the reply's address, which is filled in here. */
int command(const struct umap_device *device, uint32_t number, const void *request,
	    size_t request_size, void *reply, size_t reply_size)
{
	struct {
		struct ib_uverbs_cmd_hdr header;
		union {
			uint64_t reply;
			struct ib_uverbs_modify_qp largest;
		} body;
	} message;
	size_t size = sizeof(message.header) + request_size;

	message.header.command = number;
	message.header.in_words = size / sizeof(uint32_t);
	message.header.out_words = reply_size / sizeof(uint32_t);
	memcpy(&message.body, request, request_size);
	if (reply) {
		memset(reply, 0, reply_size);
		message.body.reply = (uintptr_t)reply;
	}
	return write(device->fd, &message, size) < 0 ? -errno : 0;
}

int map(const struct umap_device *device, struct mapping *mapping, uint64_t offset,
	uint64_t length)
{
	void *bytes = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, device->fd, offset);

	if (bytes == MAP_FAILED)
		return -errno;
	*mapping = (struct mapping) { bytes, length };
	return 0;
}

int map_record(const struct umap_device *device, struct record *record, uint64_t page_offset,
	       uint64_t page_length, uint32_t offset)
{
	int err;

	if (!page_length)
		return 0;
	err = map(device, &record->page, page_offset, page_length);
	if (!err)
		record->words = (__be32 *)(record->page.bytes + offset);
	return err;
}

void unmap(struct mapping *mapping)
{
	if (mapping->bytes)
		munmap(mapping->bytes, mapping->length);
	*mapping = (struct mapping) {};
}

/* The kernel decodes a trapped store, so the compiler must not choose the instruction. */
void store_to_device(void *address, uint64_t value)
{
	volatile uint64_t *doorbell = address;

#if defined(__x86_64__)
	asm volatile("movq %1, (%0)" : : "r"(doorbell), "r"(value) : "memory");
#elif defined(__aarch64__)
	asm volatile("str %1, [%0]" : : "r"(doorbell), "r"(value) : "memory");
#else
	*doorbell = value;
#endif
}

/* Returns as umap_wait_cq() does. Should another thread take the event, the wait starts again. */
int read_event(int fd, void *event, size_t size, int timeout_ms)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };
	int ready;

	while (read(fd, event, size) < 0) {
		if (errno != EAGAIN)
			return -1;
		ready = poll(&wanted, 1, timeout_ms);
		if (ready <= 0)
			return ready;
	}
	return 1;
}

int make_nonblocking(int fd)
{
	return fcntl(fd, F_SETFL, O_NONBLOCK) ? -errno : 0;
}

void ring_doorbell(const struct umap_device *device, size_t offset, uint32_t high, uint32_t low)
{
	atomic_thread_fence(memory_order_release);
	store_to_device(device->doorbells.bytes + offset, htobe64((uint64_t)high << 32 | low));
}
