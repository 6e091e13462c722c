// SPDX-License-Identifier: GPL-2.0
/*
 * Showing a stream to captures. Each frame and FPDU is dressed as a TCP segment of its own, so a
 * capture has the connection's bytes, and none of TCP's handshakes, ACKs or retransmissions.
 */
#include <net/ip6_checksum.h>
#include <net/tcp.h>

#include "link/capture.h"
#include "link/iwarp/record.h"

#define HEADERS		(sizeof(struct ipv6hdr) + sizeof(struct tcphdr))
#define MAX_PAYLOAD	(SOFTHCA_PCAPNG_MAX_PACKET - HEADERS)

static void push_ipv4(struct sk_buff *skb, struct tcphdr *tcp, __be32 from, __be32 to)
{
	struct iphdr *ip;

	tcp->check = tcp_v4_check(skb->len, from, to, csum_partial(tcp, skb->len, 0));
	ip = skb_push(skb, sizeof(*ip));
	*ip = (struct iphdr) {
		.version = IPVERSION,
		.ihl = sizeof(*ip) / 4,
		.tot_len = htons(skb->len),
		.frag_off = htons(IP_DF),
		.ttl = IPDEFTTL,
		.protocol = IPPROTO_TCP,
	};
	ip->saddr = from;
	ip->daddr = to;
	ip_send_check(ip);
}

static void push_ipv6(struct sk_buff *skb, struct tcphdr *tcp, const struct in6_addr *from,
		      const struct in6_addr *to)
{
	u32 length = skb->len;
	struct ipv6hdr *ip;

	tcp->check = tcp_v6_check(length, from, to, csum_partial(tcp, length, 0));
	ip = skb_push(skb, sizeof(*ip));
	ip6_flow_hdr(ip, 0, 0);
	ip->payload_len = htons(length);
	ip->nexthdr = IPPROTO_TCP;
	ip->hop_limit = IPDEFTTL;
	ip->saddr = *from;
	ip->daddr = *to;
}

static void push_headers(struct sk_buff *skb, const union softhca_address *from,
			 const union softhca_address *to, u32 position, u32 acknowledged)
{
	struct tcphdr *tcp = skb_push(skb, sizeof(*tcp));

	/* Sequence numbers count from the SYN, which takes one. */
	*tcp = (struct tcphdr) {
		.source = from->v4.sin_port,
		.dest = to->v4.sin_port,
		.seq = htonl(position + 1),
		.ack_seq = htonl(acknowledged + 1),
		.doff = sizeof(*tcp) / 4,
		.psh = 1,
		.ack = 1,
		.window = htons(U16_MAX),
	};
	if (from->any.sa_family == AF_INET)
		push_ipv4(skb, tcp, from->v4.sin_addr.s_addr, to->v4.sin_addr.s_addr);
	else
		push_ipv6(skb, tcp, &from->v6.sin6_addr, &to->v6.sin6_addr);
}

/* @bytes are the next of their direction. */
void softhca_stream_record(const struct softhca_stream *stream, const u8 *bytes, u32 size,
			   enum softhca_pcapng_direction direction)
{
	for (u32 done = 0; done < size; done += MAX_PAYLOAD) {
		u32 length = min_t(u32, size - done, MAX_PAYLOAD);
		struct sk_buff *skb = alloc_skb(HEADERS + length, GFP_ATOMIC | __GFP_NOWARN);

		if (!skb)
			return;
		skb_reserve(skb, HEADERS);
		skb_put_data(skb, bytes + done, length);
		if (direction == SOFTHCA_PCAPNG_OUTBOUND)
			push_headers(skb, &stream->local, &stream->remote,
				     stream->out.position + done, stream->in.position);
		else
			push_headers(skb, &stream->remote, &stream->local,
				     stream->in.position + done, stream->out.position);
		local_bh_disable();
		softhca_capture_packet(stream->dev, skb, SOFTHCA_PCAPNG_IP, direction);
		local_bh_enable();
		consume_skb(skb);
	}
}
