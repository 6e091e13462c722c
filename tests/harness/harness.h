/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that a test case needs. A case runs in a process of its own, and
 * the first failed check ends it, so no helper returns an error.
 */
#ifndef HARNESS_H
#define HARNESS_H

#include <endian.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <stdnoreturn.h>
#include <string.h>
#include <netinet/in.h>
#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>

#include "profile.h"

#define KIB 1024UL
#define MIB (1024 * KIB)
#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))
#define PORT 1
#define GRH_BYTES 40
#define QKEY 0x11223344

static inline size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* Cases: main.c and runner.c */

/* With a separate peer, the case runs again with the two sides exchanged. */
#define BOTH_ROLES 0x40000000
/* --quick leaves the case out. */
#define SLOW 0x20000000
/* Slower still: the case runs only when a glob selects it. */
#define ON_REQUEST 0x10000000
#define CASE_FLAGS (BOTH_ROLES | SLOW | ON_REQUEST)

struct test_case {
	const char *name;	/* group/case */
	unsigned int needs;	/* enum feature on both sides, and CASE_FLAGS */
	bool (*applies)(void);	/* a further condition on the two sides, if there is one */
	void (*plain)(void);
	void (*with_arg)(long arg);
	long arg;
	struct test_case *next;
};

void case_register(struct test_case *test);

#define REGISTER_CASE(id, ...)							\
	static void __attribute__((constructor)) register_##id(void)		\
	{									\
		static struct test_case test = { __VA_ARGS__ };			\
										\
		case_register(&test);						\
	}

