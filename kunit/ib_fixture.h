/* SPDX-License-Identifier: GPL-2.0 */
/* A switch and an adapter with a cable between them, for driving the management agents. */
#ifndef SOFTHCA_KUNIT_IB_FIXTURE_H
#define SOFTHCA_KUNIT_IB_FIXTURE_H

#include "link/ib/mad/agent.h"
#include "link/ib/mad/directed.h"

#define SUBNET_CABLED_PORT	5
#define SUBNET_PKEYS		40
#define SUBNET_GUIDS		12
#define SUBNET_SWITCH_GUID	cpu_to_be64(0x5)
#define SUBNET_ADAPTER_GUID	cpu_to_be64(0xa)

/* @cable is the switch's end of it, and @port the adapter's. */
struct subnet {
	struct softhca_ib_node sw;
	struct softhca_ib_node adapter;
	struct softhca_ib_port *cable;
	struct softhca_ib_port port;
	struct softhca_ib_port ports[SOFTHCA_IB_SWITCH_PORTS + 1];
	struct softhca_ib_tables tables;
	char description[IB_DEVICE_NODE_DESC_MAX];
	u16 switch_pkeys[1];
	u16 pkeys[SUBNET_PKEYS];
};

static inline void subnet_changed(struct softhca_ib_port *port)
{
}

/* @net is zeroed. The link comes up in INIT, with the adapter's MTU and speed. */
static inline void subnet_init(struct subnet *net)
{
	net->sw = (struct softhca_ib_node) {
		.changed = subnet_changed,
		.ports = net->ports,
		.num_ports = SOFTHCA_IB_SWITCH_PORTS,
		.tables = &net->tables,
		.description = net->description,
		.guids = { SUBNET_SWITCH_GUID },
		.num_guids = 1,
		.pkeys = net->switch_pkeys,
		.num_pkeys = ARRAY_SIZE(net->switch_pkeys),
	};
	net->adapter = (struct softhca_ib_node) {
		.changed = subnet_changed,
		.ports = &net->port,
		.num_ports = 1,
		.description = net->description,
		.guids = { SUBNET_ADAPTER_GUID },
		.num_guids = SUBNET_GUIDS,
		.pkeys = net->pkeys,
		.num_pkeys = SUBNET_PKEYS,
	};
	softhca_ib_node_init(&net->sw, IB_MTU_4096, IB_WIDTH_4X, IB_SPEED_QDR);
	softhca_ib_node_init(&net->adapter, IB_MTU_2048, IB_WIDTH_4X, IB_SPEED_DDR);

	net->cable = &net->ports[SUBNET_CABLED_PORT];
	RCU_INIT_POINTER(net->cable->peer, &net->port);
	RCU_INIT_POINTER(net->port.peer, net->cable);
	softhca_ib_set_present(net->cable, true);
	softhca_ib_set_present(&net->port, true);
}

#endif
