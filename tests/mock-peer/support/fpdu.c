// SPDX-License-Identifier: GPL-2.0
/* DDP segments with their RDMAP headers, in MPA's framing. */
#include "mock.h"

#define CRC32C_POLYNOMIAL 0x82f63b78
#define CRC_BYTES 4
/* A receiver must ignore the field when CRCs are off. */
#define NOT_A_CRC 0x12345678
#define SINK_STAG 0x51c0ffee
#define SINK_OFFSET 0xfedcba9876543210ULL

static size_t longest;

static __u32 crc32c(const __u8 *data, size_t length)
{
	static __u32 table[256];
	__u32 crc = ~0U;

	for (int byte = 0; byte < 256 && !table[255]; byte++) {
		table[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			table[byte] = table[byte] >> 1 ^ (table[byte] & 1) * CRC32C_POLYNOMIAL;
	}
	while (length--)
		crc = crc >> 8 ^ table[(crc ^ *data++) & 0xff];
	return ~crc;
}

static size_t padded(size_t ulpdu)
{
	return (2 + ulpdu + 3) & ~3UL;
}

static enum queue queue_of(enum opcode opcode)
{
	if (opcode == OP_READ)
		return QUEUE_READ;
	return opcode == OP_TERMINATE ? QUEUE_TERMINATE : QUEUE_SEND;
}

static struct segment message_new(__u16 control, size_t length, __u64 tag)
{
	__u8 *payload = zalloc(length + 1);

	pattern_fill(payload, length, tag, 0);
	return (struct segment){
		.control = control | LAST | DDP_V1 | RDMAP_V1, .payload = payload, .length = length
	};
}

struct segment tagged(enum opcode opcode, __u32 stag, __u64 offset, size_t length, __u64 tag)
{
	struct segment segment = message_new(TAGGED | opcode, length, tag);

	segment.stag = stag;
	segment.offset = offset;
	return segment;
}

struct segment untagged(struct mock *mock, enum opcode opcode, size_t length, __u64 tag)
{
	struct segment segment = message_new(opcode, length, tag);

	segment.queue = queue_of(opcode);
	segment.msn = ++mock->sent[segment.queue];
	return segment;
}

struct segment write_into(const struct buffer *target, size_t length, __u64 tag)
{
	return tagged(OP_WRITE, target->mr->rkey, (uintptr_t)target->data, length, tag);
}

struct segment read_segment(struct mock *mock, struct read_request request)
{
	struct segment segment = untagged(mock, OP_READ, READ_HEADER, 0);
	struct bytes *header = zalloc(sizeof(*header));

	put_be(header, request.sink_stag, 4);
	put_be(header, request.sink_offset, 8);
	put_be(header, request.size, 4);
	put_be(header, request.source_stag, 4);
	put_be(header, request.source_offset, 8);
	segment.payload = header->data;
	return segment;
}

struct read_request read_of(const struct buffer *source, size_t length)
{
	return (struct read_request){
		SINK_STAG, SINK_OFFSET, length, source->mr->rkey, (uintptr_t)source->data
	};
}

struct segment response_to(struct read_request request, __u64 tag)
{
	return tagged(OP_RESPONSE, request.sink_stag, request.sink_offset, request.size, tag);
}

struct segment part_of(struct segment message, size_t at, size_t length)
{
	if (at + length < message.length)
		message.control &= ~LAST;
	message.offset += at;
	message.payload += at;
	message.length = length;
	return message;
}

/* The CRC alone goes with its least significant byte first. */
struct bytes *fpdu_of(const struct mock *mock, const void *ulpdu, size_t length)
{
	struct bytes *bytes = zalloc(sizeof(*bytes));
	__le32 crc;

	put_be(bytes, length, 2);
	put_bytes(bytes, ulpdu, length);
	bytes->length = padded(length);
	crc = htole32(mock->crc ? crc32c(bytes->data, bytes->length) : NOT_A_CRC);
	put_bytes(bytes, &crc, sizeof(crc));
	return bytes;
}

struct bytes *fpdu_bytes(const struct mock *mock, struct segment segment)
{
	static struct bytes ulpdu;

	ulpdu.length = 0;
	put_be(&ulpdu, segment.control, 2);
	put_be(&ulpdu, segment.stag, 4);
	if (segment.control & TAGGED) {
		put_be(&ulpdu, segment.offset, 8);
	} else {
		put_be(&ulpdu, segment.queue, 4);
		put_be(&ulpdu, segment.msn, 4);
		put_be(&ulpdu, segment.offset, 4);
	}
	put_bytes(&ulpdu, segment.payload, segment.length);
	CHECK(ulpdu.length <= MAX_ULPDU);
	return fpdu_of(mock, ulpdu.data, ulpdu.length);
}

void fpdu_write(struct mock *mock, struct segment segment)
{
	struct bytes *bytes = fpdu_bytes(mock, segment);

	tcp_write(mock, bytes->data, bytes->length);
	release(bytes);
}

/* The ULPDU follows the two bytes of its length. */
static __u8 *framed_read(struct mock *mock)
{
	__u8 field[2], *fpdu;
	size_t length;
	__le32 crc;

	tcp_read(mock, field, sizeof(field));
	length = get_be(field, 2);
	CHECK(length >= TAGGED_HEADER);
	fpdu = memcpy(zalloc(padded(length)), field, sizeof(field));
	tcp_read(mock, fpdu + 2, padded(length) - 2);
	tcp_read(mock, &crc, sizeof(crc));
	CHECK_EQ(get_be(fpdu + 2 + length, padded(length) - 2 - length), 0);
	if (mock->crc)
		CHECK_EQ(le32toh(crc), crc32c(fpdu, padded(length)));
	if (padded(length) + CRC_BYTES > longest)
		longest = padded(length) + CRC_BYTES;
	return fpdu;
}

size_t longest_fpdu_read(void)
{
	return longest;
}

struct segment fpdu_read(struct mock *mock)
{
	__u8 *fpdu = framed_read(mock), *ulpdu = fpdu + 2;
	struct segment segment = { .control = get_be(ulpdu, 2), .stag = get_be(ulpdu + 2, 4) };
	size_t header = segment.control & TAGGED ? TAGGED_HEADER : UNTAGGED_HEADER;
	enum opcode opcode = segment.control & OPCODE;

	CHECK_EQ(segment.control & ~(TAGGED | LAST | OPCODE), DDP_V1 | RDMAP_V1);
	CHECK_EQ(!!(segment.control & TAGGED), opcode == OP_WRITE || opcode == OP_RESPONSE);
	CHECK(get_be(fpdu, 2) >= header);
	segment.payload = ulpdu + header;
	segment.length = get_be(fpdu, 2) - header;
	if (segment.control & TAGGED) {
		segment.offset = get_be(ulpdu + 6, 8);
		return segment;
	}
	segment.queue = get_be(ulpdu + 6, 4);
	segment.msn = get_be(ulpdu + 10, 4);
	segment.offset = get_be(ulpdu + 14, 4);
	CHECK_EQ(segment.queue, queue_of(opcode));
	CHECK_EQ(segment.msn, mock->received[segment.queue] + 1);
	if (opcode != OP_SEND_INV && opcode != OP_SEND_SE_INV)
		CHECK_EQ(segment.stag, 0);
	mock->received[segment.queue] += !!(segment.control & LAST);
	return segment;
}

struct segment message_read(struct mock *mock, enum opcode opcode)
{
	struct segment message = fpdu_read(mock), part = message;
	__u8 *payload = NULL;

	if (!(message.control & TAGGED))
		CHECK_EQ(message.offset, 0);
	for (message.length = 0;; part = fpdu_read(mock)) {
		if ((part.control & OPCODE) == OP_TERMINATE && opcode != OP_TERMINATE)
			FAIL("the device sent Terminate %#06llx", get_be(part.payload, 2));
		CHECK_EQ(part.control & OPCODE, opcode);
		CHECK_EQ(part.stag, message.stag);
		CHECK_EQ(part.offset, message.offset + message.length);
		payload = MADE(realloc(payload, message.length + part.length + 1));
		memcpy(payload + message.length, part.payload, part.length);
		message.length += part.length;
		if (part.control & LAST)
			break;
	}
	message.control = part.control;
	message.payload = own(OWN_HEAP, payload);
	return message;
}

struct read_request request_read(struct mock *mock)
{
	struct segment message = message_read(mock, OP_READ);
	const __u8 *header = message.payload;

	CHECK_EQ(message.length, READ_HEADER);
	return (struct read_request){
		get_be(header, 4), get_be(header + 4, 8), get_be(header + 12, 4),
		get_be(header + 16, 4), get_be(header + 20, 8)
	};
}
