// SPDX-License-Identifier: GPL-2.0
/* The subnet and performance management agents, and directed routes. */
#include <kunit/test.h>
#include <rdma/ib_pma.h>

#include "ib_fixture.h"

#define GET		IB_MGMT_METHOD_GET
#define SET		IB_MGMT_METHOD_SET
#define BAD_VALUE	IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE
#define UNSUPPORTED	IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB
#define NO_ANSWER	(-1)

/* Where SwitchInfo has its flag PortStateChange. */
#define CHANGE_BYTE	11
#define CHANGE_BIT	BIT(2)

struct bench {
	struct subnet net;
	__be64 mkey;
	union {
		struct ib_mad mad;
		struct ib_smp smp;
		struct ib_pma_mad pma;
	};
};

static int bench_init(struct kunit *test)
{
	struct bench *b = kunit_kzalloc(test, sizeof(*b), GFP_KERNEL);

	if (!b)
		return -ENOMEM;
	subnet_init(&b->net);
	test->priv = b;
	return 0;
}

/* The data stays, so a Set can follow a Get. */
static void address(struct bench *b, u8 class, u8 method, __be16 attribute, u32 modifier)
{
	b->mad.mad_hdr = (struct ib_mad_hdr) {
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = class,
		.class_version = 1,
		.method = method,
		.attr_id = attribute,
		.attr_mod = cpu_to_be32(modifier),
	};
	b->smp.mkey = b->mkey;
}

static int submit(struct bench *b, struct softhca_ib_port *port)
{
	if (softhca_ib_agent(port, &b->mad) != SOFTHCA_IB_REPLY)
		return NO_ANSWER;
	return be16_to_cpu(b->smp.status);
}

static int ask(struct bench *b, struct softhca_ib_port *port, u8 method, __be16 attribute,
	       u32 modifier)
{
	address(b, IB_MGMT_CLASS_SUBN_LID_ROUTED, method, attribute, modifier);
	return submit(b, port);
}

/* Return: the port's PortInfo, as a Set that would change nothing. */
static struct ib_port_info *read_port(struct bench *b, struct softhca_ib_port *port)
{
	struct ib_port_info *info = (void *)b->smp.data;

	ask(b, port, GET, IB_SMP_ATTR_PORT_INFO, port->number);
	info->linkspeed_portstate = 0;
	info->portphysstate_linkdown = 0;
	return info;
}

static int write_port(struct bench *b, struct softhca_ib_port *port)
{
	return ask(b, port, SET, IB_SMP_ATTR_PORT_INFO, port->number);
}

static int enter(struct bench *b, struct softhca_ib_port *port, enum ib_port_state state)
{
	read_port(b, port)->linkspeed_portstate = state;
	return write_port(b, port);
}

static void bad_requests_get_their_status(struct kunit *test)
{
	static const struct {
		bool to_switch;
		u8 method;
		__be16 attribute;
		u32 modifier;
		int status;
	} cases[] = {
		{ false, GET, IB_SMP_ATTR_NODE_INFO, 0, 0 },
		{ false, SET, IB_SMP_ATTR_NODE_INFO, 0, UNSUPPORTED },
		{ false, 0x12, IB_SMP_ATTR_NODE_INFO, 0, IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD },
		{ false, IB_MGMT_METHOD_GET_RESP, IB_SMP_ATTR_NODE_INFO, 0, NO_ANSWER },
		{ false, GET, IB_SMP_ATTR_SM_INFO, 0, NO_ANSWER },
		{ false, GET, 0, 0, UNSUPPORTED },
		{ false, GET, IB_SMP_ATTR_SWITCH_INFO, 0, UNSUPPORTED },
		{ false, GET, IB_SMP_ATTR_LINEAR_FORWARD_TABLE, 0, UNSUPPORTED },
		{ false, GET, IB_SMP_ATTR_PORT_INFO, 2, BAD_VALUE },
		{ false, GET, IB_SMP_ATTR_PKEY_TABLE, 1, 0 },
		{ false, SET, IB_SMP_ATTR_PKEY_TABLE, 2, BAD_VALUE },
		{ false, GET, IB_SMP_ATTR_GUID_INFO, 1, 0 },
		{ false, SET, IB_SMP_ATTR_GUID_INFO, 2, BAD_VALUE },
		{ false, SET, IB_SMP_ATTR_GUID_INFO, BIT(29), BAD_VALUE },
		{ true, GET, IB_SMP_ATTR_PORT_INFO, SOFTHCA_IB_SWITCH_PORTS, 0 },
		{ true, GET, IB_SMP_ATTR_PORT_INFO, SOFTHCA_IB_SWITCH_PORTS + 1, BAD_VALUE },
		{ true, GET, IB_SMP_ATTR_LINEAR_FORWARD_TABLE, 767, 0 },
		{ true, SET, IB_SMP_ATTR_LINEAR_FORWARD_TABLE, 768, BAD_VALUE },
		{ true, GET, IB_SMP_ATTR_MCAST_FORWARD_TABLE, 6 << 28 | 31, 0 },
		{ true, SET, IB_SMP_ATTR_MCAST_FORWARD_TABLE, 32, BAD_VALUE },
		{ true, SET, IB_SMP_ATTR_MCAST_FORWARD_TABLE, 7 << 28, BAD_VALUE },
	};
	struct bench *b = test->priv;
	struct softhca_ib_port *ports[] = { &b->net.port, b->net.cable };

	for (int i = 0; i < ARRAY_SIZE(cases); i++)
		KUNIT_EXPECT_EQ_MSG(test, ask(b, ports[cases[i].to_switch], cases[i].method,
					      cases[i].attribute, cases[i].modifier),
				    cases[i].status, "case %d", i);

	address(b, IB_MGMT_CLASS_SUBN_LID_ROUTED, GET, IB_SMP_ATTR_NODE_INFO, 0);
	b->smp.class_version = 2;
	KUNIT_EXPECT_EQ(test, submit(b, &b->net.port), IB_MGMT_MAD_STATUS_BAD_VERSION);
}

