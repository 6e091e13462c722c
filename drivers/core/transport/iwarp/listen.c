// SPDX-License-Identifier: GPL-2.0
/*
 * Listening sockets. For a wildcard address rdma_cm listens on each device, of every namespace,
 * so those ids share one socket, and a connection's local address chooses between them.
 */
#include <linux/sched/mm.h>
#include <rdma/ib_addr.h>

#include "transport/iwarp/listen.h"

/* Connections that have not been accepted. Any more wait in TCP's queue. */
#define MAX_PENDING	1024
#define ACCEPT_RETRY	(10 * NSEC_PER_MSEC)

struct softhca_iw_listener {
	struct softhca_socket socket;
	struct list_head node;
	struct list_head ids;
	union softhca_address address;
	refcount_t users;		/* its ids together, and each pending connection */
	struct rcu_head rcu;
};

/* An id's provider_data. */
struct listening_id {
	struct list_head node;
	struct iw_cm_id *cm_id;
	struct softhca_iw_listener *listener;
};

static LIST_HEAD(listeners);
/* Guards the listeners and their ids. Jobs take it, so its holder may not reclaim through I/O. */
static DEFINE_MUTEX(listeners_lock);

void softhca_iw_listener_release(struct softhca_iw_listener *listener)
{
	rcu_read_lock();
	if (refcount_dec_and_test(&listener->users))
		kfree_rcu(listener, rcu);
	else
		softhca_job_queue(&listener->socket.job);
	rcu_read_unlock();
}

/* Return: 0; -ECONNREFUSED if @dev listens no more; or -ENOMEM while its backlog is full. */
int softhca_iw_listener_announce(struct softhca_iw_listener *listener,
				 const struct softhca_device *dev, struct iw_cm_event *event)
{
	struct listening_id *id;
	int err = -ECONNREFUSED;

	mutex_lock(&listeners_lock);
	list_for_each_entry(id, &listener->ids, node) {
		if (id->cm_id->device == &dev->ibdev) {
			err = id->cm_id->event_handler(id->cm_id, event);
			break;
		}
	}
	mutex_unlock(&listeners_lock);
	return err;
}

/* A device has the addresses of its netdev, and of those above it, such as VLANs. */
static struct softhca_device *device_with_address(const struct softhca_iw_listener *listener,
						  const union softhca_address *local)
{
	struct rdma_dev_addr found = { .net = sock_net(listener->socket.sock->sk) };
	struct softhca_device *dev = NULL;
	struct net_device *netdev;
	struct listening_id *id;

	if (local->any.sa_family == AF_INET6)
		found.bound_dev_if = local->v6.sin6_scope_id;
	if (rdma_translate_ip(&local->any, &found))
		return NULL;
	rcu_read_lock();
	netdev = dev_get_by_index_rcu(found.net, found.bound_dev_if);
	list_for_each_entry(id, &listener->ids, node) {
		struct softhca_device *candidate = to_sdev(id->cm_id->device);

		if (netdev && (netdev == candidate->netdev ||
			       netdev_has_upper_dev_all_rcu(candidate->netdev, netdev)))
			dev = candidate;
	}
	rcu_read_unlock();
	return dev;
}

static int accept_one(struct softhca_iw_listener *listener)
{
	union softhca_address local, remote;
	struct softhca_iw_conn *conn = NULL;
	struct softhca_device *dev;
	struct socket *sock;

	sock = softhca_tcp_accept(listener->socket.sock, &local, &remote);
	if (IS_ERR(sock))
		return PTR_ERR(sock);
	dev = device_with_address(listener, &local);
	if (dev)
		conn = softhca_iw_conn_alloc(dev);
	if (!conn) {
		softhca_tcp_reset(sock);
		return 0;
	}
	conn->stream.local = local;
	conn->stream.remote = remote;
	conn->listener = listener;
	refcount_inc(&listener->users);
	softhca_iw_conn_start(conn, sock);
	softhca_iw_conn_enter(conn, SOFTHCA_IW_AWAITS_REQUEST);
	return 0;
}

static bool softhca_iw_listener_turn(struct softhca_job *job)
{
	struct softhca_iw_listener *listener = container_of(job, typeof(*listener), socket.job);
	unsigned int flags = memalloc_noio_save();
	int err;

	mutex_lock(&listeners_lock);
	err = refcount_read(&listener->users) <= MAX_PENDING ? accept_one(listener) : -EAGAIN;
	mutex_unlock(&listeners_lock);
	memalloc_noio_restore(flags);
	if (err && err != -EAGAIN)
		softhca_job_queue_at(job, ktime_get() + ACCEPT_RETRY);
	return !err;
}

static bool is_wildcard(const union softhca_address *address)
{
	return address->any.sa_family == AF_INET ? !address->v4.sin_addr.s_addr :
						   ipv6_addr_any(&address->v6.sin6_addr);
}

/* Such a device listens for the ids of all users, in the task of whoever adds or moves it. */
static bool is_arriving(const struct softhca_device *dev)
{
	return !READ_ONCE(dev->registered) || READ_ONCE(dev->remover);
}

