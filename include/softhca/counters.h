/* SPDX-License-Identifier: GPL-2.0 */
/* What the core counts, and the names that a real driver gives to those counts. */
#ifndef SOFTHCA_COUNTERS_H
#define SOFTHCA_COUNTERS_H

#include <rdma/ib_verbs.h>

/*
 * Bytes are payload, and the direct path counts the packets that it stands in for. Each run of
 * four NAK counters is in the order of the NAK codes.
 */
#define SOFTHCA_NAMED_COUNTERS(X)					\
	X(SOFTHCA_SENT_PACKETS, "sent_packets")				\
	X(SOFTHCA_SENT_BYTES, "sent_bytes")				\
	X(SOFTHCA_RECEIVED_PACKETS, "received_packets")			\
	X(SOFTHCA_RECEIVED_BYTES, "received_bytes")			\
	X(SOFTHCA_DIRECT_BYTES, "direct_bytes")				\
	X(SOFTHCA_PUSHED_REQUESTS, "pushed_requests")			\
	X(SOFTHCA_POLLED_STREAMS, "polled_streams")			\
	X(SOFTHCA_POLLED_STREAMS_ENDED, "polled_streams_ended")		\
	X(SOFTHCA_RETRANSMITTED_PACKETS, "retransmitted_packets")	\
	X(SOFTHCA_DUPLICATE_REQUESTS, "duplicate_requests")		\
	X(SOFTHCA_ACK_TIMEOUTS, "ack_timeouts")				\
	X(SOFTHCA_SENT_RNR_NAKS, "sent_rnr_naks")			\
	X(SOFTHCA_RECEIVED_RNR_NAKS, "received_rnr_naks")		\
	X(SOFTHCA_SENT_SEQUENCE_NAKS, "sent_sequence_naks")		\
	X(SOFTHCA_SENT_INVALID_NAKS, "sent_invalid_naks")		\
	X(SOFTHCA_SENT_ACCESS_NAKS, "sent_access_naks")			\
	X(SOFTHCA_SENT_OPERATION_NAKS, "sent_operation_naks")		\
	X(SOFTHCA_RECEIVED_SEQUENCE_NAKS, "received_sequence_naks")	\
	X(SOFTHCA_RECEIVED_INVALID_NAKS, "received_invalid_naks")	\
	X(SOFTHCA_RECEIVED_ACCESS_NAKS, "received_access_naks")		\
	X(SOFTHCA_RECEIVED_OPERATION_NAKS, "received_operation_naks")	\
	X(SOFTHCA_SENT_TERMINATES, "sent_terminates")			\
	X(SOFTHCA_RECEIVED_TERMINATES, "received_terminates")		\
	X(SOFTHCA_ICRC_ERRORS, "icrc_errors")				\
	X(SOFTHCA_DROPPED_MALFORMED, "dropped_malformed")		\
	X(SOFTHCA_DROPPED_NO_QP, "dropped_no_qp")			\
	X(SOFTHCA_DROPPED_WRONG_SOURCE, "dropped_wrong_source")		\
	X(SOFTHCA_DROPPED_BAD_PKEY, "dropped_bad_pkey")			\
	X(SOFTHCA_DROPPED_BAD_QKEY, "dropped_bad_qkey")			\
	X(SOFTHCA_DROPPED_UNDELIVERABLE, "dropped_undeliverable")	\
	X(SOFTHCA_DROPPED_BACKLOG, "dropped_backlog")			\
	X(SOFTHCA_DROPPED_NO_ROUTE, "dropped_no_route")			\
	X(SOFTHCA_DROPPED_OVER_MTU, "dropped_over_mtu")			\
	X(SOFTHCA_DROPPED_NO_MEMORY, "dropped_no_memory")		\
	X(SOFTHCA_DROPPED_PORT_DOWN, "dropped_port_down")		\
	X(SOFTHCA_INJECTED_DROPS, "injected_drops")			\
	X(SOFTHCA_INJECTED_DUPLICATES, "injected_duplicates")		\
	X(SOFTHCA_INJECTED_REORDERS, "injected_reorders")		\
	X(SOFTHCA_INJECTED_CORRUPTIONS, "injected_corruptions")		\
	X(SOFTHCA_INJECTED_DELAYS, "injected_delays")			\
	X(SOFTHCA_INJECTED_QP_FAILURES, "injected_qp_failures")		\
	X(SOFTHCA_INJECTED_VERB_FAILURES, "injected_verb_failures")	\
	X(SOFTHCA_INJECTED_FATAL_EVENTS, "injected_fatal_events")	\
	X(SOFTHCA_MISUSES, "misuses")					\
	X(SOFTHCA_MISUSE_ERRORS, "misuse_errors")

#define SOFTHCA_ENUMERATOR(enumerator, name)	enumerator,

enum softhca_counter {
	SOFTHCA_NAMED_COUNTERS(SOFTHCA_ENUMERATOR)
	SOFTHCA_COUNTERS,

	/* The rest have no names of ours, and show only as a vendor's counters. */
	SOFTHCA_RECEIVED_SENDS,
	SOFTHCA_RECEIVED_WRITES,
	SOFTHCA_RECEIVED_READS,
	SOFTHCA_RECEIVED_ATOMICS,
	SOFTHCA_DC_CONNECTS,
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