static void a_port_is_armed_before_it_is_active(struct kunit *test)
{
	struct bench *b = test->priv;
	struct softhca_ib_port *port = &b->net.port;

	KUNIT_EXPECT_EQ(test, port->state, IB_PORT_INIT);
	KUNIT_EXPECT_EQ(test, b->net.cable->mtu, IB_MTU_2048);
	KUNIT_EXPECT_EQ(test, b->net.cable->speed.active, IB_SPEED_DDR);
	KUNIT_EXPECT_EQ(test, enter(b, port, IB_PORT_ACTIVE), BAD_VALUE);
	KUNIT_EXPECT_EQ(test, enter(b, port, IB_PORT_ARMED), 0);
	KUNIT_EXPECT_EQ(test, enter(b, port, IB_PORT_ACTIVE), 0);
	KUNIT_EXPECT_EQ(test, enter(b, port, IB_PORT_ARMED), BAD_VALUE);
	KUNIT_EXPECT_EQ(test, port->state, IB_PORT_ACTIVE);

	/* Either end takes the link down, and it trains again at once. */
	KUNIT_EXPECT_EQ(test, enter(b, b->net.cable, IB_PORT_DOWN), 0);
	KUNIT_EXPECT_EQ(test, port->state, IB_PORT_INIT);
}

static void a_refused_set_changes_nothing(struct kunit *test)
{
	struct bench *b = test->priv;
	struct ib_port_info *info = read_port(b, &b->net.port);

	info->lid = cpu_to_be16(7);
	info->neighbormtu_mastersmsl = IB_MTU_4096 << 4;
	KUNIT_EXPECT_EQ(test, write_port(b, &b->net.port), BAD_VALUE);
	read_port(b, &b->net.port)->lid = cpu_to_be16(SOFTHCA_IB_FIRST_MLID);
	KUNIT_EXPECT_EQ(test, write_port(b, &b->net.port), BAD_VALUE);
	KUNIT_EXPECT_EQ(test, b->net.adapter.lid, 0);
	KUNIT_EXPECT_EQ(test, b->net.adapter.events, 0);
}

static unsigned long take_events(struct bench *b)
{
	return xchg(&b->net.adapter.events, 0);
}

