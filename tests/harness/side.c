// SPDX-License-Identifier: GPL-2.0
/* Finding, opening and addressing the two devices. */
#include <error.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <limits.h>
#include <netpacket/packet.h>
#include <sched.h>

#include "harness.h"

#define HOP_LIMIT 64

static int home_netns = -1;

static int open_netns(const char *name)
{
	char path[PATH_MAX];
	int fd;

	if (home_netns < 0)
		home_netns = open("/proc/self/ns/net", O_RDONLY);
	if (!name)
		return home_netns;
	snprintf(path, sizeof(path), "%s%s", strchr(name, '/') ? "" : "/run/netns/", name);
	fd = open(path, O_RDONLY);
	if (fd < 0)
		error(2, errno, "network namespace '%s'", name);
	return fd;
}

void side_enter(const struct side *side)
{
	static bool left_home;

	if (side->netns == home_netns && !left_home)
		return;
	left_home = true;
	if (setns(side->netns, CLONE_NEWNET))
		error(2, errno, "cannot enter the network namespace of %s", side->name);
}

/* The list is never freed: each case opens the device again. */
static struct ibv_device *find_device(const char *name)
{
	struct ibv_device **list = ibv_get_device_list(NULL);

	for (; list && *list; list++)
		if (!strcmp(ibv_get_device_name(*list), name))
			return *list;
	error(2, 0, "no RDMA device '%s' with a provider; see ibv_devices", name);
	return NULL;
}

static int default_gid_index(struct ibv_context *context, int table_length)
{
	for (int index = 0; index < table_length && index < 256; index++) {
		struct ibv_gid_entry entry;
		struct in6_addr address;

		if (ibv_query_gid_ex(context, PORT, index, &entry, 0))
			continue;
		memcpy(&address, entry.gid.raw, sizeof(address));
		if (entry.gid_type == IBV_GID_TYPE_ROCE_V2 && IN6_IS_ADDR_V4MAPPED(&address))
			return index;
	}
	return 0;
}

bool side_is_ethernet(const struct side *side)
{
	return side->port.link_layer == IBV_LINK_LAYER_ETHERNET;
}

bool side_is_iwarp(const struct side *side)
{
	return side->device->transport_type == IBV_TRANSPORT_IWARP;
}

static bool has_family(const struct ifaddrs *entry, int family)
{
	return entry->ifa_addr && entry->ifa_addr->sa_family == family;
}

static const char *netdev_with_mac(const struct ifaddrs *list, const __u8 *mac)
{
	for (; list; list = list->ifa_next) {
		const struct sockaddr_ll *link = (struct sockaddr_ll *)list->ifa_addr;

		if (has_family(list, AF_PACKET) && !memcmp(link->sll_addr, mac, link->sll_halen))
			return list->ifa_name;
	}
	return "";
}

/* Returns false if the side's netdev has no such address. */
static bool find_address(struct side *side, int family)
{
	size_t size = family == AF_INET ? sizeof(side->address.v4) : sizeof(side->address.v6);
	struct ifaddrs *list, *entry;
	const char *netdev;

	side_enter(side);
	if (getifaddrs(&list))
		return false;
	netdev = netdev_with_mac(list, side->gid.raw);
	for (entry = list; entry; entry = entry->ifa_next) {
		if (!has_family(entry, family) || strcmp(entry->ifa_name, netdev))
			continue;
		memcpy(&side->address, entry->ifa_addr, size);
		if (family == AF_INET || !side->address.v6.sin6_scope_id)
			break;
	}
	freeifaddrs(list);
	return entry;
}

void side_probe(struct side *side, const char *netns)
{
	struct ibv_context *context;

	side->netns = open_netns(netns);
	side_enter(side);
	side->device = find_device(side->name);
	context = ibv_open_device(side->device);
	if (!context || ibv_query_device(context, &side->attr) ||
	    ibv_query_port(context, PORT, &side->port))
		error(2, errno, "cannot open and query %s", side->name);
	if (side->port.state != IBV_PORT_ACTIVE)
		error(2, 0, "the port of %s is %s", side->name,
		      ibv_port_state_str(side->port.state));

	if (side->gid_index < 0 && side_is_ethernet(side))
		side->gid_index = default_gid_index(context, side->port.gid_tbl_len);
	if (ibv_query_gid(context, PORT, side->gid_index < 0 ? 0 : side->gid_index, &side->gid) ||
	    !(side->gid.global.interface_id || side_is_iwarp(side)))
		error(2, 0, "%s has no GID %d", side->name, side->gid_index);
	if (side_is_iwarp(side) && !side->address.any.sa_family && !find_address(side, AF_INET))
		error(2, 0, "the netdev of %s has no IPv4 address; give one with -a", side->name);

	side->profile = profile_find(side);
	side->features = profile_features(side->profile, side);
	ibv_close_device(context);
}

void side_open(struct side *side)
{
	side_enter(side);
	side->context = OWN(CONTEXT, ibv_open_device(side->device));
	side->pd = OWN(PD, ibv_alloc_pd(side->context));
}

void sides_use_gid(int index)
{
	struct side *both[] = { local, peer };

	for (size_t i = 0; i < COUNT_OF(both); i++) {
		side_enter(both[i]);
		both[i]->gid_index = index;
		MUST(ibv_query_gid(both[i]->context, PORT, index, &both[i]->gid));
		if (!both[i]->gid.global.interface_id)
			skip("%s has no GID %d", both[i]->name, index);
	}
}

void sides_use_family(int family)
{
	if (!find_address(local, family) || !find_address(peer, family))
		skip("a netdev has no address of that family");
}

static union address address_in_gid(const struct side *side)
{
	union address address = {};
	struct ibv_gid_entry gid;
	struct in6_addr ip;

	side_enter(side);
	MUST(ibv_query_gid_ex(side->context, PORT, side->gid_index, &gid, 0));
	memcpy(&ip, &gid.gid, sizeof(ip));
	if (IN6_IS_ADDR_V4MAPPED(&ip)) {
		address.v4.sin_family = AF_INET;
		memcpy(&address.v4.sin_addr, gid.gid.raw + 12, sizeof(address.v4.sin_addr));
	} else {
		address.v6 = (struct sockaddr_in6){ AF_INET6, 0, 0, ip, gid.ndev_ifindex };
	}
	return address;
}

union address side_address(const struct side *side, __be16 port)
{
	union address address = side_is_iwarp(side) ? side->address : address_in_gid(side);

	/* Both families keep the port in one place. */
	address.v4.sin_port = port;
	return address;
}

struct ibv_ah_attr side_path(const struct side *from, const struct side *to)
{
	struct ibv_ah_attr path = { .port_num = PORT };

	if (!side_is_ethernet(from))
		path.dlid = to->port.lid;
	if (from->gid_index >= 0) {
		path.is_global = 1;
		path.grh.dgid = to->gid;
		path.grh.sgid_index = from->gid_index;
		path.grh.hop_limit = HOP_LIMIT;
	}
	return path;
}

enum ibv_mtu common_mtu(void)
{
	return smaller(local->port.active_mtu, peer->port.active_mtu);
}
