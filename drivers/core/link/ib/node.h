/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An InfiniBand node, adapter or switch, as its management agents see it.
 *
 * Neither these functions nor the agents lock, allocate or send. The caller holds the lock
 * of the node's switch. Packets are forwarded without it, so what they read is stored with
 * WRITE_ONCE().
 */
#ifndef SOFTHCA_LINK_IB_NODE_H
#define SOFTHCA_LINK_IB_NODE_H

#include <rdma/ib_smi.h>

#define SOFTHCA_IB_SWITCH_PORTS		96
#define SOFTHCA_IB_MAX_GUIDS		128
/* Unicast LIDs lie below this one. A switch forwards so many of the multicast ones. */
#define SOFTHCA_IB_FIRST_MLID		0xc000
#define SOFTHCA_IB_MLIDS		1024
#define SOFTHCA_IB_PERMISSIVE		0xffff
#define SOFTHCA_IB_NO_PORT		0xff
/* A set of ports, port 0 included, comes in masks of 16. */
#define SOFTHCA_IB_MASK_BITS		16
#define SOFTHCA_IB_MASKS		(SOFTHCA_IB_SWITCH_PORTS / SOFTHCA_IB_MASK_BITS + 1)
#define SOFTHCA_IB_PMA_FIELDS		16
#define SOFTHCA_IB_DEFAULT_PREFIX	0xfe80000000000000ULL
/* An agent answers within 4.096 us times two to this power, about a second. */
#define SOFTHCA_IB_RESPONSE_TIME	18

#define SOFTHCA_IB_TRAP_LINK_STATE	128
#define SOFTHCA_IB_TRAP_LOCAL_CHANGE	144

/* Each run of three is in the same order. A word is four bytes. */
enum softhca_ib_counter {
	SOFTHCA_IB_SENT_WORDS,
	SOFTHCA_IB_SENT_UNICAST,
	SOFTHCA_IB_SENT_MULTICAST,
	SOFTHCA_IB_RECEIVED_WORDS,
	SOFTHCA_IB_RECEIVED_UNICAST,
	SOFTHCA_IB_RECEIVED_MULTICAST,
	SOFTHCA_IB_LINK_DOWNED,
	SOFTHCA_IB_RECEIVE_ERRORS,
	SOFTHCA_IB_RELAY_ERRORS,
	SOFTHCA_IB_SEND_DISCARDS,
	SOFTHCA_IB_COUNTERS
};

/* Of widths or of speeds, a bit for each. */
struct softhca_ib_choice {
	u8 supported;
	u8 enabled;
	u8 active;
};

/**
 * struct softhca_ib_port - one end of a link
 * @peer: the other end, if it is on this host
 * @present: what stands behind the port is ready for a link
 * @disabled: by the subnet manager
 * @queue_life: kept for the subnet manager, as is @error_limits; nothing here queues or errs so
 * @cleared: what each field of the performance agent read when it was last reset
 */
struct softhca_ib_port {
	struct softhca_ib_node *node;
	struct softhca_ib_port __rcu *peer;
	u8 number;
	bool present;
	bool disabled;
	enum ib_port_state state;
	enum ib_mtu mtu_cap;
	enum ib_mtu mtu;
	struct softhca_ib_choice width;
	struct softhca_ib_choice speed;
	u8 queue_life;
	u8 error_limits;
	atomic64_t counters[SOFTHCA_IB_COUNTERS];
	u64 cleared[SOFTHCA_IB_PMA_FIELDS];
};

/* @change_unread: a port has come or gone since SwitchInfo was last read */
struct softhca_ib_tables {
	u16 top_lid;
	u8 life_time;
	bool port_state_changed;
	bool change_unread;
	u8 unicast[SOFTHCA_IB_FIRST_MLID];
	u16 multicast[SOFTHCA_IB_MLIDS][SOFTHCA_IB_MASKS];
};

/**
 * struct softhca_ib_node - a node, and its one port that has an address
 * @changed: called when a port's state has changed, or a Set has been carried out
 * @events: BIT(IB_EVENT_*) of what has happened, for @changed to take
 * @ports: from port 1 of an adapter, and from port 0 of a switch
 * @tables: NULL for an adapter
 * @description: IB_DEVICE_NODE_DESC_MAX bytes
 * @blank_attribute: see &struct softhca_port_model
 * @guids: the first is the node's and the port's own
 * @mkey_expiry: when the protection lapses, or 0 while no lease is running out
 * @trap: the number of the trap to repeat until it is repressed, or 0
 */
struct softhca_ib_node {
	void (*changed)(struct softhca_ib_port *port);
	unsigned long events;
	struct softhca_ib_port *ports;
	u8 num_ports;
	struct softhca_ib_tables *tables;

	const char *description;
	u32 vendor_id;
	u32 revision;
	u16 device_id;
	u16 blank_attribute;
	u32 capabilities;

	u16 lid;
	u8 lmc;
	u8 sm_sl;
	u16 sm_lid;
	u8 subnet_timeout;
	u8 num_guids;
	__be64 prefix;
	__be64 guids[SOFTHCA_IB_MAX_GUIDS];
	u16 *pkeys;
	u16 num_pkeys;

	__be64 mkey;
	u8 mkey_protection;
	u16 mkey_lease;
	ktime_t mkey_expiry;
	u16 mkey_violations;
	u16 pkey_violations;
	u16 qkey_violations;

	u16 trap;
	bool description_changed;
	u64 trap_id;
};

static inline bool softhca_ib_is_multicast(u16 lid)
{
	return lid >= SOFTHCA_IB_FIRST_MLID && lid != SOFTHCA_IB_PERMISSIVE;
}

static inline bool softhca_ib_is_smp(const struct ib_mad *mad)
{
	return mad->mad_hdr.mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED ||
	       mad->mad_hdr.mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
}

static inline u8 softhca_ib_path_mask(const struct softhca_ib_node *node)
{
	return BIT(READ_ONCE(node->lmc)) - 1;
}

static inline bool softhca_ib_has_lid(const struct softhca_ib_node *node, u16 lid)
{
	return lid && !((lid ^ READ_ONCE(node->lid)) & ~softhca_ib_path_mask(node));
}

static inline void softhca_ib_count(struct softhca_ib_port *port, enum softhca_ib_counter counter)
{
	atomic64_inc(&port->counters[counter]);
}

/* Return: @count more violations on top of @counter, which does not wrap. */
static inline u16 softhca_ib_violations(u16 counter, u64 count)
{
	return min_t(u64, counter + count, U16_MAX);
}

void softhca_ib_node_init(struct softhca_ib_node *node, enum ib_mtu mtu, u8 width, u8 speed);
struct softhca_ib_port *softhca_ib_find_port(struct softhca_ib_node *node, u8 number);
bool softhca_ib_has_gid(const struct softhca_ib_node *node, const union ib_gid *gid);
u8 softhca_ib_physical_state(const struct softhca_ib_port *port);
void softhca_ib_set_state(struct softhca_ib_port *port, enum ib_port_state state);
void softhca_ib_link_down(struct softhca_ib_port *port);
void softhca_ib_link_train(struct softhca_ib_port *port);
void softhca_ib_set_present(struct softhca_ib_port *port, bool present);
void softhca_ib_raise_trap(struct softhca_ib_node *node, u16 number);
bool softhca_ib_build_trap(const struct softhca_ib_node *node, struct ib_smp *smp);

#endif
