/* SPDX-License-Identifier: GPL-2.0 */
/* The files that the irdma driver has in hw_counters/. */
#ifndef SOFTHCA_IRDMA_COUNTERS_H
#define SOFTHCA_IRDMA_COUNTERS_H

#include <softhca/counters.h>

#define MULTICAST(name, kind)	SOFTHCA_SUM(name, SOFTHCA_TRAFFIC((kind) | SOFTHCA_MULTICAST))
#define ALL_TRAFFIC(name, kind)	SOFTHCA_SUM(name, SOFTHCA_TRAFFIC((kind) | SOFTHCA_MULTICAST), \
					    SOFTHCA_TRAFFIC((kind) | SOFTHCA_UNICAST))

/* The host's IP stack counts the events that have no terms, in its own statistics. */
#define IRDMA_COUNTERS \
	ALL_TRAFFIC("ip4InOctets", SOFTHCA_IPV4 | SOFTHCA_IN | SOFTHCA_OCTETS), \
	ALL_TRAFFIC("ip4InPkts", SOFTHCA_IPV4 | SOFTHCA_IN | SOFTHCA_PACKETS), \
	MULTICAST("ip4InMcastOctets", SOFTHCA_IPV4 | SOFTHCA_IN | SOFTHCA_OCTETS), \
	MULTICAST("ip4InMcastPkts", SOFTHCA_IPV4 | SOFTHCA_IN | SOFTHCA_PACKETS), \
	ALL_TRAFFIC("ip4OutOctets", SOFTHCA_IPV4 | SOFTHCA_OUT | SOFTHCA_OCTETS), \
	ALL_TRAFFIC("ip4OutPkts", SOFTHCA_IPV4 | SOFTHCA_OUT | SOFTHCA_PACKETS), \
	MULTICAST("ip4OutMcastOctets", SOFTHCA_IPV4 | SOFTHCA_OUT | SOFTHCA_OCTETS), \
	MULTICAST("ip4OutMcastPkts", SOFTHCA_IPV4 | SOFTHCA_OUT | SOFTHCA_PACKETS), \
	ALL_TRAFFIC("ip6InOctets", SOFTHCA_IPV6 | SOFTHCA_IN | SOFTHCA_OCTETS), \
	ALL_TRAFFIC("ip6InPkts", SOFTHCA_IPV6 | SOFTHCA_IN | SOFTHCA_PACKETS), \
	MULTICAST("ip6InMcastOctets", SOFTHCA_IPV6 | SOFTHCA_IN | SOFTHCA_OCTETS), \
	MULTICAST("ip6InMcastPkts", SOFTHCA_IPV6 | SOFTHCA_IN | SOFTHCA_PACKETS), \
	ALL_TRAFFIC("ip6OutOctets", SOFTHCA_IPV6 | SOFTHCA_OUT | SOFTHCA_OCTETS), \
	ALL_TRAFFIC("ip6OutPkts", SOFTHCA_IPV6 | SOFTHCA_OUT | SOFTHCA_PACKETS), \
	MULTICAST("ip6OutMcastOctets", SOFTHCA_IPV6 | SOFTHCA_OUT | SOFTHCA_OCTETS), \
	MULTICAST("ip6OutMcastPkts", SOFTHCA_IPV6 | SOFTHCA_OUT | SOFTHCA_PACKETS), \
	SOFTHCA_SUM("iwInRdmaReads", SOFTHCA_RECEIVED_READS), \
	SOFTHCA_SUM("iwInRdmaSends", SOFTHCA_RECEIVED_SENDS), \
	SOFTHCA_SUM("iwInRdmaWrites", SOFTHCA_RECEIVED_WRITES), \
	SOFTHCA_SUM("iwOutRdmaReads", SOFTHCA_SENDS_DONE(IB_WC_RDMA_READ)), \
	SOFTHCA_SUM("iwOutRdmaSends", SOFTHCA_SENDS_DONE(IB_WC_SEND)), \
	SOFTHCA_SUM("iwOutRdmaWrites", SOFTHCA_SENDS_DONE(IB_WC_RDMA_WRITE)), \
	SOFTHCA_SUM("iwRdmaBnd", SOFTHCA_SENDS_DONE(IB_WC_BIND_MW)), \
	SOFTHCA_SUM("iwRdmaInv", SOFTHCA_SENDS_DONE(IB_WC_LOCAL_INV)), \
	{ "ip4InDiscards" }, { "ip4InTruncatedPkts" }, { "ip4InReasmRqd" }, \
	{ "ip4OutNoRoutes" }, { "ip4OutSegRqd" }, \
	{ "ip6InDiscards" }, { "ip6InTruncatedPkts" }, { "ip6InReasmRqd" }, \
	{ "ip6OutNoRoutes" }, { "ip6OutSegRqd" }, { "rxVlanErrors" }, \
	{ "tcpRetransSegs" }, { "tcpInOptErrors" }, { "tcpInProtoErrors" }

#define IRDMA_CONGESTION_COUNTERS \
	{ "cnpHandled" }, { "cnpIgnored" }, { "cnpSent" }, { "RxECNMrkd" }

#define IRDMA_IWARP_COUNTERS \
	SOFTHCA_SUM("tcpInSegs", SOFTHCA_RECEIVED_PACKETS), \
	SOFTHCA_SUM("tcpOutSegs", SOFTHCA_SENT_PACKETS)

#endif
