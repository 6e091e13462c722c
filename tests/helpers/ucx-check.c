// SPDX-License-Identifier: GPL-2.0
/*
 * Two UCX workers in one process exchange messages, puts, gets and atomics, and every byte
 * is checked. It prints the transports that UCX chose, and then a line for each part.
 *
 * usage: ucx-check [messages]
 */
#include <error.h>
#include <poll.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucp/api/ucp.h>

#define LARGEST (1 << 20)
/* More than any of UCX's CQs has slots. */
#define STREAM 40000
#define WINDOW 50

#define REQUIRE(condition) ((condition) ? (void)0 : error(1, 0, "line %d: %s", __LINE__, #condition))
#define MUST(call) REQUIRE((call) == UCS_OK)

static struct party {
	ucp_context_h context;
	ucp_worker_h worker;
	ucp_ep_h ep;
	unsigned char *memory;
	ucp_mem_h region;
} parties[2], *const near = &parties[0], *const far = &parties[1];

static const ucp_request_param_t plain;

static void progress(void)
{
	if (!(ucp_worker_progress(near->worker) + ucp_worker_progress(far->worker)))
		sched_yield();
}

static void finish(ucs_status_ptr_t request)
{
	REQUIRE(!UCS_PTR_IS_ERR(request));
	if (!request)
		return;
	while (ucp_request_check_status(request) == UCS_INPROGRESS)
		progress();
	MUST(ucp_request_check_status(request));
	ucp_request_free(request);
}

static unsigned char pattern(size_t position, size_t tag)
{
	return ((position + 1) * 0x9e3779b97f4a7c15ULL + tag * 0xd1342543de82ef95ULL) >> 56;
}

static void prepare(struct party *from, struct party *to, size_t length)
{
	for (size_t i = 0; i <= length; i++) {
		from->memory[i] = pattern(i, length);
		to->memory[i] = ~from->memory[i];
	}
}

static void check(const struct party *to, size_t length)
{
	for (size_t i = 0; i < length; i++)
		REQUIRE(to->memory[i] == pattern(i, length));
	REQUIRE(to->memory[length] != pattern(length, length));
}

/* Each length that a WQE can hold inline, and then some for each of the other protocols. */
#define for_each_length(length) \
	for (size_t length = 1; length <= LARGEST; length += length < 300 ? 1 : length / 2)

static void open_party(struct party *party, bool messages_only)
{
	ucp_params_t features = {
		.field_mask = UCP_PARAM_FIELD_FEATURES,
		.features = UCP_FEATURE_TAG | UCP_FEATURE_WAKEUP |
			    (messages_only ? 0 : UCP_FEATURE_RMA | UCP_FEATURE_AMO64),
	};
	ucp_mem_map_params_t memory = {
		.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH,
		.address = calloc(1, LARGEST + 1),
		.length = LARGEST + 1,
	};

	party->memory = memory.address;
	MUST(ucp_init(&features, NULL, &party->context));
	MUST(ucp_worker_create(party->context, &(ucp_worker_params_t){}, &party->worker));
	MUST(ucp_mem_map(party->context, &memory, &party->region));
}

static void connect_to(struct party *party, const struct party *other)
{
	ucp_ep_params_t params = { .field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS };
	ucp_address_t *address;
	size_t length;

	MUST(ucp_worker_get_address(other->worker, &address, &length));
	params.address = address;
	MUST(ucp_ep_create(party->worker, &params, &party->ep));
	ucp_worker_release_address(other->worker, address);
}

static void *post_receive(struct party *party, void *buffer, size_t length)
{
	return ucp_tag_recv_nbx(party->worker, buffer, length, 0, 0, &plain);
}

static void test_messages(void)
{
	for_each_length(length) {
		struct party *from = &parties[length % 2], *to = &parties[!(length % 2)];
		void *receive;

		prepare(from, to, length);
		receive = post_receive(to, to->memory, length);
		finish(ucp_tag_send_nbx(from->ep, from->memory, length, 0, &plain));
		finish(receive);
		check(to, length);
	}
	puts("messages agree");
}

