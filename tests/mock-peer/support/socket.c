// SPDX-License-Identifier: GPL-2.0
/* The mock's TCP socket, and big-endian fields. Sockets that stay open go with the case. */
#include <netinet/tcp.h>

#include "mock.h"

#define PAUSE_US 100

static int tcp_socket(int family, int flags)
{
	int fd;

	side_enter(peer);
	fd = socket(family, SOCK_STREAM | flags, 0);
	CHECK(fd >= 0);
	MUST(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)));
	return fd;
}

int tcp_listen(__be16 *port, int mss)
{
	union address address = side_address(peer, 0);
	int fd = tcp_socket(address.any.sa_family, 0);
	socklen_t size = sizeof(address);

	MUST(setsockopt(fd, IPPROTO_TCP, TCP_MAXSEG, &mss, sizeof(mss)));
	MUST(bind(fd, &address.any, size));
	MUST(listen(fd, SOMAXCONN));
	MUST(getsockname(fd, &address.any, &size));
	*port = address.v4.sin_port;
	return fd;
}

static struct mock *mock_on(int fd)
{
	struct mock *mock = zalloc(sizeof(*mock));

	CHECK(fd >= 0);
	mock->fd = fd;
	return mock;
}

struct mock *tcp_accept(int listener)
{
	struct mock *mock;

	await_readable(HERE, listener, "TCP connection");
	mock = mock_on(accept(listener, NULL, NULL));
	close(listener);
	return mock;
}

struct mock *tcp_dial(union address to, int flags)
{
	int fd = tcp_socket(to.any.sa_family, flags);

	if (connect(fd, &to.any, sizeof(to)))
		CHECK_EQ(errno, EINPROGRESS);
	return mock_on(fd);
}

void tcp_close(struct mock *mock, bool reset)
{
	struct linger linger = { .l_onoff = reset };

	MUST(setsockopt(mock->fd, SOL_SOCKET, SO_LINGER, &linger, sizeof(linger)));
	MUST(close(mock->fd));
}

/* A device may close at the first wrong byte. What the case expects next shows whether it should. */
void tcp_write(struct mock *mock, const void *data, size_t length)
{
	if (send(mock->fd, data, length, MSG_NOSIGNAL) < 0)
		CHECK(errno == EPIPE || errno == ECONNRESET);
}

void tcp_write_split(struct mock *mock, const struct bytes *bytes, size_t at)
{
	tcp_write(mock, bytes->data, at);
	usleep(PAUSE_US);
	tcp_write(mock, bytes->data + at, bytes->length - at);
}

void tcp_write_bytewise(struct mock *mock, const struct bytes *bytes)
{
	for (size_t at = 0; at < bytes->length; at++) {
		tcp_write(mock, bytes->data + at, 1);
		usleep(PAUSE_US);
	}
}

void tcp_read(struct mock *mock, void *data, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t got;

		await_readable(HERE, mock->fd, "byte");
		got = read(mock->fd, data + done, length - done);
		if (got <= 0)
			FAIL("the device %s the connection after %zu of %zu bytes",
			     got ? "reset" : "closed", done, length);
		done += got;
	}
}

bool tcp_has_ended(struct mock *mock)
{
	char byte;

	await_readable(HERE, mock->fd, "byte or end of the stream");
	return recv(mock->fd, &byte, 1, MSG_PEEK) <= 0;
}

void tcp_expect_silence(struct mock *mock)
{
	settle();
	if (readable_now(mock->fd))
		FAIL("the device %s", tcp_has_ended(mock) ? "ended the connection" : "sent too soon");
}

void tcp_await_end(struct mock *mock)
{
	static char sink[64 * KIB];

	while (!tcp_has_ended(mock))
		CHECK(read(mock->fd, sink, sizeof(sink)) > 0);
}

void put_be(struct bytes *bytes, __u64 value, size_t width)
{
	while (width--)
		bytes->data[bytes->length++] = value >> 8 * width;
}

void put_bytes(struct bytes *bytes, const void *data, size_t length)
{
	CHECK(length <= sizeof(bytes->data) - bytes->length);
	memcpy(bytes->data + bytes->length, data, length);
	bytes->length += length;
}

__u64 get_be(const __u8 *data, size_t width)
{
	__u64 value = 0;

	while (width--)
		value = value << 8 | *data++;
	return value;
}
