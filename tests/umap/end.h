/* SPDX-License-Identifier: GPL-2.0 */
/* One end of a connection, made with the library. Any failure fails the case. */
#ifndef UMAP_END_H
#define UMAP_END_H

#include <softhca/umap.h>

#include "check.h"

#define BUFFER_SIZE	(256 * 1024)
#define CQ_ENTRIES	255
#define ALL_ACCESS	(UMAP_REMOTE_WRITE | UMAP_REMOTE_READ | UMAP_REMOTE_ATOMIC)

/* Messages of send_numbered() take turns in this many places of the buffer. */
#define NUMBERED_SIZE	100
#define NUMBERED_PLACES	1024

/* A case may set @attr and @cq_entries first; what it leaves zero gets a default. */
struct end {
	struct umap_qp_attr attr;
	uint32_t cq_entries;
	struct umap_device *device;
	struct umap_region *region;
	struct umap_qp *qp;
	uint8_t *bytes;
};

/* A context of its own, with two CQs and a zeroed buffer. A copy can then get another QP. */
void open_end(struct end *end);
void add_qp(struct end *end);
void join(struct end *a, struct end *b, const struct umap_path *path);
/* All of the above, for whichever steps have not been done. */
void connect_ends(struct end *a, struct end *b);

struct umap_sge part_of(const struct end *end, size_t offset, uint32_t length);
/* A signalled request with one buffer, aimed at the start of @peer's. */
struct umap_send request_for(enum umap_opcode opcode, const struct umap_sge *sge,
			     const struct end *peer);

struct umap_completion await(struct umap_cq *cq);
struct umap_completion expect_completion(struct umap_cq *cq, uint64_t id, enum umap_status status);
void expect_empty(struct umap_cq *cq);
struct umap_event expect_event(const struct end *end, enum umap_event_type type);
/* Posts a request, and waits for it to succeed. */
struct umap_completion perform(const struct end *end, const struct umap_send *send);
/* Returns once @peer has completed all that @end has sent to it. */
void settle(const struct end *end, const struct end *peer);

/* Messages whose id, and whose contents, follow from @number. */
struct umap_sge numbered_place(const struct end *end, uint32_t number);
void post_numbered_recv(const struct end *end, uint32_t number);
void send_numbered(const struct end *end, uint32_t number, uint32_t flags);
void expect_numbered(const struct end *end, uint32_t number);
/* Leaves the completions of @count messages in the receive CQ of @to. */
void deliver(const struct end *from, const struct end *to, uint32_t first, uint32_t count);

#endif
