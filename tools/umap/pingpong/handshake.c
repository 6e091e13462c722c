// SPDX-License-Identifier: GPL-2.0
/* An address travels as "LID:QPN:PSN:GID" in hexadecimal, with its final zero byte. */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <netdb.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "handshake.h"

#define ADDRESS_SHAPE	"xxxx:xxxxxx:xxxxxx:xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"
#define CONFIRMATION	"done"

/* Return: a listening socket, or -1. One of IPv6 also takes IPv4's connections. */
static int listen_at(const void *address, socklen_t length)
{
	int fd = socket(((const struct sockaddr *)address)->sa_family, SOCK_STREAM, 0);

	if (fd < 0)
		return -1;
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ 0 }, sizeof(int));
	if (!bind(fd, address, length) && !listen(fd, 1))
		return fd;
	close(fd);
	return -1;
}

int accept_client(uint16_t port)
{
	struct sockaddr_in6 any6 = { .sin6_family = AF_INET6, .sin6_port = htons(port) };
	struct sockaddr_in any4 = { .sin_family = AF_INET, .sin_port = htons(port) };
	int listener = listen_at(&any6, sizeof(any6)), fd;

	if (listener < 0 && errno == EAFNOSUPPORT)
		listener = listen_at(&any4, sizeof(any4));
	if (listener < 0)
		err(EXIT_FAILURE, "cannot listen on port %u", port);
	fd = accept(listener, NULL, NULL);
	if (fd < 0)
		err(EXIT_FAILURE, "cannot accept a client");
	close(listener);
	return fd;
}

int connect_to_server(const char *host, uint16_t port)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *addresses;
	char service[sizeof("65535")];
	int status, fd = -1;

	snprintf(service, sizeof(service), "%u", port);
	status = getaddrinfo(host, service, &hints, &addresses);
	if (status)
		errx(EXIT_FAILURE, "%s: %s", host, gai_strerror(status));
	for (struct addrinfo *to = addresses; to && fd < 0; to = to->ai_next) {
		fd = socket(to->ai_family, to->ai_socktype, to->ai_protocol);
		if (fd >= 0 && connect(fd, to->ai_addr, to->ai_addrlen)) {
			close(fd);
			fd = -1;
		}
	}
	if (fd < 0)
		err(EXIT_FAILURE, "cannot connect to port %u of %s", port, host);
	freeaddrinfo(addresses);
	return fd;
}

static void send_text(int fd, const char *text)
{
	if (send(fd, text, strlen(text) + 1, MSG_NOSIGNAL) < 0)
		err(EXIT_FAILURE, "cannot write to the peer");
}

static void receive_exactly(int fd, char *text, size_t size)
{
	ssize_t received = recv(fd, text, size, MSG_WAITALL);

	if (received < 0)
		err(EXIT_FAILURE, "cannot read from the peer");
	if ((size_t)received < size)
		errx(EXIT_FAILURE, "the peer hung up during the handshake");
}

void send_address(int fd, const struct umap_address *address)
{
	char text[sizeof(ADDRESS_SHAPE)], *end = text;

	end += sprintf(end, "%04x:%06x:%06x:", address->lid, address->qpn, address->psn);
	for (size_t i = 0; i < sizeof(address->gid); i++)
		end += sprintf(end, "%02x", address->gid[i]);
	send_text(fd, text);
}

static bool parse_address(const char text[sizeof(ADDRESS_SHAPE)], struct umap_address *address)
{
	int at;

	for (size_t i = 0; i < sizeof(ADDRESS_SHAPE); i++)
		if (ADDRESS_SHAPE[i] == 'x' ? !isxdigit((uint8_t)text[i]) : text[i] != ADDRESS_SHAPE[i])
			return false;
	if (sscanf(text, "%hx:%x:%x:%n", &address->lid, &address->qpn, &address->psn, &at) != 3)
		return false;
	for (size_t i = 0; i < sizeof(address->gid); i++)
		if (sscanf(text + at + 2 * i, "%2hhx", &address->gid[i]) != 1)
			return false;
	return true;
}

void receive_address(int fd, struct umap_address *address)
{
	char text[sizeof(ADDRESS_SHAPE)];

	receive_exactly(fd, text, sizeof(text));
	*address = (struct umap_address) {};
	if (!parse_address(text, address))
		errx(EXIT_FAILURE, "the peer's address is malformed");
}

void send_confirmation(int fd)
{
	send_text(fd, CONFIRMATION);
}

void receive_confirmation(int fd)
{
	char text[sizeof(CONFIRMATION)];

	receive_exactly(fd, text, sizeof(text));
	if (memcmp(text, CONFIRMATION, sizeof(text)))
		errx(EXIT_FAILURE, "the peer does not confirm the handshake");
}
