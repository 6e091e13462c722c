// SPDX-License-Identifier: GPL-2.0
/*
 * Atomics through one of UCX's transports by itself, with every result checked. UCX's
 * protocol layer cannot show that, since it may do them by messages instead.
 *
 * usage: uct-atomics DEVICE TRANSPORT
 */
#include <error.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uct/api/uct.h>

#define REQUIRE(condition) ((condition) ? (void)0 : error(1, 0, "line %d: %s", __LINE__, #condition))
#define MUST(call) REQUIRE((call) == UCS_OK)

static uct_worker_h worker;
static uint64_t word;

static uct_component_h find_component(const char *name)
{
	uct_component_attr_t attr = { .field_mask = UCT_COMPONENT_ATTR_FIELD_NAME };
	uct_component_h *components;
	unsigned int count;

	MUST(uct_query_components(&components, &count));
	do {
		REQUIRE(count--);
		MUST(uct_component_query(components[count], &attr));
	} while (strcmp(attr.name, name));
	return components[count];
}

static uct_iface_h open_iface(uct_md_h md, const char *device, const char *transport)
{
	char port[64];
	uct_iface_params_t params = {
		.field_mask = UCT_IFACE_PARAM_FIELD_OPEN_MODE | UCT_IFACE_PARAM_FIELD_DEVICE,
		.open_mode = UCT_IFACE_OPEN_MODE_DEVICE,
		.mode.device = { .tl_name = transport, .dev_name = port },
	};
	uct_iface_config_t *config;
	uct_iface_h iface;

	snprintf(port, sizeof(port), "%s:1", device);
	MUST(uct_md_iface_config_read(md, transport, NULL, NULL, &config));
	MUST(uct_iface_open(md, worker, &params, config, &iface));
	uct_iface_progress_enable(iface, UCT_PROGRESS_SEND | UCT_PROGRESS_RECV);
	return iface;
}

/* Return: an endpoint that leads back to @iface, or to a second endpoint of it. */
static uct_ep_h connect_pair(uct_iface_h iface)
{
	uct_ep_params_t params = { .field_mask = UCT_EP_PARAM_FIELD_IFACE, .iface = iface };
	char device_address[256], address[256];
	uct_iface_attr_t attr;
	uct_ep_h eps[2];

	MUST(uct_iface_get_device_address(iface, (void *)device_address));
	MUST(uct_iface_query(iface, &attr));
	if (!(attr.cap.flags & UCT_IFACE_FLAG_CONNECT_TO_EP)) {
		MUST(uct_iface_get_address(iface, (void *)address));
		params.field_mask |= UCT_EP_PARAM_FIELD_DEV_ADDR | UCT_EP_PARAM_FIELD_IFACE_ADDR;
		params.dev_addr = (void *)device_address;
		params.iface_addr = (void *)address;
		MUST(uct_ep_create(&params, &eps[0]));
		return eps[0];
	}
	for (int i = 0; i < 2; i++)
		MUST(uct_ep_create(&params, &eps[i]));
	for (int i = 0; i < 2; i++) {
		MUST(uct_ep_get_address(eps[!i], (void *)address));
		MUST(uct_ep_connect_to_ep(eps[i], (void *)device_address, (void *)address));
	}
	return eps[0];
}

static uct_rkey_t register_word(uct_component_h component, uct_md_h md)
{
	uct_rkey_bundle_t bundle;
	uct_mem_h region;
	char packed[256];

	MUST(uct_md_mem_reg(md, &word, sizeof(word), UCT_MD_MEM_ACCESS_ALL, &region));
	MUST(uct_md_mkey_pack(md, region, packed));
	MUST(uct_rkey_unpack(component, packed, &bundle));
	return bundle.rkey;
}

static void completed(uct_completion_t *completion)
{
	MUST(completion->status);
}

/* Return: what the word held. With no @compare it adds @operand, and otherwise swaps it in. */
static uint64_t fetch(uct_ep_h ep, uct_rkey_t key, const uint64_t *compare, uint64_t operand)
{
	uct_completion_t done = { .func = completed, .count = 1 };
	uint64_t address = (uintptr_t)&word, old;
	ucs_status_t status = compare ?
		uct_ep_atomic_cswap64(ep, *compare, operand, address, key, &old, &done) :
		uct_ep_atomic64_fetch(ep, UCT_ATOMIC_OP_ADD, operand, &old, address, key, &done);

	REQUIRE(status == UCS_INPROGRESS);
	while (done.count)
		if (!uct_worker_progress(worker))
			sched_yield();
	return old;
}

static void test_atomics(uct_ep_h ep, uct_rkey_t key)
{
	for (uint64_t round = 1; round <= 100; round++) {
		uint64_t operand = round * 0x9e3779b97f4a7c15ULL, before = word;
		uint64_t sum = before + operand;

		REQUIRE(fetch(ep, key, NULL, operand) == before);
		REQUIRE(word == sum);
		REQUIRE(fetch(ep, key, &before, ~operand) == sum);
		REQUIRE(word == sum);
		REQUIRE(fetch(ep, key, &sum, ~operand) == sum);
		REQUIRE(word == ~operand);
	}
}

int main(int argc, char **argv)
{
	uct_component_h component = find_component("ib");
	ucs_async_context_t *async;
	uct_md_config_t *config;
	uct_md_h md;

	REQUIRE(argc == 3);
	MUST(ucs_async_context_create(UCS_ASYNC_MODE_THREAD_SPINLOCK, &async));
	MUST(uct_worker_create(async, UCS_THREAD_MODE_SINGLE, &worker));
	MUST(uct_md_config_read(component, NULL, NULL, &config));
	MUST(uct_md_open(component, argv[1], config, &md));
	test_atomics(connect_pair(open_iface(md, argv[1], argv[2])), register_word(component, md));
	puts("atomics agree");
}
