// SPDX-License-Identifier: GPL-2.0
/* Buffering and framing what a TCP socket sends and receives. */
#include <linux/tcp.h>

#include "link/capture.h"
#include "link/impair.h"
#include "link/iwarp/record.h"
#include "link/path.h"

/* It holds two of the largest FPDUs, or most of two. */
#define LARGE_BUFFER		SZ_128K
#define LARGE_BUFFER_IDLE_MS	1000
#define ALLOCATION_RETRY_MS	10
/* RFC 5044 bounds what is sent. Any length is received. */
#define MIN_ULPDU		128
#define MAX_ULPDU		64768

static void use_small(struct softhca_stream_buffer *buffer)
{
	if (buffer->bytes != buffer->small)
		kvfree(buffer->bytes);
	buffer->bytes = buffer->small;
	buffer->size = sizeof(buffer->small);
}

/* Return: false if there is no memory, in which case the job runs again soon. */
static bool use_large(struct softhca_stream *stream, struct softhca_stream_buffer *buffer)
{
	u8 *large;

	stream->busy_at = ktime_get();
	if (buffer->bytes != buffer->small)
		return true;
	large = kvmalloc(LARGE_BUFFER, GFP_KERNEL | __GFP_NOWARN);
	if (!large) {
		softhca_stream_wake_at(stream, ktime_add_ms(stream->busy_at, ALLOCATION_RETRY_MS));
		return false;
	}
	buffer->bytes = memcpy(large, buffer->small, buffer->tail);
	buffer->size = LARGE_BUFFER;
	return true;
}

/* The addresses are the caller's to set. */
void softhca_stream_init(struct softhca_stream *stream, struct softhca_device *dev)
{
	stream->dev = dev;
	use_small(&stream->out);
	use_small(&stream->in);
}

/* The device must have a listener or a QP meanwhile. It then waits for the stream's release. */
void softhca_stream_start(struct softhca_stream *stream, struct socket *sock,
			  bool (*run)(struct softhca_job *job))
{
	softhca_socket_watch(&stream->socket, sock, run);
	softhca_iwarp_port_add(stream);
}

void softhca_stream_release(struct softhca_stream *stream)
{
	softhca_socket_release(&stream->socket);
	use_small(&stream->out);
	use_small(&stream->in);
	softhca_iwarp_port_remove(stream);
}

/* The job may also run earlier, so each of its turns asks again for what it still needs. */
void softhca_stream_wake_at(struct softhca_stream *stream, ktime_t when)
{
	if (when >= stream->wake_at && stream->wake_at > ktime_get())
		return;
	stream->wake_at = when;
	softhca_job_queue_at(&stream->socket.job, when);
}

static void shrink(struct softhca_stream_buffer *buffer)
{
	u32 waiting = buffer->tail - buffer->head;

	if (buffer->bytes == buffer->small || waiting > SOFTHCA_MPA_MAX_FRAME)
		return;
	memcpy(buffer->small, buffer->bytes + buffer->head, waiting);
	buffer->head = 0;
	buffer->tail = waiting;
	use_small(buffer);
}

/* Give the large buffers back once they are idle. */
void softhca_stream_shrink(struct softhca_stream *stream)
{
	ktime_t when = ktime_add_ms(stream->busy_at, LARGE_BUFFER_IDLE_MS);

	if (stream->out.size != LARGE_BUFFER && stream->in.size != LARGE_BUFFER)
		return;
	if (ktime_before(ktime_get(), when)) {
		softhca_stream_wake_at(stream, when);
		return;
	}
	shrink(&stream->out);
	shrink(&stream->in);
}

/*
 * Return: whether @a and @b are the ends of one connection, which has no byte on its way.
 * Other namespaces may have the same addresses, but not the same sequence numbers too.
 */
bool softhca_streams_are_joined(const struct softhca_stream *a, const struct softhca_stream *b)
{
	const struct tcp_sock *ta = tcp_sk(a->socket.sock->sk), *tb = tcp_sk(b->socket.sock->sk);

	return softhca_address_equal(&a->local, &b->remote) &&
	       softhca_address_equal(&a->remote, &b->local) &&
	       READ_ONCE(ta->write_seq) == READ_ONCE(tb->rcv_nxt) &&
	       READ_ONCE(tb->write_seq) == READ_ONCE(ta->rcv_nxt);
}

/*
 * Return: whether nothing would see, hold or drop the stream on its way to @far_end, or to its
 * own namespace if that is NULL. Any context may ask, with softirqs off.
 */
bool softhca_stream_is_unobserved(const struct softhca_stream *stream,
				  const struct softhca_device *far_end)
{
	struct net_device *netdev = softhca_stream_net(stream)->loopback_dev;
	const struct sock *sk = stream->socket.sock->sk;
	struct dst_entry *dst;

	if (!far_end)
		return softhca_path_is_clear(netdev, netdev);
	/* If the route is stale, the stream is used once, and TCP finds it again. */
	netdev = stream->dev->netdev;
	dst = rcu_dereference_bh(sk->sk_dst_cache);
	return softhca_route_is_on_link(dst, netdev) &&
	       dst_check(dst, sk->sk_family == AF_INET6 ? inet6_sk(sk)->dst_cookie : 0) &&
	       softhca_path_is_clear(netdev, far_end->netdev);
}

