/* SPDX-License-Identifier: GPL-2.0 */
/* A TCP socket that never blocks, and whose events queue a job. */
#ifndef SOFTHCA_LINK_IWARP_SOCKET_H
#define SOFTHCA_LINK_IWARP_SOCKET_H

#include <linux/in.h>
#include <linux/in6.h>
#include <net/sock.h>

#include "base/sched.h"

union softhca_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

struct softhca_socket {
	struct socket *sock;
	struct softhca_job job;
	struct wait_queue_entry wait;
};

/* A listener's. @ifindex confines it to a netdev, and with @seize it shares a port in use. */
struct softhca_listen_options {
	int backlog;
	int ifindex;
	bool v6_only;
	bool seize;
};

void softhca_address_set(union softhca_address *to, const void *from);
bool softhca_address_equal(const union softhca_address *a, const union softhca_address *b);

/* These return an error pointer if they fail. */
struct socket *softhca_tcp_listen(struct net *net, const union softhca_address *local,
				  const struct softhca_listen_options *options);
struct socket *softhca_tcp_connect(struct net *net, const union softhca_address *local,
				   const union softhca_address *remote, u8 tos);
struct socket *softhca_tcp_accept(struct socket *listener, union softhca_address *local,
				  union softhca_address *remote);
void softhca_tcp_set_tos(struct socket *sock, u8 tos);
void softhca_tcp_reset(struct socket *sock);

void softhca_socket_watch(struct softhca_socket *socket, struct socket *sock,
			  bool (*run)(struct softhca_job *job));
void softhca_socket_release(struct softhca_socket *socket);

#endif
