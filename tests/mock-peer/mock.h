/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An iWARP peer on a plain TCP socket, written from RFCs 5040, 5041, 5044, 6581 and 7306. It
 * talks to @local, from the address and the namespace of @peer.
 */
#ifndef MOCK_H
#define MOCK_H

#include <sys/socket.h>
#include <unistd.h>

#include "harness.h"

#define MAX_ULPDU 0xffff

struct bytes {
	size_t length;
	__u8 data[MAX_ULPDU + 16];
};

enum queue { QUEUE_SEND, QUEUE_READ, QUEUE_TERMINATE, QUEUES };

struct mock {
	int fd;
	bool crc;
	/* The last message of each queue that was begun here, and that was finished there. */
	__u32 sent[QUEUES], received[QUEUES];
	struct end *end;	/* the QP at the other end */
};

/* TCP: support/socket.c */

/* The listener's port goes to @port. With @mss, the device must send no larger segments. */
int tcp_listen(__be16 *port, int mss);
/* This closes the listener. */
struct mock *tcp_accept(int listener);
/* With SOCK_NONBLOCK in @flags, it does not wait for the connection. */
struct mock *tcp_dial(union address to, int flags);
void tcp_close(struct mock *mock, bool reset);
void tcp_write(struct mock *mock, const void *data, size_t length);
/* Gives the device the time to read each part by itself. */
void tcp_write_split(struct mock *mock, const struct bytes *bytes, size_t at);
void tcp_write_bytewise(struct mock *mock, const struct bytes *bytes);
void tcp_read(struct mock *mock, void *data, size_t length);
/* Waits for a byte or for the end of the stream, and says which came. */
bool tcp_has_ended(struct mock *mock);
void tcp_expect_silence(struct mock *mock);
/* Whatever comes before the end is thrown away. */
void tcp_await_end(struct mock *mock);

void put_be(struct bytes *bytes, __u64 value, size_t width);
void put_bytes(struct bytes *bytes, const void *data, size_t length);
__u64 get_be(const __u8 *data, size_t width);

/* MPA's start-up: support/startup.c */

#define KEY_REQUEST "MPA ID Req Frame"
#define KEY_REPLY "MPA ID Rep Frame"
#define FRAME_HEADER 20
#define MAX_PRIVATE_DATA 512

enum { MARKERS = 0x80, CRC = 0x40, REJECT = 0x20, ENHANCED = 0x10 };
/* The flags above the IRD, and those above the ORD, as one number. */
enum { PEER_TO_PEER = 8, RTR_SEND = 4, RTR_WRITE = 2, RTR_READ = 1, RTR_ANY = 7 };

struct frame {
	const char *key;
	__u8 flags, revision;
	/* These three are sent only with ENHANCED. */
	__u8 mode;
	__u16 ird, ord;
	/* The program's private data, which is the start of pattern FRAME_TAG. */
	size_t length;
};

#define FRAME_TAG 0xf7a3e
#define DEPTH 4

/* Revision 2, with CRC, and a WRITE as the ready-to-receive message. */
struct frame usual_frame(const char *key);
struct bytes *frame_bytes(struct frame frame);
void frame_write(struct mock *mock, struct frame frame);
struct frame frame_read(struct mock *mock, const char *key);

/* The mock as the initiator. */
struct mock *mock_dial(struct rdma_cm_id *listener);
/* The device accepts the next request with a new QP, and @length bytes of private data. */
void device_accept(struct mock *mock, struct cm_event request, size_t length);
void mock_send_rtr(struct mock *mock, int kind);
/* The whole start-up, after which the device may send. */
struct mock *mock_connect(struct rdma_cm_id *listener);
struct mock *mock_new(void);

/* The mock as the responder: the device has connected, and sent @length bytes of private data. */
struct mock *device_connect(size_t length, int mss);
/* Takes the ready-to-receive message, if @mode has one. */
void mock_expect_rtr(struct mock *mock, int mode);
/* The whole start-up, with that IRD. */
struct mock *mock_accept(int ird, int mss);

/* FPDUs: support/fpdu.c */

enum { TAGGED = 0x8000, LAST = 0x4000, DDP_V1 = 0x0100, RDMAP_V1 = 0x0040, OPCODE = 0x000f };
enum opcode {
	OP_WRITE, OP_READ, OP_RESPONSE, OP_SEND, OP_SEND_INV, OP_SEND_SE, OP_SEND_SE_INV,
	OP_TERMINATE, OP_IMMEDIATE, OP_IMMEDIATE_SE, OP_ATOMIC,
};

#define TAGGED_HEADER 14
#define UNTAGGED_HEADER 18
#define READ_HEADER 28

struct segment {
	__u16 control;
	__u32 stag;		/* of an untagged segment, the one to invalidate */
	__u64 offset;		/* tagged, or within the message */
	__u32 queue, msn;
	const __u8 *payload;
	size_t length;
};

struct read_request {
	__u32 sink_stag;
	__u64 sink_offset;
	__u32 size;
	__u32 source_stag;
	__u64 source_offset;
};

/* Each is a whole message. A payload is the start of pattern @tag. */
struct segment tagged(enum opcode opcode, __u32 stag, __u64 offset, size_t length, __u64 tag);
struct segment untagged(struct mock *mock, enum opcode opcode, size_t length, __u64 tag);
struct segment write_into(const struct buffer *target, size_t length, __u64 tag);
struct segment read_segment(struct mock *mock, struct read_request request);
struct read_request read_of(const struct buffer *source, size_t length);
struct segment response_to(struct read_request request, __u64 tag);
/* @length bytes of a message, from @at. */
struct segment part_of(struct segment message, size_t at, size_t length);

struct bytes *fpdu_of(const struct mock *mock, const void *ulpdu, size_t length);
struct bytes *fpdu_bytes(const struct mock *mock, struct segment segment);
void fpdu_write(struct mock *mock, struct segment segment);
/* Checks the framing, the CRC, the versions, the reserved bits and the MSN. */
struct segment fpdu_read(struct mock *mock);
/* Reads a message, whose segments must be in order, and returns it as one. */
struct segment message_read(struct mock *mock, enum opcode opcode);
struct read_request request_read(struct mock *mock);
size_t longest_fpdu_read(void);

/* Whole exchanges: support/traffic.c */

void send_to_device(struct mock *mock, size_t length);
void send_from_device(struct mock *mock, size_t length);
/* A checked SEND, WRITE and READ in each direction, the mock's first. */
void exchange_all(struct mock *mock, size_t length);
/* The program hears that the connection has gone, and its QP stops. */
void expect_disconnected(struct mock *mock);
/* A connection that has just begun ends, whether or not it was reported as established. */
void expect_aborted(struct rdma_cm_id *id);

#endif