static void append(struct softhca_stream *stream, u32 size)
{
	struct softhca_stream_buffer *out = &stream->out;

	if (softhca_is_capturing())
		softhca_stream_record(stream, out->bytes + out->tail, size, SOFTHCA_PCAPNG_OUTBOUND);
	out->position += size;
	out->tail += size;
}

/* A frame is the first thing that its end sends. */
void softhca_stream_put_frame(struct softhca_stream *stream, const struct softhca_mpa_frame *frame)
{
	append(stream, softhca_mpa_build(frame, stream->out.bytes));
}

/* An FPDU of this ULPDU fills one TCP segment. */
u32 softhca_stream_max_ulpdu(const struct softhca_stream *stream)
{
	u32 mss = READ_ONCE(tcp_sk(stream->socket.sock->sk)->mss_cache);

	return clamp_t(int, round_down(mss, 4) - SOFTHCA_FPDU_OVERHEAD, MIN_ULPDU, MAX_ULPDU);
}

/* Return: where to write a ULPDU of @length, or NULL. The last of a stream always has room. */
u8 *softhca_stream_room(struct softhca_stream *stream, u32 length, bool is_last)
{
	struct softhca_stream_buffer *out = &stream->out;

	if (out->tail + softhca_fpdu_size(length) + (is_last ? 0 : SOFTHCA_STREAM_RESERVE) <=
	    out->size)
		return out->bytes + out->tail + SOFTHCA_FPDU_HEADER;
	stream->starved = true;
	return NULL;
}

/* TCP would hide duplicates and reordering, so those faults do nothing here. */
static void impair(struct softhca_stream *stream, u8 *fpdu, u32 size)
{
	struct softhca_device *dev = stream->dev;
	u32 delay_us = READ_ONCE(dev->faults.packet[SOFTHCA_FAULT_DELAY]), bit;
	unsigned long hits = softhca_impair_draw(&dev->faults, &bit);

	if (hits & BIT(SOFTHCA_FAULT_DROP)) {
		softhca_count_drop(dev, SOFTHCA_INJECTED_DROPS);
		stream->dropped = true;
	} else if (hits & BIT(SOFTHCA_FAULT_CORRUPT)) {
		fpdu[size - 1 - bit / BITS_PER_BYTE] ^= BIT(bit % BITS_PER_BYTE);
		softhca_count(dev, SOFTHCA_INJECTED_CORRUPTIONS);
		stream->corrupted = true;
	}
	if (delay_us) {
		softhca_count(dev, SOFTHCA_INJECTED_DELAYS);
		stream->send_at = ktime_add_us(ktime_get(), delay_us);
	}
}

/* The room has been filled. This may be called with softirqs off. */
void softhca_stream_put_ulpdu(struct softhca_stream *stream, u32 length)
{
	u8 *fpdu = stream->out.bytes + stream->out.tail;

	softhca_fpdu_seal(fpdu, length);
	if (unlikely(READ_ONCE(stream->dev->faults.impaired)))
		impair(stream, fpdu, softhca_fpdu_size(length));
	if (!stream->dropped)
		append(stream, softhca_fpdu_size(length));
}

static bool may_send(struct softhca_stream *stream)
{
	if (!stream->send_at || !ktime_before(ktime_get(), stream->send_at))
		return READ_ONCE(stream->dev->port.active);
	softhca_stream_wake_at(stream, stream->send_at);
	return false;
}

/* Give TCP what it takes. Return: whether the buffer is empty, and fit for what had no room. */
bool softhca_stream_flush(struct softhca_stream *stream)
{
	struct softhca_stream_buffer *out = &stream->out;
	bool starved = stream->starved;

	while (!softhca_stream_is_flushed(stream) && !stream->error) {
		struct msghdr msg = { .msg_flags = MSG_DONTWAIT | MSG_NOSIGNAL };
		struct kvec vec = { out->bytes + out->head, out->tail - out->head };
		int sent = may_send(stream) ?
			   kernel_sendmsg(stream->socket.sock, &msg, &vec, 1, vec.iov_len) : -EAGAIN;

		if (sent == -EAGAIN)
			return false;
		if (sent < 0)
			stream->error = sent;
		else
			out->head += sent;
	}
	if (out->tail > sizeof(out->small))
		stream->busy_at = ktime_get();
	out->head = 0;
	out->tail = 0;
	stream->starved = false;
	return !stream->error && (!starved || use_large(stream, out));
}

/* The buffer has been flushed. */
void softhca_stream_shut_down(struct softhca_stream *stream)
{
	if (stream->shut_down || !READ_ONCE(stream->dev->port.active))
		return;
	stream->shut_down = true;
	kernel_sock_shutdown(stream->socket.sock, SHUT_WR);
}