static void test_stream(void)
{
	for (size_t first = 0; first < STREAM; first += WINDOW) {
		size_t sent[WINDOW], received[WINDOW];
		void *receives[WINDOW], *sends[WINDOW];

		for (int i = 0; i < WINDOW; i++) {
			sent[i] = first + i;
			receives[i] = post_receive(far, &received[i], sizeof(*received));
			sends[i] = ucp_tag_send_nbx(near->ep, &sent[i], sizeof(*sent), 0, &plain);
		}
		for (int i = 0; i < WINDOW; i++) {
			finish(sends[i]);
			finish(receives[i]);
			REQUIRE(received[i] == first + i);
		}
	}
	puts("the stream agrees");
}

/* The receiver makes no progress until its descriptor says that there is some to make. */
static void test_wakeups(void)
{
	struct pollfd events = { .events = POLLIN };

	MUST(ucp_worker_get_efd(far->worker, &events.fd));
	for (size_t sent = 0, received; sent < 10; sent++) {
		void *receive = post_receive(far, &received, sizeof(received)), *send;

		while (ucp_worker_arm(far->worker) != UCS_OK)
			progress();
		send = ucp_tag_send_nbx(near->ep, &sent, sizeof(sent), 0, &plain);
		while (!poll(&events, 1, 1))
			ucp_worker_progress(near->worker);
		finish(send);
		finish(receive);
		REQUIRE(received == sent);
	}
	puts("wake-ups agree");
}

static uint64_t fetch(ucp_atomic_op_t operation, uint64_t operand, uint64_t swap, ucp_rkey_h key)
{
	ucp_request_param_t param = {
		.op_attr_mask = UCP_OP_ATTR_FIELD_DATATYPE | UCP_OP_ATTR_FIELD_REPLY_BUFFER,
		.datatype = ucp_dt_make_contig(sizeof(swap)),
		.reply_buffer = &swap,
	};

	finish(ucp_atomic_op_nbx(near->ep, operation, &operand, 1, (uintptr_t)far->memory, key,
				 &param));
	return swap;
}

static void test_remote_access(void)
{
	uint64_t *word = (uint64_t *)far->memory;
	ucp_rkey_h key;
	void *packed;
	size_t size;

	MUST(ucp_rkey_pack(far->context, far->region, &packed, &size));
	MUST(ucp_ep_rkey_unpack(near->ep, packed, &key));
	ucp_rkey_buffer_release(packed);
	for_each_length(length) {
		prepare(near, far, length);
		finish(ucp_put_nbx(near->ep, near->memory, length, (uintptr_t)word, key, &plain));
		finish(ucp_ep_flush_nbx(near->ep, &plain));
		check(far, length);
		prepare(far, near, length);
		finish(ucp_get_nbx(near->ep, near->memory, length, (uintptr_t)word, key, &plain));
		check(near, length);
	}
	puts("puts and gets agree");

	*word = 0xffffffff;
	REQUIRE(fetch(UCP_ATOMIC_OP_ADD, 2, 0, key) == 0xffffffff);
	REQUIRE(fetch(UCP_ATOMIC_OP_CSWAP, 5, 6, key) == 0x100000001);
	REQUIRE(fetch(UCP_ATOMIC_OP_CSWAP, 0x100000001, 7, key) == 0x100000001 && *word == 7);
	ucp_rkey_destroy(key);
	puts("atomics agree");
}

int main(int argc, char **argv)
{
	bool messages_only = argc > 1 && !strcmp(argv[1], "messages");

	setlinebuf(stdout);
	open_party(near, messages_only);
	open_party(far, messages_only);
	connect_to(near, far);
	connect_to(far, near);
	test_messages();
	ucp_ep_print_info(near->ep, stdout);
	test_stream();
	test_wakeups();
	if (!messages_only)
		test_remote_access();

	for (int i = 0; i < 2; i++)
		finish(ucp_ep_close_nbx(parties[i].ep, &plain));
	for (int i = 0; i < 2; i++) {
		MUST(ucp_mem_unmap(parties[i].context, parties[i].region));
		ucp_worker_destroy(parties[i].worker);
		ucp_cleanup(parties[i].context);
	}
	puts("all agree");
}
