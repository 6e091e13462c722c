/* SPDX-License-Identifier: GPL-2.0 */
/* The blocks of a pcapng file, in this machine's byte order. */
#ifndef SOFTHCA_PROTO_PCAPNG_H
#define SOFTHCA_PROTO_PCAPNG_H

#include <linux/sizes.h>
#include <linux/types.h>

/* A longer packet is cut, and no link layer accepts one. */
#define SOFTHCA_PCAPNG_MAX_PACKET	SZ_8K

/* What a packet starts with. */
enum softhca_pcapng_link {
	SOFTHCA_PCAPNG_IP,
	SOFTHCA_PCAPNG_LRH,
};

enum softhca_pcapng_direction {
	SOFTHCA_PCAPNG_INBOUND = 1,
	SOFTHCA_PCAPNG_OUTBOUND,
};

/* @length is that of the whole block. */
struct softhca_pcapng_header {
	u32 type;
	u32 length;
};

/* The body has room for a packet with its fields and options. */
struct softhca_pcapng_block {
	struct softhca_pcapng_header header;
	u8 body[SOFTHCA_PCAPNG_MAX_PACKET + 128];
};

/**
 * struct softhca_pcapng_packet - what a file says about a packet
 * @link: that of its interface
 * @interface: how many interface blocks came before that interface's
 * @time: in nanoseconds since 1970
 * @lost: how many packets are missing before this one
 * @captured: how many of its @length bytes the block holds
 */
struct softhca_pcapng_packet {
	enum softhca_pcapng_link link;
	enum softhca_pcapng_direction direction;
	u32 interface;
	u64 time;
	u64 lost;
	u32 length;
	u32 captured;
};

void softhca_pcapng_section(struct softhca_pcapng_block *block);
void softhca_pcapng_interface(struct softhca_pcapng_block *block, enum softhca_pcapng_link link,
			      const char *name);
void *softhca_pcapng_packet(struct softhca_pcapng_block *block,
			    const struct softhca_pcapng_packet *packet);

#endif