static void each_change_has_its_event(struct kunit *test)
{
	struct bench *b = test->priv;
	struct softhca_ib_port *port = &b->net.port;

	read_port(b, port);
	write_port(b, port);
	KUNIT_EXPECT_EQ(test, take_events(b), 0);
	read_port(b, port)->lid = cpu_to_be16(7);
	write_port(b, port);
	KUNIT_EXPECT_EQ(test, take_events(b), BIT(IB_EVENT_LID_CHANGE));
	read_port(b, port)->sm_lid = cpu_to_be16(1);
	write_port(b, port);
	KUNIT_EXPECT_EQ(test, take_events(b), BIT(IB_EVENT_SM_CHANGE));
	read_port(b, port)->clientrereg_resv_subnetto = BIT(7);
	write_port(b, port);
	KUNIT_EXPECT_EQ(test, take_events(b), BIT(IB_EVENT_CLIENT_REREGISTER));

	memset(b->smp.data, 0x81, sizeof(b->smp.data));
	ask(b, port, SET, IB_SMP_ATTR_PKEY_TABLE, 1);
	KUNIT_EXPECT_EQ(test, take_events(b), BIT(IB_EVENT_PKEY_CHANGE));
	KUNIT_EXPECT_EQ(test, b->net.pkeys[SUBNET_PKEYS - 1], 0x8181);
	ask(b, port, SET, IB_SMP_ATTR_GUID_INFO, 0);
	KUNIT_EXPECT_EQ(test, take_events(b), BIT(IB_EVENT_GID_CHANGE));
	KUNIT_EXPECT_TRUE(test, b->net.adapter.guids[0] == SUBNET_ADAPTER_GUID);
}

static void protect(struct bench *b, u8 level)
{
	struct ib_port_info *info;

	b->mkey = cpu_to_be64(0x1234);
	info = read_port(b, &b->net.port);
	info->mkey = b->mkey;
	info->mkeyprot_resv_lmc = level << 6;
	info->mkey_lease_period = cpu_to_be16(1000);
	write_port(b, &b->net.port);
	b->mkey = 0;
}

static void the_mkey_protects_until_its_lease_ends(struct kunit *test)
{
	struct bench *b = test->priv;
	struct softhca_ib_port *port = &b->net.port;

	protect(b, 1);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(read_port(b, port)->mkey), 0);
	KUNIT_EXPECT_EQ(test, write_port(b, port), NO_ANSWER);
	KUNIT_EXPECT_EQ(test, b->net.adapter.mkey_violations, 1);
	protect(b, 2);
	KUNIT_EXPECT_EQ(test, ask(b, port, GET, IB_SMP_ATTR_NODE_INFO, 0), NO_ANSWER);

	KUNIT_ASSERT_NE(test, b->net.adapter.mkey_expiry, 0);
	b->net.adapter.mkey_expiry = 1;
	KUNIT_EXPECT_EQ(test, be64_to_cpu(read_port(b, port)->mkey), 0x1234);
}

static bool change_flag(struct bench *b, u8 method)
{
	memset(b->smp.data, 0, sizeof(b->smp.data));
	b->smp.data[CHANGE_BYTE] = CHANGE_BIT;
	ask(b, b->net.cable, method, IB_SMP_ATTR_SWITCH_INFO, 0);
	return b->smp.data[CHANGE_BYTE] & CHANGE_BIT;
}

static void a_change_during_a_sweep_is_not_lost(struct kunit *test)
{
	struct bench *b = test->priv;

	KUNIT_EXPECT_TRUE(test, change_flag(b, GET));
	softhca_ib_set_present(&b->net.port, false);
	KUNIT_EXPECT_TRUE(test, change_flag(b, SET));
	KUNIT_EXPECT_EQ(test, b->net.sw.trap, SOFTHCA_IB_TRAP_LINK_STATE);
	KUNIT_EXPECT_TRUE(test, change_flag(b, GET));
	KUNIT_EXPECT_FALSE(test, change_flag(b, SET));
}

static void a_trap_repeats_until_it_is_repressed(struct kunit *test)
{
	struct bench *b = test->priv;
	struct softhca_ib_node *sw = &b->net.sw;

	KUNIT_EXPECT_FALSE(test, softhca_ib_build_trap(sw, &b->smp));
	sw->lid = 2;
	sw->sm_lid = 1;
	KUNIT_ASSERT_TRUE(test, softhca_ib_build_trap(sw, &b->smp));
	b->smp.method = IB_MGMT_METHOD_TRAP_REPRESS;
	b->smp.tid = ~b->smp.tid;
	KUNIT_EXPECT_EQ(test, submit(b, b->net.cable), NO_ANSWER);
	KUNIT_ASSERT_TRUE(test, softhca_ib_build_trap(sw, &b->smp));
	b->smp.method = IB_MGMT_METHOD_TRAP_REPRESS;
	submit(b, b->net.cable);
	KUNIT_EXPECT_FALSE(test, softhca_ib_build_trap(sw, &b->smp));
}

