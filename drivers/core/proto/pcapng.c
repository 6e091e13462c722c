// SPDX-License-Identifier: GPL-2.0
/* Building the blocks of a pcapng file. */
#include <linux/kernel.h>
#include <linux/string.h>
#include <rdma/ib_verbs.h>

#include "proto/pcapng.h"

#define SECTION_HEADER_BLOCK	0x0a0d0d0a
#define INTERFACE_BLOCK		1
#define ENHANCED_PACKET_BLOCK	6
#define BYTE_ORDER_MAGIC	0x1a2b3c4d

#define OPT_ENDOFOPT		0
#define IF_NAME			2
#define IF_TSRESOL		9
#define EPB_FLAGS		2
#define EPB_DROPCOUNT		4

#define LINKTYPE_RAW		101
#define LINKTYPE_UPPER_PDU	252
#define PDU_DISSECTOR_NAME	12

/* Wireshark 4.0 does not read LINKTYPE_INFINIBAND, so each such packet names its dissector. */
static const struct {
	__be16 tag;
	__be16 length;
	char name[12];
	__be32 end;
} lrh_prefix = { cpu_to_be16(PDU_DISSECTOR_NAME), cpu_to_be16(12), "infiniband" };

static void begin_block(struct softhca_pcapng_block *block, u32 type)
{
	block->header = (struct softhca_pcapng_header) { type, sizeof(block->header) };
}

/* Return: room for @size more bytes, which are padded to a whole word. */
static void *extend_block(struct softhca_pcapng_block *block, size_t size)
{
	u8 *room = block->body + block->header.length - sizeof(block->header);

	memset(room + size, 0, ALIGN(size, 4) - size);
	block->header.length += ALIGN(size, 4);
	return room;
}

static void put_word(struct softhca_pcapng_block *block, u32 word)
{
	memcpy(extend_block(block, sizeof(word)), &word, sizeof(word));
}

static void put_halves(struct softhca_pcapng_block *block, u16 first, u16 second)
{
	u16 halves[] = { first, second };

	memcpy(extend_block(block, sizeof(halves)), halves, sizeof(halves));
}

static void put_option(struct softhca_pcapng_block *block, u16 code, const void *value, u16 size)
{
	put_halves(block, code, size);
	memcpy(extend_block(block, size), value, size);
}

static void end_block(struct softhca_pcapng_block *block)
{
	put_halves(block, OPT_ENDOFOPT, 0);
	put_word(block, block->header.length + sizeof(u32));
}

void softhca_pcapng_section(struct softhca_pcapng_block *block)
{
	begin_block(block, SECTION_HEADER_BLOCK);
	put_word(block, BYTE_ORDER_MAGIC);
	/* This is version 1.0, and the section's length is not known. */
	put_halves(block, 1, 0);
	put_word(block, U32_MAX);
	put_word(block, U32_MAX);
	end_block(block);
}

void softhca_pcapng_interface(struct softhca_pcapng_block *block, enum softhca_pcapng_link link,
			      const char *name)
{
	u8 decimals = 9;

	begin_block(block, INTERFACE_BLOCK);
	put_halves(block, link == SOFTHCA_PCAPNG_LRH ? LINKTYPE_UPPER_PDU : LINKTYPE_RAW, 0);
	put_word(block, sizeof(lrh_prefix) + SOFTHCA_PCAPNG_MAX_PACKET);
	put_option(block, IF_NAME, name, strnlen(name, IB_DEVICE_NAME_MAX));
	put_option(block, IF_TSRESOL, &decimals, sizeof(decimals));
	end_block(block);
}

/* Return: where the caller is to put the packet's captured bytes. */
void *softhca_pcapng_packet(struct softhca_pcapng_block *block,
			    const struct softhca_pcapng_packet *packet)
{
	u32 prefix = packet->link == SOFTHCA_PCAPNG_LRH ? sizeof(lrh_prefix) : 0;
	u32 flags = packet->direction;
	u8 *data;

	begin_block(block, ENHANCED_PACKET_BLOCK);
	put_word(block, packet->interface);
	put_word(block, upper_32_bits(packet->time));
	put_word(block, lower_32_bits(packet->time));
	put_word(block, prefix + packet->captured);
	put_word(block, prefix + packet->length);
	data = extend_block(block, prefix + packet->captured);
	memcpy(data, &lrh_prefix, prefix);
	put_option(block, EPB_FLAGS, &flags, sizeof(flags));
	if (packet->lost)
		put_option(block, EPB_DROPCOUNT, &packet->lost, sizeof(packet->lost));
	end_block(block);
	return data + prefix;
}
