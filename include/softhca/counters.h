/* SPDX-License-Identifier: GPL-2.0 */
/* What the core counts, and the names that a real driver gives to those counts. */
#ifndef SOFTHCA_COUNTERS_H
#define SOFTHCA_COUNTERS_H

#include <rdma/ib_verbs.h>

/* Bytes are payload. The direct link counts the packets that it stands in for. */
enum softhca_counter {
	SOFTHCA_SENT_PACKETS,
	SOFTHCA_SENT_BYTES,
	SOFTHCA_RECEIVED_PACKETS,
	SOFTHCA_RECEIVED_BYTES,
	SOFTHCA_DIRECT_BYTES,
	SOFTHCA_RETRANSMITTED_PACKETS,
	SOFTHCA_DUPLICATE_REQUESTS,
	SOFTHCA_ACK_TIMEOUTS,
	SOFTHCA_SENT_RNR_NAKS,
	SOFTHCA_RECEIVED_RNR_NAKS,
	/* Each run of four is in the order of the NAK codes. */
	SOFTHCA_SENT_SEQUENCE_NAKS,
	SOFTHCA_SENT_INVALID_NAKS,
	SOFTHCA_SENT_ACCESS_NAKS,
	SOFTHCA_SENT_OPERATION_NAKS,
	SOFTHCA_RECEIVED_SEQUENCE_NAKS,
	SOFTHCA_RECEIVED_INVALID_NAKS,
	SOFTHCA_RECEIVED_ACCESS_NAKS,
	SOFTHCA_RECEIVED_OPERATION_NAKS,
	SOFTHCA_ICRC_ERRORS,
	SOFTHCA_DROPPED_MALFORMED,
	SOFTHCA_DROPPED_NO_QP,
	SOFTHCA_DROPPED_WRONG_SOURCE,
	SOFTHCA_DROPPED_BAD_PKEY,
	SOFTHCA_DROPPED_BAD_QKEY,
	SOFTHCA_DROPPED_UNDELIVERABLE,
	SOFTHCA_DROPPED_BACKLOG,
	SOFTHCA_DROPPED_NO_ROUTE,
	SOFTHCA_DROPPED_OVER_MTU,
	SOFTHCA_DROPPED_NO_MEMORY,
	SOFTHCA_DROPPED_PORT_DOWN,
	SOFTHCA_INJECTED_DROPS,
	SOFTHCA_INJECTED_DUPLICATES,
	SOFTHCA_INJECTED_REORDERS,
	SOFTHCA_INJECTED_CORRUPTIONS,
	SOFTHCA_INJECTED_DELAYS,
	SOFTHCA_INJECTED_QP_FAILURES,
	SOFTHCA_INJECTED_VERB_FAILURES,
	SOFTHCA_INJECTED_FATAL_EVENTS,
	SOFTHCA_COUNTERS,

	/* The rest have no names of ours, and show only as a vendor's counters. */
	SOFTHCA_RECEIVED_SENDS,
	SOFTHCA_RECEIVED_WRITES,
	SOFTHCA_RECEIVED_READS,
	/* Each of these starts a range, which a macro below indexes. */
	SOFTHCA_SENDS_BY_OPCODE,
	SOFTHCA_SENDS_BY_STATUS = SOFTHCA_SENDS_BY_OPCODE + IB_WC_REG_MR + 1,
	SOFTHCA_RECVS_BY_STATUS = SOFTHCA_SENDS_BY_STATUS + IB_WC_GENERAL_ERR + 1,
	SOFTHCA_TRAFFIC_BY_KIND = SOFTHCA_RECVS_BY_STATUS + IB_WC_GENERAL_ERR + 1,
	SOFTHCA_ALL_COUNTERS = SOFTHCA_TRAFFIC_BY_KIND + 16
};

/* The four properties that select a traffic counter. */
enum softhca_traffic {
	SOFTHCA_IN = 0,
	SOFTHCA_OUT = BIT(0),
	SOFTHCA_IPV4 = 0,
	SOFTHCA_IPV6 = BIT(1),
	SOFTHCA_UNICAST = 0,
	SOFTHCA_MULTICAST = BIT(2),
	SOFTHCA_PACKETS = 0,
	/* Payload, and the IP header, UDP header, BTH and ICRC of each packet. */
	SOFTHCA_OCTETS = BIT(3),
};

/* Send requests that have succeeded, signalled or not, by their enum ib_wc_opcode. */
#define SOFTHCA_SENDS_DONE(opcode)	(SOFTHCA_SENDS_BY_OPCODE + (opcode))
/* CQEs, by their enum ib_wc_status. */
#define SOFTHCA_SEND_CQES(status)	(SOFTHCA_SENDS_BY_STATUS + (status))
#define SOFTHCA_RECV_CQES(status)	(SOFTHCA_RECVS_BY_STATUS + (status))
#define SOFTHCA_TRAFFIC(kind)		(SOFTHCA_TRAFFIC_BY_KIND + (kind))

#define SOFTHCA_MAX_VENDOR_COUNTERS	48

/**
 * struct softhca_vendor_counter - a file that the real driver has in hw_counters/
 * @name: the file's
 * @terms: the core's counters of which it is the sum
 * @num_terms: 0 for an event that cannot happen in software
 */
struct softhca_vendor_counter {
	const char *name;
	const u16 *terms;
	unsigned int num_terms;
};

#define SOFTHCA_SUM(counter_name, ...) {					\
	.name = counter_name,							\
	.terms = (const u16[]){ __VA_ARGS__ },					\
	.num_terms = sizeof((const u16[]){ __VA_ARGS__ }) / sizeof(u16),	\
}

/**
 * enum softhca_pma_counters - what the real driver has in a RoCE port's counters/
 * @SOFTHCA_PMA_NONE: there is no such directory
 * @SOFTHCA_PMA_UNREADABLE: the files exist, but reading one fails with EINVAL
 * @SOFTHCA_PMA_32_BITS: the PortCounters attribute, whose counts stop at 2^32 - 1
 * @SOFTHCA_PMA_64_BITS: the PortCountersExtended attribute as well
 */
enum softhca_pma_counters {
	SOFTHCA_PMA_NONE,
	SOFTHCA_PMA_UNREADABLE,
	SOFTHCA_PMA_32_BITS,
	SOFTHCA_PMA_64_BITS,
};

#endif
