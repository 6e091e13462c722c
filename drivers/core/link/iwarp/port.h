/* SPDX-License-Identifier: GPL-2.0 */
/* The iWARP link layer, which carries streams and no packets. */
#ifndef SOFTHCA_LINK_IWARP_PORT_H
#define SOFTHCA_LINK_IWARP_PORT_H

#include "link/link.h"

struct softhca_stream;

struct softhca_iwarp_port {
	spinlock_t lock;		/* streams */
	struct list_head streams;
	bool detaching;			/* each stream must end now */
};

void softhca_iwarp_port_add(struct softhca_stream *stream);
void softhca_iwarp_port_remove(struct softhca_stream *stream);

#endif
