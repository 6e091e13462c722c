// SPDX-License-Identifier: GPL-2.0
/* Making TCP sockets, and watching them. */
#include <linux/tcp.h>
#include <net/inet_ecn.h>
#include <net/ip.h>
#include <net/ipv6.h>
#include <rdma/ib_addr.h>

#include "link/iwarp/socket.h"

/* A peer that acknowledges nothing for this long is gone. TCP alone would wait 15 minutes. */
#define PEER_TIMEOUT_MS	30000
/* A READ that the peer has acknowledged would otherwise wait for ever if that then vanished. */
#define KEEPALIVE_S	60

/* All sockets take their turns as one group, since many outlive any context. */
static struct softhca_sched_group sockets_group = { .jobs = LIST_HEAD_INIT(sockets_group.jobs) };

/* An IPv6 socket names IPv4 peers too, and the RDMA core needs those as what they are. */
void softhca_address_set(union softhca_address *to, const void *from)
{
	union softhca_address address = {};

	memcpy(&address, from, rdma_addr_size(from));
	if (address.any.sa_family != AF_INET6 || !ipv6_addr_v4mapped(&address.v6.sin6_addr)) {
		*to = address;
		return;
	}
	memset(to, 0, sizeof(*to));
	to->v4.sin_family = AF_INET;
	to->v4.sin_port = address.v6.sin6_port;
	to->v4.sin_addr.s_addr = address.v6.sin6_addr.s6_addr32[3];
}

/* The scope of a link-local address is left out, as each end has its own. */
bool softhca_address_equal(const union softhca_address *a, const union softhca_address *b)
{
	if (a->any.sa_family != b->any.sa_family || a->v4.sin_port != b->v4.sin_port)
		return false;
	return a->any.sa_family == AF_INET ? a->v4.sin_addr.s_addr == b->v4.sin_addr.s_addr :
					     ipv6_addr_equal(&a->v6.sin6_addr, &b->v6.sin6_addr);
}

/*
 * The socket is not marked as the kernel's, so it is charged to its user, and keeps its namespace
 * for as long as TCP needs that. Accepted sockets inherit all that is set here.
 */
static struct socket *create(struct net *net, const union softhca_address *local)
{
	struct socket *sock;
	int err;

	err = __sock_create(net, local->any.sa_family, SOCK_STREAM, IPPROTO_TCP, &sock, false);
	if (err)
		return ERR_PTR(err);
	/* Storage consumers write pages out through it. */
	sock->sk->sk_allocation = GFP_NOIO;
	sock_set_reuseaddr(sock->sk);
	tcp_sock_set_nodelay(sock->sk);
	tcp_sock_set_user_timeout(sock->sk, PEER_TIMEOUT_MS);
	sock_set_keepalive(sock->sk);
	tcp_sock_set_keepidle(sock->sk, KEEPALIVE_S);
	return sock;
}

static int bind_to(struct socket *sock, const union softhca_address *local)
{
	return kernel_bind(sock, (void *)local, rdma_addr_size(&local->any));
}

static struct socket *keep_unless(struct socket *sock, int err)
{
	if (!err)
		return sock;
	sock_release(sock);
	return ERR_PTR(err);
}

struct socket *softhca_tcp_listen(struct net *net, const union softhca_address *local,
				  const struct softhca_listen_options *options)
{
	struct socket *sock = create(net, local);

	if (IS_ERR(sock))
		return sock;
	sock->sk->sk_ipv6only = local->any.sa_family == AF_INET6 && options->v6_only;
	sock->sk->sk_bound_dev_if = options->ifindex;
	if (options->seize)
		sock->sk->sk_reuse = SK_FORCE_REUSE;
	return keep_unless(sock, bind_to(sock, local) ?: kernel_listen(sock, options->backlog));
}

void softhca_tcp_set_tos(struct socket *sock, u8 tos)
{
	ip_sock_set_tos(sock->sk, tos);
	if (sock->sk->sk_family != AF_INET6)
		return;
	lock_sock(sock->sk);
	inet6_sk(sock->sk)->tclass = tos & ~INET_ECN_MASK;
	release_sock(sock->sk);
}

static struct socket *connect_from(struct net *net, const union softhca_address *local,
				   const union softhca_address *remote, u8 tos)
{
	struct socket *sock = create(net, local);
	int err;

	if (IS_ERR(sock))
		return sock;
	softhca_tcp_set_tos(sock, tos);
	err = bind_to(sock, local) ?:
	      kernel_connect(sock, (void *)remote, rdma_addr_size(&remote->any), O_NONBLOCK);
	return keep_unless(sock, err == -EINPROGRESS ? 0 : err);
}

struct socket *softhca_tcp_connect(struct net *net, const union softhca_address *local,
				   const union softhca_address *remote, u8 tos)
{
	struct socket *sock = connect_from(net, local, remote, tos);
	union softhca_address any_port = *local;

	if (sock != ERR_PTR(-EADDRINUSE) && sock != ERR_PTR(-EADDRNOTAVAIL))
		return sock;
	/* rdma_cm has picked its port with no regard for TCP's. */
	any_port.v4.sin_port = 0;
	return connect_from(net, &any_port, remote, tos);
}

struct socket *softhca_tcp_accept(struct socket *listener, union softhca_address *local,
				  union softhca_address *remote)
{
	struct socket *sock;
	int err;

	err = kernel_accept(listener, &sock, O_NONBLOCK);
	if (err)
		return ERR_PTR(err);
	if (kernel_getsockname(sock, &local->any) < 0 || kernel_getpeername(sock, &remote->any) < 0)
		return keep_unless(sock, -ECONNABORTED);
	softhca_address_set(local, local);
	softhca_address_set(remote, remote);
	return sock;
}

void softhca_tcp_reset(struct socket *sock)
{
	sock_no_linger(sock->sk);
	sock_release(sock);
}

static int softhca_socket_event(struct wait_queue_entry *wait, unsigned int mode, int flags,
				void *key)
{
	softhca_job_queue(&container_of(wait, struct softhca_socket, wait)->job);
	return 0;
}

/* From now on each event of @sock has a worker call @run, which may sleep. */
void softhca_socket_watch(struct softhca_socket *socket, struct socket *sock,
			  bool (*run)(struct softhca_job *job))
{
	socket->sock = sock;
	softhca_job_init(&socket->job, &sockets_group, run);
	socket->job.may_sleep = true;
	init_waitqueue_func_entry(&socket->wait, softhca_socket_event);
	add_wait_queue(&sock->wq.wait, &socket->wait);
}

/* The job itself may not call this. */
void softhca_socket_release(struct softhca_socket *socket)
{
	remove_wait_queue(&socket->sock->wq.wait, &socket->wait);
	softhca_job_stop(&socket->job);
	sock_release(socket->sock);
}