/*
 * A card takes its ports away from the host's TCP, and the iSER target, whose portal is a TCP
 * listener too, depends on that. Here only an administrator gets it.
 */
static bool may_seize(const struct softhca_device *dev, const struct net *net)
{
	return !is_arriving(dev) && ns_capable_noaudit(net->user_ns, CAP_NET_ADMIN);
}

static struct socket *open_socket(struct iw_cm_id *cm_id, const union softhca_address *address)
{
	struct softhca_listen_options options = { MAX_PENDING, .v6_only = cm_id->afonly };
	struct softhca_device *dev = to_sdev(cm_id->device);
	struct softhca_log_subject subject = { dev, .qpn = SOFTHCA_LOG_NO_QP };
	struct net *net = softhca_iw_cm_net(cm_id);
	struct socket *sock = softhca_tcp_listen(net, address, &options);

	if (sock == ERR_PTR(-EADDRINUSE) && may_seize(dev, net)) {
		softhca_log(&subject, "takes %pISpc from a TCP socket that has it too", address);
		options.seize = true;
		options.ifindex = is_wildcard(address) ? dev->netdev->ifindex : 0;
		sock = softhca_tcp_listen(net, address, &options);
	}
	if (IS_ERR(sock))
		softhca_refuse(dev, "listen", PTR_ERR(sock),
			       "iWARP shares the host's TCP ports, and cannot have %pISpc", address);
	else
		softhca_tcp_set_tos(sock, cm_id->tos);
	return sock;
}

static struct softhca_iw_listener *get_listener(struct iw_cm_id *cm_id)
{
	int ifindex = to_sdev(cm_id->device)->netdev->ifindex;
	struct softhca_iw_listener *listener;
	union softhca_address address;
	struct socket *sock;

	softhca_address_set(&address, &cm_id->local_addr);
	list_for_each_entry(listener, &listeners, node) {
		const struct sock *sk = listener->socket.sock->sk;

		if (net_eq(sock_net(sk), softhca_iw_cm_net(cm_id)) &&
		    softhca_address_equal(&listener->address, &address) &&
		    (!sk->sk_bound_dev_if || sk->sk_bound_dev_if == ifindex))
			return listener;
	}

	listener = kzalloc(sizeof(*listener), GFP_KERNEL_ACCOUNT);
	sock = listener ? open_socket(cm_id, &address) : ERR_PTR(-ENOMEM);
	if (IS_ERR(sock)) {
		kfree(listener);
		return ERR_CAST(sock);
	}
	listener->address = address;
	INIT_LIST_HEAD(&listener->ids);
	refcount_set(&listener->users, 1);
	list_add(&listener->node, &listeners);
	softhca_socket_watch(&listener->socket, sock, softhca_iw_listener_turn);
	return listener;
}

static int is_in_net(struct net_device *netdev, struct netdev_nested_priv *priv)
{
	return net_eq(dev_net(netdev), priv->data);
}

/* Were a listen to fail on a device that it cannot concern, it would fail on all. */
static bool concerns_device(const struct iw_cm_id *cm_id)
{
	struct netdev_nested_priv priv = { .data = softhca_iw_cm_net(cm_id) };
	struct net_device *netdev = to_sdev(cm_id->device)->netdev;
	bool is_there;

	rcu_read_lock();
	is_there = is_in_net(netdev, &priv) || netdev_walk_all_upper_dev_rcu(netdev, is_in_net, &priv);
	rcu_read_unlock();
	return is_there && softhca_rdma_cm_id(cm_id)->ps == RDMA_PS_TCP;
}

int softhca_iw_create_listen(struct iw_cm_id *cm_id, int backlog)
{
	struct listening_id *id;
	unsigned int flags;
	int err;

	if (!concerns_device(cm_id))
		return 0;
	id = kzalloc(sizeof(*id), GFP_KERNEL_ACCOUNT);
	if (!id)
		return -ENOMEM;
	id->cm_id = cm_id;
	flags = memalloc_noio_save();
	mutex_lock(&listeners_lock);
	id->listener = get_listener(cm_id);
	err = PTR_ERR_OR_ZERO(id->listener);
	if (!err) {
		list_add_tail(&id->node, &id->listener->ids);
		cm_id->provider_data = id;
		/* A connection may have come before the socket was watched. */
		softhca_job_queue(&id->listener->socket.job);
	}
	mutex_unlock(&listeners_lock);
	memalloc_noio_restore(flags);
	if (err)
		kfree(id);
	/* rdma_cm would give up the whole device for one listener. */
	return is_arriving(to_sdev(cm_id->device)) ? 0 : err;
}

int softhca_iw_destroy_listen(struct iw_cm_id *cm_id)
{
	struct listening_id *id = cm_id->provider_data;
	bool was_last;

	if (!id)
		return 0;
	mutex_lock(&listeners_lock);
	list_del(&id->node);
	was_last = list_empty(&id->listener->ids);
	if (was_last)
		list_del(&id->listener->node);
	mutex_unlock(&listeners_lock);
	if (was_last) {
		softhca_socket_release(&id->listener->socket);
		softhca_iw_listener_release(id->listener);
	}
	kfree(id);
	return 0;
}
