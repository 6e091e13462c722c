/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_LINK_IWARP_RECORD_H
#define SOFTHCA_LINK_IWARP_RECORD_H

#include "link/iwarp/stream.h"
#include "proto/pcapng.h"

void softhca_stream_record(const struct softhca_stream *stream, const u8 *bytes, u32 size,
			   enum softhca_pcapng_direction direction);

#endif