/* Return: a number that changes whenever a byte is delivered in either direction. */
u32 softhca_stream_progress(const struct softhca_stream *stream)
{
	return READ_ONCE(tcp_sk(stream->socket.sock->sk)->snd_una) + stream->in.position;
}

/* Return: whether the peer's TCP has all that was sent, so that a reset would lose nothing. */
bool softhca_stream_is_acknowledged(const struct softhca_stream *stream)
{
	const struct tcp_sock *tp = tcp_sk(stream->socket.sock->sk);

	return softhca_stream_is_flushed(stream) &&
	       READ_ONCE(tp->snd_una) == READ_ONCE(tp->write_seq);
}

/* Return: a count; -EAGAIN; -ESHUTDOWN once the peer has closed; or another errno of TCP's. */
static int receive(struct softhca_stream *stream, u32 length, int flags)
{
	struct kvec vec = { stream->in.bytes + stream->in.tail, length };
	struct msghdr msg = {};
	int count = -EAGAIN;

	if (READ_ONCE(stream->dev->port.active))
		count = kernel_recvmsg(stream->socket.sock, &msg, &vec, 1, length,
				       flags | MSG_DONTWAIT);
	return count ?: stream->error ?: -ESHUTDOWN;
}

static int receive_up_to(struct softhca_stream *stream, u32 length)
{
	while (stream->in.tail < length) {
		int count = receive(stream, length - stream->in.tail, 0);

		if (count < 0)
			return count;
		stream->in.tail += count;
	}
	return 0;
}

/*
 * Read a frame, and no byte beyond it. It stays until softhca_stream_take_frame().
 * Return: 0, or an errno of receive() or of the frame's parser.
 */
int softhca_stream_read_frame(struct softhca_stream *stream, bool is_reply,
			      struct softhca_mpa_frame *frame)
{
	int length = receive_up_to(stream, SOFTHCA_MPA_HEADER) ?:
		     softhca_mpa_frame_length(stream->in.bytes, is_reply);

	if (length < 0)
		return length;
	return receive_up_to(stream, length) ?: softhca_mpa_parse(stream->in.bytes, frame);
}

/* The bytes stay where they are until the next read. */
static void consume(struct softhca_stream *stream, u32 size)
{
	struct softhca_stream_buffer *in = &stream->in;

	if (softhca_is_capturing() && !READ_ONCE(stream->is_local))
		softhca_stream_record(stream, in->bytes + in->head, size, SOFTHCA_PCAPNG_INBOUND);
	in->position += size;
	in->head += size;
	if (in->head != in->tail)
		return;
	in->head = 0;
	in->tail = 0;
}

void softhca_stream_take_frame(struct softhca_stream *stream)
{
	consume(stream, stream->in.tail);
}

/* Return: the size of the next FPDU if all of it is there, or 0. */
static u32 whole_fpdu(const struct softhca_stream_buffer *in)
{
	u32 waiting = in->tail - in->head, size;

	if (waiting < SOFTHCA_FPDU_HEADER)
		return 0;
	size = softhca_fpdu_size(softhca_fpdu_ulpdu_length(in->bytes + in->head));
	return size <= waiting ? size : 0;
}

/*
 * Read, unless an FPDU is waiting already. Return: 0 if there may be more to come at once; an
 * errno of receive(); or -EPIPE if the peer has closed within an FPDU.
 */
int softhca_stream_read(struct softhca_stream *stream)
{
	struct softhca_stream_buffer *in = &stream->in;
	int count;

	if (whole_fpdu(in))
		return 0;
	if (in->head) {
		in->tail -= in->head;
		memmove(in->bytes, in->bytes + in->head, in->tail);
		in->head = 0;
	}
	if (in->tail == in->size && !use_large(stream, in))
		return -EAGAIN;
	count = receive(stream, in->size - in->tail, 0);
	if (count < 0)
		return count == -ESHUTDOWN && in->tail ? -EPIPE : count;
	in->tail += count;
	if (in->tail >= sizeof(in->small))
		use_large(stream, in);
	return 0;
}

/* Return: the length of *@ulpdu; -EAGAIN if there is none; or -EBADMSG if its CRC is wrong. */
int softhca_stream_take_ulpdu(struct softhca_stream *stream, bool is_trusted, const u8 **ulpdu)
{
	const u8 *fpdu = stream->in.bytes + stream->in.head;
	u32 size = whole_fpdu(&stream->in);

	if (!size)
		return -EAGAIN;
	consume(stream, size);
	*ulpdu = fpdu + SOFTHCA_FPDU_HEADER;
	return is_trusted || softhca_fpdu_crc_ok(fpdu) ? softhca_fpdu_ulpdu_length(fpdu) : -EBADMSG;
}

/* Return: 0 if it has thrown something away, or an errno of receive(). */
int softhca_stream_discard(struct softhca_stream *stream)
{
	/* TCP copies nothing under this flag, so the buffer's size does not matter. */
	return min(receive(stream, LARGE_BUFFER, MSG_TRUNC), 0);
}
