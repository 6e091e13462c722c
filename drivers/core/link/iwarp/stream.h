/* SPDX-License-Identifier: GPL-2.0 */
/* An MPA stream: frames and FPDUs on a TCP connection. Only its socket's job may use it. */
#ifndef SOFTHCA_LINK_IWARP_STREAM_H
#define SOFTHCA_LINK_IWARP_STREAM_H

#include "link/iwarp/port.h"
#include "link/iwarp/socket.h"
#include "proto/mpa.h"

/* So much of the send buffer is kept for a stream's last FPDU. */
#define SOFTHCA_STREAM_RESERVE	80

/* The bytes from @head to @tail wait. A busy stream swaps @small for a large buffer. */
struct softhca_stream_buffer {
	u8 *bytes;
	u32 size;
	u32 head;
	u32 tail;
	u32 position;			/* in the stream, of the next frame or FPDU */
	u8 small[SOFTHCA_MPA_MAX_FRAME + SOFTHCA_STREAM_RESERVE];
};

/**
 * struct softhca_stream - one connection's bytes
 * @node: in its port's list
 * @is_local: the other end is a stream of this machine, and records what it sends
 * @starved: the send buffer has had no room for an FPDU
 * @shut_down: the FIN has been sent
 * @dropped: fault injection has lost an FPDU, which ends the connection
 * @corrupted: it has spoilt one
 * @error: what a send has failed with; reading reports it after the last data
 * @send_at: fault injection delays the send buffer until then
 * @busy_at: when a large buffer was last needed
 * @wake_at: when the job's timer fires
 */
struct softhca_stream {
	struct softhca_socket socket;
	struct softhca_device *dev;
	struct list_head node;
	union softhca_address local;
	union softhca_address remote;
	bool is_local;
	bool starved;
	bool shut_down;
	bool dropped;
	bool corrupted;
	int error;
	ktime_t send_at;
	ktime_t busy_at;
	ktime_t wake_at;
	struct softhca_stream_buffer out;
	struct softhca_stream_buffer in;
};

static inline bool softhca_stream_is_flushed(const struct softhca_stream *stream)
{
	return stream->out.head == stream->out.tail;
}

static inline bool softhca_stream_is_doomed(const struct softhca_stream *stream)
{
	const struct softhca_iwarp_port *port = stream->dev->link_state;

	return READ_ONCE(port->detaching);
}

static inline struct net *softhca_stream_net(const struct softhca_stream *stream)
{
	return sock_net(stream->socket.sock->sk);
}

void softhca_stream_init(struct softhca_stream *stream, struct softhca_device *dev);
void softhca_stream_start(struct softhca_stream *stream, struct socket *sock,
			  bool (*run)(struct softhca_job *job));
void softhca_stream_release(struct softhca_stream *stream);
void softhca_stream_wake_at(struct softhca_stream *stream, ktime_t when);
void softhca_stream_shrink(struct softhca_stream *stream);
bool softhca_stream_is_unobserved(const struct softhca_stream *stream,
				  const struct softhca_device *far_end);
bool softhca_streams_are_joined(const struct softhca_stream *a, const struct softhca_stream *b);

void softhca_stream_put_frame(struct softhca_stream *stream, const struct softhca_mpa_frame *frame);
u32 softhca_stream_max_ulpdu(const struct softhca_stream *stream);
u8 *softhca_stream_room(struct softhca_stream *stream, u32 length, bool is_last);
void softhca_stream_put_ulpdu(struct softhca_stream *stream, u32 length);
bool softhca_stream_flush(struct softhca_stream *stream);
void softhca_stream_shut_down(struct softhca_stream *stream);
u32 softhca_stream_progress(const struct softhca_stream *stream);
bool softhca_stream_is_acknowledged(const struct softhca_stream *stream);

int softhca_stream_read_frame(struct softhca_stream *stream, bool is_reply,
			      struct softhca_mpa_frame *frame);
void softhca_stream_take_frame(struct softhca_stream *stream);
int softhca_stream_read(struct softhca_stream *stream);
int softhca_stream_take_ulpdu(struct softhca_stream *stream, bool is_trusted, const u8 **ulpdu);
int softhca_stream_discard(struct softhca_stream *stream);

#endif
