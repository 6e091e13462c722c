// SPDX-License-Identifier: GPL-2.0
/* A device's counters and events, and the reading of its settings. */
#include <linux/string_helpers.h>
#include <net/ipv6.h>
#include <rdma/ib_pack.h>

#include "base/device.h"

/* Return: the index of the word that @text has, in any letter case, or -EINVAL. */
int softhca_match_word(const char *const *words, size_t count, const char *text)
{
	char word[16];

	if (strscpy(word, text, sizeof(word)) < 0)
		return -EINVAL;
	string_lower(word, word);
	return __sysfs_match_string(words, count, word);
}

/* @direction is SOFTHCA_IN or SOFTHCA_OUT, and @bytes is the payload of all @packets. */
void softhca_count_traffic(const struct softhca_device *dev, enum softhca_traffic direction,
			   const union ib_gid *peer, u32 dest_qpn, u32 packets, u32 bytes)
{
	bool ipv4 = ipv6_addr_v4mapped((const struct in6_addr *)peer);
	u32 headers = (ipv4 ? IB_IP4_BYTES : IB_GRH_BYTES) + IB_UDP_BYTES + IB_BTH_BYTES +
		      sizeof(__be32);
	unsigned int kind = direction | (ipv4 ? SOFTHCA_IPV4 : SOFTHCA_IPV6) |
			    (dest_qpn == IB_MULTICAST_QPN ? SOFTHCA_MULTICAST : SOFTHCA_UNICAST);

	softhca_count_many(dev, SOFTHCA_TRAFFIC(kind | SOFTHCA_PACKETS), packets);
	softhca_count_many(dev, SOFTHCA_TRAFFIC(kind | SOFTHCA_OCTETS), bytes + packets * headers);
}

u64 softhca_counter_read(const struct softhca_device *dev, enum softhca_counter counter)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(dev->counters, cpu)->value[counter]);
	return sum;
}
SOFTHCA_EXPORT_FOR_TESTS(softhca_counter_read);

void softhca_device_event(struct softhca_device *dev, enum ib_event_type type)
{
	struct ib_event event = {
		.device = &dev->ibdev,
		.event = type,
		.element.port_num = SOFTHCA_PORT,
	};

	if (!ib_device_try_get(&dev->ibdev))
		return;
	ib_dispatch_event(&event);
	ib_device_put(&dev->ibdev);
}

/* The link serialises its calls. */
void softhca_port_set_active(struct softhca_device *dev, bool active)
{
	if (dev->port.active == active)
		return;
	WRITE_ONCE(dev->port.active, active);
	softhca_device_event(dev, active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR);
}
