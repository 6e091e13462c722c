// SPDX-License-Identifier: GPL-2.0
/* Registered memory between guards, and the patterns that fill it. */
#include <sys/mman.h>

#include "harness.h"

#define WORD sizeof(__u64)

bool write_may_be_on_its_way;

struct buffer *buffer_in(struct ibv_pd *pd, size_t size, unsigned int access)
{
	struct buffer *buffer = zalloc(sizeof(*buffer));

	/* A region cannot be empty. */
	buffer->size = size ?: 1;
	buffer->mapped = buffer->size + 2 * GUARD_BYTES;
	buffer->mapping = mmap(NULL, buffer->mapped, PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	CHECK(buffer->mapping != MAP_FAILED);
	own(OWN_BUFFER, buffer);
	buffer->data = buffer->mapping + GUARD_BYTES;
	buffer_blank(buffer);
	buffer->mr = OWN(MR, ibv_reg_mr(pd, buffer->data, buffer->size, access));
	return buffer;
}

struct buffer *buffer_new(const struct side *side, size_t size)
{
	return buffer_in(side->pd, size, ACCESS_RW);
}

struct buffer *buffer_filled(const struct side *side, size_t size, __u64 tag)
{
	struct buffer *buffer = buffer_new(side, size);

	pattern_fill(buffer->data, size, tag, 0);
	return buffer;
}

int buffer_unmap(struct buffer *buffer)
{
	return munmap(buffer->mapping, buffer->mapped);
}

void buffer_blank(struct buffer *buffer)
{
	memset(buffer->mapping, BLANK, buffer->mapped);
}

struct ibv_sge buffer_sge(const struct buffer *buffer, size_t offset, size_t length)
{
	return (struct ibv_sge){ (uintptr_t)buffer->data + offset, length, buffer->mr->lkey };
}

static __u64 pattern_key(__u64 tag)
{
	return (settings.seed * 0x2545f4914f6cdd1dULL + tag + 1) * 0xd1342543de82ef95ULL;
}

/* The low bit of each byte is clear, so that no byte of a pattern is BLANK. */
static __u64 pattern_word(__u64 key, size_t index)
{
	__u64 word = (key + index) * 0x9e3779b97f4a7c15ULL;

	return (word ^ word >> 29) & 0xfefefefefefefefeULL;
}

static __u8 pattern_byte(__u64 key, size_t position)
{
	return pattern_word(key, position / WORD) >> position % WORD * 8;
}

void pattern_fill(void *data, size_t length, __u64 tag, size_t from)
{
	__u64 key = pattern_key(tag);
	__u8 *bytes = data;
	size_t i = 0;

	for (; i < length && (from + i) % WORD; i++)
		bytes[i] = pattern_byte(key, from + i);
	for (; i + WORD <= length; i += WORD) {
		__u64 word = htole64(pattern_word(key, (from + i) / WORD));

		memcpy(bytes + i, &word, WORD);
	}
	for (; i < length; i++)
		bytes[i] = pattern_byte(key, from + i);
}

void pattern_check(const char *where, const void *data, size_t length, __u64 tag,
		   size_t from)
{
	__u64 key = pattern_key(tag);
	struct patience patience = {};
	const __u8 *bytes = data;

	for (size_t i = 0; i < length;) {
		if (!((from + i) % WORD) && i + WORD <= length) {
			__u64 word = htole64(pattern_word(key, (from + i) / WORD));

			if (!memcmp(bytes + i, &word, WORD)) {
				i += WORD;
				continue;
			}
		}
		if (bytes[i] == pattern_byte(key, from + i))
			i++;
		else if (!write_may_be_on_its_way || !keep_waiting(&patience))
			fail_at(where, "byte %zu of %zu is %#x%s, expected %#x", i, length,
				bytes[i], bytes[i] == BLANK ? " (never written)" : "",
				pattern_byte(key, from + i));
	}
}

void blank_check(const char *where, const void *data, size_t length)
{
	const __u8 *bytes = data;
	size_t i = 0;

	if (!length || (bytes[0] == BLANK && !memcmp(bytes, bytes + 1, length - 1)))
		return;
	while (i < length - 1 && bytes[i] == BLANK)
		i++;
	fail_at(where, "byte %zu of %zu that must stay untouched is now %#x", i, length,
		bytes[i]);
}

void buffer_check(const char *where, const struct buffer *buffer, size_t offset,
		  size_t length, __u64 tag)
{
	size_t end = offset + length;

	pattern_check(where, buffer->data + offset, length, tag, 0);
	blank_check(where, buffer->mapping, GUARD_BYTES + offset);
	blank_check(where, buffer->data + end, buffer->size - end + GUARD_BYTES);
}