/* Followed by the body of the case. After @flags may come ".applies = function". */
#define TEST(group, title, flags, ...)						\
	static void group##_##title(void);					\
	REGISTER_CASE(group##_##title, .name = #group "/" #title,		\
		      .needs = (flags), .plain = group##_##title, __VA_ARGS__)	\
	static void group##_##title(void)

/* A case that calls function(value). */
#define TEST_WITH(group, title, flags, function, value, ...)			\
	REGISTER_CASE(group##_##title, .name = #group "/" #title,		\
		      .needs = (flags), .with_arg = (function), .arg = (value),	\
		      __VA_ARGS__)

struct settings {
	__u64 seed;
	unsigned int wait_seconds;
	bool quick;
	bool lossy;
	bool patient;		/* under loss, and in the cases that are ON_REQUEST */
	bool verbose;
	bool wr_api;		/* post sends with ibv_wr_*() on a side that has them */
};

extern struct settings settings;

/* Returns false if the case failed. */
bool case_run(const struct test_case *test, int number, bool reversed);
bool case_matches(const char *name, const char *glob);

/* Checks: check.c */

#define __printf(string, first) __attribute__((format(printf, string, first)))
#define EXIT_SKIPPED 77

/* Shared with the parent, which reports them however the case ends. */
struct verdict {
	char step[160];
	char reason[400];
};

extern struct verdict *verdict;

noreturn __printf(2, 3) void fail_at(const char *where, const char *format, ...);
noreturn __printf(1, 2) void skip(const char *format, ...);
/* Names what the case is doing, for the report of a failure. */
__printf(1, 2) void step(const char *format, ...);
void check_equal(const char *where, const char *what, long long got, long long want);
void check_call(const char *where, const char *call, int result);
void *check_made(const char *where, const char *call, void *object);

#define QUOTED(text) #text
#define EXPANDED(macro) QUOTED(macro)
#define HERE (__FILE__ ":" EXPANDED(__LINE__))
#define FAIL(...) fail_at(HERE, __VA_ARGS__)
#define CHECK(condition) check_equal(HERE, #condition, !!(condition), true)
#define CHECK_EQ(got, want) check_equal(HERE, #got, got, want)
/* The call returns 0. */
#define MUST(call) check_call(HERE, #call, call)
/* The call returns an object. */
#define MADE(call) check_made(HERE, #call, call)
/* The errno with which a call that returns an object failed; -1 if it succeeded. */
#define REFUSAL(call) (errno = 0, (call) ? -1 : errno)

/* Providers return an errno, its negative, or -1 with errno set. */
int error_of(int result);
__u64 now_us(void);
__u64 random_below(__u64 bound);

struct patience {
	__u64 deadline;
	unsigned int rounds;
};

unsigned int wait_seconds(void);
/* Yields, and returns false once a condition has been awaited for too long. */
bool keep_waiting(struct patience *patience);
/* Gives something that must not happen the time to happen. */
void settle(void);

/* Ownership: owned.c. Objects are destroyed, and that checked, in reverse order. */

enum kind {
	OWN_HEAP, OWN_BUFFER, OWN_CONTEXT, OWN_PD, OWN_MR, OWN_MW, OWN_CHANNEL, OWN_CQ, OWN_QP,
	OWN_SRQ, OWN_AH, OWN_XRCD, OWN_TD, OWN_DM, OWN_CM_CHANNEL, OWN_CM_ID, OWN_CM_QP,
};

void *own(enum kind kind, void *object);
#define OWN(kind, call) own(OWN_##kind, check_made(HERE, #call, call))
void *zalloc(size_t bytes);
/* Destroys one object now. */
void release(void *object);
/* For an object that the case has destroyed itself. */
void disown(void *object);
/* release_since(owned_mark()) brackets objects that one round of a loop makes. */
size_t owned_mark(void);
void release_since(size_t mark);

/* The two devices: side.c. They may be the same one, opened twice. */

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

struct side {
	const char *name;
	int netns;		/* a descriptor */
	int gid_index;		/* negative: address by LID alone */
	union ibv_gid gid;
	union address address;	/* on iWARP, whose GID is the MAC */
	struct ibv_device *device;
	struct ibv_device_attr attr;
	struct ibv_port_attr port;
	const struct profile *profile;
	unsigned int features;
	/* Valid inside a case. */
	struct ibv_context *context;
	struct ibv_pd *pd;
};

/* Unless a case says otherwise, @local makes the requests and @peer answers. */
extern struct side *local, *peer;

void side_probe(struct side *side, const char *netns);
void side_open(struct side *side);
/* Moves the caller into the side's network namespace. */
void side_enter(const struct side *side);
/* Makes both sides address each other by GID @index for the rest of the case. */
void sides_use_gid(int index);
/* The same for the first address of @family that is not link-local, on iWARP. */
void sides_use_family(int family);
bool side_is_ethernet(const struct side *side);
bool side_is_iwarp(const struct side *side);
/* Where rdma_cm finds a side that is on Ethernet. */
union address side_address(const struct side *side, __be16 port);
struct ibv_ah_attr side_path(const struct side *from, const struct side *to);
enum ibv_mtu common_mtu(void);
/* A function of the local provider's own library, which the programs do not link. */
void *provider_function(const char *name);
#define PROVIDER(function) ((typeof(function) *)provider_function(#function))
const char *feature_name(unsigned int features);
void print_features(const char *adapter);
bool is_for_another_provider(const struct profile *own, const char *name);
const struct profile *profile_find(const struct side *side);
unsigned int profile_features(const struct profile *profile, const struct side *side);

static inline const char *provider_of(const struct profile *profile)
{
	return profile->provider ?: profile->name;
}

static inline bool both_have(unsigned int features)
{
	return !(features & ~(local->features & peer->features));
}

static inline bool has_bug(const struct side *side, enum bug bug)
{
	return side->profile->bugs & bug;
}

static inline bool has_quirk(const struct side *side, enum quirk quirk)
{
	return side->profile->quirks & quirk;
}

static inline size_t mtu_bytes(enum ibv_mtu mtu)
{
	return 128UL << mtu;
}

/* Memory: buffer.c */

#define ACCESS_RW (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ)
#define BLANK 0xa5
#define GUARD_BYTES 200

/* A registered region that is not page-aligned, with guard bytes on both sides. */
struct buffer {
	__u8 *data;
	size_t size;
	struct ibv_mr *mr;
	void *mapping;
	size_t mapped;
};

/* The buffer starts blank. */
struct buffer *buffer_in(struct ibv_pd *pd, size_t size, unsigned int access);
struct buffer *buffer_new(const struct side *side, size_t size);
/* A new buffer that holds pattern @tag. */
struct buffer *buffer_filled(const struct side *side, size_t size, __u64 tag);
int buffer_unmap(struct buffer *buffer);
void buffer_blank(struct buffer *buffer);
struct ibv_sge buffer_sge(const struct buffer *buffer, size_t offset, size_t length);

/* An iWARP WRITE completes before it lands. While this is set, a check waits for its pattern. */
extern bool write_may_be_on_its_way;

/* Each byte of a pattern depends on the seed, the tag and its position, counted from @from. */
void pattern_fill(void *data, size_t length, __u64 tag, size_t from);
void pattern_check(const char *where, const void *data, size_t length, __u64 tag,
		   size_t from);
void blank_check(const char *where, const void *data, size_t length);
void buffer_check(const char *where, const struct buffer *buffer, size_t offset,
		  size_t length, __u64 tag);

#define CHECK_PATTERN(data, length, tag, from) pattern_check(HERE, data, length, tag, from)
#define CHECK_BLANK(data, length) blank_check(HERE, data, length)
/* The range holds the start of pattern @tag; all else, guards included, is blank. */
#define CHECK_ONLY(buffer, offset, length, tag) buffer_check(HERE, buffer, offset, length, tag)
#define CHECK_UNTOUCHED(buffer) buffer_check(HERE, buffer, 0, 0, 0)

/* Queue pairs: qp.c */

#define RETRY_FOR_EVER 7

struct qp_options {
	enum ibv_qp_type type;
	struct ibv_qp_cap cap;
	bool signal_all;
	__u32 create_flags;
	bool one_cq;		/* for both queues */
	bool channel;		/* give the CQs a completion channel */
	struct ibv_cq *send_cq;	/* NULL: make one that holds the whole queue */
	struct ibv_cq *recv_cq;
	struct ibv_srq *srq;
	unsigned int access;
	enum ibv_mtu mtu;
	__u32 psn;
	__u8 timeout;
	__u8 retries;
	__u8 rnr_retries;
	__u8 rnr_timer;
	__u8 reads;		/* outstanding, each way */
};

struct end {
	struct side *side;
	struct qp_options options;
	struct ibv_qp_cap cap;	/* as creation returned it */
	struct ibv_qp *qp;
	struct ibv_cq *send_cq;
	struct ibv_cq *recv_cq;
	struct ibv_comp_channel *channel;
	struct rdma_cm_id *id;	/* on iWARP, once connected */
	/* UD and a DCI: where sends go. */
	struct ibv_ah *ah;
	__u32 remote_qpn;
	__u64 dc_key;		/* a DCT's own, or that which a DCI shows */
	struct mlx5dv_qp_ex *dci;
};

struct pair {
	struct end *a;		/* on @local */
	struct end *b;		/* on @peer */
};

struct qp_options qp_defaults(enum ibv_qp_type type);
struct ibv_cq *cq_new(const struct side *side, int entries);
struct ibv_srq *srq_new(const struct side *side, __u32 depth, __u32 sges);
struct ibv_ah *ah_new(const struct side *side, struct ibv_ah_attr attr);
/* The QP is left in RESET. */
struct end *end_new(struct side *side, const struct qp_options *options);
/* Fills in what takes @end to INIT, RTR or RTS, and returns the mask. */
int end_transition(const struct end *end, const struct end *remote, enum ibv_qp_state state,
		   struct ibv_qp_attr *attr);
void end_advance(struct end *end, const struct end *remote, enum ibv_qp_state state);
/* From RESET to RTS; needs F_BY_HAND. */
void end_connect(struct end *end, const struct end *remote);
/* For the transitions that take no attribute; returns an errno. */
int end_set_state(struct end *end, enum ibv_qp_state state);
enum ibv_qp_state end_state(const struct end *end);
/* On iWARP, @a is the active side. */
struct pair pair_join(struct end *a, struct end *b);
struct pair pair_with(const struct qp_options *options);
struct pair pair_new(enum ibv_qp_type type);

/* rdma_cm: cm.c. Each id has a channel of its own, but for a request's, which has its listener's. */

struct cm_event {
	enum rdma_cm_event_type type;
	int status;
	struct rdma_cm_id *id;
	__u8 responder_resources, initiator_depth;
	size_t length;
	__u8 data[UINT8_MAX];
};

struct rdma_cm_id *cm_id_new(const struct side *side);
struct rdma_cm_id *cm_bind(const struct side *side, __be16 port);
struct rdma_cm_id *cm_listen(const struct side *side, __be16 port);
/* An id that is ready for rdma_connect(). */
struct rdma_cm_id *cm_resolve(const struct side *from, const struct side *to, __be16 port);
/* The case owns the id that a request brings. */
struct cm_event cm_next(const char *where, struct rdma_cm_id *id);
struct cm_event cm_expect(const char *where, struct rdma_cm_id *id, enum rdma_cm_event_type type);
/* Takes an iWARP QP to RTR, and returns what connects or accepts with it. */
struct rdma_conn_param cm_prepare(struct end *end, const struct side *remote);
void cm_join(struct end *active, struct end *passive, struct rdma_cm_id *listener);

#define NEXT_CM_EVENT(id) cm_next(HERE, id)
#define EXPECT_CM_EVENT(id, type) cm_expect(HERE, id, RDMA_CM_EVENT_##type)

/* DC: dc.c. Both sides need F_DC. An end has one CQ, and a DCT gets an SRQ if it has none. */

struct qp_options dc_defaults(void);
struct ibv_qp *dc_try_create(const struct end *end, bool target);
/* The QP is left in RESET. */
struct end *dc_end_new(struct side *side, const struct qp_options *options, bool target);
/* As end_transition(). */
int dc_transition(const struct end *end, enum ibv_qp_state state, struct ibv_qp_attr *attr);
/* From RESET to RTS, or for a DCT to RTR. */
void dc_start(struct end *end);
struct end *dct_new(struct side *side, const struct qp_options *options);
struct end *dci_new(struct side *side, const struct qp_options *options, const struct end *dct);
/* The requests that are posted from now on go to @dct. */
void dci_aim(struct end *dci, const struct end *dct);
/* Gives that address to the request that ibv_wr_*() is building. */
void dci_set_address(const struct end *dci);
/* A DCI on @local, aimed at a DCT on @peer. */
struct pair dc_pair_with(const struct qp_options *options);
struct pair dc_pair_new(void);

/* Work requests: work.c */

/* A signalled request with one SGE. Once made it stays valid until the case ends. */
struct ibv_send_wr *wr_new(enum ibv_wr_opcode opcode, __u64 id, struct ibv_sge sge);
struct ibv_send_wr *wr_rdma(enum ibv_wr_opcode opcode, __u64 id, struct ibv_sge sge,
			    const struct buffer *remote, size_t offset);
struct ibv_send_wr *wr_atomic(enum ibv_wr_opcode opcode, __u64 id, struct ibv_sge sge,
			      const struct buffer *remote, size_t offset);
/* Addresses UD requests that have no address yet; returns an errno. */
int try_send(struct end *end, struct ibv_send_wr *wr);
/* Posts to the SRQ if the QP has one; returns an errno. */
int try_recv_list(struct end *end, __u64 id, struct ibv_sge *sges, int count);
int try_recv(struct end *end, __u64 id, struct ibv_sge sge);
#define POST_SEND(end, wr) MUST(try_send(end, wr))
#define POST_RECV(end, id, sge) MUST(try_recv(end, id, sge))

struct ibv_wc wc_next(const char *where, struct ibv_cq *cq);
struct ibv_wc wc_expect(const char *where, struct ibv_cq *cq, __u64 id,
			enum ibv_wc_status status);
struct ibv_wc wc_expect_sent(const char *where, const struct end *end, __u64 id,
			     enum ibv_wr_opcode opcode);
struct ibv_wc wc_expect_received(const char *where, const struct end *end, __u64 id,
				 enum ibv_wr_opcode opcode, size_t length);
void wc_expect_flushed(const char *where, const struct end *end, struct ibv_cq *cq, __u64 first,
		       int count);
void wc_expect_refused(const char *where, const struct end *end, const struct ibv_send_wr *wr,
		       enum ibv_wc_status status);
void wc_expect_none(const char *where, struct ibv_cq *cq);
void state_expect(const char *where, const struct end *end, enum ibv_qp_state state);

#define NEXT_WC(cq) wc_next(HERE, cq)
#define EXPECT_WC(cq, id, status) wc_expect(HERE, cq, id, status)
/* Success, with every field that a request of @opcode defines at either end. */
#define EXPECT_SENT(end, id, opcode) wc_expect_sent(HERE, end, id, opcode)
#define EXPECT_RECEIVED(end, id, opcode, length) wc_expect_received(HERE, end, id, opcode, length)
#define EXPECT_FLUSHED(end, cq, first, count) wc_expect_flushed(HERE, end, cq, first, count)
/* The responder refuses @wr with @status. On iWARP, only a READ is sure to hear of that. */
#define EXPECT_REFUSED(end, wr, status) wc_expect_refused(HERE, end, wr, status)
#define EXPECT_EMPTY(cq) wc_expect_none(HERE, cq)
#define EXPECT_STATE(end, state) state_expect(HERE, end, state)

/* The immediate, in host order, that wr_new() gives a request. */
__u32 immediate_of(__u64 id);
const char *opcode_name(enum ibv_wr_opcode opcode);
bool opcode_takes_receive(enum ibv_wr_opcode opcode);
/* @opcode, but without its immediate if either side lacks that. */
enum ibv_wr_opcode opcode_offered(enum ibv_wr_opcode opcode);
/* Moves one message of any of the five plain kinds and checks all of it. */
void transfer(struct end *from, struct end *to, enum ibv_wr_opcode opcode, size_t length);
/* The request is refused when posted, or completes with an error that is not a flush. */
void expect_rejected(struct end *end, struct ibv_send_wr *wr);
/* The request is refused with REM_ACCESS_ERR, and the responder reports that and stops. */
void expect_denied(struct pair pair, struct ibv_send_wr *wr);

/* The ibv_wr_*() interface: wr_api.c */

/* Under --wr-api, and for a DCI, makes @init ask for each operation that its type has. */
void wr_api_request(const struct side *side, struct ibv_qp_init_attr_ex *init);
/* Whether the QP has that interface, and it can express each request of the chain. */
bool wr_api_can_post(struct ibv_qp *qp, const struct ibv_send_wr *wr);
/* Adds the chain to what ibv_wr_start() has begun. */
void wr_api_add(const struct end *end, const struct ibv_send_wr *wr);
/* Posts all of the chain or none of it; returns an errno. */
int wr_api_post(const struct end *end, const struct ibv_send_wr *wr);

/* Numbered SENDs: batch.c. Message n has wr_id n at both ends, and a slot of its own. */

#define BATCH_BYTES 8

struct batch {
	struct end *from, *to;
	struct buffer *source, *target;
	__u64 receives_posted, sends_posted, received, sent;
};

struct batch *batch_new(struct pair pair, size_t messages);
/* Each posts the next @count requests as one chain. */
void batch_post_receives(struct batch *batch, size_t count);
void batch_post_sends(struct batch *batch, size_t count, bool signal_all);
void batch_expect_received(struct batch *batch, size_t count);
/* For sends that were all signalled. */
void batch_expect_sent(struct batch *batch, size_t count);
/* On iWARP a send completes before it arrives. This waits for that, and polls no CQ. */
void batch_await_landing(const struct batch *batch);
/* Posts both sides and waits for the last send, leaving the receives unpolled. */
void batch_deliver(struct batch *batch, size_t count);

/* Events: event.c */

bool readable_now(int fd);
void await_readable(const char *where, int fd, const char *what);
/* Takes and acknowledges the side's next asynchronous event, ignoring COMM_EST. */
struct ibv_async_event event_next(const char *where, const struct side *side);
void event_expect(const char *where, const struct side *side, enum ibv_event_type type,
		  const void *object);
void event_expect_none(const char *where, const struct side *side);

#define NEXT_EVENT(side) event_next(HERE, side)
#define EXPECT_EVENT(side, type, object) event_expect(HERE, side, type, object)
#define EXPECT_NO_EVENT(side) event_expect_none(HERE, side)

#endif
