/* SPDX-License-Identifier: GPL-2.0 */
/* Putting a segment on the stream, for the requester and the responder. */
#ifndef SOFTHCA_TRANSPORT_IWARP_TX_H
#define SOFTHCA_TRANSPORT_IWARP_TX_H

#include "link/iwarp/stream.h"
#include "transport/iwarp/qp.h"

/* The vendors' counters go by the kind of address alone. */
static inline void softhca_iw_count(const struct softhca_device *dev,
				    const struct softhca_stream *stream,
				    enum softhca_traffic direction, u32 fpdus, u32 bytes)
{
	union ib_gid kind = {};

	if (stream->remote.any.sa_family == AF_INET)
		ipv6_addr_set_v4mapped(0, (struct in6_addr *)&kind);
	softhca_count_many(dev, direction ? SOFTHCA_SENT_PACKETS : SOFTHCA_RECEIVED_PACKETS, fpdus);
	softhca_count_many(dev, direction ? SOFTHCA_SENT_BYTES : SOFTHCA_RECEIVED_BYTES, bytes);
	softhca_count_traffic(dev, direction, &kind, 0, fpdus, bytes);
}

/* Return: where the payload of @seg goes, or NULL. Nothing is sent unless the next one follows. */
static inline u8 *softhca_iw_begin_segment(struct softhca_stream *stream,
					   const struct softhca_ddp_segment *seg)
{
	u32 header = softhca_ddp_header_size(seg->opcode);
	u8 *ulpdu = stream->dropped ? NULL : softhca_stream_room(stream, header + seg->length, false);

	if (!ulpdu)
		return NULL;
	softhca_ddp_build(seg, ulpdu);
	return ulpdu + header;
}

static inline void softhca_iw_end_segment(struct softhca_iw_qp *iw, struct softhca_stream *stream,
					  struct softhca_pass *pass,
					  const struct softhca_ddp_segment *seg)
{
	softhca_stream_put_ulpdu(stream, softhca_ddp_header_size(seg->opcode) + seg->length);
	WRITE_ONCE(iw->fpdus_sent, iw->fpdus_sent + 1);
	softhca_pass_charge(pass, seg->length);
	softhca_iw_count(stream->dev, stream, SOFTHCA_OUT, 1, seg->length);
}

#endif