static void counters_saturate_and_reset_singly(struct kunit *test)
{
	struct bench *b = test->priv;
	struct ib_pma_portcounters_ext *wide = (void *)b->pma.data;
	struct ib_pma_portcounters *narrow = (void *)b->pma.data;

	atomic64_set(&b->net.port.counters[SOFTHCA_IB_SENT_WORDS], BIT_ULL(40));
	atomic64_set(&b->net.port.counters[SOFTHCA_IB_RECEIVED_WORDS], BIT_ULL(41));
	narrow->port_select = 1;
	narrow->counter_select = IB_PMA_SEL_PORT_RCV_DATA;
	address(b, IB_MGMT_CLASS_PERF_MGMT, SET, IB_PMA_PORT_COUNTERS, 0);
	KUNIT_EXPECT_EQ(test, submit(b, &b->net.port), 0);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(narrow->port_xmit_data), U32_MAX);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(narrow->port_rcv_data), 0);

	address(b, IB_MGMT_CLASS_PERF_MGMT, GET, IB_PMA_PORT_COUNTERS_EXT, 0);
	KUNIT_EXPECT_EQ(test, submit(b, &b->net.port), 0);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(wide->port_rcv_data), BIT_ULL(41));
	wide->port_select = 2;
	address(b, IB_MGMT_CLASS_PERF_MGMT, GET, IB_PMA_PORT_COUNTERS_EXT, 0);
	KUNIT_EXPECT_EQ(test, submit(b, &b->net.port), BAD_VALUE);
}

/* Return: the port by which the switch sends the SMP on, or -1 if it drops it. */
static int route(struct bench *b, u8 pointer, u8 count, u8 exit)
{
	struct softhca_ib_hop next;

	address(b, IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE, GET, IB_SMP_ATTR_NODE_INFO, 0);
	b->smp.dr_slid = IB_LID_PERMISSIVE;
	b->smp.dr_dlid = IB_LID_PERMISSIVE;
	b->smp.hop_ptr = pointer;
	b->smp.hop_cnt = count;
	b->smp.initial_path[2] = exit;
	return softhca_ib_switch_smp(b->net.cable, SOFTHCA_IB_PERMISSIVE, &b->smp, &next) ?
	       next.port : -1;
}

static void directed_routes(struct kunit *test)
{
	struct bench *b = test->priv;
	const struct ib_node_info *info = (void *)b->smp.data;

	KUNIT_EXPECT_EQ(test, route(b, 1, 1, 0), SUBNET_CABLED_PORT);
	KUNIT_EXPECT_TRUE(test, b->smp.status == IB_SMP_DIRECTION);
	KUNIT_EXPECT_EQ(test, b->smp.hop_ptr, 1);
	KUNIT_EXPECT_EQ(test, info->local_port_num, SUBNET_CABLED_PORT);

	KUNIT_EXPECT_EQ(test, route(b, 1, 2, 9), 9);
	KUNIT_EXPECT_EQ(test, b->smp.hop_ptr, 2);
	KUNIT_EXPECT_EQ(test, b->smp.method, GET);

	KUNIT_EXPECT_EQ(test, route(b, 1, 2, 0), -1);
	KUNIT_EXPECT_EQ(test, route(b, 1, 2, SOFTHCA_IB_SWITCH_PORTS + 1), -1);
	KUNIT_EXPECT_EQ(test, route(b, 0, 2, 9), -1);
	KUNIT_EXPECT_EQ(test, route(b, 4, 2, 9), -1);
	KUNIT_EXPECT_EQ(test, route(b, 64, 64, 9), -1);
}

static struct kunit_case agent_cases[] = {
	KUNIT_CASE(bad_requests_get_their_status),
	KUNIT_CASE(a_port_is_armed_before_it_is_active),
	KUNIT_CASE(a_refused_set_changes_nothing),
	KUNIT_CASE(each_change_has_its_event),
	KUNIT_CASE(the_mkey_protects_until_its_lease_ends),
	KUNIT_CASE(a_change_during_a_sweep_is_not_lost),
	KUNIT_CASE(a_trap_repeats_until_it_is_repressed),
	KUNIT_CASE(counters_saturate_and_reset_singly),
	KUNIT_CASE(directed_routes),
	{}
};

static struct kunit_suite agent_suite = {
	.name = "softhca_ib_agents",
	.init = bench_init,
	.test_cases = agent_cases,
};

kunit_test_suite(agent_suite);
