// SPDX-License-Identifier: GPL-2.0
/*
 * InfiniBand management. The input is a series of datagrams for a switch and an adapter,
 * and is also tried as one packet, from its LRH on.
 */
#include "../../kunit/ib_fixture.h"
#include "fuzz.h"
#include "proto/lrh.h"

#define MAX_EDITS	8

/* Random bytes seldom make a valid request, so the input edits one that is. */
static void edit(struct input *input, struct ib_smp *request)
{
	for (int edits = take(input, 1) % MAX_EDITS; edits; edits--) {
		u8 offset = take(input, 1);

		((u8 *)request)[offset] = take(input, 1);
	}
}

static void ask_adapter(struct subnet *net, struct ib_mad *mad)
{
	const struct ib_mad request = *mad;

	if (softhca_ib_agent(&net->port, mad) != SOFTHCA_IB_REPLY) {
		REQUIRE(!memcmp(mad, &request, sizeof(request)));
		return;
	}
	REQUIRE(!(request.mad_hdr.method & IB_MGMT_METHOD_RESP));
	REQUIRE(mad->mad_hdr.method & IB_MGMT_METHOD_RESP);
	REQUIRE(mad->mad_hdr.tid == request.mad_hdr.tid);
}

static void ask_switch(struct subnet *net, u16 slid, struct ib_mad *mad)
{
	struct softhca_ib_hop next;

	if (!softhca_ib_is_smp(mad))
		softhca_ib_switch_agent(net->cable, mad);
	else if (softhca_ib_switch_smp(net->cable, slid, (struct ib_smp *)mad, &next))
		REQUIRE(next.port ? next.port <= SOFTHCA_IB_SWITCH_PORTS :
				    next.dlid && next.dlid < SOFTHCA_IB_FIRST_MLID);
}

/* What forwarding relies on. */
static void check_subnet(const struct subnet *net)
{
	REQUIRE(net->tables.top_lid < SOFTHCA_IB_FIRST_MLID);
	REQUIRE(net->sw.lid < SOFTHCA_IB_FIRST_MLID && net->adapter.lid < SOFTHCA_IB_FIRST_MLID);
	REQUIRE(net->sw.guids[0] == SUBNET_SWITCH_GUID);
	REQUIRE(net->adapter.guids[0] == SUBNET_ADAPTER_GUID);
	REQUIRE(net->port.mtu >= IB_MTU_256 && net->port.mtu <= net->port.mtu_cap);
	REQUIRE((net->port.state == IB_PORT_DOWN) == (net->cable->state == IB_PORT_DOWN));
	for (int number = 1; number <= SOFTHCA_IB_SWITCH_PORTS; number++)
		REQUIRE(number == SUBNET_CABLED_PORT || net->ports[number].state == IB_PORT_DOWN);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct subnet *net = calloc(1, sizeof(*net));
	struct input input = { data, size };
	struct ib_smp request = {
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED,
		.class_version = 1,
		.method = IB_MGMT_METHOD_SET,
		.attr_id = IB_SMP_ATTR_PORT_INFO,
		.dr_slid = IB_LID_PERMISSIVE,
		.dr_dlid = IB_LID_PERMISSIVE,
	};

	if (softhca_ib_is_well_formed((const void *)data, size))
		softhca_ib_crcs_match((const void *)data, size);

	subnet_init(net);
	while (input.size) {
		u16 slid = take(&input, sizeof(slid));
		struct ib_smp smp;

		edit(&input, &request);
		smp = request;
		if (slid & 1)
			ask_switch(net, slid, (struct ib_mad *)&smp);
		else
			ask_adapter(net, (struct ib_mad *)&smp);
		softhca_ib_build_trap(&net->sw, &smp);
		check_subnet(net);
	}
	free(net);
	return 0;
}
